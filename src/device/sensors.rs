//! What the vendors' own sensors say of a card: NVML on NVIDIA, and amdgpu's files on AMD.

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use std::path::{Path, PathBuf};

/// A card that is this near to its critical temperature, in thousandths of a degree, is slowing itself.
const CRITICAL_MARGIN: u64 = 2000;
/// The share of its power cap at which a card is held by that cap.
const CAPPED_SHARE: f64 = 0.98;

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

pub enum Sensors {
    Nvidia(Box<Nvml>, PciAddress),
    /// The card's folder in sysfs.
    Amd(PathBuf),
}

impl std::fmt::Display for PciAddress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { domain, bus, device, function } = self;
        write!(formatter, "{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
    }
}

impl Sensors {
    pub fn open(card: PciAddress, is_nvidia: bool) -> Option<Self> {
        if is_nvidia {
            return Nvml::init().ok().map(|nvml| Self::Nvidia(Box::new(nvml), card));
        }
        let folder = PathBuf::from(format!("/sys/bus/pci/devices/{card}"));
        std::fs::read_link(folder.join("driver"))
            .ok()?
            .ends_with("amdgpu")
            .then_some(Self::Amd(folder))
    }

    pub fn read(&self) -> Reading {
        match self {
            Self::Nvidia(nvml, card) => nvml
                .device_by_pci_bus_id(card.to_string())
                .map(|card| read_nvidia(&card))
                .unwrap_or_default(),
            Self::Amd(folder) => read_amd(folder),
        }
    }

    pub fn read_meters(&self) -> Meters {
        match self {
            Self::Nvidia(nvml, card) => {
                let Ok(card) = nvml.device_by_pci_bus_id(card.to_string()) else {
                    return Meters::default();
                };
                Meters {
                    joules: card.total_energy_consumption().ok().map(|milli| milli as f64 / 1e3),
                    watts: card.power_usage().ok().map(|milli| f64::from(milli) / 1e3),
                    temperature_c: card.temperature(TemperatureSensor::Gpu).ok().map(f64::from),
                    clock_mhz: card.clock_info(Clock::SM).ok().map(f64::from),
                }
            }
            Self::Amd(folder) => {
                let scaled = |value: Option<u64>, unit: f64| value.map(|value| value as f64 / unit);
                Meters {
                    joules: None,
                    watts: scaled(amd_microwatts(folder), 1e6),
                    temperature_c: scaled(monitored(folder, "temp1_input"), 1e3),
                    clock_mhz: scaled(monitored(folder, "freq1_input"), 1e6),
                }
            }
        }
    }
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

fn number(path: PathBuf) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

fn monitored(folder: &Path, name: &str) -> Option<u64> {
    let monitor = std::fs::read_dir(folder.join("hwmon")).ok()?.flatten().next()?;
    number(monitor.path().join(name)).filter(|value| *value > 0)
}

fn amd_microwatts(folder: &Path) -> Option<u64> {
    monitored(folder, "power1_average").or(monitored(folder, "power1_input"))
}

fn read_amd(folder: &Path) -> Reading {
    let monitored = |name: &str| monitored(folder, name);
    let is_hot = monitored("temp1_input")
        .zip(monitored("temp1_crit"))
        .is_some_and(|(now, critical)| now + CRITICAL_MARGIN >= critical);
    let is_capped = amd_microwatts(folder)
        .zip(monitored("power1_cap"))
        .is_some_and(|(now, cap)| now as f64 >= CAPPED_SHARE * cap as f64);
    Reading {
        computing_processes: 0,
        busy_percent: number(folder.join("gpu_busy_percent")),
        throttling: is_hot
            .then_some(Throttling::Heat)
            .or(is_capped.then_some(Throttling::PowerCap)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn amdgpus_files_are_read() {
        let card = tempfile::tempdir().unwrap();
        let sensors = Sensors::Amd(card.path().into());
        assert_eq!(sensors.read(), Reading::default());
        std::fs::create_dir_all(card.path().join("hwmon/hwmon3")).unwrap();
        let set = |name: &str, value: u64| {
            std::fs::write(card.path().join("hwmon/hwmon3").join(name), format!("{value}\n"))
                .unwrap()
        };
        std::fs::write(card.path().join("gpu_busy_percent"), "87\n").unwrap();
        for (name, value) in [
            ("temp1_input", 70_000),
            ("temp1_crit", 94_000),
            ("power1_average", 120_000_000),
            ("power1_cap", 180_000_000),
        ] {
            set(name, value);
        }
        assert_eq!(sensors.read(), Reading { busy_percent: Some(87), ..Reading::default() });
        let meters = sensors.read_meters();
        assert_eq!(
            (meters.watts, meters.temperature_c, meters.joules),
            (Some(120.0), Some(70.0), None)
        );
        set("power1_average", 179_000_000);
        assert_eq!(sensors.read().throttling, Some(Throttling::PowerCap));
        set("temp1_input", 93_000);
        assert_eq!(sensors.read().throttling, Some(Throttling::Heat));
    }
}
