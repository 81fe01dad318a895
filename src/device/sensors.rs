//! What the vendors' own sensors say of a card: NVML on NVIDIA, and amdgpu's files on AMD.

use super::amdgpu::{self, Amdgpu};
use super::host_clock;
use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::error::NvmlError;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where a card sits in its machine. It is how a vendor's other interfaces find the same card.
#[derive(Clone, Copy, Debug)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

/// What is not known is left at its default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// Those that have the card open to compute, ours among them. One that also draws is not counted.
    pub computing_processes: usize,
    /// Averaged over the last moments, so it shows others only once we have paused.
    pub busy_percent: Option<u64>,
    pub throttling: Option<Throttling>,
}

/// What a card draws, and how it fares. It takes longer to read than a `Reading`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Meters {
    /// Since some fixed time. It grows in steps, a tenth of a second apart on an H100.
    pub joules: Option<f64>,
    pub watts: Option<f64>,
    pub temperature_c: Option<f64>,
    pub clock_mhz: Option<f64>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize, serde::Deserialize,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Throttling {
    Heat,
    /// The board's own protection, against heat or a failing power supply.
    HardwareBrake,
    PowerCap,
}

/// How the vendor's interface finds a card.
pub enum SensorPlace {
    NvidiaAt(PciAddress),
    NvidiaWithUuid([u8; 16]),
    AmdAt(PciAddress),
    /// The device is the CPU that runs this process.
    Host,
}

pub enum Sensors {
    /// With the card's number in NVML.
    Nvidia(Box<Nvml>, u32),
    Amd(Amdgpu),
    /// Of the host's CPU, only the clock is read.
    Host,
}

impl std::fmt::Display for PciAddress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { domain, bus, device, function } = self;
        write!(formatter, "{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
    }
}

impl Sensors {
    pub fn open(place: SensorPlace) -> Option<Self> {
        let nvidia = |find: &dyn Fn(&Nvml) -> Result<u32, NvmlError>| {
            let nvml = open_nvml()?;
            let index = find(&nvml).ok()?;
            Some(Self::Nvidia(Box::new(nvml), index))
        };
        match place {
            SensorPlace::NvidiaAt(address) => {
                nvidia(&|nvml| nvml.device_by_pci_bus_id(address.to_string())?.index())
            }
            SensorPlace::NvidiaWithUuid(uuid) => {
                nvidia(&|nvml| nvml.device_by_uuid(nvidia_uuid(uuid))?.index())
            }
            SensorPlace::Host => Some(Self::Host),
            SensorPlace::AmdAt(address) => {
                Amdgpu::at(Path::new(amdgpu::PCI_DEVICES), address).map(Self::Amd)
            }
        }
    }

    pub fn read(&self) -> Reading {
        match self {
            Self::Nvidia(nvml, index) => {
                nvml.device_by_index(*index).map(|card| read_nvidia(&card)).unwrap_or_default()
            }
            Self::Amd(card) => card.read(),
            Self::Host => Reading::default(),
        }
    }

    pub fn read_clock_mhz(&self) -> Option<f64> {
        match self {
            Self::Nvidia(nvml, index) => {
                nvml.device_by_index(*index).ok()?.clock_info(Clock::SM).ok().map(f64::from)
            }
            Self::Amd(card) => card.clock_mhz(),
            Self::Host => host_clock::read_mhz(),
        }
    }

    pub fn read_meters(&self) -> Meters {
        match self {
            Self::Nvidia(nvml, index) => {
                let Ok(card) = nvml.device_by_index(*index) else { return Meters::default() };
                Meters {
                    joules: card.total_energy_consumption().ok().map(|milli| milli as f64 / 1e3),
                    watts: card.power_usage().ok().map(|milli| f64::from(milli) / 1e3),
                    temperature_c: card.temperature(TemperatureSensor::Gpu).ok().map(f64::from),
                    clock_mhz: self.read_clock_mhz(),
                }
            }
            Self::Amd(card) => card.read_meters(),
            Self::Host => Meters::default(),
        }
    }
}

fn open_nvml() -> Option<Nvml> {
    let from_old_driver = || {
        Nvml::builder()
            .lib_path(nvml_of_old_driver(std::env::var_os("ProgramW6432")?).as_os_str())
            .init()
            .ok()
    };
    Nvml::init().ok().or_else(from_old_driver)
}

/// The Windows drivers of Kepler and Fermi keep the library off the search path.
fn nvml_of_old_driver(program_files: OsString) -> PathBuf {
    Path::new(&program_files).join("NVIDIA Corporation").join("NVSMI").join("nvml.dll")
}

/// Such as "GPU-01234567-89ab-cdef-0123-456789abcdef".
fn nvidia_uuid(bytes: [u8; 16]) -> String {
    let digits = format!("{:032x}", u128::from_be_bytes(bytes));
    format!("GPU-{}", [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"))
}

fn read_nvidia(card: &nvml_wrapper::Device<'_>) -> Reading {
    // Kepler's last driver has only the older calls.
    let computing = card
        .running_compute_processes()
        .or_else(|_| card.running_compute_processes_v2())
        .unwrap_or_default();
    let drawing = card
        .running_graphics_processes()
        .or_else(|_| card.running_graphics_processes_v2())
        .unwrap_or_default();
    Reading {
        computing_processes: computing
            .iter()
            .filter(|one| drawing.iter().all(|other| other.pid != one.pid))
            .count(),
        busy_percent: None,
        throttling: card.current_throttle_reasons().ok().and_then(nvidia_throttling),
    }
}

/// An idle card, and clocks that its owner has set, are no throttling.
fn nvidia_throttling(reasons: ThrottleReasons) -> Option<Throttling> {
    let kinds = [
        (
            ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN,
            Throttling::Heat,
        ),
        (
            ThrottleReasons::HW_SLOWDOWN | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN,
            Throttling::HardwareBrake,
        ),
        (ThrottleReasons::SW_POWER_CAP, Throttling::PowerCap),
    ];
    kinds.into_iter().find(|(flags, _)| reasons.intersects(*flags)).map(|(_, kind)| kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvml_is_found_by_a_drivers_uuid_and_in_an_old_drivers_folder() {
        let uuid = 0x0123_4567_89ab_cdef_0011_2233_4455_6677_u128.to_be_bytes();
        assert_eq!(nvidia_uuid(uuid), "GPU-01234567-89ab-cdef-0011-223344556677");
        assert_eq!(
            nvml_of_old_driver("programs".into()),
            Path::new("programs/NVIDIA Corporation/NVSMI/nvml.dll")
        );
    }

    #[test]
    fn only_some_of_nvidias_reasons_are_throttling() {
        let harmless = ThrottleReasons::GPU_IDLE
            | ThrottleReasons::APPLICATIONS_CLOCKS_SETTING
            | ThrottleReasons::SYNC_BOOST;
        assert_eq!(nvidia_throttling(harmless), None);
        assert_eq!(
            nvidia_throttling(harmless | ThrottleReasons::SW_POWER_CAP),
            Some(Throttling::PowerCap)
        );
        assert_eq!(
            nvidia_throttling(ThrottleReasons::SW_POWER_CAP | ThrottleReasons::SW_THERMAL_SLOWDOWN),
            Some(Throttling::Heat)
        );
    }
}
