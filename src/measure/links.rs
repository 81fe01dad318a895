//! Takes out of an expression's time what the links between its evaluations cost.

use super::instruments::{Effort, Instruments};
use super::looped;
use super::measurement::Measurement;
use crate::result::{Links, Metric};
use crate::workload::{Launchable, Occupancy, Outcome};

/// Where the links take more of the time than this, they may be what limits the loop, and the expression's own
/// instructions may hide behind them. In a lone chain nothing hides, since each instruction waits for the last.
const MAX_SHARE: f64 = 0.2;
const MAX_SHARE_OF_A_LONE_CHAIN: f64 = 0.8;

/// `relinked` is the measured kernel with twice as many links. It takes longer by what they cost, which is nothing if
/// they run beside the expression on a unit that has time to spare.
pub fn subtract(
    instruments: &mut Instruments,
    relinked: &mut dyn Launchable,
    occupancy: Occupancy,
    effort: Effort,
    is_lone_chain: bool,
    measurement: &mut Measurement,
) -> Outcome {
    let target = &instruments.context.target;
    // A GPU's times are precise enough after a few short launches.
    let effort = if target.profile.has_warps { Effort::Survey } else { effort };
    let geometry = relinked.begin_point(occupancy, target)?;
    let twin = looped::sample(instruments, relinked, geometry, effort)?;
    let ratio = |metric: Metric| Some(measurement.figure(metric)? / twin.figure(metric)?);
    let share =
        (ratio(Metric::PerClock).or(ratio(Metric::PerSecond)).unwrap_or(1.0) - 1.0).max(0.0);
    let are_subtracted = share <= if is_lone_chain { MAX_SHARE_OF_A_LONE_CHAIN } else { MAX_SHARE };
    if are_subtracted {
        measurement.samples.iter_mut().for_each(|sample| sample.seconds *= 1.0 - share);
    }
    if let Some(launch) = &mut measurement.launch {
        launch.links = Some(Links { share: crate::result::significant(share), are_subtracted });
    }
    Ok(())
}
