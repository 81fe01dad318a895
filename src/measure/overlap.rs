//! A kernel's work before and after its loop is subtracted as a launch of one iteration shows it. In a
//! long launch, though, some warps do that work while others are in the loop. This finds how much is hidden so.

use super::calibration::Calibration;
use crate::device::Geometry;
use crate::result::Timer;
use crate::workload::{Launchable, Outcome};

/// Half a percent of the shortest launch that is measured. A shorter set-up has too little to hide.
const LONG_SET_UP_CYCLES: f64 = 4000.0;
/// A time also holds the cost of the launch itself, which is up to 10 µs on an H100.
const LONG_SET_UP_SECONDS: f64 = 12e-6;
/// How many times as long the samples are as the launches that they are set against.
const LENGTH_RATIO: u32 = 4;
const LAUNCHES: usize = 2;

/// What a launch is measured in.
#[derive(Clone, Copy)]
pub enum Cost {
    Cycles,
    Seconds,
}

/// What the subtraction took too much from launches of `iterations`, of which it left `net`. Two
/// launches that are both long hide the same, so their difference is the loop's alone.
pub fn hidden_set_up(
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    calibration: &Calibration,
    iterations: u32,
    cost: Cost,
    net: f64,
) -> Outcome<f64> {
    let (fewer, timed) = (iterations / LENGTH_RATIO, f64::from(iterations - 1));
    let (fixed, long_set_up) = match cost {
        Cost::Cycles => (calibration.fixed_cycles().unwrap_or(0.0), LONG_SET_UP_CYCLES),
        Cost::Seconds => (calibration.fixed_seconds(Timer::Event), LONG_SET_UP_SECONDS),
    };
    if fixed - net / timed <= long_set_up || fewer < 2 {
        return Ok(0.0);
    }
    // Other work can only add to a launch.
    let mut shorter = f64::INFINITY;
    for _ in 0..LAUNCHES {
        let launch = kernel.launch(geometry, fewer)?;
        shorter = shorter.min(match cost {
            Cost::Cycles => calibration.net_cycles(&launch).unwrap_or(f64::INFINITY),
            Cost::Seconds => calibration.net_seconds(&launch),
        });
    }
    let per_iteration = (net - shorter) / f64::from(iterations - fewer);
    // No more can be hidden than was subtracted. A figure outside that range comes from a disturbed launch.
    Ok((per_iteration * timed - net).clamp(0.0, fixed))
}
