//! `gpubench import`

use super::Ending;
use super::values::{clock, compute_units};
use crate::import;
use crate::input::TextFile;
use crate::output;
use crate::result::Destination;
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct ImportArguments {
    /// clpeak's text output, or its JSON
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,

    /// A file, a folder, or `-` for stdout [default: a new file in results/ for each device]
    #[arg(short, long, value_name = "FILE|DIR|-")]
    output: Option<PathBuf>,

    /// Use this clock instead of the log's
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    clock_mhz: Option<f64>,

    /// Use this count of compute units instead of the log's
    #[arg(long, value_name = "N", value_parser = compute_units())]
    compute_units: Option<u32>,

    /// Text to keep in the result
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
}

pub fn run(arguments: &ImportArguments) -> Result<Ending> {
    // A log that cannot be read is named, and the others are still imported.
    let (mut devices, mut outcome) = (Vec::new(), Ending::Fine);
    for path in &arguments.logs {
        match TextFile::read(path).and_then(|file| Ok((import::read(&file)?, file.name))) {
            Ok((log, name)) => {
                log.omissions().iter().for_each(|omissions| say!("note: {name}: {omissions}"));
                devices.extend(log.devices);
            }
            Err(error) => {
                say!("{}", super::error_text(&error));
                outcome = Ending::BadInput;
            }
        }
    }
    let destination = Destination::new(arguments.output.as_deref(), devices.len())?;
    for device in devices {
        let mut result = device.into_result(arguments.clock_mhz, arguments.compute_units);
        result.label = arguments.label.clone();
        let sink = destination.open(&result)?;
        sink.save(&result)?;
        let name = result.device.name.escape_debug();
        for warning in &import::warnings(&result) {
            say!("warning: {warning}");
        }
        if let Some(path) = sink.path() {
            output::print(&format!("{name}, imported and unverified: {}\n", path.display()))?;
        }
    }
    Ok(outcome)
}
