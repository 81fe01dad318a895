//! Reads clpeak's logs as results.

mod convert;
mod counterparts;
mod json;
mod logged;
mod text;

pub use convert::warnings;

use crate::input::TextFile;
use anyhow::{Result, bail};
use logged::Logged;

/// Each OpenCL device for which the log has a usable figure.
pub fn read(file: &TextFile) -> Result<Vec<Logged>> {
    let is_json = file.text.trim_start().starts_with('{');
    let mut devices = if is_json { json::parse(file)? } else { text::parse(&file.text) };
    if devices.is_empty() {
        bail!("{} is not a clpeak log: it has no `Device:` line of an OpenCL device", file.name);
    }
    devices.retain(|device| !device.readings.is_empty());
    if devices.is_empty() {
        bail!(
            "{} is not a usable clpeak log: it has no compute or global bandwidth figure",
            file.name
        );
    }
    Ok(devices)
}
