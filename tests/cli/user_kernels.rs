//! Kernels that are launched as they are written, and their tuning.

use crate::support::{ROOT, Ran, Scratch, assert_ok, assert_status, assert_verified, items};
use serde_json::Value;

const RUN: &str = "run mine.toml --quick -o -";
const SCALE: &str = "kernel void b(global uint *data, const uint n) {\n\
                     uint i = get_global_id(0);\nif (i >= n) return;\ndata[i] = data[i] * 3 + 1; /*more*/ }";
const KEYS: &str = "source = 'k.cl'\nproblem = { n = [1000] }\nglobal = 'n'\nlocal = [64]\n\
                    expected = 'data = data * 3 + 1;'\narguments = [\n\
                    { name = 'data', buffer = 'uint' },\n{ name = 'n', type = 'uint', value = 'n' },\n]";

fn scaling(keys: &str, more_code: &str) -> Scratch {
    Scratch::with_benchmark(keys).file("k.cl", &SCALE.replace("/*more*/", more_code))
}

fn row(scratch: &Scratch) -> Value {
    scratch.run(RUN).result()["benchmarks"][0].take()
}

fn with_npy(scratch: Scratch, name: &str, header: &str, data: &[u8]) -> Scratch {
    let length = (header.len() as u16 + 1).to_le_bytes();
    let bytes = [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), b"\n", data].concat();
    std::fs::write(scratch.path(name), bytes).unwrap();
    scratch
}

fn header(ty: &str, shape: &str) -> String {
    format!("{{'descr': '{ty}', 'fortran_order': False, 'shape': ({shape}), }}")
}

#[test]
fn a_kernel_that_works_in_place_starts_each_launch_from_the_same_contents() {
    // The output is also checked after the last timed launch, which would be wrong otherwise.
    let row = row(&scaling(&format!("{KEYS}\nwork = {{ bytes = '8 * n' }}"), ""));
    assert_verified(&row);
    let peak = &row["peak"];
    assert_eq!((&row["metric"], &peak["tuning"]["global"][0]), (&"seconds".into(), &1024.into()));
    let rates = Vec::from_iter(
        items(&peak["samples"]).iter().map(|sample| 8000.0 / sample["seconds"].as_f64().unwrap()),
    );
    let rate = peak["bytes_per_second"].as_f64().unwrap();
    assert!(
        rates.iter().any(|own| *own < rate * 1.001) && rates.iter().any(|own| *own > rate * 0.999)
    );
    assert!(peak["ops_per_second"].is_null(), "{peak}");
    assert!(row["notes"].to_string().contains("fit in a cache"), "{}", row["notes"]);
}

#[test]
fn a_tuning_that_is_wrong_or_broken_costs_only_itself() {
    let faults = "\n#if way == 1\nif (i == 777) data[i] = 5;\n#elif way == 2\nnonsense\n#elif way == 3\n\
                  data[(1ul << 44) + n] = 1;\n\
                  #elif way == 5\ndata[n] = 1;\n#endif\n";
    let keys = KEYS.replace("local = [64]", "local = ['64 - 32 * (way == 4)']");
    let scratch = scaling(&format!("{keys}\ndefines = {{ way = [0, 1, 2, 3, 4, 5, 6] }}"), faults);
    let ran = scratch.layer("HANG_AT_GROUP", "32").timing_out_on_cue().run(RUN);
    let row = &ran.result()["benchmarks"][0];
    assert_verified(row);
    let words = [
        "",
        "data[777] is 5, and",
        "cannot compile",
        "crashed",
        "within 120 s",
        "out of bounds",
        "",
    ];
    assert_eq!(items(&row["points"]).len(), words.len());
    for (point, words) in items(&row["points"]).iter().zip(words) {
        assert_eq!(point["seconds"].is_number(), words.is_empty(), "{point}");
        assert!(point["reason"].as_str().unwrap_or("").contains(words), "{point}");
    }
    assert!(ran.stderr.contains(": -Dway=") && ran.stderr.contains("local 64"), "{}", ran.stderr);
}

#[test]
fn texts_are_defined_as_they_are_written() {
    let keys = format!("{KEYS}\ndefines = {{ BODY = ['i += 0', 'data[i] ^= \"a b\"[1]'] }}");
    let ran = scaling(&keys, "BODY;").run(RUN);
    let row = &ran.result()["benchmarks"][0];
    assert_verified(row);
    assert_eq!(
        (&row["peak"]["params"]["BODY"], &row["tuned"]["texts"]["BODY"][0]),
        (&0.into(), &"i += 0".into())
    );
    assert!(row["points"][1]["reason"].as_str().unwrap().contains("wrong output"));
    assert!(ran.stderr.contains("-DBODY='i += 0'"), "{}", ran.stderr);
}

#[test]
fn npy_files_give_vectors_and_what_they_must_become() {
    let kernel = "kernel void b(global float3 *to, global const float3 *from, float3 by, local float *unused) {\n\
                  to[get_global_id(0)] = from[get_global_id(0)] * by; }";
    let keys = "source = 'k.cl'\nglobal = [2]\narguments = [\n{ name = 'to', buffer = 'float3', expected = 'to.npy' },\n\
                { name = 'from', buffer = 'float3', file = 'from.npy' },\n{ name = 'by', type = 'float3', value = [1, 2, 0.5] },\n\
                { name = 'unused', local = 'float', elements = 4 },\n]";
    let with_output = |header: &str, last: f32| {
        let from = [1f32, 2., 3., 4., 5., 6.].map(f32::to_be_bytes).concat();
        let scratch = Scratch::with_benchmark(keys).file("k.cl", kernel);
        let scratch = with_npy(scratch, "from.npy", &self::header(">f4", "2, 3"), &from);
        with_npy(
            scratch,
            "to.npy",
            header,
            &[1f32, 4., 1.5, 4., 10., last].map(f32::to_le_bytes).concat(),
        )
    };
    assert_verified(&row(&with_output(&header("<f4", "6,"), 3.0)));
    assert_status(
        &row(&with_output(&header("<f4", "6,"), 3.5)),
        "failed",
        "to[1].s2 is 3.0, and to.npy gives 3.5",
    );
    for (header, words) in [
        (header("<f8", "3,"), "holds float64"),
        (header("<f4", "4,"), "whole elements"),
        (header("<f4", "9,"), "cut short"),
        (header("<f4", "2, 3").replace("False", "True"), "Fortran"),
        ("1, 2, 3".into(), "not a .npy file"),
    ] {
        assert_at_line(&with_output(&header, 3.0).run(RUN), 7, words);
    }
    let longer = with_output(&header("<f4", "6,"), 3.0).file(
        "mine.toml",
        &format!(
            "name = 'mine'\n[[benchmark]]\nname = 'b'\n{}",
            keys.replace("file =", "elements = 3, file =")
        ),
    );
    assert_at_line(&longer.run(RUN), 8, "has 3 elements, but from.npy holds 2");
}

#[track_caller]
fn assert_at_line(ran: &Ran, line: usize, words: &str) {
    ran.refuses(words);
    ran.refuses(&format!("mine.toml:{line}:"));
}

#[test]
fn mistakes_are_shown_at_their_line() {
    for (from, to, line, words) in [
        ("global = 'n'", "global = 'n - 1000'", 6, "is 0"),
        ("global = 'n'", "global = 'm'", 6, "does not know `m`"),
        ("global = 'n'", "global = [1, 1, 1, 1]", 6, "one to three"),
        ("global = 'n'", "global = 'n // 2'", 6, "comment"),
        ("local = [64]", "local = [8, 8]", 7, "as many sizes"),
        ("local = [64]", "local = [6.5]", 7, "whole number"),
        ("local = [64]", "restrictions = ['n < 5']", 7, "no tuning"),
        ("local = [64]", "warps = 4", 7, "does not apply"),
        ("local = [64]", "reference_kernel = {}", 7, "the timed kernel itself"),
        (
            "{ name = 'data', buffer = 'uint' },\n{ name = 'n', type = 'uint', value = 'n' },",
            "{ name = 'n', buffer = 'uint' },\n{ name = 'data', buffer = 'uint' },",
            10,
            "in its order",
        ),
        ("local = [64]", "kernel = 'c'", 7, "no kernel named `c`"),
        ("data * 3", "date * 3", 8, "does not know `date`"),
        ("{ name = 'n', type = 'uint', value = 'n' },", "", 9, "takes 2 arguments (data, n)"),
        ("buffer = 'uint'", "buffer = 'float'", 10, "`buffer = \"uint\"`"),
        ("type = 'uint', value = 'n'", "buffer = 'uint'", 11, "`type = \"uint\"`"),
        ("value = 'n'", "value = '-n'", 11, "does not fit"),
    ] {
        assert_at_line(&scaling(&KEYS.replace(from, to), "").run(RUN), line, words);
    }
    scaling(KEYS, "nonsense").run(RUN).refuses("k.cl:4:");
}

#[test]
fn the_limit_counts_the_tunings_that_the_restrictions_leave() {
    let values = Vec::from_iter((0..200).map(|value| value.to_string())).join(",");
    let with = |restriction: &str| {
        let keys = format!(
            "{KEYS}\ndefines = {{ a = [{values}], b = [{values}] }}\nrestrictions = ['{restriction}']"
        );
        scaling(&keys, "").run("run mine.toml --dry-run --format json")
    };
    assert_eq!(with("a < 50").json(0)["rows"][0]["points"], 10_000);
    with("a < 50 || a + b == 398").refuses("more than 10000 tunings");
}

#[test]
fn a_long_launch_is_skipped_with_the_flags_name() {
    // The formula gives this much work 20 ms.
    let keys = format!("{KEYS}\nwork = {{ ops = 2e9 }}");
    let ran = scaling(&keys, "").run("run mine.toml --max-launch-ms 10 -o -");
    assert_status(&ran.result()["benchmarks"][0], "skipped", "--max-launch-ms");
}

#[test]
fn a_check_that_cannot_fail_does_not_verify() {
    let row = row(&scaling(
        &KEYS.replace("data * 3 + 1", "data"),
        "data[i] = (data[i] - 1) * 2863311531u;",
    ));
    assert!(row["verified"] == false && row["notes"].to_string().contains("does nothing"), "{row}");
}

#[test]
fn an_output_of_nan_does_not_verify() {
    let kernel = "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void b(global float *o) {\n\
                  int i = get_global_id(1) * 8 + get_global_id(0); o[i] = sqrt(-o[i]); }";
    let keys = "source = 'k.cl'\nglobal = [8, 8]\narguments = [{ name = 'o', buffer = 'float' }]\nexpected = 'o = sqrt(-o);'";
    let row = row(&Scratch::with_benchmark(keys).file("k.cl", kernel));
    assert_ok(&row);
    assert!(row["verified"] == false && row["notes"].to_string().contains("NaN"), "{row}");
}

#[test]
fn a_define_reaches_the_kernel_past_its_default() {
    let keys = format!("{KEYS}\ndefines = {{ more = [0, 1] }}");
    let row = row(&scaling(&keys, "\n#ifndef more\nconst int more = 0;\n#endif\ndata[i] += more;"));
    assert!(row["points"][1]["reason"].as_str().unwrap().contains("wrong output"), "{row}");
}

#[test]
fn no_kernel_is_launched_in_too_few_dimensions_silently() {
    let kernel = "kernel void b(global uint *out, uint iterations, uint seed) { uint x = get_global_id(1);\n\
                  while (iterations--) x = x * x + seed; out[get_global_id(0)] = x; }";
    let looped = Scratch::with_benchmark("source = 'k.cl'\nops = 1").file("k.cl", kernel);
    for scratch in [looped, scaling(KEYS, "i += get_global_id(1);")] {
        assert!(row(&scratch)["notes"].to_string().contains("dimension"));
    }
}

#[test]
fn an_axis_that_cannot_reach_the_kernel_is_noted() {
    let keys = format!("{KEYS}\ndefines = {{ misspelt = [1, 2], own = [1] }}");
    let notes = row(&scaling(&keys, "\n#define own 3\n"))["notes"].to_string();
    for words in ["`misspelt` changes nothing", "defines own itself"] {
        assert!(notes.contains(words), "{notes}");
    }
}

#[test]
fn a_driver_that_always_crashes_after_the_tunings_ends_the_row() {
    let scratch = scaling(&format!("{KEYS}\ndefines = {{ way = [0, 1] }}"), "");
    assert_status(
        &row(&scratch.layer("ON_KERNEL", "empty").layer("DO", "abort")),
        "failed",
        "crashed",
    );
}

#[test]
fn a_kernel_file_gives_a_suite_that_runs() {
    let scratch = Scratch::new().file(
        "my blur.cl",
        &std::fs::read_to_string(format!("{ROOT}/examples/tune/blur.cl")).unwrap(),
    );
    let suite = scratch.run("run my␣blur.cl").expect(0).stdout.clone();
    assert!(suite.contains(r#"{ name = "height", type = "int", value = "H" }"#), "{suite}");
    let row = row(&scratch.file("mine.toml", &suite));
    assert_ok(&row);
    assert_eq!((&row["id"], &row["verified"]), (&"my_blur/blur".into(), &false.into()));
}

fn assert_blur_is_tuned(scratch: &Scratch, sizes: &str) {
    let result = scratch
        .run(&RUN.replace("mine.toml", &format!("$ROOT/examples/tune/blur.toml {sizes}")))
        .result();
    let row = &result["benchmarks"][0];
    assert_verified(row);
    assert_eq!(
        items(&row["points"]).iter().filter(|point| point["seconds"].is_number()).count(),
        10
    );
}

#[test]
fn the_tuned_example_is_verified() {
    assert_blur_is_tuned(&Scratch::new(), "--problem W=300 --problem H=201");
}

#[test]
#[ignore = "it needs Oclgrind, and `scripts/test-tools` runs it"]
fn the_tuned_example_has_no_race_or_stray_access() {
    let scratch = Scratch::new().under_oclgrind();
    assert_blur_is_tuned(&scratch, "--problem W=19 --problem H=10");
    assert_eq!(scratch.oclgrind_log(), "");
}

/// Each file with its keys, the last store of its kernel, and a store that spoils one element after it.
const SHARED_CASES: [[&str; 4]; 4] = [
    [
        "in-place.cl",
        "kernel = 'accumulate'\nglobal = [5000]\nexpected = 'total[id] += iterations * weight * rate[id];'\n\
         arguments = [{ name = 'total', buffer = 'uint' }, { name = 'rate', buffer = 'uint' },\n\
         { name = 'weight', type = 'uint', value = 7 }, { name = 'iterations', type = 'uint', value = 5 }]",
        "rate[i];",
        "if (i == 4321 && n == 0) total[i]++;",
    ],
    [
        "vector-out.cl",
        "kernel = 'springs'\nglobal = [2048]\nexpected = '''float4 sum = 0;\n\
         for (uint n = 0; n < iterations; n++) sum += (place[(id + n + 1) % 1024] - place[id % 1024]) * place[(id + n + 1) % 1024].w;\n\
         pull.xyz = sum; pull.w = 0;'''\narguments = [{ name = 'pull', buffer = 'float4' },\n\
         { name = 'place', buffer = 'float4', elements = 1024 }, { name = 'iterations', type = 'uint', value = 8 }]",
        "(sum, 0.0f);",
        "if (i == 1234) pull[i].w = 1e-9f;",
    ],
    [
        "lowercase-define.cl",
        "kernel = 'tuned'\ndefines = { block_size_x = [32, 64], tile_size = [2, 4] }\nglobal = [4096]\nlocal = ['block_size_x']\n\
         expected = 'out = id; for (uint n = 0; n < iterations * tile_size; n++) out = out * out + seed;'\n\
         arguments = [{ name = 'out', buffer = 'uint' }, { name = 'iterations', type = 'uint', value = 1 },\n\
         { name = 'seed', type = 'uint', value = 12345 }]",
        "out[i] = v;",
        "if (i == 4095) out[i]++;",
    ],
    [
        "two-d.cl",
        "kernel = 'blend_rows'\nglobal = [256, 128]\nlocal = [16, 8]\n\
         arguments = [{ name = 'out', buffer = 'float', expected = 'out = 0.5f * (image[id] + image[(id + 256) % 32768]);' },\n\
         { name = 'image', buffer = 'float' }]",
        "next * width + column]);",
        "if (row == 77 && column == 3) out[row * width + column] += 1e-6f;",
    ],
];

#[test]
#[ignore = "it reads ../shared, and `scripts/test` runs it where that folder exists"]
fn the_shared_kernels_are_verified_and_fail_when_one_element_is_spoilt() {
    let folder = format!("{ROOT}/../shared/cases/kernels");
    for [file, keys, store, spoil] in SHARED_CASES {
        let text = std::fs::read_to_string(format!("{folder}/{file}")).unwrap();
        let with = |text: &str| {
            row(&Scratch::with_benchmark(&format!("source = 'k.cl'\n{keys}")).file("k.cl", text))
        };
        let right = with(&text);
        assert_verified(&right);
        assert!(items(&right["points"]).iter().all(|point| point["seconds"].is_number()), "{file}");
        assert_status(
            &with(&text.replace(store, &format!("{store} {spoil}"))),
            "failed",
            "wrong output",
        );
    }
    let steps = format!("run {folder}/convert-suffix.toml --quick -o -");
    items(&Scratch::new().run(&steps).result()["benchmarks"]).iter().for_each(assert_verified);
    let spoilt = Scratch::new()
        .layer("FIND", "gb_counts[gb_id] = gb_done;")
        .layer("REPLACE", "gb_counts[gb_id] = gb_done; if (gb_id == 37) gb_out[gb_id * 2] += 1;");
    for row in items(&spoilt.run(&steps).result()["benchmarks"]) {
        assert_status(row, "failed", "wrong output");
    }
}

#[test]
fn steps_take_a_large_state_and_conversions_with_suffixes() {
    let quarter = |[a, b, c, d]: [u32; 4]| {
        format!(
            "s{a} += s{b}; s{d} = rotate(s{d} ^ s{a}, (T)16); s{c} += s{d}; s{b} = rotate(s{b} ^ s{c}, (T)12);"
        )
    };
    let round: String =
        (0..8).map(|column| quarter([0, 8, 16, 24].map(|row| row + column))).collect();
    let rounding = "x = convert_floatN_rtz(convert_shortN_sat_rtp(x * c)); x = d - x;";
    for keys in [
        format!("type = 'uint'\nstate = 32\nstep = '{round}'\nops = 48"),
        format!(
            "type = 'float'\nstep = '{rounding}'\nops = 4\nwidth = [1, 4]\nranges = {{ x = [1, 200], c = [0.7, 0.9], d = [250, 300] }}"
        ),
    ] {
        assert_verified(&Scratch::with_benchmark(&keys).row());
    }
}

#[test]
fn an_argument_may_be_infinite() {
    let keys = "source = 'k.cl'\nglobal = [256]\narguments = [\n\
                { name = 'data', buffer = 'float', expected = 'data = data * 2.0f;' },\n\
                { name = 'limit', type = 'float', value = inf },\n]";
    let kernel = "kernel void b(global float *data, float limit) {\n\
                  data[get_global_id(0)] = fmin(limit, data[get_global_id(0)] * 2.0f); }";
    assert_verified(&row(&Scratch::with_benchmark(keys).file("k.cl", kernel)));
}

#[test]
fn a_users_axis_keeps_its_values_even_if_a_workload_has_one_of_that_name() {
    let keys = KEYS.replace("n = [1000]", "n = [1000], contention = [0, 2]");
    let scratch = scaling(&keys.replace("global = 'n'", "global = 'n + contention'"), "");
    let ran = scratch.run("run mine.toml -o r.json");
    assert!(
        ran.expect(0).stdout.contains("contention") && !ran.stdout.contains(" all"),
        "{}",
        ran.stdout
    );
}
