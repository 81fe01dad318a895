//! `gpubench report`

use super::Outcome;
use super::sources::Sources;
use crate::analysis::compare::representatives;
use crate::input::{TextFile, refuse_if_input};
use crate::output;
use crate::render::report;
use crate::result::{FORMAT, write_whole};
use anyhow::{Result, bail};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,

    /// The HTML file to write, or `-` for stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The page's heading [default: the cards' names]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let (sources, outcome) = arguments.sources.load()?;
    let output = &arguments.output;
    refuse_if_input(output)?;
    if is_result(output) {
        bail!("`-o` names the result {}, which would be lost; give an HTML file", output.display());
    }
    let (sources, note) = representatives(sources)?;
    if let Some(note) = &note {
        say!("note: {note}; `gpubench compare` summarises them all");
    }
    let page = report::page(sources, arguments.title.as_deref(), note)?;
    if output == Path::new("-") {
        output::print(&page)?;
    } else {
        write_whole(output, &page)?;
        output::print(&format!("Report: {}\n", output.display()))?;
    }
    Ok(outcome)
}

/// Whether the file looks like a result, even a damaged one or one of a newer format.
fn is_result(path: &Path) -> bool {
    let has_format =
        |file: TextFile| file.text.trim_start().starts_with('{') && file.text.contains(FORMAT);
    path.is_file() && TextFile::read(path).is_ok_and(has_format)
}
