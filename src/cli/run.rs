//! `gpubench run`

use super::progress::Recorder;
use super::values::{clock, compute_units};
use super::{FormatOption, Outcome, dry_run, error_text, select};
use crate::analysis::{Checker, DEFAULT_TOLERANCE_PERCENT};
use crate::hardware::{DeviceInfo, Reported, Tables};
use crate::measure::{DRIFTING_RUNS, LaunchLimit, Options};
use crate::render::{self, Format};
use crate::result::{Destination, Origin, ResultFile};
use crate::suite::MAX_CHAINS;
use crate::suite::{Axis, Benchmark};
use crate::worker::{Listed, Supervisor};
use anyhow::{Context, Result};
use clap::Args;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    benchmarks: select::Benchmarks,

    /// An index from `gpubench devices`, part of a name, or `all` [default: the first GPU]
    #[arg(long, value_name = "INDEX|NAME|all")]
    device: Option<String>,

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

    /// Draw rate against warps for each benchmark
    #[arg(long)]
    plot: bool,

    /// Print the plan and launch nothing
    #[arg(long)]
    dry_run: bool,

    /// Use this clock instead of a measured or reported one
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    clock_mhz: Option<f64>,

    /// Use this count of compute units instead of the driver's
    #[arg(long, value_name = "N", value_parser = compute_units())]
    compute_units: Option<u32>,

    /// Fail a benchmark that takes longer, builds included
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,

    /// Skip what would need a longer launch; a desktop freezes for the length of one
    #[arg(long, value_name = "MS", default_value_t = LaunchLimit::default().milliseconds, value_parser = clap::value_parser!(u32).range(10..=600_000))]
    max_launch_ms: u32,

    /// Text to keep in the result
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// A file, a folder, or `-` for stdout [default: a new file in results/]
    #[arg(short, long, value_name = "FILE|DIR|-")]
    output: Option<PathBuf>,

    /// Keep each program's source, and the binary that the driver built, in this folder
    #[arg(long, value_name = "DIR")]
    save_kernels: Option<PathBuf>,

    #[command(flatten)]
    table: FormatOption,
}

fn chains(text: &str) -> Result<Axis, String> {
    text.parse::<Axis>()?.at_most(MAX_CHAINS)
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected seconds, from 0.001 to 1000000".into())
}

impl Arguments {
    fn options(&self) -> Options {
        Options {
            warps: self.warps.clone(),
            ilp: self.ilp.clone(),
            quick: self.quick,
            launch_limit: LaunchLimit {
                milliseconds: self.max_launch_ms,
                ..LaunchLimit::default()
            },
            clock_mhz: self.clock_mhz,
            compute_units: self.compute_units,
            save_kernels: self.save_kernels.clone(),
            ..Options::default()
        }
    }

    fn runs_of(&self, benchmark: &Benchmark) -> u32 {
        let drifts = benchmark.drift.is_some_and(|drift| drift > 0.0) && !self.quick;
        self.runs.unwrap_or(if drifts { DRIFTING_RUNS } else { 1 })
    }

    fn describe(&self, reported: &Reported) -> DeviceInfo {
        let mut device = DeviceInfo::new(reported).with_compute_units(self.compute_units);
        let threads =
            std::thread::available_parallelism().map_or(u32::MAX, |count| count.get() as u32);
        if let Some(units) =
            reported.compute_units.filter(|units| reported.is_cpu() && *units > threads)
        {
            device.notes.push(format!("the driver's {units} units share {threads} threads, so the clock is only the share that each gets"));
        }
        device
    }
}

pub fn run(arguments: &Arguments, supervisor: &Supervisor) -> Result<Outcome> {
    let mut benchmarks = arguments.benchmarks.load()?;
    select::ProblemAxis::apply_all(&arguments.problem, &mut benchmarks)?;
    let devices = supervisor.devices(Some(arguments.timeout))?;
    let chosen = select::devices(&devices, arguments.device.as_deref())?;
    let destination = Destination::new(arguments.output.as_deref(), chosen.len())?;
    let mut outcome = Outcome::Fine;
    for listed in &chosen {
        let (reported, device) = (&listed.reported, arguments.describe(&listed.reported));
        if arguments.dry_run {
            let is_stdout = matches!(destination, Destination::Stdout { .. });
            let format = if is_stdout { Format::Json } else { arguments.table.format };
            dry_run::show_plan(&benchmarks, reported, &device, &arguments.options(), format)?;
            continue;
        }
        outcome = outcome.max(
            match measure(arguments, supervisor, &benchmarks, listed, device, &destination) {
                Err(error) if chosen.len() > 1 => {
                    say!("{}", error_text(&error));
                    Outcome::BadInput
                }
                other => other?,
            },
        );
    }
    Ok(outcome)
}

fn measure(
    arguments: &Arguments,
    supervisor: &Supervisor,
    benchmarks: &[Benchmark],
    listed: &Listed,
    device: DeviceInfo,
    destination: &Destination,
) -> Result<Outcome> {
    if let Some(folder) = &arguments.save_kernels {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut result = ResultFile {
        time: Some(jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()),
        os: Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)),
        label: arguments.label.clone(),
        quick: arguments.quick,
        ..ResultFile::new(Origin::Run, device)
    };
    let mut sink = destination.open(&result)?;
    let runs: Vec<u32> = benchmarks.iter().map(|benchmark| arguments.runs_of(benchmark)).collect();
    let mut recorder = Recorder::new(&mut result, &mut sink, benchmarks, &runs);
    let measured = (1..=runs.iter().copied().max().unwrap_or(1)).try_for_each(|run| {
        let (wanted, peaks) = recorder.begin_run(run);
        let mut options = Options { peaks, earlier_runs: run - 1, ..arguments.options() };
        options.save_kernels.take_if(|_| run > 1);
        supervisor.measure(listed, &wanted, &options, arguments.timeout, &mut recorder)
    });
    let has_mistake = recorder.has_mistake;
    drop(recorder);
    result.complete = measured.is_ok();
    let saved = measured.and_then(|()| sink.save(&result));
    // What was measured is shown even if it could not be kept.
    if !result.benchmarks.is_empty() {
        show(arguments, &result, sink.path())?;
    }
    saved?;
    let has_finding = result.benchmarks.iter().any(|benchmark| benchmark.status.is_finding());
    Ok(if has_mistake { Outcome::BadInput } else { Outcome::finding_if(has_finding) })
}

fn show(arguments: &Arguments, result: &ResultFile, path: Option<&Path>) -> Result<()> {
    let checker =
        Checker { tables: Tables::built_in(), tolerance_percent: DEFAULT_TOLERANCE_PERCENT };
    let format = arguments.table.format;
    let tables = render::run_tables(result, &checker.rows(result), format);
    let plots: String =
        result.benchmarks.iter().filter(|_| arguments.plot).filter_map(render::plot).collect();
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
            render::show(format, &tables, result)?;
            say!("{plots}Result: {}", path.display());
        }
    }
    Ok(())
}
