//! Joins the results that one card has given in several runs, such as a full run, a tuning run and a soak.

use super::source::{StoredResult, with_points};
use super::spread::LEAST_MEMBERS;
use crate::result::{BenchmarkResult, Origin, ResultFile};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};

/// Whether enough of the results measure one benchmark for them to be a fleet.
pub fn share_a_benchmark<'a>(results: impl Iterator<Item = &'a StoredResult>) -> bool {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for row in results.flat_map(|source| &source.result.benchmarks) {
        *counts.entry(&row.id).or_default() += 1;
    }
    counts.values().any(|count| *count >= LEAST_MEMBERS)
}

fn has_energy(row: &BenchmarkResult) -> bool {
    row.peak.as_ref().is_some_and(|peak| peak.watts.is_some())
}

/// Whether both have measured something in the same way, as a run before a change and one after it have.
fn repeats(one: &ResultFile, other: &ResultFile) -> bool {
    let extras = |row: &BenchmarkResult| (row.soak.is_some(), has_energy(row));
    one.benchmarks
        .iter()
        .any(|row| other.find(&row.id).is_some_and(|own| extras(own) == extras(row)))
}

/// Of a benchmark that both have, the fuller sweep stays, and gets the other's soak and energy.
fn join(card: &mut StoredResult, more: StoredResult) {
    card.file = format!("{} + {}", card.file, more.file);
    let result = &mut card.result;
    result.energy = result.energy.take().or(more.result.energy);
    result.complete &= more.result.complete;
    for mut row in more.result.benchmarks {
        let Some(own) = result.benchmarks.iter_mut().find(|own| own.id == row.id) else {
            result.benchmarks.push(row);
            continue;
        };
        // A fault is never hidden behind a sound run.
        let weight = |row: &BenchmarkResult| (row.status.is_unsound(), row.points.len());
        if weight(&row) > weight(own) {
            std::mem::swap(own, &mut row);
        }
        own.soak = own.soak.take().or(row.soak);
        if let Some((peak, other)) =
            own.peak.as_mut().zip(row.peak).filter(|(peak, _)| peak.watts.is_none())
        {
            (peak.watts, peak.joules_per_op, peak.joules_per_byte) =
                (other.watts, other.joules_per_op, other.joules_per_byte);
        }
    }
}

/// Results are of one card if they have the same model, driver, label and address.
pub fn join_runs(sources: Vec<StoredResult>) -> Result<Vec<StoredResult>> {
    let mut by_card: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, source) in sources.iter().enumerate() {
        let ResultFile { device, label, origin, .. } = &source.result;
        if *origin == Origin::Run && !source.is_known_card {
            let card = (source.model(), device.driver_name(), label, device.place());
            by_card.entry(card).or_default().push(index);
        }
    }
    let is_joinable = |runs: &Vec<usize>| {
        runs.len() > 1 && !share_a_benchmark(runs.iter().map(|index| &sources[*index]))
    };
    let joinable = Vec::from_iter(by_card.into_values().filter(is_joinable));
    let mut cards = BTreeMap::from_iter(sources.into_iter().enumerate());
    for runs in joinable {
        let mut kept: Vec<usize> = Vec::new();
        for index in runs {
            let run = with_points(&[&cards.remove(&index).expect("each is taken once")])?.remove(0);
            match kept.iter().find(|earlier| !repeats(&cards[earlier].result, &run.result)) {
                Some(earlier) => join(cards.get_mut(earlier).expect("it was kept"), run),
                None => {
                    kept.push(index);
                    cards.insert(index, run);
                }
            }
        }
    }
    Ok(cards.into_values().collect())
}
