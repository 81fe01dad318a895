//! `gpubench compare`, with no OpenCL driver, on results written here and on our own.

use crate::support::results::{card, edited, h100, result, with};
use crate::support::{Scratch, items};
use serde_json::{Value, json};

fn change(after: Value, code: i32) -> Value {
    with(&[card(32.0, 1000.0), after])
        .run("compare r --fail-on-regression 2 --format json")
        .json(code)["rows"][0]["cells"][1]
        .take()
}

#[test]
fn each_change_has_its_verdict_and_its_cause() {
    for (work, mhz, verdict, cause, code) in [
        (32.0, 1000.0, "same", None, 0),
        (30.4, 1000.0, "slower", Some("work-per-clock"), 1),
        (32.0, 950.0, "slower", Some("clock"), 1),
        (30.4, 1053.0, "slower", Some("both"), 1),
        (34.0, 1000.0, "faster", Some("work-per-clock"), 0),
        (31.36, 1000.0, "undecided", None, 0),
    ] {
        let cell = change(card(work, mhz), code);
        assert_eq!(
            (cell["verdict"].as_str(), cell["cause"].as_str()),
            (Some(verdict), cause),
            "{cell}"
        );
    }
    with(&[card(32.0, 1000.0), card(16.0, 1000.0)]).run("compare r").expect(0);
}

#[test]
fn drift_widens_the_interval_but_hides_no_large_loss() {
    assert_eq!(change(edited(card(30.4, 1000.0), "drift", 0.1.into()), 0)["verdict"], "undecided");
    assert_eq!(change(edited(card(24.0, 1000.0), "drift", 0.1.into()), 1)["verdict"], "slower");
}

#[test]
fn runs_take_the_place_of_the_samples_and_the_drift() {
    let repeated = |works: [f64; 6]| {
        let runs = works.map(|work| json!({ "per_clock": work, "per_second": work * 8e9 }));
        edited(edited(card(works[0], 1000.0), "drift", 0.25.into()), "runs", json!(runs))
    };
    let steady = [32.0, 32.1, 31.9, 32.0, 32.1, 31.9];
    for (after, verdict, code) in [
        (steady, "same", 0),
        (steady.map(|work| work / 1.05), "slower", 1),
        ([29.0, 32.0, 29.0, 33.0, 28.0, 29.0], "undecided", 0),
    ] {
        let compared = with(&[repeated(steady), repeated(after)])
            .run("compare r --fail-on-regression 2 --format json")
            .json(code);
        assert_eq!(compared["rows"][0]["cells"][1]["verdict"], verdict);
    }
}

#[test]
fn a_clock_that_was_given_or_read_low_makes_no_regression() {
    let mut given = card(32.0 / 1.1, 1100.0);
    given["benchmarks"][0]["peak"]["clock_source"] = "override".into();
    assert_eq!(change(given, 0)["verdict"], "same");
    let low = edited(card(64.0, 500.0), "low_clock", true.into());
    let scratch = with(&[low, card(32.0, 1000.0)]);
    let ran = scratch.run("compare r --fail-on-regression 2");
    assert!(ran.expect(0).stdout.contains("A clock read low in int/mul32"));
    assert!(scratch.run("check r/00.json").stdout.contains("the clock read low"));
}

/// With its peak at `size`, and a larger one refused.
fn sized(work: f64, size: u32) -> Value {
    let mut result = edited(card(work, 1000.0), "problem_axes", json!(["size"]));
    result["benchmarks"][0]["peak"]["params"] = json!({ "size": size });
    edited(result, "points", json!([{ "params": { "size": 4 * size }, "reason": "too long" }]))
}

#[test]
fn a_loss_that_forces_a_smaller_size_is_a_regression() {
    let gate = "compare r --fail-on-regression 2 --format json";
    let pair = with(&[sized(32.0, 4096), sized(2.0, 1024)]).run(gate).json(1);
    assert_eq!(pair["regressions"], json!(["int/mul32"]));
    with(&[sized(32.0, 4096), sized(32.0, 1024)]).run(gate).refuses("nothing to judge");
    let fleet = |work| {
        with(&[4096, 4096, 4096].map(|size| sized(32.0, size)))
            .file("r/odd.json", &sized(work, 1024).to_string())
    };
    assert_eq!(fleet(2.0).run(gate).json(1)["regressions"], json!(["r/odd.json"]));
    fleet(32.0).run(gate).expect(0);
}

#[test]
fn no_majority_or_scatter_hides_a_fleets_faults() {
    let (sound, failed) =
        (card(32.0, 1000.0), edited(card(32.0, 1000.0), "status", "failed".into()));
    let regressions = |fleet: &[Value]| {
        with(fleet).run("compare r --fail-on-regression 2 --format json").json(1)["regressions"]
            .take()
    };
    assert_eq!(
        regressions(&[sound, failed.clone(), failed.clone()]),
        json!(["r/01.json", "r/02.json"])
    );
    assert_eq!(items(&regressions(&vec![failed; 3])).len(), 3);
    let scattered = [32.0, 28.0, 9.6].map(|work| card(work, 1000.0));
    assert_eq!(regressions(&scattered), json!(["r/02.json"]));
    assert!(with(&scattered).run("compare r").stdout.contains("Too scattered"));
}

#[test]
fn a_fleet_has_caveats_too() {
    let mut fleet = vec![card(32.0, 1000.0); 3];
    fleet[1]["complete"] = false.into();
    assert!(with(&fleet).run("compare r").stdout.contains("r/01.json: the run did not finish"));
}

#[test]
fn a_report_finds_the_odd_one_within_a_file_and_overwrites_no_result() {
    let mut fleet = vec![card(32.0, 1000.0); 14];
    fleet[13] = card(16.0, 1000.0);
    fleet[13]["label"] = "rack 13".into();
    let newer = r#"{"format": "gpubench-result", "format_version": 99}"#;
    let lines: Vec<String> = fleet.iter().map(Value::to_string).collect();
    let scratch = with(&[]).file("all.json", &lines.join("\n")).file("newer.json", newer);
    assert!(scratch.run("report all.json -o -").expect(0).stdout.contains("rack 13"));
    scratch.run("report all.json -o newer.json").refuses("would be lost");
    assert_eq!(std::fs::read_to_string(scratch.path("newer.json")).unwrap(), newer);
}

/// A card with a sweep of warps, of which one count is `marker`.
fn swept(name: &str, marker: u32) -> Value {
    let point = |warps: u32| json!({ "params": { "warps": warps }, "ops_per_clock_per_cu": 1.0 });
    let mut result = edited(result(name, 32.0, 1000.0), "points", json!([point(1), point(marker)]));
    result["benchmarks"][0]["peak"]["params"] = json!({ "warps": 1 });
    result
}

#[test]
fn a_report_of_many_files_has_the_points_of_the_results_that_it_shows() {
    let lines = [swept("GeForce GTX 770", 7001), swept("A", 7002), swept("B", 7003)]
        .map(|one| one.to_string());
    let scratch = with(&vec![card(32.0, 1000.0); 13]).file("r/three.json", &lines.join("\n"));
    let ran = scratch.run("report r -o -");
    let has = |marker: u32| ran.expect(0).stdout.contains(&format!("[1,{marker}]"));
    assert_eq!([7001, 7002, 7003].map(has), [false, true, true]);
    assert!(ran.stdout.contains("00.json") && !ran.stdout.contains("r/00.json"));
}

#[test]
fn a_suspect_figure_is_never_ranked_and_is_a_regression() {
    let cell = change(edited(card(4000.0, 1000.0), "status", "suspect".into()), 1);
    assert!(cell["ratio_per_clock"].is_null() && cell["ratio_per_second"].is_null());
    let scratch = with(&[
        card(32.0, 1000.0),
        edited(result("Other", 4000.0, 1000.0), "status", "suspect".into()),
    ]);
    let table = scratch.run("compare r").stdout;
    assert!(
        table.contains("suspect") && !table.contains("4000") && !table.contains("Largest"),
        "{table}"
    );
}

#[test]
fn a_gate_that_could_not_fail_is_refused() {
    let scratch = with(&[card(32.0, 1000.0), edited(card(1.0, 1000.0), "id", "int/other".into())]);
    let ran = scratch.run("compare r --fail-on-regression 2");
    ran.refuses("nothing to judge");
    assert!(ran.stdout.contains("has these") && ran.stdout.contains("int/other"));
}

#[test]
fn five_percent_off_our_own_result_is_caught_in_every_instruction() {
    let mut slower = h100();
    for benchmark in slower["benchmarks"].as_array_mut().unwrap().iter_mut().take(39) {
        for key in ["ops_per_second", "ops_per_clock_per_cu"] {
            benchmark["peak"][key] = (benchmark["peak"][key].as_f64().unwrap() / 1.05).into();
        }
    }
    let compared =
        with(&[slower]).run("compare $V1/h100.json r --fail-on-regression 2 --format json").json(1);
    assert_eq!(items(&compared["regressions"]).len(), 39);
}

#[test]
fn cards_pair_by_problem_and_say_what_is_unlike() {
    let scratch = with(&[]);
    let both = "compare $V1/h100.json $V1/zen3.json";
    let compared = scratch.run(&format!("{both} --format json")).json(0);
    let sort =
        items(&compared["rows"]).iter().find(|row| row["id"] == "sort/bitonic_tuned").unwrap();
    assert!(
        sort["problem"]["size"].as_u64().unwrap() < 1 << 24
            && sort["cells"][1]["ratio_per_second"].is_number()
    );
    let latency =
        items(&compared["rows"]).iter().find(|row| row["id"] == "memory/local_latency").unwrap();
    assert!(
        latency["cells"][1]["ratio_per_clock"].as_f64().unwrap() > 1.0,
        "fewer clocks are faster"
    );
    let text = scratch.run(both).stdout;
    assert!(
        ["means different things", "The kernels differ", "Largest differences"]
            .iter()
            .all(|words| text.contains(words))
    );
    let all = scratch.run(&format!("{both} --all-problems --format json")).json(0);
    assert!(
        items(&all["rows"]).len() > items(&compared["rows"]).len() + 20
            && !items(&all["unpaired"]).is_empty()
    );

    let mut reported = result("Other", 16.0, 1000.0);
    reported["benchmarks"][0]["peak"]["clock_source"] = "reported".into();
    assert!(
        with(&[card(32.0, 1000.0), reported])
            .run("compare r")
            .stdout
            .contains("Other: the clock was only reported")
    );
}

#[test]
fn a_fleets_odd_members_are_named_by_file_and_label() {
    let mut fleet: Vec<Value> =
        (0..20).map(|step| card(32.0, 1000.0 + f64::from(step % 5))).collect();
    fleet[7] = card(32.0, 900.0);
    fleet[7]["label"] = "rack 3".into();
    fleet[9] = edited(card(32.0, 1000.0), "status", "failed".into());
    let scratch = with(&fleet);
    let compared = scratch.run("compare r --fail-on-regression 2 --format json").json(1);
    assert_eq!(compared["regressions"], json!(["r/09.json", "r/07.json"]));
    assert_eq!(compared["fleets"][0]["rows"][0]["median_per_clock"], 32.0);
    assert!(
        scratch
            .run("compare r")
            .expect(0)
            .stdout
            .contains("r/07.json (rack 3): int/mul32 -10.2% (by its clock)")
    );
    assert!(scratch.run("compare r --format csv").stdout.contains("r/07.json (rack 3)"));
    scratch.run("report r -o r.html").expect(0);
    assert!(std::fs::read_to_string(scratch.path("r.html")).unwrap().contains("rack 3"));
}

#[test]
fn hostile_names_stay_text_in_every_mode_and_format() {
    let hostile = |mut result: Value| {
        result["label"] = "=1|<i>\u{1b}[2J".into();
        edited(result, "id", "@a|<i>\u{1b}[2J".into())
    };
    let scratch =
        with(&[32.0, 32.0, 16.0].map(|work| hostile(result("=cmd|<i>\u{1b}[2J", work, 1000.0))));
    for arguments in ["r --mode cards", "r/00.json r/02.json", "r"] {
        let text = |format: &str| {
            let ran = scratch
                .run(&format!("compare {arguments} --fail-on-regression 2 --format {format}"));
            assert!(
                !ran.expect(1).stdout.contains('\u{1b}') && !ran.stderr.contains('\u{1b}'),
                "{format}"
            );
            ran.stdout
        };
        assert!(text("table").contains("|<i>") && text("json").contains("|<i>"));
        assert!(!text("markdown").contains("<i>") && text("markdown").contains(r"a\|\<i\>"));
        assert!(
            text("csv")
                .split([',', '\n'])
                .all(|cell| !cell.trim_start_matches('"').starts_with(['=', '@']))
        );
    }
}

#[test]
fn a_broken_file_is_named_and_the_rest_are_compared() {
    let ran = with(&[card(32.0, 1000.0), card(32.0, 1000.0)])
        .file("r/cut.json", r#"{"format": "gpubench-result", "#)
        .run("compare r");
    ran.refuses("cut.json is damaged");
    assert!(ran.stdout.contains("1 same"));
}

#[test]
fn runs_that_share_a_folder_each_keep_their_file() {
    let scratch = Scratch::new();

    let start = |_| {
        scratch
            .command("run launch --filter */queued --quick --device all -o fleet/")
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut run in (0..4).map(start).collect::<Vec<_>>() {
        assert!(run.wait().unwrap().success());
    }

    assert_eq!(scratch.run("compare fleet --format json").json(0)["fleets"][0]["results"], 4);
}

#[test]
fn a_damaged_file_costs_a_report_none_of_the_other_results_points() {
    let ran = with(&vec![swept("A", 7001); 12])
        .file("r/cut.json", r#"{"format": "gpubench-result", "#)
        .run("report r -o -");
    assert!(ran.expect(2).stdout.contains("[1,7001]"));
}
