//! The listings that radeonsi prints while rusticl builds a program. Its binaries hold no machine code.

use super::amd::add_line;
use super::listing::{Compiled, Listing, number_after};
use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

const LISTING_START: &str = "Shader main disassembly:";
const LISTING_END: &str = "*** SHADER STATS ***";

/// A listing has no name, but follows its kernel's NIR, which has. A kernel that reads its position is
/// compiled twice, and a launch with no offset runs the second.
pub fn from_printed(printed: &str) -> Result<Compiled, String> {
    static KERNEL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^decl_function (?:__wrapped_)?(\w+) .*\(entrypoint\)").expect("valid")
    });
    let names = KERNEL.captures_iter(printed).map(|found| found[1].to_owned());
    let texts: HashMap<String, &str> = (names.zip(KERNEL.split(printed).skip(1)))
        .filter_map(|(name, text)| Some((name, text.split_once(LISTING_START)?.1)))
        .collect();
    if texts.is_empty() {
        return Err("the driver printed no listing".into());
    }
    let listings = texts.into_iter().map(|(name, text)| (name, parse(text)));
    Ok(Compiled { listings: listings.collect(), ..Compiled::default() })
}

fn parse(text: &str) -> Listing {
    let (code, statistics) = text.split_once(LISTING_END).unwrap_or((text, ""));
    let mut listing = Listing {
        registers: number_after(statistics, "\nVGPRS"),
        spill_bytes: number_after(statistics, "Spilled VGPRs").map(|registers| 4 * registers),
        ..Listing::default()
    };
    for line in code.lines().map(str::trim) {
        match number_after(line, "(then repeated").zip(listing.instructions.last().cloned()) {
            Some((times, last)) => listing.instructions.extend(vec![last; times as usize]),
            None => add_line(&mut listing, &as_assembly(line)),
        }
    }
    restore_loop(&mut listing);
    close_latches(&mut listing, code);
    listing
}

/// For the oldest chips, ACO prints its own notation: `v1: %30:v[2] = v_mul_u32_u24 %4:v[0], ...`.
fn as_assembly(line: &str) -> String {
    static NOTATION: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [r"^[sv]\d+b?: (?<results>.*) = (?<opcode>\w+)", r"[sv]\d+b?: |%\d+:|block:", r"^BB\d+$"]
            .map(|pattern| Regex::new(pattern).expect("valid"))
    });
    let [assignment, annotation, block] = &*NOTATION;
    let line = assignment.replace(line, "$opcode $results,");
    block.replace(&annotation.replace_all(&line, ""), "$0:").into_owned()
}

/// From Mesa 26.2 on, a loop's last block may lie in front of its first and fall into it. ACO's notation
/// prints it last, with no branch.
fn close_latches(listing: &mut Listing, code: &str) {
    static BLOCK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(BB\d+)\n/\*.*kind:(.*)").expect("valid"));
    let blocks = Vec::from_iter(BLOCK.captures_iter(code).map(|found| found.extract::<2>().1));
    let mut headers = Vec::new();
    for pair in blocks.windows(2) {
        let ([label, kind], [next, next_kind]) = (pair[0], pair[1]);
        if kind.contains("loop-header") {
            headers.push(label);
        }
        let header = next_kind.contains("loop-exit").then(|| headers.pop()).flatten();
        let end = listing.labels.get(next).and_then(|start| start.checked_sub(1));
        if let Some((header, end)) = header.zip(end)
            && kind.contains("loop-latch")
        {
            listing.instructions[end].branches_to = Some(header.into());
        }
    }
}

/// LLVM's listings name no branch's target. Only a target has a label there, so the longest stretch
/// from a label to a branch on the scalar condition is taken for the loop.
fn restore_loop(listing: &mut Listing) {
    let lacks_target = |index: &usize| {
        let instruction = &listing.instructions[*index];
        instruction.opcode.contains("branch") && instruction.branches_to.is_none()
    };
    let branches = Vec::from_iter((0..listing.instructions.len()).filter(lacks_target));
    let stretch = |&end: &usize| {
        let earlier = listing.labels.iter().filter(|(_, start)| (1..=end).contains(start));
        let (label, start) = earlier.max_by_key(|(_, start)| **start)?;
        let is_scalar = listing.instructions[end].opcode.starts_with("s_cbranch_scc");
        is_scalar.then(|| (end - start, end, label.clone()))
    };
    if let Some((_, end, label)) = branches.iter().filter_map(stretch).max() {
        listing.instructions[end].branches_to = Some(label);
        // Any other such branch may close another loop.
        for other in branches.into_iter().filter(|other| *other != end) {
            let branch = &mut listing.instructions[other];
            branch.is_call = other < end || !branch.opcode.ends_with("execz");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(listings: &[(&str, &str)]) -> Compiled {
        let whole = |(name, code): &(&str, &str)| {
            format!(
                "decl_function __wrapped_{name} () (entrypoint)\nimpl {{}}\n\
            {LISTING_START}\n {code}\n{LISTING_END}\nSGPRS: 24\nVGPRS: 12\n"
            )
        };
        from_printed(&String::from_iter(listings.iter().map(whole))).unwrap()
    }

    fn the_loop(code: &str) -> Vec<String> {
        let compiled = printed(&[("k", code)]);
        assert_eq!(compiled.listings["k"].registers, Some(12));
        compiled.listings["k"].timed_loop().unwrap().iter().map(|one| one.text.clone()).collect()
    }

    #[test]
    fn each_of_the_three_notations_gives_the_loop() {
        let aco = "BB0\n s1: %0:s[0] = s_mov_b32 0\nBB1\n/* kind: loop-header, */\n\
                   v1: %7:v[0],  s2: %8:vcc = v_add_co_u32 %5:s[5], %6:v[0]\ns_cbranch_scc0 block:BB1\n";
        assert_eq!(the_loop(aco), ["v_add_co_u32 v[0],  vcc, s[5], v[0]", "s_cbranch_scc0 BB1"]);
        let latch = "BB1\n/* kind: loop-header, */\ns_cbranch_scc0 block:BB3\nBB3\n/* kind: loop-latch, */\n\
                     v_nop\nBB4\n/* kind: loop-exit, */\ns_endpgm\n";
        assert_eq!(the_loop(&format!("BB0\n{latch}")), ["s_cbranch_scc0 BB3", "v_nop"]);
        let assembly = "BB0:\ns_nop 0 ; bf800000\nBB1:\nv_rcp_f32_e32 v0, v0 ; 7e004500\n\
                        (then repeated 2 times)\ns_cbranch_scc0 BB1 ; bf84fff8\n";
        assert_eq!(the_loop(assembly)[..3], ["v_rcp_f32_e32 v0, v0"; 3]);
        assert_eq!(the_loop(assembly).len(), 4);
        let llvm = "main:\nBB0_0:\ns_nop 0 ; BF800000\nBB0_1:\nv_not_b32_e32 v0, v0 ; 7E006F00\n\
                    s_cbranch_scc1 \"\" ; BF850000\ns_endpgm ; BF810000\n";
        assert_eq!(the_loop(llvm), ["v_not_b32_e32 v0, v0", "s_cbranch_scc1 \"\""]);
    }

    #[test]
    fn each_kernel_gets_its_last_listing() {
        let compiled = printed(&[("a", "s_nop 0"), ("a", "v_nop"), ("z", "s_endpgm")]);
        assert_eq!(compiled.listings["a"].instructions[0].opcode, "v_nop");
        assert_eq!(compiled.listings["z"].instructions[0].opcode, "s_endpgm");
        assert!(from_printed("").is_err());
    }
}
