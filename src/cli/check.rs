//! `gpubench check`

use super::filter::Filter;
use super::sources::Sources;
use super::values::percent;
use super::{Ending, JudgingFormatOption, lines_of};
use crate::analysis::{CheckedResult, Checker, DEFAULT_TOLERANCE_PERCENT, unknown_names};
use crate::hardware::Tables;
use crate::render::{self, Format, check_tables, junit};
use crate::result::Detail;
use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    filter: Filter,

    /// Also exit with 1 if a result has nothing to judge, or its run did not finish
    #[arg(long)]
    strict: bool,

    /// Use only this edition, such as cuda-4.2 or 4.2 [default: the nearest figure of any]
    #[arg(long)]
    edition: Option<String>,

    /// A table of your own, which overrules the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    table: Vec<PathBuf>,

    /// How far a rate may lie from the table's and still match
    #[arg(long, value_name = "PERCENT", default_value_t = DEFAULT_TOLERANCE_PERCENT, value_parser = percent)]
    tolerance: f64,

    #[command(flatten)]
    output: JudgingFormatOption,
}

/// A row or a conclusion in the JSON output, with the file and the device that it is about.
#[derive(Serialize)]
pub struct About<T> {
    pub file: String,
    pub device: String,
    #[serde(flatten)]
    pub what: T,
}

pub fn run(arguments: &CheckArguments) -> Result<Ending> {
    let mut tables = Tables::built_in().with_files(&arguments.table)?;
    let (sources, mut outcome) = arguments.sources.load_with(|_| Detail::Peaks)?;
    if !arguments.table.is_empty() {
        let results = sources.iter().map(|source| &source.result);
        for remark in &unknown_names(&tables, results)? {
            say!("warning: {}", lines_of(remark));
        }
    }
    if let Some(edition) = &arguments.edition {
        tables = tables.only_edition(edition)?;
    }
    let checker = Checker { tables, tolerance_percent: arguments.tolerance };
    let (is_wanted, format) = (arguments.filter.among_results(&sources)?, arguments.output.format);
    let (mut shown, mut tests, mut all_rows, mut all_conclusions) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for mut source in sources {
        source.result.benchmarks.retain(|row| is_wanted(&row.id));
        let checked = CheckedResult::new(
            &checker,
            source.file,
            source.result,
            !arguments.table.is_empty(),
            arguments.strict,
        );
        for warning in &checked.warnings {
            say!("warning: {warning}");
        }
        if let Some(why) = &checked.objection {
            say!("{} fails --strict: {why}", checked.file);
        }
        outcome = outcome.max(Ending::finding_if(checked.has_finding()));
        shown.extend(check_tables(&checked, format));
        tests.push(junit::TestSuite::of_check(&checked));
        let CheckedResult { file, result, rows, conclusions, .. } = checked;
        let device = result.device.name;
        all_rows.extend(rows.into_iter().map(|what| About {
            file: file.clone(),
            device: device.clone(),
            what,
        }));
        all_conclusions.push(About { file, device, what: conclusions });
    }
    match format {
        Format::Junit => crate::output::print(&junit::text(&tests)?)?,
        _ => {
            render::show(format, &shown, &json!({ "rows": all_rows, "results": all_conclusions }))?
        }
    }
    Ok(outcome)
}
