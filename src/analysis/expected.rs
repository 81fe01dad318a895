//! Holds a row to what we have measured on the same chip, or else to its vendor's table.

use super::{CheckVerdict, Checker};
use crate::embedded;
use crate::result::{
    BenchmarkResult, Finding, FindingKind, Metric, Params, ResultFile, describe_problem,
};
use serde::Deserialize;
use std::sync::LazyLock;

/// Our own figures repeat to within 1%, so a row under this share of one is low. A row's `drift` widens that.
const SHARE_OF_OURS: f64 = 0.955;
/// A vendor's figure leaves out the loop's own instructions.
const SHARE_OF_VENDORS: f64 = 0.9;

/// A file of `tables/peaks/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPeaks {
    chip: String,
    /// The card that they were measured on.
    card: String,
    /// Parts of the names of the cards whose clock and memory are at least that card's.
    as_fast: Vec<String>,
    /// The figures that hold for any card with the chip, and those that depend on its clock and its memory.
    of_chip: Vec<StoredPeak>,
    of_card: Vec<StoredPeak>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPeak {
    id: String,
    #[serde(default)]
    at: Params,
    /// It is the rate of operations per clock, unless it is given.
    #[serde(default)]
    metric: Metric,
    value: f64,
    /// What `--quick` finds, where that is less.
    quick: Option<f64>,
}

static PEAKS: LazyLock<Vec<StoredPeaks>> = LazyLock::new(|| {
    let load = |(_, text): &(String, &str)| toml::from_str(text).expect("a test loads these files");
    embedded::toml_files("tables/peaks").iter().map(load).collect()
});

/// Our own figures overrule the vendor's, which the card may never have reached.
pub fn shortfall(result: &ResultFile, row: &BenchmarkResult) -> Option<Finding> {
    row.sound_peak()?;
    let device = &result.device;
    let stored =
        PEAKS.iter().filter(|peaks| device.chip.as_ref() == Some(&peaks.chip)).flat_map(|peaks| {
            let is_as_fast = peaks.as_fast.iter().any(|name| device.name.contains(name));
            let of_card: &[StoredPeak] = if is_as_fast { &peaks.of_card } else { &[] };
            peaks
                .of_chip
                .iter()
                .chain(of_card)
                .filter(|peak| peak.id == row.id)
                .map(|peak| (&peaks.card, peak))
        });
    let stored = Vec::from_iter(stored);
    let (share, source) = if stored.is_empty() {
        (under_vendors(result, row)?, "its vendor's figure".into())
    } else {
        stored.into_iter().find_map(|(card, peak)| {
            let is_peak = row.peak.as_ref().is_some_and(|own| row.problem_of(own) == peak.at);
            let place = if is_peak {
                String::new()
            } else {
                format!(" at {}", describe_problem(&peak.at, true))
            };
            Some((
                under_ours(result, row, peak)?,
                format!("the speed that we measured{place} on an {card}"),
            ))
        })?
    };
    let message = format!(
        "it has {:.0}% of {source}; the cause is not known, and may be the driver or the card",
        100.0 * share
    );
    Some(Finding::new(FindingKind::BelowExpected, message))
}

fn under_ours(result: &ResultFile, row: &BenchmarkResult, stored: &StoredPeak) -> Option<f64> {
    let expected = if result.quick { stored.quick.unwrap_or(stored.value) } else { stored.value };
    let measured = row.point_at(&stored.at)?.value(stored.metric)?;
    let share =
        if stored.metric.is_less_better() { expected / measured } else { measured / expected };
    (share < SHARE_OF_OURS - row.drift.unwrap_or(0.0)).then_some(share)
}

/// The tables give a CPU's rates for a core, and a thread that shares its core has half.
fn under_vendors(result: &ResultFile, row: &BenchmarkResult) -> Option<f64> {
    let identity = result.device.identity();
    let checked = Checker::built_in().row(row, &identity, false);
    if identity.is_cpu || checked.verdict != CheckVerdict::Below {
        return None;
    }
    // Of several editions and chips, the row may be held only to the least.
    let least = checked.figures.iter().map(|figure| {
        figure.known_gap.as_ref().map_or(figure.expected, |gap| gap.range[0].min(figure.expected))
    });
    Some(checked.measured? / least.reduce(f64::min)?).filter(|share| *share < SHARE_OF_VENDORS)
}
