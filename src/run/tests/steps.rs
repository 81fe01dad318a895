//! What a sweep finds of a step.

use super::card::{FakeCard, STEP, assert_finding, assert_finding_names, assert_near, assert_ok};
use crate::fake::devices::{gtx_770, tahiti};
use crate::result::FindingKind;
use crate::result::Residency;
use crate::suite::tests::benchmark;
use crate::workload::{Overrides, plan};

#[test]
fn the_sweep_finds_the_rate_the_warps_the_dip_and_the_latency() {
    for (card, residency) in [
        (FakeCard::default(), Residency::Observed),
        (FakeCard::without_counter(), Residency::Requested),
    ] {
        let row = FakeCard { loop_clocks: 20.0, ..card }.measure(STEP);
        assert_ok(&row);
        assert!(row.verified);
        assert_near(row.rate(), 128.0);
        assert_near(row.derived.latency_clocks, 8.0);
        assert_eq!((row.derived.warps_needed, row.derived.ilp_needed), (Some(8), Some(4)));
        let at_five =
            row.points.iter().find(|point| (point.params["warps"], point.params["ilp"]) == (5, 8));
        assert_near(at_five.unwrap().ops_per_clock_per_cu, 80.0);
        let peak = row.peak.unwrap();
        assert!(peak.interval_95.is_some());
        assert_eq!(peak.launch.unwrap().residency, residency);
    }
}

#[test]
fn a_folded_loop_is_suspect_even_below_the_ceiling() {
    let row = FakeCard { lanes: 1.0, kept_ops: |_| 8.0, ..FakeCard::default() }.measure(STEP);
    assert_finding(&row, FindingKind::Folded);
}

#[test]
fn an_overcounted_step_keeps_its_figures_and_has_one_reason_whatever_the_times() {
    let keys = "type = 'uint'\nstep = 'x = x * x + (c | d);'\nops = 3\nilp = 8\nwarps = 16";
    let row = FakeCard::default().measure(keys);
    assert_finding_names(&row, FindingKind::Folded, "`c | d`");
    assert!(row.verified);
    assert_near(row.rate(), 128.0);
    assert_eq!(
        FakeCard { kept_ops: |_| 8.0, ..FakeCard::default() }.measure(keys).reason,
        row.reason
    );
}

#[test]
fn a_rate_beyond_the_hardware_is_suspect_and_not_clamped() {
    let row = FakeCard { lanes: 320.0, ..FakeCard::default() }.measure(STEP);
    assert_finding_names(&row, FindingKind::Inconsistent, "256");
    assert_near(row.rate(), 320.0);
}

#[test]
fn launches_stay_short_and_slow_points_keep_their_place() {
    let slow = FakeCard { lanes: 0.005, ..FakeCard::default() };
    let row = slow.measure(STEP);
    assert!(slow.longest_launch.get() < 0.05, "{}", slow.longest_launch.get());
    assert_near(row.rate(), 0.005);
    let last = row.points.last().unwrap();
    assert!(last.reason.as_ref().unwrap().contains("50 ms") && last.ops_per_second.is_none());
}

#[test]
fn the_plan_runs_from_one_warp_to_the_most_that_fit() {
    let benchmark = benchmark(STEP);
    for (target, most) in [(tahiti(), 40), (gtx_770(), 64)] {
        let plans = plan(&benchmark, &target, &Overrides::default());
        let chains: Vec<u32> = plans[0].kernels.iter().map(|kernel| kernel.variant.ilp).collect();
        let warps: Vec<u32> =
            plans[0].kernels[0].occupancies.iter().map(|one| one.warps.unwrap()).collect();
        assert_eq!(chains, [1, 2, 4, 8]);
        assert!(
            warps.starts_with(&[1, 2, 3, 4, 5]) && warps.contains(&17) && warps.ends_with(&[most])
        );
    }
}

#[test]
fn nothing_is_built_in_the_measuring_process_unless_binaries_do_not_load() {
    for (loads_binaries, builds) in [(true, 0), (false, 3)] {
        let card = FakeCard { loads_binaries, ..FakeCard::default() };
        assert_near(card.measure(&format!("{STEP}ilp = 8")).rate(), 128.0);
        assert_eq!(card.builds.get(), builds);
    }
}

#[test]
fn a_flat_stretch_is_left_out_unless_it_is_asked_for_and_a_bend_never_is() {
    let counts = |keys: &str| {
        let row = FakeCard::default().measure(&format!("{STEP}ilp = 1\n{keys}"));
        let warps = Vec::from_iter(row.points.iter().filter_map(|point| point.param("warps")));
        (warps, row.rate(), row.derived.warps_needed)
    };
    let (usual, all) = (counts(""), counts("warps = [1, 2, 3, 4, 8, 16, 24, 30, 32, 48, 64]"));
    assert!(usual.0.is_sorted() && usual.0.contains(&3) && !usual.0.contains(&48), "{usual:?}");
    assert!(all.0.contains(&48), "{all:?}");
    assert_near(usual.1, all.1.unwrap());
    assert_eq!(usual.2, all.2);
}

#[test]
fn the_dips_on_a_plateau_are_measured_and_so_are_their_edges() {
    let row = FakeCard::default().measure(&format!("{STEP}ilp = 8"));
    let rate = |warps: u32| {
        let point = row.points.iter().find(|point| point.param("warps") == Some(warps));
        point.and_then(|point| point.ops_per_clock_per_cu)
    };
    assert_near(rate(4), 128.0);
    assert_near(rate(8), 128.0);
    // One of the four schedulers has two warps, and the others wait for it.
    assert_near(rate(5), 80.0);
    // Without these, a chart would join one dip to the next.
    for warps in [12, 20, 28] {
        assert_near(rate(warps), 128.0);
    }
    assert_eq!(rate(24), None);
}
