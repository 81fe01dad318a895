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
    log: PathBuf,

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
    let file = TextFile::read(&arguments.log)?;
    let log = import::read(&file)?;
    let destination = Destination::new(arguments.output.as_deref(), log.devices.len())?;
    if let Some(omissions) = log.omissions() {
        say!("note: {}: {omissions}", file.name);
    }
    for device in log.devices {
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
    Ok(Ending::Fine)
}
