//! Finds a suite by its name or path, on disk or among the built-in ones, and loads it.

use super::benchmark::{Benchmark, Suite};
use super::folder::SuiteFolder;
use super::validate;
use crate::embedded;
use crate::input::{TextFile, suggestion};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};

/// The order of the built-in suites in a run. Those that time a loop come first, since a GPU measures them while
/// later programs are built. The last of them are `pipes` and `math`, which have the most to build and the least to measure.
/// A card's clock swings for a moment after `matrix`. The global atomics follow it, since later runs measure those again.
const FIRST_SUITES: [&str; 19] = [
    "int",
    "float",
    "bits",
    "packed",
    "lanes",
    "occupancy",
    "matrix",
    "atomics",
    "control",
    "roofline",
    "pipes",
    "math",
    "binning",
    "reduce",
    "sort",
    "memory",
    "launch",
    "matmul",
    "search",
];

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

pub fn is_kernel_file(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|end| {
        ["cl", "opencl", "ocl", "clh", "c", "h"].iter().any(|known| end.eq_ignore_ascii_case(known))
    }) && Path::new(name).is_file()
}

fn load(name: &str) -> Result<Suite> {
    let path = Path::new(name);
    let by_name = PathBuf::from(format!("suites/{name}.toml"));
    let (file, folder) = if let Some(text) = embedded::file(&by_name) {
        (TextFile::new(by_name.display().to_string(), text), SuiteFolder::BuiltIn)
    } else if is_kernel_file(name) {
        bail!(
            "{name} is a kernel and not a suite; `gpubench run` with that file alone prints a suite for it"
        );
    } else if path.exists() {
        (
            TextFile::read(path)?,
            SuiteFolder::OnDisk(path.parent().unwrap_or(Path::new("")).to_owned()),
        )
    } else if let Some(text) = embedded::file(path)
        && name.contains("suites")
    {
        say!("note: there is no file {name}, so the built-in suite of that name is used");
        (TextFile::new(name, text), SuiteFolder::BuiltIn)
    } else if let Some((suite, _)) =
        name.split_once('/').filter(|(suite, _)| built_in_text(suite).is_ok())
    {
        bail!(
            "`{name}` is neither a file nor a built-in suite; to pick a benchmark, give `{suite} --filter '{name}'`"
        );
    } else {
        bail!("`{name}` is neither a file nor a built-in suite {}", advice(name));
    };
    Ok(validate::suite(file, &folder)?)
}

/// The small benchmark that is run first on a device, to judge its timer and its clock.
pub fn probe(name: &str) -> Benchmark {
    let file = TextFile::new("cl/probe.toml", include_str!("../../cl/probe.toml"));
    let suite = validate::suite(file, &SuiteFolder::BuiltIn).expect("every run loads this suite");
    let probe = suite.benchmarks.into_iter().find(|probe| probe.id == format!("probe/{name}"));
    probe.expect("each profile names one of them")
}

/// Whether a built-in suite has this name.
pub fn is_built_in(name: &str) -> bool {
    embedded::file(Path::new(&format!("suites/{name}.toml"))).is_some()
}
