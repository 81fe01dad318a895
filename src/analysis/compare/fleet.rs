//! Summarises many results of one model, and finds the members that stand out from the rest.

use super::caveats::caveats;
use super::change::Policy;
use super::gate::{Objection, objections_to_result};
use super::membership::members;
use super::source::StoredResult;
use super::spread::{LEAST_MEMBERS, MemberRows, Oddity, Summary, oddities, spread};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

#[derive(Serialize)]
pub struct Fleet {
    pub device: String,
    pub compute_units: Option<u32>,
    pub unit: String,
    pub results: usize,
    /// The member that lies nearest to the medians.
    pub typical_file: String,
    /// That member's index among all the sources. Its file's name is not enough, since a file may
    /// hold several results.
    #[serde(skip)]
    pub typical_source: usize,
    /// The members' indices among all the sources.
    #[serde(skip)]
    pub sources: Vec<usize>,
    pub rows: Vec<Summary>,
    pub odd: Vec<Odd>,
    pub caveats: Vec<String>,
}

#[derive(Serialize)]
pub struct Odd {
    #[serde(skip)]
    pub source: usize,
    pub file: String,
    pub label: Option<String>,
    pub index: Option<usize>,
    pub pci_bus_id: Option<String>,
    #[serde(skip)]
    pub name: String,
    /// The worst first.
    pub findings: Vec<Oddity>,
}

/// Groups the results into one fleet for each model, the largest first.
pub fn fleets(sources: &[StoredResult], policy: Policy) -> Vec<Fleet> {
    members(sources).iter().map(|indices| Fleet::new(sources, indices, policy)).collect()
}

impl Fleet {
    /// What stops members at the gate: first what concerns whole results, and then the rows, the worst first.
    pub fn objections(&self, sources: &[StoredResult], policy: Policy) -> Vec<Objection> {
        let usual = &sources[self.sources[0]].result.device;
        let mut objections = Vec::new();
        for &member in &self.sources {
            let whole = objections_to_result(usual, &sources[member].result);
            objections
                .extend(whole.into_iter().map(|why| Objection::new(sources, member, None, why)));
        }
        for odd in &self.odd {
            for oddity in &odd.findings {
                let why = oddity.standing.objection(policy);
                objections.extend(
                    why.map(|why| Objection::new(sources, odd.source, Some(&oddity.id), why)),
                );
            }
        }
        objections
    }

    /// Whether any row has enough members for one of them to be found odd.
    pub fn can_judge(&self) -> bool {
        self.rows.iter().any(|row| row.count >= LEAST_MEMBERS)
    }

    pub(super) fn new(sources: &[StoredResult], indices: &[usize], policy: Policy) -> Self {
        let members: Vec<&StoredResult> = indices.iter().map(|index| &sources[*index]).collect();
        let (mut columns, mut column_of_id): (Vec<MemberRows<'_>>, HashMap<&str, usize>) =
            Default::default();
        for (member, source) in members.iter().enumerate() {
            for benchmark in &source.result.benchmarks {
                let index = *column_of_id.entry(&benchmark.id).or_insert(columns.len());
                columns.resize_with(columns.len().max(index + 1), || vec![None; members.len()]);
                columns[index][member] = Some(benchmark);
            }
        }
        let (mut rows, mut odd, mut distances) =
            (Vec::new(), BTreeMap::<usize, Vec<Oddity>>::new(), vec![0.0; members.len()]);
        for column in &columns {
            let spread = spread(column, policy.threshold);
            for (member, oddity) in
                oddities(column, spread.as_ref(), policy).into_iter().enumerate()
            {
                if let Some(oddity) = oddity {
                    odd.entry(member).or_default().push(oddity);
                }
            }
            let Some(spread) = spread else { continue };
            rows.push(spread.summary);
            for (distance, ratio) in distances.iter_mut().zip(spread.ratios) {
                *distance += ratio.map_or(1.0, |ratio| ratio.ln().abs());
            }
        }
        let severity =
            |oddity: &Oddity| oddity.ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        let named = |(member, mut findings): (usize, Vec<Oddity>)| {
            findings.sort_by(|a, b| severity(b).total_cmp(&severity(a)));
            Odd {
                source: indices[member],
                file: members[member].file.clone(),
                label: members[member].result.label.clone(),
                index: members[member].result.device.index,
                pci_bus_id: members[member].result.device.pci_bus_id.clone(),
                name: members[member].member_name(),
                findings,
            }
        };
        let mut odd: Vec<Odd> = odd.into_iter().map(named).collect();
        odd.sort_by(|a, b| severity(&b.findings[0]).total_cmp(&severity(&a.findings[0])));
        let typical =
            (0..members.len()).min_by(|a, b| distances[*a].total_cmp(&distances[*b])).unwrap_or(0);
        let names = Vec::from_iter(members.iter().map(|source| source.member_name()));
        let device = &members[0].result.device;
        Self {
            device: device.name.clone(),
            compute_units: device.compute_units,
            unit: device.unit_name().to_owned(),
            results: members.len(),
            typical_file: members[typical].file.clone(),
            typical_source: indices[typical],
            sources: indices.to_vec(),
            rows,
            odd,
            caveats: caveats(&Vec::from_iter(
                names.iter().map(String::as_str).zip(members.iter().copied()),
            )),
        }
    }
}
