//! `gpubench report`

use super::Outcome;
use super::sources::{self, Sources};
use crate::analysis::compare::{DEFAULT_THRESHOLD_PERCENT, MAX_COLUMNS, Source, fleets};
use crate::input::TextFile;
use crate::output;
use crate::render::report;
use crate::result::{Detail, FORMAT, write_whole};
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
    if is_result(output) {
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
        output::print(&page)?;
    } else {
        write_whole(output, &page)?;
        output::print(&format!("Report: {}\n", output.display()))?;
    }
    Ok(outcome)
}

/// A damaged or newer one counts too.
fn is_result(path: &Path) -> bool {
    let has_format =
        |file: TextFile| file.text.trim_start().starts_with('{') && file.text.contains(FORMAT);
    path.is_file() && TextFile::read(path).is_ok_and(has_format)
}

/// Read anew, with all their points.
fn representatives(sources: &[Source]) -> Result<Vec<Source>> {
    let fleets = fleets(sources, DEFAULT_THRESHOLD_PERCENT / 100.0);
    let typical = fleets.iter().map(|fleet| fleet.typical_source);
    let odd = fleets.iter().flat_map(|fleet| &fleet.odd).map(|odd| odd.source);
    let mut seen = std::collections::HashSet::new();
    let whole = |index: usize| -> Result<Source> {
        let file = &sources[index].file;
        let mut in_file = sources::read(Path::new(file), Detail::Points)?;
        // A file may hold several results, and may have been named twice.
        let place = sources[..index].iter().filter(|earlier| earlier.file == *file).count();
        Ok(in_file.swap_remove(place % in_file.len()))
    };
    typical.chain(odd).filter(|index| seen.insert(*index)).take(MAX_COLUMNS).map(whole).collect()
}
