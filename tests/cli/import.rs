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

/// Other people's logs lie beside the checkout in CI, and are no part of the project.
fn shared_logs() -> Option<PathBuf> {
    let folder = Path::new(ROOT).join("../shared/clpeak-logs");
    if !folder.exists() {
        eprintln!("skipped: there is no {}", folder.display());
    }
    folder.exists().then_some(folder)
}

#[test]
fn every_shared_log_imports() {
    let Some(folder) = shared_logs() else { return };
    let entries = |folder: &Path| {
        std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
    };
    let logs: Vec<PathBuf> = entries(&folder).flat_map(|platform| entries(&platform)).collect();
    assert!(logs.len() > 50);
    for log in logs {
        let text = String::from_utf8_lossy(&std::fs::read(&log).unwrap()).into_owned();
        let ran = Scratch::new().file("a.log", &text).run("import a.log -o all/");
        assert_eq!(ran.code, 0, "{}: {}", log.display(), ran.stderr);
        assert_eq!(
            ran.stdout.lines().count(),
            text.matches("Device:").count().max(1),
            "{}",
            log.display()
        );
    }
}

#[test]
fn the_shared_kepler_and_gcn_logs_meet_their_tables() {
    if shared_logs().is_none() {
        return;
    }
    let check = |log: &str| {
        let scratch = Scratch::new();
        scratch.run(&format!("import $ROOT/../shared/clpeak-logs/{log}.log -o r.json")).expect(0);
        serde_json::from_str::<Value>(&scratch.run("check r.json --format json").stdout).unwrap()
    };
    let amd = "AMD_Accelerated_Parallel_Processing";
    for (log, id, measured, expected, verdict) in [
        ("NVIDIA_CUDA/Tesla_K40c".to_owned(), "float/mad64", 63.9, 64.0, "matches"),
        ("NVIDIA_CUDA/Tesla_K40c".to_owned(), "int/mad32", 32.0, 32.0, "matches"),
        ("NVIDIA_CUDA/Tesla_K40c".to_owned(), "float/mad32", 156.4, 192.0, "known-gap"),
        (format!("{amd}/AMD_Hawaii_W8100"), "float/mad64", 31.6, 32.0, "matches"),
        (format!("{amd}/R9_390"), "float/mad64", 8.0, 8.0, "matches"),
    ] {
        let checked = check(&log);
        let row = items(&checked["rows"]).iter().find(|row| row["id"] == id).unwrap();
        assert!((row["measured"].as_f64().unwrap() - measured).abs() < 0.05, "{row}");
        assert_eq!(
            (&row["expected"], &row["verdict"]),
            (&expected.into(), &verdict.into()),
            "{log}"
        );
        assert!(checked["results"][0]["common_factor"].is_null());
    }
    assert_eq!(
        check(&format!("{amd}/Tahiti"))["results"][0]["common_factor"]["likely_causes"][0],
        "clock"
    );
}

#[test]
fn a_log_can_come_through_a_pipe() {
    let piped = ["sh", "-c", r#"cat log | "$0" "$@""#];
    let one_device = LOG.split("  Device: Cayman").next().unwrap();
    let scratch = Scratch::new().file("log", one_device).through(&piped);
    scratch.run("import /dev/stdin -o new.json").expect(0);
    assert!(scratch.path("new.json").exists());
}
