//! Workloads as tables: their peaks, and their figures problem by problem.

use super::numbers::{figure, table_figure};
use super::remarks::{remarks, status_cell, uncertainty_cell};
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::CheckedRow;
use crate::hardware::DeviceInfo;
use crate::result::{
    BenchmarkResult, Metric, Params, Point, SIZE, Status, binary, describe_value, name_of,
};
use std::collections::{BTreeMap, BTreeSet};

/// The most benchmarks that stand side by side in one table of problems.
const MAX_COLUMNS: usize = 5;

fn milliseconds(seconds: Option<f64>) -> String {
    or_blank(seconds.map(|seconds| figure(seconds * 1e3)))
}

/// One row for each benchmark's peak. The benchmarks must share a metric. Columns that none of them
/// fills are left out.
pub fn peaks_table(device: &DeviceInfo, rows: &[(&BenchmarkResult, &CheckedRow)]) -> Table {
    let metric = rows[0].0.metric;
    let others = Metric::ALL.into_iter().filter(|other| match other {
        // These would repeat a figure that is already there.
        Metric::ItemsPerSecond => metric == Metric::BytesPerSecond,
        Metric::Seconds => false,
        _ => *other != metric,
    });
    let metrics: Vec<Metric> = [metric].into_iter().chain(others).collect();
    let mut columns = vec![Column::text("benchmark"), Column::number(SIZE)];
    columns.extend(
        metrics
            .iter()
            .map(|metric| Column::number(&DisplayUnit::of(*metric, device.unit_name()).name)),
    );
    columns.extend(
        ["table", "±95%", device.warp_word(), "latency", "device ms", "wall ms"]
            .map(Column::number),
    );
    columns.push(Column::verdict("status"));
    let mut table = Table::new(columns);
    for (benchmark, checked) in rows {
        let peak = benchmark.shown_peak();
        let batch = peak.filter(|peak| peak.wall_seconds.is_some());
        let size = peak.and_then(|peak| peak.params.get(SIZE)).map(|size| binary(*size));
        let mut cells = vec![benchmark.id.clone(), or_blank(size)];
        cells.extend(metrics.iter().map(|metric| {
            or_blank(
                peak.and_then(|peak| peak.value(*metric))
                    .map(|value| DisplayUnit::of(*metric, "").show(value)),
            )
        }));
        cells.extend([
            or_blank(checked.expected.map(table_figure)),
            uncertainty_cell(benchmark),
            or_blank(if device.warp_size.is_some_and(|size| size > 1) {
                benchmark.derived.warps_needed
            } else {
                None
            }),
            or_blank(benchmark.derived.latency_clocks.map(|clocks| format!("{clocks:.1}"))),
            milliseconds(batch.and_then(|peak| peak.seconds)),
            milliseconds(batch.and_then(|peak| peak.wall_seconds)),
            status_cell(benchmark),
        ]);
        table.rows.push(cells);
    }
    table.footnotes = remarks(rows, device);
    table.without_empty_columns()
}

/// A table for each group of neighbouring benchmarks that were measured at mostly the same
/// problems.
pub fn problem_tables(device: &DeviceInfo, benchmarks: &[&BenchmarkResult]) -> Vec<Table> {
    let is_shown = |benchmark: &&BenchmarkResult| {
        benchmark.status == Status::Ok && benchmark.best_points().len() > 1
    };
    let shown: Vec<&BenchmarkResult> = benchmarks.iter().copied().filter(is_shown).collect();
    let problems = |benchmark: &BenchmarkResult| {
        benchmark.best_points().into_keys().collect::<BTreeSet<Params>>()
    };
    let are_alike = |a: &&BenchmarkResult, b: &&BenchmarkResult| {
        let (ours, theirs) = (problems(a), problems(b));
        2 * ours.intersection(&theirs).count() >= ours.union(&theirs).count()
    };
    let groups = shown.chunk_by(are_alike).flat_map(|alike| alike.chunks(MAX_COLUMNS));
    let has_several = |benchmark: &&BenchmarkResult| {
        benchmark.best_points().values().filter(|point| point.reason.is_none()).count() > 1
    };
    groups
        .filter(|group| group.iter().any(has_several))
        .map(|group| grid_table(device, group).unwrap_or_else(|| problem_table(device, group)))
        .collect()
}

/// One benchmark with two axes, of which the second goes across the page.
fn grid_table(device: &DeviceInfo, benchmarks: &[&BenchmarkResult]) -> Option<Table> {
    let [benchmark] = benchmarks else { return None };
    let [down, across] = &benchmark.problem_axes[..] else { return None };
    let points = benchmark.best_points();
    let values = |axis: &String| {
        BTreeSet::from_iter(points.keys().filter_map(|problem| problem.get(axis).copied()))
    };
    let (rows, columns) = (values(down), values(across));
    if rows.len() < 2 || !(3..=8).contains(&columns.len()) {
        return None;
    }
    let unit = DisplayUnit::of(benchmark.metric, device.unit_name());
    let name = |axis: &str, value: i64| describe_value(axis, value, benchmark.workload.is_some());
    let titles = [down.clone()].into_iter().chain(columns.iter().map(|value| name(across, *value)));
    let mut table = Table::new(titles.map(|title| Column::number(&title)));
    table
        .headings
        .push(format!("{}, in {}, with a column for each {across}:", benchmark.id, unit.name));
    for row in rows {
        let cell = |column: &i64| {
            let point = points.get(&Params::from([(down.clone(), row), (across.clone(), *column)]));
            or_blank(point.map(|point| {
                point.value(benchmark.metric).map_or("-".into(), |value| unit.show(value))
            }))
        };
        table.rows.push([name(down, row)].into_iter().chain(columns.iter().map(cell)).collect());
    }
    table.footnotes = dashes(points.values().copied());
    Some(table)
}

/// Why those of the points that have no figure have none.
fn dashes<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<String> {
    let reasons = BTreeSet::from_iter(points.filter_map(|point| point.reason.as_ref()));
    reasons.into_iter().map(|reason| format!("A dash: {reason}.")).collect()
}

fn problem_table(device: &DeviceInfo, benchmarks: &[&BenchmarkResult]) -> Table {
    let best: Vec<BTreeMap<Params, &Point>> =
        benchmarks.iter().map(|one| one.best_points()).collect();
    let problems: BTreeSet<&Params> = best.iter().flat_map(BTreeMap::keys).collect();
    let axes = &benchmarks[0].problem_axes;
    let name = |index: usize| name_of(&benchmarks[index].id);
    // If the host did the same job, the table compares times and names the fastest method.
    let is_race = best.iter().flat_map(BTreeMap::values).any(|point| point.host_seconds.is_some());
    let metric = if is_race { Metric::Seconds } else { benchmarks[0].metric };
    let unit = DisplayUnit::of(metric, device.unit_name());

    let titles = axes.iter().map(String::as_str).chain((0..benchmarks.len()).map(name));
    let mut table =
        Table::new(titles.chain(["host"]).map(Column::number).chain([Column::text("winner")]));
    table.headings.push(format!("By problem, in {}:", unit.name));

    for problem in problems {
        let points: Vec<Option<&Point>> =
            best.iter().map(|own| own.get(problem).copied()).collect();
        let mut cells: Vec<String> =
            axes.iter()
                .map(|axis| {
                    or_blank(problem.get(axis).map(|value| {
                        describe_value(axis, *value, benchmarks[0].workload.is_some())
                    }))
                })
                .collect();
        for point in &points {
            cells.push(point.map_or(String::new(), |point| {
                point.value(metric).map_or("-".into(), |value| unit.show(value))
            }));
        }
        let host = points.iter().flatten().filter_map(|point| point.host_seconds).reduce(f64::min);
        let scores = points
            .iter()
            .enumerate()
            .filter_map(|(index, point)| Some((index, (*point)?.score(metric)?)));
        let winner = if is_race && points.iter().all(Option::is_some) {
            scores.max_by(|a, b| a.1.total_cmp(&b.1))
        } else {
            None
        };
        cells.extend([milliseconds(host), or_blank(winner.map(|(index, _)| name(index)))]);
        table.rows.push(cells);
    }
    table.footnotes = dashes(best.iter().flat_map(BTreeMap::values).copied());
    table.without_empty_columns()
}
