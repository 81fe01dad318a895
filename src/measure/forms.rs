//! Tries a benchmark's forms and keeps the fastest that is sound.

use super::Fault;
use super::plan::FormPlan;
use crate::input::Mistake;
use crate::result::{BenchmarkResult, OtherForm, Status};
use crate::suite::Benchmark;

impl BenchmarkResult {
    /// A benchmark's row before anything is measured.
    pub fn blank(benchmark: &Benchmark) -> Self {
        Self {
            id: benchmark.id.clone(),
            row: benchmark.row.clone(),
            baseline: benchmark.baseline.clone(),
            drift: benchmark.drift,
            metric: benchmark.forms[0]
                .workload()
                .map(|workload| workload.metric)
                .unwrap_or_default(),
            workload: benchmark.forms[0].workload().map(|workload| workload.name.to_owned()),
            problem_axes: benchmark.forms[0].sweep.headline.keys().cloned().collect(),
            ..Self::default()
        }
    }
}

/// A portable form runs only when no form for this hardware is sound: where the two differ, the
/// portable one may be fast because the compiler has partly folded it.
pub fn choose(
    benchmark: &Benchmark,
    plans: &[FormPlan<'_>],
    mut sweep: impl FnMut(&FormPlan<'_>, &mut BenchmarkResult) -> Result<(), Fault>,
) -> (BenchmarkResult, Option<Mistake>) {
    let mut tried: Vec<(BenchmarkResult, Option<Mistake>)> = Vec::new();
    let mut has_specific = false;
    for plan in plans.iter().filter(|plan| plan.obstacle.is_none()) {
        if has_specific && !plan.form.is_specific() {
            break;
        }
        let mut measured = BenchmarkResult {
            form: Some(plan.form.name.clone()),
            ..BenchmarkResult::blank(benchmark)
        };
        let mut mistake = None;
        if let Err(fault) = sweep(plan, &mut measured) {
            // Code that does not compile anywhere is a failure, but a driver may refuse assembly.
            let is_broken = fault.mistake.is_some() && !plan.form.is_specific();
            measured.status = if is_broken { Status::Failed } else { fault.status };
            measured.reason = Some(fault.reason);
            mistake = fault.mistake.filter(|_| is_broken && !benchmark.is_built_in);
        }
        has_specific |= measured.status == Status::Ok && plan.form.is_specific();
        tried.push((measured, mistake));
    }
    let mistake = tried.iter_mut().find_map(|(_, mistake)| mistake.take());
    let mut tried: Vec<BenchmarkResult> = tried.into_iter().map(|(measured, _)| measured).collect();
    let speed = |measured: &BenchmarkResult| {
        measured.peak.as_ref().and_then(|peak| peak.score(measured.metric)).unwrap_or(0.0)
    };
    tried.sort_by(|a, b| a.status.cmp(&b.status).then(speed(b).total_cmp(&speed(a))));
    let mut tried = tried.into_iter();
    let mut best = tried.next().unwrap_or_else(|| BenchmarkResult {
        status: Status::Skipped,
        reason: plans.first().and_then(|plan| plan.obstacle.clone()),
        ..BenchmarkResult::blank(benchmark)
    });
    for other in tried {
        best.set_aside(OtherForm {
            peak: other.rate(),
            form: other.form.unwrap_or_default(),
            status: other.status,
            reason: other.reason,
        });
    }
    (best, mistake)
}

impl BenchmarkResult {
    pub fn set_aside(&mut self, other: OtherForm) {
        if let Some(reason) = other.reason.as_ref().filter(|_| self.status == Status::Ok) {
            self.notes.push(format!("the form `{}` was set aside: {reason}", other.form));
        }
        self.other_forms.push(other);
    }
}
