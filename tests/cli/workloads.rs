//! The workloads: right on each kind of device, and failed when their kernels are wrong.

use crate::support::{ROOT, Scratch, assert_ok, assert_status, assert_verified, items, quick_rows};

const ALGORITHMS: &str = "binning reduce sort";
const OTHERS: &str = "memory launch matmul search";
/// It has a form only for NVIDIA's recent cards.
const LOOKS_BACK: &str = "reduce/scan_single_pass";
const GLOBAL_ATOMICS: &str =
    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics";

#[test]
fn every_row_is_verified_on_the_cpu() {
    let rows = quick_rows(&Scratch::new(), &format!("atomics {ALGORITHMS} --problem size=4,70004"));
    assert_eq!(rows.len(), 22 + 5 + 6 + 3);
    for row in &rows {
        if row["id"] == LOOKS_BACK {
            assert_status(row, "skipped", "no such instruction");
            continue;
        }
        assert_ok(row);
        assert_verified(row);
        assert!(row["peak"][row["metric"].as_str().unwrap()].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn shared_counters_and_used_results_are_verified() {
    let axes = "--problem contention=1,3,0 --problem USED=1 --warps 2";
    let scratch = Scratch::new().gtx_770().layer("UINT_1002", "2").all_atomics();
    quick_rows(&scratch, &format!("atomics {axes}")).iter().for_each(assert_verified);
}

#[test]
fn the_sort_takes_equal_keys_and_any_size() {
    let rows = quick_rows(
        &Scratch::new(),
        "sort --problem size=2,17,4097,65536 --problem key_bits=0,2,32",
    );
    for row in &rows {
        assert_verified(row);
        assert_eq!(
            items(&row["points"]).iter().filter(|point| point["seconds"].is_number()).count(),
            12
        );
        assert!(row["peak"]["wall_seconds"].as_f64() >= row["peak"]["seconds"].as_f64());
    }
    assert_eq!(rows[0]["peak"]["launch"]["launches"], 16 * 17 / 2);
}

#[test]
fn the_binning_table_names_a_winner_beside_the_host() {
    let ran = Scratch::new().run("run binning --quick --problem size=5000 --format markdown");
    ran.expect(0);
    let lines: Vec<&str> = ran.stdout.lines().skip_while(|line| !line.contains("winner")).collect();
    assert!(lines[0].ends_with("| host | winner |"), "{}", ran.stdout);
    let titles: Vec<&str> = lines[0].split(" | ").collect();
    for line in &lines[2..4] {
        let cells: Vec<&str> = line.trim_end_matches(" |").split(" | ").collect();
        let time = |index: &usize| cells[*index].parse::<f64>().unwrap();
        let named = (3..8).find(|index| titles[*index] == cells[9]).unwrap();
        assert!((3..8).all(|index| time(&named) <= time(&index)), "{line}");
    }
}

#[test]
#[ignore = "it needs Oclgrind, and `scripts/test-tools` runs it"]
fn oclgrind_has_nothing_to_report() {
    let cases = [
        "memory search launch --warps 4 --problem size=8192 --problem pages=8 --problem stride=128",
        "binning --problem size=4200 --problem bins=8192 --problem sorted=0",
        "reduce sort --filter */{sum*,mean*,scan,bitonic*,radix} --problem size=4200",
        "atomics --warps 2 --problem contention=3 --problem USED=1",
        "matmul --filter */tiled --problem size=128",
        "matmul --filter */naive --problem size=32",
    ];
    for arguments in cases {
        let scratch = Scratch::new().under_oclgrind();
        for row in quick_rows(&scratch, arguments) {
            assert_verified(&row);
        }
        assert_eq!(scratch.oclgrind_log(), "");
    }
}

#[test]
#[ignore = "it needs Oclgrind, and `scripts/test-tools` runs it"]
fn oclgrind_would_report_a_race() {
    let source = std::fs::read_to_string(format!("{ROOT}/cl/scan.cl")).unwrap();
    let scratch =
        Scratch::with_benchmark("workload = 'scan'\nsource = 'k.cl'\nproblem = { size = [2000] }")
            .file(
                "k.cl",
                &source
                    .replacen("LOCAL_BARRIER();", "", 1)
                    .replace("reach *= 4) {", "reach *= 4) { scratch[0].x++;"),
            )
            .under_oclgrind();
    quick_rows(&scratch, "mine.toml");
    assert!(scratch.oclgrind_log().contains("data race"));
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn every_kernel_is_opencl_c_1_0_and_compiles_for_gcn_and_kepler() {
    let mut scratch = Scratch::new();
    let mut files = String::new();
    for name in format!("atomics {ALGORITHMS} {OTHERS}").split(' ') {
        let text = std::fs::read_to_string(format!("{ROOT}/suites/{name}.toml")).unwrap();
        let text =
            format!("options = '-cl-std=CL1.0'\n{}", text.replace("../cl", &format!("{ROOT}/cl")));
        scratch = scratch.file(&format!("{name}.toml"), &text);
        files += &format!("{name}.toml ");
    }
    let audit = scratch.run(&format!("inspect {files}--target gfx600,sm_35 --format json")).json(0);
    for row in items(&audit["rows"]) {
        // Only a kernel that was assembled has a count of registers.
        let is_unbuilt = row["reason"] == "it has no kernel" || row["id"] == LOOKS_BACK;
        assert!(row["registers"].is_number() || is_unbuilt, "{row}");
    }
}

/// The compiler of such a card has no atomics but those of its extensions.
fn tesla(minor: &str, extensions: &str) -> Scratch {
    let lacking = [
        "global_int32_base",
        "global_int32_extended",
        "local_int32_base",
        "local_int32_extended",
        "int64_base",
    ];
    let undefined: String = (lacking.iter().filter(|name| !extensions.contains(**name)))
        .map(|name| format!("#undef cl_khr_{name}_atomics\n"))
        .collect();
    let poisoned = if extensions.is_empty() {
        "#undef atomic_add\n#define atomic_add(...) NO ATOMICS\n"
    } else {
        ""
    };
    (Scratch::new().gtx_770().layer("TEXT_102B", "GeForce 8800").layer("UINT_1002", "2"))
        .layer("TEXT_1030", &format!("cl_nv_device_attribute_query {extensions}"))
        .layer("UINT_4000", "1")
        .layer("UINT_4001", minor)
        .layer("ULONG_1004", "512")
        .layer("ULONG_1023", "16384")
        .layer("FIND", "#line 1 \"gb_source\"")
        .layer("REPLACE", &format!("{undefined}{poisoned}"))
}

fn assert_runs_all_but(scratch: &Scratch, chosen: &str, is_lacking: impl Fn(&str) -> bool) {
    for row in quick_rows(scratch, &format!("{chosen} --problem size=9000 --warps 2")) {
        match is_lacking(row["id"].as_str().unwrap()) {
            _ if row["id"] == LOOKS_BACK => assert_status(&row, "skipped", "no such instruction"),
            true => assert_status(&row, "skipped", "_atomics, which this device"),
            false => assert_verified(&row),
        }
    }
}

#[test]
fn capability_1_0_reduces_sorts_and_bins_with_no_atomics() {
    assert_runs_all_but(&tesla("0", ""), &format!("atomics {ALGORITHMS}"), |id| {
        id.contains("atomic") || (id.starts_with("binning") && id != "binning/global_sort")
    });
}

#[test]
fn capability_1_1_skips_local_atomics() {
    let chosen =
        "atomics binning reduce --filter atomics/* --filter */{*atomic,hierarchical,table_scan}";
    assert_runs_all_but(&tesla("1", GLOBAL_ATOMICS), chosen, |id| {
        ["atomics/local", "64", "hierarchical", "table_scan"].iter().any(|word| id.contains(word))
    });
}

#[test]
fn a_size_that_does_not_fit_is_skipped_and_a_smaller_one_gives_the_peak() {
    let scratch = Scratch::new().layer("ULONG_101F", "8388608");
    let row = &quick_rows(&scratch, "reduce --filter */sum --problem size=64Ki,1Mi")[0];
    assert_eq!(row["peak"]["params"]["size"], 65536);
    let large =
        items(&row["points"]).iter().find(|point| point["params"]["size"] == 1 << 20).unwrap();
    assert!(large["reason"].as_str().unwrap().contains("2 MiB of memory"), "{large}");
    assert_status(
        &quick_rows(&scratch, "reduce --filter */sum --problem size=1Mi")[0],
        "skipped",
        "memory",
    );
}

#[test]
fn each_broken_workload_fails() {
    for (arguments, sound, broken) in [
        ("atomics", "done < iterations", "done + 1 < iterations"),
        ("binning --problem size=5000", "+ cell.x", "+ (cell.x ^ 1)"),
        (
            "reduce --filter */{sum*,mean*,scan} --problem size=5000",
            "ROW(k) < vectors ?",
            "ROW(k) + 9 < vectors ?",
        ),
        ("sort --filter */bitonic* --problem size=5000", "a.x > b.x", "a.x > b.x + (1 << 20)"),
        (
            "memory --filter */global_copy --filter */strided_read --problem size=64Ki",
            "* GROUP_SIZE + LOCAL_ID;",
            "* GROUP_SIZE + LOCAL_ID + 4;",
        ),
        // This breaks the portable form and that for a CPU, since either would stand in for the other.
        (
            "memory --filter */global_read --problem size=64Ki",
            "sums[GROUP_ID] =",
            "sums[GROUP_ID] = 1 +",
        ),
        ("memory --filter */global_write --problem size=64Ki", "(0, 7, 13, 21)", "(0, 7, 13, 22)"),
        (
            "memory --filter */{working_set,*latency,line_size,tlb,constant_divergent,image_filtered} --filter */{local,constant,image}_read --problem size=64Ki",
            "done < iterations",
            "done + 1 < iterations",
        ),
        ("memory --filter */copy_beside_kernel --problem size=64Ki", "(x >> 15)", "(x >> 14)"),
        (
            "memory --filter */host_read --problem size=64Ki",
            "sums[GROUP_ID] =",
            "sums[GROUP_ID] = 1 +",
        ),
        ("launch --filter */queued --filter */round_trip", "+= 1", "= 1"),
        ("matmul --filter */naive --filter */tiled --problem size=128", "= mad(", "= -mad("),
        ("search --problem size=64Ki", "found[stretch] = bits", "found[stretch] = bits << 1"),
    ] {
        let scratch = Scratch::new().layer("FIND", sound).layer("REPLACE", broken);
        for row in quick_rows(&scratch, arguments) {
            assert_status(&row, "failed", "wrong output");
            assert_eq!(row["verified"], false);
        }
    }
}

#[test]
fn a_users_own_kernel_file_is_run_and_checked() {
    let source = std::fs::read_to_string(format!("{ROOT}/cl/sort.cl")).unwrap();
    let with = |kernel: &str| {
        Scratch::with_benchmark("workload = 'sort_by_steps'\nsource = 'k.cl'\nproblem = { size = [300] }\ngroup_size = 32").file("k.cl", kernel)
    };
    assert_eq!(with(&source).row()["peak"]["params"]["group_size"], 32);
    assert_status(
        &with(&source.replace("pairs[low] = b;", "pairs[low].x = b.x;")).row(),
        "failed",
        "lost its value",
    );
    assert_status(
        &with("kernel void other(void) {}").row(),
        "failed",
        "no kernel named `sort_step`",
    );
    with("\n\nkernel void sort_step(void) { nonsense; }")
        .run("run mine.toml -o -")
        .refuses("k.cl:3");
}

#[test]
fn memory_launch_matmul_and_search_are_verified_on_the_cpu() {
    let small = [
        quick_rows(&Scratch::new(), "memory launch search --problem size=8Ki,1Mi"),
        quick_rows(&Scratch::new(), "matmul --problem size=128"),
    ];
    for row in small.iter().flatten() {
        match row["id"].as_str().unwrap() {
            "memory/bank_conflicts" | "memory/barrier" => assert_status(row, "skipped", "GPU"),
            _ => assert_verified(row),
        }
    }
    let share = small[1][2]["peak"]["ops_per_clock_per_cu"].as_f64().unwrap()
        / small[1][0]["peak"]["ops_per_clock_per_cu"].as_f64().unwrap();
    let given = small[1][2]["derived"]["share_of_baseline"].as_f64().unwrap();
    assert!((given / share - 1.0).abs() < 1e-5);
}

#[test]
fn every_tuning_and_conflict_is_verified_with_a_gpus_groups() {
    let scratch = Scratch::new().tahiti().layer("UINT_1002", "2");
    for arguments in [
        "memory --filter */local_read --filter */constant_read --filter */bank_conflicts --warps 4",
        "matmul --filter */tiled --problem size=256",
    ] {
        let ran = scratch.run(&format!("run {arguments} -o -"));
        for row in items(&ran.result()["benchmarks"]) {
            assert_verified(row);
            assert!(
                items(&row["points"]).len() > 1
                    && items(&row["points"]).iter().all(|point| point["reason"].is_null()),
                "{row}"
            );
        }
    }
}

#[test]
fn a_failed_allocation_leaves_a_smaller_size() {
    let scratch = Scratch::new().layer("MAX_BUFFER", "2000000");
    let row = &quick_rows(&scratch, "memory --filter */global_read --problem size=1Mi,4Mi")[0];
    assert_eq!(row["peak"]["params"]["size"], 1 << 20);
    assert!(row["notes"].to_string().contains("out of memory"), "{row}");
}

#[test]
fn a_drifting_peak_is_measured_in_six_processes() {
    let row = |arguments: &str| {
        let ran = Scratch::new().run(&format!("run {arguments} -o -"));
        (ran.result()["benchmarks"][0].take(), ran.stderr)
    };
    let (launch, log) = row("launch --filter */queued");
    assert!(log.contains("[run 6] launch/queued: "), "{log}");
    let mut runs: Vec<f64> =
        items(&launch["runs"]).iter().map(|run| run["per_second"].as_f64().unwrap()).collect();
    runs.sort_by(f64::total_cmp);
    assert_eq!(launch["peak"]["latency_seconds"], runs[3]);
    assert_eq!(launch["peak"]["interval_95"], serde_json::json!([runs[0], runs[5]]));
    assert!(row("launch --filter */queued --quick").0["runs"].is_null());
    for other in ["int --filter int/xor", "reduce --filter */sum --problem size=64Ki"] {
        let (row, _) = row(&format!("{other} --quick --runs 3"));
        assert_eq!(items(&row["runs"]).len(), 3, "{row}");
    }
}
