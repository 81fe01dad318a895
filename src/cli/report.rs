//! `gpubench report`

use super::Ending;
use super::sources::Sources;
use crate::analysis::compare::{lineup, shorten_paths};
use crate::input::{TextFile, refuse_if_input};
use crate::output;
use crate::render::report;
use crate::result::{FORMAT, write_whole};
use anyhow::{Result, bail};
use clap::Args;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct ReportArguments {
    #[command(flatten)]
    sources: Sources,

    /// The HTML file to write, or `-` for stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The page's heading [default: the cards' names]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// Show every result as a card of its own, and join none into one card or a fleet
    #[arg(long)]
    each: bool,
}

pub fn run(arguments: &ReportArguments) -> Result<Ending> {
    let (mut sources, outcome) = arguments.sources.load()?;
    let output = &arguments.output;
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["png", "svg", "jpg", "jpeg", "pdf", "csv"].contains(&extension.as_str()) {
        bail!(
            "a report is an HTML page, so give `-o` a name that ends in .html; the page saves each chart as PNG or SVG and each table as CSV, and prints to PDF"
        );
    }
    refuse_if_input(output)?;
    if is_result(output) {
        bail!("`-o` names the result {}, which would be lost; give an HTML file", output.display());
    }
    // People share the page, and a path may hold a user's name.
    shorten_paths(&mut sources);
    let page = report::page(&lineup(sources, !arguments.each)?, arguments.title.as_deref());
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
