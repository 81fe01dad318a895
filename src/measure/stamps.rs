//! What the warps' cycle-counter readings say about a launch.

use crate::device::{Buffer, DeviceError, Queue};
use std::collections::BTreeMap;

pub const STAMP_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counted {
    /// From the first warp's start to the last one's end, on the CU that took longest.
    pub cycles: f64,
    /// CUs that ran any warp.
    pub units: usize,
    /// The most warps that ran at once, on the CU where that was fewest.
    pub resident_warps: usize,
}

pub fn read(queue: &Queue, stamps: &Buffer, warps: usize) -> Result<Option<Counted>, DeviceError> {
    let mut words = vec![0u64; 3 * warps];
    queue.read_into(stamps, 0, bytemuck::cast_slice_mut(&mut words))?;
    Ok(count(&words))
}

/// `words` holds each warp's start, end and CU. `None` when a counter stood still or ran back.
fn count(words: &[u64]) -> Option<Counted> {
    let stamps: &[[u64; 3]] = words.as_chunks().0;
    if stamps.iter().any(|[start, end, _]| end <= start) {
        return None;
    }
    let mut units: BTreeMap<u64, Vec<[u64; 3]>> = BTreeMap::new();
    for neighbours in stamps.chunk_by(|a, b| a[2] == b[2]) {
        units.entry(neighbours[0][2]).or_default().extend(neighbours);
    }
    let per_unit = units.into_values().map(|warps| count_unit(&warps));
    per_unit.reduce(|all, unit| Counted {
        cycles: all.cycles.max(unit.cycles),
        units: all.units + 1,
        resident_warps: all.resident_warps.min(unit.resident_warps),
    })
}

fn count_unit(warps: &[[u64; 3]]) -> Counted {
    let extremes = |side: usize| {
        warps.iter().fold((u64::MAX, 0), |(least, most), warp| {
            (least.min(warp[side]), most.max(warp[side]))
        })
    };
    let ((first_start, last_start), (first_end, last_end)) = (extremes(0), extremes(1));
    // Usually all overlap, and sorting would take longer than the launch did.
    let resident_warps = if last_start < first_end { warps.len() } else { most_at_once(warps) };
    Counted { cycles: (last_end - first_start) as f64, units: 1, resident_warps }
}

fn most_at_once(warps: &[[u64; 3]]) -> usize {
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
        let together = [10, 110, 0, 12, 120, 0];
        let in_turn = [5000, 5100, 1, 5100, 5200, 1];
        assert_eq!(count(&together), Some(Counted { cycles: 110.0, units: 1, resident_warps: 2 }));
        let both = count(&[together, in_turn].concat());
        assert_eq!(both, Some(Counted { cycles: 200.0, units: 2, resident_warps: 1 }));
        assert_eq!(count(&[7, 7, 0]), None);
    }
}
