//! A whole result: one device, and the benchmarks that were measured on it.

use super::SpellingChoice;
use super::benchmark::{BenchmarkResult, Status};
use super::role::Role;
use super::sustained::Energy;
use super::tuning::UnfinishedTunings;
use crate::hardware::DeviceInfo;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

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
    /// Remarks on the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Until the run is complete, the ids of all that it was asked to measure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub planned: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<UnfinishedTunings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<Energy>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<SpellingChoice>,
    pub device: DeviceInfo,
    pub benchmarks: Vec<BenchmarkResult>,
}

impl ResultFile {
    pub fn new(origin: Origin, device: DeviceInfo) -> Self {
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
            notes: Vec::new(),
            planned: Vec::new(),
            unfinished: None,
            energy: None,
            spellings: Vec::new(),
            device,
            benchmarks: Vec::new(),
        }
    }

    pub fn find(&self, id: &str) -> Option<&BenchmarkResult> {
        self.benchmarks.iter().find(|benchmark| benchmark.id == id)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &BenchmarkResult> {
        self.benchmarks.iter().filter(move |row| row.has_role(role))
    }

    /// The row's figure divided by that of the row which it names as its baseline. `None` unless
    /// both rows are `ok` and have the same metric.
    pub fn ratio_to_baseline(&self, row: &BenchmarkResult) -> Option<f64> {
        let baseline = self.find(row.baseline.as_ref()?)?;
        let are_ok = row.status == Status::Ok && baseline.status == Status::Ok;
        (are_ok && row.metric == baseline.metric).then_some(row.rate()? / baseline.rate()?)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    Run,
    Clpeak,
    /// The vendor's tables. No result file has this.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    Vendor,
}

impl Origin {
    /// What marks the figures of a card that gpubench knows by name.
    pub fn known_as(self) -> &'static str {
        match self {
            Self::Run => "ours",
            Self::Clpeak => "clpeak",
            Self::Vendor => "vendor",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::{Metric, Point};

    #[test]
    fn a_ratio_to_the_baseline_needs_two_ok_rows_of_one_metric() {
        let row = |id: &str, rate: f64| BenchmarkResult {
            id: id.into(),
            baseline: Some("int/add".into()),
            peak: Some(Point {
                ops_per_clock_per_cu: Some(rate),
                ops_per_second: Some(rate),
                ..Point::default()
            }),
            ..BenchmarkResult::default()
        };
        let mut result = ResultFile::new(Origin::Run, DeviceInfo::new(&Default::default()));
        let mul = row("int/mul", 16.0);
        assert_eq!(result.ratio_to_baseline(&mul), None);
        result.benchmarks.push(row("int/add", 64.0));
        assert_eq!(result.ratio_to_baseline(&mul), Some(0.25));
        let suspect = BenchmarkResult { status: Status::Suspect, ..mul.clone() };
        let per_second = BenchmarkResult { metric: Metric::PerSecond, ..mul.clone() };
        assert_eq!([suspect, per_second].map(|row| result.ratio_to_baseline(&row)), [None; 2]);
        result.benchmarks[0].status = Status::Failed;
        assert_eq!(result.ratio_to_baseline(&mul), None);
    }
}
