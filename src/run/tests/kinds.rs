//! Users' kernels and algorithms go through the same sweep as steps.

use super::card::{FakeCard, assert_finding, assert_near, assert_ok};
use crate::device::fake::FakeLaunch;
use crate::result::{FindingKind, Status};
use std::cell::Cell;

const WHOLE: &str =
    "source = '../cl/launch.cl'\nkernel = 'own'\nops = 50\nexpected = 'out = id + iterations;'";
const WRITE: &str = "workload = 'global_write'\nsource = '../cl/memory.cl'\nproblem.size = [65536, 1048576, 8388608]\nheadline.size = 8388608";
const FLOAT_ADD: &str =
    "workload = 'global_atomic_float_add'\nsource = '../cl/atomics.cl'\nproblem.contention = [0]";

/// 50 operations for each work-item and iteration, at 64 a clock on each of 8 CUs.
fn own<const ERROR: u32>(launch: &FakeLaunch<'_>) -> f64 {
    let (items, iterations) = (launch.geometry.work_items() as u32, launch.word(1));
    launch.write(0, 0, &Vec::from_iter((0..items).map(|id| id + iterations + ERROR)));
    50.0 * f64::from(items) * f64::from(iterations) / (64.0 * 8.0 * 1100e6)
}

/// These tests fill buffers only with constants.
pub fn fill(launch: &FakeLaunch<'_>) -> f64 {
    let (first, end) = (launch.word(1) as usize, launch.word(2) as usize);
    launch.write(0, first, &vec![launch.word(4); end - first]);
    0.0
}

fn write_tiles<const MEGABYTES_PER_SECOND: u32>(launch: &FakeLaunch<'_>) -> f64 {
    let vectors = launch.word(1);
    let noise = |vector: u32| {
        let bits = (vector + 1).wrapping_mul(0x9e37_79b1);
        [0, 7, 13, 21].map(|turn| (bits ^ bits >> 15).rotate_left(turn))
    };
    launch.write(0, 0, &Vec::from_iter((0..vectors).map(noise)));
    16.0 * f64::from(vectors) / (1e6 * f64::from(MEGABYTES_PER_SECOND))
}

/// Each work-item retries once for every other.
fn float_add(launch: &FakeLaunch<'_>) -> f64 {
    let (items, iterations) = (launch.geometry.work_items() as f64, f64::from(launch.word(0)));
    launch.write(3, 0, &[(items * iterations).min(f64::from(1 << 24)) as f32]);
    items * items * iterations * 1e-9
}

#[test]
fn a_whole_kernel_is_measured_and_verified() {
    let row =
        FakeCard { other_kernels: &[("own", 3, own::<0>)], ..FakeCard::default() }.measure(WHOLE);
    assert!(row.status == Status::Ok && row.verified, "{:?}", row.reason);
    assert_near(row.rate(), 64.0);
    let wrong =
        FakeCard { other_kernels: &[("own", 3, own::<1>)], ..FakeCard::default() }.measure(WHOLE);
    assert_finding(&wrong, FindingKind::WrongOutput);
}

#[test]
fn a_batch_is_measured_at_each_size_once_the_memory_of_the_last_is_cleared() {
    let card = FakeCard {
        other_kernels: &[("fill", 8, fill), ("write_tiles", 3, write_tiles::<2000>)],
        launch_seconds: 0.0,
        clears_memory: true,
        ..FakeCard::default()
    };
    let row = card.measure(WRITE);
    assert!(row.status == Status::Ok && row.verified, "{:?}", row.reason);
    assert_eq!(row.points.len(), 3);
    for point in row.points.iter() {
        assert_near(point.bytes_per_second, 2e9);
    }
    assert_eq!(row.peak.unwrap().params["size"], 8 << 20);
}

#[test]
fn a_batch_that_would_take_too_long_is_never_launched() {
    let card = FakeCard {
        other_kernels: &[("fill", 8, fill), ("write_tiles", 3, write_tiles::<100>)],
        ..FakeCard::default()
    };
    let row = card.measure(WRITE);
    assert!(card.longest_launch.get() < 0.05, "{:?}", card.longest_launch);
    assert_eq!((row.points.len(), row.peak.as_ref().unwrap().params["size"]), (3, 1 << 20));
    assert!(row.has_finding(FindingKind::SmallerSize), "{:?}", row.notes);
}

#[test]
fn retries_that_grow_with_the_square_never_make_a_long_launch() {
    let card = FakeCard {
        other_kernels: &[("fill", 8, fill), ("global_float_add", 6, float_add)],
        ..FakeCard::default()
    };
    let row = card.measure(FLOAT_ADD);
    assert_ok(&row);
    assert!(row.points.last().unwrap().reason.as_ref().unwrap().contains("50 ms"));
    assert!(card.longest_launch.get() < 0.05, "{:?}", card.longest_launch);
}

/// An atomic takes 500 clocks, except at one address.
fn add_chain(launch: &FakeLaunch<'_>) -> f64 {
    let adds = 16 * launch.word(0);
    let (counter, last) =
        (0..adds).fold((0u32, 1), |(counter, last), _| (counter.wrapping_add(last), counter));
    launch.write(2, 0, &[last]);
    launch.write(3, 0, &[counter]);
    f64::from(adds) * if launch.buffer_number(3).is_multiple_of(5) { 300.0 } else { 500.0 } / 1100e6
}

#[test]
fn an_atomics_latency_is_that_of_the_nearest_of_several_addresses() {
    let card = FakeCard {
        other_kernels: &[("fill", 8, fill), ("global_add_chain", 4, add_chain)],
        ..FakeCard::default()
    };
    let row = card.measure("workload = 'global_atomic_chain'\nsource = '../cl/atomics.cl'");
    assert_near(row.rate(), 300.0);
    assert_near(row.points.iter().filter_map(|point| point.latency_clocks).reduce(f64::max), 500.0);
}

#[test]
fn a_copy_is_timed_by_the_host() {
    for workload in ["pageable_to_device", "pinned_to_device"] {
        let card = FakeCard { other_kernels: &[("fill", 8, fill)], ..FakeCard::default() };
        let peak = card
            .measure(&format!("workload = '{workload}'\nproblem.size = [1048576]"))
            .peak
            .unwrap();
        assert_near(peak.bytes_per_second, 1e10);
        assert!(peak.clock_mhz.is_none() && peak.launch.is_none());
    }
}

#[test]
fn a_batchs_rate_per_clock_holds_at_whichever_sample_the_clock_falls() {
    thread_local!(static LAUNCHES_AT_FULL_CLOCK: Cell<i32> = const { Cell::new(0) });
    fn share() -> f64 {
        if LAUNCHES_AT_FULL_CLOCK.get() > 0 { 1.0 } else { 0.9 }
    }
    fn write(launch: &FakeLaunch<'_>) -> f64 {
        let seconds = write_tiles::<4>(launch) / share();
        LAUNCHES_AT_FULL_CLOCK.set(LAUNCHES_AT_FULL_CLOCK.get() - 1);
        seconds
    }
    // Runs of 2 ms share a reading of the clock, and those of 16 ms each have their own.
    for (size, launches) in
        [8192, 65536].into_iter().flat_map(|size| (1..16).map(move |launches| (size, launches)))
    {
        LAUNCHES_AT_FULL_CLOCK.set(launches);
        let card = FakeCard {
            other_kernels: &[("fill", 8, fill), ("write_tiles", 3, write)],
            throttled_share: |_, _| share(),
            launch_seconds: 0.0,
            ..FakeCard::default()
        };
        let row = card.measure(&format!("workload = 'global_write'\nsource = '../cl/memory.cl'\nproblem.size = [{size}]\ngroup_size = 256"));
        // The probe's fixed cost was taken at the full clock, which is worth a few parts in ten thousand.
        let ratio = row.peak.unwrap().bytes_per_clock_per_cu.unwrap() / (4e6 / 1100e6 / 8.0);
        assert!((ratio - 1.0).abs() < 0.001, "{ratio} after {launches} launches of {size}");
    }
}
