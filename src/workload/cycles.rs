//! What the warps' cycle-counter readings say about a launch.

use super::context::Context;
use super::fault::Outcome;
use crate::device::{Buffer, Geometry};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Each warp records its start, its end and its CU, as `cl/prelude.cl` says.
type Stamp = [u64; 3];

/// The size of the buffer that a launch writes its stamps to.
pub fn stamp_bytes(work_items: usize, context: &Context) -> usize {
    work_items.div_ceil(context.target.warp_size as usize) * size_of::<Stamp>()
}

/// How the warps of a launch were spread over the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residents {
    /// CUs that ran any warp.
    pub units: usize,
    /// The most warps that ran at once, on the CU where that was fewest.
    pub warps: usize,
}

fn with_stamps<T>(
    context: &Context,
    stamps: &Buffer,
    geometry: Geometry,
    read: fn(&[Stamp]) -> Option<T>,
) -> Outcome<Option<T>> {
    context.read(stamps, 0, stamp_bytes(geometry.work_items(), context), |bytes| {
        // Host memory is aligned well enough in practice, but nothing promises that.
        let stamps: Cow<'_, [Stamp]> = bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::Borrowed);
        let is_running = stamps.iter().all(|[start, end, _]| start < end);
        Ok(is_running.then(|| read(&stamps)).flatten())
    })
}

/// From the first warp's start to the last one's end, on the CU that took longest. `None` when a
/// counter stood still or ran backwards.
pub fn read_cycles(context: &Context, stamps: &Buffer, geometry: Geometry) -> Outcome<Option<f64>> {
    with_stamps(context, stamps, geometry, slowest_unit)
}

pub fn read_residents(
    context: &Context,
    stamps: &Buffer,
    geometry: Geometry,
) -> Outcome<Option<Residents>> {
    with_stamps(context, stamps, geometry, residents)
}

fn on_one_unit(a: &Stamp, b: &Stamp) -> bool {
    a[2] == b[2]
}

fn slowest_unit(stamps: &[Stamp]) -> Option<f64> {
    let mut spans: BTreeMap<u64, (u64, u64)> = BTreeMap::new();
    for group in stamps.chunk_by(on_one_unit) {
        let span = spans.entry(group[0][2]).or_insert((u64::MAX, 0));
        *span = group
            .iter()
            .fold(*span, |(first, last), [start, end, _]| (first.min(*start), last.max(*end)));
    }
    spans.into_values().map(|(first, last)| last - first).max().map(|cycles| cycles as f64)
}

fn residents(stamps: &[Stamp]) -> Option<Residents> {
    let mut units: BTreeMap<u64, Vec<Stamp>> = BTreeMap::new();
    for group in stamps.chunk_by(on_one_unit) {
        units.entry(group[0][2]).or_default().extend(group);
    }
    let at_once = |warps: &Vec<Stamp>| {
        let (last_start, first_end) =
            (warps.iter().map(|warp| warp[0]).max(), warps.iter().map(|warp| warp[1]).min());
        // Usually all overlap, and sorting would take longer than the launch did.
        if last_start < first_end { warps.len() } else { most_at_once(warps) }
    };
    Some(Residents { units: units.len(), warps: units.values().map(at_once).min()? })
}

fn most_at_once(warps: &[Stamp]) -> usize {
    let mut changes: Vec<(u64, i32)> =
        warps.iter().flat_map(|[start, end, _]| [(*start, 1), (*end, -1)]).collect();
    changes.sort_unstable();
    let running = changes.iter().scan(0, |running, (_, change)| {
        *running += change;
        Some(*running as usize)
    });
    running.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warps_that_follow_each_other_are_not_resident_together() {
        let together = [[10, 110, 0], [12, 120, 0]];
        let both = [together, [[5000, 5100, 1], [5100, 5200, 1]]].concat();
        assert_eq!(
            (slowest_unit(&together), residents(&together)),
            (Some(110.0), Some(Residents { units: 1, warps: 2 }))
        );
        assert_eq!(
            (slowest_unit(&both), residents(&both)),
            (Some(200.0), Some(Residents { units: 2, warps: 1 }))
        );
    }
}
