//! The problem that a point solves, such as its size, as opposed to how it was tuned.

use super::benchmark::BenchmarkResult;
use super::point::{Params, Point};

/// The name of the problem axis that says how large a problem is.
pub const SIZE: &str = "size";

/// The axis of the workload `loop_size`.
pub const LOOP_INSTRUCTIONS: &str = "INSTRUCTIONS";

/// Such as "bins 4Ki, size 1Mi, sorted 0".
pub fn describe_problem(problem: &Params) -> String {
    let each =
        problem.iter().map(|(axis, value)| format!("{axis} {}", describe_value(axis, *value)));
    each.collect::<Vec<_>>().join(", ")
}

pub fn describe_value(axis: &str, value: i64) -> String {
    let suffix =
        [(30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter().find(|(bits, _)| value % (1 << bits) == 0);
    match (axis, value, suffix) {
        ("contention", 0, _) => "all".into(),
        ("set_kib", 0, _) => "usual".into(),
        (_, 1.., Some((bits, suffix))) => format!("{}{suffix}", value >> bits),
        _ => value.to_string(),
    }
}

impl BenchmarkResult {
    pub fn problem_of(&self, point: &Point) -> Params {
        let mut problem = point.params.clone();
        problem.retain(|axis, _| self.problem_axes.contains(axis));
        problem
    }

    /// The best point at each problem. Where no tuning gave a figure, it is a point that says why.
    pub fn best_points(&self) -> std::collections::BTreeMap<Params, &Point> {
        let mut best = std::collections::BTreeMap::new();
        for point in &self.points {
            let kept = best.entry(self.problem_of(point)).or_insert(point);
            if point.score(self.metric) > kept.score(self.metric) {
                *kept = point;
            }
        }
        best.extend(self.peak.iter().map(|peak| (self.problem_of(peak), peak)));
        best
    }
}
