//! Spends a sweep's points where its curve bends. The powers of two are measured first, and the counts
//! of warps between two of them only if those two differ. A count that loads the schedulers unevenly dips
//! under the plateau. It is always measured, and so are its neighbours, which show where the dip ends.

use crate::workload::Occupancy;

/// Nearly every GPU has this many for each compute unit, or a divisor of it.
pub const USUAL_SCHEDULERS: u32 = 4;
/// Two figures within this fraction of each other lie on one plateau.
const FLAT: f64 = 0.01;

/// The indices of a kernel's occupancies in the order in which they are taken up. One that may be left out
/// has the indices of the two on either side of it, which decide that.
pub fn order(occupancies: &[Occupancy], schedulers: u32) -> Vec<(usize, Option<[usize; 2]>)> {
    let is_like = |own: &Occupancy, other: Option<&Occupancy>| {
        other.is_some_and(|other| other.needs.group_size == own.needs.group_size)
    };
    let is_landmark = |index: &usize| {
        let own = &occupancies[*index];
        let is_inside = *index > 0
            && is_like(own, occupancies.get(index - 1))
            && is_like(own, occupancies.get(index + 1));
        !is_inside || own.warps.is_none_or(u32::is_power_of_two)
    };
    let landmarks = Vec::from_iter((0..occupancies.len()).filter(is_landmark));
    let is_balanced = |index: usize| {
        occupancies[index].warps.is_some_and(|warps| warps.is_multiple_of(schedulers))
    };
    let is_clear_of_dips = |index: usize| (index - 1..=index + 1).all(is_balanced);
    let between = landmarks.windows(2).flat_map(|ends| {
        (ends[0] + 1..ends[1])
            .map(|index| (index, is_clear_of_dips(index).then_some([ends[0], ends[1]])))
    });
    landmarks.iter().map(|index| (*index, None)).chain(between).collect()
}

pub fn is_flat(scores: [Option<f64>; 2]) -> bool {
    matches!(scores, [Some(first), Some(second)] if (first / second - 1.0).abs() <= FLAT)
}
