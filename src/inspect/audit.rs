//! Judges every kernel of each form of a benchmark, for one target.

use super::toolchain::{ListingError, Toolchain};
use crate::audit::{Level, LoopAudit, audit_kernel};
use crate::input::Mistake;
use crate::model::Pipes;
use crate::model::limiter::{Iteration, Prediction, predict};
use crate::result::{Params, Verdict};
use crate::suite::{Benchmark, Form, is_macro};
use crate::workload::{FormPlan, KernelPlan, LaunchKind, Overrides, main_kernel_names, plan};
use serde::Serialize;
use std::collections::BTreeMap;

/// The chain count that a row shows when no kernel has a finding.
const SHOWN_CHAINS: u32 = 4;

#[derive(Serialize)]
pub struct InspectedRow {
    pub id: String,
    pub target: String,
    /// The clang that compiled it, with its version. `None` for a driver's code.
    pub compiler: Option<String>,
    /// Where the figures of the model come from.
    pub model_source: Option<&'static str>,
    #[serde(skip)]
    is_built_in: bool,
    #[serde(flatten)]
    pub preferred: FormAudit,
    pub forms: Vec<FormAudit>,
}

#[derive(Default, Serialize)]
pub struct FormAudit {
    pub form: String,
    /// The `-D` values that it was compiled with, and its `width` if the form has several.
    pub defines: Params,
    /// The same as they are written, for a define may hold a text.
    #[serde(skip)]
    spelt_defines: String,
    pub ilp: Option<u32>,
    #[serde(flatten)]
    pub timed_loop: LoopAudit,
    /// What limits a step by the model of the target's pipes, at as many warps as fit.
    pub limiter: Option<String>,
    pub predicted_ops_per_clock_per_cu: Option<f64>,
    /// The limiter in words, or why the model gives none.
    pub limit_reason: Option<String>,
    #[serde(skip)]
    pub mistake: Option<Mistake>,
}

impl FormAudit {
    fn new(form: &Form, timed_loop: LoopAudit) -> Self {
        Self { form: form.name.clone(), timed_loop, ..Self::default() }
    }

    /// Such as `portable N=4`.
    pub fn label(&self) -> String {
        format!("{}{}", self.form, self.spelt_defines)
    }

    /// A mistake is worse than any verdict.
    fn severity(&self) -> impl Ord + use<> {
        (self.mistake.is_some(), self.timed_loop.verdict)
    }
}

impl InspectedRow {
    /// A built-in benchmark has several forms because no one form suits every compiler.
    pub fn has_finding(&self) -> bool {
        let is_judged = |audit: &&FormAudit| !self.is_built_in || audit.form == self.preferred.form;
        self.audits().filter(is_judged).any(|audit| audit.timed_loop.verdict.is_finding())
    }

    pub fn audits(&self) -> impl Iterator<Item = &FormAudit> {
        std::iter::once(&self.preferred).chain(&self.forms)
    }
}

impl Toolchain {
    pub fn audit(&self, benchmark: &Benchmark, keeps_listing: bool) -> InspectedRow {
        if benchmark.forms[0].expression().is_some() {
            return self.audit_expression(benchmark, keeps_listing);
        }
        let plans = plan(benchmark, &self.target, &Overrides::default());
        let usable =
            plans.iter().enumerate().filter(|(index, plan)| *index == 0 || plan.obstacle.is_none());
        let mut forms = Vec::from_iter(usable.map(|(_, plan)| self.audit_form(plan)));
        if plans[0].obstacle.is_some() {
            forms[0][0].timed_loop.reason = FormPlan::explain_obstacles(&plans);
        }
        // A run sets a built-in form aside if the compiler has not given it its instructions.
        forms.sort_by_key(|own| {
            benchmark.is_of_built_in_suite() && own[0].timed_loop.verdict.is_finding()
        });
        let mut audits = Vec::from_iter(forms.into_iter().flatten());
        // A form that does not compile is not the one that a run would use.
        audits.sort_by_key(|audit| audit.timed_loop.level.is_none());
        self.row(benchmark, audits, keeps_listing)
    }

    /// Reads the loop with the fewest copies of an expression, with its links left out.
    fn audit_expression(&self, benchmark: &Benchmark, keeps_listing: bool) -> InspectedRow {
        let overrides = Overrides { ilp: Some(1.into()), ..Overrides::default() };
        let linked = FormPlan::new(benchmark, &benchmark.forms[0], &self.target, &overrides);
        self.row(benchmark, self.audit_form(&linked), keeps_listing)
    }

    /// The first of `audits` is that of the form which a run would use.
    fn row(
        &self,
        benchmark: &Benchmark,
        mut audits: Vec<FormAudit>,
        keeps_listing: bool,
    ) -> InspectedRow {
        if !keeps_listing {
            for audit in &mut audits {
                audit.timed_loop.listing.clear();
            }
        }
        InspectedRow {
            id: benchmark.id.clone(),
            target: self.name.clone(),
            compiler: self.clang_name(),
            model_source: Pipes::of(&self.tags).map(|pipes| pipes.source()),
            is_built_in: benchmark.is_of_built_in_suite(),
            preferred: audits.remove(0),
            forms: audits,
        }
    }

    /// One audit for each set of `defines`, the worst first. Each has the verdict of its worst kernel.
    fn audit_form(&self, plan: &FormPlan<'_>) -> Vec<FormAudit> {
        let names: Vec<String> = match plan.form.algorithm() {
            Some(_) => main_kernel_names().map(Into::into).collect(),
            None => plan.kernels.iter().flat_map(|kernel| plan.kernel_names(kernel)).collect(),
        };
        let mut by_defines: BTreeMap<Params, Vec<FormAudit>> = BTreeMap::new();
        for kernel in plan.kernels.iter().filter(|kernel| kernel.fits(&self.target)) {
            let audit = self.audit_kernel(plan, kernel, &names);
            by_defines.entry(defines_of(plan, kernel)).or_default().push(audit);
        }
        let worst = |(defines, audits): (Params, Vec<FormAudit>)| {
            let rank = |audit: &FormAudit| (audit.severity(), audit.ilp == Some(SHOWN_CHAINS));
            let spelt_defines = plan
                .form
                .sweep
                .spelt(&defines)
                .map(|(name, value)| format!(" {name}={value}"))
                .collect();
            Some(FormAudit { defines, spelt_defines, ..audits.into_iter().max_by_key(rank)? })
        };
        let mut audits: Vec<FormAudit> = by_defines.into_iter().filter_map(worst).collect();
        audits.sort_by_key(|audit| std::cmp::Reverse(audit.severity()));
        if audits.is_empty() {
            let first = plan.kernels.first().and_then(|kernel| kernel.occupancies.first());
            let obstacle = plan
                .obstacle
                .clone()
                .or(first.and_then(|occupancy| occupancy.geometry(&self.target).err()));
            audits.push(FormAudit::new(
                plan.form,
                LoopAudit::not_checkable(obstacle.unwrap_or_default()),
            ));
        }
        audits
    }

    /// `None` for what is no step, and for a target with no model.
    fn predict(
        &self,
        plan: &FormPlan<'_>,
        kernel: &KernelPlan,
        timed_loop: &LoopAudit,
    ) -> Option<Result<Prediction, String>> {
        let (pipes, layout) = (Pipes::of(&self.tags)?, kernel.layout.as_ref()?);
        if timed_loop.level? == Level::Ptx && !pipes.reads_ptx() {
            return Some(Err("the model needs the machine code".into()));
        }
        if timed_loop.has_hidden_work || timed_loop.verdict == Verdict::Folded {
            return Some(Err("the loop does not hold all of an iteration's work".into()));
        }
        let per_step = plan.form.ops.evaluate(&kernel.variant.defines).ok()?;
        let iteration = Iteration {
            instructions: &timed_loop.instructions,
            ops: per_step * f64::from(layout.steps() * layout.variant.width),
            lone_warp_clocks: timed_loop.lone_warp_clocks,
        };
        let planned = kernel
            .occupancies
            .iter()
            .filter_map(|occupancy| kernel.params(occupancy).get("warps").copied());
        let warps =
            planned.max().map(|most| (most as u32).min(timed_loop.max_warps.unwrap_or(u32::MAX)));
        Some(predict(&pipes, &self.target.core, &iteration, warps))
    }

    /// `all_names` are those of every kernel that may be looked for in its program.
    fn audit_kernel(
        &self,
        plan: &FormPlan<'_>,
        kernel: &KernelPlan,
        all_names: &[String],
    ) -> FormAudit {
        let unchecked =
            |reason: String| FormAudit::new(plan.form, LoopAudit::not_checkable(reason));
        if let Some(why) = self.reason_not_to_build(plan.benchmark) {
            return unchecked(why);
        }
        let source = plan.source(kernel);
        match self.slot(&source).get_or_init(|| self.compile(&source, all_names)) {
            Ok(_) if plan.workload.launch_kind() == LaunchKind::Copy => {
                unchecked("it has no kernel".into())
            }
            Ok(compiled) => {
                let (shape, names) = (kernel.shape(), plan.kernel_names(kernel));
                let mut timed_loop =
                    audit_kernel(plan.target, &self.tags, plan.form, &shape, &names, compiled);
                if let Some((reason, advice)) = timed_loop.reason.as_mut().zip(plan.advice())
                    && timed_loop.verdict == Verdict::AnotherInstruction
                {
                    *reason += &format!("; {advice}");
                }
                let predicted = self.predict(plan, kernel, &timed_loop);
                let sound = predicted.as_ref().and_then(|outcome| outcome.as_ref().ok());
                FormAudit {
                    limiter: sound.map(|found| found.limiter.clone()),
                    predicted_ops_per_clock_per_cu: sound.map(|found| found.ops_per_clock),
                    limit_reason: predicted
                        .map(|outcome| outcome.map_or_else(|why| why, |found| found.why)),
                    ilp: timed_loop.level.map(|_| kernel.variant.ilp),
                    ..FormAudit::new(plan.form, timed_loop)
                }
            }
            Err(ListingError::Tool(why)) => unchecked(why.clone()),
            Err(ListingError::Log(log)) => {
                let (message, error) =
                    plan.explain_refusal(kernel, log, &|alone| self.log_of(alone));
                let is_users = !plan.benchmark.is_built_in && !plan.form.is_specific();
                let mistake = is_users.then(|| error.show(plan.benchmark, plan.form));
                FormAudit { mistake, ..unchecked(format!("it does not compile: {message}")) }
            }
        }
    }
}

/// What sets a kernel's code apart from that of the form's others, besides its count of chains.
fn defines_of(plan: &FormPlan<'_>, kernel: &KernelPlan) -> Params {
    let mut defines = kernel.variant.defines.clone();
    defines.retain(|name, _| is_macro(name) || plan.form.tuned_kernel().is_some());
    if plan.kernels.iter().any(|other| other.variant.width != kernel.variant.width) {
        defines.insert("width".into(), kernel.variant.width.into());
    }
    defines
}
