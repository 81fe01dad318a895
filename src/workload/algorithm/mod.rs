//! Algorithms whose input, launches and host reference need Rust. Their kernels are in `cl/`.

mod atomics;
mod binning;
mod binning_reference;
mod chase;
mod compare;
mod concurrent;
mod control;
mod filtering;
mod implementation;
mod launch;
mod launchable;
mod launcher;
mod matmul;
mod matrix;
mod on_chip;
mod pattern;
mod reduce;
mod roofline;
mod scan;
mod search;
mod sort;
mod streams;
mod transfer;
mod tunings;
mod workspace;

use super::context::Context;
use super::fault::{Outcome, SourceError};
use super::interface::{LaunchKind, Problem, Workload};
use super::tuning::SHORT_LOOP;
use super::tuning::{KernelPlan, Overrides};
use crate::device::Source;
use crate::hardware::Target;
use crate::kernel::{self, Frame};
use crate::result::{Metric, Params};
use crate::suite::Respelling;
use crate::suite::{AlgorithmCode, Benchmark, Form};
use implementation::Implementation;
use launchable::AlgorithmProblem;
use std::rc::Rc;
use workspace::Workspace;

fn implementations() -> impl Iterator<Item = &'static Implementation> {
    let computing =
        [atomics::ALL, binning::ALL, matmul::ALL, reduce::ALL, scan::ALL, search::ALL, sort::ALL];
    let moving = [chase::ALL, launch::ALL, on_chip::ALL, streams::ALL, transfer::ALL];
    let probing = [concurrent::ALL, control::ALL, filtering::ALL, matrix::ALL, roofline::ALL];
    computing.into_iter().chain(moving).chain(probing).flatten()
}

/// Several algorithms share a program, and an audit reads it once for all of them.
pub fn main_kernel_names() -> impl Iterator<Item = &'static str> {
    implementations().map(|implementation| implementation.kernel)
}

pub struct AlgorithmWorkload<'a> {
    benchmark: &'a Benchmark,
    form: &'a Form,
    code: &'a AlgorithmCode,
    implementation: &'static Implementation,
    respelling: Respelling,
}

impl<'a> AlgorithmWorkload<'a> {
    pub fn new(
        benchmark: &'a Benchmark,
        form: &'a Form,
        code: &'a AlgorithmCode,
        respelling: Respelling,
    ) -> Self {
        let implementation = implementations().find(|one| one.name == code.algorithm().name);
        Self {
            benchmark,
            form,
            code,
            respelling,
            implementation: implementation.expect("a test pairs each name with its code"),
        }
    }
}

impl Workload for AlgorithmWorkload<'_> {
    fn metric(&self) -> Metric {
        self.implementation.metric
    }

    fn launch_kind(&self) -> LaunchKind {
        self.implementation.kind
    }

    fn kernels(&self, target: &Target, overrides: &Overrides) -> Result<Vec<KernelPlan>, String> {
        let mut kernels = tunings::kernels(self.form, self.implementation, target, overrides);
        for kernel in &mut kernels {
            kernel.variant.defines.extend(self.respelling.defines.clone());
            kernel.has_short_loop =
                self.implementation.has_short_loop && self.code.file.text.contains(SHORT_LOOP);
            kernel.least_instructions =
                Some((self.implementation.least_instructions)(&kernel.variant.defines));
        }
        Ok(kernels)
    }

    fn source(&self, kernel: &KernelPlan, _: &[KernelPlan], _: &Target, frame: Frame) -> Source {
        kernel::algorithm_program(
            self.code,
            &self.benchmark.options,
            &self.respelling,
            &kernel.variant,
            frame,
        )
    }

    fn support_source(&self, _: &Target) -> Option<Source> {
        Some(workspace::fill_source())
    }

    fn kernel_name(&self, _: &KernelPlan) -> String {
        self.implementation.kernel.to_owned()
    }

    fn locate_error(
        &self,
        _: &KernelPlan,
        log: &str,
        _: Frame,
        _: &dyn Fn(Source) -> Option<String>,
    ) -> SourceError {
        SourceError::in_kernel_file(log, self.code.line)
    }

    fn load(
        &self,
        context: &Rc<Context>,
        problem: &Params,
        work_items: usize,
        frame: Frame,
    ) -> Outcome<Rc<dyn Problem>> {
        // A macro with one value is the same for every tuning, so the input may depend on it.
        let fixed = self.form.sweep.defines.iter().filter(|(_, values)| values.len() == 1);
        let fixed = fixed.map(|(name, values)| (name.clone(), values[0]));
        let parameters = fixed.chain(problem.clone()).collect();
        let mut workspace =
            Workspace::new(context.clone(), parameters, work_items, frame.line_bytes)?;
        let instance = (self.implementation.create)(&mut workspace)?;
        Ok(Rc::new(AlgorithmProblem {
            implementation: self.implementation,
            workspace: workspace.into(),
            instance,
            reads_counter: frame.reads_counter,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Algorithm;
    use std::collections::BTreeMap;

    #[test]
    fn each_algorithm_that_a_suite_may_name_has_its_code() {
        let named: BTreeMap<_, _> =
            Algorithm::all().map(|one| (one.name, one.has_kernel)).collect();
        let written = implementations().map(|one| (one.name, one.kind != LaunchKind::Copy));
        assert_eq!(named, written.collect());
    }
}
