//! The built-in suites on fakes with the published timings of Tahiti and GK104, and AMD's clocks.
//!
//! GCN's are from CLRX's "GCN ISA Instruction Timings". Kepler's are from Volkov, "Understanding
//! Latency Hiding on GPUs" (2016), section 3.8, and from Zhang et al., PPoPP 2017, table 2.

use super::card::{FakeCard, STEP, assert_near, assert_ok};
use crate::fake::devices::{gpu, tahiti};
use crate::hardware::{CompilerTraits, Target};
use crate::measure::Settings;
use crate::result::{BenchmarkResult, ClockSource};
use crate::suite;
use crate::workload::{Overrides, plan};

pub fn fake_tahiti() -> FakeCard {
    let units: &[&[_]] = &[&[("int_mul32", 16.0), ("int_mad32", 12.8)]];
    FakeCard {
        target: tahiti(),
        mhz: 925.0,
        lanes: 64.0,
        latency: 4.0,
        units,
        ..FakeCard::default()
    }
}

/// Measures the form that a run would try first.
pub fn built_in(card: &FakeCard, id: &str) -> BenchmarkResult {
    let benchmark = suite::tests::built_in(id);
    let first = plan(&benchmark, &card.target, &card.settings.overrides)[0].form.name.clone();
    let form = benchmark.forms.iter().position(|form| form.name == first).unwrap();
    let row = card.measure_form(&benchmark, form).row;
    assert_ok(&row);
    assert!(row.verified);
    row
}

#[test]
fn tahiti_gives_mad24_at_four_times_the_32_bit_multiply() {
    let [mad24, mul32] = ["int/mad24", "int/mul32"].map(|id| built_in(&fake_tahiti(), id));
    assert_near(mad24.rate(), 64.0);
    assert_near(mul32.rate(), 16.0);
    assert_near(mad24.peak.unwrap().clock_mhz, 925.0);
}

#[test]
fn gk104_gives_four_schedulers_a_latency_of_9_and_36_warps_for_one_chain() {
    let card = FakeCard { mhz: 1124.0, lanes: 128.0, latency: 9.0, ..FakeCard::default() };
    assert_eq!(built_in(&card, "occupancy/one_group").derived.schedulers, Some(4));
    let overrides = Overrides { ilp: Some("1".parse().unwrap()), ..Overrides::default() };
    let one_chain = FakeCard { settings: Settings { overrides, ..Settings::default() }, ..card };
    let adds = built_in(&one_chain, "float/add32");
    assert_near(adds.rate(), 128.0);
    assert_near(adds.derived.latency_clocks, 9.0);
    assert_eq!(adds.derived.warps_needed, Some(36));
}

fn clock_of(card: FakeCard) -> (Option<ClockSource>, Option<f64>) {
    let row = card.measure(&format!("{STEP}ilp = 8\nwarps = 8"));
    assert_ok(&row);
    let peak = row.peak.unwrap();
    (peak.clock_source, peak.clock_mhz)
}

fn under_rusticl(name: &str, extension: &str) -> FakeCard {
    let mut reported = gpu("rusticl", name, 20, 1024);
    reported.extensions = Some(vec![extension.into()]);
    FakeCard { target: Target::new(&reported, None), ..fake_tahiti() }
}

#[test]
fn a_counter_of_20_bits_gives_the_true_clock() {
    let target = Target::new(&gpu("AMD Accelerated Parallel Processing", "gfx1030", 30, 256), None);
    let counter = |clocks| clocks % (1 << 20);
    let (source, mhz) =
        clock_of(FakeCard { target, mhz: 2400.0, latency: 5.0, counter, ..fake_tahiti() });
    assert_eq!(source, Some(ClockSource::Measured));
    assert_near(mhz, 2400.0);
}

#[test]
fn the_kernel_clock_is_read_unless_it_ticks_at_another_rate() {
    let card = under_rusticl("AMD pitcairn", "cl_khr_kernel_clock");
    let slow = FakeCard { counter: |clocks| clocks / 8, ..card.clone() };
    for (card, expected) in [(card, ClockSource::Measured), (slow, ClockSource::Inferred)] {
        let (source, mhz) = clock_of(card);
        assert_eq!(source, Some(expected));
        assert_near(mhz, 925.0);
    }
}

#[test]
fn no_clock_is_inferred_from_a_probe_that_the_compiler_has_altered() {
    let compiler = CompilerTraits { alters_probe: true, ..CompilerTraits::default() };
    let settings = Settings { compiler, ..Settings::default() };
    let card = FakeCard { settings, ..under_rusticl("AMD vega10", "cl_khr_fp64") };
    assert_eq!(clock_of(card).0, Some(ClockSource::Reported));
}
