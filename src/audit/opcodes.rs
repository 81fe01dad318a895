//! The classes of opcodes in `tables/audit/opcodes.toml`.

use super::listing::Instruction;
use crate::embedded;
use crate::globs::GlobList;
use crate::suite::{Expectation, Step};
use serde::Deserialize;
use std::path::Path;
use std::sync::LazyLock;

pub static INSTRUCTION_SETS: LazyLock<InstructionSets> = LazyLock::new(|| {
    const PATH: &str = "tables/audit/opcodes.toml";
    let text = embedded::file(Path::new(PATH)).expect("the file is built in");
    toml::from_str(text).unwrap_or_else(|error| panic!("built-in {PATH}: {error}"))
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstructionSets {
    pub amdgcn: InstructionSet,
    /// For a step whose values are the same in every lane, so that the scalar unit may do its work.
    pub amdgcn_uniform: InstructionSet,
    pub sass: InstructionSet,
    pub ptx: InstructionSet,
}

/// `docs/inspect.md` explains the keys.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstructionSet {
    pub loop_instructions: f64,
    pub scalar_setup: f64,
    scalar_unit: GlobList,
    waits: GlobList,
    copies: GlobList,
    reloads: GlobList,
    fusing: Vec<Fusing>,
    not_fusing: GlobList,
    not_fusing_with_zero: GlobList,
    modifying: GlobList,
    dual_issue_mark: String,
    packed_mark: String,
    packed: GlobList,
    implied: Vec<Implied>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Implied {
    calls: Vec<String>,
    instructions: Expectation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fusing {
    operations: u32,
    opcodes: GlobList,
}

impl InstructionSet {
    /// A step whose every operation calls certain functions is meant to measure their instruction,
    /// even if its suite does not say so.
    pub fn implied_by(&self, step: &Step, ops_per_step: f64) -> Option<&Expectation> {
        let is_implied = |implied: &&Implied| {
            let calls = implied.calls.iter().filter_map(|name| step.calls().get(name));
            calls.sum::<usize>() as f64 >= ops_per_step
        };
        self.implied.iter().find(is_implied).map(|implied| &implied.instructions)
    }

    pub fn has_scalar_unit(&self) -> bool {
        !self.scalar_unit.is_empty()
    }

    /// Whether the instruction could be one of the operations that a benchmark counts.
    pub fn is_work(&self, opcode: &str) -> bool {
        !self.scalar_unit.contains(opcode) && !self.copies.contains(opcode)
    }

    /// Whether the instruction runs on the scalar unit and computes something there.
    pub fn is_scalar_work(&self, opcode: &str) -> bool {
        self.scalar_unit.contains(opcode) && !self.waits.contains(opcode)
    }

    /// The plain instruction that this one stands for, if it is half of a pair or works on a pair.
    pub fn plain_name(&self, opcode: &str) -> String {
        let mark =
            if self.packed.contains(opcode) { &self.packed_mark } else { &self.dual_issue_mark };
        opcode.replacen(mark, "", 1)
    }

    /// How many plain instructions it stands for.
    pub fn plain_count(&self, opcode: &str) -> u32 {
        1 + u32::from(self.packed.contains(opcode))
    }

    pub fn is_reload(&self, opcode: &str) -> bool {
        self.reloads.contains(opcode)
    }

    /// The most operations of a step that the instruction can stand for.
    pub fn most_operations(&self, Instruction { opcode, text, .. }: &Instruction) -> u32 {
        let opcode = &self.plain_name(opcode);
        let operands = || text.split(',').skip(1).map(str::trim);
        let adds_zero =
            self.not_fusing_with_zero.contains(opcode) && operands().any(|operand| operand == "RZ");
        let fusing = self.fusing.iter().filter(|class| class.opcodes.contains(opcode));
        let most = fusing.map(|class| class.operations).max();
        let own = if adds_zero || self.not_fusing.contains(opcode) { 1 } else { most.unwrap_or(1) };
        let modifiers = |operand: &str| {
            let is_negated = operand
                .strip_prefix('-')
                .is_some_and(|rest| !rest.starts_with(|first: char| first.is_ascii_digit()));
            u32::from(is_negated) + u32::from(operand.contains('|'))
        };
        own + if self.modifying.contains(opcode) { operands().map(modifiers).sum() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::tests::benchmark;

    #[test]
    fn only_real_calls_imply_the_24_bit_multiplier() {
        let is_implied = |code: &str| {
            let own = benchmark(&format!("type = 'uint'\nops = 1\nstep = '{code}'"));
            let implied = INSTRUCTION_SETS.amdgcn.implied_by(own.forms[0].step().unwrap(), 1.0);
            implied.is_some_and(|expected| expected.opcodes[0].matches("v_mul_u32_u24"))
        };
        assert!(is_implied("x = mul24 (x, y);"));
        assert!(!is_implied("x *= y; // slower than mul24(x, y)"));
        assert!(!is_implied("x = not_mul24(x, y);"));
    }
}
