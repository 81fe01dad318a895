//! A kernel's cycles before and after its loop are subtracted as a launch of one iteration shows them. In a
//! long launch, though, some warps spend them while others are in the loop. This finds how many are hidden so.

use super::calibration::Calibration;
use crate::device::Geometry;
use crate::workload::{Launchable, Outcome};

/// Half a percent of the shortest launch that is measured. A shorter set-up has too little to hide.
const LONG_SET_UP_CYCLES: f64 = 4000.0;
/// How many times as long the samples are as the launches that they are set against.
const LENGTH_RATIO: u32 = 4;
const LAUNCHES: usize = 2;

/// What the subtraction took too much from launches of `iterations`, of which it left `net_cycles`. Two
/// launches that are both long hide the same, so their difference is the loop's alone.
pub fn hidden_cycles(
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    calibration: &Calibration,
    iterations: u32,
    net_cycles: f64,
) -> Outcome<f64> {
    let fewer = iterations / LENGTH_RATIO;
    let timed = f64::from(iterations - 1);
    let has_long_set_up = (calibration.fixed_cycles())
        .is_some_and(|fixed| fixed - net_cycles / timed > LONG_SET_UP_CYCLES);
    if !has_long_set_up || fewer < 2 {
        return Ok(0.0);
    }
    // Other work can only add to a count.
    let mut shorter = f64::INFINITY;
    for _ in 0..LAUNCHES {
        let launch = kernel.launch(geometry, fewer)?;
        shorter = shorter.min(calibration.net_cycles(&launch).unwrap_or(f64::INFINITY));
    }
    let per_iteration = (net_cycles - shorter) / f64::from(iterations - fewer);
    // No more can be hidden than was subtracted. A figure outside that range comes from a disturbed launch.
    Ok((per_iteration * timed - net_cycles).clamp(0.0, calibration.fixed_cycles().unwrap_or(0.0)))
}
