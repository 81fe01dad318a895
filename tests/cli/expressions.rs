//! `gpubench try`, and expressions in suites.

use crate::support::{Scratch, assert_ok, assert_status, assert_verified, items};
use serde_json::{Value, json};

fn rows(arguments: &str) -> Vec<Value> {
    items(&Scratch::new().run(&format!("try {arguments} --format json")).result()["benchmarks"])
        .to_vec()
}

fn finding<'a>(row: &'a Value, kind: &str) -> Option<&'a str> {
    items(&row["findings"]).iter().find(|finding| finding["kind"] == kind)?["message"].as_str()
}

#[test]
fn expressions_are_compared_with_the_first() {
    let rows = rows("x%8 x&7 x%c x/y --type uint --range c=8..8");
    rows.iter().for_each(assert_verified);
    assert_eq!([&rows[0]["id"], &rows[1]["expression"], &rows[1]["options"]], ["try/1", "x&7", ""]);
    assert!(finding(&rows[1], "agrees").is_some() && finding(&rows[2], "agrees").is_some());
    assert!(
        finding(&rows[3], "differs").unwrap().contains("at x = 1, y = 2 it gives 0 against 1"),
        "{}",
        rows[3]["notes"]
    );
}

#[test]
fn a_table_is_printed_and_a_file_is_written_only_on_request() {
    let scratch = Scratch::new();
    let ran = scratch.run("try x*y sqrt(x) --range -2..2 --range x=1..4 --options=-cl-mad-enable");
    assert!(
        ran.expect(0).stdout.contains("a sample of") && ran.stderr.is_empty(),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 0);
    scratch.run("try x*y --range x=1..4 -o kept.json").expect(0);
    let row = scratch.run("show kept.json --format json").json(0)["benchmarks"][0].take();
    let accuracy = &row["accuracy"];
    assert!((0.49..=0.5).contains(&accuracy["max_ulps"].as_f64().unwrap()), "{accuracy}");
    assert_eq!(
        [&accuracy["bound_ulps"], &accuracy["exhaustive"], &accuracy["ranges"]["x"]],
        [&json!(0.5), &json!(false), &json!([1.0, 4.0])]
    );
    assert_eq!(items(&accuracy["worst_input"]).len(), 2);
}

#[test]
fn doubles_are_judged_by_wider_numbers() {
    let row = &rows("x/y --type double")[0];
    assert!(
        (0.45..=0.5).contains(&row["accuracy"]["max_ulps"].as_f64().unwrap()),
        "{}",
        row["accuracy"]
    );
    assert!(finding(row, "over-bound").is_none());
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    for (arguments, words) in [
        ("x+sinn(y)", "did you mean `sin`?\n  ┌─ expression 1:1:3"),
        ("x x+*y", "expression 2:1:3"),
        ("x+q", "`c` and `d` are constants"),
        ("x%y", "does not suit the type float"),
        ("x=y", "no statement or assignment"),
        ("c*d", "at least one of"),
        ("x+unheard_of(y)", "does not compile"),
        ("x --type uint --range -1..1", "is not LEAST..GREATEST of the type uint"),
        ("x --range w=1..2", "the operands are"),
    ] {
        Scratch::new().run(&format!("try {arguments}")).refuses(words);
    }
    Scratch::with_benchmark("expression = 'x + + * y'")
        .run("list mine.toml")
        .refuses("mine.toml:4:21");
    Scratch::with_benchmark("expression = 'x'\nops = 1")
        .run("list mine.toml")
        .refuses("`ops` does not apply");
}

#[test]
fn values_outside_a_functions_domain_are_not_timed() {
    assert_status(&rows("acosh(x)")[0], "suspect", "the expression gives infinity or NaN");
}

#[test]
fn the_one_float_at_which_a_function_is_wrong_is_found() {
    let keys = "expression = 'mine(x)'\nreference = 'x * x'\nranges = { x = [1, 1.125] }\n\
                preamble = 'float mine(float x) { return x == 1.0123457f ? 1.0f : x * x; }'\nwarps = 1";
    let row = Scratch::with_benchmark(keys).tahiti().row();
    assert_ok(&row);
    let accuracy = &row["accuracy"];
    assert_eq!(
        [&accuracy["exhaustive"], &accuracy["inputs_tested"]],
        [&json!(true), &json!((1 << 20) + 1)]
    );
    assert_eq!(accuracy["worst_input"], json!([f64::from(1.0123457_f32)]));
    assert!((accuracy["max_absolute"].as_f64().unwrap() - 0.0248438).abs() < 1e-6, "{accuracy}");
}

#[test]
fn a_driver_that_breaks_a_bound_is_named_and_keeps_its_figures() {
    // The host leaves a preamble with conditions to the compiler, so this stands for a driver whose `exp` is rough.
    let preamble = "#if 1\n#undef exp\n#define exp(a) (1.0f + (a))\n#endif";
    let row =
        Scratch::with_benchmark(&format!("expression = 'exp(x)'\npreamble = {preamble:?}")).row();
    assert_verified(&row);
    assert!(
        finding(&row, "over-bound").unwrap().contains("Portable Computing Language"),
        "{}",
        row["notes"]
    );
    assert_eq!(
        [&row["accuracy"]["worst_input"], &row["accuracy"]["bound_ulps"]],
        [&json!([1.0]), &json!(3.0)]
    );
}

#[test]
fn denormal_numbers_are_timed_where_a_step_asks_for_them() {
    let keys = "type = 'float'\nstep = 'x *= c; x *= d;'\nops = 2\nranges = { x = [1e-40, 2e-40], c = [2, 2], d = [0.5, 0.5] }";
    let kept = Scratch::with_benchmark(keys).row();
    assert_verified(&kept);
    assert!(kept["notes"].to_string().contains("are kept"), "{}", kept["notes"]);
    let flushed =
        Scratch::with_benchmark(&format!("{keys}\noptions = '-cl-denorms-are-zero'")).row();
    assert_verified(&flushed);
    assert!(flushed["notes"].to_string().contains("are flushed"), "{}", flushed["notes"]);
}

#[test]
fn each_tuning_has_its_worst_error() {
    let suite = "name = 't'\n[[benchmark]]\nname = 'k'\nsource = 'k.cl'\nglobal = [64]\ndefines = { OFF = [0, 3] }\ntolerance = 1e-5\n\
                 expected = 'out = in;'\narguments = [{ name = 'out', buffer = 'float', fill = 'zero' }, { name = 'in', buffer = 'float' }]";
    let kernel = "kernel void k(global float *out, global const float *in) { int i = get_global_id(0); out[i] = as_float(as_int(in[i]) - OFF * (i == 9)); }";
    let result = Scratch::new()
        .file("t.toml", suite)
        .file("k.cl", kernel)
        .run("run t.toml --quick -o -")
        .result();
    let errors = items(&result["benchmarks"][0]["points"])
        .iter()
        .map(|point| point["tuning"]["max_ulps"].as_f64());
    assert_eq!(Vec::from_iter(errors), [Some(0.0), Some(3.0)]);
}

#[test]
#[ignore = "needs clang"]
fn the_instructions_of_one_evaluation_are_found_with_no_card() {
    let scratch = Scratch::new().env("OCL_ICD_VENDORS", "/nonexistent");
    let ran = scratch.run("try x*c x%c --type uint --target gfx600");
    assert!(
        ran.expect(0).stdout.contains("16.00  1.00×  vector\n    1 v_mul_lo_u32\n"),
        "{}",
        ran.stdout
    );
    let scratch = scratch.benchmark("type = 'float'\nstep = 'x = sin(x);'\nops = 1");
    let row =
        scratch.run("inspect mine.toml --target gfx1030 --format json").json(0)["rows"][0].take();
    assert!(
        row["instructions_per_op"].as_f64() > Some(20.0)
            && row["loop_bytes"].as_u64() < Some(32 << 10),
        "{row}"
    );
}
