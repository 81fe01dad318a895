//! Measures one form at each of its problems and tunings, and finds and judges the peak.

use super::calibration::{RampUp, warm_up};
use super::instruments::{Effort, Instruments};
use super::measurement::{Measurement, Trial};
use super::pilot::Pilot;
use super::settings::{Progress, Settings};
use super::{batch, derived, finals, looped, soundness};
use crate::device::Geometry;
use crate::result::{
    BenchmarkResult, Metric, Params, Point, SIZE, Status, describe_problem, describe_value,
};
use crate::workload::{
    Fault, FormPlan, KernelPlan, LaunchKind, Launchable, Occupancy, Outcome, Problem, Role,
    Verification, may_stand_in,
};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Tunings that are measured again at length, at most, while one of the others still leads.
const MAX_FINALISTS: usize = 8;
/// Operations per clock that scalar code on a CPU is not expected to pass.
const MAX_SCALAR_RATE: f64 = 4.0;

pub struct Sweep<'a> {
    plan: &'a FormPlan<'a>,
    instruments: &'a mut Instruments,
    settings: &'a Settings,
    report: &'a dyn Fn(Progress),
    row: &'a mut BenchmarkResult,
    kind: LaunchKind,
    /// Set for a batch that has a size.
    pilot: Option<Pilot>,
    trials: Vec<Trial>,
}

/// One problem while it is being measured.
struct ProblemSweep<'a> {
    params: &'a Params,
    /// The most that any of its launches is planned to have.
    work_items: usize,
    /// Its data is made only once some tuning can use it.
    loaded: Option<Outcome<Rc<dyn Problem>>>,
    kernels: Vec<BoundKernel<'a>>,
    tunings: Vec<Tuning>,
}

struct BoundKernel<'a> {
    plan: &'a KernelPlan,
    /// Made when it is first needed.
    launchable: Option<Box<dyn Launchable>>,
    ramp_up: RampUp,
    is_verified: bool,
}

/// A kernel of the problem at one occupancy, and its index among the sweep's trials.
#[derive(Clone, Copy)]
struct Tuning {
    kernel: usize,
    occupancy: Occupancy,
    trial: usize,
}

/// Fills in `row`. After a fault it holds what was measured until then.
pub fn sweep(
    plan: &FormPlan<'_>,
    instruments: &mut Instruments,
    settings: &Settings,
    report: &dyn Fn(Progress),
    row: &mut BenchmarkResult,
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
    let mut sweep =
        Sweep { plan, instruments, settings, report, row, kind, pilot, trials: Vec::new() };
    let outcome = sweep.all_problems();
    sweep.row.points = sweep.points(0);
    outcome
}

impl<'a> Sweep<'a> {
    fn points(&self, first_trial: usize) -> Vec<Point> {
        self.trials[first_trial..].iter().map(|trial| trial.to_point(self.row.metric)).collect()
    }

    fn announce(&self, activity: impl Into<String>) {
        (self.report)(Progress::Activity(activity.into()));
    }

    /// The other problems come first, and then the headline, or else the largest smaller size that runs.
    fn all_problems(&mut self) -> Outcome {
        let headline = &self.plan.form.sweep.headline;
        let mut problems: BTreeMap<Params, Vec<&'a KernelPlan>> = BTreeMap::new();
        for kernel in self.plan.kernels.iter().filter(|kernel| !kernel.occupancies.is_empty()) {
            let mut problem = kernel.variant.defines.clone();
            problem.retain(|axis, _| headline.contains_key(axis));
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
        Err(refusal.unwrap_or_else(|| {
            Fault::failed("the clock could not be read; give it with --clock-mhz")
        }))
    }

    /// Adds one problem's trials, and gives the first reason for which one was skipped.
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
        };
        problem.kernels.sort_by_key(|kernel| kernel.plan.role == Role::IfNoOtherRuns);
        // A tuning with no rival needs no survey.
        let has_rivals = occupancies().count() > 1 && !self.stops_at_first();
        let effort = if finds_peak && !has_rivals { self.final_effort() } else { Effort::Survey };

        let first_trial = self.trials.len();
        self.survey(&mut problem, effort).map_err(|fault| match params.is_empty() {
            true => fault,
            false => Fault {
                reason: format!("at {}, {}", describe_problem(params), fault.reason),
                ..fault
            },
        })?;
        if finds_peak && let Some(peak) = self.find_peak(&mut problem, effort)? {
            self.judge(&mut problem, peak, first_trial)?;
        }
        Ok(self.trials[first_trial..]
            .iter()
            .find_map(|trial| trial.outcome.as_ref().err().cloned()))
    }

    /// `--quick` takes a batch's first tuning that runs.
    fn stops_at_first(&self) -> bool {
        self.settings.overrides.quick && !self.kind.has_iterations()
    }

    fn final_effort(&self) -> Effort {
        let is_brief = self.settings.overrides.quick || self.settings.earlier_runs > 0;
        if is_brief { Effort::BriefFinal } else { Effort::Final }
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

    /// A kernel that has no room on the device may not even compile for it, so that is asked first.
    fn check_fit(&self, kernel: &KernelPlan, occupancy: Occupancy) -> Outcome {
        occupancy.geometry(self.plan.target).map_err(Fault::skipped)?;
        self.plan.program(&self.instruments.context, kernel)?;
        self.announce(describe_problem(&kernel.params(&occupancy)));
        Ok(())
    }

    /// Rehearses a batch at smaller sizes, until its own is known to be short enough or too long.
    fn run_pilots(
        &mut self,
        problem: &Params,
        kernel: &KernelPlan,
        occupancy: Occupancy,
    ) -> Outcome {
        let (Some(pilot), context) = (&mut self.pilot, &self.instruments.context) else {
            return Ok(());
        };
        let params = kernel.params(&occupancy);
        while let Some(size) = pilot.next_size(&params)? {
            let smaller = |params: &Params| -> Params {
                params.clone().into_iter().chain([(SIZE.to_owned(), size)]).collect()
            };
            let loaded = self.plan.workload.load(context, &smaller(problem), 1, self.plan.frame)?;
            let mut launchable = self.plan.bind(context, &loaded, kernel)?;
            let geometry = launchable.begin_point(occupancy, self.plan.target)?;
            pilot.learn(
                &smaller(&params),
                batch::rehearse(&mut *launchable, geometry, self.instruments.stopwatch)?,
            );
        }
        Ok(())
    }

    fn bind(
        &self,
        problem: &mut ProblemSweep<'_>,
        kernel: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        let (plan, context) = (self.plan, &self.instruments.context);
        let loaded = problem.loaded.get_or_insert_with(|| {
            plan.workload.load(context, problem.params, problem.work_items, plan.frame)
        });
        plan.bind(context, loaded.as_ref().map_err(Fault::clone)?, kernel)
    }

    fn measure(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        tuning: Tuning,
        effort: Effort,
    ) -> Outcome<Measurement> {
        if problem.kernels[tuning.kernel].launchable.is_none() {
            problem.kernels[tuning.kernel].launchable =
                Some(self.bind(problem, problem.kernels[tuning.kernel].plan)?);
        }
        let BoundKernel { plan, launchable, ramp_up, is_verified } =
            &mut problem.kernels[tuning.kernel];
        let launchable = launchable.as_deref_mut().expect("it has just been bound");
        let geometry = launchable.begin_point(tuning.occupancy, self.plan.target)?;
        let stopwatch = self.instruments.stopwatch;
        if !self.kind.has_iterations() {
            let times = batch::rehearse(launchable, geometry, stopwatch)?;
            self.pilot
                .iter_mut()
                .for_each(|pilot| pilot.learn(&plan.params(&tuning.occupancy), times));
            return batch::sample(self.instruments, launchable, geometry, effort);
        }
        ramp_up.reach(launchable, geometry, stopwatch)?;
        // A wrong kernel may take no time at all, which would hide the cause.
        if !std::mem::replace(is_verified, true) || launchable.properties().verifies_each_point {
            launchable.verify(geometry)?;
        }
        if self.instruments.has_idled() {
            warm_up(launchable, geometry, stopwatch)?;
        }
        looped::sample(self.instruments, launchable, geometry, effort)
    }

    /// `effort` is that with which the tunings were surveyed.
    fn find_peak(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        effort: Effort,
    ) -> Outcome<Option<Tuning>> {
        let metric = self.row.metric;
        let scored = problem
            .tunings
            .iter()
            .filter_map(|tuning| Some((self.trials[tuning.trial].score(metric)?, *tuning)));
        let entrants: Vec<(f64, Tuning)> = scored.collect();
        if effort != Effort::Survey {
            return Ok(entrants.first().map(|(_, tuning)| *tuning));
        }
        self.announce("measuring the peak");
        // The other runs guard against luck, so one of several measures only its leader at length.
        let limit = if self.settings.earlier_runs > 0 { 1 } else { MAX_FINALISTS };
        let winner = finals::winner(entrants, limit, |tuning| {
            let measurement = self.measure(problem, tuning, self.final_effort())?;
            self.trials[tuning.trial].outcome = Ok(measurement);
            Ok(self.trials[tuning.trial].score(metric))
        })?;
        Ok(winner.map(|(_, tuning)| tuning))
    }

    /// Records the peak, tests that it is sound, and reads the rest off the problem's points.
    fn judge(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        peak: Tuning,
        first_trial: usize,
    ) -> Outcome {
        self.announce("checking the peak");
        let (metric, target, stopwatch) =
            (self.row.metric, self.plan.target, self.instruments.stopwatch);
        let (points, kernel) = (self.points(first_trial), problem.kernels[peak.kernel].plan);
        let measurement = self.trials[peak.trial].outcome.clone()?;
        self.row.peak = Some(points[peak.trial - first_trial].clone());
        self.row.kernel_hash = Some(self.plan.source(kernel).digest());
        if let Some(score) = measurement.score(metric).filter(|_| !self.settings.overrides.quick) {
            self.row.derived = derived::saturation(points.iter(), score, metric);
        }

        let mut shortened = kernel.shortened().map(|twin| self.bind(problem, &twin)).transpose()?;
        let launchable =
            problem.kernels[peak.kernel].launchable.as_deref_mut().expect("the peak was measured");
        let geometry = match (self.kind.has_iterations(), &measurement.launch) {
            (true, _) | (_, None) => launchable.begin_point(peak.occupancy, target)?,
            (false, Some(launch)) => {
                Geometry { groups: launch.groups, group_size: launch.group_size }
            }
        };
        let verification = launchable.verify(geometry)?;
        if let Verification::Unverified(why) = &verification {
            self.row.notes.push(format!("not verified: {why}"));
        }
        let iterations = measurement
            .launch
            .as_ref()
            .map(|launch| launch.iterations)
            .filter(|_| self.kind.has_iterations());
        if let Some(iterations) = iterations {
            self.row.notes.extend(launchable.check_long_launch(geometry, iterations)?);
        }
        self.row.verified = matches!(verification, Verification::Verified);
        if let Some(iterations) = iterations {
            soundness::time_follows_work(
                launchable,
                shortened.as_deref_mut(),
                geometry,
                iterations,
                stopwatch,
            )?;
            self.instruments.mark_busy();
        }
        soundness::is_within_ceiling(&measurement, target, launchable.properties().operand_bytes)?;
        self.row.derived.latency_clocks = self.latency(problem, &points, first_trial)?;
        Ok(())
    }

    /// From the point with one warp and one chain, if the kernel's operations wait for each other.
    fn latency(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        points: &[Point],
        first_trial: usize,
    ) -> Outcome<Option<f64>> {
        let target = self.plan.target;
        let is_lone_chain = |tuning: &&Tuning| {
            let launchable = problem.kernels[tuning.kernel].launchable.as_ref();
            derived::is_one_chain(&points[tuning.trial - first_trial], target)
                && launchable.is_some_and(|kernel| kernel.properties().shows_latency)
        };
        let Some(&tuning) = problem.tunings.iter().find(is_lone_chain) else { return Ok(None) };
        let point = &points[tuning.trial - first_trial];
        // Where the loop's instructions run beside the chain, they add nothing that must be taken out.
        let twin = problem.kernels[tuning.kernel]
            .plan
            .shortened()
            .filter(|_| target.profile.short_loop_ops.is_none());
        let mut shortened = None;
        if let Some(twin) = twin {
            let mut launchable = self.bind(problem, &twin)?;
            let geometry = launchable.begin_point(tuning.occupancy, target)?;
            let measurement =
                looped::sample(self.instruments, &mut *launchable, geometry, Effort::Survey)?;
            shortened = Some(measurement.to_point(point.params.clone(), self.row.metric));
        }
        Ok(derived::latency(point, shortened.as_ref(), target))
    }
}
