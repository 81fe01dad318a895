//! Where a curve against warps must not be drawn as a line.

use crate::hardware::USUAL_SCHEDULERS;

/// A sweep measures the dips under a plateau, and may leave out the counts of warps on it. A line from a dip across
/// such a count would show a low rate where the card has its full one.
pub fn is_gap(from_warps: i64, to_warps: i64) -> bool {
    let schedulers = i64::from(USUAL_SCHEDULERS);
    let next_balanced = (from_warps / schedulers + 1) * schedulers;
    next_balanced < to_warps && (from_warps % schedulers != 0 || to_warps % schedulers != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_from_a_dip_across_the_plateau_is_a_gap() {
        assert!(is_gap(17, 30) && is_gap(11, 14) && is_gap(16, 30));
        assert!(!is_gap(32, 64) && !is_gap(17, 20) && !is_gap(30, 32) && !is_gap(4, 5));
    }
}
