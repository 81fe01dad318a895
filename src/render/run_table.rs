//! A result as the table that `run` prints.

use super::check_table::table_figure;
use super::numbers::{figure, fraction};
use super::workload_tables::{peaks_table, problem_tables};
use super::{Column, Format, Table, or_blank};
use crate::analysis::Row;
use crate::hardware::DeviceInfo;
use crate::result::{
    BenchmarkResult, CacheLevel, Derived, Origin, Point, Residency, ResultFile, Status, Timer,
    describe_value,
};
use std::collections::BTreeSet;

const NOISY: f64 = 0.1;

pub fn warp_word(device: &DeviceInfo) -> &'static str {
    if device.warp_size == Some(64) { "wavefronts" } else { "warps" }
}

pub fn device_heading(device: &DeviceInfo) -> String {
    let units = device.compute_units.map(|count| format!("{count} {}s", device.unit_name()));
    let driver = [device.platform.as_deref(), device.driver.as_deref()].into_iter().flatten();
    let driver = Some(driver.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty());
    let facts: Vec<String> =
        [device.architecture.clone(), units, driver].into_iter().flatten().collect();
    format!("{} ({})", device.name, facts.join(", "))
}

/// The device, the clock, and every doubt about the result as a whole.
pub fn result_headings(result: &ResultFile) -> Vec<String> {
    let mut lines = vec![device_heading(&result.device), clock_line(result)];
    lines.extend(
        (result.origin != Origin::Run)
            .then(|| format!("Imported from {}, and unverified.", result.origin)),
    );
    lines.extend((!result.complete).then(|| "The run did not finish.".to_owned()));
    lines.extend(result.device.notes.iter().map(|note| format!("Note: {note}.")));
    lines
}

/// `checked` has a row for each benchmark. CSV has one row for each too, and no tables of problems.
pub fn run_tables(result: &ResultFile, checked: &[Row], format: Format) -> Vec<Table> {
    let (workloads, instructions): (Vec<_>, Vec<_>) = result
        .benchmarks
        .iter()
        .zip(checked)
        .partition(|(benchmark, _)| benchmark.workload.is_some());
    let mut tables = Vec::from_iter(
        (!instructions.is_empty()).then(|| instruction_table(result, &instructions)),
    );
    let kind = |benchmark: &BenchmarkResult| {
        (benchmark.id.split('/').next().map(str::to_owned), benchmark.metric.without_clock())
    };
    for rows in workloads.chunk_by(|a, b| kind(a.0) == kind(b.0)) {
        tables.push(peaks_table(&result.device, rows));
        if format != Format::Csv {
            tables.extend(problem_tables(
                &result.device,
                &Vec::from_iter(rows.iter().map(|row| row.0)),
            ));
        }
    }
    if let Some(first) = tables.first_mut() {
        first.headings = result_headings(result);
        let has_latency = instructions.iter().any(|(row, _)| row.derived.latency_clocks.is_some());
        first.headings[1].extend(has_latency.then_some(" Latency is in clocks."));
    }
    tables
}

fn instruction_table(result: &ResultFile, rows: &[(&BenchmarkResult, &Row)]) -> Table {
    let device = &result.device;
    let is_cpu = device.reported.as_ref().is_some_and(|reported| reported.is_cpu());
    let baselines: BTreeSet<&String> =
        rows.iter().filter_map(|(row, _)| row.baseline.as_ref()).collect();
    let is_all_against_add = baselines.iter().all(|id| id.contains("/add"));
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::number(&format!("ops/clock/{}", device.unit_name())),
        Column::number("table"),
        Column::number("±95%"),
        Column::number("Gop/s"),
        Column::number(if is_cpu { "chains" } else { warp_word(device) }),
        Column::number("latency"),
        Column::number(if is_all_against_add { "vs add" } else { "vs base" }),
        Column::verdict("status"),
    ]);
    for (benchmark, checked) in rows {
        let peak = benchmark.peak.as_ref().filter(|_| benchmark.status != Status::Failed);
        let derived = Some(&benchmark.derived).filter(|_| benchmark.status == Status::Ok);
        table.rows.push(vec![
            benchmark.id.clone(),
            or_blank(peak.and_then(|peak| peak.ops_per_clock_per_cu).map(figure)),
            or_blank(checked.expected.map(table_figure)),
            spread(benchmark),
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

pub(super) fn spread(benchmark: &BenchmarkResult) -> String {
    let noise = benchmark.noise().filter(|_| benchmark.status != Status::Failed);
    or_blank(noise.map(|noise| format!("{:.1}%", 100.0 * noise)))
}

fn is_noisy(benchmark: &BenchmarkResult) -> bool {
    benchmark.status == Status::Ok && benchmark.noise().is_some_and(|noise| noise > NOISY)
}

pub(super) fn status_cell(benchmark: &BenchmarkResult) -> String {
    let is_unverified = benchmark.status == Status::Ok && !benchmark.verified;
    format!("{}{}", benchmark.status, if is_unverified { ", unverified" } else { "" })
}

/// Benchmarks with the same remark share a line.
pub(super) fn remarks(rows: &[(&BenchmarkResult, &Row)], device: &DeviceInfo) -> Vec<String> {
    let mut lines: Vec<(Vec<&str>, String)> = Vec::new();
    for (benchmark, _) in rows {
        let own = benchmark.reason.iter().chain(&benchmark.notes).cloned();
        for remark in own.chain(findings(benchmark, warp_word(device))) {
            match lines.iter_mut().find(|(_, earlier)| *earlier == remark) {
                Some((ids, _)) => ids.push(&benchmark.id),
                None => lines.push((vec![&benchmark.id], remark)),
            }
        }
    }
    lines.into_iter().map(|(ids, remark)| format!("{}: {remark}.", ids.join(", "))).collect()
}

fn findings(benchmark: &BenchmarkResult, warp_word: &str) -> Vec<String> {
    let residency =
        benchmark.points.iter().find_map(|point| Some(point.launch.as_ref()?.residency));
    let how = if residency == Some(Residency::Requested) { "should fit" } else { "were resident" };
    let schedulers =
        benchmark.derived.schedulers.map(|count| format!("its dips show {count} schedulers"));
    let most =
        benchmark.derived.most_warps.map(|count| format!("at most {count} {warp_word} {how}"));
    let Derived { cache_levels, near_peak_size, slowdown, share_of_baseline, .. } =
        &benchmark.derived;
    let level = |level: &CacheLevel| {
        let latency = level
            .latency_clocks
            .map_or(format!("{} ns", figure(level.latency_seconds * 1e9)), |clocks| {
                format!("{clocks:.0} clocks")
            });
        format!(
            "{latency} {}",
            level.size_bytes.map_or("beyond".into(), |bytes| format!(
                "up to {}B",
                describe_value("size", bytes)
            ))
        )
    };
    let levels = (!cache_levels.is_empty()).then(|| {
        format!(
            "its plateaus are {}",
            cache_levels.iter().map(level).collect::<Vec<_>>().join(", ")
        )
    });
    let near = near_peak_size.map(|size| format!("it is within 10% of its best from size {size}"));
    let slowdown = slowdown
        .map(|ratio| format!("its worst problem takes {ratio:.1} times as long as its best"));
    let share = share_of_baseline
        .zip(benchmark.baseline.as_ref())
        .map(|(share, id)| format!("its peak is {:.0}% of {id}", 100.0 * share));
    let noisy = is_noisy(benchmark)
        .then(|| format!("noisy, by over {:.0}%; an idle machine may do better", 100.0 * NOISY));
    [noisy, schedulers, most, levels, near, slowdown, share].into_iter().flatten().collect()
}

/// The ratio to the baseline, unless noise or a low clock makes either figure doubtful.
fn relative_rate(result: &ResultFile, benchmark: &BenchmarkResult) -> Option<f64> {
    let baseline = result.find(benchmark.baseline.as_ref()?)?;
    let are_steady = [benchmark, baseline].iter().all(|row| !is_noisy(row) && !row.low_clock);
    result.ratio_to_baseline(benchmark).filter(|_| are_steady)
}

fn clock_line(result: &ResultFile) -> String {
    let peaks: Vec<&Point> =
        result.benchmarks.iter().filter_map(|benchmark| benchmark.peak.as_ref()).collect();
    let clocks = || peaks.iter().filter_map(|peak| peak.clock_mhz);
    let source = peaks.iter().find_map(|peak| peak.clock_source);
    let clock = match (clocks().reduce(f64::min), clocks().reduce(f64::max), source) {
        (Some(least), Some(most), Some(source)) if most > least * 1.005 => {
            format!("Clock: {least:.0} to {most:.0} MHz, {source}.")
        }
        (Some(least), Some(most), Some(source)) => {
            format!("Clock: {:.0} MHz, {source}.", least.midpoint(most))
        }
        _ if peaks.is_empty() => return "Nothing was measured.".into(),
        _ if peaks.iter().all(|peak| peak.wall_seconds.is_some() && peak.launch.is_none()) => {
            return "Timed on the host.".into();
        }
        _ => "The clock is unknown; give it to `run` or `import` with --clock-mhz.".into(),
    };
    let uses_wall = peaks
        .iter()
        .filter_map(|peak| peak.launch.as_ref())
        .any(|launch| launch.timer == Timer::Wall);
    let timer = if uses_wall {
        " Timed on the host, since the driver's event times disagree with it."
    } else {
        ""
    };
    format!("{clock}{timer}")
}
