//! What is compared of a benchmark: its figure per clock and its figure per second.

use crate::result::{BenchmarkResult, Metric, Point, Status};
use serde::Serialize;

/// The two metrics in which a benchmark is compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ComparedMetrics {
    pub per_clock: Option<Metric>,
    pub per_second: Metric,
}

impl ComparedMetrics {
    pub fn of(benchmark: &BenchmarkResult) -> Self {
        Self {
            per_clock: benchmark.metric.with_clock(),
            per_second: benchmark.metric.without_clock(),
        }
    }

    /// A point's scores per clock and per second. A score is the figure or, where less is better,
    /// its inverse. A benchmark that is not `ok` has no scores.
    pub(super) fn scores(self, benchmark: &BenchmarkResult, point: &Point) -> [Option<f64>; 2] {
        [self.per_clock, Some(self.per_second)].map(|metric| {
            point
                .score(metric?)
                .filter(|score| benchmark.status == Status::Ok && score.is_normal() && *score > 0.0)
        })
    }
}
