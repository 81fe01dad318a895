//! `gpubench inspect`

use super::inspect_table::{inspect_table, listings};
use super::{Ending, FormatOption, error_text, select};
use crate::inspect::{InspectedRow, Toolchain};
use crate::render::{self, Format};
use crate::suite::Benchmark;
use crate::worker::{Listed, list_devices};
use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use rayon::prelude::*;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct InspectArguments {
    #[command(flatten)]
    benchmarks: select::Benchmarks,

    /// Compile with clang for these targets, with no card [default: read what the driver builds]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(Toolchain::target_names()))]
    target: Vec<String>,

    /// The clang to compile with [default: the first on PATH that knows the target]
    #[arg(long, value_name = "FILE", requires = "target")]
    clang: Option<PathBuf>,

    /// The device whose driver is read [default: the first GPU]
    #[arg(long, value_name = "INDEX|NAME|all", conflicts_with = "target")]
    device: Option<String>,

    /// Print each timed loop
    #[arg(long)]
    listing: bool,

    #[command(flatten)]
    output: FormatOption,
}

fn toolchains(
    arguments: &InspectArguments,
    is_verbose: bool,
    benchmarks: &[Benchmark],
) -> Result<Vec<Toolchain>> {
    if !arguments.target.is_empty() {
        let clang = arguments.clang.as_deref();
        if let Some(path) = clang.filter(|path| !path.is_file()) {
            anyhow::bail!(
                "there is no file {}; --clang takes a path, such as /usr/bin/clang-19",
                path.display()
            );
        }
        return Ok(arguments.target.iter().map(|name| Toolchain::offline(name, clang)).collect());
    }
    let devices = list_devices(None, is_verbose)?;
    let for_device = |device: &Listed| Toolchain::for_device(device, benchmarks, is_verbose);
    select::devices(&devices, arguments.device.as_deref())?.into_iter().map(for_device).collect()
}

pub fn run(arguments: &InspectArguments, is_verbose: bool) -> Result<Ending> {
    let benchmarks = arguments.benchmarks.load()?;
    let toolchains = toolchains(arguments, is_verbose, &benchmarks)?;
    let bar = indicatif::ProgressBar::new((toolchains.len() * benchmarks.len()) as u64);
    let audit_all = |toolchain: &Toolchain| -> Vec<InspectedRow> {
        let rows =
            benchmarks.par_iter().map(|benchmark| toolchain.audit(benchmark, arguments.listing));
        rows.inspect(|_| bar.inc(1)).collect()
    };
    let by_target: Vec<Vec<InspectedRow>> = toolchains.iter().map(audit_all).collect();
    bar.finish_and_clear();

    let rows: Vec<&InspectedRow> = by_target.iter().flatten().collect();
    let tables: Vec<_> =
        by_target.iter().map(|rows| inspect_table(rows, !arguments.target.is_empty())).collect();
    render::show(arguments.output.format, &tables, &json!({ "rows": rows }))?;
    if matches!(arguments.output.format, Format::Table | Format::Markdown) {
        crate::output::print(&listings(&rows))?;
    }
    if let Some(mistake) =
        rows.iter().flat_map(|row| row.audits()).find_map(|audit| audit.mistake.as_ref())
    {
        say!("{}", error_text(mistake));
        return Ok(Ending::BadInput);
    }
    Ok(Ending::finding_if(rows.iter().any(|row| row.has_finding())))
}
