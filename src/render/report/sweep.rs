//! The points that the page draws besides the best at each problem: a sweep of warps, or a kernel's tunings.

use super::pack::{DIGITS, SharedValues, rounded};
use crate::analysis::compare::ComparedMetrics;
use crate::render::units::DisplayUnit;
use crate::result::{BenchmarkResult, Metric, Params, Point, SIZE, binary};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// A curve needs no more digits than its label shows.
const CURVE_DIGITS: usize = 4;

pub fn in_unit(value: f64, metric: Metric, digits: usize) -> Value {
    rounded(value * DisplayUnit::of(metric, "").scale, digits)
}

/// The page has words for the axes of built-in workloads. A user's axes are passed as text, which it
/// shows as it is, except for the size, along which it draws curves.
pub fn problem_for_page(row: &BenchmarkResult, problem: &Params) -> Value {
    let shown = |(axis, value): (&String, &i64)| {
        let is_users = row.tuned.is_some() && axis != SIZE;
        (axis.clone(), if is_users { json!(binary(*value)) } else { json!(value) })
    };
    problem.iter().map(shown).collect()
}

/// The point's params that are not its problem. For a user's kernel they are its defines, as its compiler got them.
pub fn tuning_of(row: &BenchmarkResult, point: &Point) -> Map<String, Value> {
    let shown = |(name, value): (&String, &i64)| {
        (
            name.clone(),
            row.tuned
                .as_ref()
                .map_or(json!(value), |tuned| json!(tuned.value(name, &point.params))),
        )
    };
    let is_tuning = |name: &String| {
        row.tuned
            .as_ref()
            .map_or(!row.problem_axes.contains(name), |tuned| tuned.defines.contains(name))
    };
    point.params.iter().filter(|(name, _)| is_tuning(name)).map(shown).collect()
}

/// The curves at the peak's problem, along the warps or, where those do not vary, along the chains.
pub fn sweep(row: &BenchmarkResult, shared: &mut SharedValues) -> Option<Value> {
    if row.tuned.is_some() {
        return None;
    }
    let peak = row.peak.as_ref()?;
    let problem = row.problem_of(peak);
    let points = Vec::from_iter(
        row.points
            .iter()
            .filter(|point| point.value(row.metric).is_some() && row.problem_of(point) == problem),
    );
    let varies = |name: &str| {
        BTreeSet::from_iter(points.iter().map(|point| point.params.get(name))).len() > 1
    };
    let axis = ["warps", "ilp"].into_iter().find(|axis| varies(axis))?;
    let others = Vec::from_iter(peak.params.keys().filter(|name| *name != axis && varies(name)));
    let mut lines: BTreeMap<Params, BTreeMap<i64, &Point>> = BTreeMap::new();
    for point in &points {
        let mut name = point.params.clone();
        name.retain(|name, _| others.contains(&name));
        lines.entry(name).or_default().insert(*point.params.get(axis)?, point);
    }
    let quantity = ComparedMetrics::of(row);
    let line = |(name, points): (Params, BTreeMap<i64, &Point>)| {
        let figures =
            |metric: Metric| {
                Vec::from_iter(points.values().map(|point| {
                    point.value(metric).map(|value| in_unit(value, metric, CURVE_DIGITS))
                }))
            };
        json!({
            "name": shared.index(name),
            "x": shared.index(Vec::from_iter(points.keys())),
            "per_clock": quantity.per_clock.map(figures),
            "per_second": figures(quantity.per_second),
        })
    };
    Some(
        json!({ "axis": axis, "peakAt": peak.params.get(axis)?, "lines": Vec::from_iter(lines.into_iter().map(line)) }),
    )
}

/// Every tuning of a user's kernel.  The peak stands in for its own point.
pub fn tunings(row: &BenchmarkResult, shared: &mut SharedValues) -> Vec<Value> {
    let milliseconds = |seconds: f64| in_unit(seconds, Metric::Seconds, DIGITS);
    let tuning = |point: &Point| {
        let point = row.peak.as_ref().filter(|peak| peak.params == point.params).unwrap_or(point);
        json!({
            "problem": shared.index(problem_for_page(row, &row.problem_of(point))),
            "params": shared.index(tuning_of(row, point)),
            "ms": if point.reason.is_none() { point.seconds.map(milliseconds) } else { None },
            "interval": point.interval_95.map(|ends| ends.map(milliseconds)),
            "registers": point.tuning.as_ref().and_then(|tuning| tuning.registers),
            "reason": shared.optional(point.reason.as_ref()),
        })
    };
    if row.tuned.is_some() { row.points.iter().map(tuning).collect() } else { Vec::new() }
}
