//! `gpubench import`.

use crate::support::{ROOT, Scratch, items};
use serde_json::Value;
use std::path::{Path, PathBuf};

const LOG: &str = "me@box:~$ ./clpeak
Platform: NVIDIA CUDA
  Device: GeForce GTX 680
    Driver version  : 390.1 (Linux x64)
    Compute units   : 8
    Clock frequency : 1000 MHz

    Integer compute (GIOPS)
1 warning generated.
      int   : 500.00
      int2  : 512.00
      int4  : inf

    Integer char (8bit) compute (GIOPS)
      int8  : 9000.00

  Device: Cayman
    Compute units   : 24

    Single-precision compute (GFLOPS)
      float4 : 2000.00
";

#[test]
fn a_log_with_a_prompt_crlf_and_two_devices() {
    let scratch = Scratch::new().file("a.log", &LOG.replace('\n', "\r\n"));
    let ran = scratch.run("import a.log -o -");
    let results: Vec<Value> =
        ran.expect(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [kepler, cayman] = [0, 1].map(|index| &results[index]["benchmarks"][0]);
    assert_eq!((&results[0]["origin"], &kepler["verified"]), (&"clpeak".into(), &false.into()));
    assert_eq!(
        (&kepler["id"], &kepler["peak"]["ops_per_clock_per_cu"]),
        (&"int/mad32".into(), &32.0.into())
    );
    assert_eq!(
        (&cayman["metric"], &cayman["peak"]["ops_per_second"]),
        (&"ops_per_second".into(), &1e12.into())
    );
    assert!(ran.stderr.contains("lacks some vector widths"));
    scratch.run("import a.log -o one.json").refuses("one device");
    let checked = scratch.file("both.json", &ran.stdout).run("check both.json");
    assert!(checked.expect(0).stdout.contains("matches, imported, unverified"));
}

#[test]
fn clpeaks_json() {
    let key =
        r#""backend": "OpenCL", "platform": "NVIDIA CUDA", "device": "Tesla K20c", "driver": "1""#;
    let props = r#"[{"k": "Compute units", "v": "10"}, {"k": "Clock frequency", "v": "500 MHz"}]"#;
    let entry = r#""test": "double_precision_compute", "metric": "double2", "value": 640"#;
    let text =
        format!(r#"{{"devices": [{{{key}, "props": {props}}}], "entries": [{{{key}, {entry}}}]}}"#);
    let result = Scratch::new().file("a.json", &text).run("import a.json -o -").json(0);
    assert_eq!(result["benchmarks"][0]["peak"]["ops_per_clock_per_cu"], 64.0);
}

#[test]
fn other_files_are_refused() {
    for text in ["", "hello: world", "{\"a\": 1}", "Device: x\n"] {
        Scratch::new().file("a.log", text).run("import a.log").refuses("clpeak");
    }
}

/// Imports a log and checks that each device in it gives a result.
#[track_caller]
fn assert_imports(name: &str, text: &str) {
    let ran = Scratch::new().file("a.log", text).run("import a.log -o all/");
    assert_eq!(ran.code, 0, "{name}: {}", ran.stderr);
    assert_eq!(ran.stdout.lines().count(), text.matches("Device:").count().max(1), "{name}");
}

/// What `check` says of an imported log.
fn checked(text: &str) -> Value {
    let scratch = Scratch::new().file("a.log", text);
    scratch.run("import a.log -o r.json").expect(0);
    serde_json::from_str(&scratch.run("check r.json --format json").stdout).unwrap()
}

#[track_caller]
fn assert_row(checked: &Value, id: &str, measured: f64, expected: f64, verdict: &str) {
    let row = items(&checked["rows"]).iter().find(|row| row["id"] == id).unwrap();
    assert!((row["measured"].as_f64().unwrap() - measured).abs() < 0.05, "{row}");
    assert_eq!((&row["expected"], &row["verdict"]), (&expected.into(), &verdict.into()), "{row}");
    assert!(checked["results"][0]["common_factor"].is_null());
}

const AMD: &str = "AMD Accelerated Parallel Processing";

/// A made-up log. `rates` are multiply-adds per clock per compute unit, of float, double and int.
fn made_up_log(platform: &str, device: &str, units: u32, mhz: u32, rates: [f64; 3]) -> String {
    let [float, double, int] = rates.map(|rate| 2.0 * rate * f64::from(units * mhz) / 1e3);
    format!(
        "Platform: {platform}
  Device: {device}
    Compute units   : {units}
    Clock frequency : {mhz} MHz

    Single-precision compute (GFLOPS)
      float   : {float:.2}

    Double-precision compute (GFLOPS)
      double2 : {double:.2}

    Integer compute (GIOPS)
      int4    : {int:.2}
"
    )
}

#[test]
fn a_log_gives_the_same_figures_however_it_was_pasted() {
    let plain = made_up_log(AMD, "Tahiti", 32, 925, [64.0, 16.0, 12.8]);
    let each_line = |edit: fn(&str) -> String| plain.lines().map(edit).collect::<String>();
    let expected = checked(&plain);
    assert_row(&expected, "float/mad64", 16.0, 16.0, "matches");
    for (name, text) in [
        ("quoted", each_line(|line| format!("> {line}\n"))),
        ("coloured", each_line(|line| format!("\x1b[32m{line}\x1b[0m\n"))),
        ("not indented", each_line(|line| format!("{}\n", line.trim()))),
        ("decimal commas", plain.replace('.', ",")),
        ("numbered", plain.replace("Device:", "Device 0:")),
    ] {
        assert_eq!(checked(&text), expected, "{name}");
        assert_imports(name, &text);
    }
    assert_imports("two identical cards", &plain.repeat(2));
}

#[test]
fn made_up_kepler_and_gcn_logs_meet_their_tables() {
    let kepler = checked(&made_up_log("NVIDIA CUDA", "Tesla K20c", 13, 700, [150.0, 63.5, 31.8]));
    assert_row(&kepler, "float/mad32", 150.0, 192.0, "known-gap");
    assert_row(&kepler, "float/mad64", 63.5, 64.0, "matches");
    assert_row(&kepler, "int/mad32", 31.8, 32.0, "matches");
    // Only the clock tells Hawaii's FirePro from its Radeon.
    for (mhz, fp64) in [(930, 32.0), (1000, 8.0)] {
        let hawaii = checked(&made_up_log(AMD, "Hawaii", 44, mhz, [64.0, fp64, 21.3]));
        assert_row(&hawaii, "float/mad64", fp64, fp64, "matches");
    }
    let slow = checked(&made_up_log(AMD, "Tahiti", 32, 1000, [48.0, 12.0, 9.6]));
    assert_eq!(slow["results"][0]["common_factor"]["likely_causes"][0], "clock");
    // No clock and no count of CUs takes two thirds from one row and a quarter from the others.
    let uneven = checked(&made_up_log(AMD, "Tahiti", 32, 1000, [21.0, 12.0, 9.6]));
    assert!(uneven["results"][0]["common_factor"].is_null());
}

/// Other people's logs lie beside the checkout, and are no part of the project.
fn shared_logs() -> PathBuf {
    Path::new(ROOT).join("../shared/clpeak-logs")
}

fn read_log(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}

#[test]
#[ignore = "it reads ../shared, and `scripts/test` runs it where that folder exists"]
fn every_shared_log_imports() {
    let entries = |folder: &Path| {
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    let logs: Vec<PathBuf> =
        entries(&shared_logs()).flat_map(|platform| entries(&platform)).collect();
    assert!(logs.len() > 50);
    for log in logs {
        assert_imports(&log.display().to_string(), &read_log(&log));
    }
}

#[test]
#[ignore = "it reads ../shared, and `scripts/test` runs it where that folder exists"]
fn the_shared_kepler_and_gcn_logs_meet_their_tables() {
    let check = |log: &str| checked(&read_log(&shared_logs().join(log)));
    let amd = |log: &str| check(&format!("AMD_Accelerated_Parallel_Processing/{log}"));
    let kepler = check("NVIDIA_CUDA/Tesla_K40c.log");
    assert_row(&kepler, "float/mad64", 63.9, 64.0, "matches");
    assert_row(&kepler, "int/mad32", 32.0, 32.0, "matches");
    assert_row(&kepler, "float/mad32", 156.4, 192.0, "known-gap");
    assert_row(&amd("AMD_Hawaii_W8100.log"), "float/mad64", 31.6, 32.0, "matches");
    assert_row(&amd("R9_390.log"), "float/mad64", 8.0, 8.0, "matches");
    assert_eq!(amd("Tahiti.log")["results"][0]["common_factor"]["likely_causes"][0], "clock");
}

#[test]
fn a_log_can_come_through_a_pipe() {
    let piped = ["sh", "-c", r#"cat log | "$0" "$@""#];
    let one_device = LOG.split("  Device: Cayman").next().unwrap();
    let scratch = Scratch::new().file("log", one_device).through(&piped);
    scratch.run("import /dev/stdin -o new.json").expect(0);
    assert!(scratch.path("new.json").exists());
}

#[test]
fn a_figure_over_the_ceiling_is_suspect_until_the_clock_is_given() {
    let scratch =
        Scratch::new().file("a.log", &made_up_log(AMD, "Tahiti", 32, 300, [190.0, 47.0, 38.0]));
    let row = |options: &str| {
        scratch.run(&format!("import a.log -o -{options}")).json(0)["benchmarks"][0].take()
    };
    crate::support::assert_status(&row(""), "suspect", "the clock of 300 MHz is too low");
    assert_eq!(row(" --clock-mhz 925")["status"], "ok");
}

#[test]
fn a_run_with_a_count_that_is_neither_believed_nor_measured_is_suspect() {
    // So many groups at once show no step.
    let scratch = Scratch::new().gtx_770().layer("UINT_1002", "1536").layer("ULONG_1004", "32");
    let run = |options: &str| {
        scratch.run(&format!("run launch --filter */queued --quick -o -{options}")).result()
    };
    let doubted = run("");
    assert!(
        doubted["device"]["compute_units"].is_null()
            && doubted["benchmarks"][0]["status"] == "suspect"
    );
    crate::support::assert_ok(&run(" --compute-units 8")["benchmarks"][0]);
}

#[test]
#[ignore = "it reads ../shared, and `scripts/test` runs it where that folder exists"]
fn the_shared_cases_give_their_right_figures() {
    let gtx_1080 = &[("float/mad32", 9262.55), ("memory/global_read", 236.81)][..];
    let rtx_5060 =
        &[("float/mad32", 20837.46), ("float/mad64", 332.48), ("memory/global_read", 424.42)][..];
    for (name, expected) in [
        ("backends-merged.log", &[("float/mad32", 451.13), ("memory/global_read", 35.17)][..]),
        (
            "annotated-heading.log",
            &[
                ("float/mad32", 3495.13),
                ("float/mad64", 1427.69),
                ("int/mad32", 715.75),
                ("memory/global_read", 218.45),
            ],
        ),
        (
            "scaled-units.log",
            &[
                ("float/mad32", 20800.0),
                ("float/mad64", 332.0),
                ("int/mad32", 10500.0),
                ("memory/global_read", 424.0),
            ],
        ),
        ("unit-heading.log", rtx_5060),
        ("json-v3.json", rtx_5060),
        ("pasted-no-break.log", gtx_1080),
        ("pasted-quoted.log", gtx_1080),
        ("pasted-timestamps.log", gtx_1080),
        ("pasted-srun.log", gtx_1080),
    ] {
        let result =
            Scratch::new().run(&format!("import $ROOT/../shared/cases/import/{name} -o -")).json(0);
        let found = items(&result["benchmarks"]).iter().map(|row| {
            let rate = row["peak"]["ops_per_second"]
                .as_f64()
                .map(|rate| 2.0 * rate)
                .or(row["peak"]["bytes_per_second"].as_f64());
            (row["id"].as_str().unwrap(), (rate.unwrap() / 1e7).round() / 100.0)
        });
        assert_eq!(Vec::from_iter(found), expected, "{name}");
        assert!(
            result["device"]["chip"].is_string() && result["device"]["clock_mhz"].is_number(),
            "{name}"
        );
    }
}
