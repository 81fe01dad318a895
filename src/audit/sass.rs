//! NVIDIA's machine code, as `nvdisasm` prints it.

use super::listing::{Instruction, Listing};
use super::tools;
use regex::Regex;
use std::sync::LazyLock;

const SCHEDULING_WORD_BYTES: usize = 8;

/// Gives a listing for each kernel's code. `nvdisasm` takes as long to start as to read 20,000
/// instructions, so it is given all the kernels end to end.
pub fn disassemble(kernels: &[&[u8]], capability: u32) -> Result<Vec<Listing>, String> {
    let folder = tools::scratch("k.bin", &kernels.concat())?;
    let arguments = ["--no-dataflow", "--binary", &format!("SM{capability}"), "k.bin"];
    let (text, _) = tools::run_any("nvdisasm", &arguments, folder.path())?;
    let mut instructions = text.lines().filter_map(parse_line).peekable();
    let (mut listings, mut end) = (Vec::new(), 0);
    for code in kernels {
        end += code.len();
        let mut listing = Listing::default();
        while let Some((address, instruction)) = instructions.next_if(|(start, _)| *start < end) {
            let bytes = instructions.peek().map(|(next, _)| next.saturating_sub(address) as u32);
            // Before Volta, a branch may go to the scheduling word in front of an instruction.
            let word = address.saturating_sub(SCHEDULING_WORD_BYTES).to_string();
            listing.labels.entry(word).or_insert(listing.instructions.len());
            listing.mark(address.to_string());
            listing.instructions.push(Instruction { bytes, ..instruction });
        }
        if listing.instructions.is_empty() {
            return Err("nvdisasm cannot read this target".into());
        }
        listings.push(listing);
    }
    Ok(listings)
}

/// An instruction with its address.
fn parse_line(line: &str) -> Option<(usize, Instruction)> {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*/\*([0-9a-f]{4,})\*/\s+\{?\s*((?:@!?U?P\w\s+)?([A-Z][\w.]*)([^;/]*))")
            .expect("valid")
    });
    let hexadecimal = |digits: &str| usize::from_str_radix(digits.trim(), 16).ok();
    let (_, [address, text, opcode, operands]) = INSTRUCTION.captures(line)?.extract();
    let target = operands.rsplit_once("0x").and_then(|(_, digits)| hexadecimal(digits));
    // Ampere leaves a long loop by a call that never returns, to just behind the branch that follows it.
    let is_exit = text.starts_with('@') && target == hexadecimal(address).map(|own| own + 32);
    let instruction = Instruction {
        opcode: opcode.to_owned(),
        text: text.trim().to_owned(),
        bytes: None,
        branches_to: if opcode.starts_with("BRA") { target.map(|to| to.to_string()) } else { None },
        is_call: (opcode.starts_with("CAL") || opcode.starts_with("JCAL")) && !is_exit,
    };
    Some((hexadecimal(address)?, instruction))
}
