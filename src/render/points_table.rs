//! Every point of one benchmark's sweep, as a table.

use super::format::Format;
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::hardware::DeviceInfo;
use crate::result::{BenchmarkResult, Metric, describe_value};
use std::collections::BTreeSet;

/// CSV joins the benchmarks' tables, so there each row names its benchmark, and has exact figures.
pub fn points_table(device: &DeviceInfo, benchmark: &BenchmarkResult, format: Format) -> Table {
    let is_csv = format == Format::Csv;
    let axes = BTreeSet::from_iter(benchmark.points.iter().flat_map(|point| point.params.keys()));
    let unit = |metric: Metric| DisplayUnit::of(metric, device.unit_name());
    let mut columns = vec![Column::text("benchmark")];
    columns.extend(axes.iter().map(|axis| Column::number(axis)));
    columns.extend(Metric::ALL.map(|metric| {
        Column::number(&if is_csv { metric.to_string() } else { unit(metric).name })
    }));
    columns.extend([
        Column::number(if is_csv { "clock_mhz" } else { "MHz" }),
        Column::prose("remark"),
    ]);
    let mut table = Table::new(columns);
    table.headings.push(format!("The points of {}, which is {}:", benchmark.id, benchmark.status));
    for point in benchmark.points.iter() {
        let param = |axis: &&String| match (&benchmark.tuned, point.params.get(*axis)) {
            (Some(tuned), _) => tuned.value(axis, &point.params),
            (None, value) if is_csv => or_blank(value),
            (None, value) => or_blank(value.map(|value| describe_value(axis, *value, true))),
        };
        let figure = |metric| {
            or_blank(
                point
                    .value(metric)
                    .map(|value| if is_csv { value.to_string() } else { unit(metric).show(value) }),
            )
        };
        let is_peak = benchmark.peak.as_ref().is_some_and(|peak| peak.params == point.params);
        let mut cells = vec![or_blank(is_csv.then_some(&benchmark.id))];
        cells.extend(axes.iter().map(param).chain(Metric::ALL.map(figure)));
        cells.push(or_blank(point.clock_mhz.map(f64::round)));
        cells.push(or_blank(point.reason.as_deref().or(is_peak.then_some("the peak"))));
        table.rows.push(cells);
    }
    table.without_empty_columns()
}
