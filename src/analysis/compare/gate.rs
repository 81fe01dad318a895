//! What stops a result at the gate, when it is set against an earlier or a known-good one.

use super::change::Policy;
use super::judge::{Baseline, Standing};
use super::source::StoredResult;
use crate::hardware::DeviceInfo;
use crate::result::{BenchmarkResult, Point, ResultFile, Status};
use serde::Serialize;
use std::collections::HashMap;

pub const UNFINISHED: &str = "the run did not finish";

#[derive(Clone, Serialize)]
pub struct Objection {
    /// `None`, as the next three, for an objection about the set of results.
    pub file: Option<String>,
    pub label: Option<String>,
    pub index: Option<usize>,
    pub pci_bus_id: Option<String>,
    /// `None` for an objection about a whole result.
    pub id: Option<String>,
    pub why: String,
    /// Which of the sources it is about.
    #[serde(skip)]
    pub source: Option<usize>,
}

impl Objection {
    pub fn new(sources: &[StoredResult], source: usize, id: Option<&str>, why: String) -> Self {
        let StoredResult { file, result, .. } = &sources[source];
        Self {
            file: Some(file.clone()),
            label: result.label.clone(),
            index: result.device.index,
            pci_bus_id: result.device.pci_bus_id.clone(),
            id: id.map(Into::into),
            why,
            source: Some(source),
        }
    }

    pub fn of_all(why: String) -> Self {
        Self { file: None, label: None, index: None, pci_bus_id: None, id: None, why, source: None }
    }
}

/// AMD's drivers give several products a chip's name, so there a smaller count is no fault.
pub fn lost_units(usual: &DeviceInfo, device: &DeviceInfo) -> Option<String> {
    let (expected, found) = usual.compute_units.zip(device.compute_units)?;
    (found < expected && device.name == usual.name && !device.is_named_by_chip())
        .then(|| format!("it has {found} {}s, and should have {expected}", device.unit_name()))
}

/// What is wrong with a result as a whole, beside a device such as `usual`.
pub fn objections_to_result(usual: &DeviceInfo, result: &ResultFile) -> Vec<String> {
    let mut objections = Vec::new();
    if !result.complete {
        objections.push(UNFINISHED.into());
    }
    objections.extend(lost_units(usual, &result.device));
    objections
}

/// The baseline's points at which a later row is judged: its peak, the later row's peak problem, and on request every other.
fn judged_points<'a>(
    before: &'a BenchmarkResult,
    later: &BenchmarkResult,
    has_all_problems: bool,
) -> Vec<&'a Point> {
    let mut points = Vec::from_iter(&before.peak);
    points.extend(later.peak.as_ref().and_then(|peak| before.point_at(&later.problem_of(peak))));
    if has_all_problems {
        points.extend(before.best_points().into_values());
    }
    points.dedup_by_key(|point| &point.params);
    points
}

/// Judges the source with this index against `baseline`. Also says whether any figure had samples on both sides.
pub fn judge(
    baseline: &ResultFile,
    sources: &[StoredResult],
    index: usize,
    policy: Policy,
    has_all_problems: bool,
) -> (Vec<Objection>, bool) {
    let later = &sources[index].result;
    let whole = objections_to_result(&baseline.device, later);
    let mut objections =
        Vec::from_iter(whole.into_iter().map(|why| Objection::new(sources, index, None, why)));
    let mut earlier: HashMap<&str, &BenchmarkResult> =
        baseline.benchmarks.iter().map(|row| (row.id.as_str(), row)).collect();
    let mut has_judged = false;
    for row in &later.benchmarks {
        let before = earlier.remove(row.id.as_str());
        let points =
            before.map_or(Vec::new(), |before| judged_points(before, row, has_all_problems));
        has_judged |= points.iter().any(|old| {
            let new = before.and_then(|before| row.point_at(&before.problem_of(old)));
            row.status == Status::Ok
                && !old.samples.is_empty()
                && new.is_some_and(|new| !new.samples.is_empty())
        });
        // The peak decides whether the row is there at all. Any other point can only show a loss.
        let mut standings =
            vec![Baseline::of_row(before, points.first().copied()).compare(Some(row), policy)];
        let others = points
            .iter()
            .skip(1)
            .map(|point| Baseline::of_row(before, Some(point)).compare(Some(row), policy));
        standings.extend(others.filter(|standing| matches!(standing, Standing::Measured(_))));
        if let Some(mut why) = standings.iter().find_map(|standing| standing.objection(policy)) {
            if later.quick && !baseline.quick && row.status == Status::Ok {
                why += "; it was measured with --quick, and the baseline in full";
            }
            objections.push(Objection::new(sources, index, Some(&row.id), why));
        }
    }
    for missing in baseline.benchmarks.iter().filter(|row| earlier.contains_key(row.id.as_str())) {
        let why = Standing::Missing.objection(policy);
        objections.extend(why.map(|why| Objection::new(sources, index, Some(&missing.id), why)));
    }
    (objections, has_judged)
}
