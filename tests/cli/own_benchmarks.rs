//! Users' steps and kernels.

use crate::support::{Scratch, assert_ok, assert_status, items};

const KERNEL: &str = "kernel void b(global uint *out, uint iterations, uint seed) {
    uint x = seed + get_global_id(0);
    for (uint i = 0; i < iterations; i++) x = (x * 5) ^ (x >> 3);
    out[get_global_id(0)] = x;
}";
const EXPECTED: &str = "expected = 'out = seed + id; for (uint i = 0; i < iterations; i++) out = (out * 5) ^ (out >> 3);'";

fn with_kernel(keys: &str, source: &str) -> Scratch {
    Scratch::with_benchmark(&format!("source = 'k/own.cl'\nops = 3\n{keys}"))
        .file("k/own.cl", source)
}

#[test]
fn the_examples_are_verified() {
    let result = Scratch::new().run("run $ROOT/examples/mine.toml --quick -o -").result();
    assert!(items(&result["benchmarks"]).len() > 2);
    assert!(items(&result["benchmarks"]).iter().all(|row| row["verified"] == true));
}

#[test]
fn steps_of_each_kind_of_type_are_verified() {
    for (ty, step) in [
        ("uchar", "x += y >> 1; y ^= x;"),
        ("short", "x = max(x, y) * c; y -= x;"),
        ("long", "x = rotate(x, y) + c; y += x;"),
        ("float", "x = x * c + d;"),
        ("double", "x = fma(x, x, c);"),
        ("uint", "x += (uint)(x < y) * c; y ^= x;"),
    ] {
        let row = Scratch::with_step(ty, step).row();
        assert_eq!(row["verified"], true, "{step}: {}", row["notes"]);
    }
}

#[test]
fn a_step_that_the_host_cannot_evaluate_still_runs() {
    let row = Scratch::with_step("float", "x = length(x + c) * 0.5f;").row();
    assert_ok(&row);
    assert_eq!(row["verified"], false);
    assert!(row["notes"][0].as_str().unwrap().contains("`length`"));
}

#[test]
fn a_whole_kernel_is_verified_only_by_its_expected_output() {
    assert_eq!(with_kernel("", KERNEL).row()["verified"], false);
    assert_eq!(with_kernel(EXPECTED, KERNEL).row()["verified"], true);
    assert_status(
        &with_kernel(EXPECTED, &KERNEL.replace("* 5", "* 7")).row(),
        "failed",
        "wrong output",
    );
}

#[test]
fn a_kernel_whose_loop_stops_early_is_caught() {
    let early = |keys: &str| {
        let source = KERNEL.replace("i < iterations", "i < min(iterations, 4u)");
        (format!("source = 'k.cl'\nops = 3\n{keys}"), source)
    };
    let (keys, source) = early(EXPECTED);
    assert_status(
        &Scratch::with_benchmark(&keys).file("k.cl", &source).row(),
        "failed",
        "wrong output",
    );
    let (keys, source) = early("");
    assert_eq!(
        Scratch::with_real_times().benchmark(&keys).file("k.cl", &source).row()["status"],
        "suspect"
    );
}

#[test]
fn the_peak_is_taken_at_the_headline_problem() {
    let keys =
        "type = 'uint'\nstep = 'x += y >> N; y ^= x;'\nops = '1 + N'\nproblem = { N = [1, 3] }";
    let row = Scratch::with_benchmark(keys).row();
    assert_eq!(row["peak"]["params"]["N"], 1);
    assert!(items(&row["points"]).iter().any(|point| point["params"]["N"] == 3));
}

#[test]
fn a_form_that_does_not_compile_falls_back() {
    let keys = "type = 'uint'\nstep = 'x *= y; y *= x;'\nops = 2\n\
                [[benchmark.form]]\nname = 'odd'\nrequires = ['kepler']\nstep = 'x = nonsense(x);'";
    let row = Scratch::with_benchmark(keys).gtx_770().row();
    assert_eq!(row["form"], "portable");
    assert_eq!(row["other_forms"][0]["form"], "odd");
}

#[test]
fn mistakes_in_opencl_c_are_shown_at_their_line() {
    let run = |scratch: Scratch| scratch.run("run mine.toml --quick");
    run(Scratch::with_benchmark("type = 'uint'\nops = 2\nstep = '''\nx += y;\ny += q;\n'''"))
        .refuses("mine.toml:8:");
    run(with_kernel("", &KERNEL.replace("x >> 3", "q"))).refuses("k/own.cl:3:");
    run(with_kernel("expected = 'out = sed;'", KERNEL)).refuses("mine.toml:6:");
    run(with_kernel("width = [1, 16]", KERNEL)).refuses("never uses WIDTH");
    run(with_kernel("kernel = 'other'", KERNEL)).refuses("no kernel named `other`");
    run(with_kernel("", &KERNEL.replace("uint seed", "uint seed, int more")))
        .refuses("takes 4 arguments");
}

#[test]
fn a_width_that_the_kernel_cannot_read_is_noted() {
    let row = with_kernel("width = 2", KERNEL).row();
    assert!(row["notes"].to_string().contains("never uses WIDTH"), "{row}");
}

#[test]
fn a_kernel_with_a_timed_loop_may_give_its_global_size() {
    let arguments = "arguments = [{ name = 'out', buffer = 'uint' }, { name = 'iterations' }, { name = 'seed', type = 'uint', value = 7 }]";
    let keys = format!("global = [256]\nlocal = [64]\n{arguments}\n{EXPECTED}");
    let row = with_kernel(&keys, KERNEL).row();
    assert_ok(&row);
    assert_eq!(row["verified"], true, "{}", row["notes"]);
}

#[test]
fn wrong_output_in_a_form_that_was_not_chosen_makes_the_row_suspect() {
    let keys = "type = 'uint'\nstep = 'x *= y; y *= x;'\nops = 2\n\
                [[benchmark.form]]\nname = 'odd'\nrequires = ['kepler']\nstep = 'y *= x; x *= y;'";
    let scratch = Scratch::with_benchmark(keys).gtx_770();
    let row = scratch.layer("FIND", "y *= x; x *= y;").layer("REPLACE", "y *= x; x += y;").row();
    assert_status(&row, "suspect", "wrong output");
}
