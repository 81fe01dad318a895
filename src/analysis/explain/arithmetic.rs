//! The 24-bit multiplies, and integers against floats.

use super::evidence::AnswerBuilder;
use super::words::{RateComparison, list, number};
use crate::analysis::Checker;
use crate::result::Origin;
use crate::result::Role;
use crate::result::{BenchmarkResult, name_of};

pub fn narrow_multiplies(evidence: &mut AnswerBuilder<'_>) {
    let (mut shown, mut comparisons, mut races) = (Vec::new(), Vec::new(), Vec::new());
    for pair in [[Role::Mad24, Role::IntMad], [Role::Mul24, Role::IntMul]] {
        let Some(rows @ [narrow, full]) = evidence.rows(pair) else { continue };
        let Some(race) = RateComparison::new(evidence.result, narrow, full) else { continue };
        let figures =
            if race.is_undecided { format!(" ({})", race.figures) } else { String::new() };
        comparisons.push(format!(
            "{} {} {}{figures}",
            name_of(&narrow.id),
            race.verb(),
            name_of(&full.id)
        ));
        if let Some(cause) =
            by_machine_code(narrow, full, &race).or_else(|| by_table(evidence, narrow, full))
        {
            evidence.say(&rows, cause);
        }
        shown.extend(rows);
        races.push(race);
    }
    let verdict = match races.iter().filter(|race| race.is_faster()).count() {
        _ if races.is_empty() => return,
        0 if races.iter().any(|race| race.is_undecided) => "This result cannot tell.",
        0 => "No. Use a plain multiply here.",
        faster if faster == races.len() => "Yes, wherever the operands fit in 24 bits.",
        _ => "One of them is.",
    };
    evidence.conclude(&shown, format!("{verdict} {}.", list(comparisons)));
    evidence.tabulate_rates(&shown);
}

fn by_machine_code(
    narrow: &BenchmarkResult,
    full: &BenchmarkResult,
    race: &RateComparison,
) -> Option<String> {
    let (own, other, name) = (narrow.main_opcodes(), full.main_opcodes(), name_of(&narrow.id));
    if other.is_empty() || !other.iter().all(|opcode| own.contains(opcode)) {
        return None;
    }
    let extra = list(own.iter().filter(|opcode| !other.contains(opcode)));
    let cost = if race.is_tied { ", which runs beside it" } else { "" };
    let extra = if extra.is_empty() { extra } else { format!(" plus {extra}{cost}") };
    Some(format!(
        "{name} has no instruction of its own: it compiles to the 32-bit {}{extra}.",
        list(other)
    ))
}

fn by_table(
    evidence: &AnswerBuilder<'_>,
    narrow: &BenchmarkResult,
    full: &BenchmarkResult,
) -> Option<String> {
    if evidence.result.origin == Origin::Vendor {
        return None;
    }
    let checked = Checker::built_in().rows(evidence.result);
    let [own, other] = [narrow, full].map(|row| checked.iter().find(|one| one.id == row.id));
    let (own, other) = own.zip(other)?;
    let gap = other.reason.as_ref().map_or(String::new(), |why| format!("; {why}"));
    Some(format!(
        "For {}, the table {} gives {} a clock against {}{gap}.",
        name_of(&narrow.id),
        own.edition.as_ref()?,
        number(own.expected?),
        number(other.expected?)
    ))
}

pub fn integers_and_floats(evidence: &mut AnswerBuilder<'_>) {
    let pairs = [
        ([Role::IntAdd, Role::FloatAdd], "an integer add", "a float add"),
        ([Role::IntMad, Role::FloatMad], "an integer multiply-add", "a float one"),
    ];
    let (mut shown, mut comparisons, mut slower) = (Vec::new(), Vec::new(), 0);
    for (roles, first, second) in pairs {
        let Some(rows @ [own, other]) = evidence.rows(roles) else { continue };
        let Some(race) = RateComparison::new(evidence.result, own, other) else { continue };
        comparisons.push(format!("{first} {} {second}", race.verb()));
        slower += usize::from(race.ratio < 1.0 && !race.is_tied);
        shown.extend(rows);
    }
    let verdict = match slower {
        _ if comparisons.is_empty() => return,
        0 => "Yes",
        _ if slower == comparisons.len() => "No",
        _ => "Not all of them",
    };
    evidence.say(&shown, format!("{verdict}: {}.", comparisons.join(", and ")));
    if let Some([double, float]) = evidence.rows([Role::DoubleMad, Role::FloatMad])
        && let Some(race) = RateComparison::new(evidence.result, double, float)
    {
        evidence.say(
            &[double, float],
            format!("A multiply-add of doubles {} one of floats.", race.verb()),
        );
        shown.push(double);
    }
    evidence.tabulate_rates(&shown);
}
