//! A user's whole kernel, whose own loop runs a given number of iterations.

mod launch;

use super::context::Context;
use super::fault::{Outcome, SourceError};
use super::interface::{Problem, Workload};
use super::occupancy::GroupNeeds;
use super::tuning::{KernelPlan, Overrides, Role, sweep_warps, values};
use crate::device::Source;
use crate::hardware::Target;
use crate::kernel::{self, Frame};
use crate::result::Params;
use crate::suite::{Benchmark, Form, WholeKernel};
use launch::WholeProblem;
use std::rc::Rc;

pub struct WholeWorkload<'a> {
    pub benchmark: &'a Benchmark,
    pub form: &'a Form,
    pub whole: &'a WholeKernel,
}

impl Workload for WholeWorkload<'_> {
    fn kernels(&self, target: &Target, overrides: &Overrides) -> Result<Vec<KernelPlan>, String> {
        let occupancies = sweep_warps(self.form, target, overrides, GroupNeeds::default());
        let mut kernels = Vec::new();
        for defines in self.form.sweep.define_combinations() {
            self.form.ops.evaluate(&defines)?;
            for width in values(&self.form.sweep.width).unwrap_or(vec![1]) {
                kernels.push(
                    KernelPlan::new(defines.clone(), occupancies.clone(), Role::Always)
                        .with_shape(width, 1),
                );
            }
        }
        Ok(kernels)
    }

    fn source(&self, kernel: &KernelPlan, _: &[KernelPlan], _: &Target, _: Frame) -> Source {
        kernel::whole_program(self.whole, &self.benchmark.options, &kernel.variant)
    }

    fn kernel_name(&self, _: &KernelPlan) -> String {
        self.whole.name.text.clone()
    }

    fn locate_error(
        &self,
        _: &KernelPlan,
        log: &str,
        _: Frame,
        _: &dyn Fn(Source) -> Option<String>,
    ) -> SourceError {
        SourceError::in_kernel_file(log, self.whole.name.line)
    }

    fn load(
        &self,
        context: &Rc<Context>,
        _: &Params,
        _: usize,
        _: Frame,
    ) -> Outcome<Rc<dyn Problem>> {
        Ok(Rc::new(WholeProblem {
            context: context.clone(),
            declared: self.whole.clone(),
            ops: self.form.ops.clone(),
            tolerance: self.benchmark.tolerance,
            buffers: Default::default(),
        }))
    }
}
