//! The device's clock, read beside each sample.

use super::Fault;
use super::sampling::{Pace, calibrate};
use super::subjects::Subject;
use crate::device::Geometry;
use crate::hardware::is_believable_clock;
use crate::result::{ClockSource, Timer};

const TRIAL_SECONDS: f64 = 2e-3;

pub enum Clock {
    Unknown,
    Fixed(f64, ClockSource),
    Probed(Probe),
}

/// A dependent chain whose length in cycles is counted or known.
pub struct Probe {
    subject: Box<dyn Subject>,
    geometry: Geometry,
    pace: Pace,
    /// Used when the kernel reads no counter.
    cycles_per_iteration: Option<f64>,
    source: ClockSource,
}

impl Clock {
    /// `None` when the probe gives no believable clock.
    pub fn probed(
        mut subject: Box<dyn Subject>,
        geometry: Geometry,
        cycles_per_iteration: Option<f64>,
        source: ClockSource,
        timer: Timer,
    ) -> Option<Self> {
        let pace = calibrate(&mut *subject, geometry, timer, TRIAL_SECONDS).ok()?;
        let mut clock =
            Self::Probed(Probe { subject, geometry, pace, cycles_per_iteration, source });
        (0..3).any(|_| matches!(clock.read(timer, TRIAL_SECONDS), Ok(Some(_)))).then_some(clock)
    }

    pub fn source(&self) -> Option<ClockSource> {
        match self {
            Self::Unknown => None,
            Self::Fixed(_, source) | Self::Probed(Probe { source, .. }) => Some(*source),
        }
    }

    /// In MHz. A probe lasts about `seconds`: as long as the sample, so that what is left of the
    /// cost of a launch weighs the same in both.
    pub fn read(&mut self, timer: Timer, seconds: f64) -> Result<Option<f64>, Fault> {
        let probe = match self {
            Self::Unknown => return Ok(None),
            Self::Fixed(mhz, _) => return Ok(Some(*mhz)),
            Self::Probed(probe) => probe,
        };
        let iterations = probe.pace.iterations_for(seconds);
        let run = probe.subject.launch(probe.geometry, iterations)?;
        probe.subject.confirm_iterations(probe.geometry, iterations)?;
        let known = probe.cycles_per_iteration.map(|cycles| cycles * f64::from(iterations - 1));
        let cycles = probe.pace.net_cycles(&run).or(known);
        let seconds = probe.pace.net_seconds(timer, &run);
        Ok(cycles.map(|cycles| cycles / seconds / 1e6).filter(|mhz| is_believable_clock(*mhz)))
    }
}
