//! The files in which Linux's amdgpu driver shows a card's sensors.

use super::sensors::{Meters, PciAddress, Reading, Throttling};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::time::{Duration, Instant};

pub const PCI_DEVICES: &str = "/sys/bus/pci/devices";
/// The edge, the junction and the memory. Each has its own limit, and not every card has all three.
const TEMPERATURES: [&str; 3] = ["temp1", "temp2", "temp3"];
/// A card that is this near to a critical temperature, in thousandths of a degree, is slowing itself.
const CRITICAL_MARGIN: u64 = 2000;
/// The share of its power cap at which a card is held by that cap.
const CAPPED_SHARE: f64 = 0.98;
/// Hawaii, Bonaire, Tonga and Fiji take half a second for each reading of their power, and others take microseconds.
const SLOW_READING: Duration = Duration::from_millis(100);
/// A reading that ended longer ago than this is of some earlier work.
const STALE_READING: Duration = Duration::from_secs(2);

pub struct Amdgpu {
    folder: PathBuf,
    /// The first reading of the power shows whether it needs a thread.
    slow_power: OnceCell<Option<PowerThread>>,
}

/// Reads the power while the launches go on. A reading that made them wait would be of an idle card.
struct PowerThread {
    requests: SyncSender<()>,
    readings: Receiver<(Instant, Option<u64>)>,
}

fn is_amdgpu(folder: &Path) -> bool {
    std::fs::read_link(folder.join("driver")).is_ok_and(|driver| driver.ends_with("amdgpu"))
}

/// AMD's OpenCL gives a card's address without its domain. This is `None` if cards in several domains fit.
pub fn in_its_domain(devices: &Path, address: PciAddress) -> Option<PciAddress> {
    let folders = std::fs::read_dir(devices).into_iter().flatten().flatten();
    let fitting = Vec::from_iter(folders.filter_map(|folder| {
        let name = folder.file_name().into_string().ok()?;
        let found = PciAddress {
            domain: u32::from_str_radix(name.split(':').next()?, 16).ok()?,
            ..address
        };
        (found.to_string() == name && is_amdgpu(&folder.path())).then_some(found)
    }));
    match fitting[..] {
        [] => Some(address),
        [only] => Some(only),
        _ => None,
    }
}

impl Amdgpu {
    pub fn at(devices: &Path, address: PciAddress) -> Option<Self> {
        let folder = devices.join(address.to_string());
        is_amdgpu(&folder).then(|| Self { folder, slow_power: OnceCell::new() })
    }

    /// It never waits for a slow reading of the power, except the first.
    pub fn read(&self) -> Reading {
        let monitored = |name: &str| monitored(&self.folder, name);
        let is_hot = TEMPERATURES.iter().any(|sensor| {
            let (now, critical) =
                (monitored(&format!("{sensor}_input")), monitored(&format!("{sensor}_crit")));
            now.zip(critical).is_some_and(|(now, critical)| now + CRITICAL_MARGIN >= critical)
        });
        let power =
            if matches!(self.slow_power.get(), Some(Some(_))) { None } else { self.microwatts() };
        let is_capped = power
            .zip(monitored("power1_cap"))
            .is_some_and(|(now, cap)| now as f64 >= CAPPED_SHARE * cap as f64);
        Reading {
            computing_processes: 0,
            busy_percent: number(self.folder.join("gpu_busy_percent")),
            throttling: if is_hot {
                Some(Throttling::Heat)
            } else {
                is_capped.then_some(Throttling::PowerCap)
            },
        }
    }

    pub fn clock_mhz(&self) -> Option<f64> {
        monitored(&self.folder, "freq1_input").map(|hertz| hertz as f64 / 1e6)
    }

    pub fn read_meters(&self) -> Meters {
        let temperature = TEMPERATURES
            .iter()
            .find_map(|sensor| monitored(&self.folder, &format!("{sensor}_input")));
        Meters {
            joules: None,
            watts: self.microwatts().map(|micro| micro as f64 / 1e6),
            temperature_c: temperature.map(|milli| milli as f64 / 1e3),
            clock_mhz: self.clock_mhz(),
        }
    }

    /// Where reading is slow, this starts a reading and gives the last one that has ended, once.
    fn microwatts(&self) -> Option<u64> {
        if let Some(Some(thread)) = self.slow_power.get() {
            let ended = thread.readings.try_iter().last();
            // The thread takes a request only while it is idle.
            let _ = thread.requests.try_send(());
            return ended.filter(|(when, _)| when.elapsed() < STALE_READING)?.1;
        }
        let (start, power) = (Instant::now(), read_microwatts(&self.folder));
        self.slow_power.get_or_init(|| {
            (start.elapsed() > SLOW_READING).then(|| PowerThread::start(self.folder.clone()))
        });
        power
    }
}

impl PowerThread {
    fn start(folder: PathBuf) -> Self {
        let ((requests, requested), (report, readings)) = (sync_channel(0), channel());
        std::thread::spawn(move || {
            for () in requested {
                let power = read_microwatts(&folder);
                let _ = report.send((Instant::now(), power));
            }
        });
        Self { requests, readings }
    }
}

fn number(path: PathBuf) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

fn monitored(folder: &Path, name: &str) -> Option<u64> {
    let monitor = std::fs::read_dir(folder.join("hwmon")).ok()?.flatten().next()?;
    number(monitor.path().join(name)).filter(|value| *value > 0)
}

fn read_microwatts(folder: &Path) -> Option<u64> {
    monitored(folder, "power1_average").or_else(|| monitored(folder, "power1_input"))
}

#[cfg(all(test, unix))]
mod tests;
