//! `gpubench report`. This needs Chromium and Playwright, which `scripts/test` installs.

use crate::support::results::{card, h100, with};
use crate::support::{ROOT, Scratch, share_turn};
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

/// Writes the report of `results`, and runs a test of `tests/browser/report.py` on it.
#[track_caller]
fn browse(scratch: &Scratch, results: &str, test: &[&str]) {
    scratch.run(&format!("report {results} -o r.html")).expect(0);
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    assert!(!page.contains("<img src=x") && !page.contains(ROOT));
    let _turn = share_turn();
    let browsed = Command::new("python3")
        .args(["-B", &format!("{ROOT}/tests/browser/report.py")])
        .args(test)
        .current_dir(scratch.path(""))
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
fn browse_two_cards(test: &[&str]) {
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
    let scratch = with(&[fast, slow]);
    browse(&scratch, "r", test);
}

#[test]
fn sixty_cards_are_all_ranked_under_names_that_differ() {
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
    browse(&imported(&String::from_iter(each)), "$ROOT/results/h100.json logs", &["many_cards"]);
}

#[test]
fn no_bar_covers_another_and_no_title_its_axis() {
    // Two known gaps with rows between them, and a suite of one row.
    let kept = "int/add int/add64 int/xor int/shift int/compare int/mul32 memory/barrier";
    let mut result = h100();
    rows(&mut result).retain(|row| kept.split(' ').any(|id| row["id"] == id));
    browse(&with(&[result]), "r", &["nothing_covered"]);
}

#[test]
fn rival_methods_are_at_one_size_that_follows_the_cards_shown() {
    browse_two_cards(&["one_size"]);
}

#[test]
fn the_evidence_is_that_of_the_figure_shown() {
    browse_two_cards(&["own_evidence", "r/00.json"]);
}

#[test]
fn a_curve_has_the_tables_figure_or_says_why_not() {
    browse_two_cards(&["table_and_curve"]);
}

#[test]
fn back_and_reload_keep_controls_and_charts_together() {
    browse_two_cards(&["back_and_reload"]);
}

#[test]
fn imported_logs_leave_no_empty_part_and_are_marked_everywhere() {
    browse(&two_logs("Tesla K40c"), "logs", &["only_imported"]);
}

#[test]
fn users_text_stays_text_in_the_page_the_fragment_and_the_saved_files() {
    browse(&two_logs(HOSTILE), "logs", &["text_stays_text", HOSTILE]);
}

#[test]
fn a_fleet_is_one_card_with_its_odd_member() {
    let members =
        Vec::from_iter((0..14).map(|index| card(if index == 5 { 24.0 } else { 32.0 }, 1000.0)));
    browse(&with(&members), "r", &["fleet"]);
}

#[test]
fn all_that_is_measured_is_drawn_on_any_screen() {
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
    browse(&with(&[result]), "r", &["everything_drawn"]);
}

#[test]
fn twelve_full_results_make_at_most_8_megabytes() {
    let scratch = with(&vec![h100(); 12]);
    scratch.run("report r --each -o r.html").expect(0);
    let page = std::fs::read_to_string(scratch.path("r.html")).unwrap();
    assert!(page.len() <= 8_000_000 && page.contains("H100 80GB HBM3, 11"), "{}", page.len());
}

#[test]
fn a_result_is_not_overwritten_and_a_broken_one_is_named() {
    let scratch = with(&[card(32.0, 1000.0)]).file("b.json", "{");
    scratch.run("report $ROOT/results/h100.json -o r/00.json").refuses("would be lost");
    scratch.run("report r b.json -o r.html").refuses("b.json");
    assert!(std::fs::read_to_string(scratch.path("r.html")).unwrap().contains("GTX 770"));
}
