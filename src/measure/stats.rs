//! Medians, their intervals, and when to stop sampling.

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

#[derive(Clone, Copy, Debug)]
pub struct StoppingRule {
    pub min_samples: usize,
    pub max_samples: usize,
    /// Half the interval's width, relative to the median, that is quiet enough.
    pub noise: f64,
    /// Launch time after which no more than `min_samples` are taken.
    pub seconds: f64,
}

impl StoppingRule {
    pub fn at_most(self, samples: usize) -> Self {
        let [min_samples, max_samples] =
            [self.min_samples, self.max_samples].map(|own| own.min(samples));
        Self { min_samples, max_samples, ..self }
    }

    pub fn is_met(&self, rates: &[f64], seconds: f64) -> bool {
        let is_quiet = || {
            median_interval(rates).is_some_and(|[low, high]| {
                (high - low) / 2.0 <= self.noise * median(rates.to_vec())
            })
        };
        rates.len() >= self.min_samples
            && (rates.len() >= self.max_samples || seconds >= self.seconds || is_quiet())
    }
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

    #[test]
    fn sampling_stops_on_quiet_or_on_time() {
        let rule = StoppingRule { min_samples: 6, max_samples: 30, noise: 0.01, seconds: 1.0 };
        let noisy = [9.0, 11.0, 9.0, 11.0, 10.0, 10.0];
        assert!(!rule.is_met(&[10.0; 5], 2.0) && rule.is_met(&[10.0; 6], 0.0));
        assert!(!rule.is_met(&noisy, 0.5) && rule.is_met(&noisy, 1.0));
    }
}
