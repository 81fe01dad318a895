//! Chooses between the driver's event times and the host's clock.

use crate::device::Timing;
use crate::result::Timer;

/// How much of a long launch's wall time its event must cover. The rest is the cost of the call.
const LEAST_COVERED: f64 = 0.95;

/// An event cannot outlast the call that waited for it, beyond the two clocks' resolution.
fn is_possible(timing: &Timing) -> bool {
    timing.event.is_some_and(|event| event <= timing.wall * 1.01 + 20e-6)
}

impl Timer {
    /// Judges the event timer by some launches of several milliseconds. `None` while every
    /// event is possible but none covers its launch, which a busy host can also cause.
    pub(super) fn from_trials(trials: &[Timing]) -> Option<Self> {
        let agrees = |timing: &Timing| {
            timing.event.is_some_and(|event| event >= LEAST_COVERED * timing.wall)
        };
        Some(Self::Event.for_all(trials))
            .filter(|timer| *timer == Self::Wall || trials.iter().any(agrees))
    }

    /// The one timer by which these launches can be compared.
    pub(super) fn for_all<'a>(self, timings: impl IntoIterator<Item = &'a Timing>) -> Self {
        if timings.into_iter().all(is_possible) { self } else { Self::Wall }
    }

    pub(super) fn seconds(self, timing: &Timing) -> f64 {
        match timing.event {
            Some(seconds) if self.for_all([timing]) == Self::Event => seconds,
            _ => timing.wall,
        }
    }
}
