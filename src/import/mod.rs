//! Reads clpeak's logs as results.

mod convert;
mod counterparts;
mod json;
mod logged;
mod pasted;
mod text;

pub use convert::warnings;

use crate::input::TextFile;
use anyhow::{Result, bail};
use logged::Log;

/// Its devices are those of OpenCL that have a usable figure.
pub fn read(file: &TextFile) -> Result<Log> {
    let (name, start) = (&file.name, file.text.trim_start());
    let mut log = if start.starts_with('{') { json::parse(file)? } else { text::parse(&file.text) };
    let has_device = !log.devices.is_empty();
    log.devices.retain(|device| !device.readings.is_empty());
    if !log.devices.is_empty() {
        return Ok(log);
    }
    let omissions = log.omissions().map_or(String::new(), |text| format!("; {text}"));
    let is_csv = start.lines().next().is_some_and(|titles| {
        ["backend", "device", "metric"].iter().all(|title| titles.contains(title))
    });
    match [("XML", start.contains("<clpeak")), ("CSV", is_csv)].into_iter().find(|(_, fits)| *fits)
    {
        _ if has_device => bail!(
            "{name} is not a usable clpeak log: it has no compute or global bandwidth figure{omissions}"
        ),
        Some((format, _)) => bail!(
            "{name} is clpeak's {format}, which gpubench does not read; give the text that clpeak prints, or its JSON"
        ),
        None => bail!(
            "{name} is not a clpeak log: it has no `Device:` line of an OpenCL device{omissions}"
        ),
    }
}

#[cfg(test)]
mod tests;
