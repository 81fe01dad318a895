//! Results and comparisons as CSV: the same columns for every device, and exact numbers in base units.

use super::remarks::uncertainty;
use super::table::{Column, Table, or_blank};
use crate::analysis::CheckedRow;
use crate::analysis::compare::Comparison;
use crate::result::{Metric, Params, ResultFile, significant};

/// Such as "bins=4096 size=1048576".
fn problem_text(problem: &Params) -> String {
    Vec::from_iter(problem.iter().map(|(axis, value)| format!("{axis}={value}"))).join(" ")
}

/// Each row is a list of columns' titles and cells.
fn table_of(rows: impl Iterator<Item = Vec<(String, String)>>) -> Table {
    let mut table = Table::new([]);
    for row in rows {
        table.columns = row.iter().map(|(title, _)| Column::text(title)).collect();
        table.rows.push(row.into_iter().map(|(_, cell)| cell).collect());
    }
    table
}

fn titled<const N: usize>(cells: [(&str, String); N]) -> [(String, String); N] {
    cells.map(|(title, cell)| (title.into(), cell))
}

/// One line for each benchmark.
pub fn result_table(result: &ResultFile, checked: &[CheckedRow]) -> Table {
    table_of(super::run_table::paired(result, checked).into_iter().map(|(row, checked)| {
        let (peak, accuracy, soak) = (row.shown_peak(), row.accuracy.as_ref(), row.soak.as_ref());
        let mut cells = Vec::from(titled([
            ("benchmark", row.id.clone()),
            ("device", result.device.name.clone()),
            ("origin", result.origin.to_string()),
            ("status", row.status.to_string()),
            ("mark", or_blank(row.mark())),
            ("verified", row.verified.to_string()),
            ("expression", or_blank(row.expression.as_ref())),
            ("problem", or_blank(peak.map(|peak| problem_text(&row.problem_of(peak))))),
            ("metric", row.metric.to_string()),
        ]));
        cells.extend(Metric::ALL.map(|metric| {
            (metric.to_string(), or_blank(peak.and_then(|peak| peak.value(metric))))
        }));
        let figures = [
            ("uncertainty", uncertainty(row).map(significant)),
            ("wall_seconds", peak.and_then(|peak| peak.wall_seconds)),
            ("clock_mhz", peak.and_then(|peak| peak.clock_mhz)),
            ("expected", checked.expected),
            ("ratio_to_baseline", result.ratio_to_baseline(row).map(significant)),
            ("warps_needed", row.derived.warps_needed.map(f64::from)),
            ("ilp_needed", row.derived.ilp_needed.map(f64::from)),
            ("chain_latency_clocks", row.derived.latency_clocks),
            ("max_ulps", accuracy.map(|accuracy| accuracy.max_ulps)),
            ("max_absolute", accuracy.map(|accuracy| accuracy.max_absolute)),
            ("bound_ulps", accuracy.and_then(|accuracy| accuracy.bound_ulps)),
            ("watts", peak.and_then(|peak| peak.watts)),
            ("joules_per_op", peak.and_then(|peak| peak.joules_per_op)),
            ("joules_per_byte", peak.and_then(|peak| peak.joules_per_byte)),
            ("burst", soak.and_then(|soak| soak.burst)),
            ("sustained", soak.and_then(|soak| soak.sustained)),
        ];
        cells.extend(figures.map(|(title, figure)| (title.into(), or_blank(figure))));
        cells.push(("reason".into(), or_blank(row.reason.as_ref())));
        cells
    }))
}

/// One line for each benchmark, problem and result.
pub fn comparison_table(comparison: &Comparison) -> Table {
    let cells = comparison.rows.iter().flat_map(|row| {
        row.cells
            .iter()
            .zip(&comparison.results)
            .filter_map(move |(cell, card)| Some((row, cell.as_ref()?, card)))
    });
    table_of(cells.map(|(row, cell, card)| {
        let change = cell.change.as_ref();
        Vec::from(titled([
            ("benchmark", row.id.clone()),
            ("problem", problem_text(&row.problem)),
            ("card", card.name.clone()),
            ("file", card.file.clone()),
            ("origin", card.origin.to_string()),
            ("status", cell.status.to_string()),
            ("mark", or_blank(cell.mark)),
            ("metric", row.metrics.per_second.to_string()),
            ("per_second", or_blank(cell.per_second)),
            ("per_clock", or_blank(cell.per_clock)),
            ("speed_ratio", or_blank(cell.ratio_per_second)),
            ("per_clock_ratio", or_blank(cell.ratio_per_clock)),
            ("clock_ratio", or_blank(change.and_then(|change| change.clock_ratio))),
            ("verdict", or_blank(change.map(|change| change.verdict))),
            ("cause", or_blank(change.and_then(|change| change.cause))),
        ]))
    }))
}
