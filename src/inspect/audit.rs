//! Judges every kernel of each form of a benchmark, for one target.

use super::toolchain::{Obstacle, Toolchain};
use crate::audit::{LoopAudit, describe_loop, judge_step};
use crate::input::Mistake;
use crate::kernel::{self, Layout};
use crate::measure::{FormPlan, KernelPlan, Options, Programs, plan};
use crate::suite::{Benchmark, Code, Form};
use crate::workload::{Pace, Workload};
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
        let plans = plan(benchmark, &self.target, &Options::default());
        let usable =
            plans.iter().enumerate().filter(|(index, plan)| *index == 0 || plan.obstacle.is_none());
        let mut audits: Vec<Audit> =
            usable.map(|(_, plan)| self.audit_form(benchmark, plan)).collect();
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

    fn audit_form(&self, benchmark: &Benchmark, plan: &FormPlan<'_>) -> Audit {
        let programs = Programs::new(benchmark, plan, &self.target);
        let name_of = |layout: Option<&Layout>| match (&plan.form.code, layout) {
            (Code::Kernel(whole), _) => Some(whole.name.text.clone()),
            (Code::Algorithm(code), _) => Some(code.workload().kernel.to_owned()),
            (_, layout) => layout.map(|layout| kernel::kernel_name(benchmark, plan.form, layout)),
        };
        let names_of = |kernel: &KernelPlan| {
            [
                name_of(kernel.layout.as_ref()),
                name_of(kernel.layout.as_ref().and_then(Layout::shortened).as_ref()),
            ]
        };
        let names: Vec<String> = match plan.form.workload() {
            Some(_) => Workload::all().map(|workload| workload.kernel.to_owned()).collect(),
            None => plan.kernels.iter().flat_map(names_of).flatten().collect(),
        };
        let mut audits = Vec::new();
        let runnable = |kernel: &&KernelPlan| {
            kernel.places.iter().any(|place| place.geometry(&self.target).is_ok())
        };
        for kernel in plan.kernels.iter().filter(runnable) {
            let text = programs.of(kernel);
            let slot = self.slot(&text);
            audits.push(match slot.get_or_init(|| self.compile(&text, &names)) {
                Ok(program) => {
                    let names = names_of(kernel);
                    let names = [names[0].as_deref(), names[1].as_deref()];
                    let timed_loop = match (plan.form.workload(), &kernel.layout) {
                        (Some(workload), _) if workload.pace == Pace::Copy => {
                            LoopAudit::not_checkable("it has no kernel")
                        }
                        (_, Some(layout)) => {
                            judge_step(&self.target, &self.tags, plan.form, layout, program, names)
                        }
                        (_, None) => {
                            describe_loop(&self.target, program, names[0].unwrap_or_default())
                        }
                    };
                    Audit {
                        ilp: timed_loop.level.map(|_| kernel.variant.ilp),
                        ..Audit::new(plan.form, timed_loop)
                    }
                }
                Err(Obstacle::Tool(why)) => {
                    Audit::new(plan.form, LoopAudit::not_checkable(why.clone()))
                }
                Err(Obstacle::Log(log)) => {
                    let (message, mistake) =
                        programs.explain(kernel, log, |alone| self.log_of(alone));
                    let mistake = Some(mistake)
                        .filter(|_| !benchmark.is_built_in && !plan.form.is_specific());
                    Audit {
                        mistake,
                        ..Audit::new(
                            plan.form,
                            LoopAudit::not_checkable(format!("it does not compile: {message}")),
                        )
                    }
                }
            });
        }
        let worst = audits
            .into_iter()
            .max_by_key(|audit| (audit.timed_loop.verdict, audit.ilp == Some(SHOWN_CHAINS)));
        worst.unwrap_or_else(|| {
            let first = plan.kernels.first().and_then(|kernel| kernel.places.first());
            let obstacle = plan
                .obstacle
                .clone()
                .or(first.and_then(|place| place.geometry(&self.target).err()));
            Audit::new(plan.form, LoopAudit::not_checkable(obstacle.unwrap_or_default()))
        })
    }
}
