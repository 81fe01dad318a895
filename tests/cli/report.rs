//! `gpubench report`. This needs Chromium and Playwright, which `scripts/test` installs.

use crate::support::results::{card, h100, with};
use crate::support::{ROOT, Scratch};
use serde_json::{Value, json};
use std::process::Command;

const HOSTILE: &str = "=1+<a href=x>%{x}</a>&quot;\"</script><!--<img src=x onerror=alert(1)>";

/// A made-up device in clpeak's layout.
fn log(platform: &str, name: &str, units: u32, rate: f64) -> String {
    format!(
        "Platform: {platform}\n  Device: {name}\n    Compute units : {units}\n    Clock frequency : 1000 MHz\n\n    \
         Single-precision compute (GFLOPS)\n      float : {}\n\n    Integer compute (GIOPS)\n      int : {rate}\n\n",
        4.0 * rate
    )
}

fn imported(logs: &str) -> Scratch {
    let scratch = Scratch::new().file("a.log", logs);
    scratch.run("import a.log -o logs/").expect(0);
    scratch
}

fn two_logs(second_name: &str) -> Scratch {
    imported(
        &(log("AMD Accelerated Parallel Processing", "Tahiti", 32, 720.0)
            + &log("NVIDIA CUDA", second_name, 15, 960.6)),
    )
}

/// Writes the report of `results`.
#[track_caller]
fn with_report(scratch: Scratch, results: &str) -> Scratch {
    scratch.run(&format!("report {results} -o r.html")).expect(0);
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    assert!(!page.contains("<img src=x") && !page.contains(ROOT));
    scratch
}

/// Each case is a function of `tests/browser/report.py`, the folder that it works in, and its arguments.
#[test]
fn the_page_works_in_a_browser() {
    let (sixty, few_rows, two) = (sixty_cards(), few_rows(), two_cards());
    let (imported, hostile) =
        (with_report(two_logs("Tesla K40c"), "logs"), with_report(two_logs(HOSTILE), "logs"));
    let (fleet, everything) = (fleet(), everything());
    let (joined, clockless, twenty) = (runs_of_one_card(), clockless(), twenty_members());
    let (quick, tied) = (quick(), tied());
    let cases = json!([
        ["many_cards", sixty.path("")],
        ["nothing_covered", few_rows.path("")],
        ["one_size", two.path("")],
        ["own_evidence", two.path(""), "r/00.json"],
        ["table_and_curve", two.path("")],
        ["back_and_reload", two.path("")],
        ["only_imported", imported.path("")],
        ["text_stays_text", hostile.path(""), HOSTILE],
        ["fleet", fleet.path("")],
        ["everything_drawn", everything.path("")],
        ["first_screen", two.path("")],
        ["instruction_table", two.path("")],
        ["link_opens_on_its_section", two.path("")],
        ["back_returns_to_the_answer", two.path("")],
        ["the_bar_does_not_move_the_page", two.path("")],
        ["each_search_is_a_step", sixty.path("")],
        ["a_ranking_that_none_has", sixty.path("")],
        ["runs_of_one_card", joined.path("")],
        ["every_kernel_is_accounted_for", joined.path("")],
        ["wrong_tunings_are_listed", joined.path("")],
        ["soaks", joined.path("")],
        ["cards_with_no_clock", clockless.path("")],
        ["two_odd_members", twenty.path("")],
        ["cache_marker", everything.path("")],
        ["quick_atomics", quick.path("")],
        ["equal_figures_share_a_place", tied.path("")],
        ["narrow_with_a_long_label", tied.path("")],
    ]);
    let browsed = Command::new("python3")
        .args(["-B", &format!("{ROOT}/tests/browser/report.py"), &cases.to_string()])
        .env("PYTHONPATH", format!("{ROOT}/.tools/python"))
        .output()
        .unwrap();
    assert!(browsed.status.success(), "{}", String::from_utf8_lossy(&browsed.stderr));
}

fn rows(result: &mut Value) -> &mut Vec<Value> {
    result["benchmarks"].as_array_mut().unwrap()
}

fn row<'a>(result: &'a mut Value, id: &str) -> &'a mut Value {
    rows(result).iter_mut().find(|row| row["id"] == id).unwrap()
}

/// The H100, and a card that was too slow for the large sizes, by another margin in each method.
fn two_cards() -> Scratch {
    let (mut fast, mut slow) = (h100(), h100());
    let peak = &mut row(&mut fast, "int/mul32")["peak"]["ops_per_clock_per_cu"];
    *peak = json!(peak.as_f64().unwrap() / 1.2);
    slow["device"]["compute_units"] = 8.into();
    for (id, largest) in [
        ("sort/bitonic_simple", 1 << 16),
        ("sort/bitonic_tuned", 1 << 18),
        ("binning/global_sort", 1 << 16),
    ] {
        let row = row(&mut slow, id);
        let points = row["points"].as_array_mut().unwrap();
        points.retain(|point| point["params"]["size"].as_i64() <= Some(largest));
        let is_peak =
            |point: &&Value| point["params"]["size"] == largest && point["params"]["key_bits"] != 4;
        row["peak"] = points.iter().find(is_peak).unwrap().clone();
    }
    with_report(with(&[fast, slow]), "r")
}

fn sixty_cards() -> Scratch {
    let each = (0..60).map(|number| {
        let (platform, maker) =
            [("AMD Accelerated Parallel Processing", "Radeon"), ("NVIDIA CUDA", "Quadro")]
                [number % 2];
        log(
            platform,
            &format!("{maker} with a long name and the number {number}"),
            1000,
            300.0 * (number + 1) as f64,
        )
    });
    with_report(imported(&String::from_iter(each)), "$V1/h100.json logs")
}

fn few_rows() -> Scratch {
    // Two known gaps with rows between them, and a suite of one row.
    let kept = "int/add int/add64 int/xor int/shift int/compare int/mul32 memory/barrier";
    let mut result = h100();
    rows(&mut result).retain(|row| kept.split(' ').any(|id| row["id"] == id));
    with_report(with(&[result]), "r")
}

fn fleet() -> Scratch {
    let members =
        Vec::from_iter((0..14).map(|index| card(if index == 5 { 24.0 } else { 32.0 }, 1000.0)));
    with_report(with(&members), "r")
}

fn everything() -> Scratch {
    let mut result = h100();
    result["energy"] = json!({ "idle_watts": 120, "method": "made up" });
    let soaked = row(&mut result, "float/fma32");
    soaked["peak"]["watts"] = 490.into();
    soaked["soak"] = json!({ "burst": 33e12, "sustained": 30e12, "launches": 9, "checked_launches": 9, "intervals": [
        { "end_seconds": 1, "figure": 33e12, "watts": 600 }, { "end_seconds": 2, "figure": 30e12, "watts": 700, "throttling": "power-cap" }] });
    let peak = json!({ "params": { "rows": 4 }, "seconds": 1e-3, "ops_per_second": 2e12, "bytes_per_second": 2e12 });
    rows(&mut result).push(json!({
        "id": "mine/blur", "status": "ok", "verified": true, "metric": "seconds", "tuned": { "defines": ["rows"] }, "peak": peak,
        "points": [{ "params": { "rows": 1 }, "seconds": 2e-3 }, peak, { "params": { "rows": 8 }, "reason": "wrong output" }],
    }));
    with_report(with(&[result]), "r")
}

/// A full run, a run of a user's kernels, and a soak.
fn runs_of_one_card() -> Scratch {
    let (mut own, mut soak) = (h100(), h100());
    let kernel = |name: &str, peak: Value| json!({ "id": format!("mine/{name}"), "status": "ok", "verified": true, "metric": "seconds", "tuned": { "defines": ["rows"] }, "peak": peak });
    let tuning = |rows: u32| match rows {
        243.. => json!({ "params": { "rows": rows }, "reason": format!("wrong output at {rows}") }),
        _ => {
            json!({ "params": { "rows": rows }, "seconds": 1e-3 * f64::from(rows), "ops_per_second": 2e12, "bytes_per_second": 2e12 })
        }
    };
    let mut blur = kernel("blur", tuning(1));
    blur["points"] = (1..=245).map(tuning).collect();
    let intervals = |figure: f64| json!([{ "end_seconds": 1, "figure": figure }, { "end_seconds": 2, "figure": figure }]);
    blur["soak"] = json!({ "burst": 1e-3, "sustained": 1.25e-3, "launches": 8, "checked_launches": 8, "intervals": intervals(1.25e-3) });
    let mut step = row(&mut own, "int/xor").clone();
    step["id"] = "mine/step".into();
    let bytes_only = |name| kernel(name, json!({ "seconds": 1e-3, "bytes_per_second": 1e12 }));
    own["benchmarks"] = json!([blur, bytes_only("copy"), bytes_only("fill"), step]);
    rows(&mut soak).retain(|row| row["id"] == "float/fma32");
    soak["energy"] = json!({ "idle_watts": 120, "method": "made up" });
    rows(&mut soak)[0]["peak"]["watts"] = 490.into();
    rows(&mut soak)[0]["soak"] = json!({ "burst": 32e12, "sustained": 28.8e12, "launches": 10, "checked_launches": 5, "intervals": intervals(28.8e12) });
    with_report(with(&[h100(), own, soak]), "r")
}

fn clockless() -> Scratch {
    let each = ["Tahiti", "Hawaii", "Fiji", "Tonga"].map(|name| {
        let text = log("AMD Accelerated Parallel Processing", name, 32, 500.0);
        if name == "Tahiti" { text } else { text.replace("    Clock frequency : 1000 MHz\n", "") }
    });
    with_report(imported(&each.concat()), "logs")
}

fn twenty_members() -> Scratch {
    let member = |index| card(if [3, 17].contains(&index) { 24.0 } else { 32.0 }, 1000.0);
    with_report(with(&Vec::from_iter((0..20).map(member))), "r")
}

/// As in a quick run, the atomics have only their peaks.
fn quick() -> Scratch {
    let mut result = h100();
    for row in rows(&mut result)
        .iter_mut()
        .filter(|row| row["id"].as_str().unwrap().starts_with("atomics/"))
    {
        row["points"] = json!([row["peak"]]);
    }
    with_report(with(&[result]), "r")
}

fn tied() -> Scratch {
    let labelled = |label: String, rate: f64| {
        let mut result = h100();
        result["label"] = label.into();
        row(&mut result, "float/mad32")["peak"]["ops_per_clock_per_cu"] = rate.into();
        result
    };
    with_report(
        with(&[
            labelled("a rack with a long name ".repeat(6)[..130].into(), 127.31),
            labelled("b".into(), 127.34),
        ]),
        "r",
    )
}

#[test]
fn a_report_is_not_written_under_the_name_of_a_picture() {
    let scratch = Scratch::new();
    scratch.run("report h100 -o r.png").refuses("ends in .html");
    assert!(!scratch.path("r.png").exists());
}

/// No other test reads `results/`, so publishing a result changes no test.
#[test]
fn the_published_results_open_and_twelve_of_them_make_a_page_of_at_most_8_megabytes() {
    let scratch = Scratch::new();
    for command in ["show", "explain", "compare"] {
        scratch.run(&format!("{command} $ROOT/results")).expect(0);
    }
    let twelve = ["$ROOT/results/h100.json"; 12].join(" ");
    scratch.run(&format!("report {twelve} --each -o r.html")).expect(0);
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    assert!(page.len() <= 8_000_000 && page.contains("H100 80GB HBM3, #12"), "{}", page.len());
}

#[test]
fn a_result_is_not_overwritten_and_a_broken_one_is_named() {
    let scratch = with(&[card(32.0, 1000.0)]).file("b.json", "{");
    scratch.run("report $V1/h100.json -o r/00.json").refuses("would be lost");
    scratch.run("report r b.json -o r.html").refuses("b.json");
    assert!(std::fs::read_to_string(scratch.path("r.html")).unwrap().contains("GTX 770"));
}
