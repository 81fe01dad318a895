//! The energy at each peak, and each soak, as tables.

use super::numbers::{figure, percent_change};
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::CheckedRow;
use crate::result::{BenchmarkResult, Interval, ResultFile, Soak, Status};

/// The course of a soak is shown in at most this many lines, for at most this many soaks.
const COURSE_LINES: usize = 8;
const MAX_COURSES: usize = 3;

fn whole(value: Option<f64>) -> String {
    or_blank(value.map(|value| format!("{value:.0}")))
}

/// For the benchmarks that `checked` has a row for.
pub fn sustained_tables(result: &ResultFile, checked: &[CheckedRow]) -> Vec<Table> {
    let rows = Vec::from_iter(checked.iter().filter_map(|row| result.find(&row.id)));
    energy_table(result, &rows).into_iter().chain(soak_tables(&rows)).collect()
}

fn energy_table(result: &ResultFile, rows: &[&BenchmarkResult]) -> Option<Table> {
    let energy = result.energy.as_ref()?;
    let titles = ["watts", "°C", "pJ/op", "over idle", "pJ/byte", "over idle "];
    let mut table =
        Table::new([Column::text("benchmark")].into_iter().chain(titles.map(Column::number)));
    table.headings.push(format!(
        "Energy of the whole card, which draws {:.0} W when it is idle:",
        energy.idle_watts
    ));
    for row in rows.iter().filter(|row| row.status == Status::Ok) {
        let Some((peak, watts)) = row.peak.as_ref().and_then(|peak| Some((peak, peak.watts?)))
        else {
            continue;
        };
        let shares = [1.0, 1.0 - energy.idle_watts / watts];
        let picojoules = |joules: Option<f64>| {
            shares.map(|share| match joules {
                Some(joules) if share > 0.0 => figure(joules * share * 1e12),
                _ => String::new(),
            })
        };
        let first = [row.id.clone(), whole(Some(watts)), whole(peak.temperature_c)];
        table.rows.push(
            [&first[..], &picojoules(peak.joules_per_op), &picojoules(peak.joules_per_byte)]
                .concat(),
        );
    }
    table.footnotes.push(format!(
        "It is {}. The data that a kernel works on moves its energy too.",
        energy.method
    ));
    (!table.rows.is_empty()).then(|| table.without_empty_columns())
}

fn condition_columns() -> [Column; 4] {
    [
        Column::number("MHz"),
        Column::number("watts"),
        Column::number("°C"),
        Column::text("throttling"),
    ]
}

fn condition_cells(interval: &Interval) -> [String; 4] {
    [
        whole(interval.clock_mhz),
        whole(interval.watts),
        whole(interval.temperature_c),
        or_blank(interval.throttling.as_ref()),
    ]
}

fn soak_tables(rows: &[&BenchmarkResult]) -> Vec<Table> {
    let soaks = Vec::from_iter(rows.iter().filter_map(|row| Some((*row, row.soak.as_ref()?))));
    let first = [Column::text("benchmark"), Column::text("unit")].into_iter();
    let numbers = ["seconds", "burst", "sustained", "change"].map(Column::number);
    let mut table = Table::new(
        first.chain(numbers).chain(condition_columns()).chain([Column::number("checked")]),
    );
    table.headings.push("The soak, with its second half as sustained:".into());
    for (row, soak) in &soaks {
        let (unit, settled) = (DisplayUnit::of(row.metric.without_clock(), ""), soak.second_half());
        let [burst, sustained] =
            if row.status == Status::Failed { [None, None] } else { [soak.burst, soak.sustained] };
        let own = [
            row.id.clone(),
            unit.name.clone(),
            whole(Some(settled.end_seconds)),
            or_blank(burst.map(|value| unit.show(value))),
            or_blank(sustained.map(|value| unit.show(value))),
            or_blank(sustained.zip(burst).map(|(later, first)| percent_change(later / first))),
        ];
        let checked = format!("{} of {}", soak.checked_launches, soak.launches);
        table.rows.push([&own[..], &condition_cells(&settled), &[checked]].concat());
    }
    let shown = if soaks.len() <= MAX_COURSES { soaks.len() } else { 0 };
    let courses = soaks[..shown].iter().map(|(row, soak)| course_table(row, soak));
    let tables = [table].into_iter().chain(courses).filter(|table| !table.rows.is_empty());
    tables.map(Table::without_empty_columns).collect()
}

fn course_table(row: &BenchmarkResult, soak: &Soak) -> Table {
    let unit = DisplayUnit::of(row.metric.without_clock(), "");
    let mut table = Table::new(
        ["seconds", &unit.name].map(Column::number).into_iter().chain(condition_columns()),
    );
    table.headings.push(format!("{} over time:", row.id));
    for part in soak
        .intervals
        .chunks(soak.intervals.len().div_ceil(COURSE_LINES).max(1))
        .map(Interval::joined)
    {
        let first = [
            format!("{:.1}", part.end_seconds),
            or_blank(part.figure.map(|value| unit.show(value))),
        ];
        table.rows.push([&first[..], &condition_cells(&part)].concat());
    }
    table
}
