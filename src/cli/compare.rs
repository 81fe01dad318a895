//! `gpubench compare`

use super::check::percent;
use super::sources::Sources;
use super::{FormatOption, Outcome};
use crate::analysis::compare::{
    Comparison, DEFAULT_THRESHOLD_PERCENT, Fleet, Mode, Source, fleets,
};
use crate::render::{self, Format, show};
use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    sources: Sources,

    /// Cards side by side, one card before and after, or fleets [default: by the devices]
    #[arg(long, value_enum)]
    mode: Option<Mode>,

    /// A row for every problem, and not just that of each peak
    #[arg(long)]
    all_problems: bool,

    /// The least difference that matters [default: 2, or that of --fail-on-regression]
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "fail_on_regression")]
    threshold: Option<f64>,

    /// Exit with 1 if anything is slower by more than this, or no longer sound
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_regression: Option<f64>,

    #[command(flatten)]
    output: FormatOption,
}

#[derive(Serialize)]
struct Output<T> {
    mode: Mode,
    threshold_percent: f64,
    /// Ids, or in a fleet files.
    regressions: Vec<String>,
    #[serde(flatten)]
    body: T,
}

#[derive(Serialize)]
struct Fleets {
    fleets: Vec<Fleet>,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let (sources, outcome) = arguments.sources.load()?;
    if sources.len() == 1 && outcome == Outcome::Fine {
        bail!("there is only one result, {}; give another to compare it with", sources[0].file);
    }
    let threshold_percent =
        arguments.fail_on_regression.or(arguments.threshold).unwrap_or(DEFAULT_THRESHOLD_PERCENT);
    let (regressions, is_judged) =
        match arguments.mode.unwrap_or_else(|| Mode::for_sources(&sources)) {
            Mode::Fleet => show_fleets(arguments, &sources, threshold_percent)?,
            Mode::Change if sources.len() != 2 => {
                bail!("--mode change takes two results, and there are {}", sources.len())
            }
            mode => show_pairs(arguments, &sources, mode, threshold_percent)?,
        };
    if arguments.fail_on_regression.is_none() {
        return Ok(outcome);
    }
    if regressions.is_empty() && !is_judged {
        bail!(
            "--fail-on-regression has nothing to judge: no figure has a partner with enough samples"
        );
    }
    if !regressions.is_empty() {
        say!("Regression: {}", render::printable(&regressions.join(", ")));
    }
    Ok(outcome.max(Outcome::finding_if(!regressions.is_empty())))
}

/// Gives the regressions, and whether there could have been any.
fn show_pairs(
    arguments: &Arguments,
    sources: &[Source],
    mode: Mode,
    threshold_percent: f64,
) -> Result<(Vec<String>, bool)> {
    let (format, body) = (
        arguments.output.format,
        Comparison::new(sources, threshold_percent / 100.0, arguments.all_problems),
    );
    let tables = match mode {
        Mode::Change => vec![render::change_table(&body, threshold_percent)],
        _ => render::card_tables(&body, format),
    };
    let mut regressions: Vec<String> =
        body.rows.iter().filter(|row| row.is_regression()).map(|row| row.id.clone()).collect();
    regressions.dedup();
    regressions.extend(body.fallen.clone());
    // One model is not a regression from another, unless the user asks.
    regressions.retain(|_| mode == Mode::Change || arguments.fail_on_regression.is_some());
    if body.rows.is_empty() {
        say!("warning: the results have no benchmark and problem in common");
    } else if arguments.fail_on_regression.is_some() && !body.unpaired.is_empty() {
        say!("warning: {} figures have no partner, and were not judged", body.unpaired.len());
    }
    let mut changes = body
        .rows
        .iter()
        .flat_map(|row| &row.cells)
        .flatten()
        .filter_map(|cell| cell.change.as_ref());
    let is_judged = changes.any(|change| change.interval_99.is_some());
    let output = Output { mode, threshold_percent, regressions, body };
    show(format, &tables, &output)?;
    Ok((output.regressions, is_judged))
}

fn show_fleets(
    arguments: &Arguments,
    sources: &[Source],
    threshold_percent: f64,
) -> Result<(Vec<String>, bool)> {
    let (format, fleets) = (arguments.output.format, fleets(sources, threshold_percent / 100.0));
    let has_namesake =
        |fleet: &Fleet| fleets.iter().filter(|one| one.device == fleet.device).count() > 1;
    let tables: Vec<_> = fleets
        .iter()
        .map(|fleet| render::fleet_table(fleet, has_namesake(fleet), format == Format::Csv))
        .collect();
    let odd = fleets.iter().flat_map(|fleet| &fleet.odd);
    let regressions = odd
        .filter(|odd| odd.findings.iter().any(|one| one.is_regression()))
        .map(|odd| odd.file.clone())
        .collect();
    let is_judged = fleets.iter().any(|fleet| fleet.can_judge());
    let output =
        Output { mode: Mode::Fleet, threshold_percent, regressions, body: Fleets { fleets } };
    show(format, &tables, &output)?;
    Ok((output.regressions, is_judged))
}
