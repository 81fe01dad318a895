//! One benchmark's row of a result.

use super::accuracy::Accuracy;
use super::audit::Audit;
use super::derived::Derived;
use super::finding::Finding;
use super::metric::Metric;
use super::point::Point;
use super::points::Points;
use super::role::{Derivation, Role};
use super::sustained::Soak;
use super::tuning::TunedAxes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

/// Ordered from the most to the least useful outcome.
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
pub enum Status {
    #[default]
    Ok,
    Suspect,
    Failed,
    Skipped,
}

impl Status {
    pub fn is_unsound(self) -> bool {
        matches!(self, Self::Suspect | Self::Failed)
    }
}

/// One benchmark's part of a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BenchmarkResult {
    pub id: String,
    pub status: Status,
    pub reason: Option<String>,
    /// `status`, `reason`, `notes` and `low_clock` follow from these.
    #[serde(default)]
    pub findings: Vec<Finding>,
    pub verified: bool,
    pub metric: Metric,
    pub row: Option<String>,
    pub baseline: Option<String>,
    /// What the row stands for in summaries and answers. It is absent in a row that was stored without them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<Vec<Role>>,
    /// What is to be read off its points, into `derived`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub derive: Vec<Derivation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<String>,
    /// Set if the benchmark is an expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    /// For an expression that is a formula of floats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    /// The ids of the two benchmarks whose steps this one runs side by side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mix: Option<[String; 2]>,
    /// The names of the params that change the problem being solved. The other params only tune how
    /// it is solved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problem_axes: Vec<String>,
    /// Set for a kernel that is launched as it is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuned: Option<TunedAxes>,
    /// How far the figure may move between runs beyond what its samples show, as a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<f64>,
    /// The clock measured at the peak was far below the usual one, so the rate per clock may be too
    /// high.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub low_clock: bool,
    pub form: Option<String>,
    pub kernel_hash: Option<String>,
    /// A hash of the benchmark's keys, its files, and the flags that chose its points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The compiler's options, as its suite gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Audit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_forms: Vec<OtherForm>,
    #[serde(default)]
    pub derived: Derived,
    pub peak: Option<Point>,
    /// If several processes measured the peak, its figures in each of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<Repeat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soak: Option<Soak>,
    #[serde(default)]
    #[schemars(with = "Vec<Point>")]
    pub points: Points,
}

impl BenchmarkResult {
    /// The peak, unless the row failed. The figure of a wrong kernel is never shown.
    pub fn shown_peak(&self) -> Option<&Point> {
        if self.status == Status::Failed { None } else { self.peak.as_ref() }
    }

    /// The peak, if the row is `ok`.
    pub fn sound_peak(&self) -> Option<&Point> {
        if self.status == Status::Ok { self.peak.as_ref() } else { None }
    }

    /// The peak's figure in the benchmark's metric.
    pub fn rate(&self) -> Option<f64> {
        self.peak.as_ref()?.value(self.metric)
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.roles.as_ref().is_some_and(|roles| roles.contains(&role))
    }

    /// Whether people count each of its operations as two, in FLOPS.
    pub fn is_float_multiply_add(&self) -> bool {
        let is_product = self.workload.as_deref().is_some_and(|name| name.starts_with("matmul"));
        is_product
            || self.row.as_deref().is_some_and(|row| {
                let is_float = ["fp", "bf", "matrix_f", "matrix_bf", "matrix_tf"]
                    .iter()
                    .any(|start| row.starts_with(start));
                is_float
                    && (row.starts_with("matrix") || row.ends_with("mad") || row.ends_with("fma"))
            })
    }

    /// The opcodes that do its work, the commonest first. Empty if its loop's opcodes were not read.
    pub fn main_opcodes(&self) -> Vec<&str> {
        // An opcode under this share of the commonest only runs the loop.
        const LEAST_SHARE: f64 = 0.1;

        let counts = self.audit.iter().flat_map(|audit| &audit.instructions);
        let mut counts = Vec::from_iter(counts.filter(|(opcode, _)| *opcode != super::UNNAMED));
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let least = counts.first().map_or(0.0, |(_, most)| LEAST_SHARE * f64::from(**most));
        counts
            .iter()
            .filter(|(_, count)| f64::from(**count) >= least)
            .map(|(opcode, _)| opcode.as_str())
            .collect()
    }

    /// Whether it is the rate of one instruction or function.
    pub fn is_instruction(&self) -> bool {
        let is_plain = self.mix.is_none()
            && self.tuned.is_none()
            && (self.workload.is_none() || self.row.is_some());
        is_plain && self.metric.without_clock() == Metric::PerSecond
    }

    pub fn suite(&self) -> &str {
        suite_of(&self.id)
    }

    pub fn noise(&self) -> Option<f64> {
        self.peak.as_ref()?.noise(self.metric)
    }
}

/// The part of an id before its slash.
pub fn suite_of(id: &str) -> &str {
    id.split('/').next().unwrap_or_default()
}

/// The part of an id after its slash.
pub fn name_of(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or_default()
}

/// The peak's figure in one run, both per clock and per second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    pub per_clock: Option<f64>,
    pub per_second: f64,
}

/// Another form of the benchmark, which was tried but did not give the row's figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OtherForm {
    pub form: String,
    pub status: Status,
    pub reason: Option<String>,
    pub peak: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_clocks: Option<f64>,
}

impl From<BenchmarkResult> for OtherForm {
    fn from(row: BenchmarkResult) -> Self {
        Self {
            peak: row.rate(),
            latency_clocks: row.derived.latency_clocks,
            form: row.form.unwrap_or_default(),
            status: row.status,
            reason: row.reason,
        }
    }
}
