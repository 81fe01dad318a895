//! The driver's own answers, kept so that a later release can identify the device anew.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reported {
    pub platform_name: Option<String>,
    pub platform_version: Option<String>,
    pub device_name: String,
    pub board_name: Option<String>,
    pub vendor: Option<String>,
    pub vendor_id: Option<u32>,
    pub device_version: Option<String>,
    pub driver_version: Option<String>,
    pub opencl_c_version: Option<String>,
    /// `GPU`, `CPU` or `other`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub compute_units: Option<u32>,
    pub clock_mhz: Option<u32>,
    pub max_work_group_size: Option<u64>,
    /// The limit for a kernel that declares its size, where that is larger. AMD's drivers give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_declared_group_size: Option<u64>,
    pub local_mem_bytes: Option<u64>,
    pub global_mem_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub global_cache_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_line_bytes: Option<u32>,
    pub max_alloc_bytes: Option<u64>,
    pub shares_host_memory: Option<bool>,
    pub has_images: Option<bool>,
    pub native_float_width: Option<u32>,
    pub warp_or_wavefront: Option<u32>,
    pub nv_compute_capability: Option<String>,
    pub amd_gfx_ip: Option<String>,
    /// An x86 processor's vendor, family and model, which its name often does not give.
    pub cpuid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pci_bus_id: Option<String>,
    /// Intel's driver gives it, and some of its releases put it in the device's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pci_device_id: Option<u32>,
    pub extensions: Option<Vec<String>>,
}

impl Reported {
    /// From the driver's own answer, or from a name such as "Intel(R) Graphics [0x56a0]".
    pub fn pci_id(&self) -> Option<u32> {
        let in_name = || {
            u32::from_str_radix(self.device_name.split_once("[0x")?.1.split_once(']')?.0, 16).ok()
        };
        self.pci_device_id.or_else(in_name)
    }

    pub fn is_gpu(&self) -> bool {
        self.kind.as_deref() == Some("GPU")
    }

    /// For a CPU whose driver claims more compute units than this process has threads, the count of threads. More
    /// work-groups than that would share cores, and the clock would read as the share that each gets.
    pub fn fewer_threads(&self) -> Option<u32> {
        let threads = std::thread::available_parallelism().ok()?.get() as u32;
        (self.is_cpu() && self.compute_units? > threads).then_some(threads)
    }

    pub fn is_cpu(&self) -> bool {
        self.kind.as_deref() == Some("CPU")
    }
}

/// Whether a clock can be real. Drivers that do not know it give placeholders such as 0, 1 and 5 MHz.
pub fn is_believable_clock(mhz: f64) -> bool {
    (100.0..=10_000.0).contains(&mhz)
}

/// The first `major.minor` in a text such as "OpenCL C 1.2 PoCL", as 12.
pub fn version_in_tenths(text: &str) -> Option<u32> {
    let (before, after) = text.split_once('.')?;
    let major: u8 = before.rsplit(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()?;
    Some(u32::from(major) * 10 + after.chars().next()?.to_digit(10)?)
}
