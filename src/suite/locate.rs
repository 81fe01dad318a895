//! Finds suites, on disk or built in, and the files that they name.

use super::{Benchmark, Suite, validate};
use crate::embedded;
use crate::input::{TextFile, suggestion};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

/// The order in which the built-in suites run; any others follow by name.
const FIRST_SUITES: [&str; 11] = [
    "int",
    "float",
    "occupancy",
    "atomics",
    "binning",
    "reduce",
    "sort",
    "memory",
    "launch",
    "matmul",
    "search",
];

pub enum Origin {
    BuiltIn,
    Folder(PathBuf),
}

impl Origin {
    /// A file named relative to the suite, and the folder on disk that holds it.
    pub fn read_beside(&self, relative: &str) -> Result<(TextFile, Option<String>)> {
        match self {
            Self::BuiltIn => {
                let path = embedded::normalise(&Path::new("suites").join(relative));
                let text = embedded::file(&path).context("no such file is built in")?;
                Ok((TextFile::new(path.display().to_string(), text), None))
            }
            Self::Folder(folder) => {
                let path = folder.join(relative);
                let parent =
                    std::path::absolute(&path)?.parent().map(|dir| dir.display().to_string());
                Ok((TextFile::read(&path)?, parent))
            }
        }
    }
}

/// Loads each named suite, or every built-in one when none is named.
pub fn load_all(names: &[String]) -> Result<Vec<Suite>> {
    let names = if names.is_empty() { &built_in_names() } else { names };
    let mut suites: Vec<Suite> = Vec::new();
    for name in names {
        let suite = load(name)?;
        if suites.iter().any(|earlier| earlier.name == suite.name) {
            bail!("two suites are named `{}`, so their ids would clash; give only one", suite.name);
        }
        suites.push(suite);
    }
    Ok(suites)
}

fn built_in_names() -> Vec<String> {
    let mut names: Vec<String> = (embedded::toml_files("suites").iter())
        .filter_map(|(path, _)| Some(Path::new(path).file_stem()?.to_str()?.to_owned()))
        .collect();
    names.sort_by_key(|name| {
        FIRST_SUITES.iter().position(|first| first == name).unwrap_or(usize::MAX)
    });
    names
}

pub fn built_in_text(name: &str) -> Result<&'static str> {
    embedded::file(Path::new(&format!("suites/{name}.toml")))
        .with_context(|| format!("`{name}` is not a built-in suite {}", advice(name)))
}

fn advice(name: &str) -> String {
    let known = built_in_names();
    let stem = Path::new(name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(name);
    format!("({}){}", known.join(", "), suggestion(stem, known.iter().map(String::as_str)))
}

fn load(name: &str) -> Result<Suite> {
    let path = Path::new(name);
    let by_name = PathBuf::from(format!("suites/{name}.toml"));
    let (file, origin) = if let Some(text) = embedded::file(&by_name) {
        (TextFile::new(by_name.display().to_string(), text), Origin::BuiltIn)
    } else if path.exists() {
        (TextFile::read(path)?, Origin::Folder(path.parent().unwrap_or(Path::new("")).to_owned()))
    } else if let Some(text) = embedded::file(path).filter(|_| name.contains("suites")) {
        say!("note: there is no file {name}, so the built-in suite of that name is used");
        (TextFile::new(name, text), Origin::BuiltIn)
    } else if let Some((suite, _)) =
        name.split_once('/').filter(|(suite, _)| built_in_text(suite).is_ok())
    {
        bail!(
            "`{name}` is neither a file nor a built-in suite; to pick a benchmark, give `{suite} --filter '{name}'`"
        );
    } else {
        bail!("`{name}` is neither a file nor a built-in suite {}", advice(name));
    };
    Ok(validate::suite(&file, &origin)?)
}

/// The chain by which the timer and the clock of a CPU or a GPU are judged.
pub fn probe(is_cpu: bool) -> Benchmark {
    let file = TextFile::new("cl/probe.toml", include_str!("../../cl/probe.toml"));
    let suite = validate::suite(&file, &Origin::BuiltIn).expect("every run loads this suite");
    suite.benchmarks[usize::from(is_cpu)].clone()
}
