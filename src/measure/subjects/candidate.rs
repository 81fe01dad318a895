//! A form on a real device.

use super::step::StepSubject;
use super::whole::WholeSubject;
use super::{Candidate, Subject};
use crate::device::Program;
use crate::kernel::{self, Layout};
use crate::measure::compiler::Compiler;
use crate::measure::plan::KernelPlan;
use crate::measure::{Fault, Programs};
use crate::suite::{Benchmark, Code};
use std::path::Path;

pub struct DeviceCandidate<'a> {
    pub compiler: &'a Compiler,
    pub programs: Programs<'a>,
}

impl DeviceCandidate<'_> {
    /// Writes the source of each program, and what the driver made of it.
    pub fn save(&self, folder: &Path) -> std::io::Result<()> {
        let Programs { benchmark, plan, .. } = self.programs;
        for (index, text) in self.programs.all().iter().enumerate() {
            let stem = format!("{}-{}-{index}", benchmark.id.replace('/', "-"), plan.form.name);
            std::fs::write(
                folder.join(format!("{stem}.cl")),
                format!("// {}\n{}", text.options, text.source),
            )?;
            if let Some(binary) = self.compiler.build(text).ok().as_ref().and_then(Program::binary)
            {
                std::fs::write(folder.join(format!("{stem}.bin")), binary)?;
            }
        }
        Ok(())
    }

    fn subject(
        &self,
        kernel: &KernelPlan,
        layout: Option<&Layout>,
    ) -> Result<Box<dyn Subject>, Fault> {
        let Programs { benchmark, plan, frame } = self.programs;
        let text = self.programs.of(kernel);
        let program = self.compiler.build(&text).map_err(|log| self.refusal(kernel, &log))?;
        let ops = kernel::count(&plan.form.ops, &kernel.variant.defines).map_err(Fault::failed)?;
        let built = Built {
            queue: self.compiler.queue.clone(),
            program,
            hash: text.hash(),
            ops,
            benchmark,
        };
        Ok(match (&plan.form.code, layout) {
            (Code::Step(step), Some(layout)) => {
                let name = kernel::kernel_name(benchmark, plan.form, layout);
                Box::new(StepSubject::new(built, &name, step, layout, frame)?)
            }
            (Code::Kernel(whole), _) => Box::new(WholeSubject::new(built, whole, &kernel.variant)?),
            (Code::Step(_), None) => unreachable!("the planner lays out every step"),
        })
    }

    /// A failed build skips its points. It becomes a failure if no other build of the form works.
    fn refusal(&self, kernel: &KernelPlan, log: &str) -> Fault {
        let (message, mistake) =
            self.programs.explain(kernel, log, |alone| self.compiler.build(alone).err());
        let reason =
            format!("the driver cannot compile it: {message}; --verbose shows the whole log");
        Fault { mistake: Some(mistake), ..Fault::skipped(reason) }
    }
}

/// What both kinds of subject are made from.
pub struct Built<'a> {
    pub queue: crate::device::Queue,
    pub program: Program,
    pub hash: String,
    /// The suite's `ops`.
    pub ops: f64,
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
