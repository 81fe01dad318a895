//! `gpubench run`

use super::measuring::MeasuringOptions;
use super::progress::Progress;
use super::values::duration;
use super::{Ending, JudgingFormatOption, dry_run, error_text, interrupt, select};
use crate::analysis::Checker;
use crate::analysis::compare::StoredResult;
use crate::inspect::starter_suite;

use crate::render::{self, Format, junit};
use crate::result::{Destination, ResultFile, claim};
use crate::run::{self, Finished, RunRequest};
use crate::suite::{Axis, MAX_CHAINS};
use crate::worker::list_devices;
use crate::workload::Overrides;
use anyhow::{Result, bail};
use clap::Args;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    benchmarks: select::Benchmarks,

    #[command(flatten)]
    measuring: MeasuringOptions,

    /// Warps or wavefronts per compute unit, such as 1..8,16,32
    #[arg(long, value_name = "LIST")]
    warps: Option<Axis>,

    /// Independent chains in each work-item, such as 1,2,4
    #[arg(long, value_name = "LIST", value_parser = chains)]
    ilp: Option<Axis>,

    /// Replace a problem axis, such as size=1Mi,16Mi; the peak is taken at the last value
    #[arg(long, value_name = "AXIS=LIST")]
    problem: Vec<select::ProblemAxis>,

    /// Find each peak from a few points
    #[arg(long)]
    quick: bool,

    /// Measure each peak in this many processes [default: 6 if its suite gives a drift, but 1 with --quick]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    runs: Option<u32>,

    /// Also measure the watts, and the joules for each operation or byte, at each peak
    #[arg(long)]
    energy: bool,

    /// Then repeat the peaks for this long in all, such as 10m, and check their output throughout
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    soak: Option<Duration>,

    /// Measure only the benchmarks that this result lacks, and add them to it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "dry_run"])]
    resume: Option<PathBuf>,

    /// Print every row, where several suites would end with a summary
    #[arg(long)]
    all: bool,

    /// Draw rate against warps for each benchmark
    #[arg(long)]
    plot: bool,

    /// For a kernel's file: options for the build that finds its kernels, such as '-I inc -DX'
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,

    /// Print the plan and launch nothing
    #[arg(long)]
    dry_run: bool,

    /// A file, a folder, or `-` for stdout [default: a new file in results/]
    #[arg(short, long, value_name = "FILE|DIR|-")]
    output: Option<PathBuf>,

    #[command(flatten)]
    table: JudgingFormatOption,
}

fn chains(text: &str) -> Result<Axis, String> {
    text.parse::<Axis>()?.at_most(MAX_CHAINS)
}

impl RunArguments {
    fn request(&self, is_verbose: bool) -> Result<RunRequest> {
        let mut benchmarks = self.benchmarks.load()?;
        select::ProblemAxis::apply_all(&self.problem, &mut benchmarks)?;
        let overrides =
            Overrides { warps: self.warps.clone(), ilp: self.ilp.clone(), quick: self.quick };
        Ok(RunRequest {
            runs: self.runs,
            measures_energy: self.energy,
            soak: self.soak,
            ..self.measuring.request(benchmarks, overrides, is_verbose)
        })
    }
}

pub fn run(arguments: &RunArguments, is_verbose: bool) -> Result<Ending> {
    if let Some(path) = arguments.benchmarks.kernel_file() {
        let MeasuringOptions { timeout, device, .. } = &arguments.measuring;
        let devices = list_devices(Some(*timeout), is_verbose)?;
        let (device, options) = (
            select::devices(&devices, device.as_deref())?[0],
            arguments.options.as_deref().unwrap_or_default(),
        );
        crate::output::print(&starter_suite(path, options, device, *timeout, is_verbose)?)?;
        say!(
            "note: nothing was run. Save this suite here as a .toml file, check its sizes, and run that."
        );
        return Ok(Ending::Fine);
    }
    if arguments.options.is_some() {
        bail!("--options is for a kernel's file; a suite has the key `options`");
    }
    if arguments.dry_run && arguments.table.format == Format::Junit {
        bail!("--dry-run judges nothing, so it has no JUnit output");
    }
    let mut request = arguments.request(is_verbose)?;
    let mut stored = arguments.resume.as_deref().map(read_stored).transpose()?.flatten();
    request.settings.overrides.quick |= stored.as_ref().is_some_and(|result| result.quick);
    let devices = list_devices(Some(arguments.measuring.timeout), is_verbose)?;
    let chosen = select::devices(&devices, arguments.measuring.device.as_deref())?;
    let destination = match &arguments.resume {
        Some(_) if chosen.len() > 1 => {
            bail!("--resume goes on with one device's result; choose it with --device")
        }
        Some(path) => Destination::File(path.clone()),
        None => Destination::new(arguments.output.as_deref(), chosen.len())?,
    };
    interrupt::report_on_ctrl_c();
    let (mut outcome, mut tests) = (Ending::Fine, Vec::new());
    for device in &chosen {
        if arguments.dry_run {
            let is_stdout = matches!(destination, Destination::Stdout { .. });
            let format = if is_stdout { Format::Json } else { arguments.table.format };
            dry_run::show_plan(&request, &device.reported, format)?;
            continue;
        }
        let finished =
            run::run(&request, device, &destination, stored.take(), &mut Progress::new());
        outcome = outcome.max(
            match finished.and_then(|finished| conclude(arguments, finished, &mut tests)) {
                Err(error) if chosen.len() > 1 => {
                    say!("{}", error_text(&error));
                    Ending::BadInput
                }
                other => other?,
            },
        );
    }
    if !tests.is_empty() {
        crate::output::print(&junit::text(&tests)?)?;
    }
    Ok(outcome)
}

/// `None` if there is no such file, as after a run that ended before its first benchmark did.
fn read_stored(path: &Path) -> Result<Option<ResultFile>> {
    claim(path)?;
    if !path.exists() {
        say!("note: there is no {} yet, so all is measured", path.display());
        return Ok(None);
    }
    Ok(Some(StoredResult::read_one(path, "--resume")?.result))
}

/// JUnit has one document for all devices, so its part is added to `tests`.
fn conclude(
    arguments: &RunArguments,
    finished: Finished,
    tests: &mut Vec<junit::TestSuite>,
) -> Result<Ending> {
    let Finished { result, path, has_mistake, ending } = finished;
    if arguments.table.format == Format::Junit && path.is_some() {
        tests.push(junit::TestSuite::of_run(&result));
    }
    // What was measured is shown even if it could not be kept.
    if !result.benchmarks.is_empty() {
        show(arguments, &result, path.as_deref())?;
    }
    ending?;
    let has_finding = result.benchmarks.iter().any(|benchmark| benchmark.status.is_unsound());
    Ok(if has_mistake { Ending::BadInput } else { Ending::finding_if(has_finding) })
}

fn show(arguments: &RunArguments, result: &ResultFile, path: Option<&Path>) -> Result<()> {
    let format = arguments.table.format;
    let has_several_suites =
        result.benchmarks.iter().any(|row| row.suite() != result.benchmarks[0].suite());
    let is_brief = has_several_suites
        && format == Format::Table
        && std::io::stdout().is_terminal()
        && !arguments.all;
    let checked = Checker::built_in().rows(result);
    let tables = match path {
        Some(path) if is_brief => {
            render::summary_tables(result, &checked, &path.display().to_string())
        }
        _ => render::run_tables(result, &checked, format),
    };
    let plots: String = if arguments.plot {
        result.benchmarks.iter().filter_map(render::plot).collect()
    } else {
        String::new()
    };
    if arguments.plot && plots.is_empty() {
        say!("note: --plot has no curve to draw, which takes several counts of warps or chains");
    }
    match path {
        // Stdout holds the JSON, so the table goes where a person still sees it.
        None => {
            say!("{}", (render::text(Format::Table, &tables, result, false)? + &plots).trim_end())
        }
        Some(path) if format == Format::Table => {
            render::show(format, &tables, result)?;
            crate::output::print(&format!("{plots}\nResult: {}\n", path.display()))?;
        }
        Some(path) => {
            if format != Format::Junit {
                render::show(format, &tables, result)?;
            }
            say!("{plots}Result: {}", path.display());
        }
    }
    Ok(())
}
