//! `gpubench report`. This needs Chromium and Playwright, which `scripts/test` installs.

use crate::support::{ROOT, Scratch, take_turn};
use std::process::Command;

const HOSTILE: &str = "<b>%{x}</b></script><!--<img src=x onerror=alert(1)>";

/// Made-up logs in clpeak's layout.
fn import(
    scratch: Scratch,
    file: &str,
    platform: &str,
    name: &str,
    units: u32,
    giops: f64,
) -> Scratch {
    let log = format!(
        "Platform: {platform}\n  Device: {name}\n    Compute units : {units}\n    Clock frequency : 1000 MHz\n\n    \
         Integer compute (GIOPS)\n      int : {giops}\n"
    );
    let scratch = scratch.file("a.log", &log);
    scratch.run(&format!("import a.log -o {file}")).expect(0);
    scratch
}

#[test]
fn the_page_works_offline_in_a_browser() {
    let scratch = import(
        Scratch::new(),
        "tahiti.json",
        "AMD Accelerated Parallel Processing",
        "Tahiti",
        32,
        720.0,
    );
    let scratch = import(scratch, "odd.json", "NVIDIA CUDA", HOSTILE, 15, 960.6);
    scratch.run("report $ROOT/results/h100.json $ROOT/results/zen3-pocl.json tahiti.json odd.json -o r.html").expect(0);
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    assert!(!page.contains("<img src=x") && !page.contains(ROOT));

    let _turn = take_turn();
    let browsed = Command::new("python3")
        .arg(format!("{ROOT}/tests/browser/report.py"))
        .args([scratch.path("r.html").to_str().unwrap(), HOSTILE])
        .env("PYTHONPATH", format!("{ROOT}/.tools/python"))
        .output()
        .unwrap();
    assert!(browsed.status.success(), "{}", String::from_utf8_lossy(&browsed.stderr));
}

#[test]
fn a_result_is_not_overwritten_and_a_broken_one_is_named() {
    let scratch = import(Scratch::new(), "a.json", "NVIDIA CUDA", "Tesla K40c", 15, 960.0)
        .file("b.json", "{");
    scratch.run("report $ROOT/results/h100.json -o a.json").refuses("would be lost");
    scratch.run("report a.json b.json -o r.html").refuses("b.json");
    assert!(std::fs::read_to_string(scratch.path("r.html")).unwrap().contains("Tesla K40c"));
}
