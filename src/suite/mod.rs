//! Suites: what to measure, as read from TOML and validated.

mod arguments;
mod axis;
mod expectation;
mod file;
mod includes;
mod locate;
mod requirement;
mod step;
mod sweep;
#[cfg(test)]
pub mod tests;
mod validate;
mod whole;
mod workload;

pub use axis::Axis;
pub use expectation::Expectation;
pub use file::SuiteFile;
pub use includes::included_by;
pub use locate::{built_in_text, load_all, probe};
pub use requirement::Requirement;
pub use workload::{WorkloadCode, is_macro};

use crate::input::TextFile;
use crate::lang::Scalar;
use crate::workload::Workload;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const PORTABLE_FORM: &str = "portable";

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub description: Option<String>,
    pub benchmarks: Vec<Benchmark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Benchmark {
    pub id: String,
    pub description: Option<String>,
    /// The row of the vendors' tables that this benchmark measures.
    pub row: Option<String>,
    /// The id of the benchmark whose rate this one is shown as a fraction of.
    pub baseline: Option<String>,
    pub options: String,
    pub tolerance: f64,
    pub drift: Option<f64>,
    pub derive: Vec<Finding>,
    /// By architecture, the least share of the baseline's rate that is not suspect.
    pub floors: BTreeMap<String, f64>,
    /// The portable form is first.
    pub forms: Vec<Form>,
    pub suite_file: TextFile,
    /// A built-in benchmark that does not compile is the driver's fault, not the user's.
    pub is_built_in: bool,
}

/// One way to make a device do the benchmark's operation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    pub name: String,
    pub requires: Vec<Requirement>,
    pub ops: Count,
    pub sweep: Sweep,
    pub code: Code,
    /// By architecture, or `ptx`.
    pub instructions: BTreeMap<String, Expectation>,
}

/// Something more to read off a benchmark's curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Schedulers,
    MostWarps,
    CacheLevels,
    NearPeakSize,
    Slowdown,
}

/// How many work-groups hold a CU's warps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Groups {
    #[default]
    Fewest,
    One,
    Several,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    Step(Step),
    Kernel(WholeKernel),
    Workload(WorkloadCode),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub ty: Scalar,
    pub other_type: Option<Scalar>,
    /// Two halves in a `uint`, for devices that have the instruction but not the type.
    pub packed: bool,
    pub text: Snippet,
    /// What the host evaluates in place of `text`, which may be assembly.
    pub reference: Option<String>,
    pub preamble: Option<Snippet>,
    pub ring: Option<u32>,
    pub unroll: Option<u32>,
    pub weight: u32,
    pub loop_length: Option<u32>,
    /// Local memory that each group holds and does not use.
    pub local_bytes: Option<u32>,
    pub reqd_work_group_size: Option<u32>,
    /// Registers to fill, with values that lie idle during the loop.
    pub registers: Option<u32>,
    pub ranges: BTreeMap<String, [Number; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WholeKernel {
    pub source: TextFile,
    /// The source with the files that it includes written out.
    pub text: String,
    /// Where the compiler looks for any `#include` that is left.
    pub folder: Option<String>,
    pub name: Snippet,
    pub arguments: Vec<Argument>,
    pub expected: Option<Snippet>,
}

impl WholeKernel {
    pub fn may_read_width(&self) -> bool {
        ["WIDTH", "#include"].iter().any(|word| self.text.contains(word))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArgumentKind {
    Iterations,
    Seed,
    Value(Scalar, Number),
    /// Without `elements`, one for each work-item.
    Buffer {
        ty: Scalar,
        elements: Option<u32>,
        fill: Fill,
    },
    Local {
        bytes: u32,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fill {
    Zero,
    Index,
    Random,
}

/// OpenCL C from the suite's file, with the line on which it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number")]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    pub fn bits(self, ty: Scalar) -> u64 {
        match self {
            Self::Integer(number) if !ty.is_float() => number as u64,
            _ => ty.encode(self.as_f64()),
        }
    }
}

/// A number of operations, which may depend on the `-D` axes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an expression such as \"4 * N\"")]
pub enum Count {
    Number(f64),
    Expression(String),
}

/// Values for the compiler's `-D` option.
pub type Defines = BTreeMap<String, i64>;

/// The axes that a suite sets. The planner chooses those that it leaves out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    pub warps: Option<Axis>,
    pub ilp: Option<Axis>,
    pub width: Option<Axis>,
    pub group_size: Option<Axis>,
    pub groups: Groups,
    /// Every count of warps that can be resident, in place of the usual ones.
    pub is_dense: bool,
    pub warps_per_scheduler: Option<Axis>,
    /// Tuning and problem axes alike.
    pub defines: BTreeMap<String, Vec<i64>>,
    /// For each problem axis, the value at which the peak is taken.
    pub headline: Defines,
    /// For a workload, the values that `--quick` keeps of an axis, beside the headline.
    pub quick: BTreeMap<String, Vec<i64>>,
}

impl Sweep {
    pub fn check_size(&self) -> Result<(), String> {
        const MAX_POINTS: usize = 100_000;
        let axes =
            [&self.warps, &self.warps_per_scheduler, &self.ilp, &self.width, &self.group_size];
        let lengths = axes
            .into_iter()
            .flatten()
            .map(|axis| axis.values().len())
            .chain(self.defines.values().map(Vec::len));
        match lengths.fold(1, usize::saturating_mul) {
            ..=MAX_POINTS => Ok(()),
            points => Err(format!("the axes give {points} points, and the limit is {MAX_POINTS}")),
        }
    }

    pub fn define_combinations(&self) -> Vec<Defines> {
        self.defines.iter().fold(vec![Defines::new()], |partial, (name, values)| {
            let with = |defines: &Defines, value: i64| -> Defines {
                defines.clone().into_iter().chain([(name.clone(), value)]).collect()
            };
            partial
                .iter()
                .flat_map(|known| values.iter().map(|value| with(known, *value)))
                .collect()
        })
    }
}

impl Benchmark {
    /// Replaces the values of a problem axis, if it has that axis. The last becomes the headline.
    pub fn set_problem(&mut self, axis: &str, values: &[i64]) -> Result<bool, String> {
        let has_axis = self.forms[0].sweep.headline.contains_key(axis);
        for form in self.forms.iter_mut().filter(|_| has_axis) {
            form.workload()
                .map_or(Ok(()), |workload| workload::check_axis(workload, axis, values))?;
            form.sweep.defines.insert(axis.to_owned(), values.to_vec());
            form.sweep.check_size()?;
            form.sweep.quick.insert(axis.to_owned(), values.to_vec());
            form.sweep.headline.extend(values.last().map(|last| (axis.to_owned(), *last)));
        }
        Ok(has_axis)
    }
}

impl Form {
    pub fn step(&self) -> Option<&Step> {
        match &self.code {
            Code::Step(step) => Some(step),
            _ => None,
        }
    }

    pub fn workload(&self) -> Option<&'static Workload> {
        match &self.code {
            Code::Workload(code) => Some(code.workload()),
            _ => None,
        }
    }

    pub fn expects(&self, architecture: &str) -> Option<&Expectation> {
        self.instructions.get(architecture)
    }

    /// Whether the form is written for certain hardware, and so is preferred there.
    pub fn is_specific(&self) -> bool {
        self.requires.iter().any(Requirement::names_hardware)
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Expression(text) => text.fmt(formatter),
        }
    }
}
