//! The device's clock, read beside each sample.

use super::calibration::{Calibration, calibrate};
use super::limit::Stopwatch;
use crate::device::Device;
use crate::device::Geometry;
use crate::hardware::is_believable_clock;
use crate::result::{ClockSource, FindingKind};
use crate::workload::Context;
use crate::workload::{Fault, Launchable};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

const TRIAL_SECONDS: f64 = 2e-3;
/// A reading under this share of the usual one is throttling, or a disturbed probe.
const LOW_SHARE: f64 = 0.8;
/// On a GPU with sound events, the probe takes this share of a sample's time, but no less than the least.
const PRECISE_SHARE: f64 = 0.25;
const LEAST_PRECISE_SECONDS: f64 = 0.5e-3;
const IMPLAUSIBLE_SHARE: f64 = 0.6;
/// A driver may report a laptop's boost clock, which is twice what all its cores sustain.
const IMPLAUSIBLE_NOMINAL_SHARE: f64 = 0.4;
const TRIES: usize = 3;
/// A GPU's clock moves slowly, so a reading serves for this long. A CPU's is read beside every sample.
const GPU_READING_LIFE_SECONDS: f64 = 10e-3;
/// A reading over this share of the usual one differs from it only by noise.
const AT_USUAL_SHARE: f64 = 0.97;
const RAISING_LAUNCH_SECONDS: f64 = 10e-3;
const MAX_RAISING_SECONDS: f64 = 1.5;

pub enum Clock {
    Unknown,
    Fixed(f64, ClockSource),
    Probed(Box<ClockProbe>),
    /// The card's own sensors give it.
    Sensors(Rc<dyn Device>),
}

/// A dependent chain whose length in cycles is counted or known.
pub struct ClockProbe {
    context: Rc<Context>,
    chain: Box<dyn Launchable>,
    geometry: Geometry,
    calibration: Calibration,
    /// Set when the kernel reads no counter that lasts a whole launch.
    cycles_per_iteration: Option<f64>,
    source: ClockSource,
    /// Every reading so far, ascending.
    readings: Vec<f64>,
    /// When the last reading was made by the host's clock, and what it was.
    last: Option<(f64, f64)>,
    /// Infinite until the clock has once failed to rise.
    highest_reachable_mhz: f64,
}

impl Clock {
    /// `None` when the probe gives no believable clock.
    pub fn probed(
        context: Rc<Context>,
        mut chain: Box<dyn Launchable>,
        geometry: Geometry,
        cycles_per_iteration: Option<f64>,
        source: ClockSource,
        stopwatch: Stopwatch,
        early_fault: &mut Option<Fault>,
    ) -> Option<Self> {
        let calibration = calibrate(&mut *chain, geometry, stopwatch, TRIAL_SECONDS).ok()?;
        let mut clock = Self::Probed(Box::new(ClockProbe {
            context,
            chain,
            geometry,
            calibration,
            cycles_per_iteration,
            source,
            readings: Vec::new(),
            last: None,
            highest_reachable_mhz: f64::INFINITY,
        }));
        for _ in 0..TRIES {
            match clock.read(TRIAL_SECONDS) {
                Ok(Some(_)) => return Some(clock),
                Err(fault) if fault.kind == FindingKind::WrongOutput => *early_fault = Some(fault),
                _ => {}
            }
        }
        None
    }

    pub fn source(&self) -> Option<ClockSource> {
        match self {
            Self::Unknown => None,
            Self::Fixed(_, source) => Some(*source),
            Self::Probed(probe) => Some(probe.source),
            Self::Sensors(_) => Some(ClockSource::Inferred),
        }
    }

    /// In MHz, beside a sample of this length. A probe that the host times lasts as long as the sample,
    /// so that what is left of the cost of a launch weighs the same in both.
    pub fn read(&mut self, seconds: f64) -> Result<Option<f64>, Fault> {
        let probe = match self {
            Self::Unknown => return Ok(None),
            Self::Fixed(mhz, _) => return Ok(Some(*mhz)),
            Self::Sensors(device) => {
                return Ok(device.read_clock_mhz().filter(|mhz| is_believable_clock(*mhz)));
            }
            Self::Probed(probe) => probe,
        };
        let Context { device, target, .. } = &*probe.context.clone();
        if let Some((when, mhz)) = probe.last
            && target.profile.has_warps
            && device.host_seconds() - when < GPU_READING_LIFE_SECONDS
        {
            return Ok(Some(mhz));
        }
        let is_precise = target.profile.has_warps && probe.calibration.uses_events();
        let seconds =
            if is_precise { (PRECISE_SHARE * seconds).max(LEAST_PRECISE_SECONDS) } else { seconds };
        let mut best = None;
        for _ in 0..TRIES {
            best = faster_reading(probe.read(seconds)?, best);
            if best.is_none_or(|mhz| !is_under(mhz, LOW_SHARE, probe.usual_mhz())) {
                break;
            }
        }
        probe.last = best.map(|mhz| (device.host_seconds(), mhz));
        Ok(best)
    }

    /// Keeps a GPU busy until its clock is back at the usual rate, if it `was_idle` or last read low. A card that
    /// is seldom busy lowers its clock step by step. Gives false for a clock that is not probed, and cannot show that.
    pub fn raise(&mut self, was_idle: bool) -> Result<bool, Fault> {
        let Self::Probed(probe) = self else { return Ok(false) };
        let goal = probe.usual_mhz().map(|usual| usual.min(probe.highest_reachable_mhz));
        let is_low = |mhz: f64| is_lower_clock(mhz, goal);
        if !was_idle && !probe.last.is_some_and(|(_, mhz)| is_low(mhz)) {
            return Ok(true);
        }
        let device = probe.context.device.clone();
        let (start, mut seconds) = (device.host_seconds(), LEAST_PRECISE_SECONDS);
        while let Some(mhz) = probe.measure(seconds)? {
            let now = device.host_seconds();
            probe.last = Some((now, mhz));
            if !is_low(mhz) {
                break;
            }
            if now - start > MAX_RAISING_SECONDS {
                // It is held down by heat or by other work, which the checks of the row will find.
                probe.highest_reachable_mhz = mhz;
                break;
            }
            seconds = RAISING_LAUNCH_SECONDS;
        }
        Ok(true)
    }

    /// `nominal_mhz` is the driver's figure, where an idle device keeps to it.
    pub fn usual(&self, nominal_mhz: Option<f64>) -> UsualClock {
        match self {
            Self::Probed(probe) => UsualClock { mhz: probe.usual_mhz(), nominal_mhz },
            Self::Unknown | Self::Fixed(..) | Self::Sensors(_) => UsualClock::default(),
        }
    }
}

impl ClockProbe {
    fn read(&mut self, seconds: f64) -> Result<Option<f64>, Fault> {
        let mhz = self.measure(seconds)?;
        if let Some(mhz) = mhz {
            self.readings.insert(self.readings.partition_point(|other| *other < mhz), mhz);
            if mhz * AT_USUAL_SHARE > self.highest_reachable_mhz {
                self.highest_reachable_mhz = mhz;
            }
        }
        Ok(mhz)
    }

    fn measure(&mut self, seconds: f64) -> Result<Option<f64>, Fault> {
        let iterations = self.calibration.iterations_to_time(seconds);
        let launch = self.chain.launch(self.geometry, iterations)?;
        self.chain.check_last_launch(self.geometry, iterations)?;
        let known = self.cycles_per_iteration.map(|cycles| cycles * f64::from(iterations - 1));
        let cycles = known.or(self.calibration.net_cycles(&launch));
        let seconds = self.calibration.net_seconds(&launch);
        Ok(cycles.map(|cycles| cycles / seconds / 1e6).filter(|mhz| is_believable_clock(*mhz)))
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

    /// Whether a reading is under the usual clock by more than its own noise.
    pub fn is_lowered(self, mhz: f64) -> bool {
        is_lower_clock(mhz, self.mhz)
    }

    /// Whether a reading is so far under the usual clock that a rate per clock is in doubt.
    pub fn is_low(self, mhz: f64) -> bool {
        is_under(mhz, LOW_SHARE, self.mhz) || is_under(mhz, LOW_SHARE, self.nominal_mhz)
    }
}

/// The clock to believe of two readings. Interference only ever slows a probe, and a slow probe would flatter the rate.
pub fn faster_reading(first: Option<f64>, second: Option<f64>) -> Option<f64> {
    first.into_iter().chain(second).reduce(f64::max)
}

/// Whether a reading is under another by more than their noise.
pub fn is_lower_clock(mhz: f64, other_mhz: Option<f64>) -> bool {
    is_under(mhz, AT_USUAL_SHARE, other_mhz)
}

fn is_under(mhz: f64, share: f64, reference: Option<f64>) -> bool {
    reference.is_some_and(|reference| mhz < share * reference)
}
