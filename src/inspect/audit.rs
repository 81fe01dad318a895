//! Judges every kernel of each form of a benchmark, for one target.

use super::toolchain::{Obstacle, Toolchain};
use crate::audit::listing::{Listing, count_opcodes};
use crate::audit::nvidia;
use crate::audit::verdict::{Judgement, Loop, Verdict, judge_length, not_checkable};
use crate::input::Mistake;
use crate::kernel::{self, Layout};
use crate::lang::Scalar;
use crate::measure::{FormPlan, KernelPlan, Options, Programs, plan};
use crate::result::significant;
use crate::suite::{Benchmark, Code, Expectation, Form};
use crate::workload::{Pace, Workload};
use serde::Serialize;
use std::collections::BTreeMap;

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
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// `machine`, or `ptx` where the opcodes are not the machine's.
    pub level: Option<&'static str>,
    pub ilp: Option<u32>,
    pub ops: Option<f64>,
    pub instructions: BTreeMap<String, u32>,
    pub instructions_per_op: Option<f64>,
    pub loop_bytes: Option<u32>,
    pub registers: Option<u32>,
    pub spill_bytes: Option<u32>,
    pub max_warps: Option<u32>,
    pub warps_per_scheduler: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<String>,
    #[serde(skip)]
    pub mistake: Option<Mistake>,
}

impl Audit {
    fn new(form: &Form, (verdict, reason): Judgement) -> Self {
        Self { form: form.name.clone(), verdict, reason, ..Self::default() }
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
        audits.sort_by_key(|audit| audit.level.is_none());
        if !keeps_listing {
            audits.iter_mut().for_each(|audit| audit.listing.clear());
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
                    let [listing, twin] = names_of(kernel).map(|name| program.listings.get(&name?));
                    self.audit_kernel(plan.form, kernel, listing, twin, program.only_ptx.as_deref())
                }
                Err(Obstacle::Tool(why)) => Audit::new(plan.form, not_checkable(why.clone())),
                Err(Obstacle::Log(log)) => {
                    let (message, mistake) =
                        programs.explain(kernel, log, |alone| self.log_of(alone));
                    let mistake = Some(mistake)
                        .filter(|_| !benchmark.is_built_in && !plan.form.is_specific());
                    Audit {
                        mistake,
                        ..Audit::new(
                            plan.form,
                            not_checkable(format!("it does not compile: {message}")),
                        )
                    }
                }
            });
        }
        let worst =
            audits.into_iter().max_by_key(|audit| (audit.verdict, audit.ilp == Some(SHOWN_CHAINS)));
        worst.unwrap_or_else(|| {
            let first = plan.kernels.first().and_then(|kernel| kernel.places.first());
            let obstacle = plan
                .obstacle
                .clone()
                .or(first.and_then(|place| place.geometry(&self.target).err()));
            Audit::new(plan.form, not_checkable(obstacle.unwrap_or_default()))
        })
    }

    /// Whether one instruction works on two lanes of this type.
    fn takes_pairs(&self, ty: Scalar) -> bool {
        match self.target.core.capability() {
            Some(capability) => ty == Scalar::Half && capability >= 53,
            None => {
                let is_unpacked = |tag: &String| ["gcn1", "gcn2", "gcn3", "gcn4"].contains(&&**tag);
                ty.bits() == 16 && !self.tags.iter().any(is_unpacked)
            }
        }
    }

    fn audit_kernel(
        &self,
        form: &Form,
        kernel: &KernelPlan,
        listing: Option<&Listing>,
        twin: Option<&Listing>,
        only_ptx: Option<&str>,
    ) -> Audit {
        if form.workload().is_some_and(|workload| workload.pace == Pace::Copy) {
            return Audit::new(form, not_checkable("it has no kernel"));
        }
        let Some(listing) = listing else {
            return Audit::new(form, not_checkable("the compiled program has no such kernel"));
        };
        let body = listing.timed_loop().unwrap_or_default();
        let opcodes = count_opcodes(body);
        let core = &self.target.core;
        let max_warps = listing.registers.and_then(|registers| core.warps_for_registers(registers));
        let mut audit = Audit {
            level: Some(if only_ptx.is_some() { "ptx" } else { "machine" }),
            ilp: Some(kernel.variant.ilp),
            instructions: opcodes.clone(),
            loop_bytes: body.iter().map(|instruction| instruction.bytes).sum(),
            registers: listing.registers,
            spill_bytes: listing.spill_bytes,
            max_warps,
            warps_per_scheduler: max_warps
                .zip(core.schedulers)
                .map(|(warps, schedulers)| warps / schedulers),
            listing: body.iter().map(|instruction| instruction.text.clone()).collect(),
            ..Audit::new(
                form,
                not_checkable(
                    "a compiler may unroll a whole kernel's loop, so its operations are not known",
                ),
            )
        };
        let (Some(step), Some(layout)) = (form.step(), &kernel.layout) else { return audit };

        let width = layout.variant.width;
        let lanes = if self.takes_pairs(step.ty) { width.div_ceil(2) } else { width };
        let per_step = form.ops.evaluate(&layout.variant.defines).unwrap_or(1.0) * f64::from(lanes);
        let ops = per_step * f64::from(layout.steps());
        let timed = Loop { opcodes: &opcodes, ops, has_scalar_unit: core.capability().is_none() };
        let own = self.tags.iter().find_map(|tag| form.expects(tag));
        let implied = Expectation::implied_by(step, per_step).filter(|_| timed.has_scalar_unit);
        let mut per_op = timed.work() / ops;
        let judgement = match only_ptx {
            None => timed.judge(own.or(implied.as_ref())),
            Some(why) => match (timed.judge(form.expects("ptx")), layout.shortened()) {
                (finding, _) if finding.0.is_finding() => finding,
                (in_ptx, Some(short)) if listing.assembled_length.is_some() => {
                    // Both kernels have the same code around the loop, so their lengths differ by its steps.
                    let lengths =
                        listing.assembled_length.zip(twin.and_then(|twin| twin.assembled_length));
                    let extra_length = lengths.map_or(0.0, |(long, short)| long - short);
                    let extra_ops = per_step * f64::from(layout.steps() - short.steps());
                    per_op = extra_length / extra_ops;
                    audit.loop_bytes = Some((per_op * ops * 64.0 / nvidia::KEPLER_BUNDLE) as u32);
                    judge_length(extra_length, extra_ops, nvidia::KEPLER_BUNDLE, own).max(in_ptx)
                }
                _ if listing.assembled_length.is_some() => not_checkable(
                    "the PTX shows no fold, but Kepler's code is counted by unrolling, and a ring is not unrolled",
                ),
                _ => not_checkable(format!(
                    "the PTX shows no fold, but ptxas may fold it further, and {why}"
                )),
            },
        };
        (audit.verdict, audit.reason) = judgement;
        Audit { ops: Some(ops), instructions_per_op: Some(significant(per_op)), ..audit }
    }
}
