//! A kernel's instructions, whichever tool printed them, and the timed loop among them.

use std::collections::{BTreeMap, HashMap};

/// One compiled program, translated as far towards machine code as the installed tools allow.
#[derive(Default)]
pub struct Compiled {
    /// Each kernel's instructions, by the kernel's name.
    pub listings: HashMap<String, Listing>,
    /// If the listings are only PTX, which `ptxas` may still change, this says why there is no
    /// machine code.
    pub only_ptx: Option<String>,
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

#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: String,
    pub text: String,
    pub bytes: Option<u32>,
    pub branches_to: Option<String>,
}

impl Listing {
    pub fn mark(&mut self, label: impl Into<String>) {
        self.labels.insert(label.into(), self.instructions.len());
    }

    /// The longest run of instructions that ends in a branch back to its start.
    pub fn timed_loop(&self) -> Option<&[Instruction]> {
        let loops = self.instructions.iter().enumerate().filter_map(|(end, instruction)| {
            let start = *self.labels.get(instruction.branches_to.as_ref()?)?;
            // NVIDIA ends every kernel with a branch to itself, which is not a loop to count.
            (start < end).then(|| &self.instructions[start..=end])
        });
        loops.max_by_key(|body| body.len())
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
