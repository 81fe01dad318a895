//! Judges every kernel of each form of a benchmark, for one target.

use super::toolchain::{Obstacle, Toolchain};
use crate::audit::{LoopAudit, describe_loop, judge_step};
use crate::input::Mistake;
use crate::suite::{Benchmark, Form};
use crate::workload::{FormPlan, KernelPlan, LaunchKind, Overrides, main_kernel_names, plan};
use serde::Serialize;

/// The chain count that a row shows when no kernel has a finding.
const SHOWN_CHAINS: u32 = 4;

#[derive(Serialize)]
pub struct Row {
    pub id: String,
    pub target: String,
    #[serde(flatten)]
    pub preferred: Audit,
    pub forms: Vec<Audit>,
}

#[derive(Default, Serialize)]
pub struct Audit {
    pub form: String,
    pub ilp: Option<u32>,
    #[serde(flatten)]
    pub timed_loop: LoopAudit,
    #[serde(skip)]
    pub mistake: Option<Mistake>,
}

impl Audit {
    fn new(form: &Form, timed_loop: LoopAudit) -> Self {
        Self { form: form.name.clone(), timed_loop, ..Self::default() }
    }
}

impl Row {
    pub fn audits(&self) -> impl Iterator<Item = &Audit> {
        std::iter::once(&self.preferred).chain(&self.forms)
    }
}

impl Toolchain {
    pub fn audit(&self, benchmark: &Benchmark, keeps_listing: bool) -> Row {
        let plans = plan(benchmark, &self.target, &Overrides::default());
        let usable =
            plans.iter().enumerate().filter(|(index, plan)| *index == 0 || plan.obstacle.is_none());
        let mut audits: Vec<Audit> = usable.map(|(_, plan)| self.audit_form(plan)).collect();
        // A form that does not compile is not the one that a run would use.
        audits.sort_by_key(|audit| audit.timed_loop.level.is_none());
        if !keeps_listing {
            audits.iter_mut().for_each(|audit| audit.timed_loop.listing.clear());
        }
        Row {
            id: benchmark.id.clone(),
            target: self.name.clone(),
            preferred: audits.remove(0),
            forms: audits,
        }
    }

    /// A form has the verdict of its worst kernel.
    fn audit_form(&self, plan: &FormPlan<'_>) -> Audit {
        let names: Vec<String> = match plan.form.algorithm() {
            Some(_) => main_kernel_names().map(Into::into).collect(),
            None => {
                plan.kernels.iter().flat_map(|kernel| names_of(plan, kernel)).flatten().collect()
            }
        };
        let fitting = plan.kernels.iter().filter(|kernel| kernel.fits(&self.target));
        let audits = fitting.map(|kernel| self.audit_kernel(plan, kernel, &names));
        let worst =
            audits.max_by_key(|audit| (audit.timed_loop.verdict, audit.ilp == Some(SHOWN_CHAINS)));
        worst.unwrap_or_else(|| {
            let first = plan.kernels.first().and_then(|kernel| kernel.occupancies.first());
            let obstacle = plan
                .obstacle
                .clone()
                .or(first.and_then(|occupancy| occupancy.geometry(&self.target).err()));
            Audit::new(plan.form, LoopAudit::not_checkable(obstacle.unwrap_or_default()))
        })
    }

    /// `all_names` are those of every kernel that may be looked for in its program.
    fn audit_kernel(
        &self,
        plan: &FormPlan<'_>,
        kernel: &KernelPlan,
        all_names: &[String],
    ) -> Audit {
        let unchecked = |reason: String| Audit::new(plan.form, LoopAudit::not_checkable(reason));
        let source = plan.source(kernel);
        match self.slot(&source).get_or_init(|| self.compile(&source, all_names)) {
            Ok(_) if plan.workload.launch_kind() == LaunchKind::Copy => {
                unchecked("it has no kernel".into())
            }
            Ok(compiled) => {
                let names = names_of(plan, kernel);
                let names = [names[0].as_deref(), names[1].as_deref()];
                let timed_loop = match &kernel.layout {
                    Some(layout) => {
                        judge_step(&self.target, &self.tags, plan.form, layout, compiled, names)
                    }
                    None => describe_loop(&self.target, compiled, names[0].unwrap_or_default()),
                };
                Audit {
                    ilp: timed_loop.level.map(|_| kernel.variant.ilp),
                    ..Audit::new(plan.form, timed_loop)
                }
            }
            Err(Obstacle::Tool(why)) => unchecked(why.clone()),
            Err(Obstacle::Log(log)) => {
                let (message, error) =
                    plan.explain_refusal(kernel, log, &|alone| self.log_of(alone));
                let is_users = !plan.benchmark.is_built_in && !plan.form.is_specific();
                let mistake = is_users.then(|| error.show(plan.benchmark, plan.form));
                Audit { mistake, ..unchecked(format!("it does not compile: {message}")) }
            }
        }
    }
}

/// The names of a kernel and of its twin with the shortened loop.
fn names_of(plan: &FormPlan<'_>, kernel: &KernelPlan) -> [Option<String>; 2] {
    [Some(kernel), kernel.shortened().as_ref()]
        .map(|kernel| Some(plan.workload.kernel_name(kernel?)))
}
