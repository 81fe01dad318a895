//! The result file, format version 1. `docs/result-format.md` describes each key.

mod destination;
mod json;
mod problem;
mod read;

pub use destination::{Destination, Sink, write_whole};
pub use json::to_text;
pub use problem::{describe_problem, describe_value};
#[cfg(test)]
pub use read::parse;
pub use read::{Detail, read};

use crate::hardware::Device;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const FORMAT: &str = "gpubench-result";
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResultFile {
    pub format: String,
    pub format_version: u32,
    pub origin: Origin,
    pub complete: bool,
    pub tool_version: Option<String>,
    pub time: Option<String>,
    pub os: Option<String>,
    pub label: Option<String>,
    #[serde(default)]
    pub quick: bool,
    pub device: Device,
    pub benchmarks: Vec<Measured>,
}

impl ResultFile {
    pub fn new(origin: Origin, device: Device) -> Self {
        Self {
            format: FORMAT.to_owned(),
            format_version: FORMAT_VERSION,
            origin,
            complete: false,
            tool_version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            time: None,
            os: None,
            label: None,
            quick: false,
            device,
            benchmarks: Vec::new(),
        }
    }

    pub fn find(&self, id: &str) -> Option<&Measured> {
        self.benchmarks.iter().find(|benchmark| benchmark.id == id)
    }
}

/// Defines an enum whose variants have one name, in JSON and in tables alike.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$inner])* #[serde(rename = $text)] $variant),+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $text),+ })
            }
        }
    };
}

pub(crate) use named_enum;

named_enum!(Origin { Run = "run", Clpeak = "clpeak" });

named_enum!(
    /// Ordered from the most to the least useful outcome.
    #[derive(Default)]
    Status { #[default] Ok = "ok", Suspect = "suspect", Failed = "failed", Skipped = "skipped" }
);

named_enum!(
    #[derive(Default)]
    Metric {
        #[default]
        PerClock = "ops_per_clock_per_cu",
        PerSecond = "ops_per_second",
        BytesPerClock = "bytes_per_clock_per_cu",
        BytesPerSecond = "bytes_per_second",
        ItemsPerSecond = "items_per_second",
        LatencyClocks = "latency_clocks",
        LatencySeconds = "latency_seconds",
        Seconds = "seconds",
    }
);

impl Metric {
    /// Its like by the clock, if there is one.
    pub fn by_the_clock(self) -> Option<Self> {
        let all = [Self::PerClock, Self::BytesPerClock, Self::LatencyClocks];
        all.into_iter().find(|metric| metric.without_clock() == self.without_clock())
    }

    pub const ALL: [Self; 8] = [
        Self::PerClock,
        Self::PerSecond,
        Self::BytesPerSecond,
        Self::BytesPerClock,
        Self::ItemsPerSecond,
        Self::LatencyClocks,
        Self::LatencySeconds,
        Self::Seconds,
    ];

    pub fn is_less_better(self) -> bool {
        matches!(self, Self::LatencyClocks | Self::LatencySeconds | Self::Seconds)
    }

    /// The same quantity by the second.
    pub fn without_clock(self) -> Self {
        match self {
            Self::PerClock => Self::PerSecond,
            Self::BytesPerClock => Self::BytesPerSecond,
            Self::LatencyClocks => Self::LatencySeconds,
            other => other,
        }
    }
}

named_enum!(ClockSource {
    Measured = "measured",
    Inferred = "inferred",
    Reported = "reported",
    Override = "override",
});

named_enum!(Timer { Event = "event", Wall = "wall" });

named_enum!(Residency { Observed = "observed", Requested = "requested", Refuted = "refuted" });

impl Status {
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Suspect | Self::Failed)
    }
}

/// One benchmark's part of a result.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Measured {
    pub id: String,
    pub status: Status,
    pub reason: Option<String>,
    pub verified: bool,
    pub metric: Metric,
    pub row: Option<String>,
    pub baseline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// The params that change the problem, and not just the tuning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problem_axes: Vec<String>,
    /// How far the figure may move between runs, as a fraction, beyond what its samples show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<f64>,
    /// The peak's clock read far under the usual one, so its rate per clock may be too high.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub low_clock: bool,
    pub form: Option<String>,
    pub kernel_hash: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_forms: Vec<OtherForm>,
    #[serde(default)]
    pub derived: Derived,
    pub peak: Option<Point>,
    /// The peak's figures in each process that measured it, where more than one did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Repeat>,
    #[serde(default)]
    pub points: Vec<Point>,
}

impl Measured {
    /// The peak's figure in the benchmark's metric.
    pub fn rate(&self) -> Option<f64> {
        self.peak.as_ref()?.value(self.metric)
    }

    /// A point replaces an earlier one with its params.
    pub fn keep(&mut self, point: Point) {
        match self.points.iter_mut().find(|earlier| earlier.params == point.params) {
            Some(earlier) => *earlier = point,
            None => self.points.push(point),
        }
    }

    /// Half the width of the peak's 95% interval, over its figure.
    pub fn noise(&self) -> Option<f64> {
        let [low, high] = self.peak.as_ref()?.interval_95?;
        Some((high - low) / 2.0 / self.rate()?)
    }
}

/// One run's figure in the benchmark's metric, by the clock and by the second.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    pub per_clock: Option<f64>,
    pub per_second: f64,
}

/// A form that was tried and not kept.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OtherForm {
    pub form: String,
    pub status: Status,
    pub reason: Option<String>,
    pub peak: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Derived {
    pub warps_needed: Option<u32>,
    pub ilp_needed: Option<u32>,
    pub latency_clocks: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedulers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_warps: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cache_levels: Vec<CacheLevel>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_peak_size: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowdown: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_of_baseline: Option<f64>,
}

/// A plateau of the latency curve.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CacheLevel {
    /// `None` for the last, which no larger set outgrew.
    pub size_bytes: Option<i64>,
    pub latency_clocks: Option<f64>,
    pub latency_seconds: f64,
}

pub type Params = BTreeMap<String, i64>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// The device's time for one run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The host's wait for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_seconds: Option<f64>,
    /// The host's time for the same job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_seconds: Option<f64>,

    pub clock_mhz: Option<f64>,
    pub clock_source: Option<ClockSource>,
    /// Of the median, in the benchmark's metric.
    pub interval_95: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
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

    /// The figure, turned so that more is better.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.value(metric).map(|value| if metric.is_less_better() { 1.0 / value } else { value })
    }

    pub fn param(&self, name: &str) -> Option<u32> {
        self.params.get(name).and_then(|value| u32::try_from(*value).ok())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LaunchRecord {
    pub groups: usize,
    pub group_size: usize,
    pub iterations: u32,
    /// Per work-item, over all its lanes.
    pub ops_per_iteration: f64,
    pub timer: Timer,
    pub residency: Residency,
    /// In one run of a workload that has no timed loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launches: Option<usize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// The time of the launch's iterations, without its fixed cost.
    pub seconds: f64,
    pub clock_mhz: Option<f64>,
}

/// Seven digits are more than any measurement has, and halve the size of a file.
pub fn significant(number: f64) -> f64 {
    format!("{number:.6e}").parse().unwrap_or(number)
}
