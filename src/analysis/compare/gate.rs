//! What stops a result at the gate, when it is set against an earlier or a known-good one.

use super::change::{Change, Policy};
use super::quantity::Quantity;
use super::source::Source;
use crate::hardware::DeviceInfo;
use crate::result::{BenchmarkResult, ResultFile, Status};
use serde::Serialize;
use std::collections::HashMap;

pub const UNFINISHED: &str = "the run did not finish";

#[derive(Clone, Serialize)]
pub struct Finding {
    /// `None`, as the next three, for a finding about the set of results.
    pub file: Option<String>,
    pub label: Option<String>,
    pub index: Option<usize>,
    pub pci_bus_id: Option<String>,
    /// `None` for a finding about a whole result.
    pub id: Option<String>,
    pub why: String,
    /// Which of the sources it is about.
    #[serde(skip)]
    pub source: Option<usize>,
}

impl Finding {
    pub fn new(sources: &[Source], source: usize, id: Option<&str>, why: String) -> Self {
        let Source { file, result, .. } = &sources[source];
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

#[derive(Default)]
pub struct Judgement<'a> {
    /// Each with its benchmark's id, unless it is about the whole result.
    pub objections: Vec<(Option<&'a str>, String)>,
    /// Whether any figure was set against the baseline's.
    pub has_judged: bool,
}

/// AMD's drivers give several products a chip's name, so there a smaller count is no fault.
pub fn lost_units(usual: &DeviceInfo, device: &DeviceInfo) -> Option<String> {
    let (expected, found) = usual.compute_units.zip(device.compute_units)?;
    (found < expected && device.name == usual.name && !device.is_named_by_chip())
        .then(|| format!("it has {found} {}s, and should have {expected}", device.unit_name()))
}

pub fn judge<'a>(baseline: &'a ResultFile, later: &'a ResultFile, policy: Policy) -> Judgement<'a> {
    let whole =
        [(!later.complete).then(|| UNFINISHED.into()), lost_units(&baseline.device, &later.device)];
    let objections = whole.into_iter().flatten().map(|why| (None, why)).collect();
    let mut judgement = Judgement { objections, has_judged: false };
    let mut earlier: HashMap<&str, &BenchmarkResult> =
        baseline.benchmarks.iter().map(|row| (row.id.as_str(), row)).collect();
    let likely_cause = if later.quick && !baseline.quick {
        "; it was measured with --quick, and the baseline in full"
    } else {
        ""
    };
    for row in &later.benchmarks {
        let before = earlier.remove(row.id.as_str());
        let is_comparable =
            before.filter(|before| (before.status, row.status) == (Status::Ok, Status::Ok));
        let objection = match is_comparable {
            Some(before) => of_speed(before, row, policy, &mut judgement.has_judged)
                .map(|why| why + likely_cause),
            None => of_status(before.map(|before| before.status), row),
        };
        judgement.objections.extend(objection.map(|why| (Some(row.id.as_str()), why)));
    }
    let missing = baseline
        .benchmarks
        .iter()
        .filter(|row| policy.is_strict && earlier.contains_key(row.id.as_str()));
    judgement.objections.extend(missing.map(|row| (Some(row.id.as_str()), "it is missing".into())));
    judgement
}

/// A row that was already as unsound in the baseline is nothing new.
fn of_status(before: Option<Status>, row: &BenchmarkResult) -> Option<String> {
    let is_worse = match row.status {
        Status::Ok => false,
        Status::Skipped => before == Some(Status::Ok),
        Status::Suspect => !before.is_some_and(Status::is_finding),
        Status::Failed => before != Some(Status::Failed),
    };
    let was = before.map_or("it is new".into(), |status| format!("it was {status}"));
    is_worse.then(|| format!("{was} and is {}", with_reason(row)))
}

pub fn with_reason(row: &BenchmarkResult) -> String {
    row.reason.as_ref().map_or(row.status.to_string(), |why| format!("{}: {why}", row.status))
}

fn of_speed(
    before: &BenchmarkResult,
    after: &BenchmarkResult,
    policy: Policy,
    has_judged: &mut bool,
) -> Option<String> {
    let (old, quantity) = (before.peak.as_ref()?, Quantity::of(before));
    let problem = before.problem_of(old);
    let at_peak = after.peak.as_ref().filter(|peak| after.problem_of(peak) == problem);
    let new = at_peak.or_else(|| after.best_points().get(&problem).copied());
    let Some(new) = new.filter(|point| point.reason.is_none()) else {
        // A run that was only asked for smaller sizes has not failed to reach this one.
        let was_refused = new.is_some() || after.points.is_empty();
        let baseline = (&problem, quantity.scores(before, old)[1]?);
        return match was_refused
            && quantity.is_smaller_and_slower(after, baseline, policy.threshold)
        {
            true => Some("it is slower, and no longer runs at the baseline's size".into()),
            false => policy.is_strict.then(|| "it has no figure at the baseline's problem".into()),
        };
    };
    *has_judged |= !old.samples.is_empty() && !new.samples.is_empty();
    // The test of the samples is slow, and a figure that has hardly fallen cannot fail it.
    let mut scores = quantity.scores(before, old).into_iter().zip(quantity.scores(after, new));
    let has_fallen = scores.any(|(old, new)| {
        old.zip(new).is_some_and(|(old, new)| new < (1.0 - policy.threshold / 2.0) * old)
    });
    (has_fallen || policy.is_strict).then(|| {
        Change::between((before, old), (after, new), quantity, policy.threshold).objection(policy)
    })?
}
