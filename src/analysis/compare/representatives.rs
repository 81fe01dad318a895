//! Picks the results that a report shows when it cannot show them all.

use super::change::DEFAULT_THRESHOLD_PERCENT;
use super::fleet::fleets;
use super::mode::MAX_COLUMNS;
use super::source::{Source, with_points};
use anyhow::Result;
use std::collections::HashSet;

/// The results to show side by side, and a note if any were left out. Of too many, these are a
/// typical result of each model and then the oddest ones, each with all its points.
pub fn representatives(sources: Vec<Source>) -> Result<(Vec<Source>, Option<String>)> {
    if sources.len() <= MAX_COLUMNS {
        return Ok((with_points(&Vec::from_iter(&sources))?, None));
    }
    let fleets = fleets(&sources, DEFAULT_THRESHOLD_PERCENT / 100.0);
    let typical = fleets.iter().map(|fleet| fleet.typical_source);
    let odd = fleets.iter().flat_map(|fleet| &fleet.odd).map(|odd| odd.source);
    let mut seen = HashSet::new();
    let indices = typical.chain(odd).filter(|index| seen.insert(*index)).take(MAX_COLUMNS);
    let chosen: Vec<&Source> = indices.map(|index| &sources[index]).collect();
    let note = format!(
        "Of {} results, this page shows a typical one of each model and then the oddest",
        sources.len()
    );
    Ok((with_points(&chosen)?, Some(note)))
}
