//! The programs that a form's plan needs, and what a failed build of one means.

use super::Fault;
use super::compiler::{Compiler, Complaint};
use super::plan::{FormPlan, KernelPlan};
use crate::device::Program;
use crate::hardware::Target;
use crate::input::{Mistake, TextFile};
use crate::kernel::{self, Frame, Layout, ProgramText, SOURCE_FILE, SUITE_FILE};
use crate::suite::{Benchmark, Code};
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Programs<'a> {
    pub benchmark: &'a Benchmark,
    pub plan: &'a FormPlan<'a>,
    pub frame: Frame,
}

impl<'a> Programs<'a> {
    pub fn new(benchmark: &'a Benchmark, plan: &'a FormPlan<'a>, target: &Target) -> Self {
        Self { benchmark, plan, frame: FormPlan::frame(target) }
    }

    /// A failed build skips its points. It becomes a failure if no other build of the form works.
    pub(super) fn build(&self, compiler: &Compiler, kernel: &KernelPlan) -> Result<Program, Fault> {
        compiler.build(&self.of(kernel)).map_err(|log| {
            let (message, mistake) =
                self.explain(kernel, &log, |alone| compiler.build(alone).err());
            let reason =
                format!("the driver cannot compile it: {message}; --verbose shows the whole log");
            Fault { mistake: Some(mistake), ..Fault::skipped(reason) }
        })
    }

    /// Writes the source of each program, and what the driver made of it.
    pub(super) fn save(&self, compiler: &Compiler, folder: &Path) -> std::io::Result<()> {
        let Programs { benchmark, plan, .. } = self;
        for (index, text) in self.all().iter().enumerate() {
            let stem = format!("{}-{}-{index}", benchmark.id.replace('/', "-"), plan.form.name);
            std::fs::write(
                folder.join(format!("{stem}.cl")),
                format!("// {}\n{}", text.options, text.source),
            )?;
            if let Some(binary) = compiler.build(text).ok().as_ref().and_then(Program::binary) {
                std::fs::write(folder.join(format!("{stem}.bin")), binary)?;
            }
        }
        Ok(())
    }

    pub fn all(&self) -> Vec<ProgramText> {
        let mut texts: Vec<ProgramText> =
            self.plan.kernels.iter().map(|kernel| self.of(kernel)).collect();
        let mut seen = std::collections::HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
        texts
    }

    /// Each build has a fixed cost, so all chain counts share a program.
    pub fn of(&self, kernel: &KernelPlan) -> ProgramText {
        let variant = &kernel.variant;
        match &self.plan.form.code {
            Code::Kernel(whole) => kernel::whole_program(whole, &self.benchmark.options, variant),
            Code::Algorithm(code) => {
                kernel::algorithm_program(code, &self.benchmark.options, variant, self.frame)
            }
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

    /// The compiler's first complaint, alone and at its line. `log_of` builds a step by itself.
    pub fn explain(
        &self,
        kernel: &KernelPlan,
        log: &str,
        log_of: impl FnOnce(&ProgramText) -> Option<String>,
    ) -> (String, Mistake) {
        let suite: &TextFile = &self.benchmark.suite_file;
        let in_file = |source: &'a TextFile, named_at: usize| match Complaint::new(log, SOURCE_FILE)
        {
            complaint if complaint.line.is_some() => (complaint, source, 1),
            complaint => (complaint, suite, named_at),
        };
        let (complaint, file, usual_line) = match &self.plan.form.code {
            Code::Step(step) => {
                let alone = |layout: &Layout| {
                    kernel::diagnostic_program(step, &self.benchmark.options, layout, self.frame)
                };
                let own_log = kernel.layout.as_ref().and_then(|layout| log_of(&alone(layout)));
                (
                    Complaint::new(own_log.as_deref().unwrap_or(log), SUITE_FILE),
                    suite,
                    step.text.line,
                )
            }
            Code::Kernel(whole) => in_file(&whole.source, whole.name.line),
            Code::Algorithm(code) => in_file(&code.source, code.line),
        };
        let line = complaint.line.unwrap_or(usual_line).min(file.text.lines().count());
        let headline = format!("{} does not compile: {}", self.benchmark.id, complaint.message);
        (complaint.message, file.mistake_at_line(line, headline))
    }
}
