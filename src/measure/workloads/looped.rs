//! A workload whose kernel has a timed loop, measured as a step is.

use super::{Loaded, Tuning, WorkloadSweeper};
use crate::device::Geometry;
use crate::measure::geometry::Demands;
use crate::measure::plan::Place;
use crate::measure::sampling::{Approach, Effort, warm_up};
use crate::measure::subjects::{Check, Facts, Run, Subject};
use crate::measure::{Fault, derived, soundness, stamps};
use crate::result::Point;
use crate::workload::{Amount, Launcher, Pace, Problem};

struct LoopSubject<'a> {
    launcher: Launcher<'a>,
    problem: &'a dyn Problem,
    facts: Facts,
}

impl Subject for LoopSubject<'_> {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Result<Run, Fault> {
        (self.launcher.geometry, self.launcher.iterations) = (geometry, iterations);
        let timing = self.launcher.pass(self.problem)?.timing;
        let rig = self.launcher.rig;
        let warps = geometry.work_items().div_ceil(rig.target.warp_size as usize);
        let stamps = self.launcher.stamps.as_ref().filter(|_| self.facts.counts_cycles);
        let counted =
            stamps.map(|stamps| stamps::read(rig.queue, stamps, warps)).transpose()?.flatten();
        Ok(Run { timing, counted })
    }

    /// The whole output of the last launch depends on its iterations.
    fn confirm_iterations(&mut self, _: Geometry, _: u32) -> Result<(), Fault> {
        self.problem.verify(&self.launcher)
    }

    fn check_output(&mut self, geometry: Geometry) -> Result<Check, Fault> {
        self.check_long_launch(geometry, 2).map(|note| Check { is_verified: true, note })
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Result<Option<String>, Fault> {
        self.launch(geometry, iterations)?;
        self.problem.verify(&self.launcher).map(|()| None)
    }
}

impl WorkloadSweeper<'_> {
    fn subject<'p>(
        &self,
        loaded: &'p Loaded<'p>,
        tuning: &'p Tuning<'_>,
    ) -> Result<(LoopSubject<'p>, Geometry), Fault> {
        let planned = tuning.place.geometry(self.target).map_err(Fault::skipped)?;
        let mut launcher =
            Launcher::new(&loaded.rig, self.program(tuning)?, &tuning.params, planned);
        let kernel = launcher.kernel(self.workload.kernel)?;
        let demands = tuning.place.demands;
        let demands = Demands {
            max_group_size: kernel.max_group_size.into_iter().chain(demands.max_group_size).min(),
            local_bytes: kernel.local_bytes,
            ..demands
        };
        let mut geometry =
            Place { demands, ..*tuning.place }.geometry(self.target).map_err(Fault::skipped)?;
        if self.workload.pace == Pace::Chain && !loaded.problem.warms_with_a_group() {
            geometry.group_size = 1;
        }
        let warps = geometry.work_items().div_ceil(self.target.warp_size as usize);
        let stamps = loaded.rig.queue.buffer(warps * stamps::STAMP_BYTES)?;
        loaded.rig.queue.write(&stamps, &vec![0; stamps.bytes])?;
        launcher.stamps = Some(stamps);
        let Amount { ops, bytes, steps, .. } = loaded.problem.amount();
        let facts = Facts {
            ops_per_iteration: ops.or(steps).or(bytes).unwrap_or(1.0),
            counts_cycles: self.programs.frame.reads_counter,
            retries: self.workload.pace == Pace::RetryingLoop,
            launch_limit: self.launch_limit,
            ..Facts::default()
        };
        Ok((LoopSubject { launcher, problem: &*loaded.problem, facts }, geometry))
    }

    pub(super) fn measure_loop(
        &mut self,
        loaded: &Loaded<'_>,
        tuning: &Tuning<'_>,
        is_final: bool,
    ) -> Result<Point, Fault> {
        let (mut subject, geometry) = self.subject(loaded, tuning)?;
        let timer = self.instruments.timer;
        Approach::default().reach(&mut subject, geometry, timer)?;
        // A wrong kernel may take no time at all, which would hide the cause.
        subject.check_output(geometry)?;
        subject.facts.counts_cycles = subject.launch(geometry, 1)?.counted.is_some();
        if is_final {
            warm_up(&mut subject, geometry, timer)?;
        }
        let is_brief = self.is_quick || self.is_later_run;
        let effort =
            Effort::new(self.target.is_cpu, subject.facts.counts_cycles, is_final, is_brief);
        let series = self.instruments.sample(&mut subject, geometry, effort)?;
        let (source, amount) = (self.instruments.clock.source(), loaded.problem.amount());
        Ok(derived::point(
            tuning.params.clone(),
            &series,
            geometry,
            amount,
            self.target,
            source,
            self.metric(),
        ))
    }

    pub(super) fn judge_loop(
        &mut self,
        loaded: &Loaded<'_>,
        tuning: &Tuning<'_>,
        peak: &Point,
    ) -> Result<(), Fault> {
        let (mut subject, geometry) = self.subject(loaded, tuning)?;
        let iterations = peak.launch.as_ref().map_or(2, |launch| launch.iterations);
        soundness::time_follows_iterations(
            &mut subject,
            geometry,
            iterations,
            self.instruments.timer,
        )
    }
}
