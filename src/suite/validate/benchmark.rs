//! Validates one benchmark and its forms.

use super::keys::{BenchmarkKeys, CodeKeys, FormKeys, pairs, value};
use super::text::SuiteText;
use super::{algorithm, architectures, expression, kernel, step, sweep};
use crate::suite::spelled_operations;

use crate::input::{Mistake, Spanned};
use crate::lang::Scalar;
use crate::suite::benchmark::{Benchmark, Code, Form};
use crate::suite::count::Count;
use crate::suite::file::SuiteFile;
use crate::suite::folder::SuiteFolder;
use crate::suite::kernel::MAX_SEARCH_OF_A_SUITE;
use crate::suite::kernel_files::KernelFiles;
use crate::suite::requirement::Requirement;
use crate::suite::sweep::Axes;

/// What the benchmarks of one suite share while they are validated.
pub struct Validator<'a> {
    text: &'a SuiteText,
    suite: &'a SuiteFile,
    folder: &'a SuiteFolder,
    kernel_files: KernelFiles<'a>,
    /// What is left of `MAX_SEARCH_OF_A_SUITE`.
    search_left: usize,
}

impl<'a> Validator<'a> {
    pub fn new(text: &'a SuiteText, suite: &'a SuiteFile, folder: &'a SuiteFolder) -> Self {
        Self {
            text,
            suite,
            folder,
            kernel_files: KernelFiles::new(folder),
            search_left: MAX_SEARCH_OF_A_SUITE,
        }
    }

    pub fn benchmark(&mut self, keys: &BenchmarkKeys<'_>) -> Result<Benchmark, Mistake> {
        let (text, suite) = (self.text, self.suite);
        if let Some(tolerance) = keys.tolerance {
            let message = "the tolerance is a relative error from 0 to 0.1";
            text.require((0.0..=0.1).contains(tolerance.get_ref()), tolerance, message)?;
        }
        if let Some(drift) = keys.drift {
            let message = "the drift is a fraction from 0 to 1";
            text.require((0.0..=1.0).contains(drift.get_ref()), drift, message)?;
        }
        let mut forms: Vec<Form> =
            keys.forms.iter().map(|form| self.form(form, keys)).collect::<Result<_, _>>()?;
        if forms[0].expression().is_some() {
            forms = expression::forms(forms.remove(0));
        }
        let id = |name: &Spanned<String>| format!("{}/{}", suite.name.get_ref(), name.get_ref());

        Ok(Benchmark {
            id: id(keys.name),
            description: value(keys.description),
            row: value(keys.row),
            baseline: suite.baseline.as_ref().map(id),
            options: self.options(keys.options.and_then(|given| given.get_ref().fixed())),
            tolerance: value(keys.tolerance).unwrap_or(0.0),
            drift: value(keys.drift),
            derive: keys.derive.to_vec(),
            roles: value(keys.roles).unwrap_or_default(),
            mix: None,
            floors: architectures::validate(text, pairs(keys.floor))?,
            is_built_in: matches!(self.folder, SuiteFolder::BuiltIn),
            forms,
            suite_file: text.file.clone(),
        })
    }

    /// The suite's options for the compiler, and then these.
    fn options<'o>(&self, own: impl IntoIterator<Item = &'o String>) -> String {
        Vec::from_iter(self.suite.options.iter().cloned().chain(own.into_iter().cloned())).join(" ")
    }

    fn form(
        &mut self,
        form: &FormKeys<'_>,
        benchmark: &BenchmarkKeys<'_>,
    ) -> Result<Form, Mistake> {
        let text = self.text;
        let options =
            self.options(benchmark.options.into_iter().flat_map(|given| given.get_ref().all()));
        let sweep_for = |algorithm| sweep::validate(text, form, benchmark, algorithm);
        let (code, ops, sweep, implied_requirements) = match &form.code {
            CodeKeys::Step(keys) => {
                let step = step::validate(text, keys, form.table_name)?;
                let sweep = sweep_for(None)?;
                let implied = step.implied_requirements().collect();
                (Code::Step(step.into()), ops(text, keys.ops, &sweep)?, sweep, implied)
            }
            CodeKeys::Kernel(keys) => {
                let sweep = sweep_for(None)?;
                let kernel = kernel::validate(
                    text,
                    keys,
                    (&sweep, &options),
                    self.folder,
                    &mut self.kernel_files,
                    &mut self.search_left,
                )?;
                let ops = ops(text, keys.ops, &sweep)?;
                // A buffer of halves needs no extension, since `vload_half` reads it.
                let has_doubles =
                    kernel.buffers().any(|(_, buffer)| buffer.ty.scalar == Scalar::Double);
                let ty = if has_doubles {
                    Some(Scalar::Double)
                } else if keys.has_loop() {
                    keys.ty
                } else {
                    None
                };
                let images = kernel
                    .buffers()
                    .any(|(_, buffer)| buffer.image.is_some())
                    .then(Requirement::images);
                let implied = ty
                    .and_then(Scalar::extension)
                    .map(Requirement::extension)
                    .into_iter()
                    .chain(images);
                (Code::Kernel(Box::new(kernel)), ops, sweep, Vec::from_iter(implied))
            }
            CodeKeys::Algorithm(keys) => {
                let code = algorithm::validate(
                    text,
                    keys,
                    form.table_name,
                    &options,
                    &mut self.kernel_files,
                )?;
                let sweep = sweep_for(Some(code.algorithm()))?;
                (Code::Algorithm(code), Count::Number(1.0), sweep, Vec::new())
            }
        };
        let written_requirements = form.requires.iter().map(|written| {
            Requirement::parse(written.get_ref()).map_err(|why| text.mistake(written, why))
        });
        let requires = written_requirements.chain(implied_requirements.into_iter().map(Ok));
        let instructions = form.instructions.into_iter().flat_map(pairs);
        Ok(Form {
            name: form.name.to_owned(),
            requires: requires.collect::<Result<_, _>>()?,
            instructions: architectures::validate(text, instructions)?,
            may_be_emulated: form.may_be_emulated,
            spellings: spellings(text, form.spellings, &code)?,
            ops,
            sweep,
            code,
        })
    }
}

/// `ops` must have a valid value for every combination of the named axes.
fn ops(text: &SuiteText, ops: Option<&Spanned<Count>>, sweep: &Axes) -> Result<Count, Mistake> {
    let Some(ops) = ops else { return Ok(Count::Number(1.0)) };
    for defines in sweep.define_combinations() {
        ops.get_ref().evaluate(&defines).map_err(|why| text.mistake(ops, why))?;
    }
    Ok(ops.get_ref().clone())
}

/// A form keeps only the operations that its code uses, since one in assembly has no use for another spelling.
fn spellings(
    text: &SuiteText,
    names: &[Spanned<String>],
    code: &Code,
) -> Result<Vec<String>, Mistake> {
    let mut used = Vec::new();
    for name in names {
        let Some(operation) =
            spelled_operations().iter().find(|known| known.name == *name.get_ref())
        else {
            let known =
                Vec::from_iter(spelled_operations().iter().map(|known| known.name.as_str()));
            return Err(text.mistake(
                name,
                format!("the operations with several spellings are {}", known.join(", ")),
            ));
        };
        let is_used = match code {
            Code::Step(step) => step.calls().contains_key(&operation.word),
            Code::Algorithm(algorithm) => algorithm.file.with_headers.contains(&operation.word),
            Code::Kernel(_) => false,
        };
        if is_used {
            used.push(operation.name.clone());
        }
    }
    Ok(used)
}
