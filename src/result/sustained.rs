//! What is measured by holding the device at a peak: its energy, and a soak.

use super::point::significant;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// However long a soak is, it has no more intervals than this.
pub const MAX_INTERVALS: usize = 128;

/// How a result's watts and joules were found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Energy {
    /// With the device open, and nothing running.
    pub idle_watts: f64,
    pub method: String,
}

/// A peak that was repeated for a time. Its figures are in the benchmark's metric, per second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Soak {
    /// The peak's own figure or, if the card was throttled and this is faster, that of one launch after a rest.
    pub burst: Option<f64>,
    /// The mean over the second half of the time.
    pub sustained: Option<f64>,
    pub launches: u64,
    /// Those whose output was checked.
    pub checked_launches: u64,
    pub intervals: Vec<Interval>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    /// From the start of the soak to the end of this interval.
    pub end_seconds: f64,
    pub figure: Option<f64>,
    pub clock_mhz: Option<f64>,
    pub watts: Option<f64>,
    /// The highest that was read.
    pub temperature_c: Option<f64>,
    /// `heat`, `hardware-brake` or `power-cap`, if that was seen.
    pub throttling: Option<String>,
}

impl Interval {
    /// The intervals as one. They must be about equally long.
    pub fn joined(parts: &[Self]) -> Self {
        let mean = |of: fn(&Self) -> Option<f64>| {
            let known = Vec::from_iter(parts.iter().filter_map(of));
            (!known.is_empty()).then(|| significant(known.iter().sum::<f64>() / known.len() as f64))
        };
        Self {
            end_seconds: parts.last().map_or(0.0, |last| last.end_seconds),
            figure: mean(|part| part.figure),
            clock_mhz: mean(|part| part.clock_mhz),
            watts: mean(|part| part.watts),
            temperature_c: parts.iter().filter_map(|part| part.temperature_c).reduce(f64::max),
            // In the order of the alphabet, the two faults come before the power cap.
            throttling: parts.iter().filter_map(|part| part.throttling.clone()).min(),
        }
    }
}

impl Soak {
    pub fn second_half(&self) -> Interval {
        Interval::joined(&self.intervals[self.intervals.len() / 2..])
    }
}
