//! Which results make one fleet.

use super::gate::lost_units;
use super::source::StoredResult;
use std::collections::BTreeMap;

/// The share of the results of one name that must agree on a count of compute units.
const CLEAR_MAJORITY: f64 = 0.6;

/// The indices of each fleet's members, the largest fleet first. A fleet is one model, and begins with a
/// member of that model. A result that has fewer compute units than a clear majority of its name is a
/// broken member of their fleet.
pub fn members(sources: &[StoredResult]) -> Vec<Vec<usize>> {
    let mut names: BTreeMap<&str, BTreeMap<Option<u32>, Vec<usize>>> = BTreeMap::new();
    for (index, source) in sources.iter().enumerate() {
        let (name, units) = source.model();
        names.entry(name).or_default().entry(units).or_default().push(index);
    }
    let device = |members: &[usize]| &sources[members[0]].result.device;
    let mut fleets = Vec::new();
    for counts in names.into_values() {
        let mut models = Vec::from_iter(counts.into_values());
        let all: usize = models.iter().map(Vec::len).sum();
        models.sort_by_key(Vec::len);
        let mut largest = models.pop().expect("some result has the name");
        let is_clear = largest.len() as f64 >= CLEAR_MAJORITY * all as f64;
        for model in models {
            if is_clear && lost_units(device(&largest), device(&model)).is_some() {
                largest.extend(model)
            } else {
                fleets.push(model)
            }
        }
        fleets.push(largest);
    }
    fleets.sort_by_key(|members| std::cmp::Reverse(members.len()));
    fleets
}
