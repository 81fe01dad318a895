//! The figures that are worked out from a benchmark's points, or from several benchmarks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// What the first cache keeps under one tag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_bytes: Option<i64>,
    /// What one miss of the first cache brings in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch_bytes: Option<i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tlbs: Vec<Tlb>,
    /// Of a copy beside a kernel: the share of the shorter one's time that the other hides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden_share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_peak_size: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowdown: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_of_baseline: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roofline: Option<Roofline>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instruction_caches: Vec<InstructionCache>,
    /// Of a mix: 0 if its two kinds of instruction take turns, and 1 if they run side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlap: Option<f64>,
    /// Of a class of instructions that has been mixed with the others: the units that run it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<ExecutionUnit>,
}

/// A plateau of the latency curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CacheLevel {
    /// Null for the last level, since no working set was large enough to outgrow it.
    pub size_bytes: Option<i64>,
    pub latency_clocks: Option<f64>,
    pub latency_seconds: f64,
}

/// A cache of address translations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tlb {
    /// The largest measured span of addresses that it covers.
    pub reach_bytes: i64,
    /// What a miss adds, in the metric of its benchmark.
    pub miss_latency: f64,
}

/// The two limits of code that reads from one level of memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Roofline {
    pub bytes_per_second: f64,
    /// In multiply-adds.
    pub ops_per_second: f64,
    /// Where the two limits meet.
    pub ridge_ops_per_byte: f64,
}

/// A size of loop after which the rate falls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InstructionCache {
    /// The longest measured loop before the fall, and the next that was measured.
    pub instructions: [i64; 2],
    /// The same in bytes, if the size of an instruction is known.
    pub size_bytes: Option<[i64; 2]>,
    /// The share of the best rate that is left after the fall.
    pub share_beyond: f64,
}

/// A part of a CU on which several classes of instruction take turns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExecutionUnit {
    /// The ids of their benchmarks.
    pub classes: Vec<String>,
    /// That of the fastest class, in its benchmark's metric.
    pub rate: f64,
}
