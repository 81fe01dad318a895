//! What atomics cost, and which method of binning wins at which problem.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::RateComparison;
use super::words::times;
use crate::result::Role;
use crate::result::{BenchmarkResult, Params, SIZE, binary, name_of};
use std::collections::BTreeMap;

pub fn cost(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let kinds = [
        (Role::GlobalAtomicAdd, "global add"),
        (Role::LocalAtomicAdd, "local (shared) add"),
        (Role::GlobalAtomicFloatAdd, "global float add"),
    ];
    let found = Vec::from_iter(
        kinds.into_iter().filter_map(|(role, name)| Some((evidence.rows([role])?[0], name))),
    );
    let rate = |row: &BenchmarkResult| Some(row.peak.as_ref()?.ops_per_second? / 1e9);
    let cells = |(row, name): &(&BenchmarkResult, &str)| {
        let contended = rate(row).zip(share_when_contended(row)).map(|(rate, share)| rate * share);
        [Cell::text(name), Cell::number(rate(row)), Cell::number(contended)]
    };
    evidence.tabulate(
        ["atomic", "own addresses, Gop/s", "one address, Gop/s"],
        found.iter().map(cells).collect(),
    );
    if let Some((row, share)) = evidence.figure(Role::GlobalAtomicAdd, share_when_contended) {
        let verdict =
            if share < 0.5 { "Contention is the cost." } else { "Contention costs little here." };
        evidence.say(
            &[row],
            format!(
                "{verdict} Global adds to one address are {} adds to separate ones.",
                times(share)
            ),
        );
    }
    for (roles, own, other) in [
        ([Role::LocalAtomicAdd, Role::GlobalAtomicAdd], "a local atomic add", "a global one"),
        (
            [Role::GlobalAtomicFloatAdd, Role::GlobalAtomicAdd],
            "a global float add",
            "an integer one",
        ),
    ] {
        if let Some(rows) = evidence.rows(roles)
            && let Some(race) = RateComparison::new(result, rows[0], rows[1])
        {
            evidence.say(&rows, format!("Without contention, {own} {} {other}.", race.verb()));
        }
    }
}

fn share_when_contended(row: &BenchmarkResult) -> Option<f64> {
    let mut problem = row.problem_of(row.peak.as_ref()?);
    problem.insert("contention".into(), 0).filter(|own| *own == 1)?;
    Some(row.best_points().get(&problem)?.value(row.metric)? / row.rate()?)
}

pub fn binning(evidence: &mut AnswerBuilder<'_>) {
    let methods = evidence.all_rows(Role::BinningMethod);
    let mut races: BTreeMap<Params, Vec<(f64, &BenchmarkResult)>> = BTreeMap::new();
    for row in &methods {
        for (problem, point) in row.best_points() {
            races
                .entry(problem)
                .or_default()
                .extend(point.score(row.metric).map(|score| (score, *row)));
        }
    }
    // Only a problem that every method has run shows a winner.
    races.retain(|_, cards| cards.len() == methods.len() && cards.len() > 1);
    let Some(size) = races.keys().filter_map(|problem| problem.get(SIZE).copied()).max() else {
        return;
    };
    let at_size = races.iter().filter(|(problem, _)| problem.get(SIZE) == Some(&size));
    let (mut table, mut wins) = (Vec::new(), BTreeMap::<&str, usize>::new());
    for (problem, scores) in at_size {
        let mut ranked = scores.clone();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let ((best, first), (next, second)) = (ranked[0], ranked[1]);
        let [first_name, second_name] = [first, second].map(|row| name_of(&row.id));
        *wins.entry(first_name).or_default() += 1;
        // A lead within the rows' drift is a tie.
        let is_clear = best / next - 1.0 > first.drift.unwrap_or(0.0).max(0.03);
        let winner =
            if is_clear { first_name.into() } else { format!("{first_name} or {second_name}") };
        let order = if problem.get("sorted") == Some(&1) { "sorted" } else { "random" };
        let bins = problem.get("bins").map_or(String::new(), |bins| binary(*bins));
        table.push([
            Cell::text(format!("{bins} bins, {order}")),
            Cell::text(winner),
            Cell::number(best / next),
        ]);
    }
    let Some((name, count)) = wins.into_iter().max_by_key(|(_, count)| *count) else { return };
    let verdict = if count == table.len() {
        format!("{name}, for {} particles.", binary(size))
    } else {
        format!(
            "It depends on the bins and on the order. For {} particles, {name} comes first in {count} of the {} cases.",
            binary(size),
            table.len()
        )
    };
    evidence.say(&methods, verdict);
    evidence.tabulate(["case", "fastest", "speed over the next"], table);
}
