//! Timed samples of a known amount of work, and the point of a result that they make.

use crate::result::{
    ClockSource, KernelTime, LaunchRecord, Metric, Params, Point, Sample, TuningRecord, significant,
};
use crate::stats::{median, median_interval};
use crate::workload::Work;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurement {
    /// Never empty.
    pub samples: Vec<Sample>,
    /// Of one sample, on the whole device.
    pub work: Work,
    pub compute_units: u32,
    pub clock_source: Option<ClockSource>,
    /// A copy launches nothing.
    pub launch: Option<LaunchRecord>,
    pub batch: Option<BatchTimes>,
    pub tuning: Option<TuningRecord>,
    pub kernel_times: Vec<KernelTime>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct BatchTimes {
    /// The host's wait for one run.
    pub wall_seconds: f64,
    /// The host's own time for the same job, where it does that job.
    pub host_seconds: Option<f64>,
}

fn middle(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| significant(median(values)))
}

impl Measurement {
    /// The reverse of `to_point`, for a tuning of a user's kernel.
    pub fn of_tuning(point: &Point, compute_units: u32) -> Option<Self> {
        let seconds = point.seconds.filter(|_| !point.samples.is_empty())?;
        let amount = |rate: Option<f64>| rate.map(|rate| rate * seconds);
        let (ops, bytes) = (amount(point.ops_per_second), amount(point.bytes_per_second));
        Some(Self {
            samples: point.samples.clone(),
            work: Work { ops, bytes, ..Work::default() },
            compute_units,
            clock_source: point.clock_source,
            launch: point.launch.clone(),
            batch: Some(BatchTimes { wall_seconds: point.wall_seconds?, host_seconds: None }),
            tuning: point.tuning.clone(),
            kernel_times: point.launches.clone(),
        })
    }

    /// Each sample's figure, where it has one.
    fn figures(&self, metric: Metric) -> Vec<f64> {
        let Work { ops, bytes, items, steps } = self.work;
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

    pub fn figure(&self, metric: Metric) -> Option<f64> {
        middle(self.figures(metric))
    }

    /// The figure, turned so that more is better.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.figure(metric)
            .map(|figure| if metric.is_less_better() { 1.0 / figure } else { figure })
    }

    pub fn clock_mhz(&self) -> Option<f64> {
        middle(self.samples.iter().filter_map(|sample| sample.clock_mhz).collect())
    }

    pub fn to_point(&self, params: Params, metric: Metric) -> Point {
        let clock_mhz = self.clock_mhz();
        let rounded = |sample: &Sample| Sample {
            seconds: significant(sample.seconds),
            clock_mhz: sample.clock_mhz.map(significant),
        };
        let has_seconds = if self.batch.is_some() {
            self.launch.is_some() || self.tuning.is_some()
        } else {
            self.work.items.is_some()
        };
        // Medians do not add up, so each kernel gets its share of the job's own.
        let scale = self.figure(Metric::Seconds).unwrap_or(0.0)
            / self.kernel_times.iter().map(|own| own.seconds).sum::<f64>();
        Point {
            params,
            launches: self
                .kernel_times
                .iter()
                .map(|own| KernelTime { seconds: significant(own.seconds * scale), ..own.clone() })
                .collect(),
            ops_per_clock_per_cu: self.figure(Metric::PerClock),
            ops_per_second: self.figure(Metric::PerSecond),
            bytes_per_clock_per_cu: self.figure(Metric::BytesPerClock),
            bytes_per_second: self.figure(Metric::BytesPerSecond),
            items_per_second: self.figure(Metric::ItemsPerSecond),
            latency_clocks: self.figure(Metric::LatencyClocks),
            latency_seconds: self.figure(Metric::LatencySeconds),
            seconds: if has_seconds { self.figure(Metric::Seconds) } else { None },
            wall_seconds: self.batch.map(|batch| significant(batch.wall_seconds)),
            host_seconds: self.batch.and_then(|batch| batch.host_seconds).map(significant),
            clock_mhz,
            clock_source: if clock_mhz.is_some() { self.clock_source } else { None },
            interval_95: median_interval(&self.figures(metric)).map(|ends| ends.map(significant)),
            launch: self.launch.clone(),
            samples: self.samples.iter().map(rounded).collect(),
            tuning: self.tuning.clone(),
            ..Point::default()
        }
    }
}
