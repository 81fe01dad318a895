//! `gpubench inspect`.

use crate::support::{Scratch, items};
use serde_json::Value;

const GCN: &str = "gfx600,gfx601,gfx701,gfx803,gfx900,gfx906";

fn rows(scratch: &Scratch, arguments: &str, code: i32) -> Vec<Value> {
    items(&scratch.run(&format!("inspect {arguments} --format json")).json(code)["rows"]).to_vec()
}

fn audits(row: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(row).chain(items(&row["forms"]))
}

fn count(audit: &Value, start: &str) -> f64 {
    let opcodes = audit["instructions"].as_object().unwrap();
    opcodes
        .iter()
        .filter(|(opcode, _)| opcode.starts_with(start))
        .map(|(_, count)| count.as_f64().unwrap())
        .sum()
}

/// `scripts/other-compilers` audits every row of these suites.
#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn gcn_gets_one_named_instruction_for_each_operation() {
    let named: [(&str, &[&str]); 8] = [
        ("int/mul24", &["v_mul_u32_u24"]),
        ("int/mad24", &["v_mad_u32_u24"]),
        ("int/mul_hi24", &["v_mul_hi_u32_u24"]),
        ("int/mul32", &["v_mul_lo_"]),
        ("int/mul_hi", &["v_mul_hi_u32"]),
        ("int/add", &["v_add_"]),
        ("int/xor", &["v_xor_b32"]),
        ("int/add64", &["v_add_", "v_addc_"]),
    ];
    let ids = named.map(|(id, _)| id).join(",");
    let rows = rows(&Scratch::new(), &format!("int --filter {{{ids}}} --target gfx600,gfx906"), 0);
    assert_eq!(rows.len(), 2 * named.len());
    for row in &rows {
        let (_, opcodes) = named.iter().find(|(id, _)| row["id"] == *id).unwrap();
        for audit in audits(row) {
            assert_eq!(audit["verdict"], "as-expected", "{row}");
            let counts = Vec::from_iter(opcodes.iter().map(|opcode| count(audit, opcode)));
            assert!(counts.iter().all(|count| Some(*count) == audit["ops"].as_f64()), "{row}");
            assert!(counts.iter().sum::<f64>() >= 0.97 * count(audit, "v_"), "{row}");
            assert_eq!(count(audit, "s_"), 3.0, "{row}");
        }
    }
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn keplers_instructions_are_counted_without_a_disassembler() {
    let ids = ["int/add", "int/xor", "int/mul32", "int/mad32", "int/mul_hi", "float/fma32"];
    let chosen = format!("int float --filter {{{}}} --target sm_30,sm_35", ids.join(","));
    let rows = rows(&Scratch::new(), &chosen, 0);
    for id in ids {
        let on = |target: &str| {
            rows.iter().find(|row| row["id"] == id && row["target"] == target).unwrap()
        };
        assert_eq!(on("sm_35")["verdict"], "as-expected", "{}", on("sm_35"));
        assert!((on("sm_35")["instructions_per_op"].as_f64().unwrap() - 1.0).abs() < 0.07);
        // Without CUDA 10 there is only PTX, which proves nothing.
        assert!(on("sm_30")["verdict"] == "not-checkable" || on("sm_30")["registers"].is_number());
        assert!(count(on("sm_30"), "") > 100.0);
    }
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn hoppers_machine_code_is_read() {
    let row = &rows(&Scratch::new(), "int --filter int/mul32 --target sm_90", 0)[0];
    assert_eq!((&row["verdict"], &row["level"]), (&"as-expected".into(), &"machine".into()));
    assert_eq!(row["instructions"]["IMAD"].as_f64(), row["ops"].as_f64());
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn register_pressure_gives_the_wavefronts_that_it_aims_at() {
    let rows =
        rows(&Scratch::new(), &format!("occupancy --filter */registers_* --target {GCN}"), 0);
    let waves: Vec<u64> =
        rows.iter().map(|row| row["warps_per_scheduler"].as_u64().unwrap()).collect();
    assert_eq!(waves, [8, 4, 3, 2].repeat(6));
    assert!(rows.iter().all(|row| row["spill_bytes"] == 0));
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn naive_steps_are_exposed() {
    for (step, target, verdict) in [
        ("x = mul24(x, y); y = mul24(y, x);", "gfx600", "another-instruction"),
        ("x += c;", "gfx600", "folded"),
        ("x += c;", "sm_30", "folded"),
        ("x += c;", "sm_35", "folded"),
        ("x += y; x += z; y += x; y += z;", "gfx906", "fused"),
    ] {
        let row =
            &rows(&Scratch::with_step("uint", step), &format!("mine.toml --target {target}"), 1)[0];
        assert_eq!(row["verdict"], verdict, "{step}: {row}");
    }
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn a_partly_folded_xor_is_exposed() {
    let keys = "type = 'uint'\nstep = 'x ^= p;'\nops = 1\nring = 5\nunroll = 8\nilp = 1";
    let row = &rows(&Scratch::with_benchmark(keys), "mine.toml --target gfx600", 1)[0];
    assert_eq!(row["verdict"], "folded");
    // Later compilers fold more of it.
    let least = if row["compiler"].as_str().unwrap().starts_with("clang 15.") { 0.5 } else { 0.1 };
    assert!((least..0.97).contains(&row["instructions_per_op"].as_f64().unwrap()), "{row}");
}

#[test]
fn a_missing_tool_names_its_package_and_is_no_finding() {
    let row = &rows(&Scratch::new().env("PATH", ""), "int --filter int/add --target gfx600", 0)[0];
    assert_eq!(row["verdict"], "not-checkable");
    assert!(row["reason"].as_str().unwrap().contains("clang-15"));
}

#[test]
fn a_cpu_is_not_checkable() {
    assert_eq!(rows(&Scratch::new(), "int --filter int/add", 0)[0]["verdict"], "not-checkable");
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn the_listing_is_printed_and_a_mistake_is_placed() {
    let ran = Scratch::new().run("inspect int --filter int/mad24 --target gfx600 --listing");
    assert!(ran.expect(0).stdout.matches("\n    v_mad_u32_u24 v").count() > 100);
    Scratch::with_step("uint", "x += q;")
        .run("inspect mine.toml --target gfx600")
        .refuses("mine.toml:5:");
}

/// Their output shows only the last of these, so it cannot tell whether a compiler merged them.
#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn no_barrier_or_unused_atomic_is_merged() {
    let filters = "--filter memory/barrier --filter atomics/*_min --filter atomics/*_max* --filter atomics/*l_exchange*";
    let report = Scratch::new()
        .run(&format!("inspect memory atomics {filters} --target gfx600,sm_35 --format json"))
        .json(0);
    assert_eq!(items(&report["rows"]).len(), 22);
    let all = items(&report["rows"]).iter().flat_map(|row| audits(row).map(move |one| (row, one)));
    for (row, audit) in all {
        let is_counted = |opcode: &str| {
            ["bar", "atom", "ds_m", "ds_wrx"].iter().any(|part| opcode.contains(part))
        };
        let counts = audit["instructions"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(opcode, _)| is_counted(opcode));
        let count: u64 = counts.map(|(_, count)| count.as_u64().unwrap()).sum();
        let written = if row["id"] == "memory/barrier" { 64 } else { 16 };
        // Where no result is used, clang may unroll the loop once.
        let is_unrolled = audit["defines"]["USED"] == 0 && count == 2 * written;
        assert!(count == written || is_unrolled, "{row}");
    }
}

#[test]
fn a_mistake_is_placed_on_a_driver_whose_code_is_not_read() {
    Scratch::with_step("uint", "x += q;").run("inspect mine.toml").refuses("mine.toml:5:");
    let row = &rows(&Scratch::with_step("uint", "x *= y; y *= x;"), "mine.toml", 0)[0];
    assert_eq!(row["verdict"], "not-checkable");
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn a_gap_in_libclc_is_no_mistake() {
    let scratch = Scratch::with_step("float", "x = native_sin(x);");
    let row = &rows(&scratch, "mine.toml --target sm_35", 0)[0];
    assert_eq!(row["verdict"], "not-checkable");
    assert!(row["reason"].as_str().unwrap().contains("libclc"), "{row}");
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn another_kernels_loop_is_left_out() {
    let kernel = |name: &str, body: &str| {
        format!(
            "kernel void {name}(global uint *out, uint iterations, uint seed) {{ uint x = out[get_global_id(0)];\n\
             _Pragma(\"nounroll\") for (uint i = 0; i < iterations; i++) {{ {body} }}\n\
             out[get_global_id(0)] = x; }}\n"
        )
    };
    let text = kernel("k", "x = x * x + i;") + &kernel("other", &"x = clz(x) * x;".repeat(8));
    let keys = "source = 'k.cl'\nkernel = 'k'\nops = 2";
    let scratch = Scratch::with_benchmark(keys).file("k.cl", &text);
    let row = &rows(&scratch, "mine.toml --target gfx600", 0)[0];
    assert_eq!((count(row, "v_mul_lo"), count(row, "v_ffbh")), (1.0, 0.0), "{row}");
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn reading_only_the_ptx_is_said_whatever_the_verdict() {
    for (step, code) in [("x += c;", 1), ("x *= y; y *= x;", 0)] {
        let ran = Scratch::with_step("uint", step).run("inspect mine.toml --target sm_35");
        assert!(ran.expect(code).stdout.contains("those of the PTX"), "{}", ran.stdout);
    }
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn each_value_of_defines_is_shown_by_name() {
    let keys = "type = 'uint'\nstep = 'x = x * y + N; y *= x;'\nops = 2\nilp = 1\ndefines = { N = [0, 3] }";
    let scratch = Scratch::with_benchmark(keys);
    let row = &rows(&scratch, "mine.toml --target gfx600", 0)[0];
    let shown = audits(row).map(|one| (one["defines"]["N"].as_i64(), count(one, "v_add") > 0.0));
    assert_eq!(Vec::from_iter(shown), [(Some(0), false), (Some(3), true)]);
    let ran = scratch.run("inspect mine.toml --target gfx600");
    assert!(ran.stdout.contains("portable N=0") && ran.stdout.contains("portable N=3"));
}

#[test]
fn a_run_that_cannot_be_audited_says_so_once() {
    for scratch in [Scratch::new(), Scratch::new().tahiti(), Scratch::new().gtx_770()] {
        let ran = scratch.run("run int --filter int/mul32 --filter int/mad32 --quick -o -");
        let result = ran.result();
        assert_eq!(items(&result["notes"]).len(), 1);
        assert_eq!(ran.stderr.matches("not audited").count(), 1, "{}", ran.stderr);
        let is_spared = |row: &Value| row["audit"].is_null() && row["status"] != "failed";
        assert!(items(&result["benchmarks"]).iter().all(is_spared));
    }
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn compiling_a_suites_kernels_leaves_its_folder_as_it_was() {
    let scratch = Scratch::new().file("own/stdout", "mine");
    scratch.run("export search -o own").expect(0);
    let files = || std::fs::read_dir(scratch.path("own")).unwrap().count();
    let before = files();
    scratch.run("inspect own/search.toml --target gfx600").expect(0);
    assert_eq!(
        (files(), std::fs::read_to_string(scratch.path("own/stdout")).unwrap().as_str()),
        (before, "mine")
    );
}
