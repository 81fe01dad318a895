//! The command line, and the one place that prints an error and picks the exit code.

mod cards;
mod check;
mod compare;
mod describe;
mod devices;
mod double_click;
mod dry_run;
mod explain;
mod export;
mod filter;
mod import;
mod inspect;
mod inspect_table;
mod interrupt;
mod list;
mod measuring;
mod progress;
mod report;
mod run;
mod select;
mod show;
mod sources;
mod table;
mod trial;
mod values;

use crate::render::Format;
use crate::{build, worker};
use clap::{Args, Parser, Subcommand};
use std::process::ExitCode;

const EXIT_CODES: &str = "Exit code 0: all is well. 1: a finding, such as a suspect or failed benchmark, or a \
    regression. 2: bad usage, bad input or no usable device.";

/// Measures how many operations one compute unit completes per clock, and verifies the result.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Show what the driver prints, build logs included
    #[arg(short, long, global = true, display_order = 100)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the OpenCL devices, and what each really is
    Devices(devices::DevicesArguments),
    /// List suites and benchmarks, with what each counts as one operation
    List(list::ListArguments),
    /// Measure, print a table and write a result file
    Run(run::RunArguments),
    /// Find what expressions cost and how exact they are, such as 'sin(x)' 'native_sin(x)'
    Try(trial::TryArguments),
    /// Print a stored result, also for a forum post
    Show(show::ShowArguments),
    /// Answer in words what a result says, and what limits each of your kernels
    Explain(explain::ExplainArguments),
    /// Print what the vendor and others publish for a card
    Table(table::TableArguments),
    /// List the cards that can be named in place of a result
    Cards(cards::CardsArguments),
    /// Compare results with the vendor's throughput table
    Check(check::CheckArguments),
    /// Set results side by side: different cards, one card twice, or a fleet
    Compare(compare::CompareArguments),
    /// Write results as one HTML page with charts
    Report(report::ReportArguments),
    /// Show what the benchmarks compile to, and whether that is what they count
    Inspect(inspect::InspectArguments),
    /// Turn a clpeak log into a result
    Import(import::ImportArguments),
    /// Write out a built-in suite with its kernels, as the start of your own
    Export(export::ExportArguments),
    /// Print the JSON Schema of a file format
    Schema { kind: describe::FileKind },
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

#[derive(Args)]
struct FormatOption {
    /// How to print the table
    #[arg(long, default_value = "table", display_order = 90, value_parser = values::table_format())]
    format: Format,
}

/// For a command whose findings a CI server can show as tests.
#[derive(Args)]
struct JudgingFormatOption {
    /// How to print the table
    #[arg(long, value_enum, default_value_t, display_order = 90)]
    format: Format,
}

/// How a command ended, short of an error. The worst of several counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Fine = 0,
    Finding = 1,
    /// The error has been printed already, and the command went on with the rest.
    BadInput = 2,
}

impl Ending {
    fn finding_if(is_found: bool) -> Self {
        if is_found { Self::Finding } else { Self::Fine }
    }
}

/// A message may quote a file, and keeps only its line breaks.
fn lines_of(message: &dyn std::fmt::Display) -> String {
    Vec::from_iter(format!("{message:#}").lines().map(crate::render::printable)).join("\n")
}

fn error_text(error: &dyn std::fmt::Display) -> String {
    format!("{} {}", console::style("error:").for_stderr().red().bold(), lines_of(error))
}

pub fn main() -> ExitCode {
    // These are not subcommands, so that completions and suggestions do not offer them.
    match std::env::args_os().nth(1) {
        Some(role) if role == worker::ROLE => worker::serve(),
        Some(role) if role == build::ROLE => build::serve(),
        _ => {}
    }
    let is_double_click = double_click::was_double_clicked();
    let outcome = if is_double_click { double_click::run() } else { execute(Cli::parse()) };
    let outcome = outcome.unwrap_or_else(|error| {
        say!("{}", error_text(&error));
        Ending::BadInput
    });
    crate::result::release_claims();
    if is_double_click {
        double_click::wait_for_key();
    }
    ExitCode::from(outcome as u8)
}

fn execute(cli: Cli) -> anyhow::Result<Ending> {
    match cli.command {
        Command::Devices(arguments) => devices::run(&arguments, cli.verbose),
        Command::List(arguments) => list::run(&arguments),
        Command::Run(arguments) => run::run(&arguments, cli.verbose),
        Command::Try(arguments) => trial::run(&arguments, cli.verbose),
        Command::Show(arguments) => show::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Cards(arguments) => cards::run(&arguments),
        Command::Table(arguments) => table::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Import(arguments) => import::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments, cli.verbose),
        Command::Export(arguments) => export::run(&arguments),
        Command::Schema { kind } => describe::schema(kind),
        Command::Completions { shell } => describe::completions(shell),
        Command::Man => describe::man(),
    }
}
