//! A suite, its benchmarks and their forms.

use super::algorithm_code::AlgorithmCode;
use super::algorithms::Algorithm;
use super::count::Count;
use super::expectation::Expectation;
use super::launched::LaunchedKernel;
use super::requirement::Requirement;
use super::step::Step;
use super::sweep::Sweep;
use super::whole::WholeKernel;
use crate::input::TextFile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The name of the form that a benchmark's own keys describe.
pub const PORTABLE_FORM: &str = "portable";

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub description: Option<String>,
    pub benchmarks: Vec<Benchmark>,
    /// Keys that are accepted but have no effect, each rendered with its line.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Benchmark {
    pub id: String,
    pub description: Option<String>,
    /// The row of the vendors' tables that this benchmark measures.
    pub row: Option<String>,
    /// The id of the benchmark whose rate this one is shown as a fraction of.
    pub baseline: Option<String>,
    /// Options for the OpenCL compiler.
    pub options: String,
    /// The relative error that floats may have, beyond what OpenCL allows.
    pub tolerance: f64,
    /// The fraction by which the result is known to move from one run to the next.
    pub drift: Option<f64>,
    pub derive: Vec<Finding>,
    /// The ids of the two benchmarks whose steps this one runs together.
    pub mix: Option<[String; 2]>,
    /// For each architecture, a fraction of the baseline's rate. A slower result is suspect.
    pub floors: BTreeMap<String, f64>,
    /// The portable form is first, if there is one.
    pub forms: Vec<Form>,
    /// For showing errors at their line. It is empty in a benchmark that was deserialised.
    #[serde(skip)]
    pub suite_file: Arc<TextFile>,
    /// Whether it ships with gpubench. If such a benchmark does not compile, the driver is at fault
    /// and not the user.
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
    /// The instructions that one operation should compile to, for each architecture or for `ptx`.
    pub instructions: BTreeMap<String, Expectation>,
    /// Whether its one operation may take several instructions, so that its row must say so.
    pub may_be_emulated: bool,
}

/// A further figure to derive from a benchmark's measured points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Schedulers,
    MostWarps,
    CacheLevels,
    NearPeakSize,
    Slowdown,
    Ridge,
    InstructionCaches,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    Step(Step),
    Kernel(WholeKernel),
    Launched(Box<LaunchedKernel>),
    Algorithm(AlgorithmCode),
}

impl Benchmark {
    /// Replaces the values of a problem axis, and makes the last of them the headline. It returns
    /// false if the benchmark has no such axis.
    pub fn set_problem(&mut self, axis: &str, values: &[i64]) -> Result<bool, String> {
        let has_axis = self.forms[0].sweep.headline.contains_key(axis);
        for form in self.forms.iter_mut().filter(|_| has_axis) {
            if let Some(algorithm) = form.algorithm() {
                algorithm.check_axis(axis, values)?;
            }
            form.sweep.defines.insert(axis.to_owned(), values.to_vec());
            form.sweep.quick.insert(axis.to_owned(), values.to_vec());
            form.sweep.headline.extend(values.last().map(|last| (axis.to_owned(), *last)));
            match form.launched() {
                Some(kernel) => kernel.check(&form.sweep).map_err(|flaw| flaw.message)?,
                None => form.sweep.check_size()?,
            }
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

    pub fn launched(&self) -> Option<&LaunchedKernel> {
        match &self.code {
            Code::Launched(kernel) => Some(kernel),
            _ => None,
        }
    }

    pub fn algorithm(&self) -> Option<&'static Algorithm> {
        match &self.code {
            Code::Algorithm(code) => Some(code.algorithm()),
            _ => None,
        }
    }

    /// Whether a run reads the machine code of its peak.
    pub fn is_audited(&self) -> bool {
        self.step().is_some() || (self.algorithm().is_some() && !self.instructions.is_empty())
    }

    pub fn expects(&self, architecture: &str) -> Option<&Expectation> {
        self.instructions.get(architecture)
    }

    /// Whether it is written for the hardware alone, so that no portable form is measured beside it. One
    /// that works round a driver is not: its user also wants to know what the plain spelling costs.
    pub fn replaces_portable(&self) -> bool {
        self.is_specific() && !self.requires.iter().any(Requirement::names_driver)
    }

    /// Whether the form is written for certain hardware or a certain driver, and so is tried first there.
    pub fn is_specific(&self) -> bool {
        self.requires.iter().any(Requirement::names_hardware)
    }
}
