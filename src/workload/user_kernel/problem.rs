//! One problem of a user's kernel: its buffers and its right outputs, which its tunings share.

use super::KernelWorkload;
use super::buffers::Buffers;
use super::launches::{Job, Launches};
use super::timed_loop::TimedLoop;
use super::tuned::TunedLaunches;
use super::wanted::{Tolerance, Wanted};
use crate::build::BuildError;
use crate::device::{Program, Signature, Source};
use crate::kernel::tuning_program;
use crate::lang::{self, Unsupported, Value};
use crate::result::FindingKind;
use crate::result::Params;
use crate::suite::kernel::BufferShape;
use crate::suite::kernel::{ExpectedOutput, LoopShape, ResolvedLaunch};
use crate::suite::{Axes, Count, KernelCall, UserKernel};
use crate::workload::context::Context;
use crate::workload::fault::{Fault, Outcome, SourceError, SourceFile};
use crate::workload::interface::{Launchable, Problem};
use crate::workload::tuning::KernelPlan;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// The error says why an output cannot be checked.
pub type Check = Result<Rc<Wanted>, Unsupported>;

/// As in `Statements`.
type Constants = Vec<Vec<Value>>;
/// What the outcome of statements depends on: their constants, and the shapes of the buffers that they name.
type Inputs = (Constants, Vec<BufferShape>);

pub struct KernelProblem {
    pub context: Rc<Context>,
    pub declared: UserKernel,
    pub sweep: Axes,
    pub tolerance: Tolerance,
    /// Of a timed loop: the operations in one iteration, and the most work-items that are planned.
    pub ops: Count,
    pub work_items: usize,
    /// Made anew for a tuning that needs other lengths.
    buffers: RefCell<Option<Rc<Buffers>>>,
    /// By the buffer's number, from a file or from the reference kernel.
    fixed: HashMap<usize, Rc<Wanted>>,
    /// By the name of each output that nothing else checks, what the first tuning gave, and how far the others may lie from it.
    pub first_outputs: RefCell<HashMap<String, (Wanted, Tolerance)>>,
    /// From statements, for the last inputs that they were given.
    computed: RefCell<HashMap<usize, (Inputs, Check)>>,
}

impl KernelProblem {
    pub fn new(
        context: &Rc<Context>,
        workload: &KernelWorkload<'_>,
        params: &Params,
        work_items: usize,
    ) -> Outcome<Self> {
        let KernelWorkload { benchmark, form, kernel } = workload;
        let mut problem = Self {
            context: context.clone(),
            declared: (*kernel).clone(),
            sweep: form.sweep.clone(),
            tolerance: Tolerance {
                relative: benchmark.tolerance,
                absolute: kernel.absolute_tolerance,
                steps: 0,
            },
            ops: form.ops.clone(),
            work_items,
            buffers: RefCell::default(),
            fixed: HashMap::new(),
            first_outputs: RefCell::default(),
            computed: RefCell::default(),
        };
        for (number, (_, buffer)) in kernel.buffers().enumerate() {
            if let Some(ExpectedOutput::File(file)) = &buffer.expected {
                let contents = file.read().map_err(|error| {
                    Fault::mistake(format!("cannot read {}: {error}", file.name))
                })?;
                problem.fixed.insert(number, Rc::new(Wanted::exactly(contents, &file.name)));
            }
        }
        if let Some(reference) = &kernel.reference {
            let first = kernel
                .tunings(&form.sweep)?
                .into_iter()
                .find(|tuning| form.sweep.problem_of(tuning) == *params);
            let ran = problem.run_reference(
                reference,
                &benchmark.options,
                &first.expect("a problem has a tuning"),
            );
            ran.map_err(|fault| fault.during("in the reference kernel"))?;
        }
        Ok(problem)
    }

    fn run_reference(&mut self, reference: &KernelCall, options: &str, tuning: &Params) -> Outcome {
        let axes = self.sweep.numbers(tuning);
        let launch = self.declared.resolve(&axes)?;
        let buffers = self.buffers_for(&launch)?;
        let source =
            Arc::new(tuning_program(reference, options, &self.sweep, tuning, &self.context.target));
        let program = self.context.loader.program(&source).map_err(|error| match error {
            BuildError::Refused(log) => {
                let mut error = SourceError::in_kernel_file(&log, reference.main().name.line);
                if let SourceFile::Kernel = error.file {
                    error.file = SourceFile::Reference;
                }
                Fault { source_error: Some(error.clone()), ..Fault::mistake(error.message) }
            }
            other => Fault::new(FindingKind::BuildFailed, other.to_string()),
        })?;
        let schedule = reference.schedule(&axes, LoopShape::default(), &launch.bindings)?;
        let job = Job {
            declared: &self.declared,
            call: reference,
            schedule: &schedule,
            bindings: &launch.bindings,
        };
        let launches =
            Launches::new(&self.context, &job, &*program, &self.signatures(&source), &buffers)?;
        let count = buffers.on_device.len();
        buffers.restore(&vec![false; count])?;
        (0..count).for_each(|number| buffers.mark(number, true));
        launches.run()?;
        buffers.check_bounds(&self.declared, &buffers.lengths())?;
        for (number, (_, buffer)) in self.declared.buffers().enumerate() {
            if buffer.is_output && buffer.expected.is_none() {
                let contents = lang::HostBuffer {
                    ty: buffer.ty,
                    bytes: buffers.download(launches.places[number])?,
                };
                self.fixed
                    .insert(number, Rc::new(Wanted::exactly(contents, "the reference kernel")));
            }
        }
        Ok(())
    }

    pub fn buffers_for(&self, launch: &ResolvedLaunch) -> Outcome<Rc<Buffers>> {
        let shapes = launch.shapes();
        // The old ones go first, so that both need not fit.
        let buffers = match self.buffers.take().filter(|buffers| buffers.shapes == shapes) {
            Some(buffers) => buffers,
            None => Rc::new(Buffers::new(&self.context, &self.declared, shapes)?),
        };
        self.buffers.replace(Some(buffers.clone()));
        Ok(buffers)
    }

    fn signatures(&self, source: &Arc<Source>) -> Vec<Signature> {
        self.context
            .loader
            .binary(source)
            .map(|binary| binary.signatures.clone())
            .unwrap_or_default()
    }

    /// The timed launches, with all their arguments. `source` is that of `program`.
    pub fn launches(
        &self,
        program: &dyn Program,
        source: &Arc<Source>,
        launch: &ResolvedLaunch,
        buffers: &Buffers,
    ) -> Outcome<Launches> {
        let job = Job {
            declared: &self.declared,
            call: &self.declared.timed,
            schedule: &launch.schedule,
            bindings: &launch.bindings,
        };

        Launches::new(&self.context, &job, program, &self.signatures(source), buffers)
    }

    /// For each buffer that is an output.
    pub fn checks(
        &self,
        axes: &Params,
        launch: &ResolvedLaunch,
        buffers: &Buffers,
    ) -> Vec<Option<Check>> {
        let outputs = self.declared.buffers().enumerate().map(|(number, (index, buffer))| {
            let name = &self.declared.arguments[index].name;
            buffer.is_output.then(|| match (&buffer.expected, self.fixed.get(&number)) {
                (_, Some(wanted)) => Ok(wanted.clone()),
                (Some(ExpectedOutput::Statements(text)), _) => {
                    let statements =
                        self.declared.parse_expected(&text.text, buffer.ty.scalar, axes, launch)?;
                    let shapes =
                        self.declared.buffers().zip(&buffers.shapes).filter(|((other, _), _)| {
                            *other == index
                                || text.text.contains(&self.declared.arguments[*other].name)
                        });
                    let inputs = (
                        statements.constants.clone(),
                        Vec::from_iter(shapes.map(|(_, shape)| shape.clone())),
                    );
                    let mut computed = self.computed.borrow_mut();
                    if computed.get(&number).is_none_or(|(known, _)| *known != inputs) {
                        let wanted = Wanted::compute(
                            &statements,
                            &buffers.first_contents,
                            number,
                            0..buffers.first_contents[number].elements(),
                        );
                        let wanted = wanted.map_err(|why| cannot_evaluate(name, &why));
                        computed.insert(number, (inputs, wanted.map(Rc::new)));
                    }
                    computed[&number].1.clone()
                }
                _ => Err(format!(
                    "`{name}` has no `expected`, and no other kernel is its `reference_kernel`"
                )),
            })
        });
        outputs.collect()
    }
}

impl Problem for KernelProblem {
    fn bind(
        self: Rc<Self>,
        program: Rc<dyn Program>,
        _: &str,
        plan: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        Ok(if self.declared.has_loop() {
            Box::new(TimedLoop::new(self, program, plan)?)
        } else {
            Box::new(TunedLaunches::new(self, &*program, plan)?)
        })
    }
}

pub fn cannot_evaluate(name: &str, why: &str) -> Unsupported {
    format!("the host cannot evaluate `expected` for `{name}`, as {why}")
}
