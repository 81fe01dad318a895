//! Lists the devices, so that one bad driver does not hide the others'.

use super::messages::{ROLE, Reply, Request};
use crate::device::{Address, Driver, child_command, without_paths};
use crate::hardware::Reported;
use crate::process::{Child, ChildFailure};
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

const LEAST_PATIENCE: Duration = Duration::from_secs(5);
const MOST_PATIENCE: Duration = Duration::from_secs(20);
const DRIVER_ADVICE: &str = if cfg!(windows) {
    "install your GPU's driver from AMD, Intel or NVIDIA, which brings OpenCL with it"
} else if cfg!(target_os = "macos") {
    "macOS brings its own, so this may be a virtual machine with no GPU"
} else {
    "install your GPU's OpenCL driver. On Debian and Ubuntu that is nvidia-opencl-icd, mesa-opencl-icd \
     (AMD; set RUSTICL_ENABLE=radeonsi) or intel-opencl-icd, and pocl-opencl-icd measures the CPU"
};

/// A device as `gpubench devices` lists it.
pub struct Listed {
    pub reported: Reported,
    /// The number that the user sees.
    pub number: usize,
    pub address: Address,
}

/// The inner error says what the drivers did instead of answering.
fn ask(
    driver: Option<&Driver>,
    patience: Duration,
    is_verbose: bool,
) -> Result<Result<Vec<Reported>, String>> {
    let mut worker = Child::start(child_command(ROLE, driver)?, is_verbose)?;
    worker.send(Request::ListDevices);
    Ok(match worker.receive(Instant::now() + patience) {
        Ok(Reply::Devices { devices, warnings }) => {
            for warning in &warnings {
                say!("warning: {warning}");
            }
            Ok(devices)
        }
        Err(ChildFailure::Crashed(how)) => {
            Err(format!("crashed while listing devices ({})", without_paths(&how)))
        }
        _ => Err(format!("did not list its devices within {} s", patience.as_secs())),
    })
}

/// `timeout` can only shorten the wait for a driver that hangs.
pub fn list_devices(timeout: Option<Duration>, is_verbose: bool) -> Result<Vec<Listed>> {
    let patience = timeout.unwrap_or(MOST_PATIENCE).clamp(LEAST_PATIENCE, MOST_PATIENCE);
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
            listed.push(Listed {
                reported,
                number: listed.len(),
                address: Address { driver: driver.clone(), index },
            });
        }
    }
    if listed.is_empty() {
        bail!("no OpenCL device was found; {DRIVER_ADVICE}");
    }
    Ok(listed)
}
