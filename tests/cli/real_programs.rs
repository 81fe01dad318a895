//! Kernels as real programs have them: with headers, images, structs and several launches.

use crate::support::{ROOT, Scratch, assert_status, assert_verified, items};
use serde_json::Value;

/// Each with a small problem, and a change that spoils one element of its output.
const EXAMPLES: [(&str, &str, [&str; 2]); 3] = [
    (
        "jobs/sort",
        "--problem LOG=9",
        ["to[id] = is", "to[id] = id == 77 && stage == 9 && pass == 9 ? 0 : is"],
    ),
    ("jobs/statistics", "--problem N=3000", ["answer[1] = ", "answer[1] = 1.001f * "]),
    (
        "images/sharpen",
        "--problem W=19 --problem H=11",
        [
            "if (y < top + radius) continue;",
            "if (y < top + radius) continue; if (x == 7 && y == radius) sum += 9;",
        ],
    ),
];

fn example(name: &str, [old, new]: [&str; 2]) -> Scratch {
    let read =
        |end: &str| std::fs::read_to_string(format!("{ROOT}/examples/{name}.{end}")).unwrap();
    let kernel = format!("{}.cl", name.split_once('/').unwrap().1);
    Scratch::new().file("mine.toml", &read("toml")).file(&kernel, &read("cl").replacen(old, new, 1))
}

fn row(scratch: &Scratch, sizes: &str) -> Value {
    scratch
        .run(&format!("run mine.toml --quick --max-launch-ms 600000 --timeout 900 {sizes} -o -"))
        .result()["benchmarks"][0]
        .take()
}

fn assert_all_tunings_are_right(row: &Value) {
    assert_verified(row);
    assert!(
        items(&row["points"]).iter().all(|point| point["seconds"].is_number()),
        "{}",
        row["notes"]
    );
}

#[test]
fn the_examples_are_verified_and_fail_when_one_element_is_spoilt() {
    for (name, sizes, spoiling) in EXAMPLES {
        assert_all_tunings_are_right(&row(&example(name, ["", ""]), sizes));
        assert_status(&row(&example(name, spoiling), sizes), "failed", "wrong output");
    }
}

#[test]
#[ignore = "needs Oclgrind"]
fn the_examples_have_no_race_or_stray_access() {
    for (name, sizes, _) in EXAMPLES {
        let scratch = example(name, ["", ""]).under_oclgrind();
        assert_all_tunings_are_right(&row(&scratch, sizes));
        assert_eq!(scratch.oclgrind_log(), "", "{name}");
    }
}

#[test]
fn a_job_gives_each_kernels_part_whichever_buffer_holds_the_output() {
    for (log, passes) in [(6, 21), (7, 28)] {
        let peak =
            row(&example("jobs/sort", ["", ""]), &format!("--problem LOG={log}"))["peak"].take();
        let launches = items(&peak["launches"]);
        assert_eq!(
            (&launches[1]["kernel"], &launches[1]["count"]),
            (&"one_pass".into(), &passes.into())
        );
        let sum: f64 = launches.iter().map(|own| own["seconds"].as_f64().unwrap()).sum();
        assert!((sum / peak["seconds"].as_f64().unwrap() - 1.0).abs() < 1e-5, "{peak}");
    }
}

#[test]
fn a_jobs_mistakes_are_shown_at_their_line() {
    let suite = std::fs::read_to_string(format!("{ROOT}/examples/jobs/sort.toml")).unwrap();
    for (old, new, words) in [
        ("\"1..stage\"", "\"1..999\"", "at most 10000 launches"),
        ("\"1..stage\"", "\"stage\"", "mine.toml:20:"),
        ("swap = [\"a\", \"b\"]", "swap = [\"a\", \"c\"]", "`buffers` has no `c`"),
        ("\"1 << LOG\", fill = \"zero\" }", "9 }", "two buffers of the same size"),
        ("elements = \"1 << LOG\", fill = \"zero\" }", "fill = \"zero\" }", "needs its `elements`"),
        (
            "\"uint\", value = \"pass\"",
            "\"float\", value = \"pass\"",
            "takes `pass`, which needs `type = \"uint\"`",
        ),
    ] {
        example("jobs/sort", ["", ""])
            .file("mine.toml", &suite.replace(old, new))
            .run("run mine.toml -o -")
            .refuses(words);
    }
}

fn with_kernel(source: &str, arguments: &str, keys: &str) -> Scratch {
    Scratch::with_benchmark(&format!(
        "source = 'b.cl'\nglobal = [256]\narguments = [{arguments}]\n{keys}"
    ))
    .file("b.cl", source)
}

const OUT: &str = "{ name = 'out', buffer = 'float', fill = 'zero', expected = 'out = 7;' }";

#[test]
fn the_compiler_says_what_a_typedef_or_a_struct_is() {
    let source = "#ifdef WIDE\ntypedef double number;\n#else\ntypedef float number;\n#endif\n#define KERNEL __kernel\n\
                  typedef struct { char a; float2 b; short c[3]; } Box;\n\
                  KERNEL void b(global number *out, number gain, Box own, constant Box *far) { out[get_global_id(0)] = gain + own.b.y + far->c[2]; }";
    let fields = "[{ type = 'char', value = 9 }, { type = 'float2', value = [9, 2] }, { type = 'short', count = 3, value = [9, 9, 4] }]";
    let arguments = format!(
        "{OUT}, {{ name = 'gain', type = 'float', value = 1 }}, {{ name = 'own', fields = {fields} }}, {{ name = 'far', fields = {fields} }}"
    );
    assert_verified(&with_kernel(source, &arguments, "").row());
    let refused = |arguments: &str, keys: &str, words: &str| {
        with_kernel(source, arguments, keys).run("run mine.toml -o -").refuses(words)
    };
    refused(
        &arguments.replace("'float', value", "'int', value"),
        "",
        "`gain`, which needs `type = \"float\"`, and not `int`",
    );
    refused(&arguments, "options = '-DWIDE'", "`out`, which needs `buffer = \"double\"`");
    refused(
        &arguments.replace("{ type = 'char', value = 9 }, ", ""),
        "",
        "needs `fields` of 24 bytes, and these have 16",
    );
}

#[test]
fn a_driver_of_opencl_1_1_is_said_not_to_check_types() {
    let scratch =
        with_kernel("kernel void b(global float *out) { out[get_global_id(0)] = 7; }", OUT, "");
    let row = scratch.layer("TEXT_103D", "OpenCL C 1.1").layer("TEXT_102F", "OpenCL 1.1").row();
    assert_verified(&row);
    assert!(row["notes"].to_string().contains("were not checked"), "{}", row["notes"]);
}

#[test]
fn headers_are_the_compilers_and_a_changed_one_is_built_again() {
    let source = "//**** kernels\n#if 0\n#include \"once.h\"\n#endif\n#include <all.h>\nkernel void b(global float *out) { out[get_global_id(0)] = VALUE; }";
    let suite = format!(
        "name = 'mine'\n[[benchmark]]\nname = 'b'\nsource = 'b.cl'\noptions = '-I headers'\nglobal = [256]\narguments = [{OUT}]"
    );
    let scratch = Scratch::new()
        .file("my folder/mine.toml", &suite)
        .file("my folder/b.cl", source)
        .file("my folder/headers/all.h", "#include \"../once.h\"");
    let run = |scratch: &Scratch| {
        scratch.run("run my␣folder/mine.toml --quick -o -").result()["benchmarks"][0].take()
    };
    let scratch = scratch.file("my folder/once.h", "#pragma once\n#define VALUE 7");
    let first = run(&scratch);
    assert_verified(&first);
    let scratch = scratch.file("my folder/once.h", "#pragma once\n#define VALUE (3 + 4)");
    assert_ne!(run(&scratch)["kernel_hash"], first["kernel_hash"]);
    scratch.run("run my␣folder/mine.toml -o my␣folder/once.h").refuses("would be lost");
    assert_status(
        &run(&scratch.file("my folder/once.h", "#define VALUE 8")),
        "failed",
        "wrong output",
    );
}

#[test]
fn headers_that_include_each_other_twice_are_read_once() {
    let chain = (0..30).fold(with_kernel("#include \"0.h\"", OUT, ""), |scratch, level| {
        scratch.file(&format!("{level}.h"), &format!("#include \"{}.h\"\n", level + 1).repeat(2))
    });
    chain.run("list mine.toml").expect(0);
}

#[test]
fn images_have_one_to_three_dimensions_and_mistakes_in_them_are_refused() {
    let source = "kernel void b(global float *out, read_only image1d_t line, read_only image3d_t block, sampler_t how) { int i = get_global_id(0);\n\
                  out[i] = read_imageui(line, how, i).y + read_imagef(block, how, (int4)(i % 8, i / 8 % 8, i / 64, 0)).x; }";
    let arguments = "{ name = 'out', buffer = 'float', expected = 'out = line[id].y + block[id];' }, { name = 'line', image = 'uchar4', size = 256 }, \
                     { name = 'block', image = 'float', size = [8, 8, 4] }, { name = 'how', sampler = {} }";
    assert_verified(&with_kernel(source, arguments, "").row());
    for (old, new, words) in [
        ("[8, 8, 4]", "[16, 16]", "needs an `image` with 3 sizes"),
        ("[8, 8, 4]", "[8, 0, 4]", "a size lies between"),
        ("'uchar4'", "'uchar3'", "one, two or four channels"),
        ("image = 'float'", "normalized = true, image = 'float'", "can be normalized"),
        ("sampler = {}", "sampler = { addressing = 'repeat' }", "needs `normalized = true`"),
        (
            "size = 256",
            "size = 256, range = [0, '2 * 128']",
            "a range is [least, greatest] of type uchar",
        ),
    ] {
        let ran = with_kernel(source, &arguments.replace(old, new), "").run("run mine.toml -o -");
        ran.refuses(words);
        ran.refuses("mine.toml:6:");
    }
    let lacking = arguments.replace("'uchar4'", "'uchar4', normalized = true, order = 'srgba'");
    assert_status(
        &with_kernel(source, &lacking, "").row(),
        "skipped",
        "no image of normalized uchar4 in the order srgba",
    );
}

#[test]
fn raw_files_give_contents_and_a_required_group_rounds_the_launch_up() {
    let source = "kernel __attribute__((reqd_work_group_size(96, 1, 1))) void b(global uchar *text) { int i = get_global_id(0); if (i < 5) text[i] -= 32; }";
    let scratch = with_kernel(
        source,
        "{ name = 'text', buffer = 'uchar', file = 'in.txt', expected = 'out.txt' }",
        "",
    );
    let row = scratch.file("in.txt", "hello").file("out.txt", "HELLO").row();
    assert_verified(&row);
    assert_eq!(row["peak"]["tuning"]["global"][0], 288);
}

#[test]
fn options_are_an_axis_whose_error_is_shown() {
    let source = "kernel void b(global float *out) { out[get_global_id(0)] = as_float(as_int(7.0f) + OFF); }";
    let scratch = with_kernel(source, OUT, "options = ['-DOFF=0', '-DOFF=2']\ntolerance = 1e-6");
    let ran = scratch.run("run mine.toml --quick -o -");
    let points = ran.result()["benchmarks"][0]["points"].take();
    assert_eq!([&points[0]["tuning"]["max_ulps"], &points[1]["tuning"]["max_ulps"]], [0.0, 2.0]);
    assert!(ran.stderr.contains("Best: -DOFF="), "{}", ran.stderr);
}

#[test]
fn a_first_suite_runs_every_kernel_that_it_can_describe() {
    let source = "#define SPACE __global\n#define UNUSED get_group_id(2)\ntypedef struct { int a; float b; } Pair;\n\
                  float weigh(global const float *W) { return W[0]; }\n\
                  kernel void column(SPACE const float *in, SPACE float *out, uint width, uint height, Pair pair) { out[0] = weigh(in) + width * height; }\n\
                  kernel void copy(read_only image2d_t in, write_only image2d_t out) { int2 p = (int2)(get_global_id(0), get_global_id(1)); write_imagef(out, p, read_imagef(in, p)); }\n\
                  kernel void layers(read_only image2d_array_t all) {}\n\
                  #ifdef MORE\nkernel void more(global int *x) { int block = get_group_id(0); x[get_global_id(0)] += block >= 0; }\n#endif";
    let scratch = Scratch::new().file("k.opencl", source);
    let suite = scratch.run("run k.opencl --options=-DMORE").expect(0).stdout.clone();
    assert!(
        suite.contains("# `layers` is left out")
            && suite.contains("\"height\", type = \"uint\", value = \"H\""),
        "{suite}"
    );
    let tuned = suite.replace("# local = [\"block\"]\n# defines", "local = [\"block\"]\ndefines");
    let result = scratch
        .file("k.toml", &tuned)
        .run("run k.toml --quick --max-launch-ms 600000 -o -")
        .result();
    let rows = items(&result["benchmarks"]);
    assert!(rows.len() == 3 && rows.iter().all(|row| row["status"] == "ok"), "{result}");
    assert!(
        rows[0]["notes"].to_string().contains("changes only 1 of the 1048576 elements of `out`"),
        "{}",
        rows[0]["notes"]
    );
}
