//! A measurement that other work disturbs is never `ok`, and is never blamed on the compiler.

use super::card::{
    FakeCard, OtherWork, STEP, assert_finding, assert_finding_names, assert_near, assert_ok,
};
use crate::device::{Reading, Throttling};
use crate::fake::devices::zen;
use crate::measure::Settings;
use crate::result::BenchmarkResult;
use crate::result::FindingKind;
use std::cell::Cell;

const FOR_EVER: f64 = f64::INFINITY;

fn at_peak(card: &FakeCard) -> BenchmarkResult {
    card.measure(&format!("{STEP}ilp = 8\nwarps = 16"))
}

/// With turns as long as an H100's, of which the other process takes this much.
fn computing(turn: f64, from: f64, until: f64) -> Option<OtherWork> {
    Some(OtherWork::TakesTurns { turn, from, until })
}

#[test]
fn other_work_is_named_with_a_counter_or_without_and_with_sensors_or_without() {
    for card in [FakeCard::default(), FakeCard::without_counter()] {
        for (turn, from) in [(0.3e-3, 0.0), (2.3e-3, 0.0), (0.3e-3, 0.14), (2.3e-3, 0.14)] {
            let loaded = FakeCard { other_work: computing(turn, from, FOR_EVER), ..card.clone() };
            assert_finding(&at_peak(&loaded), FindingKind::Disturbed);
            let listed = FakeCard {
                sensors: |_| Reading { computing_processes: 2, ..Reading::default() },
                ..loaded
            };
            assert_finding_names(&at_peak(&listed), FindingKind::Disturbed, "another process");
        }
    }
}

#[test]
fn a_row_is_measured_again_when_the_load_passes_whenever_it_came() {
    for start in 0..30 {
        for length in [0.05, 0.8] {
            let from = 0.01 * f64::from(start);
            let row = at_peak(&FakeCard {
                other_work: computing(1e-3, from, from + length),
                ..FakeCard::default()
            });
            assert_ok(&row);
            assert!(
                (row.rate().unwrap() / 128.0 - 1.0).abs() < 0.01,
                "{:?} from {from} for {length}",
                row.peak
            );
        }
    }
}

#[test]
fn the_wait_for_a_lasting_load_is_bounded() {
    let card = FakeCard { other_work: computing(1e-3, 0.0, FOR_EVER), ..FakeCard::default() };
    at_peak(&card);
    assert!((2.0..8.0).contains(&card.seconds_spent.get()), "{:?}", card.seconds_spent);
}

#[test]
fn a_desktop_and_an_idle_process_are_no_fault() {
    let desktop = FakeCard {
        other_work: Some(OtherWork::Draws { frame: 0.6e-3, period: 1.0 / 60.0 }),
        ..FakeCard::default()
    };
    let idle = FakeCard {
        sensors: |_| Reading { computing_processes: 5, ..Reading::default() },
        ..FakeCard::default()
    };
    for card in [desktop, idle] {
        let row = at_peak(&card);
        assert_ok(&row);
        assert_near(row.rate(), 128.0);
    }
}

#[test]
fn a_folded_step_is_still_the_compilers_doing_on_an_idle_card() {
    assert_finding(
        &at_peak(&FakeCard { kept_ops: |_| 8.0, ..FakeCard::default() }),
        FindingKind::Folded,
    );
}

#[test]
fn throttling_that_lasts_is_named() {
    let hot = |sensors| at_peak(&FakeCard { sensors, ..FakeCard::default() });
    assert_finding_names(
        &hot(|_| Reading { throttling: Some(Throttling::Heat), ..Reading::default() }),
        FindingKind::Disturbed,
        "too hot",
    );
    assert_ok(&hot(|seconds| Reading {
        throttling: (seconds < 1.0).then_some(Throttling::Heat),
        ..Reading::default()
    }));
}

#[test]
fn a_power_cap_is_a_note_only_where_the_rate_is_per_measured_clock() {
    let sensors = |_| Reading { throttling: Some(Throttling::PowerCap), ..Reading::default() };
    // With its clock back up, a card still shows the cap that an earlier kernel reached.
    for (capped_share, is_noted) in [(0.9, true), (1.0, false)] {
        let row = at_peak(&FakeCard { sensors, capped_share, ..FakeCard::default() });
        assert_ok(&row);
        assert_eq!(row.has_finding(FindingKind::PowerCap), is_noted, "{:?}", row.notes);
    }
    assert_finding_names(
        &at_peak(&FakeCard { sensors, ..FakeCard::without_counter() }),
        FindingKind::Disturbed,
        "power cap",
    );
}

#[test]
fn a_power_cap_that_meets_only_the_peak_leaves_its_rate_per_second_as_it_is() {
    thread_local!(static CAPPED_UNTIL: Cell<Option<f64>> = const { Cell::new(None) });
    // The sensors never show it, since on a real card they do so too late.
    fn throttled_share(activity: &str, now: f64) -> f64 {
        if activity == "measuring the peak" && CAPPED_UNTIL.get().is_none() {
            CAPPED_UNTIL.set(Some(now + 0.4));
        }
        if CAPPED_UNTIL.get().is_some_and(|until| now < until) { 0.9 } else { 1.0 }
    }
    let card = FakeCard { throttled_share, ..FakeCard::default() };
    let row = card.measure(&format!("{STEP}ilp = 8\nwarps = [16, 32]"));
    assert!(CAPPED_UNTIL.get().is_some());
    assert_ok(&row);
    assert_near(row.peak.unwrap().ops_per_second, 128.0 * 8.0 * 1100e6);
}

#[test]
fn work_beside_ours_is_seen_by_the_sensors() {
    let busy = |sensors| at_peak(&FakeCard { sensors, ..FakeCard::default() });
    assert_finding_names(
        &busy(|_| Reading { busy_percent: Some(96), ..Reading::default() }),
        FindingKind::Disturbed,
        "96%",
    );
    assert_ok(&busy(|_| Reading { busy_percent: Some(8), ..Reading::default() }));
}

fn cpu() -> FakeCard {
    FakeCard {
        target: zen(),
        settings: Settings::default(),
        mhz: 3000.0,
        lanes: 2.0,
        latency: 1.0,
        launch_seconds: 20e-6,
        ..FakeCard::default()
    }
}

const SCALAR: &str = "ilp = 8\nwidth = 1";

#[test]
fn a_loaded_cpu_is_suspect() {
    let measure = |card: FakeCard| card.measure(&format!("{STEP}{SCALAR}"));
    assert_near(measure(cpu()).rate(), 2.0);
    assert_finding(
        &measure(FakeCard { other_work: computing(3e-3, 0.0, FOR_EVER), ..cpu() }),
        FindingKind::Disturbed,
    );
    assert_finding_names(
        &measure(FakeCard { mhz: 975.0, ..cpu() }),
        FindingKind::Disturbed,
        "975 MHz",
    );
    let erratic = FakeCard { luck: |_, launch| [1.0, 2.0, 4.0][launch % 3], ..cpu() };
    assert_finding_names(&measure(erratic), FindingKind::Disturbed, "scatter");
}

#[test]
fn a_cpu_that_needs_long_launches_to_reach_its_rate_gets_them() {
    // As if its vector units took 2 ms to wake after each pause.
    let row = FakeCard { waking_seconds: 2e-3, ..cpu() }.measure(&format!("{STEP}{SCALAR}"));
    assert_ok(&row);
    // That is a third of a usual sample, and a twentieth of a long one.
    assert!(row.rate().unwrap() > 1.88, "{:?}", row.rate());
}

#[test]
fn a_neighbour_on_a_cpus_core_is_found_although_the_chain_does_not_notice_it() {
    let cpu = FakeCard {
        target: crate::fake::devices::zen(),
        mhz: 2600.0,
        lanes: 2.0,
        latency: 1.0,
        ..FakeCard::default()
    };
    let measure = |neighbour| {
        FakeCard { neighbour, ..cpu.clone() }.measure(&format!("{STEP}ilp = 8\nwidth = 1"))
    };
    assert_ok(&measure(|_| 1.0));
    assert_finding_names(&measure(|_| 1.6), FindingKind::Disturbed, "shares the CPU's cores");
    let passing = measure(|now| if now < 1.5 { 1.6 } else { 1.0 });
    assert_ok(&passing);
    assert_eq!(passing.rate(), measure(|_| 1.0).rate());
}
