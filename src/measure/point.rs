//! Timed samples of a known amount of work, as a point of a result.

use super::stats::{median, median_interval};
use crate::result::{ClockSource, Metric, Params, Point, Sample, significant};
use crate::workload::Amount;

pub struct Timed<'a> {
    pub samples: &'a [Sample],
    /// The work of one sample, on the whole device.
    pub amount: Amount,
    pub compute_units: u32,
    pub clock_source: Option<ClockSource>,
}

impl Timed<'_> {
    /// Each sample's figure, where it has one.
    fn figures(&self, metric: Metric) -> Vec<f64> {
        let Amount { ops, bytes, items, steps } = self.amount;
        let figure = |sample: &Sample| -> Option<f64> {
            let clocks = sample.clock_mhz.map(|mhz| sample.seconds * mhz * 1e6);
            let unit_clocks = clocks.map(|clocks| clocks * f64::from(self.compute_units));
            Some(match metric {
                Metric::PerClock => ops? / unit_clocks?,
                Metric::PerSecond => ops? / sample.seconds,
                Metric::BytesPerClock => bytes? / unit_clocks?,
                Metric::BytesPerSecond => bytes? / sample.seconds,
                Metric::ItemsPerSecond => items? / sample.seconds,
                Metric::LatencyClocks => clocks? / steps?,
                Metric::LatencySeconds => sample.seconds / steps?,
                Metric::Seconds => sample.seconds,
            })
        };
        self.samples.iter().filter_map(figure).collect()
    }

    pub fn point(&self, params: Params, metric: Metric) -> Point {
        let middle = |values: Vec<f64>| (!values.is_empty()).then(|| significant(median(values)));
        let of = |metric: Metric| middle(self.figures(metric));
        let clock_mhz = middle(self.samples.iter().filter_map(|sample| sample.clock_mhz).collect());
        let rounded = |sample: &Sample| Sample {
            seconds: significant(sample.seconds),
            clock_mhz: sample.clock_mhz.map(significant),
        };
        Point {
            params,
            ops_per_clock_per_cu: of(Metric::PerClock),
            ops_per_second: of(Metric::PerSecond),
            bytes_per_clock_per_cu: of(Metric::BytesPerClock),
            bytes_per_second: of(Metric::BytesPerSecond),
            items_per_second: of(Metric::ItemsPerSecond),
            latency_clocks: of(Metric::LatencyClocks),
            latency_seconds: of(Metric::LatencySeconds),
            seconds: self.amount.items.and(of(Metric::Seconds)),
            clock_mhz,
            clock_source: self.clock_source.filter(|_| clock_mhz.is_some()),
            interval_95: median_interval(&self.figures(metric)).map(|ends| ends.map(significant)),
            samples: self.samples.iter().map(rounded).collect(),
            ..Point::default()
        }
    }
}
