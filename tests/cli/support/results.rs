//! Results that are written here, and a frozen copy of one of our own, with most of its points left out.

use super::{ROOT, Scratch};
use serde_json::{Value, json};
use std::path::Path;

/// A result whose `int/mul32` does `work` per clock at `mhz`, with 0.3% of noise in its samples.
pub fn result(name: &str, work: f64, mhz: f64) -> Value {
    let samples: Vec<Value> = (0..9)
        .map(|step| json!({ "seconds": 1.0 + 0.0007 * f64::from(step), "clock_mhz": mhz }))
        .collect();
    let peak = json!({ "ops_per_clock_per_cu": work, "ops_per_second": work * mhz * 8e6, "clock_mhz": mhz,
                       "clock_source": "measured", "samples": samples });
    json!({ "format": "gpubench-result", "format_version": 1, "origin": "run", "complete": true,
            "device": { "name": name, "compute_units": 8, "unit": "SM" },
            "benchmarks": [{ "id": "int/mul32", "status": "ok", "verified": true, "kernel_hash": "aa",
                             "metric": "ops_per_clock_per_cu", "peak": peak }] })
}

pub fn card(work: f64, mhz: f64) -> Value {
    result("GeForce GTX 770", work, mhz)
}

pub fn with(results: &[Value]) -> Scratch {
    let scratch = Scratch::new().env("OCL_ICD_VENDORS", "/nonexistent");
    results.iter().enumerate().fold(scratch, |scratch, (index, result)| {
        scratch.file(&format!("r/{index:02}.json"), &result.to_string())
    })
}

pub fn edited(mut result: Value, key: &str, value: Value) -> Value {
    result["benchmarks"][0][key] = value;
    result
}

pub fn read(path: &Path) -> Value {
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

pub fn h100() -> Value {
    read(&Path::new(ROOT).join("tests/fixtures/v1/h100.json"))
}
