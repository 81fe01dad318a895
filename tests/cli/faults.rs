//! One fault costs one benchmark.

use crate::support::{POCL, Scratch, assert_ok, assert_status, is_pocl_6, items, library};

const NEXT: &str = "[[benchmark]]\nname = 'next'\ntype = 'uint'\nstep = 'x += y; y += x;'\nops = 2";

fn first_fails_and_the_next_runs(scratch: &Scratch, words: &str) {
    let result = scratch.run("run mine.toml --quick -o -").result();
    assert_status(&result["benchmarks"][0], "failed", words);
    assert_ok(&result["benchmarks"][1]);
    assert_eq!(result["complete"], true);
}

#[test]
fn a_compiler_that_aborts() {
    let scratch =
        Scratch::with_benchmark(&format!("type = 'uint'\nstep = 'x *= x + 77;'\nops = 1\n{NEXT}"));
    first_fails_and_the_next_runs(&scratch.layer("ABORT_ON", "x + 77"), "crashed");
}

#[test]
fn a_build_that_never_ends() {
    let scratch =
        Scratch::with_benchmark(&format!("type = 'uint'\nstep = 'x *= x + 77;'\nops = 1\n{NEXT}"));
    first_fails_and_the_next_runs(
        &scratch.layer("HANG_ON", "x + 77").timing_out_on_cue(),
        "within 120 s",
    );
}

#[test]
fn a_driver_that_hangs_once_while_it_opens_the_device() {
    for role in ["internal-worker", "internal-compiler"] {
        let scratch = Scratch::with_step("uint", "x *= y; y *= x;")
            .layer("HANG_OPENING", role)
            .timing_out_on_cue();
        assert_ok(&scratch.row());
        assert!(scratch.path("first").exists(), "{role}");
    }
}

#[test]
fn a_crash_in_a_later_run_fails_the_row() {
    let scratch = Scratch::new().layer("ON_KERNEL", "count_launch").layer("DO", "abort_later");
    let result = scratch.run("run launch --filter */queued --runs 2 -o -").result();
    let row = &result["benchmarks"][0];
    assert_status(row, "failed", "in a later run, the driver crashed");
}

#[test]
fn each_program_is_built_once_by_the_pool_or_else_by_the_worker() {
    let builders = |scratch: Scratch| {
        let scratch = scratch.layer("LOG_BUILDS", "builds");
        let result = scratch.run("run launch --filter */queued --runs 3 -o -").result();
        assert_eq!(result["benchmarks"][0]["verified"], true);
        let log = std::fs::read_to_string(scratch.path("builds")).unwrap();
        // PoCL 6 crashes on assembly, and so gets three more probes that have none.
        (Vec::from_iter(log.lines().map(String::from)), if is_pocl_6(&result) { 5 } else { 2 })
    };
    let by_the_pool = |build: &String| build.starts_with("internal-compiler ");
    // They are the probes, the benchmark's own and the one that fills buffers.
    let (builds, probes) = builders(Scratch::new());
    assert!(builds.iter().all(by_the_pool) && builds.len() == probes + 2, "{builds:?}");
    assert_eq!(std::collections::BTreeSet::from_iter(&builds).len(), builds.len(), "{builds:?}");

    let (again, _) = builders(Scratch::new().layer("NO_BINARIES", "1"));
    // The pool is left once the first probe that compiles has not loaded, which under PoCL 6 is the third.
    let tried = probes.min(3);
    assert!(again[..tried].iter().all(by_the_pool), "{again:?}");
    assert!(again[tried].starts_with("internal-worker "), "{again:?}");
}

/// This is the one test that waits for a real deadline. Nothing can end before it, so no load matters.
#[test]
fn a_kernel_that_never_ends() {
    let kernel = "kernel void b(volatile global uint *out, uint iterations, uint seed) { while (seed) out[0]++; }";
    let scratch = Scratch::with_benchmark("source = 'b.cl'\nops = 1").file("b.cl", kernel);
    let result = scratch.run("run mine.toml --quick --timeout 1 -o -").result();
    assert_status(&result["benchmarks"][0], "failed", "--timeout");
}

#[test]
fn a_compiler_that_aborts_on_assembly_leaves_the_portable_form() {
    let scratch = Scratch::new().layer("ABORT_ON", "#define guard");
    let result = scratch.run("run int --filter int/xor --quick -o -").result();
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

#[test]
fn a_driver_that_aborts_hangs_or_loses_its_context() {
    for (action, words) in [
        ("abort", "SIGABRT"),
        ("hang", "within 120 s"),
        ("-5", "reset the device"),
        ("-1102", "-1102"),
    ] {
        let scratch = Scratch::with_benchmark(&format!(
            "type = 'uint'\nstep = 'x *= x + 3;'\nops = 1\n{NEXT}"
        ));
        first_fails_and_the_next_runs(
            &scratch.layer("ON_KERNEL", "mine_b_").layer("DO", action).timing_out_on_cue(),
            words,
        );
    }
}

#[test]
fn a_driver_that_prints_leaves_the_output_whole() {
    let scratch = Scratch::with_step("uint", "x *= y; y *= x;").layer("ON_KERNEL", "mine_b_");
    assert_ok(&scratch.layer("DO", "print").row());
}

#[test]
fn a_kernel_that_writes_out_of_bounds() {
    for (place, words) in
        [("get_global_size(0)", "out of bounds: to out["), ("(1ul << 44) + seed", "crashed")]
    {
        let kernel = format!(
            "kernel void b(global uint *out, uint iterations, uint seed) {{ out[{place}] = seed; }}"
        );
        let scratch = Scratch::with_benchmark(&format!("source = 'b.cl'\nops = 1\n{NEXT}"))
            .file("b.cl", &kernel);
        first_fails_and_the_next_runs(&scratch, words);
    }
}

#[test]
fn a_driver_that_crashes_or_hangs_when_listed_does_not_hide_the_others() {
    let bad = library("bad_driver");
    let scratch = Scratch::new()
        .file("v/a.icd", bad.to_str().unwrap())
        .file("v/b.icd", &std::fs::read_to_string(POCL).unwrap());
    let vendors = scratch.path("v");
    let mut scratch = scratch.env("OCL_ICD_VENDORS", vendors.to_str().unwrap()).timing_out_on_cue();
    for words in ["a.icd is left out: it crashed", "a.icd is left out: it did not list"] {
        let ran = scratch.run("run int --filter int/add --quick -o -");
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
        assert_ok(&ran.result()["benchmarks"][0]);
        scratch = scratch.env("BAD_DRIVER_HANGS", "1");
    }
}

/// Its loops end at 65,535, and Clover beside it has no device. In Mesa 22 its events all last a nanosecond.
#[test]
#[ignore = "it needs Mesa, and `scripts/test-tools` runs it"]
fn mesas_rusticl_works() {
    let scratch = Scratch::with_real_times()
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
        .env("RUSTICL_ENABLE", "llvmpipe");
    let ran = scratch.run("run int --filter int/{add,xor,mul32} --device llvmpipe --quick -o -");
    let result = ran.result();
    let has_false_events = result["device"]["driver"].as_str().unwrap().starts_with("22.");
    for row in items(&result["benchmarks"]) {
        assert!(row["verified"] == true && row["status"] != "failed", "{}", row["reason"]);
        // Other work can spoil every sample, and the row then has no peak.
        if row["peak"].is_null() {
            assert_eq!(row["status"], "suspect", "{}", row["reason"]);
        } else if has_false_events {
            assert_eq!(row["peak"]["launch"]["timer"], "wall");
        }
    }
}

#[test]
fn with_no_opencl_library_only_measuring_is_refused() {
    let scratch = Scratch::new().file("lib/libOpenCL.so.1", "").file("lib/libOpenCL.so", "");
    let folder = scratch.path("lib");
    let scratch = scratch.env("LD_LIBRARY_PATH", folder.to_str().unwrap());
    scratch.run("run int").refuses("pocl-opencl-icd");
    scratch.run("import $V1/clpeak.log -o a.json").expect(0);
    for command in ["check a.json", "compare a.json a.json", "report a.json -o a.html"] {
        scratch.run(command).expect(0);
    }
}

#[test]
fn a_process_that_only_compiles_opens_no_queue() {
    let scratch = Scratch::new().layer("LOG_QUEUES", "queues");
    scratch.run("run int --filter int/add --quick -o -").result();
    let log = std::fs::read_to_string(scratch.path("queues")).unwrap();
    assert!(log.lines().count() == 1 && !log.contains("compile"), "{log}");
}
