//! The classes of opcodes in `tables/audit/opcodes.toml`.

use crate::embedded;
use globset::{Glob, GlobSet};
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
    pub sass: InstructionSet,
    pub ptx: InstructionSet,
}

/// `docs/inspect.md` explains the keys.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InstructionSet {
    pub loop_instructions: f64,
    scalar_unit: Opcodes,
    waits: Opcodes,
    copies: Opcodes,
    reloads: Opcodes,
    fusing: Opcodes,
    not_fusing: Opcodes,
}

impl InstructionSet {
    pub fn has_scalar_unit(&self) -> bool {
        !self.scalar_unit.0.is_empty()
    }

    /// Whether the instruction could be one of the operations that a benchmark counts.
    pub fn is_work(&self, opcode: &str) -> bool {
        !self.scalar_unit.contains(opcode) && !self.copies.contains(opcode)
    }

    /// Whether the instruction runs on the scalar unit and computes something there.
    pub fn is_scalar_work(&self, opcode: &str) -> bool {
        self.scalar_unit.contains(opcode) && !self.waits.contains(opcode)
    }

    pub fn is_reload(&self, opcode: &str) -> bool {
        self.reloads.contains(opcode)
    }

    /// Whether the instruction does the work of two operations.
    pub fn is_fusing(&self, opcode: &str) -> bool {
        self.fusing.contains(opcode) && !self.not_fusing.contains(opcode)
    }
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
struct Opcodes(GlobSet);

impl Opcodes {
    fn contains(&self, opcode: &str) -> bool {
        self.0.is_match(opcode)
    }
}

impl TryFrom<Vec<String>> for Opcodes {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(Glob::new(pattern)?);
        }
        set.build().map(Self)
    }
}
