//! Medians and their intervals.

use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::statistics::{Data, Median};

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Data::new(values.into_iter().collect::<Vec<f64>>()).median()
}

/// The order statistics that hold the true median with at least 95% confidence, whatever the
/// distribution. Fewer than six samples have none.
pub fn median_interval(values: &[f64]) -> Option<[f64; 2]> {
    let below = Binomial::new(0.5, values.len() as u64).ok()?;
    let rank = (0..values.len() / 2).take_while(|rank| below.cdf(*rank as u64) <= 0.025).last()?;
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some([sorted[rank], sorted[sorted.len() - 1 - rank]])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_the_one_in_the_sign_test_tables() {
        let ranks =
            |count: u32| median_interval(&(1..=count).rev().map(f64::from).collect::<Vec<_>>());
        assert_eq!(
            [5, 6, 9, 20].map(ranks),
            [None, Some([1.0, 6.0]), Some([2.0, 8.0]), Some([6.0, 15.0])]
        );
    }
}
