//! `gpubench import`

use super::Outcome;
use super::values::{clock, compute_units};
use crate::import;
use crate::input::TextFile;
use crate::output;
use crate::result::Destination;
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// clpeak's text output, or the JSON of its 2.x releases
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

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let devices = import::read(&TextFile::read(&arguments.log)?)?;
    let destination = Destination::new(arguments.output.as_deref(), devices.len())?;
    if let Destination::File(path) = &destination
        && let (Ok(output), Ok(log)) = (path.canonicalize(), arguments.log.canonicalize())
        && output == log
    {
        anyhow::bail!("`-o` names the log itself, which would be lost");
    }
    for device in devices {
        let mut result = device.into_result(arguments.clock_mhz, arguments.compute_units);
        result.label = arguments.label.clone();
        let mut sink = destination.open(&result)?;
        sink.save(&result)?;
        let name = result.device.name.escape_debug();
        import::warnings(&result).iter().for_each(|warning| say!("warning: {warning}"));
        if let Some(path) = sink.path() {
            output::print(&format!("{name}, imported and unverified: {}\n", path.display()))?;
        }
    }
    Ok(Outcome::Fine)
}
