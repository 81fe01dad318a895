//! What a result says of a user's kernel's tunings.

use super::finding::Finding;
use super::point::{Params, Point};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The axes that tune a user's kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TunedAxes {
    pub defines: Vec<String>,
    /// Those of them that have an argument's name, and so are no macros.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// Those of them that change neither the program nor its launch, so that no value of theirs is better than another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub idle: Vec<String>,
    /// Whether the axis `options` holds options for the compiler, and so is no macro.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_options: bool,
    /// The values of each define that has texts. Its param in a point is an index into these.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub texts: BTreeMap<String, Vec<String>>,
}

impl TunedAxes {
    /// A define's value at a point, as the compiler got it.
    pub fn value(&self, name: &str, params: &Params) -> String {
        let Some(number) = params.get(name) else { return String::new() };
        let text = self.texts.get(name).and_then(|texts| texts.get(usize::try_from(*number).ok()?));
        text.cloned().unwrap_or_else(|| number.to_string())
    }
}

/// How one tuning was launched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TuningRecord {
    pub global: Vec<usize>,
    /// Null where the driver chose.
    pub local: Option<Vec<usize>>,
    /// For each work-item, where the driver's binary tells.
    pub registers: Option<u32>,
    /// For each work-group.
    pub local_bytes: Option<u64>,
    /// The size of all its buffers.
    pub data_bytes: Option<u64>,
    /// Where nothing says what is right: how its output differs from that of the first tuning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs: Option<String>,
    /// The largest error among its outputs of floats, against their reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_ulps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_absolute: Option<f64>,
}

/// The tunings that were measured of a kernel whose row was not finished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnfinishedTunings {
    pub id: String,
    pub form: String,
    pub fingerprint: String,
    pub findings: Vec<Finding>,
    pub points: Vec<Point>,
}

/// One `[[benchmark.launch]]` of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KernelTime {
    pub kernel: String,
    pub count: usize,
    /// Of all its launches together.
    pub seconds: f64,
}

/// The name of the axis that a list of `options` makes.
pub const OPTIONS_AXIS: &str = "options";
