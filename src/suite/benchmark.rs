//! A suite, its benchmarks and their forms.

use super::algorithm_code::AlgorithmCode;
use super::algorithms::Algorithm;
use super::count::Count;
use super::expectation::Expectation;
use super::expression::Expression;
use super::kernel::MAX_SEARCH_OF_A_SUITE;
use super::kernel::UserKernel;
use super::requirement::Requirement;
use super::step::Step;
use super::sweep::Axes;

use crate::input::TextFile;
use crate::result::{Derivation, Role};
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
    pub derive: Vec<Derivation>,
    pub roles: Vec<Role>,
    /// The ids of the two benchmarks whose steps this one runs together.
    pub mix: Option<[String; 2]>,
    /// For each architecture, a fraction of the baseline's rate. A slower result is suspect.
    pub floors: BTreeMap<String, f64>,
    /// The portable form is first, if there is one.
    pub forms: Vec<Form>,
    /// For showing errors at their line. It is empty in a benchmark that was deserialised.
    #[serde(skip)]
    pub suite_file: Arc<TextFile>,
    /// Whether it was read from inside the executable. If such a benchmark does not compile, the driver is at fault
    /// and not the user.
    pub is_built_in: bool,
}

/// One way to make a device do the benchmark's operation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    pub name: String,
    pub requires: Vec<Requirement>,
    pub ops: Count,
    pub sweep: Axes,
    pub code: Code,
    /// The instructions that one operation should compile to, for each architecture or for `ptx`.
    pub instructions: BTreeMap<String, Expectation>,
    /// Whether its one operation may take several instructions, so that its row must say so.
    pub may_be_emulated: bool,
    /// The operations in its code that are to be written in the fastest way that a run finds.
    pub spellings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Code {
    Step(Box<Step>),
    Kernel(Box<UserKernel>),
    Algorithm(AlgorithmCode),
}

impl Benchmark {
    pub fn form_index(&self, name: &str) -> Option<usize> {
        self.forms.iter().position(|form| form.name == name)
    }

    /// Whether its rows are read as the rates of the hardware's instructions. That holds for a copy
    /// of a built-in suite too. Any other step is taken to ask what its own code costs.
    pub fn stands_for_hardware(&self) -> bool {
        self.row.is_some() || self.is_of_built_in_suite()
    }

    /// Whether its suite has the name of a built-in one, wherever it was read from.
    pub fn is_of_built_in_suite(&self) -> bool {
        super::is_built_in(crate::result::suite_of(&self.id))
    }

    /// Replaces the values of a problem axis, and makes the last of them the headline. It returns
    /// false if the benchmark has no such axis.
    pub fn set_problem(&mut self, axis: &str, values: &[i64]) -> Result<bool, String> {
        if !self.forms[0].sweep.headline.contains_key(axis) {
            return Ok(false);
        }
        for form in &mut self.forms {
            if let Some(algorithm) = form.algorithm() {
                algorithm.check_axis(axis, values)?;
            }
            form.sweep.defines.insert(axis.to_owned(), values.to_vec());
            form.sweep.quick.insert(axis.to_owned(), values.to_vec());
            form.sweep.headline.extend(values.last().map(|last| (axis.to_owned(), *last)));
            if form.tuned_kernel().is_none() {
                form.sweep.check_size()?;
            }
            if let Code::Kernel(kernel) = &form.code {
                kernel
                    .check(&form.sweep, &mut { MAX_SEARCH_OF_A_SUITE })
                    .map_err(|error| error.message)?;
            }
        }
        Ok(true)
    }
}

impl Form {
    pub fn step(&self) -> Option<&Step> {
        match &self.code {
            Code::Step(step) => Some(step),
            _ => None,
        }
    }

    pub fn expression(&self) -> Option<&Expression> {
        self.step()?.expression.as_ref()
    }

    /// A user's kernel that has no timed loop, and so is timed at each of its tunings.
    pub fn tuned_kernel(&self) -> Option<&UserKernel> {
        match &self.code {
            Code::Kernel(kernel) if !kernel.has_loop() => Some(kernel),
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
