//! Results side by side: different cards, one card twice, or a fleet of one model.

mod caveats;
mod change;
mod fleet;
mod pairs;

pub use change::Verdict;
pub use fleet::{Fleet, Odd, fleets};
pub use pairs::{Card, Cell, Comparison, Row};

use crate::result::{BenchmarkResult, Metric, Point, ResultFile, Status};
use serde::Serialize;

/// The least difference that matters, unless the user names another.
pub const DEFAULT_THRESHOLD_PERCENT: f64 = 2.0;
/// More results than this do not fit side by side.
pub const MAX_COLUMNS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Cards,
    Change,
    Fleet,
}

/// A result, and the file that it came from.
#[derive(Clone)]
pub struct Source {
    pub file: String,
    pub result: ResultFile,
}

impl Source {
    /// AMD's drivers give several products one name, and only the count tells them apart.
    pub fn model(&self) -> (&str, Option<u32>) {
        (&self.result.device.name, self.result.device.compute_units)
    }
}

impl Mode {
    pub fn for_sources(sources: &[Source]) -> Self {
        let is_one_model = sources.iter().all(|source| source.model() == sources[0].model());
        match (sources.len(), is_one_model) {
            (2, true) => Self::Change,
            (3.., true) => Self::Fleet,
            (count, _) if count > MAX_COLUMNS => Self::Fleet,
            _ => Self::Cards,
        }
    }
}

/// The two metrics in which a benchmark is compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Quantity {
    pub per_clock: Option<Metric>,
    pub per_second: Metric,
}

impl Quantity {
    pub fn of(benchmark: &BenchmarkResult) -> Self {
        Self {
            per_clock: benchmark.metric.by_the_clock(),
            per_second: benchmark.metric.without_clock(),
        }
    }

    /// Per clock and per second, turned so that more is better. An untrusted figure has none.
    fn scores(self, benchmark: &BenchmarkResult, point: &Point) -> [Option<f64>; 2] {
        [self.per_clock, Some(self.per_second)].map(|metric| {
            point
                .score(metric?)
                .filter(|score| benchmark.status == Status::Ok && score.is_normal() && *score > 0.0)
        })
    }
}
