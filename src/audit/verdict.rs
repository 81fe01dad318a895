//! Whether a loop's instructions are the operations that its benchmark counts.

use crate::suite::Expectation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::Display;

const TOLERANCE: f64 = 0.03;
/// An add, a comparison and a branch.
const LOOP_INSTRUCTIONS: f64 = 3.0;
/// Instructions that do the work of two operations.
const FUSING: [&str; 17] = [
    "v_add3", "v_xad", "v_xor3", "v_or3", "v_and_or", "v_min3", "v_max3", "v_med3", "v_lshl_",
    "v_ma", "v_fma", "LOP3", "IADD3", "FFMA", "DFMA", "mad.", "fma.",
];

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
    /// Instructions that the step should need, at one for each operation.
    pub ops: f64,
    /// AMD's loop runs on the scalar unit, so none of its vector instructions is the loop's own.
    pub has_scalar_unit: bool,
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

    fn is_work(&self, opcode: &str) -> bool {
        if self.has_scalar_unit { !opcode.starts_with("s_") } else { !opcode.starts_with("mov.") }
    }

    /// The instructions that are not the loop's own.
    pub fn work(&self) -> f64 {
        let own = if self.has_scalar_unit { 0.0 } else { LOOP_INSTRUCTIONS };
        (self.count(|opcode| self.is_work(opcode)) - own).max(0.0)
    }

    pub fn judge(&self, expected: Option<&Expectation>) -> Judgement {
        let (ops, work) = (self.ops, self.work());
        if work < ops * (1.0 - TOLERANCE) {
            let fusing = self.count(|opcode| {
                FUSING.iter().any(|start| opcode.starts_with(start))
                    && !opcode.starts_with("v_max_")
            });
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
        let stranger = || commonest(&|opcode| self.is_work(opcode) && !is_named(opcode));
        for pattern in &expected.opcodes {
            let found = self.count(|opcode| pattern.matches(opcode));
            let is_too_many =
                !expected.allows_more && found > ops * (1.0 + TOLERANCE) + LOOP_INSTRUCTIONS;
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
        // ptxas may also load the loop's bounds in each iteration.
        let reloads = self.count(|opcode| opcode.starts_with("LDC")).min(1.0);
        if self.count(is_named) < (work - reloads) * (1.0 - TOLERANCE) {
            return another(format!("over 3% of the loop is other instructions{}", stranger()));
        }
        // A wait or a no-op computes nothing.
        let is_scalar =
            |opcode: &str| !self.is_work(opcode) && !["s_waitcnt", "s_nop"].contains(&opcode);
        if self.has_scalar_unit && self.count(is_scalar) > LOOP_INSTRUCTIONS {
            return another(format!(
                "the scalar unit does more than run the loop{}",
                commonest(&is_scalar)
            ));
        }
        (Verdict::AsExpected, None)
    }
}

/// For machine code of which only the length is known, to within `slack` instructions.
pub fn judge_length(
    length: f64,
    ops: f64,
    slack: f64,
    expected: Option<&Expectation>,
) -> Judgement {
    let slack = slack + ops * TOLERANCE;
    let counts = format!("ptxas made {length:.0} instructions of {ops} operations");
    match expected {
        _ if length < ops - slack => (Verdict::Folded, Some(counts)),
        None => not_checkable(format!("{counts}, but the suite does not say how many to expect")),
        Some(expected) => match length - ops * expected.opcodes.len() as f64 {
            excess if excess < -slack || (excess > slack && !expected.allows_more) => {
                (Verdict::AnotherInstruction, Some(counts))
            }
            _ => (Verdict::AsExpected, None),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_verdict_has_its_case() {
        let expected = Expectation::try_from(vec!["v_add_u32".to_owned()]).unwrap();
        for (counts, verdict) in [
            (vec![("v_add_u32", 100), ("s_add_i32", 3)], Verdict::AsExpected),
            (vec![("v_add_u32", 88)], Verdict::Folded),
            (vec![("v_add3_u32", 50)], Verdict::Fused),
            (vec![("v_sub_u32", 100)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("v_mov_b32", 5)], Verdict::AnotherInstruction),
            (vec![("v_add_u32", 100), ("s_mul_i32", 9)], Verdict::AnotherInstruction),
        ] {
            let opcodes =
                counts.iter().map(|(opcode, count)| (opcode.to_string(), *count)).collect();
            let body = Loop { opcodes: &opcodes, ops: 100.0, has_scalar_unit: true };
            assert_eq!(body.judge(Some(&expected)).0, verdict, "{counts:?}");
        }
    }
}
