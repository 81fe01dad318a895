//! A benchmark's forms as workloads, each with its tunings for one device. Planning launches nothing.

use super::algorithm::AlgorithmWorkload;
use super::context::Context;
use super::fault::{Fault, Outcome, SourceError};
use super::interface::{Launchable, Problem, Workload};
use super::occupancy::Occupancy;
use super::step::StepWorkload;
use super::tuning::{KernelPlan, Overrides, Priority};
use super::user_kernel::KernelWorkload;
use crate::result::FindingKind;
use crate::suite::Respelling;

use crate::build::BuildError;
use crate::device::{Program, Source};
use crate::hardware::Target;
use crate::kernel::Frame;
use crate::result::{Metric, Params};
use crate::suite::{Benchmark, Code, Form, PORTABLE_FORM};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

pub struct FormPlan<'a> {
    pub benchmark: &'a Benchmark,
    pub form: &'a Form,
    pub target: &'a Target,
    pub overrides: Overrides,
    pub workload: Box<dyn Workload + 'a>,
    pub frame: Frame,
    /// Empty when the form cannot run on the device.
    pub kernels: Vec<KernelPlan>,
    /// Why it cannot.
    pub obstacle: Option<String>,
}

fn workload<'a>(
    benchmark: &'a Benchmark,
    form: &'a Form,
    respelling: Respelling,
) -> Box<dyn Workload + 'a> {
    match &form.code {
        Code::Step(step) => Box::new(StepWorkload { benchmark, form, step, respelling }),
        Code::Kernel(kernel) => Box::new(KernelWorkload { benchmark, form, kernel }),
        Code::Algorithm(code) => {
            Box::new(AlgorithmWorkload::new(benchmark, form, code, respelling))
        }
    }
}

/// What a benchmark's points are ranked by, on a device whose clock is known.
pub fn metric_of(benchmark: &Benchmark) -> Metric {
    workload(benchmark, &benchmark.forms[0], Respelling::default()).metric()
}

/// The forms in the order in which they are tried: first those written for this hardware, then
/// the portable ones, and last those that cannot run.
pub fn plan<'a>(
    benchmark: &'a Benchmark,
    target: &'a Target,
    overrides: &Overrides,
) -> Vec<FormPlan<'a>> {
    let mut plans: Vec<FormPlan<'a>> = benchmark
        .forms
        .iter()
        .map(|form| FormPlan::new(benchmark, form, target, overrides))
        .collect();
    plans.sort_by_key(|plan| {
        (plan.obstacle.is_some(), plan.obstacle.is_none() && !plan.form.is_specific())
    });
    // A mix stands for its two classes, and each is measured in the first form that can run.
    if benchmark.mix.is_some() && plans[0].obstacle.is_none() {
        plans.truncate(1);
    }
    plans
}

impl<'a> FormPlan<'a> {
    pub fn new(
        benchmark: &'a Benchmark,
        form: &'a Form,
        target: &'a Target,
        overrides: &Overrides,
    ) -> Self {
        let workload = workload(benchmark, form, form.respelling(target));
        let planned =
            if let Some(missing) = form.requires.iter().find(|needed| !needed.is_met_by(target)) {
                Err(missing.explain_lack(target))
            } else if form.sweep.warps_per_scheduler.is_some() && target.core.schedulers.is_none() {
                Err("this device's number of schedulers is not known".into())
            } else {
                workload.kernels(target, overrides)
            };
        let frame = Frame {
            dialect: target.dialect,
            reads_counter: target.observes_residency(),
            warp_size: target.warp_size,
            line_bytes: target.compiler.line_bytes.unwrap_or(target.cache_line_bytes),
            declares_warp_size: target.profile.has_warps
                && target.core.family.as_deref() == Some("intel")
                && target.has_extension("cl_intel_required_subgroup_size"),
            later_standard: target.later_standard,
        };
        let obstacle = planned.as_ref().err().cloned();
        Self {
            benchmark,
            form,
            target,
            overrides: overrides.clone(),
            workload,
            frame,
            kernels: planned.unwrap_or_default(),
            obstacle,
        }
    }

    /// Why none of the plans that `plan` gives can run. A form that only the driver holds back tells the most.
    pub fn explain_obstacles(plans: &[Self]) -> Option<String> {
        let lacks_only_driver = |plan: &&Self| {
            let mut unmet =
                plan.form.requires.iter().filter(|needed| !needed.is_met_by(plan.target));
            unmet.all(|needed| needed.depends_on_driver(plan.target))
        };
        let first = plans.first()?;
        match plans.iter().find(lacks_only_driver) {
            Some(plan) => plan.obstacle.clone(),
            None if first.benchmark.mix.is_some() => {
                Some("one of its two instructions cannot be measured on this device".into())
            }
            None if first.form.name == PORTABLE_FORM && plans.len() == 1 => first.obstacle.clone(),
            None if first.form.name == PORTABLE_FORM
                && !first.target.profile.has_warps
                && !first.form.is_specific() =>
            {
                first.obstacle.clone()
            }
            None => Some("gpubench knows no such instruction on this device".into()),
        }
    }

    /// Of the plans that `plan` gives, those that run if all goes well. When none can run, the one that says why.
    pub fn tried_first(plans: &[Self]) -> impl Iterator<Item = &Self> {
        let is_peer = |plan: &&Self| {
            plan.obstacle.is_none()
                && (plan.form.is_specific()
                    || plans[0].form.may_be_emulated
                    || !plans[0].form.replaces_portable())
        };
        plans.iter().take(1).chain(plans.iter().skip(1).filter(is_peer))
    }

    /// What is launched at the point with these params.
    pub fn tuning_at(&self, params: &Params) -> Option<(&KernelPlan, Occupancy)> {
        self.kernels.iter().find_map(|kernel| {
            let occupancy =
                kernel.occupancies.iter().find(|occupancy| kernel.params(occupancy) == *params);
            Some((kernel, *occupancy?))
        })
    }

    /// The kernel of the peak, if the form is audited. For one whose output was wrong before it had a peak, it is the first that was tried.
    pub fn audited_kernel(&self, peak: Option<&Params>, is_wrong: bool) -> Option<&KernelPlan> {
        if !self.form.is_audited() {
            return None;
        }
        match peak {
            Some(params) => self.tuning_at(params).map(|(kernel, _)| kernel),
            None if is_wrong => self.kernels.iter().find(|kernel| kernel.fits(self.target)),
            None => None,
        }
    }

    /// What would help, if the driver has not compiled a step's functions to their instructions.
    pub fn advice(&self) -> Option<&'static str> {
        let step = self.form.step()?;
        let is_doubtful =
            |name: &&String| *name != "fma" || step.calls_emulated_fma(&self.target.compiler);
        step.calls().keys().filter(is_doubtful).find_map(|name| self.target.advice(name))
    }

    /// The name of a kernel, and then those of its twins with the shortened loop and with doubled links, if it has them.
    pub fn kernel_names(&self, kernel: &KernelPlan) -> Vec<String> {
        let twins = [kernel.shortened(), kernel.relinked()];
        std::iter::once(kernel)
            .chain(twins.iter().flatten())
            .map(|one| self.workload.kernel_name(one))
            .collect()
    }

    pub fn source(&self, kernel: &KernelPlan) -> Arc<Source> {
        let make =
            || Arc::new(self.workload.source(kernel, &self.kernels, self.target, self.frame));
        kernel.source.get_or_init(make).clone()
    }

    /// The timed programs that will be needed if all goes well, each once and in the order of their use.
    pub fn sources(&self) -> impl Iterator<Item = Arc<Source>> {
        let is_needed = |kernel: &&KernelPlan| {
            kernel.priority != Priority::IfNoOtherRuns && kernel.fits(self.target)
        };
        let mut kernels = Vec::from_iter(self.kernels.iter().filter(is_needed));
        kernels.sort_by_cached_key(|kernel| {
            let problem = self.problem_of(kernel);
            (problem == self.form.sweep.headline, problem)
        });
        let mut seen = HashSet::new();
        // Only a kernel that may give the peak has its twin timed.
        let with_twin = move |kernel: &KernelPlan| {
            let twin =
                if self.problem_of(kernel) == self.form.sweep.headline && kernel.layout.is_none() {
                    kernel.shortened()
                } else {
                    None
                };
            std::iter::once(self.source(kernel)).chain(twin.map(|twin| self.source(&twin)))
        };
        kernels.into_iter().flat_map(with_twin).filter(move |source| seen.insert(source.clone()))
    }

    pub fn problem_of(&self, kernel: &KernelPlan) -> Params {
        self.form.sweep.problem_of(&kernel.variant.defines)
    }

    /// Its index among the benchmark's forms.
    pub fn form_index(&self) -> usize {
        self.benchmark.form_index(&self.form.name).expect("the form is the benchmark's")
    }

    /// A program that the compiler refuses skips its points, since the form's others may build.
    pub fn program(&self, context: &Context, kernel: &KernelPlan) -> Outcome<Rc<dyn Program>> {
        let log_of = |source: Source| match context.loader.program(&Arc::new(source)) {
            Err(BuildError::Refused(log)) => Some(log),
            _ => None,
        };

        context.loader.program(&self.source(kernel)).map_err(|error| match error {
            BuildError::Refused(log) => {
                let (message, source_error) = self.explain_refusal(kernel, &log, &log_of);
                let reason = format!(
                    "the driver cannot compile it: {message}; --verbose shows the whole log"
                );
                Fault {
                    source_error: Some(source_error),
                    ..Fault::new(FindingKind::DoesNotCompile, reason)
                }
            }
            BuildError::TimedOut { .. } => Fault::new(
                FindingKind::BuildFailed,
                format!("{error}; raise --timeout to allow it"),
            ),
            _ => Fault::new(FindingKind::BuildFailed, error.to_string()),
        })
    }

    /// The compiler's first complaint, alone and at its line. `log_of` compiles one more program.
    pub fn explain_refusal(
        &self,
        kernel: &KernelPlan,
        log: &str,
        log_of: &dyn Fn(Source) -> Option<String>,
    ) -> (String, SourceError) {
        let error = self.workload.locate_error(kernel, log, self.frame, log_of);
        let message = format!("{} does not compile: {}", self.benchmark.id, error.message);
        (error.message.clone(), SourceError { message, ..error })
    }

    pub fn bind(
        &self,
        context: &Context,
        problem: &Rc<dyn Problem>,
        kernel: &KernelPlan,
    ) -> Outcome<Box<dyn Launchable>> {
        let (program, name) = (self.program(context, kernel)?, self.workload.kernel_name(kernel));
        let bind = || problem.clone().bind(program, &name, kernel);
        #[cfg(feature = "fake-device")]
        let bind = || crate::fake::intercept(self, kernel, bind);
        bind()
    }
}
