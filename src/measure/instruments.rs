//! The timer and the clock of one open device, and how much effort a point is worth.

use super::clock::Clock;
use super::limit::Stopwatch;
use crate::result::Metric;
use crate::workload::Context;
use std::rc::Rc;

/// A GPU keeps its clock through a pause of this length.
const IDLE_SECONDS: f64 = 0.05;

pub struct Instruments {
    pub context: Rc<Context>,
    pub stopwatch: Stopwatch,
    pub clock: Clock,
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
}

impl Instruments {
    /// `metric`, or if the clock is not known the same quantity by the second.
    pub fn measurable(&self, metric: Metric) -> Metric {
        if self.clock.source().is_some() { metric } else { metric.without_clock() }
    }

    pub fn mark_busy(&mut self) {
        self.last_busy = self.context.device.host_seconds();
    }

    /// Whether the device may have slowed down since it was last busy.
    pub fn has_idled(&self) -> bool {
        self.context.device.host_seconds() - self.last_busy > IDLE_SECONDS
    }
}
