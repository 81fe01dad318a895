//! Benchmarks whose wrong figure could pass for a right one, each beside its healthy twin.

use crate::support::results::{card, with};
use crate::support::{Scratch, assert_ok, assert_status, assert_verified, items};
use serde_json::{Value, json};

const FILL: &str =
    "kernel void k(global T *out, global const T *in) { int i = get_global_id(0); BODY }";

/// A kernel of `float` or `int` with this body, and these further keys.
fn kernel(ty: &str, body: &str, keys: &str) -> Scratch {
    let arguments = format!(
        "[{{ name = 'out', buffer = '{ty}', fill = 'zero', output = true }}, {{ name = 'in', buffer = '{ty}' }}]"
    );
    let suite = format!(
        "name = 't'\n[[benchmark]]\nname = 'k'\nsource = 'k.cl'\nglobal = [1024]\narguments = {arguments}\n{keys}"
    );
    Scratch::new().file("k.cl", &FILL.replace('T', ty).replace("BODY", body)).file("t.toml", &suite)
}

/// The row, and the tables that were printed.
fn run(scratch: &Scratch) -> (Value, String) {
    let ran = scratch.run("run t.toml --quick -o -");
    (
        ran.result()["benchmarks"][0].take(),
        ran.stderr.split_whitespace().collect::<Vec<_>>().join(" "),
    )
}

fn step(keys: &str) -> Value {
    Scratch::with_benchmark(keys).row()
}

fn notes(row: &Value) -> String {
    row["notes"].to_string()
}

#[test]
fn dead_operators_are_found_behind_a_reference_or_a_macro() {
    let dead = "{ T t = MUL(x, y); } x = y * y + x; y = x * x + y;";
    let plain = dead.replace("MUL(x, y)", "x * y");
    for keys in [
        format!("step = '{plain}'\nreference = '{plain}'"),
        format!("step = '{dead}'\npreamble = '#define MUL(a, b) ((a) * (b))'"),
        format!(
            "step = '{dead}'\nreference = '{plain}'\npreamble = 'T MUL(T a, T b) {{ return a * b; }}'"
        ),
    ] {
        assert_status(&step(&format!("type = 'uint'\n{keys}\nops = 5")), "suspect", "folded to 4");
        assert_verified(&step(&format!("type = 'uint'\n{keys}\nops = 4")));
    }
}

#[test]
fn tunings_that_nothing_checks_are_held_to_each_other() {
    for reference in ["", "reference_kernel = { kernel = 'k' }"] {
        for (ty, body, is_alike) in [
            ("int", "if (i < 1024 / N) out[i] = in[i] | 1;", false),
            ("float", "out[i] = in[i] * (1 + 0.01f * N);", false),
            ("float", "out[i] = in[i] * N / 7 * 7 / N;", true),
        ] {
            let (row, tables) =
                run(&kernel(ty, body, &format!("defines = {{ N = [3, 1] }}\n{reference}")));
            assert_eq!(
                (tables.contains("Best"), &row["verified"]),
                (is_alike, &json!(false)),
                "{tables}"
            );
            if is_alike {
                assert_ok(&row);
            } else {
                assert_status(&row, "suspect", "at worst out[");
                assert!(row["findings"].to_string().contains("differs") && row["peak"].is_null());
            }
        }
    }
}

#[test]
fn a_tuning_is_held_to_the_first_although_a_worker_was_lost_between_them() {
    let body = "out[i] = N == 3; if (N == 2 && i == 0) out[1024] = 7;";
    let (row, _) = run(&kernel("int", body, "defines = { N = [1, 2, 3] }"));
    assert_status(&row, "suspect", "different outputs");
}

#[test]
fn a_write_before_a_buffer_fails_its_tuning() {
    let body = "out[i] = in[i]; if (i == 0) out[-AT] = in[0];".replace("AT", "N");
    let keys = |values: &str| format!("defines = {{ N = {values} }}\nexpected = 'out = in[id];'");
    let (row, tables) = run(&kernel("int", &body, &keys("[3, 0]")));
    assert_verified(&row);
    assert!(tables.contains("out[-3]") && tables.contains("Best: -DN=0"), "{tables}");
    let (row, tables) = run(&kernel("int", &body, &keys("[1]")));
    assert!(row["status"] == "failed" && !tables.contains("Best"), "{tables}");
}

#[test]
fn a_wrong_output_is_described_by_its_count_and_its_worst_value() {
    let body = "out[i] = i == 0 ? nextafter(in[i], 2.0f) : i > 512 ? -1000.0f : in[i];";
    let (row, _) = run(&kernel("float", body, "expected = 'out = in[id];'"));
    assert_status(&row, "failed", "512 of 1024 values differ");
    assert!(
        row["reason"].to_string().contains("is -1000.0")
            && !row["reason"].to_string().contains("tolerance")
    );
}

#[test]
fn values_that_do_not_reach_the_program_are_not_ranked() {
    for (start, is_ranked) in [("\n#define N 2\n", false), ("", true)] {
        let body = format!("{start}out[i] = in[i] + 0 * N;");
        let (_, tables) =
            run(&kernel("int", &body, "defines = { N = [4, 32] }\nexpected = 'out = in[id];'"));
        assert_eq!(
            (tables.contains("Best"), tables.contains("the same program")),
            (is_ranked, !is_ranked)
        );
    }
}

#[test]
fn an_output_that_is_mostly_nan_verifies_nothing() {
    for (finite, is_verified) in [(1, false), (1000, true)] {
        let body = format!("out[i] = i < {finite} ? in[i] : NAN;");
        let scratch = kernel("float", &body, "reference_kernel = { source = 'plain.cl' }");
        let plain = std::fs::read_to_string(scratch.path("k.cl")).unwrap() + " ";
        let (row, _) = run(&scratch.file("plain.cl", &plain));
        assert_eq!(
            (row["verified"] == true, notes(&row).contains("1023 of")),
            (is_verified, !is_verified)
        );
    }
}

#[test]
fn a_timed_loop_is_told_that_its_count_is_its_own_and_must_keep_its_values_in_bounds() {
    for (next, status) in
        [("y * y", "suspect"), ("y * 1e-10f + 1e-40f", "suspect"), ("y * 0.5f + 1", "ok")]
    {
        let source = format!(
            "kernel void k(global float *out, uint iterations, uint seed) {{
                float y = 1e4f + get_global_id(0);
                for (uint i = 0; i < iterations; i++) y = {next};
                out[get_global_id(0)] = y; }}"
        );
        let scratch =
            Scratch::with_benchmark("source = 'k.cl'\nkernel = 'k'\ntype = 'float'\nops = 1");
        let row = scratch.file("k.cl", &source).row();
        assert_eq!(row["status"], status, "{next}");
        assert!(notes(&row).contains("nothing confirms its `ops`"));
    }
}

#[test]
fn each_form_is_named_and_so_is_one_that_computes_something_else() {
    let form = |name: &str, mean: &str| {
        format!("[[benchmark.form]]\nname = '{name}'\nstep = 'x = {mean}; y += x;'\n")
    };
    let row = step(&format!(
        "type = 'uint'\nstep = 'x = (x & y) + ((x ^ y) >> 1); y += x;'\nops = 1\n{}{}",
        form("wraps", "(x + y) >> 1"),
        form("hadd", "hadd(x, y)")
    ));
    let notes = notes(&row);
    assert!(
        ["`portable`", "`hadd`", "`wraps` computes something else"]
            .iter()
            .all(|words| notes.contains(words)),
        "{notes}"
    );
    assert!(!notes.contains("`hadd` computes") && notes.contains("of its speed"), "{notes}");
}

#[test]
fn fast_math_may_regroup_but_not_compute_something_else() {
    let keys =
        "options = '-cl-fast-relaxed-math'\ntype = 'float'\nstep = 'x += y; y -= x;'\nops = 1";
    let row = step(keys);
    assert!(
        row["verified"] == true && row["options"] == "-cl-fast-relaxed-math",
        "{}",
        row["reason"]
    );
    assert_status(
        &step(&format!("{keys}\nreference = 'x += y; y -= 1.01f * x;'")),
        "failed",
        "wrong output",
    );
}

#[test]
fn a_long_long_constant_is_named_as_the_cause() {
    let with_suffix = |suffix: &str| {
        step(&format!(
            "type = 'ulong'\nstep = 'x = x * 0xD1B54A32D192ED03{suffix} >> 9 ^ y; y += x;'\nops = 4\nwidth = 1"
        ))
    };
    assert_verified(&with_suffix("UL"));
    let row = with_suffix("ULL");
    assert!(row["verified"] == false && notes(&row).contains("128 bits"), "{row}");
}

#[test]
fn a_step_that_leaves_the_loop_is_refused() {
    let list = |step: &str| {
        let suite = format!(
            "name = 't'\n[[benchmark]]\nname = 's'\ntype = 'uint'\nops = 1\nstep = '{step}'"
        );
        Scratch::new().file("t.toml", &suite).run("list t.toml")
    };
    list("x *= x; if (x > 9) break;").refuses("t.toml:6");
    list("for (int i = 0; i < 9; i++) { x *= x; if (x > 9) break; }").expect(0);
}

#[test]
fn a_suspect_row_is_soaked_and_a_row_with_no_peak_says_why_not() {
    let scratch = Scratch::with_fake_card("past-its-limit");
    let result = scratch
        .run("run int float --filter {int/mul32,float/fma16} --quick --soak 2s -o -")
        .result();
    let [soaked, skipped] = items(&result["benchmarks"]) else { panic!("there are two rows") };
    assert!(soaked["status"] == "suspect" && soaked["soak"]["launches"].as_u64() > Some(0));
    assert!(notes(skipped).contains("its soak is left out"));
}

#[test]
fn a_suite_is_held_to_one_limit_on_its_search() {
    let axes =
        String::from_iter((0..5).map(|axis| {
            format!("A{axis} = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], ")
        }));
    let benchmark = |number: usize| {
        format!(
            "[[benchmark]]\nname = 'b{number}'\nsource = 'k.cl'\nkernel = 'k'\nglobal = [64]\narguments = [{{ name = 'out', buffer = 'int' }}]\ndefines = {{ {axes}A = [0] }}\nrestrictions = ['A0 + A1 + A2 + A3 + A4 == 0']\n"
        )
    };
    let list = |count: usize| {
        let suite = format!("name = 't'\n{}", String::from_iter((0..count).map(benchmark)));
        Scratch::new()
            .file("k.cl", "kernel void k(global int *out) {}")
            .file("t.toml", &suite)
            .run("list t.toml")
    };
    list(1).expect(0);
    list(100).refuses("combinations in all");
}

#[test]
fn a_damaged_npy_header_and_a_long_step_get_a_short_refusal() {
    let nested = format!("{{'descr': {}{}}}", "[".repeat(24), "]".repeat(24));
    let nested = [&b"\x93NUMPY\x01\x00"[..], &[nested.len() as u8, 0], nested.as_bytes()].concat();
    for header in [&nested[..], b"\x93NUMPY\x02\x00\xff\xff\xff\xff{"] {
        let scratch = kernel("int", "", "");
        let suite = std::fs::read_to_string(scratch.path("t.toml")).unwrap();
        let scratch =
            scratch.file("t.toml", &suite.replace("name = 'in',", "name = 'in', file = 'a.npy',"));
        std::fs::write(scratch.path("a.npy"), header).unwrap();
        scratch.run("list t.toml").refuses("is not a .npy file");
    }
    let long = Scratch::with_step("uint", &format!("{} x = oops;", "x *= y; ".repeat(8000)));
    let suite = std::fs::read_dir(long.path("")).unwrap().next().unwrap().unwrap().file_name();
    let ran = long.run(&format!("run {} --quick -o r.json", suite.display()));
    assert!(ran.expect(2).stderr.contains("oops") && ran.stderr.len() + ran.stdout.len() < 4000);
}

/// Sets every number under this key to zero.
fn zero(tree: &mut Value, wanted: &str) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(|item| zero(item, wanted)),
        Value::Object(keys) => keys.iter_mut().for_each(|(key, value)| match value {
            Value::Number(_) if key.contains(wanted) => *value = json!(0),
            _ => zero(value, wanted),
        }),
        _ => {}
    }
}

#[test]
fn a_zero_never_prints_as_infinity_or_nan() {
    for key in ["_per_", "seconds", "clock", "latency", "compute_units"] {
        let mut zeroed = crate::support::results::h100();
        zero(&mut zeroed, key);
        let scratch = with(&[crate::support::results::h100(), zeroed]);
        for command in [
            "show r/01.json",
            "check r/01.json",
            "explain r/01.json r/00.json",
            "compare r/01.json r/00.json",
            "compare r/00.json r/01.json",
        ] {
            let printed = scratch.run(command).stdout;
            let is_bad = |word: &str| matches!(word, "inf" | "NaN");
            let bad = printed
                .lines()
                .find(|line| line.split(|letter: char| !letter.is_ascii_alphabetic()).any(is_bad));
            assert_eq!(bad, None, "{command} with no {key}");
        }
    }
}

#[test]
fn a_mark_that_turns_text_round_is_shown_escaped() {
    let mut result = card(32.0, 1000.0);
    result["device"]["name"] = json!("GTX \u{202e}077");
    let scratch = with(&[result]);
    scratch.run("report r/00.json -o page.html").expect(0);
    let page = std::fs::read_to_string(scratch.path("page.html")).unwrap();
    assert!(page.contains("u{202e}077") && !page.contains("\u{202e}077"));
    for format in ["table", "markdown", "bbcode"] {
        let printed = scratch.run(&format!("show r/00.json --format {format}")).stdout;
        assert!(printed.contains("202e") && !printed.contains('\u{202e}'), "{printed}");
    }
}
