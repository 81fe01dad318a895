//! A kernel's instructions, whichever tool printed them, and the timed loop among them.

use std::collections::{BTreeMap, HashMap};

/// One compiled program, translated as far towards machine code as the installed tools allow.
#[derive(Default)]
pub struct Compiled {
    /// Each kernel's instructions, by the kernel's name.
    pub listings: HashMap<String, Listing>,
    pub code: ListingKind,
}

/// What the listings are of.
#[derive(Default)]
pub enum ListingKind {
    #[default]
    Disassembled,
    /// Machine code of which only the length and the branches are known, with its PTX.
    Counted { why: String, ptx: String },
    /// PTX, which `ptxas` may still change.
    Ptx { why: String },
}

impl ListingKind {
    /// What the reader of an audit must know if the machine code was not disassembled.
    pub fn caveat(&self) -> Option<String> {
        match self {
            Self::Disassembled => None,
            Self::Counted { why, .. } => {
                Some(format!("machine instructions are counted but not named, since {why}"))
            }
            Self::Ptx { why } => {
                Some(format!("the opcodes are those of the PTX, not of machine code, since {why}"))
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub instructions: Vec<Instruction>,
    /// The index of the instruction at each label or address.
    pub labels: HashMap<String, usize>,
    pub registers: Option<u32>,
    pub spill_bytes: Option<u32>,
    /// The count of machine instructions in the whole kernel, for code that cannot be disassembled
    /// and of which only the size is known.
    pub assembled_length: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub opcode: String,
    pub text: String,
    pub bytes: Option<u32>,
    pub branches_to: Option<String>,
    pub is_call: bool,
}

impl Listing {
    pub fn mark(&mut self, label: impl Into<String>) {
        self.labels.insert(label.into(), self.instructions.len());
    }

    /// Each run of instructions that ends in a branch back to its start.
    fn loops(&self) -> impl Iterator<Item = &[Instruction]> {
        self.instructions.iter().enumerate().filter_map(|(end, instruction)| {
            let start = *self.labels.get(instruction.branches_to.as_ref()?)?;
            // NVIDIA ends every kernel with a branch to itself, which is not a loop to count.
            (start < end).then(|| &self.instructions[start..=end])
        })
    }

    pub fn timed_loop(&self) -> Option<&[Instruction]> {
        self.loops().max_by_key(|body| body.len())
    }

    /// Whether an iteration may run more instructions than the timed loop holds.
    pub fn has_calls_or_other_loops(&self) -> bool {
        self.loops().count() > 1 || self.instructions.iter().any(|instruction| instruction.is_call)
    }
}

pub fn count_opcodes(instructions: &[Instruction]) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for instruction in instructions {
        *counts.entry(instruction.opcode.clone()).or_default() += 1;
    }
    counts
}

/// The number that follows `label` in a line, as in "NumVgprs: 12".
pub fn number_after(line: &str, label: &str) -> Option<u32> {
    let rest = line.split_once(label)?.1.trim_start_matches([' ', ':', '=']);
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
