//! What is read off a sweep's points.

use super::curves;
use crate::hardware::Target;
use crate::result::{BenchmarkResult, Derived, Metric, Point, Residency, Status, significant};
use crate::suite::{Code, Finding};
use crate::workload::{FormPlan, InstructionSize};
use std::collections::BTreeMap;

const SATURATION: f64 = 0.95;
const DIP: f64 = 0.96;

fn may_be_resident(point: &&Point) -> bool {
    point.launch.as_ref().is_some_and(|launch| launch.residency != Residency::Refuted)
}

/// The fewest warps, and then the fewest chains, that come within 5% of the peak.
pub fn saturation<'a>(
    points: impl Iterator<Item = &'a Point>,
    peak: f64,
    metric: Metric,
) -> Derived {
    let fewest = points
        .filter(may_be_resident)
        .filter(|point| point.score(metric).is_some_and(|rate| rate >= SATURATION * peak))
        .filter_map(|point| Some((point.param("warps")?, point.param("ilp"))))
        .min();
    Derived {
        warps_needed: fewest.map(|pair| pair.0),
        ilp_needed: fewest.and_then(|pair| pair.1),
        ..Derived::default()
    }
}

pub fn is_one_chain(point: &Point, instruction: InstructionSize, target: &Target) -> bool {
    let items = (instruction.warps * target.warp_size) as usize;
    point.param("warps") == Some(instruction.warps)
        && point.param("ilp").is_none_or(|chains| chains == 1)
        && point.launch.as_ref().is_some_and(|launch| launch.group_size == items)
}

/// The clocks of one instruction in a lone chain. Where the same chain was also timed in a shorter
/// loop, the difference leaves out the loop's own instructions.
pub fn latency(
    point: &Point,
    shortened: Option<&Point>,
    instruction: InstructionSize,
    target: &Target,
) -> Option<f64> {
    let iteration = |point: &Point| -> Option<(f64, f64)> {
        let ops = point.launch.as_ref()?.ops_per_iteration;
        let clocks =
            ops * f64::from(instruction.warps * target.warp_size) / point.ops_per_clock_per_cu?;
        Some((
            clocks,
            ops / f64::from(point.param("width").unwrap_or(1)) / instruction.ops_per_item,
        ))
    };
    let (long, short) = (iteration(point)?, shortened.map_or(Some((0.0, 0.0)), iteration)?);
    Some(significant((long.0 - short.0) / (long.1 - short.1))).filter(|clocks| *clocks > 0.0)
}

/// Reads off the curve what the benchmark's `derive` asks for.
pub fn add_findings(plan: &FormPlan<'_>, measured: &mut BenchmarkResult) {
    match &plan.form.code {
        Code::Kernel(whole) if whole.asks_for_more_dimensions => measured.notes.push(
            "the kernel asks about a second dimension, but is launched in one; `global` gives it more".into(),
        ),
        Code::Launched(kernel) => {
            measured.notes.extend(kernel.notes.iter().cloned());
            let failed = measured.points.iter().filter(|point| point.status == Some(Status::Failed)).count();
            let all = measured.points.len();
            measured.notes.extend((failed > 0 && all > 1).then(|| format!("{failed} of its {all} tunings failed")));
        }
        _ => {}
    }
    let Some(peak) = measured.peak.as_ref() else { return };
    if let Code::Kernel(whole) = &plan.form.code
        && let Some(width) =
            peak.param("width").filter(|width| *width > 1 && !whole.may_read_width())
    {
        measured.notes.push(format!(
            "its `ops` count {width} times, for `width`, though the kernel never uses WIDTH"
        ));
    }
    if measured.status != Status::Ok {
        return;
    }
    let curve: BTreeMap<u32, f64> = (measured.points.iter().filter(may_be_resident))
        .filter(|point| point.param("ilp") == peak.param("ilp"))
        .filter_map(|point| point.param("warps").zip(point.value(measured.metric)))
        .collect();
    for finding in &plan.benchmark.derive {
        match finding {
            Finding::Schedulers => measured.derived.schedulers = schedulers(&curve),
            Finding::CacheLevels => measured.derived.cache_levels = curves::cache_levels(measured),
            Finding::NearPeakSize => {
                measured.derived.near_peak_size = curves::near_peak_size(measured)
            }
            Finding::Slowdown => measured.derived.slowdown = curves::slowdown(measured),
            Finding::Ridge => measured.derived.roofline = curves::roofline(measured),
            Finding::InstructionCaches => {
                let bytes = plan.target.core.instruction_bytes;
                measured.derived.instruction_caches = curves::instruction_caches(measured, bytes);
            }
            Finding::MostWarps => measured.derived.most_warps = curve.keys().max().copied(),
        }
    }
}

/// One warp more than a multiple of the schedulers leaves one of them with extra work, and the
/// rate dips. The count is the longest period that four in five of the dips keep to.
fn schedulers(curve: &BTreeMap<u32, f64>) -> Option<u32> {
    let dips_after = |(warps, rate): &(&u32, &f64)| {
        curve.get(&(*warps + 1)).is_some_and(|next| *next < DIP * **rate)
    };
    let crests: Vec<u32> = curve.iter().filter(dips_after).map(|(warps, _)| *warps).collect();
    let keeps_to = |period: &u32| {
        crests.iter().filter(|warps| warps.is_multiple_of(*period)).count() * 5 >= crests.len() * 4
    };
    (2..=8).rev().find(keeps_to).filter(|_| crests.len() >= 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schedulers_are_read_from_the_dips() {
        let found = |count: u32| {
            schedulers(
                &(1..=32u32)
                    .map(|warps| (warps, f64::from(warps) / f64::from(warps.div_ceil(count))))
                    .collect(),
            )
        };
        assert_eq!([1, 2, 3, 4, 8].map(found), [None, Some(2), Some(3), Some(4), Some(8)]);
    }
}
