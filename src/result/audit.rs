//! What the timed loop of a row's peak was found to hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::Display;

/// The timed loop of the binary that gave the peak.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// How often each opcode appears in the loop.
    #[serde(default)]
    pub instructions: BTreeMap<String, u32>,
    pub instructions_per_op: Option<f64>,
    /// What the compiler gave each work-item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
    /// What an iteration takes a lone warp, by a model of the device. It is no measurement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lone_warp_clocks: Option<f64>,
}

/// Ordered from the best to the worst.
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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    AsExpected,
    #[default]
    NotCheckable,
    AnotherInstruction,
    Fused,
    Folded,
}

impl Verdict {
    pub fn is_finding(self) -> bool {
        self > Self::NotCheckable
    }
}

/// Stands for the opcode of a machine instruction that no disassembler has read.
pub const UNNAMED: &str = "unnamed";

/// The fraction by which a count of instructions may differ from the expected one.
pub const COUNT_TOLERANCE: f64 = 0.03;

/// Whether there are fewer instructions than operations.
pub fn is_short(instructions: f64, ops: f64) -> bool {
    instructions < ops * (1.0 - COUNT_TOLERANCE)
}
