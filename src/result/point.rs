//! One point of a sweep: its parameters, its figures and the samples behind them.

use super::benchmark::Status;
use super::metric::Metric;
use super::tuning::{KernelTime, TuningRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::Display;

pub type Params = BTreeMap<String, i64>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    #[serde(default)]
    pub params: Params,
    pub ops_per_clock_per_cu: Option<f64>,
    pub ops_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_clock_per_cu: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items_per_second: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_clocks: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_seconds: Option<f64>,
    /// The device's time for one run of the workload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// How long the host waited for that run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_seconds: Option<f64>,
    /// How long the host takes to do the same job itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_seconds: Option<f64>,
    /// The whole card's, while this point was repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watts: Option<f64>,
    /// The whole card's, its idle power included. Where no operations are counted, it is for each item or step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joules_per_op: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joules_per_byte: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature_c: Option<f64>,

    pub clock_mhz: Option<f64>,
    pub clock_source: Option<ClockSource>,
    /// The 95% confidence interval of the median, in the benchmark's metric.
    pub interval_95: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a user's kernel's tuning that has a reason: whether it `failed` or was `skipped`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<TuningRecord>,
    /// For a job of several launches, each entry's part of `seconds`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub launches: Vec<KernelTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<LaunchRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Sample>,
}

impl Point {
    pub fn value(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::PerClock => self.ops_per_clock_per_cu,
            Metric::PerSecond => self.ops_per_second,
            Metric::BytesPerClock => self.bytes_per_clock_per_cu,
            Metric::BytesPerSecond => self.bytes_per_second,
            Metric::ItemsPerSecond => self.items_per_second,
            Metric::LatencyClocks => self.latency_clocks,
            Metric::LatencySeconds => self.latency_seconds,
            Metric::Seconds => self.seconds,
        }
    }

    /// The figure or, where less is better, its inverse. A higher score is always better.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.value(metric).map(|value| if metric.is_less_better() { 1.0 / value } else { value })
    }

    /// Half the width of the 95% interval, as a fraction of the figure.
    pub fn noise(&self, metric: Metric) -> Option<f64> {
        let [low, high] = self.interval_95?;
        Some((high - low) / 2.0 / self.value(metric)?)
    }

    /// Nothing takes no time or has no speed, so a zero in a file stands for a figure that is not known.
    pub(super) fn drop_zeros(&mut self) {
        for figure in [
            &mut self.ops_per_clock_per_cu,
            &mut self.ops_per_second,
            &mut self.bytes_per_clock_per_cu,
            &mut self.bytes_per_second,
            &mut self.items_per_second,
            &mut self.latency_clocks,
            &mut self.latency_seconds,
            &mut self.seconds,
            &mut self.wall_seconds,
            &mut self.host_seconds,
            &mut self.clock_mhz,
        ] {
            figure.take_if(|figure| *figure == 0.0);
        }
    }

    /// The launches of one run of a job or an algorithm.
    pub fn launch_count(&self) -> Option<usize> {
        let of_job = self.launches.iter().map(|entry| entry.count).reduce(|sum, count| sum + count);
        of_job.or(self.launch.as_ref()?.launches)
    }

    pub fn param(&self, name: &str) -> Option<u32> {
        self.params.get(name).and_then(|value| u32::try_from(*value).ok())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaunchRecord {
    pub groups: usize,
    pub group_size: usize,
    pub iterations: u32,
    /// The operations of one work-item in one iteration, summed over its vector lanes.
    pub ops_per_iteration: f64,
    pub timer: Timer,
    pub residency: Residency,
    /// The count of launches in one run, for a workload that has no timed loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launches: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub links: Option<Links>,
}

/// What the links cost that tie each evaluation of an expression to the one before.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Links {
    /// Of the loop's time, as a loop with twice as many links shows it.
    pub share: f64,
    /// Whether that share has been taken out of the samples.
    pub are_subtracted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// The time of the launch's iterations, without its fixed cost.
    pub seconds: f64,
    pub clock_mhz: Option<f64>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ClockSource {
    Measured,
    Inferred,
    Reported,
    Override,
}

impl ClockSource {
    /// How many times a device's ceiling a sound rate per clock may be. Cards boost past the clock that they report.
    pub fn ceiling_slack(self) -> f64 {
        if self == Self::Reported { 1.25 } else { 1.03 }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Timer {
    Event,
    Wall,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Residency {
    Observed,
    Requested,
    Refuted,
}

/// Rounds to seven significant digits. That is more than any measurement has, and it halves the
/// size of a file.
pub fn significant(number: f64) -> f64 {
    format!("{number:.6e}").parse().unwrap_or(number)
}
