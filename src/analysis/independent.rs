//! A benchmark's figures beside those that others have measured.

use crate::hardware::{Aspect, Measured, PossibleChip, measured_on};
use crate::result::{BenchmarkResult, significant};
use serde::Serialize;

#[derive(Serialize)]
pub struct Independent {
    #[serde(flatten)]
    pub published: &'static Measured,
    /// This result's figure for the same, in the same unit.
    pub measured: f64,
    pub ratio: f64,
}

/// `parts` is how many of the driver's compute units make one of the tables'.
pub fn beside(row: &BenchmarkResult, chips: &[PossibleChip], parts: f64) -> Vec<Independent> {
    let Some(peak) = row.sound_peak() else {
        return Vec::new();
    };
    let caches =
        Vec::from_iter(row.derived.cache_levels.iter().filter(|level| level.size_bytes.is_some()));
    let pair = |published: &'static Measured| {
        let measured = match published.of {
            Aspect::Rate => peak.value(row.metric.with_clock()?)? * parts,
            Aspect::Latency => peak.latency_clocks.or(row.derived.latency_clocks)?,
            Aspect::FirstCacheLatency if caches.len() > 1 => caches[0].latency_clocks?,
            Aspect::FirstCacheLatency => return None,
            Aspect::LastCacheLatency => caches.last()?.latency_clocks?,
        };
        Some(Independent { published, measured, ratio: significant(measured / published.value) })
    };
    measured_on(chips).filter(|one| one.benchmarks.contains(&row.id)).filter_map(pair).collect()
}
