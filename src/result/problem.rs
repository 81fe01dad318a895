//! The problem that a point solves, such as its size, as opposed to how it was tuned.

use super::benchmark::BenchmarkResult;
use super::point::{Params, Point};

/// The name of the problem axis that says how large a problem is.
pub const SIZE: &str = "size";

/// The axis of the workload `loop_size`.
pub const LOOP_INSTRUCTIONS: &str = "INSTRUCTIONS";

/// The bytes from one node of a chase, or from one strided read, to the next.
pub const STRIDE: &str = "stride";
/// The count of nodes in the workload `page_chase`.
pub const PAGES: &str = "pages";
/// The timed direction of the workload `both_ways`.
pub const TO_DEVICE: &str = "to_device";
/// The axis of the workload `copy_beside_kernel`.
pub const PARTS: &str = "parts";

/// The values of the axis `PARTS`.
#[derive(Clone, Copy, strum::FromRepr, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Parts {
    Copy = 1,
    Kernel,
    Both,
}

/// Such as "bins 4Ki, size 1Mi, sorted 0".
pub fn describe_problem(problem: &Params, is_workload: bool) -> String {
    let describe = |(axis, value): (&String, &i64)| {
        format!("{axis} {}", describe_value(axis, *value, is_workload))
    };
    Vec::from_iter(problem.iter().map(describe)).join(", ")
}

/// Some axes of the built-in workloads give numbers a meaning of their own. A user's axis may have the same name.
pub fn describe_value(axis: &str, value: i64, is_workload: bool) -> String {
    match (axis, value) {
        ("contention", 0) if is_workload => "all".into(),
        ("set_kib", 0) if is_workload => "usual".into(),
        (TO_DEVICE, _) if is_workload => if value == 0 { "no" } else { "yes" }.into(),
        (PARTS, _) if is_workload && let Some(parts) = Parts::from_repr(value as usize) => {
            parts.to_string()
        }
        _ => binary(value),
    }
}

/// With the largest of the suffixes Ki, Mi and Gi that leaves a whole number.
pub fn binary(value: i64) -> String {
    let mut suffixes = [(30, "Gi"), (20, "Mi"), (10, "Ki")].into_iter();
    match suffixes.find(|(bits, _)| value > 0 && value % (1 << bits) == 0) {
        Some((bits, suffix)) => format!("{}{suffix}", value >> bits),
        None => value.to_string(),
    }
}

impl BenchmarkResult {
    pub fn problem_of(&self, point: &Point) -> Params {
        let mut problem = point.params.clone();
        problem.retain(|axis, _| self.problem_axes.contains(axis));
        problem
    }

    /// The best point at this problem. An imported figure states no problem, and stands for a peak.
    pub fn point_at(&self, problem: &Params) -> Option<&Point> {
        match &self.peak {
            Some(peak)
                if problem.is_empty()
                    || self.problem_axes.is_empty()
                    || self.problem_of(peak) == *problem =>
            {
                Some(peak)
            }
            _ => self.best_points().get(problem).copied(),
        }
    }

    /// The best point at each problem. Where no tuning gave a figure, it is a point that says why.
    pub fn best_points(&self) -> std::collections::BTreeMap<Params, &Point> {
        let mut best = std::collections::BTreeMap::new();
        for point in self.points.iter() {
            let kept = best.entry(self.problem_of(point)).or_insert(point);
            if point.score(self.metric) > kept.score(self.metric) {
                *kept = point;
            }
        }
        best.extend(self.peak.iter().map(|peak| (self.problem_of(peak), peak)));
        best
    }
}
