//! What the page holds of one benchmark on one card. Its figures are in the units that are shown.

use super::pack::{DIGITS, SharedValues, rounded, without_blanks};
use super::sweep::{in_unit, problem_for_page, sweep, tuning_of, tunings};
use crate::analysis::CheckedRow;
use crate::analysis::compare::{ChangeVerdict, ComparedMetrics, Fleet};
use crate::result::{Audit, BenchmarkResult, LaunchRecord, Metric, Params, Point, Status};
use crate::result::{MathSpelling, name_of};
use crate::suite::Algorithm;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};

/// The evidence names this many of a loop's opcodes.
const NAMED_OPCODES: usize = 4;

/// Against the first card, by id and problem.
pub type Verdicts = BTreeMap<(String, Params), ChangeVerdict>;

/// What is known of a row besides its result.
pub struct RowContext<'a> {
    pub checked: &'a CheckedRow,
    pub verdicts: &'a Verdicts,
    pub fleet: Option<&'a Fleet>,
}

/// The benchmarks of all the cards. Two with one id that count different things are different kinds.
#[derive(Default)]
pub struct Kinds {
    values: Vec<Value>,
    by_id: HashMap<String, Vec<(ComparedMetrics, usize)>>,
}

impl Kinds {
    pub fn index(&mut self, row: &BenchmarkResult) -> usize {
        let quantity = ComparedMetrics::of(row);
        let known = self.by_id.entry(row.id.clone()).or_default();
        // A row with no figure may not say what it would have counted.
        let same = known.iter().find(|(other, _)| *other == quantity || row.peak.is_none());
        let index = same.map_or(self.values.len(), |(_, index)| *index);
        if index == self.values.len() {
            let id = if known.is_empty() {
                row.id.clone()
            } else {
                format!("{} ({})", row.id, known.len() + 1)
            };
            self.values.push(json!({ "id": id, "per_clock": quantity.per_clock, "per_second": quantity.per_second }));
            known.push((quantity, index));
        }
        // An imported row does not say how the benchmark is run.
        let more = without_blanks(json!({
            "roles": row.roles, "workload": row.workload, "mix": row.mix, "job": job(row), "math": math(row),
            "expression": row.expression, "isInstruction": row.is_instruction(), "isFlops": row.is_float_multiply_add(),
        }));
        if let (Value::Object(kind), Value::Object(more)) = (&mut self.values[index], more) {
            kind.extend(more);
        }
        index
    }

    pub fn into_values(self) -> Vec<Value> {
        self.values
    }
}

/// The function and the spelling of an expression.
fn math(row: &BenchmarkResult) -> Option<[String; 2]> {
    let (function, spelling) = MathSpelling::of(name_of(&row.id));
    row.expression.as_ref().map(|_| [function.to_owned(), spelling.to_string()])
}

/// Names the job that a row does, so that rival methods can be shown together. The user's kernels in
/// one suite do the same job if they have the same problem axes.
fn job(row: &BenchmarkResult) -> Option<String> {
    let built_in =
        row.workload.as_deref().and_then(Algorithm::named).and_then(|algorithm| algorithm.job);
    let name = built_in.or(row.tuned.as_ref().map(|_| row.suite()))?;
    (!row.problem_axes.is_empty()).then(|| format!("{name} {}", row.problem_axes.join(" ")))
}

pub fn row(
    row: &BenchmarkResult,
    kind: usize,
    context: &RowContext<'_>,
    shared: &mut SharedValues,
) -> Value {
    let (mut best, mut lacks) = (Vec::new(), Vec::new());
    let points = if row.status == Status::Failed { Default::default() } else { row.best_points() };
    for (problem, point) in points {
        let index = shared.index(problem_for_page(row, &problem));
        match &point.reason {
            Some(reason) => lacks.push(json!({ "problem": index, "reason": shared.index(reason) })),
            None => {
                let verdict = context.verdicts.get(&(row.id.clone(), problem));
                best.push(best_point(row, point, index, verdict, shared));
            }
        }
    }
    let (checked, is_ok) = (context.checked, row.status == Status::Ok);
    let vendor = if is_ok {
        checked.expected.map(|expected| {
        json!({ "expected": rounded(expected, DIGITS), "source": shared.index(&checked.source), "verdict": shared.index(checked.verdict) })
    })
    } else {
        None
    };
    let summary = context.fleet.and_then(|fleet| {
        fleet.rows.iter().find(|summary| summary.id == row.id && summary.count > 1)
    });
    let picojoules = |joules: Option<f64>| joules.map(|joules| rounded(joules * 1e12, DIGITS));
    let energy = row.peak.as_ref().map(|peak| {
        json!({ "watts": peak.watts, "perOp": picojoules(peak.joules_per_op), "perByte": picojoules(peak.joules_per_byte) })
    });
    let derived = &row.derived;
    json!({
        "kind": kind,
        "status": (!is_ok).then_some(row.status),
        "reason": shared.optional(row.reason.as_ref()),
        "isUnverified": !row.verified,
        "mark": row.mark(),
        "metric": shared.index(row.metric),
        "form": shared.optional(row.form.as_ref()),
        "hash": shared.optional(row.kernel_hash.as_ref()),
        "audit": shared.optional(row.audit.as_ref().map(audit_text)),
        "opcodes": shared.optional(Some(row.main_opcodes()).filter(|opcodes| !opcodes.is_empty())),
        "notes": shared.optional((!row.notes.is_empty()).then(|| row.notes.join("; "))),
        "runs": (!row.runs.is_empty()).then_some(row.runs.len()),
        "peak": shared.optional(row.peak.as_ref().map(|peak| problem_for_page(row, &row.problem_of(peak)))),
        "best": best,
        "lacks": lacks,
        "sweep": is_ok.then(|| sweep(row, shared)),
        "tunings": is_ok.then(|| tunings(row, shared)),
        "derived": {
            "warps_needed": derived.warps_needed, "ilp_needed": derived.ilp_needed, "most_warps": derived.most_warps,
            "latency_clocks": derived.latency_clocks,
            "cache_levels": derived.cache_levels, "instruction_caches": derived.instruction_caches,
            "roofline": derived.roofline, "overlap": derived.overlap, "units": derived.units,
        },
        "accuracy": row.accuracy.as_ref().map(|own| json!({ "ulps": rounded(own.max_ulps, 3), "absolute": rounded(own.max_absolute, 3), "isExhaustive": own.exhaustive, "bound": own.bound_ulps })),
        "vendor": vendor,
        "spread": summary.map(|own| json!({ "count": own.count, "spread": own.spread, "range": own.range })),
        "energy": energy,
        "soak": row.soak,
    })
}

fn best_point(
    row: &BenchmarkResult,
    point: &Point,
    problem: usize,
    verdict: Option<&ChangeVerdict>,
    shared: &mut SharedValues,
) -> Value {
    let quantity = ComparedMetrics::of(row);
    let figure = |metric: Metric| point.value(metric).map(|value| in_unit(value, metric, DIGITS));
    let milliseconds =
        |seconds: Option<f64>| seconds.map(|seconds| in_unit(seconds, Metric::Seconds, 4));
    json!({
        "problem": problem,
        "per_clock": quantity.per_clock.and_then(figure),
        "per_second": figure(quantity.per_second),
        "tuning": shared.index(tuning_of(row, point)),
        "samples": point.samples.len(),
        "interval": point.interval_95.map(|ends| ends.map(|end| in_unit(end, row.metric, DIGITS))),
        "mhz": point.clock_mhz.map(|mhz| mhz.round() as u32),
        "clockSource": shared.optional(point.clock_source),
        "launch": shared.optional(point.launch.as_ref().map(launch_text)),
        "deviceMs": milliseconds(point.seconds),
        "wallMs": milliseconds(point.wall_seconds),
        "verdict": shared.optional(verdict),
    })
}

fn launch_text(launch: &LaunchRecord) -> String {
    let residency = if launch.launches.is_some() {
        String::new()
    } else {
        format!("; residency {}", launch.residency)
    };
    format!("{} groups of {}; {} timer{residency}", launch.groups, launch.group_size, launch.timer)
}

fn audit_text(audit: &Audit) -> String {
    let mut counts = Vec::from_iter(&audit.instructions);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let opcodes = Vec::from_iter(
        counts.iter().take(NAMED_OPCODES).map(|(opcode, count)| format!("{count} {opcode}")),
    );
    let parts = [
        Some(audit.verdict.to_string().replace('-', " ")),
        audit.reason.clone(),
        (!opcodes.is_empty()).then(|| opcodes.join(", ")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(": ")
}
