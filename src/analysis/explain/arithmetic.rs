//! The 24-bit multiplies, and integers against floats.

use super::evidence::AnswerBuilder;
use super::words::{RateComparison, list, number, opcodes};
use crate::analysis::Checker;
use crate::result::Role;
use crate::result::{BenchmarkResult, name_of};

pub fn narrow_multiplies(evidence: &mut AnswerBuilder<'_>) {
    for pair in [[Role::Mad24, Role::IntMad], [Role::Mul24, Role::IntMul]] {
        let Some(rows @ [narrow, full]) = evidence.rows(pair) else { continue };
        let Some(race) = RateComparison::new(evidence.result, narrow, full) else { continue };
        let latencies = narrow.derived.latency_clocks.zip(full.derived.latency_clocks);
        let latencies = latencies.map_or(String::new(), |(own, other)| {
            format!(", and its latency is {own:.1} clocks against {other:.1}")
        });
        let (own, other) = (name_of(&narrow.id), name_of(&full.id));
        evidence.say(&rows, format!("{own} {} {other}: {}{latencies}.", race.verb(), race.figures));
        let cause =
            by_machine_code(narrow, full, &race).or_else(|| by_table(evidence, narrow, full));
        let cause = cause.or_else(|| {
            (!race.is_tied).then(|| "The result has no machine code that would show why.".into())
        });
        if let Some(cause) = cause {
            evidence.say(&rows, cause);
        }
    }
}

fn by_machine_code(
    narrow: &BenchmarkResult,
    full: &BenchmarkResult,
    race: &RateComparison,
) -> Option<String> {
    let (own, other) = (opcodes(narrow), opcodes(full));
    let extra = Vec::from_iter(own.iter().filter(|opcode| !other.contains(opcode)));
    let is_superset = other.iter().all(|opcode| own.contains(opcode));
    Some(match (is_superset, extra.is_empty()) {
        _ if own.is_empty() || other.is_empty() => return None,
        (true, true) => format!(
            "Both compile to {}, so the 24-bit function has no instruction of its own.",
            list(own)
        ),
        (true, false) => format!(
            "It compiles to the same {}, and to {} beside it{}.",
            list(other),
            list(extra),
            if race.is_tied { ", which costs no rate" } else { "" }
        ),
        (false, _) => {
            format!(
                "It compiles to {}, where {} takes {}.",
                list(own),
                name_of(&full.id),
                list(other)
            )
        }
    })
}

fn by_table(
    evidence: &AnswerBuilder<'_>,
    narrow: &BenchmarkResult,
    full: &BenchmarkResult,
) -> Option<String> {
    let checked = Checker::built_in().rows(evidence.result);
    let [own, other] = [narrow, full].map(|row| checked.iter().find(|one| one.id == row.id));
    let (own, other) = own.zip(other)?;
    let gap = other.reason.as_ref().map_or(String::new(), |why| format!("; {why}"));
    Some(format!(
        "The table {} gives {} against {}{gap}.",
        own.edition.as_ref()?,
        number(own.expected?),
        number(other.expected?)
    ))
}

pub fn integers_and_floats(evidence: &mut AnswerBuilder<'_>) {
    let pairs = [
        ([Role::IntAdd, Role::FloatAdd], "An integer add", "a float add"),
        ([Role::IntMad, Role::FloatMad], "An integer multiply-add", "a float one"),
        ([Role::DoubleMad, Role::FloatMad], "A multiply-add of doubles", "one of floats"),
    ];
    for (roles, first, second) in pairs {
        let Some(rows @ [own, other]) = evidence.rows(roles) else { continue };
        let Some(race) = RateComparison::new(evidence.result, own, other) else { continue };
        let code = Some(opcodes(own)).filter(|own| own.len() > 1);
        let code = code.map_or(String::new(), |own| format!(", and compiles to {}", list(own)));
        evidence.say(&rows, format!("{first} {} {second}, {}{code}.", race.verb(), race.figures));
    }
}
