//! `gpubench explain`, on our own results and on some written here.

use crate::support::results::h100;
use crate::support::{Scratch, items};
use serde_json::{Value, json};

fn explained(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("explain {arguments} --format json")).json(0)
}

fn answer<'a>(explained: &'a Value, topic: &str) -> &'a Value {
    items(&explained["answers"]).iter().find(|answer| answer["topic"] == topic).unwrap()
}

#[track_caller]
fn assert_says(explained: &Value, topic: &str, words: &str) {
    let sentences = answer(explained, topic)["sentences"].to_string();
    assert!(sentences.contains(words), "{sentences}");
}

fn limit<'a>(explained: &'a Value, id: &str) -> &'a Value {
    items(&explained["rows"]).iter().find(|row| row["id"] == id).unwrap()
}

const TAHITI: &str = "Platform: AMD Accelerated Parallel Processing
Device: Tahiti
Compute units : 32
Clock frequency : 1000 MHz
Integer compute (GIOPS)
int : 819.20
Integer compute Fast 24bit (GIOPS)
int : 4096.00
";

#[test]
fn each_device_gets_its_own_answers() {
    let scratch = Scratch::new().file("a.log", TAHITI);
    scratch.run("import a.log -o tahiti.json").expect(0);
    let [hopper, cpu, tahiti] =
        ["$V1/h100.json", "$V1/zen3.json", "tahiti.json"].map(|file| explained(&scratch, file));
    // The file does not say how many registers its kernels really had.
    let is_older = |answer: &&Value| {
        !["fast_math", "division", "copies"].contains(&answer["topic"].as_str().unwrap())
    };
    for answer in items(&hopper["answers"]).iter().filter(is_older) {
        assert!(answer["command"].is_null(), "{answer}");
        assert_eq!(items(&answer["ids"]).is_empty(), answer["topic"] == "registers");
    }
    assert_says(&hopper, "mul24", "mad24 is as fast as mad32");
    assert_says(&hopper, "mul24", "it compiles to the 32-bit IMAD");
    assert_says(&hopper, "warps", "each SM has 4 schedulers");
    assert!(answer(&hopper, "units")["table"].to_string().contains("mul32 and dot4"));
    assert_says(&cpu, "mul24", "mul24 is as fast as mul32");
    assert_says(&cpu, "warps", "chains of vectors of 8 on each thread");
    assert_says(&tahiti, "mul24", "mad24 is 5 times as fast as mad32");
    assert_eq!(answer(&tahiti, "units")["command"], "gpubench run pipes");
    let both = explained(&scratch, "$V1/h100.json $V1/zen3.json");
    assert_says(&both, "differences", "It has 2 threads against 132 SMs");
}

#[test]
fn a_row_that_wins_by_the_clock_and_loses_by_the_second_is_no_winner() {
    let mut result = h100();
    let rows = result["benchmarks"].as_array_mut().unwrap();
    let peak = &mut rows.iter_mut().find(|row| row["id"] == "int/mul24").unwrap()["peak"];
    peak["ops_per_clock_per_cu"] = 80.into();
    peak["ops_per_second"] = 12e12.into();
    let found = explained(&Scratch::new().file("r.json", &result.to_string()), "r.json");
    assert_says(&found, "mul24", "mul24 cannot be told from mul32");
}

#[test]
fn a_suite_that_the_device_skipped_is_not_just_called_missing() {
    let mut result = h100();
    for row in result["benchmarks"].as_array_mut().unwrap() {
        if row["id"].as_str().unwrap().starts_with("pipes/") {
            row["status"] = json!("skipped");
        }
    }
    result["derived"] = json!({});
    let scratch = Scratch::new().file("r.json", &result.to_string());
    let text = scratch.run("explain r.json --topic units").stdout;
    assert!(text.contains("pipes/* (skipped here)"), "{text}");
}

#[test]
fn a_limiter_is_named_only_where_the_measurement_bears_it_out() {
    let mut result = h100();
    let found = explained(&Scratch::new(), "$V1/h100.json");
    for (id, limiter) in [
        ("int/xor", "alu"),
        ("int/mul_hi", "multiplier"),
        ("float/fma64", "fp64"),
        ("float/rsqrt", "special"),
        ("memory/global_copy", "memory"),
        ("matmul/tiled", "compute"),
    ] {
        assert_eq!(limit(&found, id)["limiter"], limiter, "{}", limit(&found, id));
    }
    let xor = result["benchmarks"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|row| row["id"] == "int/xor")
        .unwrap();
    xor["peak"]["ops_per_clock_per_cu"] = 40.into();
    let slow =
        explained(&Scratch::new().file("r.json", &result.to_string()), "r.json --filter int/xor");
    assert_eq!(limit(&slow, "int/xor")["limiter"], "unknown");
    assert!(limit(&slow, "int/xor")["predicted_ops_per_clock_per_cu"].as_f64() > Some(63.0));
}

#[test]
fn a_launched_kernel_is_placed_by_its_rates_and_its_warps() {
    let mut result = h100();
    let kernel = |name: &str, [ops, bytes]: [f64; 2], items: u32, registers: u32| {
        let tuning = json!({ "global": [items], "local": [128], "registers": registers });
        json!({ "id": format!("mine/{name}"), "status": "ok", "verified": true, "metric": "seconds", "tuned": { "defines": [] },
                "peak": { "seconds": 1.0, "ops_per_second": ops, "bytes_per_second": bytes, "tuning": tuning } })
    };
    result["benchmarks"].as_array_mut().unwrap().extend([
        kernel("copy", [1e9, 2.8e12], 1 << 24, 16),
        kernel("product", [15e12, 9e10], 1 << 24, 126),
        kernel("starved", [1e9, 5e11], 132 * 128, 16),
        kernel("slow", [1e9, 1e11], 1 << 24, 16),
    ]);
    let found =
        explained(&Scratch::new().file("r.json", &result.to_string()), "r.json --filter mine/*");
    let verdicts = items(&found["rows"]).iter().map(|row| {
        json!([row["limiter"], row["occupancy"]["warps"], row["occupancy"]["capped_by"]])
    });
    assert_eq!(
        Value::from_iter(verdicts),
        json!([
            ["memory", 64.0, "the device"],
            ["compute", 16.0, "registers"],
            ["occupancy", 4.0, "the size of the launch"],
            ["unknown", 64.0, "the device"]
        ])
    );
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn inspect_predicts_a_step_for_a_card_that_is_not_there() {
    let scratch = Scratch::with_step("uint", "x *= y; y *= x;");
    let found = scratch.run("inspect mine.toml --target gfx600,sm_35,sm_90 --format json").json(0);
    let predictions = items(&found["rows"]).iter().map(|row| {
        json!([row["limiter"], row["predicted_ops_per_clock_per_cu"].as_f64().map(f64::round)])
    });
    assert_eq!(
        Value::from_iter(predictions),
        json!([["vector", 16.0], ["multiplier", 32.0], ["multiplier", 64.0]])
    );
    assert!(
        scratch
            .run("inspect mine.toml --target gfx600")
            .stdout
            .replace("\n ", "")
            .contains("and no measurement")
    );
}

#[test]
fn an_exported_suite_keeps_its_answers_under_another_name() {
    let scratch = Scratch::new();
    scratch.run("export int -o own").expect(0);
    let suite = std::fs::read_to_string(scratch.path("own/int.toml")).unwrap();
    let renamed = suite.replace("name = \"int\"", "name = \"ours\"").replace("\"int/", "\"ours/");
    let scratch = scratch.file("own/int.toml", &renamed);
    scratch.run("run own/int.toml --filter */m??24 --filter */m??32 --quick -o r.json").expect(0);
    let explained = explained(&scratch, "r.json");
    let mul24 = answer(&explained, "mul24");
    assert!(
        !items(&mul24["sentences"]).is_empty() && mul24["ids"].to_string().contains("ours/mul24"),
        "{mul24}"
    );
}
