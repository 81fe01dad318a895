//! The cards that a set of results stands for: each result is one, but a whole fleet is one too.

use super::change::Policy;
use super::fleet::Fleet;
use super::joining::{join_runs, share_a_benchmark};
use super::membership::members;
use super::names::name_apart;
use super::source::{StoredResult, read_needed_points, with_points};
use crate::result::{BenchmarkResult, Origin, Status};
use anyhow::Result;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet};

pub struct LineupCard {
    /// It differs from every other card's, and is never cut short.
    pub name: String,
    /// With all its points. For a fleet, it is the typical member.
    pub source: StoredResult,
    pub fleet: Option<Fleet>,
    /// The names of all of a fleet's members.
    pub members: Vec<String>,
    pub odd_members: Vec<OddMember>,
}

#[derive(Serialize)]
pub struct OddMember {
    pub member: String,
    /// `None` for a finding about the whole result.
    pub id: Option<String>,
    pub why: String,
    /// Its speed over the median's.
    pub ratio: Option<f64>,
}

/// In the order given. Imported results make no fleet, since each comes from somebody else's machine.
pub fn lineup(sources: Vec<StoredResult>, has_fleets: bool) -> Result<Vec<LineupCard>> {
    let mut sources = if has_fleets { join_runs(sources)? } else { sources };
    read_needed_points(&mut sources, None)?;
    let sources = &sources[..];
    // Each is filed under the index of its first result.
    let mut fleets: BTreeMap<usize, Fleet> = BTreeMap::new();
    let models = if has_fleets { members(sources) } else { Vec::new() };
    for mut indices in models {
        indices.retain(|index| {
            sources[*index].result.origin == Origin::Run && !sources[*index].is_known_card
        });
        if share_a_benchmark(indices.iter().map(|index| &sources[*index]))
            && let Some(first) = indices.iter().min()
        {
            fleets.insert(*first, Fleet::new(sources, &indices, Policy::default()));
        }
    }
    let in_fleets: HashSet<usize> =
        fleets.values().flat_map(|fleet| fleet.sources.clone()).collect();
    let leading =
        (0..sources.len()).filter(|index| fleets.contains_key(index) || !in_fleets.contains(index));
    let leading = Vec::from_iter(leading);
    let typical =
        |index: &usize| &sources[fleets.get(index).map_or(*index, |fleet| fleet.typical_source)];
    let whole = with_points(&Vec::from_iter(leading.iter().map(typical)))?;
    let mut cards = Vec::new();
    for (index, mut source) in leading.iter().zip(whole) {
        let fleet = fleets.remove(index);
        if let Some(fleet) = &fleet {
            borrow_missing_rows(&mut source, fleet, sources)?;
        }
        let odd_members = fleet.as_ref().map_or(Vec::new(), |fleet| odd_members(fleet, sources));
        let members = fleet
            .iter()
            .flat_map(|fleet| &fleet.sources)
            .map(|index| sources[*index].member_name())
            .collect();
        cards.push(LineupCard { name: String::new(), source, fleet, members, odd_members });
    }
    let named = cards.iter().map(|card| match &card.fleet {
        Some(fleet) => {
            (&card.source, card.source.short_name(), format!(" (fleet of {})", fleet.results))
        }
        None => (&card.source, card.source.label_or_name(), card.source.provenance()),
    });
    let names = name_apart(named.collect());
    cards.iter_mut().zip(names).for_each(|(card, name)| card.name = name);
    Ok(cards)
}

/// A row that the typical member lacks, or has no sound figure in, comes from the first member that has one.
fn borrow_missing_rows(
    typical: &mut StoredResult,
    fleet: &Fleet,
    sources: &[StoredResult],
) -> Result<()> {
    let is_wanted = |own: &[BenchmarkResult], row: &BenchmarkResult| {
        let known = own.iter().find(|known| known.id == row.id);
        known.is_none_or(|known| known.status != Status::Ok && row.status == Status::Ok)
    };
    let own = &mut typical.result.benchmarks;
    for member in fleet.sources.iter().map(|index| &sources[*index]) {
        if !member.result.benchmarks.iter().any(|row| is_wanted(own, row)) {
            continue;
        }
        for mut row in with_points(&[member])?.remove(0).result.benchmarks {
            if is_wanted(own, &row) {
                row.notes.push(format!("this row is that of {}", member.member_name()));
                own.retain(|known| known.id != row.id);
                own.push(row);
            }
        }
    }
    Ok(())
}

/// What the gate would stop, and then the members that are oddly fast.
fn odd_members(fleet: &Fleet, sources: &[StoredResult]) -> Vec<OddMember> {
    let oddities = || {
        fleet.odd.iter().flat_map(|odd| odd.findings.iter().map(move |oddity| (odd.source, oddity)))
    };
    let ratios: HashMap<(usize, &str), Option<f64>> =
        oddities().map(|(source, oddity)| ((source, oddity.id.as_str()), oddity.ratio)).collect();
    let stopped = fleet.objections(sources, Policy::default()).into_iter().filter_map(|finding| {
        let source = finding.source?;
        let ratio = finding.id.as_deref().and_then(|id| *ratios.get(&(source, id))?);
        Some(OddMember {
            member: sources[source].member_name(),
            id: finding.id,
            why: finding.why,
            ratio,
        })
    });
    let faster = oddities().filter_map(|(source, oddity)| {
        let ratio = oddity.ratio.filter(|ratio| *ratio > 1.0)?;
        let why = format!("{:.1}% faster than the others", 100.0 * (ratio - 1.0));
        Some(OddMember {
            member: sources[source].member_name(),
            id: Some(oddity.id.clone()),
            why,
            ratio: Some(ratio),
        })
    });
    stopped.chain(faster).collect()
}
