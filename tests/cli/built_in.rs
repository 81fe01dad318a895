//! The built-in suites, on the CPU.

use crate::support::{ROOT, Scratch, assert_ok, assert_status, items, quick_rows};

#[test]
fn every_int_and_float_row_is_verified() {
    let result = Scratch::new().run("run int float --quick -o -").result();
    assert_eq!(result["complete"], true);
    assert_eq!(items(&result["benchmarks"]).len(), 34 + 23);
    for row in items(&result["benchmarks"]) {
        if row["id"] == "float/fma16" && row["status"] == "skipped" {
            assert_status(row, "skipped", "cl_khr_fp16");
            continue;
        }
        if row["id"] == "int/add_carry" || row["id"] == "int/compare_alone" {
            assert_status(row, "skipped", "no such instruction");
            continue;
        }
        assert_ok(row);
        assert_eq!(row["verified"], true, "{}", row["id"]);
        assert_eq!(row["peak"]["clock_source"], "measured");
    }
}

#[test]
fn a_full_sweep_gives_the_peak_its_interval_and_a_latency() {
    let result = Scratch::new().run("run int --filter int/mul32 -o -").result();
    let row = &result["benchmarks"][0];
    for chains in [1, 2, 4, 8] {
        assert!(items(&row["points"]).iter().any(|point| point["params"]["ilp"] == chains));
    }
    let peak = &row["peak"];
    let [low, high] = [0, 1].map(|end| peak["interval_95"][end].as_f64().unwrap());
    assert!((low..=high).contains(&peak["ops_per_clock_per_cu"].as_f64().unwrap()));
    assert!(items(&row["points"]).contains(peak) && row["derived"]["ilp_needed"].is_number());
    assert!(row["derived"]["latency_clocks"].is_number());
}

/// No driver that takes these forms can execute them here, so they run with their requirements removed.
#[test]
fn the_forms_for_rusticl_compute_what_the_host_does() {
    for suite in ["int", "float"] {
        let text = std::fs::read_to_string(format!("{ROOT}/suites/{suite}.toml")).unwrap();
        let mut table: toml::Table = text.parse().unwrap();
        let benchmarks = table["benchmark"].as_array().unwrap().iter().flat_map(|benchmark| {
            let forms = benchmark.get("form").and_then(toml::Value::as_array).into_iter().flatten();
            forms.filter(|form| form.to_string().contains("\"rusticl\"")).map(|form| {
                let mut own = form.as_table().unwrap().clone();
                own.remove("requires");
                own.extend(["name", "type"].map(|key| (key.into(), benchmark[key].clone())));
                own.entry("ops").or_insert(benchmark["ops"].clone());
                toml::Value::Table(own)
            })
        });
        table["benchmark"] = Vec::from_iter(benchmarks).into();
        table.remove("baseline");
        let scratch = Scratch::new().file("mine.toml", &table.to_string());
        for row in items(&scratch.run("run mine.toml --quick -o -").result()["benchmarks"]) {
            assert_eq!(row["verified"], true, "{}: {}", row["id"], row["reason"]);
        }
    }
}

/// A busy machine may make any of these rows suspect, but cannot spoil their output or take away their peak.
#[test]
fn each_kind_of_benchmark_runs_with_real_times() {
    let chosen =
        "int/mad32,memory/local_latency,memory/pinned_to_device,reduce/sum,atomics/local_add";
    for arguments in [
        format!("--filter {{{chosen}}} --problem size=64Ki"),
        "$ROOT/examples/mine.toml --filter */xorshift*".into(),
        "$ROOT/examples/tune/blur.toml --problem W=64 --problem H=64".into(),
    ] {
        for row in
            quick_rows(&Scratch::with_real_times(), &format!("{arguments} --max-launch-ms 60000"))
        {
            assert!(
                row["verified"] == true && row["peak"].is_object(),
                "{}: {}",
                row["id"],
                row["reason"]
            );
        }
    }
}
