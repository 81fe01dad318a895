//! Launches one tuning again and again, for its energy or for a soak.

use super::batch::rehearse;
use super::calibration::{Calibration, calibrate};

use super::limit::Stopwatch;
use super::measurement::Measurement;
use crate::device::Geometry;
use crate::result::{Metric, Sample};
use crate::workload::{Launchable, Outcome, Work};

pub struct Repeater<'a> {
    launchable: &'a mut dyn Launchable,
    geometry: Geometry,
    /// `None` for a batch.
    calibration: Option<Calibration>,
    iterations: u32,
    stopwatch: Stopwatch,
}

impl<'a> Repeater<'a> {
    /// If the kernel `has_loop`, its launches take about `launch_seconds`.
    pub fn new(
        launchable: &'a mut dyn Launchable,
        geometry: Geometry,
        has_loop: bool,
        stopwatch: Stopwatch,
        launch_seconds: f64,
    ) -> Outcome<Self> {
        let calibration = if has_loop {
            Some(calibrate(launchable, geometry, stopwatch, launch_seconds)?)
        } else {
            rehearse(launchable, geometry, stopwatch)?;
            None
        };
        let iterations =
            calibration.as_ref().map_or(1, |known| known.iterations_to_time(launch_seconds));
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

    /// Whether `check` makes a launch of its own. A user's tuning has its buffers restored for every launch, and needs none.
    pub fn checks_by_launching(&self) -> bool {
        self.launchable.properties().tuning.is_none()
    }

    pub fn check(&mut self) -> Outcome {
        self.launchable.check_long_launch(self.geometry, self.iterations).map(drop)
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

    /// For a sample that took `seconds`. The metric must need no clock.
    pub fn figure(&self, seconds: f64, metric: Metric) -> Option<f64> {
        let measurement = Measurement {
            samples: vec![Sample { seconds, clock_mhz: None }],
            work: self.work_of(self.iterations - 1),
            compute_units: 1,
            clock_source: None,
            launch: None,
            batch: None,
            tuning: None,
            kernel_times: Vec::new(),
        };
        measurement.figure(metric).filter(|figure| figure.is_finite() && *figure > 0.0)
    }
}
