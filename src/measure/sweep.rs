//! Goes through a form's problems and tunings, and says where the peak is taken.

use super::calibration::RampUp;
use super::instruments::{Effort, Instruments};
use super::measurement::{Measurement, Trial};
use super::pilot::Pilot;
use super::settings::{Progress, Settings};
use super::trials::{BoundKernel, ProblemSweep, Sweep, Tuning};
use crate::device::Geometry;
use crate::result::{
    BenchmarkResult, Metric, Params, SIZE, Status, describe_problem, describe_value,
};
use crate::workload::{Fault, FormPlan, KernelPlan, LaunchKind, Outcome, Role, may_stand_in};
use std::collections::BTreeMap;

/// Operations per clock that scalar code on a CPU is not expected to pass.
const MAX_SCALAR_RATE: f64 = 4.0;

/// Fills in `row`. After a fault it holds what was measured until then.
pub fn sweep(
    plan: &FormPlan<'_>,
    instruments: &mut Instruments,
    settings: &Settings,
    report: &dyn Fn(Progress),
    row: &mut BenchmarkResult,
    earlier: &BTreeMap<Params, Outcome<Measurement>>,
) -> Outcome {
    row.metric = instruments.measurable(plan.workload.metric());
    let kind = plan.workload.launch_kind();
    let pilot = match (kind, plan.form.algorithm().and_then(|algorithm| algorithm.parameter(SIZE)))
    {
        (LaunchKind::Batch { power }, Some(size)) => {
            Some(Pilot::new(size, power, instruments.stopwatch, settings.overrides.quick))
        }
        _ => None,
    };
    // A CPU's vector units and caches are cold to a new kernel, however busy it has been.
    if plan.target.profile.shares_host_cores {
        instruments.last_busy = f64::NEG_INFINITY;
    }
    let mut sweep = Sweep {
        plan,
        instruments,
        settings,
        report,
        row,
        kind,
        pilot,
        trials: Vec::new(),
        earlier,
    };
    let outcome = sweep.all_problems();
    sweep.row.points = sweep.points(0);
    outcome
}

impl<'a> Sweep<'a> {
    /// The other problems come first, and then the headline, or else the largest smaller size that runs.
    fn all_problems(&mut self) -> Outcome {
        let headline = &self.plan.form.sweep.headline;
        let mut problems: BTreeMap<Params, Vec<&'a KernelPlan>> = BTreeMap::new();
        for kernel in self.plan.kernels.iter().filter(|kernel| !kernel.occupancies.is_empty()) {
            let problem = self.plan.form.sweep.problem_of(&kernel.variant.defines);
            problems.entry(problem).or_default().push(kernel);
        }
        for (problem, kernels) in &problems {
            if problem != headline && kernels.iter().any(|kernel| kernel.role == Role::Always) {
                self.one_problem(problem, kernels, false)?;
            }
        }

        let mut refusal: Option<Fault> = None;
        for (problem, kernels) in
            problems.iter().rev().filter(|(problem, _)| may_stand_in(problem, headline))
        {
            let skipped = self.one_problem(problem, kernels, true)?;
            if self.row.peak.is_some() {
                self.row.notes.extend(refusal.map(|fault| {
                    let wanted = describe_value(SIZE, headline[SIZE]);
                    format!("the peak is at a smaller size than {wanted}, where {}", fault.reason)
                }));
                return Ok(());
            }
            if let Some(fault) = skipped.as_ref().filter(|fault| fault.status == Status::Failed) {
                return Err(fault.clone());
            }
            refusal = refusal.or(skipped);
        }
        if let Some((fault, least)) =
            refusal.as_mut().zip(problems.keys().filter_map(|problem| problem.get(SIZE)).min())
        {
            fault.reason += &format!(
                "; the least size here is {}, and --problem can give another",
                describe_value(SIZE, *least)
            );
        }
        Err(refusal.unwrap_or_else(|| Fault::skipped("it has no tuning to measure")))
    }

    /// Adds one problem's trials, and gives the first reason for which one failed or else was skipped.
    fn one_problem(
        &mut self,
        params: &Params,
        kernels: &[&'a KernelPlan],
        finds_peak: bool,
    ) -> Outcome<Option<Fault>> {
        // A smaller size that has to stand in for the headline is measured again.
        self.trials.retain(|trial| {
            params.is_empty()
                || params.iter().any(|(axis, value)| trial.params.get(axis) != Some(value))
        });
        let occupancies = || kernels.iter().flat_map(|kernel| &kernel.occupancies);
        let launches =
            occupancies().filter_map(|occupancy| occupancy.geometry(self.plan.target).ok());
        let ramp_up = || RampUp { retries: self.kind == LaunchKind::RetryingLoop, largest: None };
        let mut problem = ProblemSweep {
            params,
            work_items: launches.map(Geometry::work_items).max().unwrap_or(1),
            loaded: None,
            kernels: kernels
                .iter()
                .map(|plan| BoundKernel {
                    plan,
                    launchable: None,
                    ramp_up: ramp_up(),
                    is_verified: false,
                })
                .collect(),
            tunings: Vec::new(),
            fastest_seconds: f64::INFINITY,
        };
        problem.kernels.sort_by_key(|kernel| kernel.plan.role == Role::IfNoOtherRuns);
        // A tuning with no rival needs no survey.
        let has_rivals = occupancies().count() > 1 && !self.stops_at_first();
        let effort = if finds_peak && !has_rivals { self.final_effort() } else { Effort::Survey };

        let first_trial = self.trials.len();
        let survey =
            if self.kind == LaunchKind::AsWritten { Self::survey_contest } else { Self::survey };
        survey(self, &mut problem, effort).map_err(|fault| match params.is_empty() {
            true => fault,
            false => Fault {
                reason: format!("at {}, {}", describe_problem(params), fault.reason),
                ..fault
            },
        })?;
        if finds_peak {
            self.take_peak(&mut problem, effort, first_trial)?;
        }
        let faults =
            self.trials[first_trial..].iter().filter_map(|trial| trial.outcome.as_ref().err());
        Ok(faults.min_by_key(|fault| fault.status).cloned())
    }

    /// `--quick` takes a batch's first tuning that runs.
    fn stops_at_first(&self) -> bool {
        self.settings.overrides.quick
            && matches!(self.kind, LaunchKind::Batch { .. } | LaunchKind::Copy)
    }

    fn survey(&mut self, problem: &mut ProblemSweep<'_>, effort: Effort) -> Outcome {
        for kernel in 0..problem.kernels.len() {
            let plan = problem.kernels[kernel].plan;
            let mut so_far = problem
                .tunings
                .iter()
                .filter_map(|tuning| self.trials[tuning.trial].outcome.as_ref().ok());
            let is_needless = match plan.role {
                Role::Always | Role::OnlyForPeak => false,
                Role::IfVectorsAreSlow => {
                    so_far.any(|measured| measured.figure(Metric::PerClock) > Some(MAX_SCALAR_RATE))
                }
                Role::IfNoOtherRuns => so_far.next().is_some(),
            };
            for &occupancy in plan.occupancies.iter().filter(|_| !is_needless) {
                let tuning = Tuning { kernel, occupancy, trial: self.trials.len() };
                let mut is_too_long = false;
                let outcome = (self.check_fit(plan, occupancy))
                    .and_then(|()| {
                        self.run_pilots(problem.params, plan, occupancy)
                            .inspect_err(|_| is_too_long = true)
                    })
                    .and_then(|()| self.measure(problem, tuning, effort));
                let outcome = match outcome {
                    Err(fault) if fault.status != Status::Skipped => return Err(fault),
                    measured_or_skipped => measured_or_skipped,
                };
                let trial = Trial { params: plan.params(&occupancy), outcome };
                let is_settled = is_too_long || trial.outcome.is_ok();
                (self.report)(Progress::Point(Box::new(trial.to_point(self.row.metric))));
                self.trials.push(trial);
                problem.tunings.push(tuning);
                if is_settled && self.stops_at_first() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
