//! How long one warp takes for an iteration of a loop, if it has its scheduler to itself.

use super::listing::Instruction;
use crate::model::pipes::{Cost, Pipes};
use regex::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The first iterations fill the pipes, and the last is the one that counts.
const ITERATIONS: usize = 3;

struct RegisterUse {
    written: Vec<String>,
    read: Vec<String>,
}

/// Plays the loop in order. An instruction waits for its operands and its pipes. `scheduler_lanes` is the
/// size of a warp times the number of schedulers. `None` if the model lacks one of the opcodes.
pub fn clocks(body: &[Instruction], pipes: &Pipes, scheduler_lanes: f64) -> Option<f64> {
    let known = |one: &Instruction| Some((pipes.cost(&one.opcode)?, operands(one)));
    let body: Vec<(Cost, RegisterUse)> = body.iter().map(known).collect::<Option<_>>()?;
    let (mut ready, mut free) = (HashMap::<&str, f64>::new(), HashMap::<&str, f64>::new());
    let (mut now, mut start) = (0.0, 0.0);
    for _ in 0..ITERATIONS {
        start = now;
        for (cost, RegisterUse { written, read }) in &body {
            let operands = read.iter().filter_map(|name| ready.get(name.as_str()));
            let busy = cost.turns.keys().filter_map(|name| free.get(name.as_str()));
            now = operands.chain(busy).copied().fold(now, f64::max);
            for pipe in pipes.all() {
                if let Some(turns) = cost.turns.get(&pipe.name) {
                    free.insert(&pipe.name, now + turns * scheduler_lanes / pipe.lanes);
                }
            }
            ready.extend(written.iter().map(|name| (name.as_str(), now + cost.latency)));
        }
    }
    Some(now - start).filter(|clocks| *clocks > 0.0)
}

/// The registers of NVIDIA's machine code and PTX. AMD's model has no latencies, and needs none.
fn operands(Instruction { opcode, text, .. }: &Instruction) -> RegisterUse {
    static REGISTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\bU?[RP]\d+\b|%\w+").expect("valid"));
    let names =
        |text: &str| Vec::from_iter(REGISTER.find_iter(text).map(|name| name.as_str().to_owned()));
    let (guard, list) = text.split_once(opcode.as_str()).unwrap_or_default();
    let list = Vec::from_iter(list.split(',').map(str::trim));
    let is_predicate = |index: usize| {
        list.get(index).is_some_and(|name| name.trim_start_matches('U').starts_with('P'))
    };
    // A predicate is written beside a register, as a carry is, or beside another predicate.
    let targets = if is_predicate(0) || is_predicate(1) { list.len().min(2) } else { 1 };
    let mut written = names(&list[..targets].join(","));
    let pair =
        |first: &String| Some(format!("R{}", first.strip_prefix('R')?.parse::<u32>().ok()? + 1));
    let is_wide = opcode.starts_with('D') || opcode.contains(".WIDE") || opcode.contains(".64");
    if is_wide {
        written.extend(written.first().and_then(pair));
    }
    RegisterUse { written, read: [names(guard), names(&list[targets..].join(","))].concat() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_hopper(lines: &[&str]) -> Option<f64> {
        let instruction = |line: &&str| Instruction {
            opcode: line.split(' ').find(|word| !word.starts_with('@')).unwrap().into(),
            text: line.to_string(),
            ..Instruction::default()
        };
        clocks(
            &Vec::from_iter(lines.iter().map(instruction)),
            &Pipes::of(&["hopper".into()]).unwrap(),
            128.0,
        )
    }

    #[test]
    fn an_instruction_waits_for_its_operands_and_its_pipe() {
        assert_eq!(on_hopper(&["FFMA R0, R0, R0, R9"; 8]), Some(32.0));
        assert_eq!(
            on_hopper(&["FFMA R0, R0, R0, R9", "FFMA R1, R1, R1, R9"].repeat(4)),
            Some(16.0)
        );
        assert_eq!(on_hopper(&["POPC R0, R9"; 4]), Some(32.0));
        assert_eq!(on_hopper(&["IMAD.WIDE R2, R3, R9, RZ"]), Some(9.0));
        assert_eq!(on_hopper(&["IADD3 R4, P0, R5, R9, RZ", "@P0 IMAD R5, R9, R9, RZ"]), Some(8.0));
        assert_eq!(on_hopper(&["TEX R0, R0"]), None);
    }
}
