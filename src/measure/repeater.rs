//! Launches one tuning again and again, to hold the device at a peak.

use super::batch::rehearse;
use super::calibration::{Calibration, calibrate};
use super::instruments::Instruments;
use super::limit::Stopwatch;
use super::measurement::Measurement;
use crate::device::Geometry;
use crate::result::{Metric, Params, Sample};
use crate::workload::{Fault, FormPlan, Launchable, Outcome, Work};

pub struct Repeater {
    launchable: Box<dyn Launchable>,
    geometry: Geometry,
    /// `None` for a batch.
    calibration: Option<Calibration>,
    iterations: u32,
    stopwatch: Stopwatch,
}

impl Repeater {
    /// A loop's launches take about `launch_seconds`.
    pub fn new(
        plan: &FormPlan<'_>,
        params: &Params,
        instruments: &Instruments,
        launch_seconds: f64,
    ) -> Outcome<Self> {
        let (context, stopwatch) = (&instruments.context, instruments.stopwatch);
        let (kernel, occupancy) = plan
            .tuning_at(params)
            .ok_or_else(|| Fault::skipped("its peak is not among the tunings of this run"))?;
        let problem = plan.form.sweep.problem_of(&kernel.variant.defines);
        let work_items = occupancy.geometry(plan.target).map_or(1, Geometry::work_items);
        let loaded = plan.workload.load(context, &problem, work_items, plan.frame)?;
        let mut launchable = plan.bind(context, &loaded, kernel)?;
        let geometry = launchable.begin_point(occupancy, plan.target)?;
        context.device.wait_for_clearing();
        let calibration = match plan.workload.launch_kind().has_iterations() {
            true => Some(calibrate(&mut *launchable, geometry, stopwatch, launch_seconds)?),
            false => rehearse(&mut *launchable, geometry, stopwatch).map(|_| None)?,
        };
        let iterations = calibration
            .as_ref()
            .map_or(1, |known| known.iterations_for(known.goal(launch_seconds)));
        Ok(Self { launchable, geometry, calibration, iterations, stopwatch })
    }

    /// The sample has a clock only if the kernel counts cycles.
    pub fn launch(&mut self) -> Outcome<Sample> {
        let launch = self.launchable.launch(self.geometry, self.iterations)?;
        Ok(match &self.calibration {
            Some(known) => {
                let seconds = known.net_seconds(&launch);
                Sample {
                    seconds,
                    clock_mhz: known.net_cycles(&launch).map(|cycles| cycles / seconds / 1e6),
                }
            }
            None => Sample { seconds: self.stopwatch.seconds(&launch.timing), clock_mhz: None },
        })
    }

    /// Whether `check` makes a launch of its own, as long as the others.
    pub fn checks_by_launching(&self) -> bool {
        self.calibration.is_some()
    }

    pub fn check(&mut self) -> Outcome {
        match self.checks_by_launching() {
            true => self.launchable.check_long_launch(self.geometry, self.iterations).map(drop),
            false => self.launchable.check_last_launch(self.geometry, 1),
        }
    }

    /// The host can follow a loop only for a few iterations, so this has launches of its own.
    pub fn compare_with_host(&mut self) -> Outcome {
        self.launchable.verify(self.geometry).map(drop)
    }

    /// That of a whole launch.
    pub fn work(&self) -> Work {
        self.work_of(self.iterations)
    }

    fn work_of(&self, iterations: u32) -> Work {
        let each = self.launchable.properties().work;
        if self.calibration.is_some() {
            each.of_loop(self.geometry.work_items(), iterations)
        } else {
            each
        }
    }

    /// For a sample that took `seconds`. The metric is one by the second.
    pub fn figure(&self, seconds: f64, metric: Metric) -> Option<f64> {
        let measurement = Measurement {
            samples: vec![Sample { seconds, clock_mhz: None }],
            work: self.work_of(self.iterations - 1),
            compute_units: 1,
            clock_source: None,
            launch: None,
            batch: None,
            tuning: None,
        };
        measurement.figure(metric).filter(|figure| figure.is_finite() && *figure > 0.0)
    }
}
