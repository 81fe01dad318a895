//! The quantities in which a benchmark's figure can be given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    #[default]
    #[serde(rename = "ops_per_clock_per_cu")]
    #[strum(to_string = "ops_per_clock_per_cu")]
    PerClock,
    #[serde(rename = "ops_per_second")]
    #[strum(to_string = "ops_per_second")]
    PerSecond,
    #[serde(rename = "bytes_per_clock_per_cu")]
    #[strum(to_string = "bytes_per_clock_per_cu")]
    BytesPerClock,
    BytesPerSecond,
    ItemsPerSecond,
    LatencyClocks,
    LatencySeconds,
    Seconds,
}

impl Metric {
    /// The metric that gives the same quantity in clocks, if there is one.
    pub fn with_clock(self) -> Option<Self> {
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

    /// The metric that gives the same quantity in seconds.
    pub fn without_clock(self) -> Self {
        match self {
            Self::PerClock => Self::PerSecond,
            Self::BytesPerClock => Self::BytesPerSecond,
            Self::LatencyClocks => Self::LatencySeconds,
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_metric_has_the_same_name_in_json_and_in_text() {
        for metric in Metric::ALL {
            assert_eq!(serde_json::json!(metric), metric.to_string());
        }
    }
}
