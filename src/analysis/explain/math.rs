//! The fast spellings of math functions, and the cost of division.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::{RateComparison, list, number};
use crate::result::{Accuracy, BenchmarkResult, FindingKind, MathSpelling, Role, name_of};

/// A smaller gain is seldom worth a larger error.
const WORTHWHILE: f64 = 1.2;
/// The table has this many functions of each spelling.
const LISTED: usize = 5;

fn error(accuracy: &Accuracy) -> String {
    if accuracy.is_better_told_absolutely() {
        format!("±{:.0e}", accuracy.max_absolute)
    } else {
        format!("{} ulps", number(accuracy.max_ulps))
    }
}

pub fn fast_spellings(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let is_usable = |row: &&BenchmarkResult| row.expression.is_some() && row.speaks_for_hardware();
    let (mut rows, mut verdicts, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    for (spelling, subject) in [
        (MathSpelling::Native, "native_"),
        (MathSpelling::Half, "half_"),
        (MathSpelling::Relaxed, "-cl-fast-relaxed-math"),
    ] {
        let (mut tried, mut own_gains) = (0, Vec::new());
        for row in result.benchmarks.iter().filter(is_usable) {
            let (function, own) = MathSpelling::of(name_of(&row.id));
            let plain = result
                .find(&format!("{}/{function}", row.suite()))
                .filter(|plain| own == spelling && is_usable(plain));
            let Some((plain, race)) =
                plain.and_then(|plain| Some((plain, RateComparison::new(result, row, plain)?)))
            else {
                continue;
            };
            rows.extend([row, plain]);
            tried += 1;
            if race.ratio >= WORTHWHILE && race.is_faster() {
                own_gains.push((race.ratio, row, plain));
            }
        }
        if tried > 0 {
            verdicts.push(format!("{subject} speeds up {} of {tried}", own_gains.len()));
        }
        own_gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        gains.extend(own_gains.into_iter().take(LISTED));
    }
    if verdicts.is_empty() {
        return evidence.lacks_suite_of(Role::MathFunction);
    }
    let verdict = if gains.is_empty() { "No" } else { "For some functions" };
    evidence.say(&rows, format!("{verdict}: {}.", list(verdicts)));
    let cells = |(gain, row, plain): &(f64, &BenchmarkResult, &BenchmarkResult)| {
        let [own, before] = [row, plain]
            .map(|row| Cell::text(row.accuracy.as_ref().map(error).unwrap_or_default()));
        [Cell::text(name_of(&row.id)), Cell::number(*gain), own, before]
    };
    evidence.tabulate(
        ["largest gains", "speed-up", "worst error", "error of the plain one"],
        gains.iter().map(cells).collect(),
    );
    let broken = Vec::from_iter(
        result.benchmarks.iter().filter(|row| row.has_finding(FindingKind::OverBound)),
    );
    if !broken.is_empty() {
        let names = list(broken.iter().map(|row| name_of(&row.id)));
        evidence.say(&broken, format!("This driver is less exact than OpenCL allows for {names}."));
    }
}

pub fn division(evidence: &mut AnswerBuilder<'_>) {
    let (mut table, mut costs, mut used) = (Vec::new(), Vec::new(), Vec::new());
    for (role, what, add) in [
        (Role::IntDivide, "a 32-bit integer division", Role::IntAdd),
        (Role::FloatDivide, "a float division", Role::FloatAdd),
        (Role::IntRemainder, "a 32-bit remainder", Role::IntAdd),
        (Role::ConstantDivide, "a division by a literal", Role::IntAdd),
        (Role::LongDivide, "a 64-bit integer division", Role::IntAdd),
        (Role::DoubleDivide, "a double division", Role::FloatAdd),
    ] {
        let Some(rows @ [own, add]) = evidence.rows([role, add]) else { continue };
        let Some(race) = RateComparison::new(evidence.result, own, add) else { continue };
        let bound = if own.has_finding(FindingKind::IncludesLinks) { "at most " } else { "" };
        let cost = format!("{bound}{}", number(1.0 / race.ratio));
        costs.push(format!("{cost} adds for {what}"));
        table.push([Cell::text(what), Cell::figure(1.0 / race.ratio, cost)]);
        used.extend(rows);
    }
    if !costs.is_empty() {
        evidence.say(&used, format!("As much time as {}.", list(costs.into_iter().take(2))));
        evidence.tabulate(["operation", "cost in 32-bit adds"], table);
    }
}
