//! The programs that a form's plan needs, and what a failed build of one means.

use super::compiler::Complaint;
use super::plan::{FormPlan, KernelPlan};
use crate::input::Mistake;
use crate::kernel::{self, Frame, Layout, ProgramText, SOURCE_FILE, SUITE_FILE};
use crate::suite::{Benchmark, Code};

#[derive(Clone, Copy)]
pub struct Programs<'a> {
    pub benchmark: &'a Benchmark,
    pub plan: &'a FormPlan<'a>,
    pub frame: Frame,
}

impl Programs<'_> {
    pub fn all(&self) -> Vec<ProgramText> {
        let mut texts: Vec<ProgramText> =
            self.plan.kernels.iter().map(|kernel| self.of(kernel)).collect();
        texts.dedup();
        texts
    }

    /// Each build has a fixed cost, so all chain counts share a program.
    pub fn of(&self, kernel: &KernelPlan) -> ProgramText {
        let variant = &kernel.variant;
        match &self.plan.form.code {
            Code::Kernel(whole) => kernel::whole_program(whole, &self.benchmark.options, variant),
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
        let suite = &self.benchmark.suite_file;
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
            Code::Kernel(whole) => match Complaint::new(log, SOURCE_FILE) {
                complaint if complaint.line.is_some() => (complaint, &whole.source, 1),
                complaint => (complaint, suite, whole.name.line),
            },
        };
        let line = complaint.line.unwrap_or(usual_line).min(file.text.lines().count());
        let headline = format!("{} does not compile: {}", self.benchmark.id, complaint.message);
        (complaint.message, file.mistake_at_line(line, headline))
    }
}
