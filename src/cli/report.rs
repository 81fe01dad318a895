//! `gpubench report`

use super::Outcome;
use super::sources::{self, Sources};
use crate::analysis::compare::{DEFAULT_THRESHOLD_PERCENT, MAX_COLUMNS, Source, fleets};
use crate::render::{self, report};
use crate::result::{self, Detail, write_whole};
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
    let (mut sources, outcome) = arguments.sources.load()?;
    let output = &arguments.output;
    if output.is_file() && result::read(output, Detail::Peaks).is_ok() {
        bail!("`-o` names the result {}, which would be lost; give an HTML file", output.display());
    }
    let mut notes = Vec::new();
    if sources.len() > MAX_COLUMNS {
        notes.push(format!(
            "Of {} results, this page shows a typical one of each model and then the oddest",
            sources.len()
        ));
        say!("note: {}; `gpubench compare` summarises them all", notes[0]);
        sources = representatives(&sources)?;
    }
    let page = report::page(sources, arguments.title.as_deref(), notes)?;
    if output == Path::new("-") {
        render::print(&page)?;
    } else {
        write_whole(output, &page)?;
        render::print(&format!("Report: {}\n", output.display()))?;
    }
    Ok(outcome)
}

/// Read anew, with all their points.
fn representatives(sources: &[Source]) -> Result<Vec<Source>> {
    let fleets = fleets(sources, DEFAULT_THRESHOLD_PERCENT / 100.0);
    let odd = fleets.iter().flat_map(|fleet| &fleet.odd).map(|odd| &odd.file);
    let (mut chosen, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for file in fleets
        .iter()
        .map(|fleet| &fleet.typical_file)
        .chain(odd)
        .filter(|file| seen.insert(*file))
        .take(MAX_COLUMNS)
    {
        chosen.extend(sources::read(Path::new(file), Detail::Points)?);
    }
    chosen.truncate(MAX_COLUMNS);
    Ok(chosen)
}
