//! A result as the table that `run` prints.

use super::format::Format;
use super::headings::{CLOCK_LINE, result_headings};
use super::numbers::{figure, fraction, table_figure};
use super::remarks::{is_noisy, remarks, status_cell, uncertainty_cell};
use super::sustained_tables::sustained_tables;
use super::table::{Column, Table, or_blank};
use super::tuning_tables::{launches_table, shares_table, tuning_tables};
use super::units_table::units_table;
use super::workload_tables::{peaks_table, problem_tables};
use crate::analysis::CheckedRow;
use crate::result::Role;
use crate::result::{BenchmarkResult, ResultFile, Status};
use crate::suite::BUILT_IN_LABELS;
use std::collections::BTreeSet;

/// The benchmarks that `checked` has a row for, each with that row.
pub(super) fn paired<'a>(
    result: &'a ResultFile,
    checked: &'a [CheckedRow],
) -> Vec<(&'a BenchmarkResult, &'a CheckedRow)> {
    checked.iter().filter_map(|row| Some((result.find(&row.id)?, row))).collect()
}

/// `checked` has a row for each benchmark to show.
pub fn run_tables(result: &ResultFile, checked: &[CheckedRow], format: Format) -> Vec<Table> {
    if format == Format::Csv {
        return vec![super::tidy_tables::result_table(result, checked)];
    }
    let (workloads, instructions): (Vec<_>, Vec<_>) = paired(result, checked)
        .into_iter()
        .partition(|(benchmark, _)| benchmark.workload.is_some());
    let (launched, instructions): (Vec<_>, Vec<_>) =
        instructions.into_iter().partition(|(benchmark, _)| benchmark.tuned.is_some());
    let (expressions, instructions): (Vec<_>, Vec<_>) =
        instructions.into_iter().partition(|(benchmark, _)| benchmark.expression.is_some());
    let mut tables = Vec::from_iter(
        (!instructions.is_empty()).then(|| instruction_table(result, &instructions)),
    );
    let has_units = instructions.iter().any(|(row, _)| !row.derived.units.is_empty());
    if has_units {
        tables.extend(units_table(result));
    }
    for rows in expressions.chunk_by(|a, b| a.0.suite() == b.0.suite()) {
        tables.push(super::expression_tables::suite_table(
            result,
            &Vec::from_iter(rows.iter().map(|row| row.0)),
        ));
    }
    let kind = |benchmark: &BenchmarkResult| {
        (benchmark.suite().to_owned(), benchmark.metric.without_clock())
    };
    for rows in workloads.chunk_by(|a, b| kind(a.0) == kind(b.0)) {
        tables.push(peaks_table(&result.device, rows));
        tables
            .extend(problem_tables(&result.device, &Vec::from_iter(rows.iter().map(|row| row.0))));
    }
    if !launched.is_empty() {
        tables.push(launches_table(&result.device, &launched));
    }
    tables.extend(launched.iter().flat_map(|(benchmark, _)| {
        tuning_tables(benchmark).into_iter().chain(shares_table(benchmark))
    }));
    tables.extend(sustained_tables(result, checked));
    if let Some(first) = tables.first_mut() {
        first.headings.splice(..0, result_headings(result));
        let has_latency = instructions.iter().any(|(row, _)| row.derived.latency_clocks.is_some());
        if has_latency {
            first.headings[CLOCK_LINE].push_str(" Latency is in clocks.");
        }
    }
    tables
}

fn instruction_table(result: &ResultFile, rows: &[(&BenchmarkResult, &CheckedRow)]) -> Table {
    let device = &result.device;
    let is_cpu = device.reported.as_ref().is_some_and(|reported| reported.is_cpu());
    let baselines: BTreeSet<&String> =
        rows.iter().filter_map(|(row, _)| row.baseline.as_ref()).collect();
    let is_add = |id: &str| {
        let is_for_add = |role: &Role| matches!(role, Role::IntAdd | Role::FloatAdd);
        BUILT_IN_LABELS.iter().any(|labels| labels.id == id && labels.roles.iter().any(is_for_add))
    };
    let is_all_against_add = baselines.iter().all(|id| is_add(id));
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::number(&format!("ops/clock/{}", device.unit_name())),
        Column::number("table"),
        Column::number("±95%"),
        Column::number("Gop/s"),
        Column::number(if is_cpu { "chains" } else { device.warp_word() }),
        Column::number("latency"),
        Column::number(if is_all_against_add { "vs add" } else { "vs base" }),
        Column::verdict("status"),
    ]);
    for (benchmark, checked) in rows {
        let peak = benchmark.shown_peak();
        let derived = if benchmark.status == Status::Ok { Some(&benchmark.derived) } else { None };
        table.rows.push(vec![
            benchmark.id.clone(),
            or_blank(peak.and_then(|peak| peak.ops_per_clock_per_cu).map(figure)),
            or_blank(checked.expected.map(table_figure)),
            uncertainty_cell(benchmark),
            or_blank(peak.and_then(|peak| peak.ops_per_second).map(|rate| figure(rate / 1e9))),
            or_blank(
                derived
                    .and_then(|found| if is_cpu { found.ilp_needed } else { found.warps_needed }),
            ),
            or_blank(
                derived.and_then(|found| found.latency_clocks).map(|clocks| format!("{clocks:.1}")),
            ),
            or_blank(relative_rate(result, benchmark).map(fraction)),
            status_cell(benchmark),
        ]);
    }
    table.footnotes = remarks(rows, device);
    if !is_all_against_add {
        let ids: Vec<&str> = baselines.into_iter().map(String::as_str).collect();
        table.footnotes.push(format!("The base is that of each suite: {}.", ids.join(", ")));
    }
    table
}

/// The ratio to the baseline, unless noise or a low clock makes either figure doubtful.
fn relative_rate(result: &ResultFile, benchmark: &BenchmarkResult) -> Option<f64> {
    let baseline = result.find(benchmark.baseline.as_ref()?)?;
    let are_steady = [benchmark, baseline].iter().all(|row| !is_noisy(row) && !row.low_clock);
    if are_steady { result.ratio_to_baseline(benchmark) } else { None }
}
