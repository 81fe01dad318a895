//! `gpubench check`

use super::values::percent;
use super::{FormatOption, Outcome, error_text};
use crate::analysis::{CheckedResult, Checker, DEFAULT_TOLERANCE_PERCENT};
use crate::hardware::Tables;
use crate::render::{check_table, show};
use crate::result::{self, Detail};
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

/// A row or a conclusion in the JSON output, with the file and the device that it is about.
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
        for result in results {
            let file = path.display().to_string();
            let checked = CheckedResult::new(&checker, file, result, !arguments.table.is_empty())?;
            checked.warnings.iter().for_each(|warning| say!("warning: {warning}"));
            outcome = outcome.max(Outcome::finding_if(checked.has_finding()));
            let CheckedResult { file, result, rows, conclusions, .. } = checked;
            shown.push(check_table(&file, &result, &rows, &conclusions));
            let device = result.device.name;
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
