//! `gpubench show` and `gpubench table`.

use crate::support::{Scratch, items};
use serde_json::json;

const H100: &str = "show $V1/h100.json";

#[test]
fn a_stored_result_is_shown_as_its_run_printed_it() {
    let scratch = Scratch::new();
    let ran = scratch.run("run int launch --filter int/xor --filter */queued --quick -o r.json");
    let shown = scratch.run("show r.json");
    assert_eq!(ran.expect(0).stdout, format!("{}\nResult: r.json\n", shown.expect(0).stdout));
}

#[test]
fn a_post_begins_with_the_card_the_driver_and_the_version() {
    for (format, start) in [("markdown", ""), ("bbcode", "[code]\n")] {
        let ran = Scratch::new().run(&format!("{H100} --filter int/mad24 --format {format}"));
        let (head, rows) = ran.expect(0).stdout.split_once("benchmark").unwrap();
        assert!(
            head.starts_with(start)
                && ["H100", "NVIDIA CUDA 5", "gpubench 0."].iter().all(|word| head.contains(word)),
            "{head}"
        );
        assert!(rows.contains("int/mad24") && !rows.contains("int/mul24"));
    }
}

#[test]
fn a_label_cannot_end_a_posts_code_block() {
    let mut result = crate::support::results::card(32.0, 1000.0);
    result["device"]["name"] = "[/CODE][url=x]".into();
    let ran = Scratch::new().file("r.json", &result.to_string()).run("show r.json --format bbcode");
    assert_eq!(ran.expect(0).stdout.to_lowercase().matches("[/code]").count(), 1, "{}", ran.stdout);
}

#[test]
fn the_summary_fits_a_screen_and_names_what_is_not_ok() {
    let mut result = crate::support::results::h100();
    (result["benchmarks"][3]["status"], result["benchmarks"][3]["reason"]) =
        ("suspect".into(), "it was disturbed".into());
    let ran = Scratch::new().file("r.json", &result.to_string()).run("show r.json --summary");
    assert!(
        ran.expect(0).stdout.lines().count() <= 30
            && ran.stdout.contains("suspect: it was disturbed"),
        "{}",
        ran.stdout
    );
}

#[test]
fn csv_has_each_share_as_a_plain_number_and_points_on_request() {
    let csv = Scratch::new().run(&format!("{H100} --filter int/mul32 --format csv")).stdout;
    let (titles, cells) = csv.trim_end().split_once('\n').unwrap();
    let (_, ratio) = titles
        .split(',')
        .zip(cells.split(','))
        .find(|(title, _)| *title == "ratio_to_baseline")
        .unwrap();
    assert!((ratio.parse::<f64>().unwrap() - 0.5).abs() < 0.01, "{csv}");
    assert!(
        Scratch::new()
            .run(&format!("{H100} --filter int/mul32 --points --format csv"))
            .stdout
            .lines()
            .count()
            > 90
    );
}

#[test]
fn a_card_is_found_by_the_name_that_people_type() {
    for (name, architecture, row, rate) in [
        ("gtx␣680", "kepler", "fp64_fma", 8.0),
        ("GeForce GTX680", "kepler", "int32_mul", 32.0),
        ("HD␣7970", "gcn1", "int24_mad", 64.0),
        ("Tahiti", "gcn1", "fp64_fma", 16.0),
        ("sm_35", "kepler", "fp64_fma", 64.0),
    ] {
        let card = Scratch::new().run(&format!("table {name} --format json")).json(0);
        let found = items(&card["rows"]).iter().find(|rate| rate["row"] == row).unwrap();
        assert_eq!(
            (&card["architecture"], &found["per_clock_per_cu"]),
            (&architecture.into(), &rate.into()),
            "{name}"
        );
        assert!(found["source"].is_string() && found["per_second"].is_number(), "{name}");
    }
    let kepler = Scratch::new().run("table gtx 680 --format json").json(0);
    assert!(
        items(&kepler["disputes"]).iter().any(|dispute| dispute["row"] == "int32_add"
            && dispute["editions"]["cuda-4.2"] == json!(168.0))
    );
    Scratch::new().run("table titan").refuses("GeForce GTX Titan Black");
    Scratch::new().run("table nonsense").refuses("is no product");
}
