//! `gpubench export`

use super::Ending;
use crate::{embedded, suite};
use anyhow::{Context, Result, bail};
use clap::Args;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct ExportArguments {
    /// The name of a built-in suite
    suite: String,

    /// The folder for it and its kernels
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
}

/// The suite and every kernel file that it needs, by name.
fn files(name: &str) -> Result<BTreeMap<String, String>> {
    let text = suite::built_in_text(name)?;
    let mut wanted: Vec<&str> =
        text.split("\"../cl/").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    let mut files = BTreeMap::from([(format!("{name}.toml"), text.replace("\"../cl/", "\""))]);
    while let Some(kernel) = wanted.pop() {
        let source = embedded::file(&Path::new("cl").join(kernel))
            .context("a built-in kernel is missing")?;
        wanted.extend(source.lines().filter_map(suite::included_by));
        files.insert(kernel.to_owned(), source.to_owned());
    }
    Ok(files)
}

pub fn run(ExportArguments { suite, output }: &ExportArguments) -> Result<Ending> {
    if output == Path::new("-") {
        bail!("a suite and its kernels are several files, so `-o` takes a folder");
    }
    let mut files = files(suite)?;
    // A file that is already there with the same text is skipped, since two suites that are
    // exported to one folder may share a kernel.
    files.retain(|name, text| {
        std::fs::read_to_string(output.join(name)).ok().as_ref() != Some(text)
    });
    if let Some(taken) = files.keys().map(|name| output.join(name)).find(|path| path.exists()) {
        bail!(
            "{} exists and differs, so nothing was written; choose another folder with -o",
            taken.display()
        );
    }
    std::fs::create_dir_all(output)
        .with_context(|| format!("cannot create {}", output.display()))?;
    for (name, text) in files {
        crate::result::write_whole(&output.join(&name), &text)?;
        crate::output::print(&format!("{}\n", output.join(name).display()))?;
    }
    say!("Edit it, and then: gpubench run {}", output.join(format!("{suite}.toml")).display());
    Ok(Ending::Fine)
}
