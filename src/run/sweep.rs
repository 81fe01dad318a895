//! The one sweep. It goes through a form's problems and their points, and has a worker measure each.

use super::flat;
use super::known::Known;
use super::measurer::{Measurer, unpack};
use super::peak::OverCeiling;
use crate::measure::{AmongTunings, Effort, Evidence, Measurement, Task, findings};
use crate::result::{
    Finding, FindingKind, Metric, Params, Point, SIZE, Status, binary, describe_problem,
};
use crate::workload::{
    Fault, FormPlan, InstructionSize, KernelPlan, LaunchKind, Occupancy, Outcome, Priority,
    may_stand_in,
};
use std::collections::BTreeMap;

/// Operations per clock that scalar code on a CPU is not expected to pass.
const MAX_SCALAR_RATE: f64 = 4.0;

/// What is to be swept.
#[derive(Clone, Copy)]
pub struct SweepRequest<'a> {
    pub plan: &'a FormPlan<'a>,

    /// In a later run, the only points to measure.
    pub only: Option<&'a [Params]>,
}

/// One point. It has its samples, or the reason why not.
pub struct Trial<'a> {
    pub kernel: &'a KernelPlan,
    pub params: Params,
    pub outcome: Outcome<Measurement>,
    pub chained_instruction: Option<InstructionSize>,
}

/// All that one sweep has found.
#[derive(Default)]
pub struct Swept<'a> {
    pub metric: Metric,
    pub trials: Vec<Trial<'a>>,
    /// An index into `trials`.
    pub peak: Option<usize>,
    pub is_verified: bool,
    pub latency_clocks: Option<f64>,
    pub over_ceiling: Option<OverCeiling>,
    pub findings: Vec<Finding>,
    /// What ended the sweep early.
    pub fault: Option<Fault>,
}

pub struct Sweep<'a, 'm> {
    pub request: SweepRequest<'a>,
    pub measurer: &'m mut dyn Measurer,
    pub kind: LaunchKind,
    /// Each is used once, in place of the first measuring of its point.
    known: BTreeMap<Params, Outcome<Measurement>>,
    pub swept: Swept<'a>,
}

/// A kernel, with the occupancies at which it is to be measured.
type Candidate<'a> = (&'a KernelPlan, Vec<Occupancy>);

impl Trial<'_> {
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.outcome.as_ref().ok()?.score(metric)
    }

    pub fn clock_mhz(&self) -> Option<f64> {
        self.outcome.as_ref().ok()?.clock_mhz()
    }

    pub fn to_point(&self, metric: Metric) -> Point {
        let params = self.params.clone();
        match &self.outcome {
            Ok(measurement) => measurement.to_point(params, metric),
            Err(fault) => Point {
                params,
                reason: Some(fault.message.clone()),
                status: (metric == Metric::Seconds).then_some(fault.status()),
                ..Point::default()
            },
        }
    }
}

impl Swept<'_> {
    pub fn peak_point(&self) -> Option<Point> {
        self.peak.map(|peak| self.trials[peak].to_point(self.metric))
    }
}

pub fn sweep<'a>(
    request: SweepRequest<'a>,
    measurer: &mut dyn Measurer,
    known: Known,
) -> Swept<'a> {
    let workload = &request.plan.workload;
    let swept = Swept { metric: workload.metric(), findings: known.findings, ..Swept::default() };
    let mut sweep =
        Sweep { request, measurer, kind: workload.launch_kind(), known: known.outcomes, swept };
    sweep.swept.fault = sweep.all_problems().err();
    sweep.swept
}

impl<'a> Sweep<'a, '_> {
    fn problems(&self) -> BTreeMap<Params, Vec<Candidate<'a>>> {
        let SweepRequest { plan, only, .. } = self.request;
        let mut problems: BTreeMap<Params, Vec<Candidate<'a>>> = BTreeMap::new();
        for kernel in &plan.kernels {
            let mut occupancies = kernel.occupancies.clone();
            if let Some(points) = only {
                occupancies.retain(|occupancy| points.contains(&kernel.params(occupancy)));
            }
            if !occupancies.is_empty() {
                problems.entry(plan.problem_of(kernel)).or_default().push((kernel, occupancies));
            }
        }
        for candidates in problems.values_mut() {
            candidates.sort_by_key(|(kernel, _)| self.priority(kernel) == Priority::IfNoOtherRuns);
        }
        problems
    }

    fn priority(&self, kernel: &KernelPlan) -> Priority {
        if self.request.only.is_some() { Priority::OnlyForPeak } else { kernel.priority }
    }

    /// The other problems come first, and then the headline, or else the largest smaller size that runs.
    fn all_problems(&mut self) -> Outcome {
        self.swept.metric = self.measurer.begin(self.request.plan)?;
        let (headline, problems) = (&self.request.plan.form.sweep.headline, self.problems());
        for (problem, candidates) in &problems {
            if problem != headline
                && candidates.iter().any(|(kernel, _)| self.priority(kernel) == Priority::Always)
            {
                self.survey(problem, candidates, Effort::Survey)?;
            }
        }
        let mut refusal: Option<Fault> = None;
        for (problem, candidates) in
            problems.iter().rev().filter(|(problem, _)| may_stand_in(problem, headline))
        {
            // A smaller size that has to stand in for the headline is measured again.
            self.swept
                .trials
                .retain(|trial| self.request.plan.problem_of(trial.kernel) != *problem);
            let first_trial = self.swept.trials.len();
            // A point with no rival needs no survey.
            let points: usize = candidates.iter().map(|(_, occupancies)| occupancies.len()).sum();
            let effort = if points > 1 && !self.stops_at_first() {
                Effort::Survey
            } else {
                self.final_effort()
            };
            self.survey(problem, candidates, effort)?;
            self.take_peak(first_trial, effort)?;
            if self.swept.peak.is_some() {
                self.swept
                    .findings
                    .extend(refusal.map(|fault| findings::smaller_size(headline[SIZE], &fault)));
                return Ok(());
            }
            let faults = self.swept.trials[first_trial..]
                .iter()
                .filter_map(|trial| trial.outcome.as_ref().err());
            match faults.min_by_key(|fault| fault.status()).cloned() {
                Some(fault) if fault.status() == Status::Failed => return Err(fault),
                skip => refusal = refusal.or(skip),
            }
        }
        let mut refusal =
            refusal.unwrap_or_else(|| Fault::unsupported("it has no tuning to measure"));
        if let Some(least) = problems.keys().filter_map(|problem| problem.get(SIZE)).min() {
            refusal.message += &format!(
                "; the least size here is {}, and --problem can give another",
                binary(*least)
            );
        }
        Err(refusal)
    }

    pub fn final_effort(&self) -> Effort {
        match self.request {
            SweepRequest { only: Some(_), .. } => Effort::Repeat,
            SweepRequest { plan, .. } if plan.overrides.quick => Effort::BriefFinal,
            _ => Effort::Final,
        }
    }

    /// `--quick` takes a batch's first tuning that runs.
    fn stops_at_first(&self) -> bool {
        self.request.plan.overrides.quick
            && matches!(self.kind, LaunchKind::Batch { .. } | LaunchKind::Copy)
    }

    /// Counts of warps that the user or the suite has asked for are all measured.
    fn may_skip_flat_stretches(&self) -> bool {
        let SweepRequest { plan, only } = self.request;
        let axes = &plan.form.sweep;
        let are_given = plan.overrides.warps.is_some()
            || axes.warps.is_some()
            || axes.warps_per_scheduler.is_some();
        self.kind == LaunchKind::Loop && only.is_none() && !are_given && !axes.is_dense
    }

    /// Adds a trial for each point of one problem.
    fn survey(
        &mut self,
        problem: &Params,
        candidates: &[Candidate<'a>],
        effort: Effort,
    ) -> Outcome {
        let is_workload = self.kind != LaunchKind::Tuned;
        let at_problem = |fault: Fault| {
            if problem.is_empty() {
                fault
            } else {
                fault.during(format!("at {}", describe_problem(problem, is_workload)))
            }
        };
        if self.kind == LaunchKind::Tuned {
            self.load_data(&candidates[0]).map_err(at_problem)?;
        }
        let (mut fastest_seconds, mut best_rate) = (f64::INFINITY, 0.0_f64);
        for (kernel, occupancies) in candidates {
            let is_needed = match self.priority(kernel) {
                Priority::Always | Priority::OnlyForPeak => true,
                Priority::IfVectorsAreSlow => best_rate <= MAX_SCALAR_RATE,
                Priority::IfNoOtherRuns => fastest_seconds.is_infinite(),
            };
            if !is_needed {
                continue;
            }
            let (first_trial, mut scores) =
                (self.swept.trials.len(), vec![None; occupancies.len()]);
            let order = if self.may_skip_flat_stretches() {
                flat::order(
                    occupancies,
                    self.request.plan.target.core.schedulers.unwrap_or(flat::USUAL_SCHEDULERS),
                )
            } else {
                (0..occupancies.len()).map(|index| (index, None)).collect()
            };
            for (index, ends) in order {
                if ends.is_some_and(|ends| flat::is_flat(ends.map(|end| scores[end]))) {
                    continue;
                }
                let occupancy = &occupancies[index];
                let params = kernel.params(occupancy);
                let trial = match occupancy.geometry(self.request.plan.target) {
                    Ok(_) => {
                        self.measurer.announce(&describe_problem(&params, is_workload));
                        self.measure(kernel, params, effort, fastest_seconds).map_err(at_problem)?
                    }
                    Err(why) => Trial {
                        kernel,
                        params,
                        outcome: Err(Fault::unsupported(why)),
                        chained_instruction: None,
                    },
                };
                let is_settled = match &trial.outcome {
                    Ok(measurement) => {
                        fastest_seconds = fastest_seconds
                            .min(measurement.figure(Metric::Seconds).unwrap_or(f64::MAX));
                        best_rate =
                            best_rate.max(measurement.figure(Metric::PerClock).unwrap_or(0.0));
                        true
                    }
                    Err(fault) => fault.kind == FindingKind::TooLong,
                };
                if self.kind == LaunchKind::Tuned {
                    let (point, all) =
                        (trial.to_point(self.swept.metric), self.request.plan.kernels.len());
                    self.measurer.record_tuning(point, &self.swept.findings, all);
                }
                scores[index] = trial.score(self.swept.metric);
                self.swept.trials.push(trial);
                if is_settled && self.stops_at_first() {
                    return Ok(());
                }
            }
            self.swept.trials[first_trial..].sort_by_cached_key(|trial| {
                occupancies.iter().position(|one| kernel.params(one) == trial.params)
            });
        }
        Ok(())
    }

    /// This comes before a user's tunings, so that none is blamed for a fault of the data or of the reference kernel.
    fn load_data(&mut self, (kernel, occupancies): &Candidate<'a>) -> Outcome {
        self.measurer.announce("preparing the data and the right outputs");
        match self.measurer.perform(Task::Load(kernel.params(&occupancies[0]))) {
            Err(fault) if fault.status() != Status::Skipped => Err(fault),
            _ => Ok(()),
        }
    }

    /// A point that is skipped costs only itself, and so does a user's tuning that fails. Any other
    /// fault decides the row, and so ends the sweep.
    pub fn measure(
        &mut self,
        kernel: &'a KernelPlan,
        params: Params,
        effort: Effort,
        fastest_seconds: f64,
    ) -> Outcome<Trial<'a>> {
        let (is_tuned, mut chained_instruction) = (self.kind == LaunchKind::Tuned, None);
        if let Some(outcome) = self.known.remove(&params) {
            return Ok(Trial { kernel, params, outcome, chained_instruction });
        }
        let plan = self.request.plan;
        let ran = |trial: &&Trial<'_>| {
            is_tuned
                && trial.outcome.is_ok()
                && plan.problem_of(trial.kernel) == plan.problem_of(kernel)
        };
        let first_tuning = self.swept.trials.iter().find(ran).map(|trial| trial.params.clone());
        let tuning = is_tuned.then_some(AmongTunings { fastest_seconds, first_tuning });
        let task = Task::Sample { point: params.clone(), effort, tuning };
        let mut sample = || {
            unpack(self.measurer.perform(task.clone()), Evidence::try_as_samples).and_then(
                |samples| {
                    (self.swept.is_verified, chained_instruction) =
                        (samples.is_verified, samples.chained_instruction);
                    samples.measurement
                },
            )
        };
        let mut outcome = sample();
        // Only a tuning that is wrong every time is merely a bad tuning.
        if let Err(fault) = &outcome
            && is_tuned
            && matches!(fault.kind, FindingKind::WrongOutput | FindingKind::OutOfBounds)
        {
            let (finding, again) =
                (findings::sometimes_wrong(&describe_problem(&params, false), fault), sample());
            let was_right = |trial: &Trial<'_>| trial.params == params && trial.outcome.is_ok();
            if again.is_ok() || self.swept.trials.iter().any(was_right) {
                self.swept.findings.push(finding);
            } else {
                outcome = again;
            }
        }
        match outcome {
            Err(fault) if fault.kind == FindingKind::NoDevice => Err(fault),
            Err(fault) if fault.status() != Status::Skipped && !is_tuned => Err(fault),
            outcome => Ok(Trial { kernel, params, outcome, chained_instruction }),
        }
    }
}
