//! A form on a real device.

use super::step::StepSubject;
use super::whole::WholeSubject;
use super::{Candidate, Subject};
use crate::device::Program;
use crate::kernel::{self, Layout};
use crate::measure::compiler::Compiler;
use crate::measure::plan::KernelPlan;
use crate::measure::{Fault, LaunchLimit, Programs};
use crate::suite::{Benchmark, Code};

pub struct DeviceCandidate<'a> {
    pub compiler: &'a Compiler,
    pub programs: Programs<'a>,
    pub launch_limit: LaunchLimit,
}

impl DeviceCandidate<'_> {
    fn subject(
        &self,
        kernel: &KernelPlan,
        layout: Option<&Layout>,
    ) -> Result<Box<dyn Subject>, Fault> {
        let Programs { benchmark, plan, frame } = self.programs;
        let text = self.programs.of(kernel);
        let program = self.programs.build(self.compiler, kernel)?;
        let ops = plan.form.ops.evaluate(&kernel.variant.defines).map_err(Fault::failed)?;
        let built = Built {
            queue: self.compiler.queue.clone(),
            program,
            hash: text.hash(),
            ops,
            benchmark,
            launch_limit: self.launch_limit,
        };
        Ok(match (&plan.form.code, layout) {
            (Code::Step(step), Some(layout)) => {
                let name = kernel::kernel_name(benchmark, plan.form, layout);
                Box::new(StepSubject::new(built, &name, step, layout, frame)?)
            }
            (Code::Kernel(whole), _) => Box::new(WholeSubject::new(built, whole, &kernel.variant)?),
            _ => unreachable!("the planner lays out every step, and a workload has its own sweep"),
        })
    }
}

/// What both kinds of subject are made from.
pub struct Built<'a> {
    pub queue: crate::device::Queue,
    pub program: Program,
    pub hash: String,
    /// The suite's `ops`.
    pub ops: f64,
    pub launch_limit: LaunchLimit,
    pub benchmark: &'a Benchmark,
}

impl Candidate for DeviceCandidate<'_> {
    fn load(&self, kernel: &KernelPlan) -> Result<Box<dyn Subject>, Fault> {
        self.subject(kernel, kernel.layout.as_ref())
    }

    fn load_shortened(&self, kernel: &KernelPlan) -> Result<Option<Box<dyn Subject>>, Fault> {
        let shortened = kernel.layout.as_ref().and_then(Layout::shortened);
        shortened.map(|layout| self.subject(kernel, Some(&layout))).transpose()
    }
}
