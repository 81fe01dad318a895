//! Counts a GPU's compute units. A launch of large work-groups takes no longer than one group does, until some unit
//! gets a second group. So its time rises in steps, and the count is their width.

use super::calibration::calibrate;
use super::limit::Stopwatch;
use super::probe::{DeviceTraits, Probe};
use crate::device::Geometry;
use crate::hardware::Target;
use crate::workload::{Context, Launchable, Outcome};
use std::rc::Rc;

/// Its name in `cl/probe.toml`.
pub const PROBE: &str = "units";
const GROUP_SECONDS: f64 = 0.5e-3;
const LAUNCHES: usize = 2;
const MOST_UNITS: usize = 4096;
/// On a clear step, a launch takes a whole number of one group's times to within this.
const STEP_TOLERANCE: f64 = 0.3;
/// A first launch that waits this much longer than the second has had its kernel built, or taken from a cache.
const BUILD_SECONDS: f64 = 0.2e-3;

/// On Intel's GPUs a work-group spreads over several of the units that the driver counts.
pub fn can_count(target: &Target) -> bool {
    target.profile.has_warps
        && target.profile.looks_for_other_work
        && target.core.unit.as_deref() != Some("EU")
}

/// If it `counts`, the count replaces the driver's where that is plainly wrong.
pub fn examine(
    context: &Rc<Context>,
    stopwatch: Stopwatch,
    counts: bool,
    traits: &mut DeviceTraits,
) -> Outcome {
    let (target, Probe { mut chain, .. }) =
        (&context.target, Probe::load(context, PROBE, stopwatch)?);
    let largest = chain
        .properties()
        .needs
        .max_group_size
        .unwrap_or(u32::MAX)
        .min(target.max_group_size)
        .min(1024);
    traits.builds_each_group_size = builds_each_size(&mut *chain, largest as usize, stopwatch)?;
    if !counts {
        return Ok(());
    }
    traits.counted_units = count(&mut *chain, largest as usize, stopwatch)?;
    // A driver that does not know gives 1. A whole multiple of its count is the same hardware, counted in halves.
    if let Some(counted) = traits.counted_units
        && counted > target.compute_units
        && (target.compute_units == 1 || !counted.is_multiple_of(target.compute_units))
    {
        traits.compute_units = counted;
    }
    Ok(())
}

/// One launch may have been held up by the host, so each of three sizes must show it.
fn builds_each_size(
    chain: &mut dyn Launchable,
    largest: usize,
    stopwatch: Stopwatch,
) -> Outcome<bool> {
    for group_size in [largest, largest / 2, largest / 4] {
        let geometry = Geometry { groups: 1, group_size: group_size.max(1) };
        let (first, second) =
            (chain.launch(geometry, 1)?.timing, chain.launch(geometry, 1)?.timing);
        if first.wall - second.wall < BUILD_SECONDS.max(stopwatch.seconds(&second)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn count(
    chain: &mut dyn Launchable,
    group_size: usize,
    stopwatch: Stopwatch,
) -> Outcome<Option<u32>> {
    let calibration =
        calibrate(chain, Geometry { groups: 1, group_size }, stopwatch, GROUP_SECONDS)?;
    let iterations = calibration.iterations_to_time(GROUP_SECONDS);
    let mut seconds = |groups: usize| -> Outcome<f64> {
        // Other work can only add to a launch.
        let mut least = f64::INFINITY;
        for _ in 0..LAUNCHES {
            least = least.min(
                calibration
                    .net_seconds(&chain.launch(Geometry { groups, group_size }, iterations)?),
            );
        }
        Ok(least)
    };
    let alone = seconds(1)?;
    // The count of groups doubles, so no launch takes over three times as long as the first.
    let (mut fitting, mut too_many) = (1, 2);
    while seconds(too_many)? / alone < 1.5 {
        (fitting, too_many) = (too_many, 2 * too_many);
        if fitting >= MOST_UNITS {
            return Ok(None);
        }
    }
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        if seconds(middle)? / alone < 1.5 { fitting = middle } else { too_many = middle }
    }
    for (groups, rounds) in
        [(fitting, 1.0), (fitting + 1, 2.0), (2 * fitting, 2.0), (2 * fitting + 1, 3.0)]
    {
        if (seconds(groups)? / alone - rounds).abs() > STEP_TOLERANCE {
            return Ok(None);
        }
    }
    Ok(Some(fitting as u32))
}
