//! The gate of `gpubench compare`: each broken card beside its healthy twin.

use crate::support::results::{card, edited, result, with};
use crate::support::{Ran, Scratch, items};
use serde_json::{Value, json};

const GATE: &str = "compare r --fail-on-regression 2";

fn sound() -> Value {
    card(32.0, 1000.0)
}

fn fleet(members: usize) -> Vec<Value> {
    Vec::from_iter((0..members).map(|step| card(32.0, 1000.0 + (step % 5) as f64)))
}

#[track_caller]
fn assert_stops(ran: &Ran, words: &str) {
    assert!(ran.expect(1).stderr.contains(words), "{}", ran.stderr);
}

fn with_row(mut result: Value, status: &str) -> Value {
    let mut row = result["benchmarks"][0].clone();
    (row["id"], row["status"]) = ("float/fma64".into(), status.into());
    if status != "ok" {
        (row["peak"], row["reason"]) = (Value::Null, "it needs cl_khr_fp64".into());
    }
    result["benchmarks"].as_array_mut().unwrap().push(row);
    result
}

#[test]
fn a_node_with_fewer_units_is_a_finding_that_says_which_card() {
    let mut nodes = fleet(20);
    with(&nodes).run(GATE).expect(0);
    nodes[4]["label"] = "node4".into();
    nodes[4]["device"] = json!({ "name": "GeForce GTX 770", "compute_units": 7, "unit": "SM", "index": 2, "pci_bus_id": "0000:4e:00.0" });
    let ran = with(&nodes).run(GATE);
    assert_stops(
        &ran,
        "r/04.json (node4, device 2 at 0000:4e:00.0):\n  it has 7 SMs, and should have 8",
    );
    assert_eq!(items(&with(&nodes).run("compare r --format json").json(0)["fleets"]).len(), 1);
}

#[test]
fn a_chips_name_may_stand_for_several_counts() {
    let mut nodes = vec![result("Hawaii", 16.0, 1000.0); 20];
    for (index, node) in nodes.iter_mut().enumerate() {
        node["device"]["compute_units"] = if index == 4 { 40 } else { 44 }.into();
    }
    with(&nodes).run(GATE).expect(0);
}

#[test]
fn the_slow_half_of_a_fleet_is_the_odd_one() {
    let mut nodes = fleet(20);
    nodes[10..].fill(card(0.6 * 32.0, 1000.0));
    let scratch = with(&nodes);
    let slow = Vec::from_iter((10..20).map(|index| format!("r/{index}.json")));
    assert_eq!(scratch.run(&format!("{GATE} --format json")).json(1)["regressions"], json!(slow));
    assert!(scratch.run(GATE).stdout.contains("two groups"));
    assert!(!with(&fleet(20)).run(GATE).stdout.contains("two groups"));
}

#[test]
fn a_run_that_was_cut_short_fails_and_a_filtered_one_only_when_strict() {
    let (full, mut cut) = (with_row(sound(), "ok"), sound());
    with(&[full.clone(), cut.clone()]).run(GATE).expect(0);
    assert_stops(
        &with(&[full.clone(), cut.clone()]).run("compare r --strict"),
        "float/fma64: it is missing",
    );
    with(&[full.clone(), full.clone()]).run("compare r --strict").expect(0);
    cut["complete"] = false.into();
    assert_stops(&with(&[full.clone(), cut.clone()]).run(GATE), "did not finish");
    assert_stops(&with(&[full.clone(), full, cut]).run(GATE), "did not finish");
}

#[test]
fn a_row_that_is_newly_skipped_or_new_and_failed_fails() {
    let [ok, skipped, failed] = ["ok", "skipped", "failed"].map(|status| with_row(sound(), status));
    let gate =
        |results: &[&Value]| with(&Vec::from_iter(results.iter().copied().cloned())).run(GATE);
    assert_stops(&gate(&[&ok, &skipped]), "it was ok, and now it is skipped: it needs cl_khr_fp64");
    assert_stops(&gate(&[&ok, &ok, &skipped]), "it is skipped: it needs cl_khr_fp64");
    assert_stops(&gate(&[&sound(), &failed]), "it is failed");
    for twins in [[&skipped, &skipped], [&skipped, &ok], [&sound(), &ok], [&sound(), &skipped]] {
        gate(&twins).expect(0);
    }
    gate(&[&skipped, &skipped, &skipped]).expect(0);
}

#[test]
fn an_undecided_row_fails_by_the_size_of_its_loss() {
    let with_one_sample = |work: f64| {
        let mut later = with_row(card(work, 1000.0), "ok");
        later["benchmarks"][0]["peak"]["samples"].as_array_mut().unwrap().truncate(1);
        later["benchmarks"][1]["peak"] = sound()["benchmarks"][0]["peak"].take();
        with(&[with_row(sound(), "ok"), later])
    };
    let halved = with_one_sample(16.0);
    assert_eq!(
        halved.run(&format!("{GATE} --format json")).json(1)["rows"][0]["cells"][1]["verdict"],
        "undecided"
    );
    assert_stops(&halved.run(GATE), "about 50.0% slower");
    with_one_sample(31.0).run(GATE).expect(0);
    let doubtful = with(&[sound(), card(31.36, 1000.0)]);
    doubtful.run(GATE).expect(0);
    assert_stops(&doubtful.run("compare r --strict"), "it may be up to");
    with(&[sound(), edited(card(31.36, 1000.0), "drift", 0.1.into())]).run(GATE).expect(0);
}

/// The first two series are those of `matrix/f64` in two runs on one H100, just after its power cap.
#[test]
fn a_clock_that_swings_in_both_runs_is_no_regression() {
    let at = |clocks: [u32; 7]| {
        let mut result = card(32.0, clocks[3].into());
        let samples =
            clocks.map(|mhz| json!({ "seconds": 8.0 / f64::from(mhz), "clock_mhz": mhz }));
        result["benchmarks"][0]["peak"]["samples"] = json!(samples);
        result
    };
    let before = at([1912, 1914, 1991, 2070, 2070, 2070, 2073]);
    let after = [1961, 1962, 1962, 1963, 2051, 2051, 2055];
    with(&[before.clone(), at(after)]).run(GATE).expect(0);
    assert_stops(&with(&[before, at(after.map(|mhz| mhz - 200))]).run(GATE), "14.8% slower");
}

#[test]
fn a_reference_finds_a_fleet_that_is_slow_throughout() {
    let against = |nodes: &[Value]| with(nodes).file("good.json", &sound().to_string());
    let slow = against(&vec![card(28.0, 1000.0); 5]);
    slow.run(GATE).expect(0);
    assert_eq!(
        items(&slow.run("compare r --reference good.json --format json").json(1)["regressions"])
            .len(),
        5
    );
    against(&fleet(5)).run("compare r --reference good.json").expect(0);
    assert_stops(
        &against(&[card(28.0, 1000.0)]).run("compare r --reference good.json"),
        "12.5% slower",
    );
}

#[test]
fn absent_results_are_counted() {
    with(&fleet(4)).run("compare r --expect 4").expect(0);
    assert_stops(&with(&fleet(4)).run("compare r --expect 6"), "2 of the 6 expected results");
    assert_stops(&Scratch::new().file("r/log.txt", "").run("compare r --expect 6"), "6 of the 6");
}

#[test]
fn junit_has_a_case_for_each_member_and_keeps_text_as_text() {
    let mut nodes = fleet(5);
    nodes[3] = card(16.0, 1000.0);
    nodes[3]["label"] = "<a href=\"x\">&\u{1}".into();
    let ran = with(&nodes).run(&format!("{GATE} --format junit"));
    assert!(ran.expect(1).stdout.contains(r#"tests="5" failures="1""#), "{}", ran.stdout);
    assert!(
        ran.stdout.contains("&lt;a href=&quot;x&quot;&gt;&amp;") && !ran.stdout.contains('\u{1}')
    );
}

#[test]
fn a_ratio_of_one_is_no_large_difference_and_csv_has_it_as_a_number() {
    let scratch = with(&[sound(), result("Other", 32.01, 1000.0)]);
    assert!(!scratch.run("compare r").stdout.contains("Largest"));
    let csv = with(&[sound(), result("Other", 16.0, 1000.0)]).run("compare r --format csv").stdout;
    assert!(csv.lines().nth(2).unwrap().split(',').any(|cell| cell.parse() == Ok(0.5)), "{csv}");
}

#[test]
fn a_quick_run_that_is_slower_than_a_full_one_is_told_so() {
    let mut quick = card(30.0, 1000.0);
    quick["quick"] = true.into();
    assert_stops(
        &with(&[sound(), quick]).run("compare r --fail-on-regression 2"),
        "with --quick, and",
    );
}

/// A sort whose rate is the same at each of these sizes, with its peak at the last.
fn sorted_up_to(sizes: &[u32], rate: f64) -> Value {
    let point = |size: &u32| {
        let mut point = card(rate, 1000.0)["benchmarks"][0]["peak"].take();
        point["params"] = json!({ "size": size });
        point
    };
    let points = Vec::from_iter(sizes.iter().map(point));
    let result = edited(sound(), "problem_axes", json!(["size"]));
    edited(edited(result, "peak", points.last().unwrap().clone()), "points", points.into())
}

#[test]
fn the_verdict_is_the_same_for_12_files_and_for_13() {
    let usual = sorted_up_to(&[1024, 4096], 32.0);
    for (odd_one, code) in [
        (sorted_up_to(&[1024], 32.0), 0),
        (sorted_up_to(&[1024, 4096, 8192], 32.0), 0),
        (sorted_up_to(&[1024, 4096, 8192], 16.0), 1),
    ] {
        for count in [4, 12, 13] {
            let mut members = vec![usual.clone(); count];
            members[1] = odd_one.clone();
            let scratch = with(&members);
            scratch.run(GATE).expect(code);
            scratch.run(&format!("{GATE} --reference r/00.json")).expect(code);
        }
    }
}

#[test]
fn under_a_power_cap_the_clock_may_move_but_the_work_per_clock_may_not() {
    let finding = json!([{ "kind": "power-cap", "message": "it is capped" }]);
    let capped = |work: f64, mhz: f64| edited(card(work, mhz), "findings", finding.clone());
    let gate = |after: Value| with(&[capped(32.0, 1000.0), after]).run(GATE);
    gate(capped(32.0, 970.0)).expect(0);
    assert_stops(&gate(capped(32.0, 900.0)), "10.0% slower");
    assert_stops(&gate(capped(31.04, 1000.0)), "3.0% slower");
}

#[test]
fn a_fleet_allows_for_a_power_cap_that_most_members_reach_whichever_comes_first() {
    let finding = json!([{ "kind": "power-cap", "message": "it is capped" }]);
    let capped = |mhz: f64| edited(card(32.0, mhz), "findings", finding.clone());
    for place in [0, 3] {
        let mut one_capped = vec![sound(); 6];
        one_capped[place] = capped(960.0);
        with(&one_capped).run(GATE).expect(1);
        let mut most_capped = vec![capped(1000.0); 6];
        most_capped[place] = card(32.0, 1040.0);
        with(&most_capped).run(GATE).expect(0);
    }
}
