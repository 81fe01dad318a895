//! The device's clock, read beside each sample.

use super::calibration::{Calibration, calibrate};
use super::limit::Stopwatch;
use crate::device::Geometry;
use crate::hardware::is_believable_clock;
use crate::result::ClockSource;
use crate::workload::{Fault, Launchable};
use serde::{Deserialize, Serialize};

const TRIAL_SECONDS: f64 = 2e-3;
/// A reading under this share of the usual one is throttling, or a disturbed probe.
const LOW_SHARE: f64 = 0.8;
/// A probe that counts its cycles takes this share of a sample's time, but no less than the least.
const COUNTED_SHARE: f64 = 0.25;
const LEAST_COUNTED_SECONDS: f64 = 0.5e-3;
const IMPLAUSIBLE_SHARE: f64 = 0.6;
/// A driver may report a laptop's boost clock, which is twice what all its cores sustain.
const IMPLAUSIBLE_NOMINAL_SHARE: f64 = 0.4;
const TRIES: usize = 3;

pub enum Clock {
    Unknown,
    Fixed(f64, ClockSource),
    Probed(ClockProbe),
}

/// A dependent chain whose length in cycles is counted or known.
pub struct ClockProbe {
    chain: Box<dyn Launchable>,
    geometry: Geometry,
    calibration: Calibration,
    /// Set when the kernel reads no counter that lasts a whole launch.
    cycles_per_iteration: Option<f64>,
    source: ClockSource,
    /// Every reading so far, ascending.
    readings: Vec<f64>,
}

impl Clock {
    /// `None` when the probe gives no believable clock.
    pub fn probed(
        mut chain: Box<dyn Launchable>,
        geometry: Geometry,
        cycles_per_iteration: Option<f64>,
        source: ClockSource,
        stopwatch: Stopwatch,
    ) -> Option<Self> {
        let calibration = calibrate(&mut *chain, geometry, stopwatch, TRIAL_SECONDS).ok()?;
        let mut clock = Self::Probed(ClockProbe {
            chain,
            geometry,
            calibration,
            cycles_per_iteration,
            source,
            readings: Vec::new(),
        });
        (0..3).any(|_| matches!(clock.read(TRIAL_SECONDS), Ok(Some(_)))).then_some(clock)
    }

    pub fn source(&self) -> Option<ClockSource> {
        match self {
            Self::Unknown => None,
            Self::Fixed(_, source) | Self::Probed(ClockProbe { source, .. }) => Some(*source),
        }
    }

    /// In MHz, beside a sample of this length. A probe with no counter lasts as long as the sample,
    /// so that what is left of the cost of a launch weighs the same in both.
    pub fn read(&mut self, seconds: f64) -> Result<Option<f64>, Fault> {
        let probe = match self {
            Self::Unknown => return Ok(None),
            Self::Fixed(mhz, _) => return Ok(Some(*mhz)),
            Self::Probed(probe) => probe,
        };
        let is_counted = probe.cycles_per_iteration.is_none() && probe.calibration.uses_events();
        let seconds =
            if is_counted { (COUNTED_SHARE * seconds).max(LEAST_COUNTED_SECONDS) } else { seconds };
        let mut best = None;
        for _ in 0..TRIES {
            best = probe.read(seconds)?.into_iter().chain(best).reduce(f64::max);
            if best.is_none_or(|mhz| !is_under(mhz, LOW_SHARE, probe.usual_mhz())) {
                break;
            }
        }
        Ok(best)
    }

    /// `nominal_mhz` is the driver's figure, where an idle device keeps to it.
    pub fn usual(&self, nominal_mhz: Option<f64>) -> UsualClock {
        match self {
            Self::Probed(probe) => UsualClock { mhz: probe.usual_mhz(), nominal_mhz },
            Self::Unknown | Self::Fixed(..) => UsualClock::default(),
        }
    }
}

impl ClockProbe {
    fn read(&mut self, seconds: f64) -> Result<Option<f64>, Fault> {
        let iterations = self.calibration.iterations_for(seconds);
        let launch = self.chain.launch(self.geometry, iterations)?;
        self.chain.check_last_launch(self.geometry, iterations)?;
        let known = self.cycles_per_iteration.map(|cycles| cycles * f64::from(iterations - 1));
        let cycles = known.or(self.calibration.net_cycles(&launch));
        let seconds = self.calibration.net_seconds(&launch);
        let mhz =
            cycles.map(|cycles| cycles / seconds / 1e6).filter(|mhz| is_believable_clock(*mhz));
        if let Some(mhz) = mhz {
            self.readings.insert(self.readings.partition_point(|other| *other < mhz), mhz);
        }
        Ok(mhz)
    }

    /// The clock that a tenth of the readings reach, so that a stray high one does not count.
    fn usual_mhz(&self) -> Option<f64> {
        self.readings.get(self.readings.len() * 9 / 10).copied()
    }
}

/// What a reading of the clock is judged against. It is empty where the clock is not read.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct UsualClock {
    mhz: Option<f64>,
    nominal_mhz: Option<f64>,
}

impl UsualClock {
    /// Whether a reading is lower than boosting and heat can explain.
    pub fn is_implausible(self, mhz: f64) -> bool {
        is_under(mhz, IMPLAUSIBLE_SHARE, self.mhz)
            || is_under(mhz, IMPLAUSIBLE_NOMINAL_SHARE, self.nominal_mhz)
    }

    pub fn is_low(self, mhz: f64) -> bool {
        is_under(mhz, LOW_SHARE, self.mhz) || is_under(mhz, LOW_SHARE, self.nominal_mhz)
    }
}

fn is_under(mhz: f64, share: f64, reference: Option<f64>) -> bool {
    reference.is_some_and(|reference| mhz < share * reference)
}
