//! Energy and soaks, on a card whose power and heat are known.

use super::card::{FakeCard, STEP};
use crate::device::{Meters, Reading, Throttling};
use crate::measure::{Evidence, Task};
use crate::result::{FindingKind, MAX_INTERVALS, Params, Point, Soak};
use crate::run::measurer::{Measurer, unpack};
use crate::suite::tests::benchmark;
use crate::workload::Outcome;
use std::cell::RefCell;

const IDLE_WATTS: f64 = 30.0;
const BUSY_WATTS: f64 = 230.0;

/// The peak of a step on a sound card, what `card` answers to a task at that peak, and the last that it told of a soak.
fn at_peak(card: &FakeCard, task: fn(Params) -> Task) -> (Point, Outcome<Evidence>, Soak) {
    let step = benchmark(&format!("{STEP}ilp = 8\nwarps = 8"));
    let (peak, course) =
        (FakeCard::default().measure_form(&step, 0).row.peak.unwrap(), RefCell::default());
    let answer = card.with_form(&step, 0, |worker, plan| {
        worker.begin(plan)?;
        worker
            .session
            .perform(task(peak.params.clone()), &|so_far| *course.borrow_mut() = so_far.clone())
    });
    (peak, answer, course.into_inner())
}

#[track_caller]
fn assert_within(found: Option<f64>, expected: f64, share: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < share, "{found:?} is not {expected}");
}

/// A counter that steps ten times a second.
fn counter(now: f64, busy: f64) -> Meters {
    let stepped = (now * 10.0).floor() / 10.0;
    let watts = IDLE_WATTS + (BUSY_WATTS - IDLE_WATTS) * if busy > now / 2.0 { 1.0 } else { 0.0 };
    Meters {
        joules: Some(watts * stepped),
        watts: Some(1.0),
        temperature_c: Some(61.0),
        ..Meters::default()
    }
}

fn gauge(now: f64, busy: f64) -> Meters {
    Meters {
        watts: Some(if busy > now / 2.0 { BUSY_WATTS } else { IDLE_WATTS }),
        ..Meters::default()
    }
}

#[test]
fn a_counter_or_a_gauge_gives_the_watts_and_the_joules_for_an_operation() {
    for meters in [counter, gauge] {
        let card = FakeCard { meters, ..FakeCard::default() };
        let (mut peak, answer, _) = at_peak(&card, Task::Energy);
        assert_eq!(unpack(answer, Evidence::try_as_power_draw).unwrap().add_to(&mut peak), None);
        assert_within(peak.watts, BUSY_WATTS, 0.01);
        assert_within(peak.joules_per_op, BUSY_WATTS / peak.ops_per_second.unwrap(), 0.04);
        let idle = unpack(
            card.with_form(&benchmark(STEP), 0, |worker, _| worker.perform(Task::IdlePower)),
            Evidence::try_as_idle_power,
        );
        assert_within(Some(idle.unwrap().idle_watts), IDLE_WATTS, 0.01);
    }
}

#[test]
fn a_stuck_counter_gives_no_figure() {
    let meters = |_, _| Meters { joules: Some(7.0), ..Meters::default() };
    let (_, answer, _) = at_peak(&FakeCard { meters, ..FakeCard::default() }, Task::Energy);
    assert_eq!(answer.err().unwrap().kind, FindingKind::Unsupported);
}

#[test]
fn a_soak_sees_a_card_slow_down_and_keeps_to_its_space() {
    let heat = |now| if now > 60.0 { 1.25 } else { 1.0 };
    let card = FakeCard { heat, meters: counter, ..FakeCard::default() };
    let (peak, answer, _) = at_peak(&card, |point| Task::Soak { point, seconds: 300.0 });
    let (soak, burst) =
        (unpack(answer, Evidence::try_as_soak).unwrap(), peak.ops_per_second.unwrap());
    assert!((MAX_INTERVALS / 2..=MAX_INTERVALS).contains(&soak.intervals.len()));
    assert_within(soak.intervals[0].figure, burst, 0.001);
    assert_within(soak.sustained, 0.8 * burst, 0.001);
    assert_within(soak.intervals.last().map(|last| last.end_seconds), 300.0, 0.001);
    assert_eq!(soak.second_half().temperature_c, Some(61.0));
}

#[test]
fn a_card_that_the_sweep_has_brought_to_its_power_cap_rests_before_its_burst() {
    let heat = |now| if now < 2.0 { 1.25 } else { 1.0 };
    let sensors = |now| Reading {
        throttling: (now < 2.0).then_some(Throttling::PowerCap),
        ..Reading::default()
    };
    let card = FakeCard { heat, sensors, ..FakeCard::default() };
    let (peak, answer, _) = at_peak(&card, |point| Task::Soak { point, seconds: 1.0 });
    let soak = unpack(answer, Evidence::try_as_soak).unwrap();
    assert_within(soak.burst, peak.ops_per_second.unwrap(), 0.001);
}

#[test]
fn a_wrong_value_ends_a_soak_and_keeps_its_course() {
    let (_, answer, course) =
        at_peak(&FakeCard { breaks_at: 5.0, ..FakeCard::default() }, |point| Task::Soak {
            point,
            seconds: 60.0,
        });
    assert_eq!(answer.err().unwrap().kind, FindingKind::WrongOutput);
    assert_eq!(course.intervals.len(), 4);
}
