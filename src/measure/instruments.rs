//! The timer and the clock of one open device, and how much effort a point is worth.

use super::clock::{Clock, UsualClock};
use super::disturbance::LoadMonitor;
use super::limit::Stopwatch;
use crate::result::Metric;
use crate::workload::{Context, Fault, Outcome};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// A GPU keeps its clock through a pause of this length.
const IDLE_SECONDS: f64 = 0.05;

/// However far a figure drifts, it is sampled to this precision. A wider interval is a sign of other work.
const MAX_HARMLESS_NOISE: f64 = 0.02;

pub const LONG_LAUNCH_SECONDS: f64 = 40e-3;

pub struct Instruments {
    pub context: Rc<Context>,
    pub stopwatch: Stopwatch,
    pub clock: Clock,
    pub load_monitor: LoadMonitor,
    /// By the host's clock, when the last series of samples ended.
    pub last_busy: f64,
    /// A wrong answer that a probe gave while the device was being opened. The first point is failed for it.
    pub early_fault: Option<Fault>,
    /// The fraction by which the benchmark in hand is known to move from run to run.
    pub drift: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// Enough to place a point on its curve.
    Survey,
    /// For a point that may be the peak.
    Final,
    /// The same under `--quick`.
    BriefFinal,
    /// The same in a later run. The spread of the runs, and not that of its samples, gives the interval.
    Repeat,
    /// For a peak that turns out to be faster in long launches than in short ones.
    Long,
}

impl Instruments {
    /// `metric`, or if the clock is not known the same quantity per second.
    pub fn measurable(&self, metric: Metric) -> Metric {
        if self.clock.source().is_some() { metric } else { metric.without_clock() }
    }

    /// The relative half-width of the interval at which sampling may stop, since the benchmark's drift is far larger.
    pub fn harmless_noise(&self) -> f64 {
        (self.drift / 5.0).min(MAX_HARMLESS_NOISE)
    }

    /// A CPU that is busy throughout has no usual reading to go by, but it has its driver's.
    pub fn usual_clock(&self) -> UsualClock {
        let target = &self.context.target;
        let nominal_mhz = if target.profile.holds_reported_clock { target.clock_mhz } else { None };
        self.clock.usual(nominal_mhz.map(f64::from))
    }

    /// Looks for other work on the device, if the point in hand may be the peak.
    pub fn check_for_waits(&mut self, effort: Effort) -> Outcome {
        if effort == Effort::Survey { Ok(()) } else { self.load_monitor.check_for_waits() }
    }

    pub fn mark_busy(&mut self) {
        self.last_busy = self.context.device.host_seconds();
    }

    /// Pauses for so long that `wake_device` looks at the clock again.
    pub fn rest(&self) {
        self.context.device.pause(2.0 * IDLE_SECONDS);
    }

    /// Brings a GPU's clock back up after a pause. Gives whether the kernel itself must still warm the device up.
    pub fn wake_device(&mut self) -> Outcome<bool> {
        if let Some(fault) = self.early_fault.take() {
            return Err(fault.during("in a probe of the device"));
        }
        let was_idle = self.context.device.host_seconds() - self.last_busy > IDLE_SECONDS;
        let is_raised =
            !self.context.target.profile.shares_host_cores && self.clock.raise(was_idle)?;
        Ok(was_idle && !is_raised)
    }
}
