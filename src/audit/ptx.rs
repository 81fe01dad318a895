//! NVIDIA's virtual instruction set.

use super::listing::{Instruction, Listing};
use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// Each kernel's instructions, by the kernel's name.
pub fn parse(text: &str) -> HashMap<String, Listing> {
    let kernel = |part: &str| {
        // Functions may follow the kernel.
        let own = part.split(".func ").next().unwrap_or(part);
        let mut listing = Listing::default();
        let lines = own.lines().map(|line| line.split("//").next().unwrap_or(line));
        // Inline assembly may put several statements on one line.
        lines.flat_map(|line| line.split_inclusive(';')).for_each(|one| add(&mut listing, one));
        (own.split('(').next().unwrap_or("").trim().to_owned(), listing)
    };
    text.split(".entry ").skip(1).map(kernel).collect()
}

fn add(listing: &mut Listing, statement: &str) {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"^[{}\s]*(?:(?<label>[\w$%]+):(?:\s+|$))?",
            r"(?<text>(?:@!?\S+\s+)?(?<opcode>[a-z][\w.:]*)\s*(?<operands>[^;]*)(?<end>;)?)?",
        ))
        .expect("valid")
    });
    let Some(found) = STATEMENT.captures(statement) else { return };
    if let Some(label) = found.name("label") {
        listing.mark(label.as_str());
    }
    let Some(opcode) = found.name("opcode").map(|opcode| opcode.as_str()) else { return };
    // A call is written over several lines, and those after its first are not instructions.
    let is_call = opcode == "call" || opcode.starts_with("call.");
    if is_call || found.name("end").is_some() {
        listing.instructions.push(Instruction {
            opcode: opcode.to_owned(),
            text: found["text"].trim().to_owned(),
            bytes: None,
            branches_to: opcode.starts_with("bra").then(|| found["operands"].trim().to_owned()),
            is_call,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_has_every_statement_of_a_line_and_nothing_of_a_later_function() {
        let text = ".entry k()\n{\n$L1: // a; b;\n{ .reg .b32 t; add.s32 t, a, b; xor.b32 a, t, b; }\n\
                    @%p1 bra $L1;\n}\n.visible .func f()\n{\n$L2:\na;\nb;\nc;\nd;\nbra $L2;\n}\n";
        let listings = parse(text);
        let opcodes = listings["k"].timed_loop().unwrap().iter().map(|one| &one.opcode);
        assert_eq!(Vec::from_iter(opcodes), ["add.s32", "xor.b32", "bra"]);
    }
}
