//! The audit of one kernel's timed loop.

use super::kepler::Growth;
use super::listing::{Compiled, Listing, ListingKind, count_opcodes};
use super::opcodes::{INSTRUCTION_SETS, InstructionSet};
use super::verdict::{Judgement, Loop, judge_presence, not_checkable};
use super::{lone_warp, ptx};
use crate::hardware::{Dialect, Reported, Target, identify};
use crate::kernel::{Layout, RELINKED};
use crate::model::pipes::Pipes;
use crate::result::is_short;
use crate::result::{Audit, Verdict, significant};
use crate::suite::{Expectation, Form};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const NO_SUCH_KERNEL: &str = "the compiled program has no such kernel";

/// What a timed loop holds, and the verdict on it. `docs/inspect.md` describes each key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LoopAudit {
    pub verdict: Verdict,
    pub reason: Option<String>,
    /// Says what was read, if that was not disassembled machine code.
    pub caveat: Option<String>,
    /// `None` when there was no listing to read.
    pub level: Option<Level>,
    /// The instructions that one iteration should need, at one for each operation.
    pub ops: Option<f64>,
    /// How often each opcode appears in the loop.
    pub instructions: BTreeMap<String, u32>,
    pub instructions_per_op: Option<f64>,

    /// Whether the loop's opcodes were read, and are not those that the suite names for this device.
    #[serde(skip)]
    pub lacks_named_instructions: bool,
    /// Whether the loop also has more instructions than those would be.
    #[serde(skip)]
    pub is_longer_than_named: bool,
    /// Whether an iteration may run more instructions than the loop holds.
    #[serde(skip)]
    pub has_hidden_work: bool,
    /// What an iteration takes a lone warp, by the model of the pipes.
    pub lone_warp_clocks: Option<f64>,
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

/// What a kernel's code is held to.
pub enum KernelShape<'a> {
    Step(&'a Layout),
    /// It must hold each instruction that its suite names this many times.
    Workload {
        least_instructions: usize,
    },
    /// A user's kernel, which is only described.
    Free,
}

impl LoopAudit {
    pub fn not_checkable(reason: impl Into<String>) -> Self {
        let (verdict, reason) = not_checkable(reason);
        Self { verdict, reason, ..Self::default() }
    }
}

impl From<LoopAudit> for Audit {
    fn from(audit: LoopAudit) -> Self {
        let LoopAudit {
            verdict,
            reason,
            instructions,
            instructions_per_op,
            registers,
            lone_warp_clocks,
            ..
        } = audit;
        Self { verdict, reason, instructions, instructions_per_op, registers, lone_warp_clocks }
    }
}

/// The names by which a suite's `instructions` may refer to a device, the narrowest first.
pub fn tags_of(reported: &Reported) -> Vec<String> {
    let identity = identify(reported);
    let dialect = identity.core.dialect.filter(|dialect| *dialect == Dialect::Amdgcn);
    let own = identity.candidates().swap_remove(0).tags;
    own.into_iter().chain(dialect.map(|dialect| dialect.name().to_owned())).collect()
}

/// Counts a kernel's loop. Only that of a step is judged by its count, because in any other the
/// number of operations in one iteration is up to the compiler.
///
/// `names` are those of the kernel and of its twin with the shortened loop, if it has one.
pub fn audit_kernel(
    target: &Target,
    tags: &[String],
    form: &Form,
    kernel: &KernelShape<'_>,
    names: &[String],
    compiled: &Compiled,
) -> LoopAudit {
    let mut audit = describe_loop(target, compiled, &names[0]);
    let Some(listing) = compiled.listings.get(&names[0]) else { return audit };
    let expected = tags.iter().find_map(|tag| form.expects(tag));
    let sets = &*INSTRUCTION_SETS;
    let (step, layout) = match (form.step(), kernel, expected) {
        (Some(step), KernelShape::Step(layout), _) => (step, *layout),
        (_, KernelShape::Workload { least_instructions }, Some(expected)) => {
            let set = if target.core.capability().is_some() { &sets.sass } else { &sets.amdgcn };
            (audit.verdict, audit.reason) = match compiled.code {
                ListingKind::Disassembled => {
                    judge_presence(&listing.instructions, *least_instructions, expected, set)
                }
                _ => not_checkable("the machine code's opcodes could not be read"),
            };
            audit.lacks_named_instructions = audit.verdict.is_finding();
            return audit;
        }
        _ => return audit,
    };
    let width = layout.variant.width;
    let takes_pairs = step.packed || target.core.takes_pairs(step.ty.name());
    let lanes = if takes_pairs { width.div_ceil(2) } else { width };
    let per_step = form.ops.evaluate(&layout.variant.defines).unwrap_or(1.0) * f64::from(lanes);
    let ops = per_step * f64::from(layout.steps());

    let (judgement, mut per_op);
    match &compiled.code {
        ListingKind::Disassembled if target.core.capability().is_none() => {
            let implied = sets.amdgcn.implied_by(step, per_step);
            let set = if step.is_uniform { &sets.amdgcn_uniform } else { &sets.amdgcn };
            (judgement, per_op) = judge(listing, ops, set, expected.or(implied));
        }
        ListingKind::Disassembled => {
            (judgement, per_op) = judge(listing, ops, &sets.sass, expected)
        }
        ListingKind::Counted { ptx, .. } => {
            let by_length;
            (by_length, per_op) = judge(listing, ops, &sets.sass, expected);
            // The PTX has opcodes, and operations that it lacks cannot be in the machine code.
            let fold_in_ptx = || {
                let (in_ptx, _) = judge(ptx::parse(ptx).get(&names[0])?, ops, &sets.ptx, None);
                Some(in_ptx).filter(|(verdict, _)| *verdict == Verdict::Folded)
            };
            judgement = is_short(per_op, 1.0).then(fold_in_ptx).flatten().unwrap_or(by_length);
        }
        ListingKind::Ptx { why } => {
            let in_ptx;
            (in_ptx, per_op) = judge(listing, ops, &sets.ptx, form.expects("ptx"));
            let twin = names.get(1).and_then(|name| compiled.listings.get(name)?.assembled_length);
            judgement = match (listing.assembled_length, twin.zip(layout.shortened())) {
                _ if in_ptx.0.is_finding() || is_short(per_op, 1.0) => in_ptx,
                (Some(length), Some((twin_length, short))) => {
                    let growth = Growth {
                        instructions: length - twin_length,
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
                    "the PTX shows no fold, but ptxas may fold it further, and {why}"
                )),
            };
        }
    }
    (audit.verdict, audit.reason) = judgement;

    audit.lacks_named_instructions = expected.is_some()
        && audit.verdict.is_finding()
        && matches!(compiled.code, ListingKind::Disassembled);
    let named_per_op = |expected: &Expectation| expected.share * expected.opcodes.len() as f64;
    audit.is_longer_than_named = audit.lacks_named_instructions
        && expected.is_some_and(|expected| {
            !expected.allows_more && is_short(named_per_op(expected).max(1.0), per_op)
        });
    let scheduler_lanes = f64::from(target.warp_size * target.core.schedulers.unwrap_or(1));
    audit.lone_warp_clocks = (Pipes::of(tags).zip(listing.timed_loop()))
        .and_then(|(pipes, body)| lone_warp::clocks(body, &pipes, scheduler_lanes))
        .map(significant);
    audit.has_hidden_work = listing.has_calls_or_other_loops();
    if let Some(twin) = names
        .iter()
        .find(|name| name.ends_with(RELINKED))
        .and_then(|name| compiled.listings.get(name))
    {
        per_op = leave_out_links(&mut audit, twin, per_op);
    }
    LoopAudit { ops: Some(ops), instructions_per_op: Some(significant(per_op)), ..audit }
}

/// `twin` has twice the links, and so shows which instructions they are. Gives what is left of `per_op`.
fn leave_out_links(audit: &mut LoopAudit, twin: &Listing, per_op: f64) -> f64 {
    let (doubled, before) = (
        count_opcodes(twin.timed_loop().unwrap_or_default()),
        audit.instructions.values().sum::<u32>(),
    );
    audit.instructions.retain(|opcode, count| {
        *count = count.saturating_sub(doubled.get(opcode).unwrap_or(&0).saturating_sub(*count));
        *count > 0
    });
    audit.lone_warp_clocks = None;
    per_op * f64::from(audit.instructions.values().sum::<u32>()) / f64::from(before.max(1))
}

/// Also gives the instructions for each operation.
fn judge(
    listing: &Listing,
    ops: f64,
    set: &InstructionSet,
    expected: Option<&Expectation>,
) -> (Judgement, f64) {
    let body = listing.timed_loop();
    let timed = Loop::new(body.unwrap_or_default(), ops, set);
    let judgement = if timed.is_short() && listing.has_calls_or_other_loops() {
        not_checkable("the kernel has calls or several loops, so an instruction may run many times")
    } else if body.is_none() && listing.instructions.len() as f64 >= ops {
        not_checkable("the kernel's loop was not found")
    } else {
        timed.judge(expected)
    };
    (judgement, timed.work() / ops)
}

fn describe_loop(target: &Target, compiled: &Compiled, name: &str) -> LoopAudit {
    let Some(listing) = compiled.listings.get(name) else {
        return LoopAudit::not_checkable(NO_SUCH_KERNEL);
    };
    let body = listing.timed_loop().unwrap_or_default();
    let core = &target.core;
    let max_warps = listing.registers.and_then(|registers| core.warps_for_registers(registers));
    LoopAudit {
        level: Some(if matches!(compiled.code, ListingKind::Ptx { .. }) {
            Level::Ptx
        } else {
            Level::Machine
        }),
        caveat: compiled.code.caveat(),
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
            "a compiler may unroll the loop of a user's kernel, so its operations are not known",
        )
    }
}
