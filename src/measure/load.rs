//! Finds out whether other work is taking turns with ours on the device, by a kernel whose time is known.
//!
//! A system that shares a device gives each process turns of a few milliseconds. A short launch of
//! the probe fits within one turn and a long launch does not, so other work stretches only the long one.

use super::calibration::{Calibration, calibrate};
use super::limit::Stopwatch;
use crate::device::Geometry;
use crate::result::Timer;
use crate::stats::median;
use crate::workload::{Launch, Launchable, Outcome};

const SHORT_SECONDS: f64 = 1e-3;
const SHORT_LAUNCHES: usize = 5;
/// An H100 takes 0.27 ms to turn to another process and back, and 0.02 ms for a launch.
const LEAST_TURN_SECONDS: f64 = 0.15e-3;
/// A busy host holds up one launch, and a desktop's frame does too. Other computing holds up each.
const WAITS_IN_A_ROW: usize = 3;

pub struct LoadProbe {
    chain: Box<dyn Launchable>,
    geometry: Geometry,
    stopwatch: Stopwatch,
    trusts_counter: bool,
    /// Made when it is first needed.
    calibration: Option<Calibration>,
    /// How long a launch waits for the device when nothing else runs, and how long the last one waited.
    usual_wait: f64,
    last_wait: f64,
}

/// How many times as long as it should each long launch of the probe took.
pub struct Stretches(Vec<f64>);

impl Stretches {
    /// What a median of samples would suffer.
    pub fn median(&self) -> f64 {
        median(self.0.iter().copied())
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }
}

impl LoadProbe {
    pub fn new(
        chain: Box<dyn Launchable>,
        geometry: Geometry,
        stopwatch: Stopwatch,
        trusts_counter: bool,
    ) -> Self {
        Self {
            chain,
            geometry,
            stopwatch,
            trusts_counter,
            calibration: None,
            usual_wait: 0.0,
            last_wait: 0.0,
        }
    }

    /// Whether launches have to wait for their turn. This costs next to nothing, but is only a sign,
    /// and it needs the driver's events.
    pub fn launches_wait(&mut self) -> Outcome<bool> {
        self.last_wait = f64::INFINITY;
        for _ in 0..WAITS_IN_A_ROW {
            let timing = self.chain.launch(self.geometry, 1)?.timing;
            self.last_wait = self.last_wait.min(timing.wall - self.stopwatch.seconds(&timing));
            self.usual_wait = self.usual_wait.min(self.last_wait);
            if self.last_wait < self.usual_wait + LEAST_TURN_SECONDS {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Some drivers make every launch wait, and that is no sign once the device is known to be free.
    pub fn accept_last_wait(&mut self) {
        self.usual_wait = self.last_wait;
    }

    pub fn stretches(&mut self, long_seconds: f64, launches: usize) -> Outcome<Stretches> {
        let (chain, geometry) = (&mut *self.chain, self.geometry);
        let calibration = match &self.calibration {
            Some(known) => known,
            None => {
                self.calibration.insert(calibrate(chain, geometry, self.stopwatch, SHORT_SECONDS)?)
            }
        };
        let (short, long) =
            (calibration.iterations_for(SHORT_SECONDS), calibration.iterations_for(long_seconds));
        let (timer, trusts_counter) = (self.stopwatch.timer, self.trusts_counter);
        let mut launch = |iterations: u32| {
            chain.launch(geometry, iterations).map(|launch| costs(&launch, timer, trusts_counter))
        };
        let mut least = |iterations: u32| -> Outcome<Costs> {
            (1..SHORT_LAUNCHES).try_fold(launch(iterations)?, |least, _| {
                let more = launch(iterations)?;
                Ok(std::array::from_fn(|measure| Some(least[measure]?.min(more[measure]?))))
            })
        };
        let (fixed, undisturbed) = (least(1)?, least(short)?);
        let stretch = |found: Costs| {
            let by = |measure: usize| {
                let each = |cost: Option<f64>, iterations: u32| {
                    Some((cost? - fixed[measure]?) / f64::from(iterations - 1))
                };
                Some(
                    each(found[measure], long)?
                        / each(undisturbed[measure], short).filter(|cost| *cost > 0.0)?,
                )
            };
            (0..found.len()).filter_map(by).fold(1.0, f64::max)
        };
        Ok(Stretches((0..launches).map(|_| launch(long).map(stretch)).collect::<Outcome<_>>()?))
    }
}

/// A launch's length by each measure that applies to it.
type Costs = [Option<f64>; 3];

/// Cycles are best, since no change of the clock moves them. Other work is one cause of events that
/// do not cover their launches, so events are still read where the host's clock is the timer.
fn costs(launch: &Launch, timer: Timer, trusts_counter: bool) -> Costs {
    match launch.cycles {
        Some(cycles) if trusts_counter => [Some(cycles), None, None],
        _ => [None, launch.timing.event, (timer == Timer::Wall).then_some(launch.timing.wall)],
    }
}
