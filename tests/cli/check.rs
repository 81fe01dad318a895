//! `gpubench check`, on results written here.

use crate::support::results::h100;
use crate::support::{ROOT, Scratch, items};
use serde_json::{Value, json};

fn with_result(name: &str, units: u32, source: &str, rates: &[(&str, f64, &str)]) -> Scratch {
    let benchmarks: Vec<Value> = (rates.iter())
        .map(|(id, rate, status)| {
            json!({ "id": id, "status": status, "verified": true, "metric": "ops_per_clock_per_cu",
                    "peak": { "ops_per_clock_per_cu": rate, "clock_mhz": 1000.0, "clock_source": source } })
        })
        .collect();
    let result = json!({ "format": "gpubench-result", "format_version": 1, "origin": "run", "complete": true,
                         "device": { "name": name, "compute_units": units }, "benchmarks": benchmarks });
    Scratch::new().file("r.json", &result.to_string())
}

fn kepler(id: &str, rate: f64) -> Scratch {
    with_result("GeForce GTX 770", 8, "measured", &[(id, rate, "ok")])
}

fn checked(scratch: &Scratch, options: &str, code: i32) -> Value {
    scratch.run(&format!("check r.json --format json{options}")).json(code)
}

#[test]
fn each_verdict_has_its_exit_code() {
    for (id, rate, verdict, code) in [
        ("int/mul32", 31.5, "matches", 0),
        ("int/mul32", 31.0, "below", 1),
        ("int/mul32", 33.0, "above", 1),
        ("float/fma32", 150.0, "known-gap", 0),
        ("float/fma32", 100.0, "below", 1),
        ("int/mul24", 16.0, "no-reference", 0),
    ] {
        assert_eq!(
            checked(&kepler(id, rate), "", code)["rows"][0]["verdict"],
            verdict,
            "{id} at {rate}"
        );
    }
    assert_eq!(
        checked(&kepler("int/mul32", 31.0), " --tolerance 5", 0)["rows"][0]["verdict"],
        "matches"
    );
}

#[test]
fn a_suspect_figure_never_passes() {
    let scratch = with_result("GeForce GTX 770", 8, "measured", &[("int/mul32", 32.0, "suspect")]);
    assert_eq!(checked(&scratch, "", 1)["rows"][0]["verdict"], "not-measured");
}

#[test]
fn keplers_editions_are_told_apart() {
    let said = |rate, code| {
        kepler("int/add", rate).run("check r.json").expect(code).stdout.replace("\n ", "")
    };
    assert!(said(167.0, 0).contains("supports cuda-4.2 (168), not"));
    assert!(said(159.0, 0).contains("not cuda-4.2 (168)"));
    assert!(said(164.0, 1).contains("supports neither"));
    assert_eq!(
        checked(&kepler("int/add", 159.0), " --edition 4.2", 1)["rows"][0]["expected"],
        168.0
    );
}

#[test]
fn an_ambiguous_chip_is_judged_by_its_nearest_candidate() {
    let scratch = with_result("Hawaii", 44, "measured", &[("float/fma64", 7.9, "ok")]);
    assert_eq!(checked(&scratch, "", 0)["rows"][0]["expected"], 8.0);
    assert!(scratch.run("check r.json").stdout.contains("32 for Hawaii (FirePro"));
}

#[test]
fn our_hopper_supports_the_later_edition_on_add_and_differs_elsewhere() {
    let ran = Scratch::new().run("check $V1/h100.json --format json");
    let conclusions = &ran.json(0)["results"][0];
    let add =
        items(&conclusions["disputes"]).iter().find(|dispute| dispute["id"] == "int/add").unwrap();
    assert_eq!(add["supports"], json!([{ "edition": "cuda-13.3", "expected": 128.0 }]));
    assert!(
        items(&conclusions["differs_from_latest"]).iter().any(|row| row["id"] == "int/min_max")
    );
    assert!(conclusions["common_factor"].is_null());
}

#[test]
fn a_result_scaled_by_a_half_blames_the_clock() {
    let text = std::fs::read_to_string(format!("{ROOT}/tests/fixtures/v1/h100.json")).unwrap();
    let mut result: Value =
        serde_json::from_str(&text.replace("\"measured\"", "\"reported\"")).unwrap();
    for benchmark in result["benchmarks"].as_array_mut().unwrap() {
        if let Some(rate) = benchmark["peak"]["ops_per_clock_per_cu"].as_f64() {
            benchmark["peak"]["ops_per_clock_per_cu"] = (rate / 2.0).into();
        }
    }
    let ran = Scratch::new().file("r.json", &result.to_string()).run("check r.json");
    assert!(ran.expect(1).stdout.replace("\n ", "").contains("the clock or the CU count"));
}

#[test]
fn a_users_table_overrules_and_is_validated() {
    let table = "[[table]]\nid = 'own'\ndocument = 'Notes'\nedition = '1'\nsection = '2'\n\
                 columns = ['kepler']\n[table.rates]\nint32_mul = [40]";
    let scratch = kepler("int/mul32", 32.0)
        .file("t.toml", table)
        .file("bad.toml", &table.replace("kepler", "keplar"));
    assert_eq!(checked(&scratch, " --table t.toml", 1)["rows"][0]["source"], "Notes, 1, 2");
    let no_gap =
        kepler("float/fma32", 150.0).file("t.toml", &table.replace("int32_mul", "fp32_fma"));
    assert_eq!(checked(&no_gap, " --table t.toml", 1)["rows"][0]["verdict"], "above");
    scratch.run("check r.json --table bad.toml").refuses("bad.toml:6:");
    scratch.run("check r.json --edition 99").refuses("cuda-4.2");
}

#[test]
fn a_bad_file_is_named_and_the_rest_are_checked() {
    let scratch = kepler("int/mul32", 32.0)
        .file("new.json", r#"{"format": "gpubench-result", "format_version": 2}"#);
    let ran = scratch.file("other.json", "[1]").run("check new.json other.json r.json");
    ran.refuses("new.json has format version 2");
    ran.refuses("other.json is not a gpubench result");
    assert!(ran.stdout.contains("matches"));
}

#[test]
fn local_bytes_and_barriers_have_the_vendors_figures() {
    let audit = Scratch::new().run("check $V1/h100.json --format json").json(0);
    let local = items(&audit["rows"]).iter().find(|row| row["id"] == "memory/local_read").unwrap();
    assert_eq!((&local["verdict"], &local["expected"]), (&"matches".into(), &128.0.into()));
    let text = std::fs::read_to_string(kepler("memory/barrier", 127.0).path("r.json")).unwrap();
    let scratch = Scratch::new()
        .file("r.json", &text.replace("\"verified\"", "\"row\":\"barrier\",\"verified\""));
    assert_eq!(checked(&scratch, "", 0)["rows"][0]["expected"], 128.0);
}

#[test]
fn our_hopper_passes_and_fails_in_any_tabled_row_that_is_a_tenth_lower() {
    let healthy = Scratch::new().run("check $V1/h100.json --strict --format json").json(0);
    let tabled =
        Vec::from_iter(items(&healthy["rows"]).iter().filter(|row| row["ratio"].is_number()));
    assert!(tabled.len() > 40);
    let mut lowered = h100();
    for benchmark in lowered["benchmarks"].as_array_mut().unwrap() {
        for key in ["ops_per_clock_per_cu", "bytes_per_clock_per_cu"] {
            if let Some(rate) = benchmark["peak"][key].as_f64() {
                benchmark["peak"][key] = (0.9 * rate).into();
            }
        }
    }
    let found = checked(&Scratch::new().file("r.json", &lowered.to_string()), "", 1);
    for row in
        items(&found["rows"]).iter().filter(|row| tabled.iter().any(|own| own["id"] == row["id"]))
    {
        assert!(
            row["verdict"] == "below" || row["verdict"] == "above",
            "{}: {}",
            row["id"],
            row["verdict"]
        );
    }
}

#[test]
fn others_measurements_inform_and_never_judge() {
    let found = checked(&kepler("float/fma32", 150.0), "", 0);
    assert!(items(&found["rows"][0]["independent"]).iter().any(|figure| figure["value"] != 150.0));
}

#[test]
fn it_takes_a_folder_and_a_filter_and_folds_what_has_no_reference() {
    let rates = [
        ("int/mul32", 16.0, "ok"),
        ("int/mad32", 32.0, "ok"),
        ("mine/a", 1.0, "ok"),
        ("mine/b", 1.0, "ok"),
    ];
    let scratch = with_result("GeForce GTX 770", 8, "measured", &rates);
    let all = scratch.run("check .");
    assert_eq!(
        all.expect(1).stdout.lines().filter(|line| line.contains("mine")).count(),
        1,
        "{}",
        all.stdout
    );
    scratch.run("check . --filter int/mad* --strict").expect(0);
    scratch.run("check . --filter mine/*").expect(0);
    assert!(
        scratch
            .run("check . --filter mine/* --strict")
            .expect(1)
            .stderr
            .contains("no row could be set")
    );
    scratch.run("check . --filter mul32").refuses("`int/mul32`");
    let tests = scratch.run("check . --format junit");
    assert!(
        tests.expect(1).stdout.contains(r#"tests="4" failures="1" errors="0" skipped="2""#),
        "{}",
        tests.stdout
    );
}

#[test]
fn a_misspelt_name_in_a_users_table_is_shown_at_its_line() {
    let table = "[[table]]\nid = 'own'\ndocument = 'Notes'\nedition = '1'\nsection = '2'\ncolumns = ['kepler']\n[table.rates]\n\
                 'int32_mul int32_mull' = [40]\n[[gap]]\nbenchmarks = ['int/mull32', 'int/mul32']\non = ['fermi kepler']\nrange = [31, 33]\nreason = 'mine'";
    let ran = kepler("int/mul32", 32.0).file("t.toml", table).run("check r.json --table t.toml");
    for words in
        ["t.toml:8:", "the nearest is `int32_mul`", "t.toml:10:", "the nearest is `int/mul32`"]
    {
        assert!(ran.expect(0).stderr.contains(words), "{}", ran.stderr);
    }
    assert!(ran.stderr.matches("warning:").count() == 2 && ran.stdout.contains("known-gap"));
}

#[test]
fn a_row_that_names_no_row_of_the_tables_gets_its_suites_under_any_filter() {
    let mut result = crate::support::results::h100();
    for row in result["benchmarks"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .filter(|row| row["id"] == "int/mul32")
    {
        row.as_object_mut().unwrap().remove("row").unwrap();
    }
    let scratch = Scratch::new().file("r.json", &result.to_string());
    for command in ["check", "check --filter int/mul32", "show", "explain"] {
        let whole = scratch
            .run(&format!("{command} $V1/h100.json"))
            .stdout
            .replace(&format!("{}/tests/fixtures/v1/h100", crate::support::ROOT), "r");
        assert_eq!(scratch.run(&format!("{command} r.json")).expect(0).stdout, whole);
    }
}
