//! One fault costs one benchmark.

use crate::support::{Scratch, assert_status};

const NEXT: &str = "[[benchmark]]\nname = 'next'\ntype = 'uint'\nstep = 'x += y; y += x;'\nops = 2";

fn first_fails_and_the_next_runs(scratch: &Scratch, options: &str, words: &str) {
    let result = scratch.run(&format!("run mine.toml --quick -o -{options}")).json(1);
    assert_status(&result["benchmarks"][0], "failed", words);
    assert_status(&result["benchmarks"][1], "ok", "");
    assert_eq!(result["complete"], true);
}

#[test]
fn a_compiler_that_aborts() {
    let scratch =
        Scratch::with_benchmark(&format!("type = 'uint'\nstep = 'x *= x + 77;'\nops = 1\n{NEXT}"));
    first_fails_and_the_next_runs(&scratch.layer("ABORT_ON", "x + 77"), "", "crashed");
}

#[test]
fn a_kernel_that_never_ends() {
    let kernel = "kernel void b(volatile global uint *out, uint iterations, uint seed) { while (seed) out[0]++; }";
    let scratch =
        Scratch::with_benchmark(&format!("source = 'b.cl'\nops = 1\n{NEXT}")).file("b.cl", kernel);
    first_fails_and_the_next_runs(&scratch, " --timeout 10", "--timeout");
}

#[test]
fn a_compiler_that_aborts_on_assembly_leaves_the_portable_form() {
    let scratch = Scratch::new().layer("ABORT_ON", "#define guard");
    let result = scratch.run("run int --filter int/xor --quick -o -").json(0);
    assert_eq!(result["benchmarks"][0]["form"], "portable");
}

#[test]
fn no_driver_is_a_clear_error() {
    let scratch = Scratch::new().file("none/.keep", "");
    let vendors = scratch.path("none");
    scratch
        .env("OCL_ICD_VENDORS", vendors.to_str().unwrap())
        .run("run int")
        .refuses("no OpenCL device");
}
