//! A workload that does a fixed amount of work, timed run by run.

use super::{Loaded, Tuning, WorkloadSweeper};
use crate::measure::Fault;
use crate::measure::point::Timed;
use crate::measure::stats::{StoppingRule, median};
use crate::result::{LaunchRecord, Point, Residency, Sample, significant};
use crate::workload::{Launcher, Pass};

/// Launches of the longest allowed length that may wait in the queue, since a system's watchdog
/// counts their wait too.
const QUEUED_LIMITS: f64 = 4.0;
const CLOCK_PROBE_SECONDS: f64 = 1e-3;

impl WorkloadSweeper<'_> {
    /// Runs once with a wait after each launch, to learn the longest.
    pub(super) fn try_batch<'p>(
        &mut self,
        loaded: &'p Loaded<'p>,
        tuning: &'p Tuning<'_>,
    ) -> Result<Launcher<'p>, Fault> {
        let geometry = tuning.place.geometry(self.target).map_err(Fault::skipped)?;
        let mut launcher =
            Launcher::new(&loaded.rig, self.program(tuning)?, &tuning.params, geometry);
        let timer = self.instruments.timer;
        let mut trial = || -> Result<[f64; 2], Fault> {
            let pass = launcher.pass(&*loaded.problem)?;
            Ok([timer.seconds(&pass.longest), timer.seconds(&pass.timing)])
        };
        let [mut longest, mut whole] = trial()?;
        // A first launch may compile the kernel.
        if longest > self.launch_limit.seconds() / 16.0 {
            let again = trial()?;
            (longest, whole) = (longest.min(again[0]), whole.min(again[1]));
        }
        self.learn(&tuning.params, longest, whole);
        launcher.queue_depth =
            ((QUEUED_LIMITS * self.launch_limit.seconds() / longest) as usize).max(1);
        Ok(launcher)
    }

    pub(super) fn measure_batch(
        &mut self,
        loaded: &Loaded<'_>,
        tuning: &Tuning<'_>,
        is_final: bool,
    ) -> Result<Point, Fault> {
        let mut launcher = self.try_batch(loaded, tuning)?;
        let (min_samples, max_samples, seconds) =
            if is_final { (7, 31, 0.1) } else { (3, 7, 0.02) };
        let noise = if self.target.is_cpu { 0.01 } else { 0.002 };
        let rule = StoppingRule { min_samples, max_samples, noise, seconds };
        let (mut passes, mut walls) = (Vec::<Pass>::new(), Vec::new());
        // The driver's compiler would get in the way of the wall time.
        let pause = self.compiler.pause_background();
        let before = self.instruments.clock.read(self.instruments.timer, CLOCK_PROBE_SECONDS)?;
        while !rule.is_met(&walls, walls.iter().sum()) {
            let pass = launcher.pass(&*loaded.problem)?;
            walls.push(pass.timing.wall);
            passes.push(pass);
        }
        let after = self.instruments.clock.read(self.instruments.timer, CLOCK_PROBE_SECONDS)?;
        drop(pause);
        loaded.problem.verify(&launcher)?;

        // What only the host times has nothing to do with the device's clock.
        let clock_mhz =
            before.into_iter().chain(after).reduce(f64::max).filter(|_| passes[0].launches > 0);
        let timer = self.instruments.timer.for_all(passes.iter().map(|pass| &pass.timing));
        let samples: Vec<Sample> = passes
            .iter()
            .map(|pass| Sample { seconds: timer.seconds(&pass.timing), clock_mhz })
            .collect();
        let amount = loaded.problem.amount();
        let timed = Timed {
            samples: &samples,
            amount,
            compute_units: self.target.compute_units,
            clock_source: self.instruments.clock.source(),
        };
        let launch = passes[0].geometry.map(|geometry| LaunchRecord {
            groups: geometry.groups,
            group_size: geometry.group_size,
            iterations: 1,
            ops_per_iteration: amount.ops.unwrap_or(0.0) / geometry.work_items() as f64,
            timer,
            residency: Residency::Requested,
            launches: Some(passes[0].launches),
        });
        Ok(Point {
            seconds: launch
                .as_ref()
                .map(|_| significant(median(samples.iter().map(|sample| sample.seconds)))),
            wall_seconds: Some(significant(median(walls))),
            host_seconds: loaded.problem.host_seconds().map(significant),
            launch,
            ..timed.point(tuning.params.clone(), self.metric())
        })
    }
}
