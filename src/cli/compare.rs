//! `gpubench compare`

use super::filter::Filter;
use super::sources::Sources;
use super::values::percent;
use super::{Ending, JudgingFormatOption};
use crate::analysis::compare::{Assessment, CompareRequest, Mode, StoredResult};
use crate::render::Extent;
use crate::render::{self, Format, junit};
use std::io::IsTerminal;

use anyhow::{Result, bail};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct CompareArguments {
    #[command(flatten)]
    sources: Sources,

    /// Cards side by side, one card before and after, or fleets [default: by the devices]
    #[arg(long, value_enum)]
    mode: Option<Mode>,

    #[command(flatten)]
    filter: Filter,

    /// Print only the headline figures and the largest differences
    #[arg(long, conflicts_with = "all_problems")]
    summary: bool,

    /// A row for every problem, and not just that of each peak
    #[arg(long)]
    all_problems: bool,

    /// The least difference that matters [default: 2, or that of --fail-on-regression]
    #[arg(long, value_name = "PERCENT", value_parser = percent, conflicts_with = "fail_on_regression")]
    threshold: Option<f64>,

    /// Exit with 1 if anything is slower by more than this, or no longer sound
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_regression: Option<f64>,

    /// Judge every result against this known-good one, and exit with 1 if any is worse
    #[arg(long, value_name = "FILE", conflicts_with_all = ["mode", "all_problems"])]
    reference: Option<PathBuf>,

    /// Exit with 1 if there are fewer results than this
    #[arg(long, value_name = "N")]
    expect: Option<usize>,

    /// As --fail-on-regression, and also fail on a missing row, or one that may be slower
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    output: JudgingFormatOption,
}

pub fn run(arguments: &CompareArguments) -> Result<Ending> {
    let mut reference = arguments
        .reference
        .as_deref()
        .map(|path| StoredResult::read_one(path, "--reference"))
        .transpose()?;
    // That no node has written a result is just what --expect is for.
    let is_empty =
        arguments.expect.is_some_and(|count| count > 0) && arguments.sources.are_empty_folders();

    let (mut sources, outcome) =
        if is_empty { (Vec::new(), Ending::Fine) } else { arguments.sources.load()? };
    if sources.len() == 1
        && (outcome == Ending::Fine || sources[0].is_known_card)
        && reference.is_none()
        && arguments.expect.is_none()
    {
        bail!("there is only one result, {}; give another to compare it with", sources[0].file);
    }
    let is_wanted = arguments.filter.among_results(&sources)?;
    for source in sources.iter_mut().chain(&mut reference) {
        source.keep_rows(&is_wanted);
    }
    let request = CompareRequest {
        mode: arguments.mode,
        threshold_percent: arguments.fail_on_regression.or(arguments.threshold),
        all_problems: arguments.all_problems,
        fails_on_regression: arguments.fail_on_regression.is_some()
            || reference.is_some()
            || arguments.strict,
        is_strict: arguments.strict,
        reference,
        expected_results: arguments.expect,
    };
    let assessment = Assessment::new(&mut sources, &request)?;
    if let Some(warning) = &assessment.warning {
        say!("warning: {warning}");
    }
    let format = arguments.output.format;
    let extent = match format {
        _ if arguments.summary => Extent::Summary,
        Format::Table if std::io::stdout().is_terminal() => Extent::AllAndSummary,
        _ => Extent::All,
    };
    if format != Format::Junit {
        render::show(
            format,
            &render::comparison_tables(&assessment, &sources, format, extent),
            &assessment,
        )?;
    }
    let failures = assessment.failures()?;
    if format == Format::Junit {
        crate::output::print(&junit::text(&[junit::TestSuite::of_comparison(
            &assessment,
            &failures,
            &sources,
        )])?)?;
    }
    if request.fails_on_regression && !assessment.regressions.is_empty() {
        say!("Regression: {}", render::printable(&assessment.regressions.join(", ")));
    }
    if !failures.is_empty() {
        say!("{}", render::findings_text(&failures, &sources));
    }
    Ok(outcome.max(Ending::finding_if(!failures.is_empty())))
}
