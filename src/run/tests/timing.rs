//! Timers, clocks and cycle counters, and the tests that the time is that of the work.

use super::card::{FakeCard, STEP, assert_finding, assert_near, assert_ok};
use crate::fake::devices::tahiti;
use crate::measure::Settings;
use crate::result::FindingKind;
use crate::result::{ClockSource, Metric, Timer};

fn at_peak(card: &FakeCard) -> crate::result::BenchmarkResult {
    card.measure(&format!("{STEP}ilp = 8\nwarps = 16"))
}

#[test]
fn counted_cycles_give_the_rate_and_the_clock() {
    // The driver reports 1000 MHz, and a launch costs as much as a twentieth of a sample.
    let peak = at_peak(&FakeCard { mhz: 1234.0, ..FakeCard::default() }).peak.unwrap();
    assert_near(peak.ops_per_clock_per_cu, 128.0);
    assert_near(peak.clock_mhz, 1234.0);
    assert_near(peak.ops_per_second, 128.0 * 8.0 * 1234e6);
    assert_eq!(peak.clock_source, Some(ClockSource::Measured));
}

#[test]
fn the_cycles_outside_the_loop_move_no_point() {
    for hidden_set_up in [0.0, 0.5, 1.0] {
        // At 32 warps this is a tenth of a short launch, as in a kernel that loads many registers.
        let card = FakeCard { set_up_clocks: 1500.0, hidden_set_up, ..FakeCard::default() };
        let row = card.measure(&format!("{STEP}ilp = 8\nwarps = [8, 16, 32]"));
        assert_eq!(row.points.len(), 3);
        for point in row.points.iter() {
            assert_near(point.ops_per_clock_per_cu, 128.0);
            assert_near(point.ops_per_second, 128.0 * 8.0 * 1100e6);
        }
    }
}

#[test]
fn a_counted_rate_depends_on_no_timer() {
    let peak = at_peak(&FakeCard { event: |seconds| Some(0.96 * seconds), ..FakeCard::default() })
        .peak
        .unwrap();
    assert_eq!(peak.launch.unwrap().timer, Timer::Event);
    assert_near(peak.ops_per_clock_per_cu, 128.0);
    assert_near(peak.clock_mhz, 1100.0 / 0.96);
}

#[test]
fn the_slowest_unit_sets_a_counted_rate() {
    let peak = at_peak(&FakeCard { slowest_unit: 1.25, ..FakeCard::default() }).peak.unwrap();
    assert_near(peak.ops_per_clock_per_cu, 128.0 / 1.25);
    assert_near(peak.clock_mhz, 1100.0);
}

#[test]
fn a_broken_event_timer_gives_way_to_the_wall_clock() {
    let timers: [fn(f64) -> Option<f64>; 5] = [
        |time| Some(time * 42.0),
        |time| Some(time / 42.0),
        |time| Some(time * 0.9),
        |_| Some(1e-9),
        |_| None,
    ];
    for event in timers {
        let row = at_peak(&FakeCard { event, ..FakeCard::without_counter() });
        assert_near(row.rate(), 128.0);
        assert_eq!(row.peak.unwrap().launch.unwrap().timer, Timer::Wall);
    }
    assert_eq!(
        at_peak(&FakeCard::without_counter()).peak.unwrap().launch.unwrap().timer,
        Timer::Event
    );
}

/// Calls as slow as Mesa's on a virtual machine, where a long wait also takes longer to wake from.
fn slow_call(seconds: f64) -> f64 {
    if seconds > 0.5e-3 { 0.8e-3 } else { 0.35e-3 }
}

#[test]
fn slow_calls_are_not_held_against_sound_events() {
    let row = at_peak(&FakeCard { call_seconds: slow_call, ..FakeCard::without_counter() });
    assert_near(row.rate(), 128.0);
    assert_eq!(row.peak.unwrap().launch.unwrap().timer, Timer::Event);
}

#[test]
fn slow_calls_cost_a_rate_that_the_host_times_about_a_percent() {
    let card = FakeCard { call_seconds: slow_call, event: |_| None, ..with_inferred_clock() };
    let peak = at_peak(&card).peak.unwrap();
    let loss = |found: Option<f64>, truth: f64| 1.0 - found.unwrap() / truth;
    // The 0.45 ms of waking stay in a launch of 40 ms. They are in the probe's too, and so cancel in the rate per clock.
    let true_rate = 64.0 * f64::from(card.target.compute_units) * 1100e6;
    for loss in [loss(peak.ops_per_second, true_rate), loss(peak.clock_mhz, 1100.0)] {
        assert!((0.0..0.013).contains(&loss), "{loss}");
    }
    assert!(loss(peak.ops_per_clock_per_cu, 64.0).abs() < 0.002, "{peak:?}");
}

#[test]
fn without_a_clock_the_metric_is_per_second() {
    let mut card = FakeCard::without_counter();
    (card.settings.clock_mhz, card.target.clock_mhz) = (None, None);
    let row = at_peak(&card);
    assert_eq!(row.metric, Metric::PerSecond);
    assert_near(row.rate(), 128.0 * 8.0 * 1100e6);
    assert!(row.points.iter().all(|point| point.ops_per_clock_per_cu.is_none()));
}

fn with_inferred_clock() -> FakeCard {
    let settings = Settings { avoids_assembly: true, ..Settings::default() };
    FakeCard { target: tahiti(), settings, lanes: 64.0, latency: 4.0, ..FakeCard::default() }
}

#[test]
fn the_clock_is_inferred_from_a_chain_of_known_latency() {
    let peak = at_peak(&with_inferred_clock()).peak.unwrap();
    assert_near(peak.clock_mhz, 1100.0);
    assert_near(peak.ops_per_clock_per_cu, 64.0);
    assert_eq!(peak.clock_source, Some(ClockSource::Inferred));
}

/// A probe that is this many times too slow gives no clock that can be believed.
const UNREADABLE: f64 = 12.0;
const TWO_TUNINGS: &str = "ilp = 8\nwarps = [1, 16]";

#[test]
fn a_tuning_that_was_surveyed_with_no_clock_can_still_be_the_peak() {
    let probe_luck = |activity: &str, _| if activity.contains("16") { UNREADABLE } else { 1.0 };
    let row =
        FakeCard { probe_luck, ..with_inferred_clock() }.measure(&format!("{STEP}{TWO_TUNINGS}"));
    assert_ok(&row);
    assert_near(row.rate(), 64.0);
}

#[test]
fn a_peak_with_no_clock_is_suspect_and_keeps_its_rate_per_second() {
    let lucks: [fn(&str, usize) -> f64; 2] = [
        |activity, _| if activity.is_empty() { 1.0 } else { UNREADABLE },
        |activity, _| if activity == "measuring the peak" { UNREADABLE } else { 1.0 },
    ];
    for probe_luck in lucks {
        let card = FakeCard { probe_luck, ..with_inferred_clock() };
        let row = card.measure(&format!("{STEP}{TWO_TUNINGS}"));
        assert_finding(&row, FindingKind::Disturbed);
        assert!(row.verified && row.rate().is_none());
        let units = f64::from(card.target.compute_units);
        assert_near(row.peak.unwrap().ops_per_second, 64.0 * units * 1100e6);
    }
}

#[test]
fn a_time_that_does_not_follow_the_iterations_is_suspect() {
    let with =
        |timed_iterations| at_peak(&FakeCard { timed_iterations, ..FakeCard::without_counter() });
    assert_finding(&with(|_| 1.0), FindingKind::Folded);
    assert_finding(&with(|count| count.powf(0.7)), FindingKind::Folded);
}

#[test]
fn a_lucky_launch_does_not_make_a_sound_step_suspect() {
    // On a shared CPU one launch can be several times as fast as the rest. It is tried in each place.
    macro_rules! lucky_at {
        ($($launch:literal)+) => {
            [$(|activity: &str, launch: usize| if activity == "checking the peak" && launch == $launch { 0.2 } else { 1.0 }),+]
        };
    }
    let lucks: [fn(&str, usize) -> f64; 12] = lucky_at!(4 5 6 7 8 9 10 11 12 13 14 15);
    for luck in lucks {
        assert_ok(&at_peak(&FakeCard { luck, ..FakeCard::without_counter() }));
    }
}
