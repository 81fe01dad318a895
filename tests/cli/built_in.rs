//! The built-in suites, on the CPU.

use crate::support::{Scratch, assert_status, items};

#[test]
fn every_int_and_float_row_is_verified() {
    let result = Scratch::new().run("run int float --quick -o -").json(0);
    assert_eq!(result["complete"], true);
    assert_eq!(items(&result["benchmarks"]).len(), 23 + 16);
    for row in items(&result["benchmarks"]) {
        if row["id"] == "float/fma16" && row["status"] == "skipped" {
            assert_status(row, "skipped", "cl_khr_fp16");
            continue;
        }
        assert_status(row, "ok", "");
        assert_eq!(row["verified"], true, "{}", row["id"]);
        assert_eq!(row["peak"]["clock_source"], "measured");
    }
}

#[test]
fn a_full_sweep_gives_the_peak_its_interval_and_a_latency() {
    let result = Scratch::new().run("run int --filter int/mul32 -o -").json(0);
    let row = &result["benchmarks"][0];
    let rate = |point: &serde_json::Value| point["ops_per_clock_per_cu"].as_f64().unwrap();
    for chains in [1, 2, 4, 8] {
        assert!(items(&row["points"]).iter().any(|point| point["params"]["ilp"] == chains));
    }
    assert_eq!(items(&row["points"]).iter().map(rate).reduce(f64::max), Some(rate(&row["peak"])));
    let [low, high] = [0, 1].map(|end| row["peak"]["interval_95"][end].as_f64().unwrap());
    assert!((low..=high).contains(&rate(&row["peak"])));
    assert!(
        row["derived"]["latency_clocks"].is_number() && row["derived"]["ilp_needed"].is_number()
    );
}
