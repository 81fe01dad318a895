//! Arguments, output and exit codes.

use crate::support::{Scratch, items};

const ONE_ROW: &str = "run suites/int.toml --filter int/add --quick";

#[test]
fn a_run_prints_a_table_and_never_overwrites_a_result() {
    let scratch = Scratch::new();
    for _ in 0..2 {
        let ran = scratch.run(ONE_ROW);
        assert!(ran.expect(0).stderr.contains("built-in suite"));
        assert!(
            ran.stdout.lines().all(|line| line.chars().count() <= 100 && !line.contains('\x1b'))
        );
        let path = ran.stdout.lines().last().unwrap().strip_prefix("Result: ").unwrap();
        let text = std::fs::read_to_string(scratch.path(path)).unwrap();
        assert!(
            text.contains("\"complete\": true")
                && !text.contains(scratch.path("").to_str().unwrap())
        );
    }
    assert_eq!(std::fs::read_dir(scratch.path("results")).unwrap().count(), 2);
}

#[test]
fn overrides_and_the_label_reach_the_result() {
    let options = "--clock-mhz 9000 --compute-units 1 --ilp 2 --label before -o -";
    let result = Scratch::new().run(&format!("{ONE_ROW} {options}")).result();
    let peak = &result["benchmarks"][0]["peak"];
    assert_eq!(
        (&result["label"], &result["device"]["compute_units"]),
        (&"before".into(), &1.into())
    );
    assert_eq!((&peak["clock_source"], &peak["params"]["ilp"]), (&"override".into(), &2.into()));
    let [per_second, per_clock] =
        ["ops_per_second", "ops_per_clock_per_cu"].map(|key| peak[key].as_f64().unwrap());
    assert!((per_second / per_clock / 9e9 - 1.0).abs() < 1e-5);
}

#[test]
fn a_dry_run_launches_and_writes_nothing() {
    let scratch = Scratch::new().layer("NO_LAUNCHES", "1");
    assert_eq!(items(&scratch.run("run int --dry-run --format json").json(0)["rows"]).len(), 37);
    assert!(!scratch.path("results").exists());
}

#[test]
fn devices_and_benchmarks_are_listed_in_each_format() {
    let scratch = Scratch::new();
    assert!(scratch.run("devices --format json").json(0)[0]["compute_units"].is_number());
    assert_eq!(scratch.run("list float --format json").json(0)["rows"][0]["id"], "float/add32");
    for (format, line) in
        [("table", "int/add "), ("markdown", "| int/add | uint |"), ("csv", "int/add,uint,")]
    {
        assert!(scratch.run(&format!("list --format {format}")).expect(0).stdout.contains(line));
    }
}

#[test]
fn bad_usage_is_refused_with_advice() {
    let scratch =
        Scratch::with_benchmark("type = 'uint'\nstepp = 'x++;'").layer("TEXT_102B", "Rocket 9");
    for (arguments, words) in [
        ("run mine.toml", "mine.toml:5:"),
        ("run flaot", "did you mean `float`"),
        ("run int int", "two suites"),
        ("run int --filter mul24", "`int/mul24`"),
        ("run int --device 99", "none of these"),
        ("run int --device rokcet", "did you mean `Rocket`"),
        ("run sort --problem sise=9", "did you mean `size`"),
        ("run int --warps 0", "--warps"),
        ("run int --clock-mhz nan", "--clock-mhz"),
        ("run int -o missing/result.json", "no folder missing"),
    ] {
        scratch.run(arguments).refuses(words);
    }
}

#[test]
fn several_devices_need_a_folder() {
    let scratch = Scratch::new().env("POCL_DEVICES", "pthread pthread");
    scratch.run(&format!("{ONE_ROW} --device all -o one.json")).refuses("one device");
    scratch.run(&format!("{ONE_ROW} --device all -o all/")).expect(0);
    assert_eq!(std::fs::read_dir(scratch.path("all")).unwrap().count(), 2);
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    for arguments in
        ["completions bash", "completions zsh", "completions fish", "completions powershell", "man"]
    {
        let text = Scratch::new().run(arguments).expect(0).stdout.replace("\\-", "-");
        assert!(
            text.contains("fail-on-regression") && text.contains("max-launch-ms"),
            "{arguments}"
        );
        assert!(!text.contains("internal-worker"), "{arguments}");
    }
}
