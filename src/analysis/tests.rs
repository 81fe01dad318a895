//! How the rows of one result check each other, on a frozen result of an H100.

use super::{CheckVerdict, Checker, cross_check};
use crate::result::{Detail, FindingKind, Mark, Point, ResultFile, Status, parse};

fn h100() -> ResultFile {
    let text = include_str!("../../tests/fixtures/v1/h100.json");
    parse("h100.json", text, Detail::Points).unwrap().remove(0)
}

/// The result with one row's rates multiplied, and that row's index.
fn scaled(mut result: ResultFile, id: &str, factor: f64) -> (ResultFile, usize) {
    let place = result.benchmarks.iter().position(|row| row.id == id).unwrap();
    let row = &mut result.benchmarks[place];
    let mut points = row.points.to_vec();
    for Point { ops_per_clock_per_cu, ops_per_second, bytes_per_clock_per_cu, .. } in
        points.iter_mut().chain(&mut row.peak)
    {
        for rate in [ops_per_clock_per_cu, ops_per_second, bytes_per_clock_per_cu] {
            *rate = rate.map(|rate| rate * factor);
        }
    }
    row.points = points.into();
    cross_check(&mut result, place);
    (result, place)
}

#[test]
fn a_row_that_is_faster_than_its_bound_is_inconsistent() {
    for (id, factor) in [("matmul/tiled", 1.5), ("memory/bank_conflicts", 1.2)] {
        let (sound, place) = scaled(h100(), id, 1.0);
        assert_eq!(sound.benchmarks[place].findings, []);
        let (result, place) = scaled(h100(), id, factor);
        let row = &result.benchmarks[place];
        assert!(
            row.status == Status::Suspect && row.has_finding(FindingKind::Inconsistent),
            "{id}"
        );
    }
}

#[test]
fn a_low_row_is_the_drivers_only_where_another_row_shows_that() {
    let mark = |id: &str, factor: f64| {
        let (result, place) = scaled(h100(), id, factor);
        assert_eq!(result.benchmarks[place].status, Status::Ok);
        result.benchmarks[place].mark()
    };
    assert_eq!(mark("float/mad32", 0.5), Some(Mark::DriverLimited));
    assert_eq!(mark("int/popcount", 0.94), Some(Mark::BelowExpected));
    assert_eq!(mark("int/popcount", 0.99), None);
}

#[test]
fn a_card_with_slower_memory_is_held_only_to_its_chips_figures() {
    let mut pcie = h100();
    pcie.device.name = "NVIDIA H100 PCIe".into();
    for (id, expected) in [("matmul/tiled", None), ("int/xor", Some(Mark::BelowExpected))] {
        let (result, place) = scaled(pcie.clone(), id, 0.6);
        assert_eq!(result.benchmarks[place].mark(), expected, "{id}");
    }
}

#[test]
fn a_known_gap_belongs_to_the_form_that_ran() {
    let verdict = |form: &str, factor: f64| {
        let (mut result, place) = scaled(h100(), "bits/extract", factor);
        result.benchmarks[place].form = Some(form.into());
        Checker::built_in().rows(&result)[place].verdict
    };
    // The frozen figure is that of five instructions. Two are 2.5 times as fast.
    assert_eq!([verdict("ptx", 1.0), verdict("portable", 2.5)], [CheckVerdict::KnownGap; 2]);
    assert_eq!([verdict("portable", 1.0), verdict("ptx", 2.5)], [CheckVerdict::Below; 2]);
}

#[test]
fn a_plateau_as_slow_as_a_gpus_l2_is_memory_on_a_cpu() {
    for (kind, caches) in [("GPU", 2), ("CPU", 1)] {
        let mut result = h100();
        result.device.reported.as_mut().unwrap().kind = Some(kind.into());
        super::derive::label(&mut result);
        super::derive(&mut result);
        let row = result.benchmarks.iter().find(|row| row.id == "memory/latency").unwrap();
        let sizes = row.derived.cache_levels.iter().filter_map(|level| level.size_bytes);
        assert_eq!(sizes.count(), caches, "{:?}", row.derived.cache_levels);
    }
}
