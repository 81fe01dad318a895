//! Lists the devices of every platform, with what their drivers say of them.

use super::status::failure;
use crate::device::amdgpu;
use crate::device::sensors::{PciAddress, SensorPlace};
use crate::hardware::Reported;
use ocl::core::{self, DeviceId, PlatformId, PlatformInfo, Status};
use ocl::ffi;
use std::path::Path;

const NV_CAPABILITY_MAJOR: u32 = 0x4000;
const NV_CAPABILITY_MINOR: u32 = 0x4001;
const NV_WARP_SIZE: u32 = 0x4003;
const NV_PCI_BUS: u32 = 0x4008;
const NV_PCI_SLOT: u32 = 0x4009;
const NV_PCI_DOMAIN: u32 = 0x400a;
const KHR_PCI_BUS_INFO: u32 = 0x410f;
const INTEL_DEVICE_ID: u32 = 0x4251;
const KHR_DEVICE_UUID: u32 = 0x106a;
const NVIDIA_VENDOR_ID: u32 = 0x10de;
const AMD_MAX_GROUP_SIZE: u32 = 0x4031;
const AMD_TOPOLOGY: u32 = 0x4037;
const AMD_BOARD_NAME: u32 = 0x4038;
const AMD_WAVEFRONT_WIDTH: u32 = 0x4043;
const AMD_GFX_IP_MAJOR: u32 = 0x404a;
const AMD_GFX_IP_MINOR: u32 = 0x404b;

/// A device that a driver has listed.
pub struct Found {
    pub(super) platform: PlatformId,
    pub(super) device: DeviceId,
    pub reported: Reported,
}

impl Found {
    fn ask(&self, extension: &str, query: u32) -> Option<Vec<u8>> {
        self.reported.extensions.as_ref()?.iter().find(|own| *own == extension)?;
        core::get_device_info_raw(self.device, query).ok()
    }

    /// Any driver for an NVIDIA card will do, if it gives the card's address or its UUID.
    pub fn place_for_sensors(&self) -> Option<SensorPlace> {
        if self.reported.is_cpu() {
            return Some(SensorPlace::Host);
        }
        let Reported { vendor_id, nv_compute_capability, .. } = &self.reported;
        if *vendor_id != Some(NVIDIA_VENDOR_ID) && nv_compute_capability.is_none() {
            return self.pci_address().map(SensorPlace::AmdAt);
        }
        let by_uuid = || {
            Some(SensorPlace::NvidiaWithUuid(
                self.ask("cl_khr_device_uuid", KHR_DEVICE_UUID)?.try_into().ok()?,
            ))
        };
        self.pci_address().map(SensorPlace::NvidiaAt).or_else(by_uuid)
    }

    fn pci_address(&self) -> Option<PciAddress> {
        let ask = |extension: &str, query: u32| self.ask(extension, query);
        let khronos = || {
            let bytes = ask("cl_khr_pci_bus_info", KHR_PCI_BUS_INFO)?;
            let [domain, bus, device, function] = bytemuck::try_pod_read_unaligned(&bytes).ok()?;
            Some(PciAddress { domain, bus, device, function })
        };
        let nvidia = || {
            let number = |query: u32| -> Option<u32> {
                bytemuck::try_pod_read_unaligned(&ask("cl_nv_device_attribute_query", query)?).ok()
            };
            let (domain, slot) = (number(NV_PCI_DOMAIN).unwrap_or(0), number(NV_PCI_SLOT)?);
            Some(PciAddress {
                domain,
                bus: number(NV_PCI_BUS)?,
                device: slot >> 3,
                function: slot & 7,
            })
        };
        let amd = || match ask("cl_amd_device_attribute_query", AMD_TOPOLOGY)?[..] {
            [.., bus, device, function] => amdgpu::in_its_domain(
                Path::new(amdgpu::PCI_DEVICES),
                PciAddress {
                    domain: 0,
                    bus: bus.into(),
                    device: device.into(),
                    function: function.into(),
                },
            ),
            _ => None,
        };
        khronos().or_else(nvidia).or_else(amd)
    }
}

/// The devices, and a warning for each platform that could not list its own.
pub fn discover() -> (Vec<Found>, Vec<String>) {
    let (mut found, mut warnings) = (Vec::new(), Vec::new());
    #[cfg(not(target_os = "macos"))]
    if !super::loader::is_installed() {
        return (
            found,
            vec![
                "the system has no OpenCL library; on Debian and Ubuntu it is ocl-icd-libopencl1"
                    .into(),
            ],
        );
    }
    let mut count = 0;
    // `ocl` would wait ten seconds for a platform to appear, so ask first whether there is one.
    // SAFETY: with no list to fill, the call writes only to `count`.
    let status = unsafe { ffi::clGetPlatformIDs(0, std::ptr::null_mut(), &mut count) };
    if status != 0 || count == 0 {
        return (found, warnings);
    }
    for platform in core::get_platform_ids().unwrap_or_default() {
        match core::get_device_ids(platform, Some(core::DEVICE_TYPE_ALL), None) {
            Ok(devices) => found.extend(devices.into_iter().map(|device| {
                let mut found = Found { platform, device, reported: describe(platform, device) };
                found.reported.pci_bus_id = found.pci_address().map(|address| address.to_string());
                found
            })),
            Err(error) if error.api_status() == Some(Status::CL_DEVICE_NOT_FOUND) => {}
            Err(error) => {
                let name = platform_text(platform, PlatformInfo::Name).unwrap_or_default();
                warnings
                    .push(failure(&format!("listing the devices of {name}"))(error).to_string());
            }
        }
    }
    (found, warnings)
}

fn tidy(text: &str) -> Option<String> {
    let text = text.trim_matches(|letter: char| letter == '\0' || letter.is_whitespace());
    (!text.is_empty()).then(|| text.to_owned())
}

fn platform_text(platform: PlatformId, query: PlatformInfo) -> Option<String> {
    tidy(&core::get_platform_info(platform, query).ok()?.to_string())
}

fn describe(platform: PlatformId, device: DeviceId) -> Reported {
    let raw = |query: u32| core::get_device_info_raw(device, query).ok();
    let text = |query: u32| tidy(&String::from_utf8_lossy(&raw(query)?));
    let large = |query: u32| -> Option<u64> {
        let bytes = raw(query)?;
        let short = bytes[..].try_into().map(|four| u32::from_ne_bytes(four).into());
        short.or(bytes[..].try_into().map(u64::from_ne_bytes)).ok()
    };
    let number = |query: u32| u32::try_from(large(query)?).ok();
    let version = |major: u32, minor: u32| Some(format!("{}.{}", number(major)?, number(minor)?));

    let extensions: Vec<String> = text(ffi::CL_DEVICE_EXTENSIONS)
        .unwrap_or_default()
        .split_whitespace()
        .map(Into::into)
        .collect();
    let offers = |name: &str| extensions.iter().any(|own| own == name).then_some(());
    let (nvidia, amd) =
        (offers("cl_nv_device_attribute_query"), offers("cl_amd_device_attribute_query"));
    // A simulator claims every type at once, and is none of them.
    let kind = match large(ffi::CL_DEVICE_TYPE).unwrap_or(0) & !ffi::CL_DEVICE_TYPE_DEFAULT {
        ffi::CL_DEVICE_TYPE_GPU => "GPU",
        ffi::CL_DEVICE_TYPE_CPU => "CPU",
        _ => "other",
    };
    Reported {
        platform_name: platform_text(platform, PlatformInfo::Name),
        platform_version: platform_text(platform, PlatformInfo::Version),
        device_name: text(ffi::CL_DEVICE_NAME).unwrap_or_else(|| "unnamed device".into()),
        board_name: amd.and_then(|()| text(AMD_BOARD_NAME)),
        vendor: text(ffi::CL_DEVICE_VENDOR),
        vendor_id: number(ffi::CL_DEVICE_VENDOR_ID),
        device_version: text(ffi::CL_DEVICE_VERSION),
        driver_version: text(ffi::CL_DRIVER_VERSION),
        opencl_c_version: text(ffi::CL_DEVICE_OPENCL_C_VERSION),
        kind: Some(kind.to_owned()),
        compute_units: number(ffi::CL_DEVICE_MAX_COMPUTE_UNITS),
        clock_mhz: number(ffi::CL_DEVICE_MAX_CLOCK_FREQUENCY),
        max_work_group_size: large(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE),
        max_declared_group_size: amd.and_then(|()| large(AMD_MAX_GROUP_SIZE)),
        cache_line_bytes: number(ffi::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE)
            .filter(|bytes| *bytes > 0),
        local_mem_bytes: large(ffi::CL_DEVICE_LOCAL_MEM_SIZE),
        global_mem_bytes: large(ffi::CL_DEVICE_GLOBAL_MEM_SIZE),
        global_cache_bytes: large(ffi::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        max_alloc_bytes: large(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        shares_host_memory: number(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY).map(|flag| flag != 0),
        has_images: number(ffi::CL_DEVICE_IMAGE_SUPPORT).map(|flag| flag != 0),
        native_float_width: number(ffi::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        warp_or_wavefront: (nvidia.and_then(|()| number(NV_WARP_SIZE)))
            .or(amd.and_then(|()| number(AMD_WAVEFRONT_WIDTH))),
        nv_compute_capability: nvidia
            .and_then(|()| version(NV_CAPABILITY_MAJOR, NV_CAPABILITY_MINOR)),
        amd_gfx_ip: amd.and_then(|()| version(AMD_GFX_IP_MAJOR, AMD_GFX_IP_MINOR)),
        cpuid: if kind == "CPU" { cpuid() } else { None },
        pci_device_id: offers("cl_intel_device_attribute_query")
            .and_then(|()| number(INTEL_DEVICE_ID))
            .filter(|id| *id > 0),
        extensions: Some(extensions),
        pci_bus_id: None,
    }
}

/// Such as "AuthenticAMD 19-01", with the family and model in hexadecimal.
#[cfg(target_arch = "x86_64")]
#[allow(unused_unsafe, reason = "`__cpuid` is safe only in newer releases of Rust")]
fn cpuid() -> Option<String> {
    // SAFETY: every x86-64 processor has the instruction and these two leaves.
    let [name, version] = [0, 1].map(|leaf| unsafe { std::arch::x86_64::__cpuid(leaf) });
    let vendor = [name.ebx, name.edx, name.ecx].map(u32::to_le_bytes).concat();
    let field = |shift: u32, bits: u32| (version.eax >> shift) % (1 << bits);
    let (family, model) = (field(8, 4) + field(20, 8), field(16, 4) * 16 + field(4, 4));
    Some(format!("{} {family:02x}-{model:02x}", String::from_utf8_lossy(&vendor)))
}

#[cfg(not(target_arch = "x86_64"))]
fn cpuid() -> Option<String> {
    None
}
