//! A measurement that other work disturbs is never `ok`, and is never blamed on the compiler.

use super::card::{Card, OtherWork, STEP, assert_near, assert_status};
use crate::device::{Reading, Throttling};
use crate::fake::devices::zen;
use crate::measure::Settings;
use crate::result::{BenchmarkResult, Status};

const FOR_EVER: f64 = f64::INFINITY;

fn at_peak(card: &Card) -> BenchmarkResult {
    card.measure(&format!("{STEP}ilp = 8\nwarps = 16"))
}

/// With turns as long as an H100's, of which the other process takes this much.
fn computing(turn: f64, from: f64, until: f64) -> Option<OtherWork> {
    Some(OtherWork::TakesTurns { turn, from, until })
}

#[test]
fn other_work_is_named_with_a_counter_or_without_and_with_sensors_or_without() {
    for card in [Card::default(), Card::without_counter()] {
        for (turn, from) in [(0.3e-3, 0.0), (2.3e-3, 0.0), (0.3e-3, 0.14), (2.3e-3, 0.14)] {
            let loaded = Card { other_work: computing(turn, from, FOR_EVER), ..card.clone() };
            assert_status(&at_peak(&loaded), Status::Suspect, "other work is taking turns");
            let listed = Card {
                sensors: |_| Reading { computing_processes: 2, ..Reading::default() },
                ..loaded
            };
            assert_status(&at_peak(&listed), Status::Suspect, "another process is computing");
        }
    }
}

#[test]
fn a_row_is_measured_again_when_the_load_passes_whenever_it_came() {
    for start in 0..30 {
        for length in [0.05, 0.8] {
            let from = 0.01 * f64::from(start);
            let row = at_peak(&Card {
                other_work: computing(1e-3, from, from + length),
                ..Card::default()
            });
            assert_status(&row, Status::Ok, "");
            assert!(
                (row.rate().unwrap() / 128.0 - 1.0).abs() < 0.01,
                "{:?} from {from} for {length}",
                row.rate()
            );
        }
    }
}

#[test]
fn the_wait_for_a_lasting_load_is_bounded() {
    let card = Card { other_work: computing(1e-3, 0.0, FOR_EVER), ..Card::default() };
    at_peak(&card);
    assert!((2.0..8.0).contains(&card.seconds_spent.get()), "{:?}", card.seconds_spent);
}

#[test]
fn a_desktop_and_an_idle_process_are_no_fault() {
    let desktop = Card {
        other_work: Some(OtherWork::Draws { frame: 0.6e-3, period: 1.0 / 60.0 }),
        ..Card::default()
    };
    let idle = Card {
        sensors: |_| Reading { computing_processes: 5, ..Reading::default() },
        ..Card::default()
    };
    for card in [desktop, idle] {
        let row = at_peak(&card);
        assert_status(&row, Status::Ok, "");
        assert_near(row.rate(), 128.0);
    }
}

#[test]
fn a_folded_step_is_still_the_compilers_doing_on_an_idle_card() {
    assert_status(
        &at_peak(&Card { kept_ops: |_| 8.0, ..Card::default() }),
        Status::Suspect,
        "folded",
    );
}

#[test]
fn throttling_that_lasts_is_named() {
    let hot = |sensors| at_peak(&Card { sensors, ..Card::default() });
    assert_status(
        &hot(|_| Reading { throttling: Some(Throttling::Heat), ..Reading::default() }),
        Status::Suspect,
        "too hot",
    );
    assert_status(
        &hot(|seconds| Reading {
            throttling: (seconds < 1.0).then_some(Throttling::Heat),
            ..Reading::default()
        }),
        Status::Ok,
        "",
    );
}

#[test]
fn a_power_cap_is_a_note_only_where_the_rate_is_per_measured_clock() {
    let sensors = |_| Reading { throttling: Some(Throttling::PowerCap), ..Reading::default() };
    let row = at_peak(&Card { sensors, ..Card::default() });
    assert_status(&row, Status::Ok, "");
    assert!(row.notes[0].contains("power cap"), "{:?}", row.notes);
    assert_status(
        &at_peak(&Card { sensors, ..Card::without_counter() }),
        Status::Suspect,
        "power cap",
    );
}

#[test]
fn work_beside_ours_is_seen_by_the_sensors() {
    let busy = |sensors| at_peak(&Card { sensors, ..Card::default() });
    assert_status(
        &busy(|_| Reading { busy_percent: Some(96), ..Reading::default() }),
        Status::Suspect,
        "96% busy",
    );
    assert_status(
        &busy(|_| Reading { busy_percent: Some(8), ..Reading::default() }),
        Status::Ok,
        "",
    );
}

fn cpu() -> Card {
    Card {
        target: zen(),
        settings: Settings::default(),
        mhz: 3000.0,
        lanes: 2.0,
        latency: 1.0,
        launch_seconds: 20e-6,
        ..Card::default()
    }
}

const SCALAR: &str = "ilp = 8\nwidth = 1";

#[test]
fn a_loaded_cpu_is_suspect() {
    let measure = |card: Card| card.measure(&format!("{STEP}{SCALAR}"));
    assert_near(measure(cpu()).rate(), 2.0);
    assert_status(
        &measure(Card { other_work: computing(3e-3, 0.0, FOR_EVER), ..cpu() }),
        Status::Suspect,
        "other work",
    );
    assert_status(&measure(Card { mhz: 975.0, ..cpu() }), Status::Suspect, "975 MHz");
    let erratic = Card { luck: |_, launch| [1.0, 2.0, 4.0][launch % 3], ..cpu() };
    assert_status(&measure(erratic), Status::Suspect, "scatter");
}

#[test]
fn a_cpu_that_needs_long_launches_to_reach_its_rate_gets_them() {
    // As if its vector units took 2 ms to wake after each pause.
    let row = Card { waking_seconds: 2e-3, ..cpu() }.measure(&format!("{STEP}{SCALAR}"));
    assert_status(&row, Status::Ok, "");
    // That is a third of a usual sample, and a twentieth of a long one.
    assert!(row.rate().unwrap() > 1.88, "{:?}", row.rate());
}
