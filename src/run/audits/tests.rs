//! clang and `ptxas` stand in for an H100's driver.

use super::*;
use crate::audit::{Clang, nvidia, tools};
use crate::hardware::Target;
use crate::result::Verdict;
use crate::result::{Audit, BenchmarkResult, Finding, FindingKind, Status, UNNAMED};
use crate::run::peak::OverCeiling;
use crate::run::row::form_result;
use crate::run::sweep::Swept;
use crate::suite::Benchmark;
use crate::suite::tests::benchmark;
use crate::workload::Overrides;

const HONEST: &str = "step = 'x *= y; y *= x;'\nops = 2\ninstructions.hopper = ['IMAD']";
const OTHER: &str = "step = 'x *= y; y *= x;'\nops = 2\ninstructions.hopper = ['POPC']";
const FUSED: &str = "step = 'x = x + c + y; y = y + d + x;'\nops = 4";
const OVERSTATED: &str = "step = 'x = y * y + x; y = x * x + y;'\nops = 6";
const INNER_LOOP: &str = "step = '_Pragma(\"nounroll\") for (uint i = 0; i < 64; i++) x = x * x + c;'\n\
                          ops = 64\nunroll = 1";

fn h100() -> Reported {
    Reported {
        platform_name: Some("NVIDIA CUDA".into()),
        device_name: "NVIDIA H100".into(),
        nv_compute_capability: Some("9.0".into()),
        max_work_group_size: Some(1024),
        ..Reported::default()
    }
}

/// Gives `test` the plan of a step with these keys, and its binary.
fn with_step<T>(keys: &str, test: impl FnOnce(&FormPlan<'_>, Binary) -> T) -> T {
    let benchmark = benchmark(&format!("type = 'uint'\nilp = 2\nloop_length = 192\n{keys}"));
    let benchmark = Benchmark { is_built_in: false, ..benchmark };
    let target = Target::new(&h100(), None);
    let plan = FormPlan::new(&benchmark, &benchmark.forms[0], &target, &Overrides::default());
    let kernel = &plan.kernels[0];
    let ptx = Clang::new(&nvidia::clang_target(90), None)
        .unwrap()
        .compile(&plan.source(kernel).text, &["-w"], None)
        .unwrap();
    let folder = tools::scratch("k.ptx", ptx.as_bytes()).unwrap();
    tools::run_any("ptxas", &["-arch=sm_90", "-o", "k.cubin", "k.ptx"], folder.path()).unwrap();
    let cubin = std::fs::read(folder.path().join("k.cubin")).unwrap();
    test(&plan, Binary { from_driver: ptx.into(), cubin, ..Binary::default() })
}

/// The row as a run leaves it, and the run's notes. `excess` is how many times too high its rate was.
fn audited_row(
    keys: &str,
    loads_cubin: bool,
    excess: Option<f64>,
) -> (BenchmarkResult, Vec<String>) {
    with_step(keys, |plan, built| {
        let (mut audits, from_driver) = (Audits::new(&h100()), built.from_driver.clone());
        let built = Arc::new(built);
        audits.disassembler.as_ref().unwrap().start(&plan.source(&plan.kernels[0]), &built);
        let ptx = Arc::new(Binary { from_driver, ..Binary::default() });
        let audit =
            audits.audit(plan, &plan.kernels[0], || Some(if loads_cubin { built } else { ptx }));
        let over_ceiling = excess.map(|excess| OverCeiling {
            excess,
            finding: Finding::new(FindingKind::Inconsistent, ""),
        });
        (form_result(plan, Swept { over_ceiling, ..Swept::default() }, audit).row, audits.notes())
    })
}

fn audited(keys: &str, loads_cubin: bool) -> (Status, Audit, Vec<String>) {
    let (row, notes) = audited_row(keys, loads_cubin, None);
    (row.status, row.audit.unwrap(), notes)
}

#[test]
#[ignore = "it needs clang and ptxas, and `scripts/test-tools` runs it"]
fn a_sound_step_ends_with_its_opcodes() {
    let (status, audit, notes) = audited(HONEST, true);
    assert_eq!((status, audit.verdict, notes.len()), (Status::Ok, Verdict::AsExpected, 0));
    assert!(audit.instructions["IMAD"] > 100, "{audit:?}");
}

#[test]
#[ignore = "it needs clang and ptxas, and `scripts/test-tools` runs it"]
fn missing_operations_make_a_row_suspect_and_so_do_others_in_a_tables_row() {
    for (keys, expected) in [
        (OVERSTATED, (Status::Suspect, Verdict::Folded)),
        (FUSED, (Status::Ok, Verdict::Fused)),
        ("step = 'x = y * y + x; y = x * x + y;'\nops = 4", (Status::Ok, Verdict::Fused)),
        (INNER_LOOP, (Status::Ok, Verdict::NotCheckable)),
        (OTHER, (Status::Ok, Verdict::AnotherInstruction)),
        (&format!("{OTHER}\nrow = 'popcount'"), (Status::Suspect, Verdict::AnotherInstruction)),
    ] {
        let (status, audit, _) = audited(keys, true);
        assert_eq!((status, audit.verdict), expected, "{keys}: {audit:?}");
    }
}

#[test]
#[ignore = "it needs clang and ptxas, and `scripts/test-tools` runs it"]
fn a_cubin_that_was_not_loaded_is_not_read() {
    let (status, audit, notes) = audited(HONEST, false);
    assert_eq!((status, audit.verdict), (Status::Ok, Verdict::NotCheckable));
    assert!(matches!(&notes[..], [note] if note.contains("PTX")), "{notes:?}");
}

#[test]
#[ignore = "it needs clang and ptxas, and `scripts/test-tools` runs it"]
fn with_no_disassembler_the_count_is_the_same_and_a_fused_step_is_not_called_folded() {
    for (keys, verdict) in [
        (HONEST, Verdict::AsExpected),
        (FUSED, Verdict::NotCheckable),
        (OVERSTATED, Verdict::Folded),
        (INNER_LOOP, Verdict::NotCheckable),
    ] {
        with_step(keys, |plan, binary| {
            let both = [
                nvidia::count(&binary, 90, ""),
                Reader::of(&h100()).unwrap().disassemble(&[&binary]).remove(0),
            ];
            let (kernel, tags) = (&plan.kernels[0], tags_of(&h100()));
            let [counted, named] = both.map(|compiled| {
                audit_kernel(
                    plan.target,
                    &tags,
                    plan.form,
                    &kernel.shape(),
                    &plan.kernel_names(kernel),
                    &compiled.unwrap(),
                )
            });
            assert_eq!(counted.verdict, verdict, "{keys}: {counted:?}");
            assert_eq!(counted.instructions[UNNAMED], named.instructions.values().sum::<u32>());
            assert!(counted.registers.is_some_and(|registers| (8..64).contains(&registers)));
        });
    }
}

#[test]
#[ignore = "it needs clang and ptxas, and `scripts/test-tools` runs it"]
fn fused_operations_may_pass_the_ceiling_as_far_as_their_instructions_do_not() {
    let status = |keys: &str, excess: f64| audited_row(keys, true, Some(excess)).0.status;
    assert_eq!(status(FUSED, 1.9), Status::Ok);
    assert_eq!([status(FUSED, 2.2), status(OVERSTATED, 1.1)], [Status::Suspect; 2]);
}
