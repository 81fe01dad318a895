use super::catalogue::MAKERS;
use super::*;

fn gpu(platform: &str, name: &str, compute_units: u32, max_group: u64) -> Reported {
    Reported {
        platform_name: Some(platform.into()),
        device_name: name.into(),
        kind: Some("GPU".into()),
        compute_units: Some(compute_units),
        clock_mhz: Some(1000),
        max_work_group_size: Some(max_group),
        opencl_c_version: Some("OpenCL C 1.2".into()),
        extensions: Some(vec!["cl_khr_fp64".into()]),
        ..Reported::default()
    }
}

pub fn tahiti() -> Target {
    Target::new(&gpu("AMD Accelerated Parallel Processing", "Tahiti", 32, 256), None)
}

pub fn gtx_770() -> Target {
    let reported = gpu("NVIDIA CUDA", "GeForce GTX 770", 8, 1024);
    Target::new(&Reported { nv_compute_capability: Some("3.0".into()), ..reported }, None)
}

#[test]
fn every_pattern_compiles_and_every_chip_has_its_core() {
    for maker in MAKERS.iter() {
        assert!(!maker.pattern.matches(""));
        for chip in &maker.chips {
            assert!(maker.cores.iter().any(|core| core.id == chip.core), "{}", chip.name);
            for pattern in [&chip.codes, &chip.boards, &chip.cpuid].into_iter().flatten() {
                assert!(!pattern.matches(""), "{}", chip.name);
            }
        }
    }
}

#[test]
fn registers_limit_gcn_as_llvm_says() {
    let waves = |registers| tahiti().core.warps_for_registers(registers).unwrap() / 4;
    assert_eq!([24, 25, 32, 48, 64, 84, 85, 128, 256].map(waves), [10, 9, 8, 5, 4, 3, 2, 2, 1]);
}

#[test]
fn an_unknown_device_still_has_a_target() {
    let reported = Reported { clock_mhz: Some(5), ..gpu("Acme", "Rocket 9", 4, 128) };
    let (device, target) = (Device::new(&reported), Target::new(&reported, None));
    assert_eq!((device.architecture, device.warp_size, device.clock_mhz), (None, None, None));
    assert_eq!((target.warp_size, target.ceiling(4)), (32, None));
}
