//! The state of a sweep, and the measuring of one tuning within it.

use super::calibration::{RampUp, warm_up};
use super::instruments::{Effort, Instruments};
use super::measurement::{Measurement, Trial};
use super::pilot::Pilot;
use super::settings::{Progress, Settings};
use super::{batch, looped};
use crate::result::{BenchmarkResult, Params, Point, SIZE, describe_problem};
use crate::workload::{
    Fault, FormPlan, KernelPlan, LaunchKind, Launchable, Occupancy, Outcome, Problem, Verification,
};
use std::collections::BTreeMap;
use std::rc::Rc;

pub struct Sweep<'a> {
    pub plan: &'a FormPlan<'a>,
    pub instruments: &'a mut Instruments,
    pub settings: &'a Settings,
    pub report: &'a dyn Fn(Progress),
    pub row: &'a mut BenchmarkResult,
    pub kind: LaunchKind,
    /// Set for a batch that has a size.
    pub pilot: Option<Pilot>,
    pub trials: Vec<Trial>,
    /// The tunings that a lost process had ended, or that lost it.
    pub earlier: &'a BTreeMap<Params, Outcome<Measurement>>,
}

/// One problem while it is being measured.
pub struct ProblemSweep<'a> {
    pub params: &'a Params,
    /// The most that any of its launches is planned to have.
    pub work_items: usize,
    /// Its data is made only once some tuning can use it.
    pub loaded: Option<Outcome<Rc<dyn Problem>>>,
    pub kernels: Vec<BoundKernel<'a>>,
    pub tunings: Vec<Tuning>,
    /// Of a launched kernel's tunings so far.
    pub fastest_seconds: f64,
}

pub struct BoundKernel<'a> {
    pub plan: &'a KernelPlan,
    /// Made when it is first needed.
    pub launchable: Option<Box<dyn Launchable>>,
    pub ramp_up: RampUp,
    pub is_verified: bool,
}

/// A kernel of the problem at one occupancy, and its index among the sweep's trials.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub kernel: usize,
    pub occupancy: Occupancy,
    pub trial: usize,
}

impl Sweep<'_> {
    pub fn points(&self, first_trial: usize) -> Vec<Point> {
        self.trials[first_trial..].iter().map(|trial| trial.to_point(self.row.metric)).collect()
    }

    pub fn announce(&self, activity: impl Into<String>) {
        (self.report)(Progress::Activity(activity.into()));
    }

    pub fn final_effort(&self) -> Effort {
        let is_brief = self.settings.overrides.quick || self.settings.earlier_runs > 0;
        if is_brief { Effort::BriefFinal } else { Effort::Final }
    }

    /// A kernel that has no room on the device may not even compile for it, so that is asked first.
    pub fn check_fit(&self, kernel: &KernelPlan, occupancy: Occupancy) -> Outcome {
        occupancy.geometry(self.plan.target).map_err(Fault::skipped)?;
        self.plan.program(&self.instruments.context, kernel)?;
        self.announce(describe_problem(&kernel.params(&occupancy)));
        Ok(())
    }

    /// Rehearses a batch at smaller sizes, until its own is known to be short enough or too long.
    pub fn run_pilots(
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

    pub fn load(&self, problem: &mut ProblemSweep<'_>) -> Outcome<Rc<dyn Problem>> {
        let (plan, context) = (self.plan, &self.instruments.context);
        let load = || plan.workload.load(context, problem.params, problem.work_items, plan.frame);
        problem.loaded.get_or_insert_with(load).clone()
    }

    pub fn bind(
        &self,
        problem: &mut ProblemSweep<'_>,
        kernel: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        self.plan.bind(&self.instruments.context, &self.load(problem)?, kernel)
    }

    pub fn measure(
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
        self.instruments.context.device.wait_for_clearing();
        let stopwatch = self.instruments.stopwatch;
        if self.kind.has_iterations() {
            ramp_up.reach(launchable, geometry, stopwatch)?;
            // A wrong kernel may take no time at all, which would hide the cause.
            if !std::mem::replace(is_verified, true) || launchable.properties().verifies_each_point
            {
                self.row.verified = matches!(launchable.verify(geometry)?, Verification::Verified);
            }
            if self.instruments.has_idled() {
                warm_up(launchable, geometry, stopwatch)?;
            }
            return looped::sample(self.instruments, launchable, geometry, effort);
        }
        let times = batch::rehearse(launchable, geometry, stopwatch)?;
        self.pilot.iter_mut().for_each(|pilot| pilot.learn(&plan.params(&tuning.occupancy), times));
        let is_contest = self.kind == LaunchKind::AsWritten;
        // Such a kernel has no smaller size from which its time could be foreseen.
        if is_contest && times.longest_kernel > f64::from(stopwatch.max_launch_ms) * 1e-3 {
            return Err(Fault::skipped(format!(
                "a launch takes {:.0} ms, over the limit of {} ms, which --max-launch-ms can raise",
                (times.longest_kernel * 1e3).ceil(),
                stopwatch.max_launch_ms
            )));
        }
        batch::sample(
            self.instruments,
            launchable,
            geometry,
            effort,
            is_contest.then_some(problem.fastest_seconds),
        )
    }
}
