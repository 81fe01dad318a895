//! Works out which classes of instruction share a unit, from their rates alone and in mixes.
//!
//! Two classes on one unit take turns, so their mix takes the sum of their times. On two units it takes
//! only as long as the slower class, or as the CU needs to issue both.

use crate::result::{BenchmarkResult, ExecutionUnit, Metric, ResultFile, significant};
use std::collections::{BTreeSet, HashMap};

/// Two classes share a unit if they overlap by less than this, and surely do not if by more than `APART`.
pub const SHARED: f64 = 0.25;
pub const APART: f64 = 0.75;
/// Taking turns must be this many times slower than running side by side, or a mix cannot tell which it is.
const LEAST_CONTRAST: f64 = 1.05;

/// Gives each mix its overlap, and the classes that were mixed their units.
pub fn derive_units(result: &mut ResultFile) {
    let suites = BTreeSet::from_iter(
        result.benchmarks.iter().filter(|row| row.mix.is_some()).map(|row| row.suite().to_owned()),
    );
    for suite in suites {
        derive_suite(result, &suite);
    }
}

fn derive_suite(result: &mut ResultFile, suite: &str) {
    let (rows, issue_rate) =
        (&result.benchmarks, result.device.identity().core.issue_lanes.map(f64::from));
    let index =
        |id: &String| rows.iter().position(|row| row.id == *id && row.speaks_for_hardware());
    let (mut graph, mut overlaps) = (Overlaps::default(), HashMap::new());
    for (place, mix) in
        rows.iter().enumerate().filter(|(_, row)| row.suite() == suite && row.speaks_for_hardware())
    {
        if let Some([Some(a), Some(b)]) = mix.mix.as_ref().map(|ids| ids.each_ref().map(index)) {
            let found = overlap([&rows[a], &rows[b], mix], issue_rate);
            graph.0.extend([((a, b), found), ((b, a), found)]);
            overlaps.extend(found.map(|found| (place, found)));
        }
    }
    let unit = |classes: BTreeSet<usize>| {
        let rate = classes.iter().filter_map(|class| rows[*class].rate()).fold(0.0, f64::max);
        (
            ExecutionUnit {
                classes: classes.iter().map(|class| rows[*class].id.clone()).collect(),
                rate,
            },
            classes,
        )
    };
    let units = Vec::from_iter(graph.units().into_iter().map(unit));
    for (place, row) in
        result.benchmarks.iter_mut().enumerate().filter(|(_, row)| row.suite() == suite)
    {
        row.derived.overlap = overlaps.get(&place).copied();
        let own = units.iter().filter(|(_, classes)| classes.contains(&place));
        row.derived.units = own.map(|(unit, _)| unit.clone()).collect();
    }
}

/// `rows` are the two classes and their mix. It is `None` where issuing alone would give the sum of their times.
fn overlap(rows: [&BenchmarkResult; 3], issue_rate: Option<f64>) -> Option<f64> {
    let metric = rows[0].metric;
    let time = |row: &BenchmarkResult| Some(1.0 / row.peak.as_ref()?.value(metric)?);
    let (first, second, mixed) = (time(rows[0])?, time(rows[1])?, 2.0 * time(rows[2])?);
    let issuing =
        if metric == Metric::PerClock { issue_rate.map_or(0.0, |rate| 2.0 / rate) } else { 0.0 };
    let (in_turn, side_by_side) = (first + second, first.max(second).max(issuing));
    (in_turn >= LEAST_CONTRAST * side_by_side)
        .then(|| significant((in_turn - mixed) / (in_turn - side_by_side)))
}

/// For each pair of rows that has a sound mix, in both orders.
#[derive(Default)]
struct Overlaps(HashMap<(usize, usize), Option<f64>>);

impl Overlaps {
    fn classes(&self) -> BTreeSet<usize> {
        self.0.keys().map(|(class, _)| *class).collect()
    }

    /// A class that shares with two others, which do not share with each other, is in two units.
    fn units(&self) -> BTreeSet<BTreeSet<usize>> {
        let classes = self.classes();
        let grown = BTreeSet::from_iter(classes.iter().map(|seed| self.grow(*seed, &classes)));
        // A class is not said to have a unit to itself unless it was mixed with all the others.
        let is_known = |unit: &BTreeSet<usize>| {
            let was_mixed = |class: &usize| {
                classes.difference(unit).all(|other| self.0.contains_key(&(*class, *other)))
            };
            unit.len() > 1 || unit.iter().all(was_mixed)
        };
        let is_largest = |unit: &BTreeSet<usize>| {
            !grown.iter().any(|other| other != unit && unit.is_subset(other))
        };
        grown.iter().filter(|unit| is_largest(unit) && is_known(unit)).cloned().collect()
    }

    /// Adds each class that takes turns with a member, and runs beside none.
    fn grow(&self, seed: usize, classes: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut unit = BTreeSet::from([seed]);
        loop {
            let belongs = |class: &&usize| {
                let overlaps =
                    || unit.iter().filter_map(|member| *self.0.get(&(**class, *member))?);
                overlaps().any(|overlap| overlap < SHARED)
                    && !overlaps().any(|overlap| overlap > APART)
            };
            let Some(&next) = classes.difference(&unit).find(belongs) else { return unit };
            unit.insert(next);
        }
    }
}
