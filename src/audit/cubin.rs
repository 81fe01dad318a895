//! What a cubin tells with no disassembler: each kernel's code, its branches and its registers.

use super::listing::{Instruction, Listing};
use crate::result::UNNAMED;
use object::{Object, ObjectSection, ObjectSymbol, SymbolIndex};

/// From this compute capability on, every instruction takes 16 bytes.
const FIRST_WIDE: u32 = 70;
const INSTRUCTION_BYTES: usize = 16;
/// The low nine bits of an instruction. The three above them give the kinds of its operands.
const OPCODE_MASK: u128 = 0x1ff;
const BRANCH: u128 = 0x147;
const CALLS: [u128; 2] = [0x143, 0x144];

/// Attributes in `.nv.info`.
const FRAME_SIZE: u8 = 0x11;
const REGISTER_COUNT: u8 = 0x2f;
/// The format of an attribute that has a length and a value of that length.
const SIZED: u8 = 4;

pub struct CubinKernel<'a> {
    pub name: String,
    pub code: &'a [u8],
    pub registers: Option<u32>,
    pub stack_bytes: Option<u32>,
}

/// Empty if the bytes are not a cubin.
pub fn kernels(cubin: &[u8]) -> Vec<CubinKernel<'_>> {
    let Ok(file) = object::File::parse(cubin) else { return Vec::new() };
    let kernel = |section: object::Section<'_, '_>| {
        let name = section.name().ok()?.strip_prefix(".text.")?;
        let (start, length) = section.file_range()?;
        Some(CubinKernel {
            name: name.to_owned(),
            code: cubin.get(start as usize..)?.get(..length as usize)?,
            registers: attribute(&file, name, REGISTER_COUNT),
            stack_bytes: attribute(&file, name, FRAME_SIZE),
        })
    };
    file.sections().filter_map(kernel).collect()
}

/// The value of such an attribute is a kernel's index among the symbols, and then a number.
fn attribute(file: &object::File<'_>, kernel: &str, wanted: u8) -> Option<u32> {
    let mut rest = file.section_by_name(".nv.info")?.data().ok()?;
    loop {
        let (&[format, kind, low, high], after) = rest.split_first_chunk()?;
        let length = if format == SIZED { u16::from_le_bytes([low, high]) } else { 0 };
        let (value, after) = after.split_at_checked(length.into())?;
        if let (true, [symbol, number]) = (kind == wanted, value.as_chunks().0) {
            let symbol = file.symbol_by_index(SymbolIndex(u32::from_le_bytes(*symbol) as usize));
            if symbol.is_ok_and(|symbol| symbol.name() == Ok(kernel)) {
                return Some(u32::from_le_bytes(*number));
            }
        }
        rest = after;
    }
}

impl CubinKernel<'_> {
    /// The instructions without their opcodes. `None` if their encoding is not one that is known.
    pub fn unnamed_listing(&self, capability: u32) -> Option<Listing> {
        if capability < FIRST_WIDE {
            return None;
        }
        let (mut listing, mut has_self_branch) = (Listing::default(), false);
        for (index, bytes) in self.code.as_chunks::<INSTRUCTION_BYTES>().0.iter().enumerate() {
            let bits = u128::from_le_bytes(*bytes);
            let next = ((index + 1) * INSTRUCTION_BYTES) as i64;
            let target = (bits & OPCODE_MASK == BRANCH)
                .then(|| (next + branch_offset(bits, capability)) / INSTRUCTION_BYTES as i64)
                .and_then(|target| usize::try_from(target).ok());
            has_self_branch |= target == Some(index);
            listing.labels.extend(target.map(|target| (target.to_string(), target)));
            listing.instructions.push(Instruction {
                opcode: UNNAMED.into(),
                text: format!("{bits:#034x}"),
                bytes: Some(INSTRUCTION_BYTES as u32),
                branches_to: target.map(|target| target.to_string()),
                is_call: CALLS.contains(&(bits & OPCODE_MASK)),
            });
        }
        // Every kernel ends with a branch to itself, so finding that one proves the decoding.
        has_self_branch.then_some(listing)
    }
}

/// In bytes from the next instruction. Bits 34 to 81 hold it as a signed count of 4-byte words, and
/// from sm_90 on, bits 16 to 23 hold eight lower bits of that count.
fn branch_offset(bits: u128, capability: u32) -> i64 {
    let field = ((bits << 46) as i128 >> 80) as i64;
    4 * if capability < 90 { field } else { field << 8 | i64::from((bits >> 16) as u8) }
}
