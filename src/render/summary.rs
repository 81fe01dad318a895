//! A result on one screen: its headline figures, and whatever is not `ok`.

use super::headings::result_headings;
use super::numbers::table_figure;
use super::remarks::{status_cell, uncertainty_cell};
use super::run_table::paired;
use super::sustained_tables::sustained_tables;
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::CheckedRow;
use crate::analysis::compare::listed;
use crate::result::{BenchmarkResult, Metric, ResultFile, Role, Status};
use crate::result::{FindingKind, Mark};
use crate::suite::is_built_in;
use std::collections::BTreeSet;

/// While there are fewer rows than this, suites with no headline add their first.
const MAX_ROWS: usize = 18;
const MAX_NAMED: usize = 6;

/// `file` holds the result.
pub fn summary_tables(result: &ResultFile, checked: &[CheckedRow], file: &str) -> Vec<Table> {
    let rows = paired(result, checked);
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::number("figure"),
        Column::text("unit"),
        Column::number("vendor's"),
        Column::number("whole card"),
        Column::text(""),
        Column::number("±95%"),
        Column::verdict("status"),
    ]);
    table.headings = result_headings(result);
    let shown = headlines(&Vec::from_iter(rows.iter().map(|(row, _)| *row)));
    for (row, checked) in rows.iter().filter(|(row, _)| shown.contains(&row.id.as_str())) {
        let figure = |metric: Metric| {
            let unit = DisplayUnit::as_quoted(
                metric,
                result.device.unit_name(),
                row.is_float_multiply_add(),
            );
            let value = row.peak.as_ref().and_then(|peak| peak.value(metric));
            value.map(|value| [unit.show(value), unit.name]).unwrap_or_default()
        };
        let by_the_second = Some(row.metric.without_clock()).filter(|metric| *metric != row.metric);
        let cells = [row.id.clone()].into_iter().chain(figure(row.metric));
        let cells = cells
            .chain([or_blank(checked.expected.map(table_figure))])
            .chain(by_the_second.map(figure).unwrap_or_default());
        table.rows.push(cells.chain([uncertainty_cell(row), status_cell(row)]).collect());
    }
    table.footnotes = not_ok(&Vec::from_iter(rows.iter().map(|(row, _)| *row)));
    let file = shlex::try_quote(file).unwrap_or_default();
    table.footnotes.push(format!("Every row: gpubench show {file}"));
    table.footnotes.push(format!("What they mean: gpubench explain {file}"));
    let mut tables = vec![table.without_empty_columns()];
    tables.extend(sustained_tables(result, checked));
    tables
}

/// The user's own benchmarks come before other suites' first rows.
fn headlines<'a>(rows: &[&'a BenchmarkResult]) -> Vec<&'a str> {
    let sound = || rows.iter().copied().filter(|row| row.status == Status::Ok);
    let mut chosen = Vec::from_iter(sound().filter(|row| row.has_role(Role::Summary)));
    let room = |chosen: &[&BenchmarkResult]| MAX_ROWS.saturating_sub(chosen.len());
    let own = sound().filter(|row| !is_built_in(row.suite())).take(room(&chosen));
    chosen.extend(own);
    for row in sound() {
        if room(&chosen) > 0 && chosen.iter().all(|other| other.suite() != row.suite()) {
            chosen.push(row);
        }
    }
    chosen.iter().map(|row| row.id.as_str()).collect()
}

/// Findings with the same reason share a line, and so do all the skipped rows.
fn not_ok(rows: &[&BenchmarkResult]) -> Vec<String> {
    let with = |status: Status| rows.iter().filter(move |row| row.status == status);
    let counts = [Status::Ok, Status::Suspect, Status::Failed, Status::Skipped]
        .map(|status| (with(status).count(), status));
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, status)| format!("{count} {status}"));
    let noun = if rows.len() == 1 { "benchmark" } else { "benchmarks" };
    let mut lines =
        vec![format!("Of {} {noun}: {}.", rows.len(), Vec::from_iter(counts).join(", "))];
    let mut findings: Vec<(&BenchmarkResult, Vec<&str>)> = Vec::new();
    for row in with(Status::Failed).chain(with(Status::Suspect)) {
        match findings
            .iter_mut()
            .find(|(first, _)| (first.status, &first.reason) == (row.status, &row.reason))
        {
            Some((_, ids)) => ids.push(&row.id),
            None => findings.push((row, vec![&row.id])),
        }
    }
    for (first, ids) in findings {
        lines.push(format!(
            "{}: {}: {}.",
            listed(&ids, MAX_NAMED, "benchmarks"),
            first.status,
            or_blank(first.reason.as_ref())
        ));
    }
    for mark in [Mark::DriverLimited, Mark::BelowExpected] {
        let ids = Vec::from_iter(
            rows.iter().filter(|row| row.mark() == Some(mark)).map(|row| row.id.as_str()),
        );
        if !ids.is_empty() {
            lines.push(format!("{}: {mark}.", listed(&ids, MAX_NAMED, "benchmarks")));
        }
    }
    // Each of these is told to many rows.
    let respelled = rows
        .iter()
        .flat_map(|row| &row.findings)
        .filter(|finding| finding.kind == FindingKind::Respelled);
    lines.extend(BTreeSet::from_iter(
        respelled.map(|finding| format!("Where a row rests on it, {}.", finding.message)),
    ));
    let skipped = Vec::from_iter(with(Status::Skipped));
    let by_suite = skipped.chunk_by(|a, b| a.suite() == b.suite()).map(|own| match own {
        [only] => only.id.clone(),
        _ => format!("{} of {}", own.len(), own[0].suite()),
    });
    if !skipped.is_empty() {
        lines.push(format!("Skipped: {}.", Vec::from_iter(by_suite).join(", ")));
    }
    lines
}
