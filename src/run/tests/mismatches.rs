//! What is planned for cards and drivers that we do not have, against their makers' own sources.

use super::card::{FakeCard, STEP, assert_finding, assert_ok};
use crate::device::{Reading, Throttling};
use crate::fake::devices::{gpu, tahiti};
use crate::hardware::{DeviceInfo, Reported, Target};
use crate::result::FindingKind;
use crate::suite::tests::{benchmark, built_in};
use crate::suite::{self, Benchmark};
use crate::workload::{FormPlan, Overrides, plan};

const AMD: &str = "AMD Accelerated Parallel Processing";

fn amd(name: &str) -> Target {
    Target::new(&gpu(AMD, name, 32, 256), None)
}

fn nvidia(name: &str, capability: &str) -> Target {
    let reported = gpu("NVIDIA CUDA", name, 8, 1024);
    Target::new(&Reported { nv_compute_capability: Some(capability.into()), ..reported }, None)
}

fn intel(name: &str, id: u32) -> Reported {
    Reported {
        vendor_id: Some(0x8086),
        extensions: Some(vec!["cl_intel_required_subgroup_size".into()]),
        ..gpu("Intel(R) OpenCL Graphics", &format!("{name} [{id:#06x}]"), 448, 1024)
    }
}

/// What `read` makes of each form that a quick run would measure.
fn planned<T>(benchmark: &Benchmark, target: &Target, read: impl Fn(&FormPlan<'_>) -> T) -> Vec<T> {
    let plans = plan(benchmark, target, &Overrides { quick: true, ..Overrides::default() });
    FormPlan::tried_first(&plans).filter(|plan| plan.obstacle.is_none()).map(read).collect()
}

fn forms(id: &str, target: &Target) -> Vec<String> {
    planned(&built_in(id), target, |plan| plan.form.name.clone())
}

fn warps(benchmark: &Benchmark, target: &Target) -> Vec<u32> {
    let of_form = |plan: &FormPlan<'_>| {
        let occupancies = plan.kernels.iter().flat_map(|kernel| &kernel.occupancies);
        Vec::from_iter(occupancies.filter_map(|occupancy| occupancy.warps))
    };
    planned(benchmark, target, of_form).concat()
}

#[test]
fn gcn_keeps_to_the_32_wavefronts_that_all_its_units_hold_together() {
    for id in ["memory/working_set", "memory/local_read", "roofline/local", "roofline/global"] {
        assert_eq!(warps(&built_in(id), &tahiti()).into_iter().max(), Some(32), "{id}");
    }
}

#[test]
fn intels_gpus_run_the_rows_that_ask_for_more_warps_than_they_hold() {
    let arc = Target::new(&intel("Intel(R) Graphics", 0x56a1), None);
    for id in ["control/divergence", "control/loop_size", "pipes/fp32", "pipes/mul32_and_fp32"] {
        assert_eq!(warps(&built_in(id), &arc).into_iter().max(), Some(arc.max_warps), "{id}");
    }
}

#[test]
fn intels_compiler_is_told_the_size_of_a_warp() {
    let declares = |target: &Target| {
        let text = |plan: &FormPlan<'_>| plan.source(&plan.kernels[0]).text.clone();
        planned(&built_in("int/add"), target, text)[0].contains("intel_reqd_sub_group_size(16)")
    };
    assert!(declares(&Target::new(&intel("Intel(R) Graphics", 0x3e92), None)));
    assert!(!declares(&tahiti()));
}

#[test]
fn gcn_without_assembly_has_its_bit_instructions() {
    let extensions = Some(vec!["cl_amd_media_ops".into(), "cl_amd_media_ops2".into()]);
    let mut windows = Target::new(&Reported { extensions, ..gpu(AMD, "Ellesmere", 36, 256) }, None);
    windows.dialect = None;
    for id in ["bits/funnel_shift", "bits/extract"] {
        assert!(forms(id, &windows).contains(&"media_ops".into()), "{id}");
    }
    assert_eq!(forms("bits/insert", &windows), ["portable"]);
}

#[test]
fn a_chip_has_its_own_cache_and_local_memory() {
    let mebibytes = |name: &str| amd(name).cache_bytes.map(|bytes| bytes >> 20);
    assert_eq!(["gfx1035", "gfx1103", "gfx950"].map(mebibytes), [Some(2), Some(2), Some(256)]);
    assert_eq!(amd("gfx950").core.local_bytes, Some(160 << 10));
    assert_eq!(nvidia("NVIDIA Thor", "11.0").core.local_bytes, Some(228 << 10));
}

#[test]
fn each_card_has_the_forms_that_its_instruction_set_allows() {
    let blackwell = nvidia("NVIDIA GeForce RTX 5090", "12.0");
    for (target, ids) in [
        (amd("gfx950"), &["matrix/f16", "matrix/bf16", "matrix/int8", "matrix/fp8"][..]),
        (blackwell, &["matrix/fp8", "occupancy/one_per_scheduler"]),
        (nvidia("Tesla V100-SXM2-16GB", "7.0"), &["matrix/f16"]),
        (nvidia("GeForce GTX 580", "2.0"), &["lanes/ballot"]),
    ] {
        for id in ids {
            assert!(!forms(id, &target).is_empty(), "{id}");
        }
    }
    assert_eq!(forms("lanes/shuffle", &nvidia("Tesla K40c", "3.5")), ["ptx_before_volta"]);
}

#[test]
fn a_declared_group_may_pass_amds_usual_limit() {
    let reported = Reported { max_declared_group_size: Some(1024), ..gpu(AMD, "Tahiti", 32, 256) };
    let large = benchmark(&format!("{STEP}reqd_work_group_size = 1024"));
    let fits = |target: &Target| planned(&large, target, |plan| plan.kernels[0].fits(target));
    assert_eq!(fits(&tahiti()), [false]);
    assert_eq!(fits(&Target::new(&reported, None)), [true]);
}

#[test]
fn a_power_cap_is_harmless_only_to_a_kernel_that_counts_its_own_cycles() {
    let sensors = |_| Reading { throttling: Some(Throttling::PowerCap), ..Reading::default() };
    let keys = format!("{STEP}ilp = 8\nwarps = 32");
    assert_ok(&FakeCard { sensors, ..FakeCard::default() }.measure(&keys));
    let amd = FakeCard { sensors, ..super::old_cards::fake_tahiti() };
    assert_finding(&amd.measure(&keys), FindingKind::Disturbed);
}

#[test]
fn the_drivers_line_size_is_used_and_its_placeholder_clock_is_not() {
    let tonga =
        Reported { cache_line_bytes: Some(64), clock_mhz: Some(555), ..gpu(AMD, "Tonga", 32, 256) };
    let target = Target::new(&tonga, None);
    assert_eq!((target.cache_line_bytes, target.clock_mhz), (64, None));
}

#[test]
fn a_late_arc_card_is_known() {
    assert_eq!(DeviceInfo::new(&intel("Intel(R) Graphics", 0x56af)).chip.unwrap(), "ACM-G10");
}

#[test]
fn every_skip_is_a_plain_sentence() {
    let suites = suite::load_all(&[]).unwrap();
    let mut plain = nvidia("NVIDIA H100", "9.0");
    plain.dialect = None;
    for target in [tahiti(), plain, Target::new(&intel("Intel(R) Graphics", 0x56a1), None)] {
        for benchmark in suites.iter().flat_map(|suite| &suite.benchmarks) {
            let plans = plan(benchmark, &target, &Overrides::default());
            let Some(reason) = FormPlan::explain_obstacles(&plans) else { continue };
            assert!(!reason.contains("other hardware than"), "{}: {reason}", benchmark.id);
        }
    }
}
