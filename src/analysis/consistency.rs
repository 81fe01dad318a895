//! Rows that check each other, by the rules of `tables/rules/consistency.toml`.

use crate::embedded;
use crate::globs::GlobList;
use crate::result::{BenchmarkResult, Finding, FindingKind, Point, ResultFile, Status};
use serde::Deserialize;
use std::path::Path;
use std::sync::LazyLock;

/// A row may pass its bound by this share, and by the noise of both.
const MARGIN: f64 = 0.05;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    at_most: Vec<UpperBound>,
    at_least: Vec<LowerBound>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UpperBound {
    rows: GlobList,
    bound: String,
    /// How many times as fast as its bound a row may be, if not once.
    times: Option<f64>,
    #[serde(default)]
    gpus_only: bool,
    because: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LowerBound {
    rows: GlobList,
    witness: String,
    share: f64,
    because: String,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let text =
        embedded::file(Path::new("tables/rules/consistency.toml")).expect("the file is built in");
    toml::from_str(text).expect("a test loads this file")
});

/// What the rules find between the row with this id and the others, each with the index of the row that it is about.
pub fn findings_with(result: &ResultFile, id: &str) -> Vec<(usize, Finding)> {
    let mut found = Vec::new();
    let is_gpu = !result.device.identity().is_cpu;
    for (place, row) in
        result.benchmarks.iter().enumerate().filter(|(_, row)| row.status == Status::Ok)
    {
        let partner =
            |other: &str| if row.id == id || other == id { result.find(other) } else { None };
        for rule in RULES
            .at_most
            .iter()
            .filter(|rule| (is_gpu || !rule.gpus_only) && rule.rows.contains(&row.id))
        {
            found.extend(
                partner(&rule.bound)
                    .and_then(|bound| rule.check(row, bound))
                    .map(|finding| (place, finding)),
            );
        }
        for rule in RULES.at_least.iter().filter(|rule| is_gpu && rule.rows.contains(&row.id)) {
            found.extend(
                partner(&rule.witness)
                    .and_then(|witness| rule.check(row, witness))
                    .map(|finding| (place, finding)),
            );
        }
    }
    found
}

/// The speed of a row's point over that of the other row's peak.
fn speed_ratio(row: &BenchmarkResult, point: &Point, other: &BenchmarkResult) -> Option<f64> {
    Some(point.score(row.metric)? / other.sound_peak()?.score(row.metric)?)
}

impl UpperBound {
    fn check(&self, row: &BenchmarkResult, bound: &BenchmarkResult) -> Option<Finding> {
        let points = row.best_points().into_values().chain(&row.peak);
        let ratio = points.filter_map(|point| speed_ratio(row, point, bound)).reduce(f64::max)?;
        if ratio
            <= self.times.unwrap_or(1.0)
                + MARGIN
                + row.noise().unwrap_or(0.0)
                + bound.noise().unwrap_or(0.0)
        {
            return None;
        }
        let other = if bound.id == row.id { "its own easiest problem" } else { &bound.id };
        let message =
            format!("it is {ratio:.2} times as fast as {other}, although {}", self.because);
        Some(Finding::new(FindingKind::Inconsistent, message))
    }
}

impl LowerBound {
    fn check(&self, row: &BenchmarkResult, witness: &BenchmarkResult) -> Option<Finding> {
        let ratio =
            speed_ratio(row, row.peak.as_ref()?, witness).filter(|ratio| *ratio < self.share)?;
        let message = format!(
            "the driver's code holds it back: it has {:.0}% of the rate of {}, although {}",
            100.0 * ratio,
            witness.id,
            self.because
        );
        Some(Finding::new(FindingKind::DriverLimited, message))
    }
}
