//! `gpubench check`

use super::{FormatOption, Outcome, error_text};
use crate::analysis::{Checker, Conclusions, DEFAULT_TOLERANCE_PERCENT, Row};
use crate::hardware::Tables;
use crate::render::{check_table, show};
use crate::result::{self, Detail, ResultFile};
use crate::suite;
use anyhow::Result;
use clap::Args;
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

#[derive(Args)]
pub struct Arguments {
    /// Result files, from `run` or `import`
    #[arg(value_name = "RESULT", required = true)]
    results: Vec<PathBuf>,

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
    output: FormatOption,
}

pub fn percent(text: &str) -> Result<f64, String> {
    let number =
        text.trim_end_matches('%').parse().ok().filter(|number| (0.0..100.0).contains(number));
    number.ok_or_else(|| "expected a percentage below 100".into())
}

/// Something about one of the files.
#[derive(Serialize)]
struct About<T> {
    file: String,
    device: String,
    #[serde(flatten)]
    what: T,
}

pub fn run(arguments: &Arguments) -> Result<Outcome> {
    let mut tables = Tables::built_in().with_files(&arguments.table)?;
    if let Some(edition) = &arguments.edition {
        tables = tables.only_edition(edition)?;
    }
    let checker = Checker { tables, tolerance_percent: arguments.tolerance };
    let (mut shown, mut all_rows, mut all_conclusions) = (Vec::new(), Vec::new(), Vec::new());
    let mut outcome = Outcome::Fine;
    for path in &arguments.results {
        let results = result::read(path, Detail::Points).unwrap_or_else(|error| {
            say!("{}", error_text(&error));
            outcome = Outcome::BadInput;
            Vec::new()
        });
        for mut result in results {
            name_missing_rows(&mut result)?;
            let (file, device) = (path.display().to_string(), result.device.name.clone());
            let rows = checker.rows(&result);
            let conclusions = Conclusions::new(&result, &rows);
            warn_of_gaps(&file, &result, &rows, !arguments.table.is_empty());
            outcome = outcome.max(Outcome::finding_if(rows.iter().any(Row::is_finding)));
            shown.push(check_table(&file, &result, &rows, &conclusions));
            all_rows.extend(rows.into_iter().map(|what| About {
                file: file.clone(),
                device: device.clone(),
                what,
            }));
            all_conclusions.push(About { file, device, what: conclusions });
        }
    }
    if !shown.is_empty() {
        show(
            arguments.output.format,
            &shown,
            &json!({ "rows": all_rows, "results": all_conclusions }),
        )?;
    }
    Ok(outcome)
}

/// Says when a clean exit code stands for less than it seems to.
fn warn_of_gaps(file: &str, result: &ResultFile, rows: &[Row], has_own_table: bool) {
    let mut figures = rows.iter().flat_map(|row| &row.figures).peekable();
    if !result.complete {
        say!("warning: the run in {file} did not finish, so some benchmarks are missing");
    }
    if figures.peek().is_none() {
        say!("warning: the tables have no figure for any row of {file} on this device");
    } else if has_own_table && !figures.any(|figure| figure.is_users) {
        say!(
            "warning: --table gives no figure for any row of {file}; see its columns and row names"
        );
    }
}

/// A result that another program wrote may give only the ids of the built-in benchmarks.
fn name_missing_rows(result: &mut ResultFile) -> Result<()> {
    if result.benchmarks.iter().all(|benchmark| benchmark.row.is_none()) {
        for known in suite::load_all(&[])?.into_iter().flat_map(|suite| suite.benchmarks) {
            if let Some(benchmark) =
                result.benchmarks.iter_mut().find(|benchmark| benchmark.id == known.id)
            {
                benchmark.row = known.row;
            }
        }
    }
    Ok(())
}
