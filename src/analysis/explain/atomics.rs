//! What atomics cost, and which method of binning wins at which problem.

use super::evidence::AnswerBuilder;
use super::words::{RateComparison, list, number};
use crate::result::Role;
use crate::result::{BenchmarkResult, Params, SIZE, binary, name_of};
use std::collections::BTreeMap;

pub fn cost(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    if let Some(rows @ [local, global]) =
        evidence.rows([Role::LocalAtomicAdd, Role::GlobalAtomicAdd])
        && let Some(race) = RateComparison::new(result, local, global)
    {
        evidence.say(
            &rows,
            format!(
                "On addresses of their own, a local atomic add {} a global one, {}.",
                race.verb(),
                race.figures
            ),
        );
    }
    for (role, place) in [(Role::GlobalAtomicAdd, "global"), (Role::LocalAtomicAdd, "local")] {
        if let Some((row, share)) = evidence.figure(role, share_when_contended) {
            let left = if share < 1.0 {
                format!("{}% of that rate is left", number(100.0 * share))
            } else {
                "no rate is lost".into()
            };
            evidence
                .say(&[row], format!("When all work-items add to one {place} address, {left}."));
        }
    }
    if let Some(rows @ [float, integer]) =
        evidence.rows([Role::GlobalAtomicFloatAdd, Role::GlobalAtomicAdd])
        && let Some(race) = RateComparison::new(result, float, integer)
    {
        evidence.say(
            &rows,
            format!("A global float add {} the integer one, {}.", race.verb(), race.figures),
        );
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
    for (sorted, order) in [(0, "in random order"), (1, "already sorted")] {
        let own = races.iter().filter(|(problem, _)| {
            problem.get(SIZE) == Some(&size) && problem.get("sorted") == Some(&sorted)
        });
        let wins = Vec::from_iter(
            own.filter_map(|(problem, cards)| Some(winner(*problem.get("bins")?, cards))),
        );
        if !wins.is_empty() {
            evidence.say(
                &methods,
                format!("For {} particles {order}, the fastest is {}.", binary(size), list(wins)),
            );
        }
    }
}

/// A lead within the rows' drift is a tie.
fn winner(bins: i64, cards: &[(f64, &BenchmarkResult)]) -> String {
    let mut ranked = cards.to_vec();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ((best, first), (next, second)) = (ranked[0], ranked[1]);
    let bins = binary(bins);
    if best / next - 1.0 > first.drift.unwrap_or(0.0).max(0.03) {
        format!(
            "{} with {bins} bins ({} times {})",
            name_of(&first.id),
            number(best / next),
            name_of(&second.id)
        )
    } else {
        format!("{} or {} with {bins} bins", name_of(&first.id), name_of(&second.id))
    }
}
