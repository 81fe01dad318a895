//! The unit in which each metric is shown.

use super::numbers::figure;
use crate::result::Metric;

pub struct DisplayUnit {
    pub name: String,
    /// What the metric's own figure is multiplied by.
    pub scale: f64,
}

impl DisplayUnit {
    /// `compute_unit` is such as "SM".
    pub fn of(metric: Metric, compute_unit: &str) -> Self {
        let (name, scale) = match metric {
            Metric::PerClock => (format!("ops/clock/{compute_unit}"), 1.0),
            Metric::PerSecond => ("Gop/s".into(), 1e-9),
            Metric::BytesPerClock => (format!("B/clock/{compute_unit}"), 1.0),
            Metric::BytesPerSecond => ("GB/s".into(), 1e-9),
            Metric::ItemsPerSecond => ("Mitem/s".into(), 1e-6),
            Metric::LatencyClocks => ("clocks".into(), 1.0),
            Metric::LatencySeconds => ("ns".into(), 1e9),
            Metric::Seconds => ("ms".into(), 1e3),
        };
        Self { name, scale }
    }

    /// The same, but in TFLOPS where people expect those. They count a multiply-add as two operations.
    pub fn as_quoted(metric: Metric, compute_unit: &str, is_float_multiply_add: bool) -> Self {
        if metric == Metric::PerSecond && is_float_multiply_add {
            return Self { name: "TFLOPS".into(), scale: 2e-12 };
        }
        Self::of(metric, compute_unit)
    }

    pub fn show(&self, value: f64) -> String {
        figure(value * self.scale)
    }
}

/// The unit with no abbreviation but CU, for where there is room.
pub fn unit_in_words(metric: Metric) -> &'static str {
    match metric {
        Metric::PerClock => "operations per clock per CU",
        Metric::PerSecond => "billion operations per second",
        Metric::BytesPerClock => "bytes per clock per CU",
        Metric::BytesPerSecond => "gigabytes per second",
        Metric::ItemsPerSecond => "million items per second",
        Metric::LatencyClocks => "clocks",
        Metric::LatencySeconds => "nanoseconds",
        Metric::Seconds => "milliseconds",
    }
}
