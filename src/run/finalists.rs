//! Picks the peak among a sweep's points.

use crate::workload::Fault;

/// Measures the best candidates again, so that a lucky first score does not win, and gives the one
/// whose new score is best. It stops once no first score beats that by more than the share `tie`. It
/// also stops after `limit` candidates, unless none of them has given a score.
pub fn winner<T: Copy>(
    mut candidates: Vec<(f64, T)>,
    limit: usize,
    tie: f64,
    mut measure_again: impl FnMut(T) -> Result<Option<f64>, Fault>,
) -> Result<Option<(f64, T)>, Fault> {
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut best: Option<(f64, T)> = None;
    for (index, (first_score, candidate)) in candidates.into_iter().enumerate() {
        if best.is_some_and(|(score, _)| score * (1.0 + tie) >= first_score || index >= limit) {
            break;
        }
        let score =
            measure_again(candidate)?.filter(|score| best.is_none_or(|best| *score > best.0));
        best = score.map(|score| (score, candidate)).or(best);
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lucky_first_score_does_not_win() {
        let (again, mut measured) = ([7.0, 8.0, 6.0], Vec::new());
        let best = winner(vec![(9.0, 0), (8.0, 1), (6.0, 2)], 8, 0.0, |index: usize| {
            measured.push(index);
            Ok(Some(again[index]))
        });
        assert_eq!((best.ok(), measured), (Some(Some((8.0, 1))), vec![0, 1]));
    }

    #[test]
    fn of_a_plateau_only_those_that_lead_by_more_than_a_tie_are_measured_again() {
        let mut measured = Vec::new();
        let candidates = vec![(64.3, 0), (64.2, 1), (64.03, 2), (64.02, 3)];
        let best = winner(candidates, 8, 0.001, |index: usize| {
            measured.push(index);
            Ok(Some(64.0))
        });
        assert_eq!((best.ok(), measured), (Some(Some((64.0, 0))), vec![0, 1]));
    }
}
