//! What is read off a row's curve over the warps and the chains.

use crate::result::{BenchmarkResult, Point, Residency};
use std::collections::BTreeMap;

/// A point has saturated its unit if it reaches this share of the peak.
pub const SATURATION: f64 = 0.95;
const DIP: f64 = 0.96;

fn may_be_resident(point: &&Point) -> bool {
    point.launch.as_ref().is_some_and(|launch| launch.residency != Residency::Refuted)
}

/// The fewest warps, and then the fewest chains, that come within 5% of the peak.
pub fn saturation(row: &BenchmarkResult) -> Option<(u32, Option<u32>)> {
    let peak = row.peak.as_ref()?;
    // After several runs the peak is the middle one's, while the points are the first one's.
    let top = row
        .points
        .iter()
        .find(|point| point.params == peak.params)
        .unwrap_or(peak)
        .score(row.metric)?;
    let problem = row.problem_of(peak);
    let enough = row.points.iter().filter(may_be_resident).filter(|point| {
        point.score(row.metric).is_some_and(|rate| rate >= SATURATION * top)
            && row.problem_of(point) == problem
    });
    enough.filter_map(|point| Some((point.param("warps")?, point.param("ilp")))).min()
}

/// The figure at each count of warps, with as many chains as the peak has.
pub fn by_warps(row: &BenchmarkResult) -> BTreeMap<u32, f64> {
    let chains = row.peak.as_ref().and_then(|peak| peak.param("ilp"));
    let points =
        row.points.iter().filter(may_be_resident).filter(|point| point.param("ilp") == chains);
    points.filter_map(|point| point.param("warps").zip(point.value(row.metric))).collect()
}

/// One warp more than a multiple of the schedulers leaves one of them with extra work, and the
/// rate dips. The count is the longest period that four in five of the dips keep to.
pub fn schedulers(curve: &BTreeMap<u32, f64>) -> Option<u32> {
    let dips_after = |(warps, rate): &(&u32, &f64)| {
        curve.get(&(*warps + 1)).is_some_and(|next| *next < DIP * **rate)
    };
    let crests: Vec<u32> = curve.iter().filter(dips_after).map(|(warps, _)| *warps).collect();
    let keeps_to = |period: &u32| {
        crests.iter().filter(|warps| warps.is_multiple_of(*period)).count() * 5 >= crests.len() * 4
    };
    if crests.len() >= 2 { (2..=8).rev().find(keeps_to) } else { None }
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
