//! Sorts the flat keys of a `[[benchmark]]` table into typed groups.
//!
//! This decides what kind of code each form has, refuses keys that belong to another kind, and fills
//! in the keys that a form inherits. The values themselves are checked later.

use super::key_kinds::{
    benchmark_key, code_key, expression_key, has_own_code, job_key, kernel_key,
    key_foreign_to_algorithms, key_foreign_to_expressions, launch_key, loop_key, refuse,
    single_launch_key, step_key, tuning_key, warps_key,
};
use super::text::SuiteText;
use crate::input::{Mistake, Spanned};
use crate::lang::Scalar;
use crate::result::{Derivation, Role};
use crate::suite::axis::Axis;
use crate::suite::benchmark::PORTABLE_FORM;
use crate::suite::count::Count;
use crate::suite::expectation::Expectation;
use crate::suite::file::{
    ArgumentTable, BenchmarkTable, Key, KeyTable, ReferenceTable, Sizes, SuiteFile, WorkTable,
};
use crate::suite::file::{LaunchTable, Options};
use crate::suite::kernel::WrittenQuantity;
use crate::suite::number::Number;
use crate::suite::sweep::Groups;

/// The value of an optional key, with its position in the file.
pub type Given<'a, T> = Option<&'a Spanned<T>>;

pub fn value<T: Clone>(given: Given<'_, T>) -> Option<T> {
    given.map(|spanned| spanned.get_ref().clone())
}

/// The keys and values of a table. A table that is not given has none.
pub fn pairs<T>(table: Given<'_, KeyTable<T>>) -> impl Iterator<Item = (&Spanned<String>, &T)> {
    table.into_iter().flat_map(Spanned::get_ref)
}

pub struct BenchmarkKeys<'a> {
    pub name: &'a Spanned<String>,
    pub description: Given<'a, String>,
    pub row: Given<'a, String>,
    pub options: Given<'a, Options>,
    pub tolerance: Given<'a, f64>,
    pub drift: Given<'a, f64>,
    pub floor: Given<'a, KeyTable<f64>>,
    pub derive: &'a [Derivation],
    pub roles: Given<'a, Vec<Role>>,
    pub axes: BenchmarkAxes<'a>,
    /// The portable form is first, if there is one.
    pub forms: Vec<FormKeys<'a>>,
}

/// The axes that all forms of a benchmark share.
pub struct BenchmarkAxes<'a> {
    pub groups: Given<'a, Groups>,
    pub warps_per_scheduler: Given<'a, Axis>,
    pub warps_up_to: Given<'a, u32>,
    pub suite_defines: &'a KeyTable<Vec<WrittenQuantity>>,
    pub defines: Given<'a, KeyTable<Vec<WrittenQuantity>>>,
    pub problem: Given<'a, KeyTable<Vec<i64>>>,
    pub headline: Given<'a, KeyTable<i64>>,
    pub quick: Given<'a, KeyTable<Vec<i64>>>,
}

pub struct FormKeys<'a> {
    pub name: &'a str,
    /// The `name` of the table that holds the form. For the portable form that is the benchmark.
    pub table_name: &'a Spanned<String>,
    pub requires: &'a [Spanned<String>],
    /// The benchmark's table, and then the form's own.
    pub instructions: [Given<'a, KeyTable<Expectation>>; 2],
    pub may_be_emulated: bool,
    pub spellings: &'a [Spanned<String>],
    pub axes: FormAxes<'a>,
    pub code: CodeKeys<'a>,
}

/// Each is the form's own axis, or else its benchmark's, or else its suite's.
pub struct FormAxes<'a> {
    pub warps: Given<'a, Axis>,
    pub ilp: Given<'a, Axis>,
    pub width: Given<'a, Axis>,
    pub group_size: Given<'a, Axis>,
    /// The form's own, which are added to its benchmark's.
    pub defines: Given<'a, KeyTable<Vec<WrittenQuantity>>>,
    /// The form's own, if it is not the portable one.
    pub headline: Given<'a, KeyTable<i64>>,
}

pub enum CodeKeys<'a> {
    Step(StepKeys<'a>),
    Kernel(KernelKeys<'a>),

    Algorithm(AlgorithmKeys<'a>),
}

pub struct StepKeys<'a> {
    pub text: &'a Spanned<String>,
    /// `None` if the text is an expression.
    pub ops: Given<'a, Count>,
    pub uniform: Given<'a, bool>,
    pub accuracy_ranges: Given<'a, KeyTable<[Number; 2]>>,
    pub ty: Scalar,
    pub other_type: Given<'a, Scalar>,
    pub state: Given<'a, u32>,
    pub packed: Given<'a, bool>,
    pub reference: Given<'a, String>,
    pub preamble: Given<'a, String>,
    pub ranges: Given<'a, KeyTable<[Number; 2]>>,
    pub shape: ShapeKeys<'a>,
}

/// The shape of the kernel that is generated around a step: its loop and the resources it holds.
pub struct ShapeKeys<'a> {
    pub ring: Given<'a, u32>,
    pub unroll: Given<'a, u32>,
    pub weight: Given<'a, u32>,
    pub loop_length: Given<'a, u32>,
    pub local_bytes: Given<'a, u32>,
    pub reqd_work_group_size: Given<'a, u32>,
    pub registers: Given<'a, u32>,
}

pub struct KernelKeys<'a> {
    pub source: &'a Spanned<String>,
    pub kernel_name: &'a Spanned<String>,
    /// Given for a timed loop, and for nothing else.
    pub ops: Given<'a, Count>,
    /// That of `out`, where `arguments` are not given.
    pub ty: Option<Scalar>,
    pub global: Given<'a, Sizes>,
    pub local: Given<'a, Sizes>,
    pub arguments: Given<'a, Vec<ArgumentTable>>,
    /// Empty unless it is a job, whose `buffers` are the `arguments` here.
    pub launches: &'a [LaunchTable],
    pub restrictions: &'a [Spanned<String>],
    pub work: Given<'a, WorkTable>,
    pub expected: Given<'a, String>,
    pub reference_kernel: Given<'a, ReferenceTable>,
    pub absolute_tolerance: Given<'a, f64>,
}

impl KernelKeys<'_> {
    pub fn has_loop(&self) -> bool {
        self.ops.is_some()
    }
}

pub struct AlgorithmKeys<'a> {
    pub name: &'a Spanned<String>,
    pub source: Given<'a, String>,
}

impl<'a> BenchmarkKeys<'a> {
    pub fn new(
        text: &SuiteText,
        suite: &'a SuiteFile,
        table: &'a BenchmarkTable,
    ) -> Result<Self, Mistake> {
        let form_keys = |name, form| FormTables { text, suite, benchmark: table, form }.keys(name);
        let has_portable_form = table.form.is_empty() || has_own_code(table);
        let mut forms =
            Vec::from_iter(has_portable_form.then(|| form_keys(PORTABLE_FORM, table)).transpose()?);
        if !has_portable_form {
            refuse(text, code_key(table), "needs a `step` or a `source` beside it")?;
        }
        text.check_names(table.form.iter().map(|form| &form.name))?;
        for form in &table.form {
            let name = form.name.get_ref();
            let message = "this is the name of the benchmark's own form";
            text.require(name != PORTABLE_FORM, &form.name, message)?;
            text.require(form.form.is_empty(), &form.name, "a form has no forms of its own")?;
            refuse(text, benchmark_key(form), "belongs to the benchmark: move it above the forms")?;
            forms.push(form_keys(name, form)?);
        }
        if let (Some(quick), None) = (&table.quick, &table.workload) {
            return Err(text.mistake(quick, "`quick` belongs to a `workload`"));
        }
        Ok(Self {
            name: &table.name,
            description: table.description.as_ref(),
            row: table.row.as_ref(),
            options: table.options.as_ref(),
            tolerance: table.tolerance.as_ref(),
            drift: table.drift.as_ref(),
            floor: table.floor.as_ref(),
            derive: table.derive.as_ref().map_or(&[], |derivations| derivations.get_ref()),
            roles: table.roles.as_ref(),
            axes: BenchmarkAxes {
                groups: table.groups.as_ref(),
                warps_per_scheduler: table.warps_per_scheduler.as_ref(),
                warps_up_to: table.warps_up_to.as_ref().or(suite.warps_up_to.as_ref()),
                suite_defines: &suite.defines,
                defines: table.defines.as_ref(),
                problem: table.problem.as_ref(),
                headline: table.headline.as_ref(),
                quick: table.quick.as_ref(),
            },
            forms,
        })
    }
}

/// A form's table and those that it inherits from. For the portable form, `form` and `benchmark`
/// are the same table.
struct FormTables<'t, 'a> {
    text: &'t SuiteText,
    suite: &'a SuiteFile,
    benchmark: &'a BenchmarkTable,
    form: &'a BenchmarkTable,
}

impl<'a> FormTables<'_, 'a> {
    fn keys(&self, name: &'a str) -> Result<FormKeys<'a>, Mistake> {
        let Self { suite, benchmark, form, .. } = *self;
        if let Some(launch) = form.launch.first() {
            let is_allowed =
                name == PORTABLE_FORM && form.source.is_some() && form.workload.is_none();
            self.text.require(
                is_allowed,
                &launch.kernel,
                "a launch belongs to a benchmark with a `source`",
            )?;
        }
        if benchmark.launch.is_empty() {
            refuse(
                self.text,
                job_key(form),
                "belongs to a benchmark with `[[benchmark.launch]]` tables; one kernel has `arguments`",
            )?;
        } else {
            refuse(
                self.text,
                single_launch_key(form),
                "belongs in each `[[benchmark.launch]]` of a job",
            )?;
        }
        if !benchmark.is_launched() || benchmark.workload.is_some() {
            refuse(
                self.text,
                launch_key(form),
                "belongs to a benchmark with a `source` and a `global` size",
            )?;
        }
        let code = match (
            &benchmark.workload,
            &form.source,
            form.step.as_ref().or(form.expression.as_ref()),
        ) {
            (Some(name), ..) => CodeKeys::Algorithm(self.algorithm(name)?),
            (None, Some(source), _) => CodeKeys::Kernel(self.kernel(source)?),
            (None, None, _) if benchmark.is_launched() => {
                return Err(self.missing("the `source` of its kernel"));
            }
            (None, None, Some(step)) => CodeKeys::Step(self.step(step)?),
            (None, None, None) => {
                return Err(self.missing(
                    "an `expression`, a `step`, the `source` of a kernel, or a `workload`",
                ));
            }
        };
        // The portable form's table is its benchmark's.
        let own = (name != PORTABLE_FORM).then_some(form);
        Ok(FormKeys {
            name,
            table_name: &form.name,
            requires: &form.requires,
            instructions: [benchmark.instructions.as_ref(), form.instructions.as_ref()],
            may_be_emulated: value(form.may_be_emulated.as_ref()).unwrap_or(false),
            spellings: self
                .inherited(|table| &table.spellings)
                .map_or(&[], |names| names.get_ref()),
            axes: FormAxes {
                warps: self.inherited(|table| &table.warps).or(suite.warps.as_ref()),
                ilp: self.inherited(|table| &table.ilp).or(suite.ilp.as_ref()),
                width: self.inherited(|table| &table.width).or(suite.width.as_ref()),
                group_size: self.inherited(|table| &table.group_size).or(suite.group_size.as_ref()),
                defines: own.and_then(|form| form.defines.as_ref()),
                headline: own.and_then(|form| form.headline.as_ref()),
            },
            code,
        })
    }

    fn step(&self, text: &'a Spanned<String>) -> Result<StepKeys<'a>, Mistake> {
        let form = self.form;
        let is_expression = form.expression.is_some();
        if let Some(expression) = &form.expression {
            refuse(
                self.text,
                key_foreign_to_expressions(form),
                "does not apply to an `expression`",
            )?;
            let message = "an expression has no forms; make each spelling a benchmark of its own";
            self.text.require(self.benchmark.form.is_empty(), expression, message)?;
        } else {
            refuse(self.text, expression_key(form), "belongs to an `expression`")?;
        }
        let ty = value(self.inherited(|table| &table.ty))
            .or(is_expression.then_some(Scalar::Float))
            .ok_or_else(|| self.missing("a `type`, such as \"uint\" or \"float\""))?;
        refuse(
            self.text,
            kernel_key(form),
            "belongs to a kernel from a `source`, not to a `step`",
        )?;
        Ok(StepKeys {
            text,
            ops: if is_expression { None } else { Some(self.ops()?) },
            uniform: self.inherited(|table| &table.uniform),
            accuracy_ranges: form.accuracy_ranges.as_ref(),
            ty,
            other_type: self.inherited(|table| &table.other_type),
            state: self.inherited(|table| &table.state),
            packed: form.packed.as_ref(),
            reference: form.reference.as_ref(),
            preamble: form.preamble.as_ref(),
            ranges: self.inherited(|table| &table.ranges),
            shape: ShapeKeys {
                ring: form.ring.as_ref(),
                unroll: form.unroll.as_ref(),
                weight: self.inherited(|table| &table.weight),
                loop_length: self.inherited(|table| &table.loop_length),
                local_bytes: self.inherited(|table| &table.local_bytes),
                reqd_work_group_size: self.inherited(|table| &table.reqd_work_group_size),
                registers: form.registers.as_ref(),
            },
        })
    }

    fn kernel(&self, source: &'a Spanned<String>) -> Result<KernelKeys<'a>, Mistake> {
        let (text, form) = (self.text, self.form);
        refuse(text, step_key(form), "belongs to a `step`, not to a kernel from a `source`")?;
        if let Some(spellings) = self.inherited(|table| &table.spellings) {
            return Err(text.mistake(spellings, "`spellings` belongs to a `step` or a `workload`; your kernel is built as it is written"));
        }
        // With `global`, the forms are rival sources for one launch, and share its description.
        let global = self.inherited(|table| &table.global);
        let launches = &self.benchmark.launch[..];
        let shared = if self.benchmark.is_launched() { self.benchmark } else { form };
        let arguments =
            form.arguments.as_ref().or(shared.arguments.as_ref()).or(shared.buffers.as_ref());
        let has_loop = match (global, arguments) {
            (_, None) if !launches.is_empty() => {
                return Err(self.missing("the `buffers` that its launches share"));
            }
            _ if !launches.is_empty() => false,
            (None, None) => true,
            (Some(_), None) => return Err(self.missing("`arguments`, in the kernel's order")),
            (_, Some(tables)) => tables.get_ref().iter().any(|table| table.is_only("iterations")),
        };
        if let (false, false, Some(tables)) = (self.benchmark.is_launched(), has_loop, arguments) {
            let message = "the arguments need `{ name = \"iterations\" }`, which sets how long a launch runs; \
                to launch the kernel as it is, give its `global` size";
            return Err(text.mistake(tables, message));
        }
        if self.benchmark.is_launched() {
            refuse(
                text,
                warps_key(form),
                "does not apply beside `global`; give `local` and `defines`",
            )?;
        }
        if has_loop {
            refuse(
                text,
                tuning_key(form),
                "does not apply to a kernel with an `iterations` argument",
            )?;
        } else {
            refuse(
                text,
                loop_key(form),
                "does not apply without an `iterations` argument; give `work` and `defines`",
            )?;
        }
        Ok(KernelKeys {
            source,
            kernel_name: form.kernel.as_ref().or(shared.kernel.as_ref()).unwrap_or(&shared.name),
            ops: if has_loop { Some(self.ops()?) } else { None },
            ty: value(self.inherited(|table| &table.ty)),
            global,
            local: self.inherited(|table| &table.local),
            arguments,
            launches,
            restrictions: self
                .inherited(|table| &table.restrictions)
                .map_or(&[], |list| list.get_ref()),
            work: self.inherited(|table| &table.work),
            expected: form.expected.as_ref().or(shared.expected.as_ref()),
            reference_kernel: self.inherited(|table| &table.reference_kernel),
            absolute_tolerance: self.inherited(|table| &table.absolute_tolerance),
        })
    }

    fn algorithm(&self, name: &'a Spanned<String>) -> Result<AlgorithmKeys<'a>, Mistake> {
        refuse(self.text, key_foreign_to_algorithms(self.form), "does not apply to a `workload`")?;
        Ok(AlgorithmKeys { name, source: self.form.source.as_ref() })
    }

    fn ops(&self) -> Result<&'a Spanned<Count>, Mistake> {
        self.inherited(|table| &table.ops)
            .ok_or_else(|| self.missing("`ops`, the operations in one step or iteration"))
    }

    /// The form's own value of a key, or else its benchmark's.
    fn inherited<T>(&self, key: fn(&BenchmarkTable) -> &Key<T>) -> Given<'a, T> {
        key(self.form).as_ref().or(key(self.benchmark).as_ref())
    }

    fn missing(&self, what: &str) -> Mistake {
        let name = &self.form.name;
        self.text.mistake(name, format!("`{}` needs {what}", name.get_ref()))
    }
}
