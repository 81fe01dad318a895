use super::catalogue::MAKERS;
use super::*;
use crate::fake::devices::{gpu, tahiti};

#[test]
fn every_pattern_compiles_and_every_chip_has_its_core() {
    for maker in MAKERS.iter() {
        assert!(!maker.pattern.matches(""));
        assert!(maker.gpu_names.iter().all(|names| !names.matches("")));
        let ids = Vec::from_iter(maker.pci_ids.values().flatten());
        assert_eq!(std::collections::BTreeSet::from_iter(&ids).len(), ids.len());
        assert!(maker.pci_ids.keys().all(|name| maker.chips.iter().any(|chip| chip.name == *name)));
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
fn the_larger_rdna_chips_have_half_as_many_registers_again() {
    let target =
        |name: &str| Target::new(&gpu("AMD Accelerated Parallel Processing", name, 16, 256), None);
    let waves = |target: Target| {
        target.core.warps_for_registers(96).unwrap() / target.core.schedulers.unwrap()
    };
    let large = ["gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"];
    assert_eq!(large.map(target).map(waves), [16; 5]);
    assert_eq!(["gfx1030", "gfx1102", "gfx1103", "gfx1150"].map(target).map(waves), [10; 4]);
    let wave_64 = CompilerTraits { warp_size: Some(64), ..CompilerTraits::default() };
    assert_eq!(waves(target("gfx1030").with_compiler(wave_64)), 5);
}

#[test]
fn pairs_of_16_bit_lanes_begin_with_gcn_5_and_compute_capability_5_3() {
    for core in MAKERS.iter().flat_map(|maker| &maker.cores) {
        let expected = match (core.capability(), core.dialect) {
            (Some(capability), _) => [capability >= 53, false, false],
            (None, Some(Dialect::Amdgcn)) => {
                let is_old = ["gcn1", "gcn2", "gcn3", "gcn4"].contains(&core.id.as_str());
                [!is_old, !is_old, false]
            }
            _ => continue,
        };
        assert_eq!(
            ["half", "ushort", "float"].map(|ty| core.takes_pairs(ty)),
            expected,
            "{}",
            core.id
        );
    }
}

#[test]
fn an_unknown_device_still_has_a_target() {
    let reported = Reported { clock_mhz: Some(5), ..gpu("Acme", "Rocket 9", 4, 128) };
    let (device, target) = (DeviceInfo::new(&reported), Target::new(&reported, None));
    assert_eq!((device.architecture, device.warp_size, device.clock_mhz), (None, None, None));
    assert_eq!((target.warp_size, target.ceiling(4)), (32, None));
}

fn assert_is(reported: &Reported, architecture: &str, chip: &str) {
    let device = DeviceInfo::new(reported);
    let identity = identify(reported);
    let is_right = |one: &PossibleChip| {
        let name = one.label.as_ref().map_or("?", |label| label.split(" (").next().unwrap());
        one.tags.iter().any(|tag| tag == architecture)
            && (name == chip || chip.starts_with(&format!("{name} ")))
    };
    assert!(identity.candidates().iter().any(is_right), "{chip}: {device:?}");
    assert!(
        device.architecture.as_ref().is_none_or(|own| own == architecture),
        "{chip}: {device:?}"
    );
}

/// `json` lists drivers' answers, each with the `expected` architecture and chip.
fn assert_all_are_identified(json: &str) {
    let entries: Vec<serde_json::Value> = serde_json::from_str(json).unwrap();
    assert!(!entries.is_empty());
    for entry in entries {
        let [architecture, chip] =
            ["architecture", "chip"].map(|key| entry["expected"][key].as_str().unwrap());
        let reported = serde_json::from_value(entry.clone()).unwrap();
        assert_is(&reported, &architecture.to_lowercase().replace(' ', ""), chip);
        assert!(DeviceInfo::new(&reported).architecture.is_some(), "{chip}");
    }
}

#[test]
fn a_made_up_device_of_each_maker_is_identified() {
    assert_all_are_identified(include_str!("../../tests/fixtures/devices.json"));
}

/// These answers were published by the cards' users, and are no part of the project.
#[test]
#[ignore = "it reads ../shared, and `scripts/test` runs it where that folder exists"]
fn every_shared_reference_device_is_identified() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/reference/devices.json");
    assert_all_are_identified(&std::fs::read_to_string(path).unwrap());
}

#[test]
fn each_drivers_spelling_is_known() {
    let amd = "AMD Accelerated Parallel Processing";
    for (platform, name, units, architecture, chip) in [
        (amd, "Capeverde", 10, "gcn1", "Cape Verde"),
        (amd, "gfx803", 64, "gcn3", "Fiji"),
        (amd, "gfx90c:xnack-", 8, "gcn5", "Raven"),
        (amd, "gfx942:sramecc+:xnack-", 304, "cdna3", "Aqua Vanjaram"),
        (
            "Clover",
            "Radeon RX 560 Series (POLARIS11, DRM 3.40.0, LLVM 11.0.1)",
            16,
            "gcn4",
            "Polaris 11",
        ),
        (
            "rusticl",
            "AMD Radeon RX 9070 XT (radeonsi, gfx1201, LLVM 19.1.7)",
            64,
            "rdna4",
            "Navi 48",
        ),
        ("rusticl", "NV117", 5, "maxwell", "GM107"),
        ("Apple", "AMD Radeon HD - FirePro D700 Compute Engine", 32, "gcn1", "Tahiti"),
        ("Apple", "GeForce GTX 680MX", 8, "kepler", "GK104"),
        ("NVIDIA CUDA", "GeForce GTX 560 Ti", 14, "fermi", "GF110"),
        ("NVIDIA CUDA", "NVIDIA GeForce RTX 5090", 170, "blackwell", "GB20x"),
        (
            "Intel(R) OpenCL Graphics",
            "Intel(R) Iris(R) Xe Graphics [0x9a49]",
            96,
            "intelxe-lp",
            "Xe-LP",
        ),
    ] {
        let reported = gpu(platform, name, units, 256);
        assert_is(&reported, architecture, chip);
        assert_eq!(DeviceInfo::new(&reported).chip.as_deref(), Some(chip), "{name}");
    }
}

#[test]
fn every_compute_capability_has_an_architecture() {
    for capability in
        ["1.0", "1.3", "2.1", "3.2", "3.7", "5.3", "6.0", "7.2", "8.7", "8.9", "10.3", "12.1"]
    {
        let unnamed = gpu("NVIDIA CUDA", "Graphics Device", 4, 512);
        let device = DeviceInfo::new(&Reported {
            nv_compute_capability: Some(capability.into()),
            ..unnamed
        });
        assert!(device.architecture.is_some() && device.max_warps.is_some(), "{capability}");
    }
}

#[test]
fn the_clock_narrows_hawaii_where_it_can() {
    let candidates = |mhz| {
        DeviceInfo::new(&Reported { clock_mhz: Some(mhz), ..gpu("AMD", "Hawaii", 40, 256) })
            .candidates
    };
    assert_eq!(candidates(824), ["Hawaii (FirePro, fp64 1/2)"]);
    assert_eq!(candidates(1000), ["Hawaii (Radeon, fp64 1/8)"]);
    assert_eq!(candidates(0).len(), 2);
}

#[test]
fn the_unit_is_the_one_that_the_driver_counts() {
    let unit = |platform, name, count| {
        let device = DeviceInfo::new(&gpu(platform, name, count, 256));
        (device.unit.unwrap(), device.max_warps.unwrap(), device.notes.len())
    };
    assert_eq!(unit("AMD", "gfx1030", 36), ("WGP".into(), 64, 0));
    assert_eq!(unit("AMD", "gfx1030", 72), ("CU".into(), 32, 0));
    assert_eq!(unit("rusticl", "AMD Radeon RX 6800 XT (navi21)", 72), ("CU".into(), 32, 0));
    assert_eq!(unit("Apple", "Iris Pro", 280), ("thread".into(), 1, 0));
    assert_eq!(unit("AMD", "Pitcairn", 10), ("CU".into(), 40, 1));
}

/// As a log gives it, with no word on its type.
fn logged(platform: &str, name: &str, units: u32) -> DeviceInfo {
    DeviceInfo::new(&Reported { kind: None, ..gpu(platform, name, units, 256) })
}

#[test]
fn intels_pci_id_decides_the_chip_and_an_unknown_one_is_not_guessed() {
    let named =
        |id: &str, units| logged("Intel(R) OpenCL", &format!("Intel(R) Graphics [0x{id}]"), units);
    for (id, units, architecture, chip) in [
        ("56A1", 448, "intelxe-hpg", "ACM-G10"),
        ("5917", 24, "intelgen9", "Skylake to Comet Lake"),
        ("46a6", 96, "intelxe-lp", "Xe-LP"),
        ("e20b", 160, "intelxe2", "Battlemage"),
    ] {
        let device = named(id, units);
        assert_eq!(
            [device.architecture, device.chip, device.unit].map(Option::unwrap),
            [architecture, chip, "EU"]
        );
    }
    let unknown = named("abcd", 128);
    assert!(unknown.architecture.is_none() && unknown.notes[0].contains("0xabcd"));
    let live =
        Reported { pci_device_id: Some(0x46d4), ..gpu("Intel", "Intel(R) Graphics", 32, 256) };
    assert_eq!(DeviceInfo::new(&live).chip.unwrap(), "Xe-LP");
}

#[test]
fn a_count_that_the_chip_cannot_have_is_not_believed() {
    for (name, units) in
        [("TITAN V", 1), ("NVIDIA GeForce GTX 680", 1536), ("AMD Radeon RX 580 (POLARIS10)", 1)]
    {
        let device = logged("clvk", name, units);
        assert!(
            device.compute_units.is_none() && device.notes[0].contains("is not believed"),
            "{name}"
        );
    }
    for (name, units) in
        [("GeForce GT 710", 1), ("NVIDIA Tegra K1", 1), ("NVIDIA A100 MIG 1g.5gb", 14)]
    {
        assert_eq!(logged("NVIDIA CUDA", name, units).compute_units, Some(units), "{name}");
    }
}

#[test]
fn adreno_is_known_under_mesa_and_vulkan() {
    for name in [
        "Adreno (TM) 740",
        "Turnip Adreno (TM) 740",
        "zink Vulkan 1.3(Turnip Adreno (TM) 740 (MESA_TURNIP))",
        "FD740",
    ] {
        assert_eq!(logged("rusticl", name, 1).architecture.as_deref(), Some("adreno7xx"), "{name}");
    }
}

#[test]
fn what_is_no_gpu_gets_no_gpus_units() {
    let phi = "Intel(R) Many Integrated Core Acceleration Card";
    for (name, unit) in [
        (phi, Some("thread")),
        ("Intel(R) FPGA Emulation Device", Some("thread")),
        ("Intel(R) N100", None),
        ("pac_a10 : PAC", None),
    ] {
        let live =
            Reported { kind: Some("other".into()), ..gpu("Intel(R) OpenCL", name, 228, 256) };
        for device in [logged("Intel(R) OpenCL", name, 228), DeviceInfo::new(&live)] {
            assert_eq!((device.unit.as_deref(), device.compute_units), (unit, Some(228)), "{name}");
            assert!(device.warp_size.is_none_or(|size| size == 1));
        }
    }
}
