//! A form's programs on a real device.

use super::step::StepSubject;
use super::whole::WholeSubject;
use super::{Candidate, Subject};
use crate::device::Program;
use crate::kernel::{self, Frame, Layout, ProgramText, SOURCE_FILE, SUITE_FILE};
use crate::measure::Fault;
use crate::measure::compiler::{Compiler, Complaint};
use crate::measure::plan::{FormPlan, KernelPlan};
use crate::suite::{Benchmark, Code};
use std::path::Path;

pub struct DeviceCandidate<'a> {
    pub compiler: &'a Compiler,
    pub benchmark: &'a Benchmark,
    pub plan: &'a FormPlan<'a>,
    pub frame: Frame,
}

impl DeviceCandidate<'_> {
    pub fn programs(&self) -> Vec<ProgramText> {
        let mut texts: Vec<ProgramText> =
            self.plan.kernels.iter().map(|kernel| self.program(kernel)).collect();
        texts.dedup();
        texts
    }

    /// Each build costs more than each kernel in it, so all chain counts share a program.
    fn program(&self, kernel: &KernelPlan) -> ProgramText {
        let (options, variant) = (&self.benchmark.options, &kernel.variant);
        match &self.plan.form.code {
            Code::Kernel(whole) => kernel::whole_program(whole, options, variant),
            Code::Step(step) => {
                let layouts: Vec<Layout> = (self.plan.kernels.iter())
                    .filter(|other| {
                        (other.variant.width, &other.variant.defines)
                            == (variant.width, &variant.defines)
                    })
                    .filter_map(|other| other.layout.clone())
                    .flat_map(|layout| [layout.shortened(), Some(layout)].into_iter().flatten())
                    .collect();
                kernel::step_program(self.benchmark, self.plan.form, step, &layouts, self.frame)
            }
        }
    }

    /// Writes the source of each program, and what the driver made of it.
    pub fn save(&self, folder: &Path) -> std::io::Result<()> {
        for (index, text) in self.programs().iter().enumerate() {
            let stem =
                format!("{}-{}-{index}", self.benchmark.id.replace('/', "-"), self.plan.form.name);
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
        let text = self.program(kernel);
        let program = self.compiler.build(&text).map_err(|log| self.refusal(kernel, &log))?;
        let ops =
            kernel::count(&self.plan.form.ops, &kernel.variant.defines).map_err(Fault::failed)?;
        let built = Built {
            queue: self.compiler.queue.clone(),
            program,
            hash: text.hash(),
            ops,
            benchmark: self.benchmark,
        };
        Ok(match (&self.plan.form.code, layout) {
            (Code::Step(step), Some(layout)) => {
                let name = kernel::kernel_name(self.benchmark, self.plan.form, layout);
                Box::new(StepSubject::new(built, &name, step, layout, self.frame)?)
            }
            (Code::Kernel(whole), _) => Box::new(WholeSubject::new(built, whole, &kernel.variant)?),
            (Code::Step(_), None) => unreachable!("the planner lays out every step"),
        })
    }

    /// A failed build skips its points. It becomes a failure if no other build of the form works.
    fn refusal(&self, kernel: &KernelPlan, log: &str) -> Fault {
        let suite = &self.benchmark.suite_file;
        let (complaint, file, usual_line) = match (&self.plan.form.code, &kernel.layout) {
            (Code::Step(step), Some(layout)) => {
                let alone =
                    kernel::diagnostic_program(step, &self.benchmark.options, layout, self.frame);
                let own_log = self.compiler.build(&alone).err();
                (
                    Complaint::new(own_log.as_deref().unwrap_or(log), SUITE_FILE),
                    suite,
                    step.text.line,
                )
            }
            (Code::Kernel(whole), _) => match Complaint::new(log, SOURCE_FILE) {
                complaint if complaint.line.is_some() => (complaint, &whole.source, 1),
                complaint => (complaint, suite, whole.name.line),
            },
            (Code::Step(_), None) => unreachable!("the planner lays out every step"),
        };
        let line = complaint.line.unwrap_or(usual_line).min(file.text.lines().count());
        let headline = format!("{} does not compile: {}", self.benchmark.id, complaint.message);
        Fault {
            mistake: Some(file.mistake_at_line(line, headline)),
            ..Fault::skipped(format!(
                "the driver cannot compile it: {}; --verbose shows the whole log",
                complaint.message
            ))
        }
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
