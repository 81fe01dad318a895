//! The fast spellings of math functions, and the cost of division.

use super::evidence::AnswerBuilder;
use super::words::{RateComparison, list, number};
use crate::result::{Accuracy, BenchmarkResult, FindingKind, MathSpelling, Role, name_of};

/// A smaller gain is seldom worth a larger error.
const WORTHWHILE: f64 = 1.2;

fn error(accuracy: &Accuracy) -> String {
    if accuracy.is_better_told_absolutely() {
        format!("±{:.0e}", accuracy.max_absolute)
    } else {
        format!("{} ulps", number(accuracy.max_ulps))
    }
}

pub fn fast_spellings(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let spelt = |row: &&BenchmarkResult| row.expression.is_some() && row.speaks_for_hardware();
    let mut is_answered = false;
    for (spelling, subject) in [
        (MathSpelling::Native, "The native_ functions"),
        (MathSpelling::Half, "The half_ functions"),
        (MathSpelling::Relaxed, "With -cl-fast-relaxed-math, the plain functions"),
    ] {
        let (mut rows, mut gains, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for row in result.benchmarks.iter().filter(spelt) {
            let (function, own) = MathSpelling::of(name_of(&row.id));
            let plain = result
                .find(&format!("{}/{function}", row.suite()))
                .filter(|plain| own == spelling && spelt(plain));
            let Some((plain, race)) =
                plain.and_then(|plain| Some((plain, RateComparison::new(result, row, plain)?)))
            else {
                continue;
            };
            rows.extend([row, plain]);
            let error = row
                .accuracy
                .as_ref()
                .map_or(String::new(), |accuracy| format!(" at {}", error(accuracy)));
            if race.ratio >= WORTHWHILE && !race.is_tied {
                gains.push((race.ratio, format!("{function} {:.1} times{error}", race.ratio)));
            } else {
                others.push(function);
            }
        }
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        let gains = list(gains.into_iter().map(|(_, words)| words));
        let sentence = match (gains.is_empty(), others.is_empty()) {
            (true, true) => continue,
            (true, false) => format!("{subject} gain little or nothing."),
            (false, true) => format!("{subject} are faster: {gains}."),
            (false, false) => format!(
                "{subject} are faster for some: {gains}. They gain little or nothing for {}.",
                list(others)
            ),
        };
        evidence.say(&rows, sentence);
        is_answered = true;
    }
    let broken = Vec::from_iter(
        result.benchmarks.iter().filter(|row| row.has_finding(FindingKind::OverBound)),
    );
    if !broken.is_empty() {
        let names = list(broken.iter().map(|row| name_of(&row.id)));
        evidence.say(&broken, format!("This driver is less exact than OpenCL allows for {names}."));
    }
    if !is_answered {
        evidence.lacks_suite_of(Role::MathFunction);
    }
}

pub fn division(evidence: &mut AnswerBuilder<'_>) {
    for (role, what, unit, unit_name) in [
        (Role::IntDivide, "A 32-bit integer division", Role::IntAdd, "integer adds"),
        (Role::IntRemainder, "A 32-bit remainder", Role::IntAdd, "integer adds"),
        (
            Role::ConstantDivide,
            "A division by a constant that the compiler knows",
            Role::IntAdd,
            "integer adds",
        ),
        (Role::LongDivide, "A 64-bit integer division", Role::IntAdd, "integer adds"),
        (Role::FloatDivide, "A division of floats", Role::FloatAdd, "float adds"),
        (Role::DoubleDivide, "A division of doubles", Role::FloatAdd, "float adds"),
    ] {
        let Some(rows @ [own, add]) = evidence.rows([role, unit]) else { continue };
        let Some(race) = RateComparison::new(evidence.result, own, add) else { continue };
        let bound = if own.has_finding(FindingKind::IncludesLinks) { "at most " } else { "" };
        evidence.say(
            &rows,
            format!(
                "{what} costs {bound}as much as {} {unit_name}: {}.",
                number(1.0 / race.ratio),
                race.figures
            ),
        );
    }
}
