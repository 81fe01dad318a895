//! The timer and the clock of one open device, and how much effort a point is worth.

use super::clock::Clock;
use super::disturbance::Watch;
use super::limit::Stopwatch;
use crate::result::Metric;
use crate::workload::{Context, Outcome};
use std::rc::Rc;

/// A GPU keeps its clock through a pause of this length.
const IDLE_SECONDS: f64 = 0.05;

pub const LONG_LAUNCH_SECONDS: f64 = 40e-3;

pub struct Instruments {
    pub context: Rc<Context>,
    pub stopwatch: Stopwatch,
    pub clock: Clock,
    pub watch: Watch,
    /// By the host's clock, when the last series of samples ended.
    pub last_busy: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Enough to place a point on its curve.
    Survey,
    /// For a point that may be the peak.
    Final,
    /// The same under `--quick`, and in a run that is only one of several.
    BriefFinal,
    /// For a peak that turns out to be faster in long launches than in short ones.
    Long,
}

impl Instruments {
    /// `metric`, or if the clock is not known the same quantity by the second.
    pub fn measurable(&self, metric: Metric) -> Metric {
        if self.clock.source().is_some() { metric } else { metric.without_clock() }
    }

    /// A CPU that is busy throughout has no usual reading to go by, but it has its driver's.
    pub fn nominal_clock(&self) -> Option<f64> {
        let target = &self.context.target;
        target.clock_mhz.filter(|_| target.profile.holds_reported_clock).map(f64::from)
    }

    /// Looks for other work on the device, if the point in hand may be the peak.
    pub fn glance(&mut self, effort: Effort) -> Outcome {
        if effort == Effort::Survey { Ok(()) } else { self.watch.glance() }
    }

    pub fn mark_busy(&mut self) {
        self.last_busy = self.context.device.host_seconds();
    }

    /// Whether the device may have slowed down since it was last busy.
    pub fn has_idled(&self) -> bool {
        self.context.device.host_seconds() - self.last_busy > IDLE_SECONDS
    }
}
