//! Logs as people paste them. The figures are made up, and no two are alike.

use super::counterparts::TESTS;
use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

/// A device's name, a benchmark's id, a width and a figure in hundredths.
type LoggedFigure = (String, &'static str, u32, i64);

fn figures(text: &str) -> BTreeSet<LoggedFigure> {
    let log = read(&TextFile::new("a.log", text)).unwrap_or_default();
    let each =
        log.devices.iter().flat_map(|device| device.readings.iter().map(move |one| (device, one)));
    each.map(|(device, one)| {
        (
            device.reported.device_name.clone(),
            TESTS[one.test].id,
            one.width,
            (one.value * 100.0).round() as i64,
        )
    })
    .collect()
}

/// Such as "A float/mad32 4 12.5".
#[track_caller]
fn assert_reads(text: &str, expected: &[&str], passed_over: &str) {
    let shown = |(device, id, width, value): LoggedFigure| {
        format!("{device} {id} {width} {}", value as f64 / 100.0)
    };
    assert_eq!(Vec::from_iter(figures(text).into_iter().map(shown)), expected, "{text}");
    let omissions = read(&TextFile::new("a.log", text)).unwrap().omissions().unwrap_or_default();
    assert!(
        omissions.contains(passed_over) && omissions.is_empty() == passed_over.is_empty(),
        "{omissions}"
    );
}

const START: &str =
    "Device: A\nCompute units : 4\n\nSingle-precision compute (GFLOPS)\nfloat : 11.00\n\n";
const FIRST: &str = "A float/mad32 1 11";

#[test]
fn another_back_end_ends_the_device() {
    for other in [
        "=== Vulkan backend ===\nVulkan Device: B",
        "Backend: Vulkan\nDevice 0: B",
        "Vulkan Device: B",
    ] {
        let text = format!(
            "{START}{other}\nCompute units : 64\nDouble-precision compute (GFLOPS)\ndouble : 9.00\n"
        );
        assert_reads(&text, &[FIRST], "1 of the back end `Vulkan`");
        assert_eq!(
            read(&TextFile::new("a.log", &text)).unwrap().devices[0].reported.compute_units,
            Some(4)
        );
    }
}

#[test]
fn a_heading_is_known_among_marks_and_remarks() {
    for heading in [
        "**Integer compute (GIOPS)**",
        "3. Integer compute (GIOPS):",
        "### __Integer compute__ (GIOPS)",
        "[b]Integer compute (GIOPS)[/b]",
        "Integer compute (GIOPS)  <-- cf. Double-precision compute (GFLOPS)",
        "Integer compute (GIOPS) far too slow",
    ] {
        assert_reads(&format!("{START}{heading}\nint2 : 5.00\n"), &[FIRST, "A int/mad32 2 5"], "");
    }
}

#[test]
fn whatever_else_stands_above_a_figure_ends_the_section() {
    for heading in [
        "Local memory bandwidth (GB/s)",
        "Tensor cores",
        "Emulated single-precision compute (GFLOPS)",
        "Global memory bandwidth (uncached)",
        "[...]",
    ] {
        assert_reads(&format!("{START}{heading}\nfloat4 : 99.00\n"), &[FIRST], "1 under `");
    }
    assert_reads(&format!("{START}float : 99.00\nfloat2 : 98.00\n"), &[FIRST], "2 under `Single");
    assert_reads(
        &format!("{START}Compute units : 9\nInteger compute (GIOPS)\nint : 9.00\n"),
        &[FIRST],
        "no `Device:`",
    );
    assert_reads(
        &format!("{START}2 warnings generated.\nfloat2 : 12.00\n"),
        &[FIRST, "A float/mad32 2 12"],
        "",
    );
}

#[test]
fn each_unit_is_scaled_and_none_is_guessed() {
    let scaled = "Integer compute\nint : 950 GOPS\nint2 : 1.25 TOPS\nint4 : 7 GB/s\nint8 : 3.00\n\nGlobal memory bandwidth (TB/s)\nfloat : 2.50\n";
    assert_reads(
        &format!("{START}{scaled}"),
        &[FIRST, "A int/mad32 1 950", "A int/mad32 2 1250", "A memory/global_read 1 2500"],
        "2 under",
    );
    for doubtful in ["1,234.50\n", "1,234\n", "1 234.50\n", "123"] {
        assert_reads(
            &format!("{START}Integer compute (GIOPS)\nint : {doubtful}"),
            &[FIRST],
            "1 under",
        );
    }
}

#[test]
fn interleaved_ranks_keep_their_own_figures() {
    let other = START.replace("Device: A", "Device: B").replace("11.00", "22.00");
    for labels in [[" 9:", "10:"], ["node1 |", "node10 |"], ["[1,0]<stdout>:", "[1,1]<stdout>:"]] {
        let lines = START
            .lines()
            .zip(other.lines())
            .map(|(a, b)| format!("{} {a}\n{} {b}\n", labels[0], labels[1]));
        assert_reads(&String::from_iter(lines), &[FIRST, "B float/mad32 1 22"], "");
    }
}

#[test]
fn json_of_format_3_is_read_in_its_own_units() {
    let device = |backend: &str, unit: &str, value: f64| {
        let metrics = serde_json::json!([{ "id": "int2", "value": value }, { "id": "int4", "status": "error" }]);
        serde_json::json!({ "backend": backend, "name": format!("{backend}-{unit}"), "properties": [{ "key": "Compute units", "value": "6" }],
                            "tests": [{ "id": "integer_compute", "unit": unit, "scale": 1e9, "metrics": metrics }] })
    };
    let devices = [
        device("CUDA", "OPS", 1e9),
        device("OpenCL", "OPS", 2.5e12),
        device("OpenCL", "GOPS", 40.0),
    ];
    let text = serde_json::json!({ "format_version": 3, "devices": devices }).to_string();
    assert_reads(
        &text,
        &["OpenCL-GOPS int/mad32 2 40", "OpenCL-OPS int/mad32 2 2500"],
        "1 of the back end `CUDA`",
    );
}

#[test]
fn a_refusal_names_the_format() {
    for (text, words) in [
        ("<?xml version='1.0'?>\n<clpeak os='Linux'>", "clpeak's XML"),
        ("format_version,backend,platform,device,test,metric\n", "clpeak's CSV"),
        (r#"{"format_version": 4}"#, "format 4"),
    ] {
        let refusal = read(&TextFile::new("a", text)).err().unwrap().to_string();
        assert!(refusal.contains(words) && refusal.contains("give"), "{refusal}");
    }
}

/// Two cards, with some tests that are not imported between those that are.
fn clean_log(has_own_units: bool) -> String {
    let tests = [
        ("Global memory bandwidth", "GB/s", "float"),
        ("Local memory bandwidth", "GB/s", "float"),
        ("Single-precision compute", "GFLOPS", "float"),
        ("Mixed-precision compute", "GFLOPS", "float"),
        ("Double-precision compute", "GFLOPS", "double"),
        ("Integer compute", "GOPS", "int"),
        ("Integer compute Fast 24bit", "GOPS", "int"),
        ("Integer char (8bit) compute", "GOPS", "int"),
    ];
    let (mut text, mut value) = ("Platform: P\n".to_owned(), 100.25);
    for name in ["Card A", "Card B"] {
        text += &format!("  Device: {name}\n    Compute units   : 12\n");
        for (title, unit, ty) in tests {
            let (above, beside) =
                if has_own_units { (String::new(), unit) } else { (format!(" ({unit})"), "") };
            text += &format!("\n    {title}{above}\n");
            for width in ["", "2", "4", "8", "16"] {
                value += 37.0;
                text += format!("      {ty}{width:2} : {value:.2} {beside}").trim_end();
                text += "\n";
            }
        }
    }
    text
}

const PREFIXES: [&str; 9] = [
    "",
    "> ",
    ">>> ",
    " 3: ",
    "gpu-7: ",
    "2026-01-02T03:04:#.#0Z ",
    "[03:04:#] ",
    "> [  #.25] ",
    "   %\t",
];
const EMPHASES: [&str; 6] = ["**@**", "_@_", "`@`", "<b>@</b>", "\x1b[1m@\x1b[0m", "@  <-- look"];
const ENDINGS: [&str; 3] = ["\n", "\r\n", "\n\n"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_decorated_log_gives_every_figure_and_a_cut_one_no_wrong_one(
        has_own_units: bool,
        prefix in prop::sample::select(&PREFIXES[..]),
        emphases in prop::collection::vec((0..120usize, prop::sample::select(&EMPHASES[..])), 0..20),
        space in "[ \u{a0}\u{202f}]",
        ending in prop::sample::select(&ENDINGS[..]),
        ends in any::<[prop::sample::Index; 2]>(),
        snipped in (0..120usize, 1..25usize),
    ) {
        let clean = clean_log(has_own_units);
        let right = figures(&clean);
        prop_assert_eq!(right.len(), 2 * 5 * 5);
        let decorated = |(number, line): (usize, &str)| {
            let emphasis = emphases.iter().find(|(own, _)| *own == number && !line.is_empty()).map_or("@", |(_, marks)| marks);
            (prefix.replace('#', &(10 + number % 50).to_string()).replace('%', &number.to_string()) + &emphasis.replace('@', line.trim())).replace(' ', &space) + ending
        };
        let text = String::from_iter(clean.lines().enumerate().map(decorated));
        prop_assert_eq!(&figures(&text), &right);

        let letters = Vec::from_iter(text.chars());
        let [head, tail] = ends.map(|end| end.index(letters.len()));
        // A snip keeps the devices' lines: without one, nothing could tell whose the figures are.
        let is_snipped = |number: usize, line: &str| (snipped.0..snipped.0 + snipped.1).contains(&number) && !line.contains("Device");
        let shortened = clean.lines().enumerate().map(|(number, line)| (number, if is_snipped(number, line) { "..." } else { line }));
        for cut in [String::from_iter(&letters[head..]), String::from_iter(&letters[..tail]), shortened.map(decorated).collect()] {
            prop_assert!(figures(&cut).is_subset(&right), "{}", cut);
        }
    }
}
