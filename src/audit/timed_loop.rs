//! The audit of one kernel's timed loop.

use super::kepler::Growth;
use super::listing::{Compiled, count_opcodes};
use super::opcodes::INSTRUCTION_SETS;
use super::verdict::{Loop, Verdict, not_checkable};
use crate::hardware::Target;
use crate::kernel::Layout;
use crate::result::significant;
use crate::suite::{Expectation, Form};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const NO_SUCH_KERNEL: &str = "the compiled program has no such kernel";

/// What a timed loop holds, and the verdict on it. `docs/inspect.md` describes each key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoopAudit {
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// `None` when there was no listing to read.
    pub level: Option<Level>,
    /// The instructions that one iteration should need, at one for each operation.
    pub ops: Option<f64>,
    /// How often each opcode appears in the loop.
    pub instructions: BTreeMap<String, u32>,
    pub instructions_per_op: Option<f64>,
    pub loop_bytes: Option<u32>,
    pub registers: Option<u32>,
    pub spill_bytes: Option<u32>,
    /// The most warps that the kernel's registers allow on one compute unit.
    pub max_warps: Option<u32>,
    pub warps_per_scheduler: Option<u32>,
    /// The text of each instruction in the loop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub listing: Vec<String>,
}

/// Which code the opcodes were read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Machine,
    Ptx,
}

impl LoopAudit {
    pub fn not_checkable(reason: impl Into<String>) -> Self {
        let (verdict, reason) = not_checkable(reason);
        Self { verdict, reason, ..Self::default() }
    }
}

/// Counts the loop of a whole kernel or of an algorithm. Such a loop is never judged, because the
/// number of operations in one iteration is up to the compiler.
pub fn describe_loop(target: &Target, compiled: &Compiled, name: &str) -> LoopAudit {
    let Some(listing) = compiled.listings.get(name) else {
        return LoopAudit::not_checkable(NO_SUCH_KERNEL);
    };
    let body = listing.timed_loop().unwrap_or_default();
    let core = &target.core;
    let max_warps = listing.registers.and_then(|registers| core.warps_for_registers(registers));
    LoopAudit {
        level: Some(if compiled.only_ptx.is_some() { Level::Ptx } else { Level::Machine }),
        instructions: count_opcodes(body),
        loop_bytes: body.iter().map(|instruction| instruction.bytes).sum(),
        registers: listing.registers,
        spill_bytes: listing.spill_bytes,
        max_warps,
        warps_per_scheduler: max_warps
            .zip(core.schedulers)
            .map(|(warps, schedulers)| warps / schedulers),
        listing: body.iter().map(|instruction| instruction.text.clone()).collect(),
        ..LoopAudit::not_checkable(
            "a compiler may unroll a whole kernel's loop, so its operations are not known",
        )
    }
}

/// Counts the loop of a step's kernel, and judges whether it holds the step's operations.
///
/// `tags` are the names by which a suite's `instructions` may refer to the target, the narrowest
/// first. `names` are those of the kernel and of its twin with the shortened loop.
pub fn judge_step(
    target: &Target,
    tags: &[String],
    form: &Form,
    layout: &Layout,
    compiled: &Compiled,
    names: [Option<&str>; 2],
) -> LoopAudit {
    let Some(name) = names[0] else { return LoopAudit::not_checkable(NO_SUCH_KERNEL) };
    let mut audit = describe_loop(target, compiled, name);
    let (Some(step), Some(level)) = (form.step(), audit.level) else { return audit };
    let set = match (target.core.capability(), level) {
        (None, _) => &INSTRUCTION_SETS.amdgcn,
        (Some(_), Level::Machine) => &INSTRUCTION_SETS.sass,
        (Some(_), Level::Ptx) => &INSTRUCTION_SETS.ptx,
    };

    let width = layout.variant.width;
    let lanes = if target.core.takes_pairs(step.ty.name()) { width.div_ceil(2) } else { width };
    let per_step = form.ops.evaluate(&layout.variant.defines).unwrap_or(1.0) * f64::from(lanes);
    let ops = per_step * f64::from(layout.steps());
    let timed = Loop { opcodes: &audit.instructions, ops, set };
    let expected = tags.iter().find_map(|tag| form.expects(tag));
    let mut per_op = timed.work() / ops;

    let judgement = if let Some(why_only_ptx) = &compiled.only_ptx {
        let in_ptx = timed.judge(form.expects("ptx"));
        let [length, twin_length] =
            names.map(|name| compiled.listings.get(name?)?.assembled_length);
        match (length, layout.shortened()) {
            _ if in_ptx.0.is_finding() => in_ptx,
            (Some(length), Some(short)) => {
                let growth = Growth {
                    instructions: twin_length.map_or(0.0, |twin| length - twin),
                    ops: per_step * f64::from(layout.steps() - short.steps()),
                };
                per_op = growth.instructions_per_op();
                audit.loop_bytes = Some(growth.loop_bytes(ops));
                growth.judge_length(expected).max(in_ptx)
            }
            (Some(_), None) => not_checkable(
                "the PTX shows no fold, but Kepler's code is counted by unrolling, and a ring is not unrolled",
            ),
            (None, _) => not_checkable(format!(
                "the PTX shows no fold, but ptxas may fold it further, and {why_only_ptx}"
            )),
        }
    } else {
        // The implied opcodes are AMD's.
        let implied = Expectation::implied_by(step, per_step).filter(|_| set.has_scalar_unit());
        timed.judge(expected.or(implied.as_ref()))
    };
    (audit.verdict, audit.reason) = judgement;
    LoopAudit { ops: Some(ops), instructions_per_op: Some(significant(per_op)), ..audit }
}
