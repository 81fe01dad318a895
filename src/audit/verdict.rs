//! Decides whether a loop's instructions are the operations that its benchmark counts.

use super::opcodes::InstructionSet;
use crate::suite::Expectation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::Display;

/// The fraction by which a count of instructions may differ from the expected one.
pub const TOLERANCE: f64 = 0.03;

/// Ordered from the best to the worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    AsExpected,
    #[default]
    NotCheckable,
    AnotherInstruction,
    Fused,
    Folded,
}

impl Verdict {
    pub fn is_finding(self) -> bool {
        self > Self::NotCheckable
    }
}

pub type Judgement = (Verdict, Option<String>);

pub fn not_checkable(reason: impl Into<String>) -> Judgement {
    (Verdict::NotCheckable, Some(reason.into()))
}

pub struct Loop<'a> {
    pub opcodes: &'a BTreeMap<String, u32>,
    /// The instructions that one iteration should need, at one for each operation.
    pub ops: f64,
    pub set: &'a InstructionSet,
}

impl Loop<'_> {
    fn count(&self, keep: impl Fn(&str) -> bool) -> f64 {
        self.opcodes
            .iter()
            .filter(|(opcode, _)| keep(opcode))
            .map(|(_, count)| count)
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
        if work < ops * (1.0 - TOLERANCE) {
            let fusing = self.count(|opcode| self.set.is_fusing(opcode));
            let is_fused = work + fusing >= ops * 0.9;
            let verdict = if is_fused { Verdict::Fused } else { Verdict::Folded };
            return (verdict, Some(format!("{ops} operations became {work} instructions")));
        }
        let Some(expected) = expected else {
            return not_checkable(
                "the loop is long enough, but the suite does not say which to expect",
            );
        };
        let another = |reason: String| (Verdict::AnotherInstruction, Some(reason));
        let commonest = |keep: &dyn Fn(&str) -> bool| {
            let others = self.opcodes.iter().filter(|(opcode, _)| keep(opcode));
            others
                .max_by_key(|(_, count)| **count)
                .map_or(String::new(), |(opcode, count)| format!("; it has {count} {opcode}"))
        };
        let is_named =
            |opcode: &str| expected.opcodes.iter().any(|pattern| pattern.matches(opcode));
        let stranger = || commonest(&|opcode| self.set.is_work(opcode) && !is_named(opcode));
        for pattern in &expected.opcodes {
            let found = self.count(|opcode| pattern.matches(opcode));
            let is_too_many = !expected.allows_more
                && found > ops * (1.0 + TOLERANCE) + self.set.loop_instructions;
            if found < ops * (1.0 - TOLERANCE) || is_too_many {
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
        if self.count(is_named) < (work - reloads) * (1.0 - TOLERANCE) {
            return another(format!("over 3% of the loop is other instructions{}", stranger()));
        }
        let is_scalar = |opcode: &str| self.set.is_scalar_work(opcode);
        if self.count(is_scalar) > self.set.loop_instructions {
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

    #[test]
    fn each_verdict_has_its_case() {
        let expected = Expectation::try_from(vec!["v_add_u32".to_owned()]).unwrap();
        for (counts, verdict) in [
            (vec![("v_add_u32", 100), ("s_add_i32", 3)], Verdict::AsExpected),
            (vec![("v_add_u32", 88)], Verdict::Folded),
            (vec![("v_add3_u32", 50)], Verdict::Fused),
            (vec![("v_max3_u32", 50)], Verdict::Fused),
            (vec![("v_max_u32", 50)], Verdict::Folded),
            (vec![("v_add_u32", 100), ("s_add_i32", 3), ("s_nop", 9)], Verdict::AsExpected),
            (vec![("v_sub_u32", 100)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("v_mov_b32", 5)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("s_mul_i32", 9)], Verdict::AnotherInstruction),
        ] {
            let opcodes =
                counts.iter().map(|(opcode, count)| (opcode.to_string(), *count)).collect();
            let body = Loop { opcodes: &opcodes, ops: 100.0, set: &INSTRUCTION_SETS.amdgcn };
            assert_eq!(body.judge(Some(&expected)).0, verdict, "{counts:?}");
        }
    }

    #[test]
    fn nvidias_loop_may_hold_its_own_instructions_one_reload_and_copies_in_ptx() {
        let (sass, ptx) = (&INSTRUCTION_SETS.sass, &INSTRUCTION_SETS.ptx);
        let expected = Expectation::try_from(vec!["{IMAD,mul.lo.s32}".to_owned()]).unwrap();
        for (set, counts, verdict) in [
            (sass, [("IMAD", 32), ("LDC.64", 1)], Verdict::AsExpected),
            (sass, [("IMAD", 32), ("LDC.64", 2)], Verdict::AnotherInstruction),
            (sass, [("IMAD", 0), ("IADD3", 16)], Verdict::Fused),
            (ptx, [("mul.lo.s32", 32), ("mov.u32", 9)], Verdict::AsExpected),
            (ptx, [("mul.lo.s32", 16), ("mov.u32", 16)], Verdict::Folded),
        ] {
            let with_loop = counts.into_iter().chain([("loop", 3)]);
            let opcodes = with_loop.map(|(opcode, count)| (opcode.to_owned(), count)).collect();
            let body = Loop { opcodes: &opcodes, ops: 32.0, set };
            assert_eq!(body.judge(Some(&expected)).0, verdict, "{counts:?}");
        }
    }
}
