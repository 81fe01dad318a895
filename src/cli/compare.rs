//! `gpubench compare`

use super::sources::Sources;
use super::values::percent;
use super::{FormatOption, Outcome};
use crate::analysis::compare::{Assessment, Mode, Request};
use crate::render;
use anyhow::{Result, bail};
use clap::Args;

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

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let (sources, outcome) = arguments.sources.load()?;
    if sources.len() == 1 && outcome == Outcome::Fine {
        bail!("there is only one result, {}; give another to compare it with", sources[0].file);
    }
    let request = Request {
        mode: arguments.mode,
        threshold_percent: arguments.fail_on_regression.or(arguments.threshold),
        all_problems: arguments.all_problems,
        fails_on_regression: arguments.fail_on_regression.is_some(),
    };
    let assessment = Assessment::new(&sources, &request)?;
    if let Some(warning) = &assessment.warning {
        say!("warning: {warning}");
    }
    let format = arguments.output.format;
    render::show(format, &render::comparison_tables(&assessment, format), &assessment)?;
    let fails = assessment.fails()?;
    if fails {
        say!("Regression: {}", render::printable(&assessment.regressions.join(", ")));
    }
    Ok(outcome.max(Outcome::finding_if(fails)))
}
