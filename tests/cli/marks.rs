//! A row that the driver holds back, or that is below what is expected, is marked wherever it appears.

use crate::support::items;
use crate::support::results::{h100, with};
use serde_json::{Value, json};

/// An H100 whose `float/mad32` and `float/fma32` run at half their rates, with a finding of this kind.
fn marked(kind: &str) -> Value {
    let mut result = h100();
    for row in result["benchmarks"].as_array_mut().unwrap() {
        if row["id"] == "float/mad32" || row["id"] == "float/fma32" {
            row["findings"] = json!([{ "kind": kind, "message": "it is low" }]);
            for key in ["ops_per_clock_per_cu", "ops_per_second"] {
                row["peak"][key] = json!(row["peak"][key].as_f64().unwrap() / 2.0);
            }
        }
    }
    result
}

#[test]
fn every_table_shows_the_mark() {
    for kind in ["driver-limited", "below-expected"] {
        let scratch = with(&[h100(), marked(kind)]);
        for command in [
            "show r/01.json",
            "show r/01.json --format markdown",
            "show r/01.json --format csv",
            "check r/01.json --format junit",
            "check r/01.json",
            "compare r/00.json r/01.json",
            "compare r/00.json r/01.json --format csv",
        ] {
            assert!(scratch.run(command).stdout.contains(kind), "{command}");
        }
        assert!(!scratch.run("show r/00.json").stdout.contains(kind));
    }
}

#[test]
fn a_mark_does_not_excuse_a_row_at_the_gate() {
    with(&[h100(), marked("driver-limited")])
        .run("compare r/00.json r/01.json --fail-on-regression 5")
        .expect(1);
}

#[test]
fn explain_draws_nothing_from_a_marked_row() {
    let rests_on_it = |result: Value| {
        let explained = with(&[result]).run("explain r/00.json --format json").json(0);
        let explained = if explained.is_array() { &explained[0] } else { &explained };
        let ids = items(&explained["answers"]).iter().filter(|answer| answer["command"].is_null());
        ids.flat_map(|answer| items(&answer["ids"]))
            .any(|id| id == "float/mad32" || id == "float/fma32")
    };
    assert!(rests_on_it(h100()));
    assert!(!rests_on_it(marked("below-expected")));
}
