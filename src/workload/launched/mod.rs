//! A user's kernel that is launched as its suite says, at each of its tunings.

mod buffers;
mod launch;
mod problem;
mod wanted;

use super::context::Context;
use super::fault::{Fault, Outcome, SourceError};
use super::interface::{LaunchKind, Problem, Workload};
use super::occupancy::{GroupNeeds, Occupancy};
use super::tuning::{KernelPlan, Overrides, Role};
use crate::device::Source;
use crate::hardware::Target;
use crate::kernel::{self, Frame};
use crate::result::{Metric, Params};
use crate::suite::launched::Flaw;
use crate::suite::{Benchmark, Form, LaunchedKernel};
use problem::LaunchedProblem;
use std::rc::Rc;

pub struct LaunchedWorkload<'a> {
    pub benchmark: &'a Benchmark,
    pub form: &'a Form,
    pub kernel: &'a LaunchedKernel,
}

/// The suite has been checked at every tuning, so none is expected here.
impl From<Flaw> for Fault {
    fn from(flaw: Flaw) -> Self {
        Self::mistake_at(flaw.line, flaw.message)
    }
}

impl Workload for LaunchedWorkload<'_> {
    fn metric(&self) -> Metric {
        Metric::Seconds
    }

    fn launch_kind(&self) -> LaunchKind {
        LaunchKind::AsWritten
    }

    fn kernels(&self, _: &Target, _: &Overrides) -> Result<Vec<KernelPlan>, String> {
        let sweep = &self.form.sweep;
        let plan = |tuning: Params| {
            let launch = self.kernel.resolve(&sweep.numbers(&tuning))?;
            let needs = GroupNeeds {
                group_size: launch
                    .grid
                    .group_size()
                    .map(|size| size.try_into().unwrap_or(u32::MAX)),
                local_bytes: launch.local_bytes(),
                ..GroupNeeds::default()
            };
            Ok(KernelPlan::new(tuning, vec![Occupancy { warps: None, needs }], Role::Always))
        };
        let plans =
            self.kernel.tunings(sweep).and_then(|tunings| tunings.into_iter().map(plan).collect());
        plans.map_err(|flaw: Flaw| flaw.message)
    }

    fn source(&self, kernel: &KernelPlan, _: &[KernelPlan], _: &Target, _: Frame) -> Source {
        kernel::launched_program(
            &self.kernel.timed,
            &self.benchmark.options,
            &self.form.sweep,
            &kernel.variant.defines,
        )
    }

    fn support_source(&self) -> Option<Source> {
        Some(launch::empty_source())
    }

    fn kernel_name(&self, _: &KernelPlan) -> String {
        self.kernel.timed.name.text.clone()
    }

    fn locate_error(
        &self,
        _: &KernelPlan,
        log: &str,
        _: Frame,
        _: &dyn Fn(Source) -> Option<String>,
    ) -> SourceError {
        SourceError::in_kernel_file(log, self.kernel.timed.name.line)
    }

    fn load(
        &self,
        context: &Rc<Context>,
        problem: &Params,
        _: usize,
        _: Frame,
    ) -> Outcome<Rc<dyn Problem>> {
        Ok(Rc::new(LaunchedProblem::new(context, self, problem)?))
    }
}
