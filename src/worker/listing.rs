//! Lists the devices, so that one bad driver does not hide the others'.

use super::drivers::Driver;
use super::process::{Loss, Worker};
use super::{Event, Request};
use crate::hardware::Reported;
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

const DRIVER_ADVICE: &str = if cfg!(windows) {
    "install your GPU's driver from AMD, Intel or NVIDIA, which brings OpenCL with it"
} else if cfg!(target_os = "macos") {
    "macOS brings its own, so this may be a virtual machine with no GPU"
} else {
    "install your GPU's OpenCL driver. On Debian and Ubuntu that is nvidia-opencl-icd, mesa-opencl-icd \
     (AMD; set RUSTICL_ENABLE=radeonsi) or intel-opencl-icd, and pocl-opencl-icd measures the CPU"
};

/// A device, and how a worker finds it again.
pub struct Listed {
    pub reported: Reported,
    /// The number that the user sees.
    pub number: usize,
    /// Set when the drivers cannot be loaded together.
    pub(super) driver: Option<Driver>,
    /// Among the devices that such a worker sees.
    pub(super) index: usize,
}

/// The inner error says what the drivers did instead of answering.
fn ask(
    driver: Option<&Driver>,
    patience: Duration,
    is_verbose: bool,
) -> Result<Result<Vec<Reported>, String>> {
    let mut worker = Worker::start(&Request::ListDevices, driver, is_verbose)?;
    Ok(match worker.next(Instant::now() + patience) {
        Ok(Event::Devices { devices, warnings }) => {
            warnings.iter().for_each(|warning| say!("warning: {warning}"));
            Ok(devices)
        }
        Err(Loss::Crashed(how)) => Err(format!("crashed while listing devices ({how})")),
        _ => Err(format!("did not list its devices within {} s", patience.as_secs())),
    })
}

pub fn list(patience: Duration, is_verbose: bool) -> Result<Vec<Listed>> {
    let mut answers: Vec<(Option<Driver>, Vec<Reported>)> = Vec::new();
    match ask(None, patience, is_verbose)? {
        Ok(devices) => answers.push((None, devices)),
        Err(why) => {
            let drivers = Driver::all();
            if drivers.len() < 2 {
                bail!(
                    "the OpenCL driver {why}; reinstall it, or run with --verbose to see what it prints"
                );
            }
            say!("warning: a driver {why}, so each is tried alone");
            for driver in drivers {
                match ask(Some(&driver), patience, is_verbose)? {
                    Ok(devices) => answers.push((Some(driver), devices)),
                    Err(why) => say!("warning: {} is left out: it {why}", driver.name()),
                }
            }
        }
    }
    let mut listed = Vec::new();
    for (driver, devices) in answers {
        for (index, reported) in devices.into_iter().enumerate() {
            listed.push(Listed { reported, number: listed.len(), driver: driver.clone(), index });
        }
    }
    if listed.is_empty() {
        bail!("no OpenCL device was found; {DRIVER_ADVICE}");
    }
    Ok(listed)
}
