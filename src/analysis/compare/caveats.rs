//! Finds the reasons why the figures of several results are less comparable than they look.

use super::source::StoredResult;
use crate::result::Mark;
use crate::result::{BenchmarkResult, ClockSource, Origin};
use std::collections::{BTreeMap, BTreeSet};

/// A caveat names this many results or benchmarks at most, and only counts a longer list.
const MAX_NAMED: usize = 8;

/// The names with commas between them or, if there are over `limit`, such as "20 benchmarks".
pub fn listed(names: &[&str], limit: usize, plural: &str) -> String {
    if names.len() > limit { format!("{} {plural}", names.len()) } else { names.join(", ") }
}

/// Returns one sentence for each caveat. Each result is given with the name that it is shown by.
pub fn caveats(results: &[(&str, &StoredResult)]) -> Vec<String> {
    let sources = || results.iter().map(|(_, source)| *source);
    let mut lines = Vec::new();
    let units: BTreeSet<&str> = sources().map(|source| source.result.device.unit_name()).collect();
    if units.len() > 1 {
        let each = if results.len() > MAX_NAMED {
            Vec::from_iter(units.iter().map(|unit| unit.to_string()))
        } else {
            results
                .iter()
                .map(|(name, source)| format!("{} on {name}", source.result.device.unit_name()))
                .collect()
        };
        lines.push(format!("A compute unit means different things: {}", each.join(", ")));
    }
    let mut of_those = |holds: &dyn Fn(&StoredResult) -> bool, remark: &str| {
        let names: Vec<&str> =
            results.iter().filter(|(_, source)| holds(source)).map(|(name, _)| *name).collect();
        if !names.is_empty() {
            lines.push(format!("{}: {remark}", listed(&names, MAX_NAMED, "results")));
        }
    };
    let is_reported = |benchmark: &BenchmarkResult| {
        benchmark.peak.as_ref().is_some_and(|peak| peak.clock_source == Some(ClockSource::Reported))
    };
    of_those(
        &|source| source.result.benchmarks.iter().any(is_reported),
        "the clock was only reported, so a card that boosts reads high per clock",
    );
    of_those(
        &|source| source.result.origin == Origin::Clpeak && !source.is_known_card,
        "imported and unverified, from another tool's kernels and problem sizes",
    );
    of_those(
        &|source| source.is_known_card && source.result.origin == Origin::Run,
        "measured by gpubench's authors",
    );
    of_those(
        &|source| source.is_known_card && source.result.origin == Origin::Clpeak,
        "measured by a user of clpeak, and not verified by us; `gpubench show` names the log",
    );
    of_those(
        &|source| source.result.origin == Origin::Vendor,
        "published figures, which nobody measured here; `gpubench table` names the sources",
    );
    of_those(&|source| !source.result.complete, "the run did not finish");
    if sources().any(|source| !source.result.quick && source.result.origin == Origin::Run) {
        of_those(&|source| source.result.quick, "measured with --quick, which may miss a peak");
    }
    let low: BTreeSet<&str> = sources()
        .flat_map(|source| &source.result.benchmarks)
        .filter_map(|benchmark| benchmark.low_clock.then_some(benchmark.id.as_str()))
        .collect();
    if !low.is_empty() {
        let which = listed(&Vec::from_iter(low), MAX_NAMED, "benchmarks");
        lines.push(format!(
            "A clock read low in {which}, so a rate per clock there may be too high"
        ));
    }
    for (mark, meaning) in [
        (Mark::DriverLimited, "the card can do more than its driver's code does"),
        (Mark::BelowExpected, "it is low for a cause that is not known"),
    ] {
        let rows = sources()
            .flat_map(|source| &source.result.benchmarks)
            .filter(|row| row.mark() == Some(mark));
        let ids = Vec::from_iter(BTreeSet::from_iter(rows.map(|row| row.id.as_str())));
        if !ids.is_empty() {
            lines.push(format!(
                "A figure is {mark} in {}: {meaning}",
                listed(&ids, MAX_NAMED, "benchmarks")
            ));
        }
    }
    let versions: BTreeSet<&str> =
        sources().filter_map(|source| source.result.tool_version.as_deref()).collect();
    if versions.len() > 1 {
        lines.push(format!(
            "The results come from gpubench {}",
            Vec::from_iter(versions).join(" and ")
        ));
    }
    let mut hashes: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for benchmark in sources().flat_map(|source| &source.result.benchmarks) {
        hashes.entry(&benchmark.id).or_default().extend(benchmark.kernel_hash.as_deref());
    }
    let differing: Vec<&str> =
        hashes.into_iter().filter(|(_, hashes)| hashes.len() > 1).map(|(id, _)| id).collect();
    if !differing.is_empty() {
        let which = listed(&differing, MAX_NAMED, "benchmarks");
        lines.push(format!(
            "The kernels differ in {which}: each device ran the source or the tuning that suits it"
        ));
    }
    lines
}
