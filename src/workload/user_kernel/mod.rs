//! A user's kernel: a timed loop, or one or several launches at each of its tunings.

mod buffers;
mod launches;
mod mismatch;
mod problem;
mod signature;
mod timed_loop;
mod tuned;
mod wanted;

use super::context::Context;
use super::fault::{Fault, Outcome, SourceError};
use super::interface::{LaunchKind, Problem, Workload};
use super::occupancy::{GroupNeeds, Occupancy};
use super::tuning::{KernelPlan, Overrides, Priority, sweep_warps, values};
use crate::device::Source;
use crate::hardware::Target;
use crate::kernel::{self, Frame};
use crate::result::{Metric, Params, Point};
use crate::suite::kernel::LineError;
use crate::suite::{Benchmark, Form, UserKernel};
use problem::KernelProblem;
use std::rc::Rc;

pub struct KernelWorkload<'a> {
    pub benchmark: &'a Benchmark,
    pub form: &'a Form,
    pub kernel: &'a UserKernel,
}

/// The suite has been checked at every tuning, so none is expected here.
impl From<LineError> for Fault {
    fn from(error: LineError) -> Self {
        Self::mistake_at(error.line, error.message)
    }
}

impl Workload for KernelWorkload<'_> {
    fn metric(&self) -> Metric {
        if self.kernel.has_loop() { Metric::PerClock } else { Metric::Seconds }
    }

    fn launch_kind(&self) -> LaunchKind {
        if self.kernel.has_loop() { LaunchKind::Loop } else { LaunchKind::Tuned }
    }

    fn kernels(&self, target: &Target, overrides: &Overrides) -> Result<Vec<KernelPlan>, String> {
        let (sweep, mut plans) = (&self.form.sweep, Vec::new());
        for tuning in self.kernel.tunings(sweep).map_err(|error| error.message)? {
            let launch =
                self.kernel.resolve(&sweep.numbers(&tuning)).map_err(|error| error.message)?;
            let mut needs =
                GroupNeeds { local_bytes: launch.local_bytes(), ..GroupNeeds::default() };
            let occupancies = if self.kernel.timed.main().global.is_some() {
                needs.group_size =
                    launch.grid().group_size().map(|size| size.try_into().unwrap_or(u32::MAX));
                vec![Occupancy { warps: None, needs }]
            } else {
                sweep_warps(self.form, target, overrides, needs)
            };
            let plan = KernelPlan::new(tuning, occupancies, Priority::Always);
            if self.kernel.has_loop() {
                self.form.ops.evaluate(&plan.variant.defines)?;
                let widths = values(&sweep.width).unwrap_or(vec![1]);
                plans.extend(widths.into_iter().map(|width| plan.clone().with_shape(width, 1)));
            } else {
                plans.push(plan);
            }
        }
        Ok(plans)
    }

    fn source(&self, kernel: &KernelPlan, _: &[KernelPlan], target: &Target, _: Frame) -> Source {
        let mut macros = kernel.variant.defines.clone();
        if self.kernel.has_loop() {
            macros.insert("WIDTH".into(), kernel.variant.width.into());
        }
        kernel::tuning_program(
            &self.kernel.timed,
            &self.benchmark.options,
            &self.form.sweep,
            &macros,
            target,
        )
    }

    fn notes(&self, peak: Option<&Point>) -> Vec<String> {
        let mut notes = self.kernel.notes.clone();
        if self.kernel.has_loop() && peak.is_some() {
            notes.push("nothing confirms its `ops`, so an operation that the compiler has removed still counts; a `step` is checked for that".into());
        }
        if self.kernel.has_loop()
            && !self.kernel.timed.may_read_width
            && let Some(width @ 2..) = peak.and_then(|peak| peak.param("width"))
        {
            notes.push(format!(
                "its `ops` count {width} times, for `width`, though the kernel never uses WIDTH"
            ));
        }
        notes
    }

    fn support_source(&self, _: &Target) -> Option<Source> {
        (!self.kernel.has_loop()).then(tuned::empty_source)
    }

    fn kernel_name(&self, _: &KernelPlan) -> String {
        self.kernel.timed.main().name.text.clone()
    }

    fn locate_error(
        &self,
        _: &KernelPlan,
        log: &str,
        _: Frame,
        _: &dyn Fn(Source) -> Option<String>,
    ) -> SourceError {
        SourceError::in_kernel_file(log, self.kernel.timed.main().name.line)
    }

    fn load(
        &self,
        context: &Rc<Context>,
        problem: &Params,
        work_items: usize,
        _: Frame,
    ) -> Outcome<Rc<dyn Problem>> {
        Ok(Rc::new(KernelProblem::new(context, self, problem, work_items)?))
    }
}
