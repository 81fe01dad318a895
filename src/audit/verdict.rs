//! Decides whether a loop's instructions are the operations that its benchmark counts.

use super::listing::{Instruction, count_opcodes};
use super::opcodes::InstructionSet;
use crate::result::UNNAMED;
use crate::result::Verdict;
use crate::result::{COUNT_TOLERANCE, is_short};
use crate::suite::{Expectation, OpcodePattern};
use std::collections::BTreeMap;

/// With no opcodes to go by, an instruction is taken to do at most this many operations. One `LOP3`
/// does the five of a majority function.
const MOST_FUSED: f64 = 5.0;

/// A compiler that regroups a sum in order to fuse it also shares a few partial sums.
const REGROUPING: f64 = 1.1;

const NONE_EXPECTED: &str = "the loop is long enough, but the suite does not say which to expect";

pub type Judgement = (Verdict, Option<String>);

pub fn not_checkable(reason: impl Into<String>) -> Judgement {
    (Verdict::NotCheckable, Some(reason.into()))
}

/// Judges instructions of which only the count is known, to within `slack`.
pub fn judge_length(
    length: f64,
    ops: f64,
    slack: f64,
    expected: Option<&Expectation>,
) -> Judgement {
    let slack = slack + ops * COUNT_TOLERANCE;
    let counts = format!("{ops} operations became {length:.0} instructions");
    match expected {
        _ if length * MOST_FUSED < ops - slack => (Verdict::Folded, Some(counts)),
        _ if length < ops - slack => {
            not_checkable(format!("{counts}, and only their opcodes could tell fused from folded"))
        }
        None => not_checkable(NONE_EXPECTED),
        Some(expected) => match length - ops * expected.share * expected.opcodes.len() as f64 {
            excess if excess < -slack || (excess > slack && !expected.allows_more) => {
                (Verdict::AnotherInstruction, Some(counts))
            }
            _ => (Verdict::AsExpected, None),
        },
    }
}

/// For a workload, whose kernel must hold each named instruction at least `least` times.
pub fn judge_presence(
    kernel: &[Instruction],
    least: usize,
    expected: &Expectation,
    set: &InstructionSet,
) -> Judgement {
    let opcodes = count_opcodes(kernel);
    for pattern in &expected.opcodes {
        let named = opcodes.iter().filter(|(opcode, _)| is_named(pattern, opcode, set));
        let found: u32 = named.map(|(opcode, count)| count * set.plain_count(opcode)).sum();
        if (found as usize) < least {
            let reason = format!("the kernel has {found} {pattern}, and should have {least}");
            return (Verdict::AnotherInstruction, Some(reason));
        }
    }
    (Verdict::AsExpected, None)
}

fn is_named(pattern: &OpcodePattern, opcode: &str, set: &InstructionSet) -> bool {
    pattern.matches(opcode) || pattern.matches(&set.plain_name(opcode))
}

pub struct Loop<'a> {
    body: &'a [Instruction],
    opcodes: BTreeMap<String, u32>,
    /// The instructions that one iteration should need, at one for each operation.
    ops: f64,
    set: &'a InstructionSet,
}

impl<'a> Loop<'a> {
    pub fn new(body: &'a [Instruction], ops: f64, set: &'a InstructionSet) -> Self {
        Self { body, opcodes: count_opcodes(body), ops, set }
    }

    pub fn is_short(&self) -> bool {
        is_short(self.work(), self.ops)
    }

    fn count(&self, keep: impl Fn(&str) -> bool) -> f64 {
        self.opcodes
            .iter()
            .filter(|(opcode, _)| keep(opcode))
            .map(|(opcode, count)| count * self.set.plain_count(opcode))
            .sum::<u32>()
            .into()
    }

    /// The count of instructions, less those that only run the loop.
    pub fn work(&self) -> f64 {
        let own = if self.set.has_scalar_unit() { 0.0 } else { self.set.loop_instructions };
        (self.count(|opcode| self.set.is_work(opcode)) - own).max(0.0)
    }

    pub fn judge(&self, expected: Option<&Expectation>) -> Judgement {
        let (ops, work) = (self.ops, self.work());
        if self.opcodes.contains_key(UNNAMED) {
            // One more may reload the loop's bounds.
            return judge_length(work, ops, if self.is_short() { 0.0 } else { 1.0 }, expected);
        }
        if self.is_short() {
            let spared: u32 = self
                .body
                .iter()
                .map(|one| (self.set.most_operations(one) - 1) * self.set.plain_count(&one.opcode))
                .sum();
            let is_fused = !is_short(work + f64::from(spared) * REGROUPING, ops);
            let verdict = if is_fused { Verdict::Fused } else { Verdict::Folded };
            return (verdict, Some(format!("{ops} operations became {work} instructions")));
        }
        let Some(expected) = expected else { return not_checkable(NONE_EXPECTED) };
        if expected.names_no_opcode() {
            return judge_length(work, ops, 1.0, Some(expected));
        }
        let another = |reason: String| (Verdict::AnotherInstruction, Some(reason));
        let commonest = |keep: &dyn Fn(&str) -> bool| {
            let others = self.opcodes.iter().filter(|(opcode, _)| keep(opcode));
            others
                .max_by_key(|(_, count)| **count)
                .map_or(String::new(), |(opcode, count)| format!("; it has {count} {opcode}"))
        };
        let matches = |pattern: &OpcodePattern, opcode: &str| is_named(pattern, opcode, self.set);
        let is_named =
            |opcode: &str| expected.opcodes.iter().any(|pattern| matches(pattern, opcode));
        let stranger = || commonest(&|opcode| self.set.is_work(opcode) && !is_named(opcode));
        let ops = ops * expected.share;
        for pattern in &expected.opcodes {
            let found = self.count(|opcode| matches(pattern, opcode));
            let is_too_many = !expected.allows_more
                && found > ops * (1.0 + COUNT_TOLERANCE) + self.set.loop_instructions;
            if found < ops * (1.0 - COUNT_TOLERANCE) || is_too_many {
                return another(format!(
                    "the loop has {found} {pattern} for {ops} operations{}",
                    stranger()
                ));
            }
        }
        if expected.allows_more {
            return (Verdict::AsExpected, None);
        }
        // One instruction that reloads the loop's bounds is not held against the loop.
        let reloads = self.count(|opcode| self.set.is_reload(opcode)).min(1.0);
        if self.count(is_named) < (work - reloads) * (1.0 - COUNT_TOLERANCE) {
            return another(format!("over 3% of the loop is other instructions{}", stranger()));
        }
        let is_scalar = |opcode: &str| self.set.is_scalar_work(opcode);
        if self.count(is_scalar) > self.set.loop_instructions + self.set.scalar_setup {
            return another(format!(
                "the scalar unit does more than run the loop{}",
                commonest(&is_scalar)
            ));
        }
        (Verdict::AsExpected, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::opcodes::INSTRUCTION_SETS;

    /// Each instruction is given as its text, with how often it appears.
    fn verdict_on(
        counts: &[(&str, usize)],
        ops: f64,
        set: &InstructionSet,
        expected: &Expectation,
    ) -> Verdict {
        let repeated = |&(text, count): &(&str, usize)| {
            let opcode = text.split(' ').next().unwrap().into();
            vec![Instruction { opcode, text: text.into(), ..Instruction::default() }; count]
        };
        Loop::new(&Vec::from_iter(counts.iter().flat_map(repeated)), ops, set)
            .judge(Some(expected))
            .0
    }

    #[test]
    fn each_verdict_has_its_case() {
        let expected = Expectation::try_from(vec!["v_add_u32".to_owned()]).unwrap();
        for (counts, verdict) in [
            (vec![("v_add_u32", 100), ("s_add_i32", 3)], Verdict::AsExpected),
            (vec![("v_add_u32", 20), ("v_dual_add_u32", 80)], Verdict::AsExpected),
            (vec![("v_dual_add_u32", 50)], Verdict::Folded),
            (vec![("v_add_u32", 95)], Verdict::Folded),
            (vec![("v_add3_u32", 50)], Verdict::Fused),
            (vec![("v_max3_u32", 50)], Verdict::Fused),
            (vec![("v_max_u32", 50)], Verdict::Folded),
            (vec![("v_add_u32", 100), ("s_add_i32", 3), ("s_nop", 9)], Verdict::AsExpected),
            (vec![("v_sub_u32", 100)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("v_mov_b32", 5)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("s_mul_i32", 9)], Verdict::AnotherInstruction),
        ] {
            let found = verdict_on(&counts, 100.0, &INSTRUCTION_SETS.amdgcn, &expected);
            assert_eq!(found, verdict, "{counts:?}");
        }
    }

    #[test]
    fn stars_alone_give_only_a_count() {
        let expected = Expectation::try_from(vec!["*".to_owned(); 2]).unwrap();
        let verdict = |count| {
            verdict_on(&[("IADD", count), ("loop", 3)], 32.0, &INSTRUCTION_SETS.sass, &expected)
        };
        assert_eq!([64, 96].map(verdict), [Verdict::AsExpected, Verdict::AnotherInstruction]);
    }

    #[test]
    fn nvidias_loop_may_hold_its_own_instructions_one_reload_and_copies_in_ptx() {
        let (sass, ptx) = (&INSTRUCTION_SETS.sass, &INSTRUCTION_SETS.ptx);
        let expected = Expectation::try_from(vec!["{IMAD,mul.lo.s32}".to_owned()]).unwrap();
        for (set, counts, verdict) in [
            (sass, [("IMAD", 32), ("LDC.64", 1)], Verdict::AsExpected),
            (sass, [("IMAD", 32), ("LDC.64", 2)], Verdict::AnotherInstruction),
            (sass, [("IMAD", 0), ("IADD3", 16)], Verdict::Fused),
            (sass, [("IMAD", 0), ("IADD3 R0, R0, R1, RZ", 16)], Verdict::Folded),
            (sass, [("IMAD R0, R0, R1, R2", 16), ("NOP", 0)], Verdict::Fused),
            (sass, [("FMUL R0, -R0, R1", 16), ("NOP", 0)], Verdict::Fused),
            (sass, [("FMUL R0, R0, -2", 16), ("NOP", 0)], Verdict::Folded),
            (sass, [(UNNAMED, 33), ("NOP", 0)], Verdict::AsExpected),
            (sass, [(UNNAMED, 40), ("NOP", 0)], Verdict::AnotherInstruction),
            (sass, [(UNNAMED, 16), ("NOP", 0)], Verdict::NotCheckable),
            (sass, [(UNNAMED, 4), ("NOP", 0)], Verdict::Folded),
            (ptx, [("mul.lo.s32", 32), ("mov.u32", 9)], Verdict::AsExpected),
            (ptx, [("mul.lo.s32", 16), ("mov.u32", 16)], Verdict::Folded),
        ] {
            let with_loop = [counts[0], counts[1], ("loop", 3)];
            assert_eq!(verdict_on(&with_loop, 32.0, set, &expected), verdict, "{counts:?}");
        }
    }
}
