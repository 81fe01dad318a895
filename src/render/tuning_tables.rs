//! Users' kernels as tables: their best times, and each one's tunings in order.

use super::numbers::figure;
use super::remarks::{remarks, status_cell, uncertainty_cell};
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::CheckedRow;
use crate::hardware::DeviceInfo;
use crate::result::OPTIONS_AXIS;
use crate::result::{BenchmarkResult, Metric, Params, Point, Status, TunedAxes, describe_problem};
use std::collections::BTreeMap;

const FIGURES: [Metric; 3] = [Metric::Seconds, Metric::PerSecond, Metric::BytesPerSecond];

fn figure_columns() -> [Column; 3] {
    FIGURES.map(|metric| Column::number(&DisplayUnit::of(metric, "").name))
}

/// With four digits, since a launch may take microseconds and tunings differ by little.
fn milliseconds(seconds: f64) -> String {
    let decimals = (-seconds.log10().floor()).clamp(0.0, 7.0) as usize;
    format!("{:.decimals$}", seconds * 1e3)
}

fn figure_cells(point: Option<&Point>) -> [String; 3] {
    FIGURES.map(|metric| {
        let show = |value| {
            if metric == Metric::Seconds {
                milliseconds(value)
            } else {
                DisplayUnit::of(metric, "").show(value)
            }
        };
        or_blank(point.and_then(|point| point.value(metric)).map(show))
    })
}

/// One row for each benchmark.
pub fn launches_table(device: &DeviceInfo, rows: &[(&BenchmarkResult, &CheckedRow)]) -> Table {
    let last = [Column::number("±95%"), Column::number("tunings"), Column::verdict("status")];
    let mut table =
        Table::new([Column::text("benchmark")].into_iter().chain(figure_columns()).chain(last));
    for (benchmark, _) in rows {
        let peak = benchmark.shown_peak();
        let last = [
            uncertainty_cell(benchmark),
            benchmark.points.len().to_string(),
            status_cell(benchmark),
        ];
        table.rows.push(
            [benchmark.id.clone()].into_iter().chain(figure_cells(peak)).chain(last).collect(),
        );
    }
    table.footnotes = remarks(rows, device);
    table.without_empty_columns()
}

/// Each kernel's part of a job's best time.
pub fn shares_table(benchmark: &BenchmarkResult) -> Option<Table> {
    let peak = benchmark.shown_peak().filter(|peak| !peak.launches.is_empty())?;
    let (total, mut table) = (
        peak.seconds?,
        Table::new(
            [Column::text("kernel")]
                .into_iter()
                .chain(["launches", "ms", "share"].map(Column::number)),
        ),
    );
    table.headings.push(format!("The kernels of {}, at its best tuning:", benchmark.id));
    for own in &peak.launches {
        table.rows.push(vec![
            own.kernel.clone(),
            own.count.to_string(),
            milliseconds(own.seconds),
            format!("{:.1}%", 100.0 * own.seconds / total),
        ]);
    }
    table.footnotes.extend(peak.wall_seconds.map(|wall| {
        format!("With the gaps between its launches, the host waited {} ms.", milliseconds(wall))
    }));
    Some(table)
}

/// One table for each problem, with the peak's last.
pub fn tuning_tables(benchmark: &BenchmarkResult) -> Vec<Table> {
    let Some(axes) = benchmark
        .tuned
        .as_ref()
        .filter(|axes| benchmark.points.len() > 1 || !axes.defines.is_empty())
    else {
        return Vec::new();
    };
    let peak = benchmark.shown_peak();
    let mut problems: BTreeMap<(bool, Params), Vec<&Point>> = BTreeMap::new();
    for point in benchmark.points.iter() {
        let problem = benchmark.problem_of(point);
        let is_peaks = peak.is_some_and(|peak| benchmark.problem_of(peak) == problem);
        problems
            .entry((is_peaks, problem))
            .or_default()
            .push(peak.filter(|peak| peak.params == point.params).unwrap_or(point));
    }
    let table = |((_, problem), mut points): ((bool, Params), Vec<&Point>)| {
        // The peak has been measured again at length, so it leads a tuning that was lucky once.
        let rank = |point: &Point| {
            if peak == Some(point) { 0.0 } else { point.seconds.unwrap_or(f64::INFINITY) }
        };
        points.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        tuning_table(benchmark, axes, &problem, &points)
    };
    problems.into_iter().map(table).collect()
}

fn sizes(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join(" x ")
}

fn tuning_table(
    benchmark: &BenchmarkResult,
    axes: &TunedAxes,
    problem: &Params,
    points: &[&Point],
) -> Table {
    let first = axes.defines.iter().map(|name| Column::number(name)).chain(figure_columns());
    let mut table = Table::new(first.chain([
        Column::number("±95%"),
        Column::number("regs"),
        Column::number("ulps"),
        Column::verdict("verdict"),
    ]));
    let at = if problem.is_empty() {
        String::new()
    } else {
        format!(" at {}", describe_problem(problem, false))
    };
    table.headings.push(format!("The tunings of {}{at}, fastest first:", benchmark.id));
    let is_alike = |point: &Point| {
        let mut live = axes.defines.iter().filter(|name| !axes.idle.contains(name));
        live.all(|name| point.params.get(name) == points[0].params.get(name))
    };
    let is_one_program = !axes.idle.is_empty() && points.iter().all(|point| is_alike(point));
    let best = Some(points[0]).filter(|best| {
        best.seconds.is_some() && benchmark.shown_peak().is_some() && !is_one_program
    });
    let (mut reasons, mut numbers, mut ties) = (Vec::new(), BTreeMap::new(), 0);
    for point in points {
        let overlaps = point
            .interval_95
            .zip(points[0].interval_95)
            .is_some_and(|(own, best)| own[0] <= best[1]);
        let differs = point.tuning.as_ref().and_then(|tuning| tuning.differs.as_ref());
        let verdict = match point.reason.as_ref().or(differs) {
            Some(reason) => {
                let number = *numbers.entry(reason).or_insert_with(|| {
                    reasons.push(format!("({}) {reason}.", reasons.len() + 1));
                    reasons.len()
                });
                let status = point.status.unwrap_or(Status::Skipped).to_string();
                format!("{}, see ({number})", if differs.is_some() { "differs" } else { &status })
            }
            None if best == Some(point) => "best".into(),
            None if !axes.idle.is_empty() && is_alike(point) => "the same program".into(),
            None if best.is_none() => String::new(),
            None if overlaps => "tied".into(),
            None => or_blank(
                point
                    .seconds
                    .zip(points[0].seconds)
                    .map(|(own, best)| format!("{:.2}× as long", own / best)),
            ),
        };
        ties += usize::from(verdict == "tied");
        let noise = point
            .interval_95
            .zip(point.seconds)
            .map(|([low, high], time)| format!("{:.1}%", 50.0 * (high - low) / time));
        let registers = point.tuning.as_ref().and_then(|tuning| tuning.registers);
        let values = axes.defines.iter().map(|name| axes.value(name, &point.params));
        table.rows.push(
            values
                .chain(figure_cells(Some(point)))
                .chain([
                    or_blank(noise),
                    or_blank(registers),
                    or_blank(point.tuning.as_ref().and_then(|tuning| tuning.max_ulps).map(figure)),
                    verdict,
                ])
                .collect(),
        );
    }
    table.footnotes = reasons;
    if ties > 0 {
        table.footnotes.push(
            "A tied tuning cannot be told from the best, since their 95% intervals overlap.".into(),
        );
    }
    table.footnotes.extend(best.into_iter().flat_map(|best| winner(benchmark, axes, best)));
    table.without_empty_columns()
}

fn winner(benchmark: &BenchmarkResult, axes: &TunedAxes, best: &Point) -> [String; 2] {
    let option = |name: &String| {
        let value = axes.value(name, &best.params);
        if axes.has_options && name == OPTIONS_AXIS {
            return format!(" {value}").trim_end().to_owned();
        }
        let flag = if axes.arguments.contains(name) { "" } else { "-D" };
        format!(" {flag}{name}={}", shlex::try_quote(&value).unwrap_or_default())
    };
    let options: String =
        axes.defines.iter().filter(|name| !axes.idle.contains(name)).map(option).collect();
    let grid = best.tuning.as_ref().map(|tuning| {
        format!(
            "Sizes: global {}, local {}",
            sizes(&tuning.global),
            tuning.local.as_deref().map_or("left to the driver".into(), sizes)
        )
    });
    let doubt = match (benchmark.status, benchmark.verified) {
        (Status::Ok, true) => String::new(),
        _ => format!(" ({})", status_cell(benchmark)),
    };
    [format!("Best{doubt}:{options}"), or_blank(grid)]
}
