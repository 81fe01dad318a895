//! All that `gpubench check` finds in one result.

use super::check::{CheckedRow, Checker};
use super::conclusions::Conclusions;
use crate::hardware::Tables;
use crate::input::Mistake;
use crate::result::ResultFile;
use crate::suite;
use anyhow::Result;

pub struct CheckedResult {
    pub file: String,
    pub result: ResultFile,
    pub rows: Vec<CheckedRow>,
    pub conclusions: Conclusions,
    /// These say when a clean exit code stands for less than it seems to.
    pub warnings: Vec<String>,
    /// Why the result fails as a whole, under `--strict`.
    pub objection: Option<String>,
}

impl CheckedResult {
    /// `has_own_table` says that the user gave `--table`.
    pub fn new(
        checker: &Checker,
        file: String,
        result: ResultFile,
        has_own_table: bool,
        is_strict: bool,
    ) -> Self {
        let rows = checker.rows(&result);
        let conclusions = Conclusions::new(&result, &rows);
        let warnings = warnings(&file, &result, &rows, has_own_table);
        let objection = if !is_strict {
            None
        } else if rows.iter().all(|row| row.ratio.is_none()) {
            Some("no row could be set against a table".into())
        } else if !result.complete {
            Some("the run did not finish".into())
        } else {
            None
        };
        Self { file, result, rows, conclusions, warnings, objection }
    }

    pub fn has_finding(&self) -> bool {
        self.objection.is_some() || self.rows.iter().any(CheckedRow::is_finding)
    }
}

fn warnings(
    file: &str,
    result: &ResultFile,
    rows: &[CheckedRow],
    has_own_table: bool,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if !result.complete {
        warnings.push(format!("the run in {file} did not finish, so some benchmarks are missing"));
    }
    let mut figures = rows.iter().flat_map(|row| &row.figures).peekable();
    if figures.peek().is_none() {
        warnings.push(format!("the tables have no figure for any row of {file} on this device"));
    } else if has_own_table && !figures.any(|figure| figure.is_users) {
        warnings.push(format!(
            "--table gives no figure for any row of {file}; see its columns and row names"
        ));
    }
    warnings
}

/// The names in the user's tables that fit neither a built-in benchmark nor one of the results'.
pub fn unknown_names<'a>(
    tables: &Tables,
    results: impl Iterator<Item = &'a ResultFile>,
) -> Result<Vec<Mistake>> {
    let suites = suite::load_all(&[])?;
    let mut names = Vec::from_iter(
        suites
            .iter()
            .flat_map(|suite| &suite.benchmarks)
            .map(|one| (one.id.as_str(), one.row.as_deref())),
    );
    for row in results.flat_map(|result| &result.benchmarks) {
        names.push((&row.id, row.row.as_deref()));
    }
    Ok(tables.unknown_names(
        &names.iter().map(|(id, _)| *id).collect(),
        &names.iter().filter_map(|(_, row)| *row).collect(),
    ))
}
