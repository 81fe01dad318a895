//! Tests a cycle counter before any clock is read from it.

use super::limit::Stopwatch;
use crate::device::Geometry;
use crate::workload::{Launchable, Outcome};

/// The probe's launches of this many iterations are far shorter than the narrowest counter's period.
const SHORT_ITERATIONS: u32 = 9;
/// Over two periods of the narrowest counter, which is RDNA's of 20 bits.
const LONG_CYCLES: f64 = 2.5e6;
/// A launch in which the counter wraps gives no count, so it is tried again.
const MAX_TRIES: usize = 16;
const COUNTS: usize = 3;
/// A card may run this far under or over the clock that its driver reports.
const BELIEVABLE_SHARES: std::ops::Range<f64> = 0.6..1.6;
/// A long launch that counts less than this share of its expected cycles has wrapped. Other work can only raise a
/// count, and wrapping loses over half of it.
const LEAST_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counter {
    Whole,
    /// It wraps within a long launch, but short ones have shown the length of the probe's loop.
    Narrow {
        cycles_per_iteration: f64,
    },
    /// There is none, or it does not count the clocks of the compute units.
    Unusable,
}

/// `chain` is the probe, and `geometry` has one group. A counter that need not count clocks is held to `expected_mhz`.
pub fn examine(
    chain: &mut dyn Launchable,
    geometry: Geometry,
    stopwatch: Stopwatch,
    expected_mhz: Option<f64>,
) -> Outcome<Counter> {
    if !chain.properties().counts_cycles {
        return Ok(Counter::Unusable);
    }
    let adds = chain.properties().work.ops.unwrap_or(1.0);
    let (Some((fixed, fixed_seconds)), Some((short, seconds))) = (
        least(chain, geometry, 1, stopwatch)?,
        least(chain, geometry, SHORT_ITERATIONS, stopwatch)?,
    ) else {
        return Ok(Counter::Unusable);
    };
    let cycles_per_iteration = (short - fixed) / f64::from(SHORT_ITERATIONS - 1);
    // No add waits less than a clock for the one before. A counter that says so runs at another rate.
    if cycles_per_iteration < adds {
        return Ok(Counter::Unusable);
    }
    let affordable = stopwatch.limit_seconds() / seconds * f64::from(SHORT_ITERATIONS);
    let iterations = ((LONG_CYCLES / cycles_per_iteration).min(affordable) as u32)
        .clamp(SHORT_ITERATIONS, stopwatch.max_iterations);
    let expected = cycles_per_iteration * f64::from(iterations);
    let launch = chain.launch(geometry, iterations)?;
    let mhz = expected / (stopwatch.seconds(&launch.timing) - fixed_seconds) / 1e6;
    if expected_mhz.is_some_and(|expected| !BELIEVABLE_SHARES.contains(&(mhz / expected))) {
        return Ok(Counter::Unusable);
    }
    Ok(match launch.cycles {
        Some(cycles) if cycles >= LEAST_SHARE * expected => Counter::Whole,
        _ => Counter::Narrow { cycles_per_iteration },
    })
}

/// The cycles and the seconds of the launch with the fewest cycles.
fn least(
    chain: &mut dyn Launchable,
    geometry: Geometry,
    iterations: u32,
    stopwatch: Stopwatch,
) -> Outcome<Option<(f64, f64)>> {
    let launches = (0..MAX_TRIES).map(|_| {
        let launch = chain.launch(geometry, iterations)?;
        Ok(launch.cycles.map(|cycles| (cycles, stopwatch.seconds(&launch.timing))))
    });
    let counts: Vec<(f64, f64)> =
        launches.filter_map(Result::transpose).take(COUNTS).collect::<Outcome<_>>()?;
    Ok(counts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)))
}
