//! The device's clock, read beside each sample.

use super::Fault;
use super::sampling::{Pace, calibrate};
use super::subjects::Subject;
use crate::device::Geometry;
use crate::hardware::is_believable_clock;
use crate::result::{ClockSource, Timer};

const TRIAL_SECONDS: f64 = 2e-3;
/// A reading under this share of the usual one is throttling, or a disturbed probe.
const LOW_SHARE: f64 = 0.8;
const TRIES: usize = 3;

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
    /// Every reading so far, ascending.
    readings: Vec<f64>,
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
        let mut clock = Self::Probed(Probe {
            subject,
            geometry,
            pace,
            cycles_per_iteration,
            source,
            readings: Vec::new(),
        });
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
        let mut best = None;
        for _ in 0..TRIES {
            best = probe.read(timer, seconds)?.into_iter().chain(best).reduce(f64::max);
            if best.is_none_or(|mhz| !probe.is_far_under_usual(mhz)) {
                break;
            }
        }
        Ok(best)
    }

    /// Whether a clock that was read is far under the usual one, or under `nominal`.
    pub fn is_low(&self, mhz: f64, nominal: Option<f64>) -> bool {
        let Self::Probed(probe) = self else { return false };
        probe.is_far_under_usual(mhz) || nominal.is_some_and(|nominal| mhz < LOW_SHARE * nominal)
    }
}

impl Probe {
    fn read(&mut self, timer: Timer, seconds: f64) -> Result<Option<f64>, Fault> {
        let iterations = self.pace.iterations_for(seconds);
        let run = self.subject.launch(self.geometry, iterations)?;
        self.subject.confirm_iterations(self.geometry, iterations)?;
        let known = self.cycles_per_iteration.map(|cycles| cycles * f64::from(iterations - 1));
        let cycles = self.pace.net_cycles(&run).or(known);
        let seconds = self.pace.net_seconds(timer, &run);
        let mhz =
            cycles.map(|cycles| cycles / seconds / 1e6).filter(|mhz| is_believable_clock(*mhz));
        if let Some(mhz) = mhz {
            self.readings.insert(self.readings.partition_point(|other| *other < mhz), mhz);
        }
        Ok(mhz)
    }

    /// The usual clock is the one that a tenth of the readings reach, so a stray high one is not.
    fn is_far_under_usual(&self, mhz: f64) -> bool {
        self.readings.get(self.readings.len() * 9 / 10).is_some_and(|usual| mhz < LOW_SHARE * usual)
    }
}
