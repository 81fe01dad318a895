//! Sweeps a form again while something disturbs it, for a bounded time.

use super::disturbance::{Disturbance, Finding};
use super::instruments::Instruments;
use crate::device::Throttling;
use crate::result::{BenchmarkResult, ClockSource};
use crate::workload::Outcome;

/// All forms share this much time for waiting and for measuring again, so a load that lasts costs a
/// run little. Each undisturbed form gives some back.
const PATIENCE_SECONDS: f64 = 4.0;
const PATIENCE_PER_FORM: f64 = 0.25;
const PAUSE_SECONDS: f64 = 0.2;
const MAX_SWEEPS: usize = 3;
/// Half the width of a peak's interval, over its figure, that calls for the probe, and that is too wide to believe.
const DOUBTFUL_NOISE: f64 = 0.03;
const MAX_NOISE: f64 = 0.25;
const POWER_CAP_NOTE: &str = "the kernel brings the card to its power cap, which lowers the clock and so the rate per second";

/// One sweep's row, which lacks the fault that ended it.
pub type Swept = (BenchmarkResult, Outcome);

pub struct Patience {
    seconds: f64,
}

impl Default for Patience {
    fn default() -> Self {
        Self { seconds: PATIENCE_SECONDS }
    }
}

impl Patience {
    /// Gives the last sweep, and what disturbed it if that lasted.
    pub fn sweep_undisturbed(
        &mut self,
        instruments: &mut Instruments,
        own_processes: usize,
        mut sweep: impl FnMut(&mut Instruments) -> Swept,
    ) -> (Swept, Option<Disturbance>) {
        let device = instruments.context.device.clone();
        let (mut deadline, mut sweeps) = (None, 0);
        loop {
            let mut swept = sweep(instruments);
            sweeps += 1;
            let finding = examine(instruments, &mut swept, own_processes);
            let deadline = *deadline.get_or_insert(device.host_seconds() + self.seconds);
            let Finding { disturbance, had_passing_load } = match finding {
                Ok(finding) => finding,
                Err(fault) => return ((swept.0, Err(fault)), None),
            };
            let mut is_free = || !is_still_disturbed(instruments, &swept.0, own_processes);
            let tries_again = sweeps < MAX_SWEEPS
                && match disturbance {
                    // Odd times may come of a load that has passed unseen, so they have to show twice.
                    None => {
                        had_passing_load
                            || (sweeps == 1
                                && swept.1.as_ref().is_err_and(|fault| fault.is_from_timing))
                    }
                    Some(_) => std::iter::from_fn(|| {
                        (device.host_seconds() < deadline).then(|| device.pause(PAUSE_SECONDS))
                    })
                    .any(|()| is_free()),
                };
            if !tries_again {
                let refund = if disturbance.is_none() { PATIENCE_PER_FORM } else { 0.0 };
                self.seconds =
                    ((deadline - device.host_seconds()).max(0.0) + refund).min(PATIENCE_SECONDS);
                return (swept, disturbance);
            }
        }
    }
}

/// Whether the device is still loaded, or throttled in a way that matters to this row.
fn is_still_disturbed(
    instruments: &mut Instruments,
    row: &BenchmarkResult,
    own_processes: usize,
) -> bool {
    let found = instruments.watch.find(true, own_processes).map(|finding| finding.disturbance);
    found.is_ok_and(|disturbance| {
        disturbance.is_some_and(|disturbance| !is_harmless(disturbance, row))
    })
}

/// A power cap lowers the clock, and leaves the work in each clock as it is.
fn is_harmless(disturbance: Disturbance, row: &BenchmarkResult) -> bool {
    let is_measured =
        row.peak.as_ref().is_some_and(|peak| peak.clock_source == Some(ClockSource::Measured));
    disturbance == Disturbance::Throttled(Throttling::PowerCap)
        && is_measured
        && row.metric.by_the_clock() == Some(row.metric)
}

fn examine(
    instruments: &mut Instruments,
    (row, outcome): &mut Swept,
    own_processes: usize,
) -> Outcome<Finding> {
    // No load can explain a wrong output or a missing feature.
    if outcome.as_ref().is_err_and(|fault| !fault.is_from_timing) {
        return Ok(Finding { disturbance: None, had_passing_load: false });
    }
    let noise = row.noise().unwrap_or(0.0);
    let mut finding =
        instruments.watch.find(outcome.is_err() || noise > DOUBTFUL_NOISE, own_processes)?;
    if finding.disturbance.take_if(|disturbance| is_harmless(*disturbance, row)).is_some() {
        row.notes.push(POWER_CAP_NOTE.into());
    }
    let clock_mhz = row.peak.as_ref().and_then(|peak| peak.clock_mhz);
    let slow_clock =
        clock_mhz.filter(|mhz| instruments.clock.is_implausible(*mhz, instruments.nominal_clock()));
    let lacks_clock = row.peak.is_some() && row.rate().is_none();
    finding.disturbance = (finding.disturbance)
        .or(lacks_clock.then_some(Disturbance::UnreadClock))
        .or(slow_clock.map(|mhz| Disturbance::SlowClock { mhz }))
        .or((noise > MAX_NOISE).then_some(Disturbance::Scattered { noise }));
    Ok(finding)
}
