//! What the drivers of a few well-known devices would report.

use crate::hardware::{Reported, Target};

pub fn gpu(platform: &str, name: &str, compute_units: u32, max_group: u64) -> Reported {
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

pub fn zen() -> Target {
    let reported = gpu("Portable Computing Language", "AMD EPYC 7763", 2, 4096);
    Target::new(&Reported { kind: Some("CPU".into()), clock_mhz: Some(2600), ..reported }, None)
}

pub fn gtx_770_reported() -> Reported {
    let reported = gpu("NVIDIA CUDA", "GeForce GTX 770", 8, 1024);
    Reported { nv_compute_capability: Some("3.0".into()), ..reported }
}

pub fn gtx_770() -> Target {
    Target::new(&gtx_770_reported(), None)
}
