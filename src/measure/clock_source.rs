//! Chooses how a device's clock is read: from a counter, from a chain of known latency, or from the card's sensors.

use super::calibration::calibrate;
use super::clock::Clock;
use super::counter::Counter;
use super::limit::Stopwatch;
use super::probe::Probe;
use crate::device::Geometry;
use crate::hardware::is_believable_clock;
use crate::result::ClockSource;
use crate::workload::{Fault, Launchable, Outcome};

const TRIAL_SECONDS: f64 = 4e-3;
const TRIALS: usize = 3;
/// A probe that seems slower than this was disturbed, which its readings will show.
const MOST_VECTOR_ADD_CLOCKS: f64 = 2.0;
/// By the sensors' clock, an add must take a whole number of clocks to within this share.
const WHOLE_LATENCY_TOLERANCE: f64 = 0.02;

/// `None` leaves only the driver's own figure.
pub fn find_clock(
    mut probe: Probe,
    counter: Counter,
    stopwatch: Stopwatch,
    early_fault: &mut Option<Fault>,
) -> Option<Clock> {
    let context = probe.context.clone();
    let (target, adds) = (&context.target, probe.chain.properties().work.ops?);
    let (cycles_per_iteration, source) = match (counter, target.profile.add_latency) {
        (Counter::Whole, _) => (None, ClockSource::Measured),
        (Counter::Narrow { cycles_per_iteration }, _) => {
            // That count is of a lone group.
            probe.geometry.groups = 1;
            (Some(cycles_per_iteration), ClockSource::Measured)
        }
        (Counter::Unusable, Some(latency)) => {
            let latency = vector_add_latency(&mut probe, stopwatch).unwrap_or(latency.into());
            (Some(adds * latency), ClockSource::Measured)
        }
        (Counter::Unusable, None) => match cycles_without_counter(&mut probe, stopwatch) {
            Ok(Some(cycles)) => (Some(cycles), ClockSource::Inferred),
            _ => {
                let has_sensor = context.device.read_clock_mhz().is_some_and(is_believable_clock);
                return has_sensor.then(|| Clock::Sensors(context.device.clone()));
            }
        },
    };
    Clock::probed(
        context,
        probe.chain,
        probe.geometry,
        cycles_per_iteration,
        source,
        stopwatch,
        early_fault,
    )
}

/// A CPU's compiler that takes no assembly may run the probe in vector lanes, where an add takes two clocks on
/// some cores. The host's own clock shows how many.
fn vector_add_latency(probe: &mut Probe, stopwatch: Stopwatch) -> Option<f64> {
    let context = probe.context.clone();
    if !context.target.profile.shares_host_cores || context.target.dialect.is_some() {
        return None;
    }
    let one_group = Geometry { groups: 1, ..probe.geometry };
    let seconds = iteration_seconds(&mut *probe.chain, one_group, stopwatch).ok()?;
    let clocks = seconds * context.device.read_clock_mhz()? * 1e6;
    Some((clocks / probe.chain.properties().work.ops?).round().clamp(1.0, MOST_VECTOR_ADD_CLOCKS))
}

/// The clocks of one iteration of the probe, if the latency of its adds is known. The architecture may fix that.
/// Otherwise the sensors show it. The probe is then still the better clock, since it has the samples' own timer.
fn cycles_without_counter(probe: &mut Probe, stopwatch: Stopwatch) -> Outcome<Option<f64>> {
    let context = probe.context.clone();
    let (device, target) = (&context.device, &context.target);
    if target.compiler.alters_probe
        || (target.core.add_latency.is_none() && device.read_clock_mhz().is_none())
    {
        return Ok(None);
    }
    let mut twin = probe.shortened()?;
    let short = iteration_seconds(&mut *twin, probe.geometry, stopwatch)?;
    let long = iteration_seconds(&mut *probe.chain, probe.geometry, stopwatch)?;
    // The difference leaves out the loop's own instructions.
    let add_seconds =
        (long - short) / (probe.chain.properties().work.amount() - twin.properties().work.amount());
    let by_sensors = || {
        let clocks = add_seconds * device.read_clock_mhz()? * 1e6;
        ((clocks / clocks.round() - 1.0).abs() <= WHOLE_LATENCY_TOLERANCE).then_some(clocks.round())
    };
    let latency = target.core.add_latency.map(f64::from).or_else(by_sensors);
    Ok(latency.map(|clocks| clocks * long / add_seconds).filter(|cycles| *cycles > 0.0))
}

fn iteration_seconds(
    chain: &mut dyn Launchable,
    geometry: Geometry,
    stopwatch: Stopwatch,
) -> Outcome<f64> {
    let calibration = calibrate(chain, geometry, stopwatch, TRIAL_SECONDS)?;
    let iterations = calibration.iterations_to_time(TRIAL_SECONDS);
    // Other work can only add to a launch.
    let mut least = f64::INFINITY;
    for _ in 0..TRIALS {
        least = least.min(calibration.net_seconds(&chain.launch(geometry, iterations)?));
    }
    Ok(least / f64::from(iterations - 1))
}
