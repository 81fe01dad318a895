//! A comparison of cards, or of one card before and after, as tables.

use super::fleet_table::fleet_tables;
use super::format::Format;
use super::headings::device_heading;
use super::numbers::{percent_change, ratio};
use super::row_name::row_name;
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::compare::{
    Assessment, Body, ChangeVerdict, ComparedCard, ComparedCell, ComparedRow, Comparison, Mode,
    StoredResult, listed,
};
use crate::result::{Metric, Status, significant, suite_of};
use std::collections::{BTreeMap, HashSet};

/// A note names this many rows at most. More are only counted, by suite if they have no partner.
const MAX_NAMED: usize = 12;

/// How much of a comparison is printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    /// One screen.
    Summary,
    /// A long comparison ends with its summary, which then stays on the screen.
    AllAndSummary,
}

/// A comparison of no more rows than this is its own summary.
const SCREEN_ROWS: usize = 16;

pub fn comparison_tables(
    assessment: &Assessment,
    sources: &[StoredResult],
    format: Format,
    extent: Extent,
) -> Vec<Table> {
    let mut tables = match (&assessment.body, assessment.mode) {
        (Body::Fleets { fleets }, _) => fleet_tables(fleets, format == Format::Csv),
        (Body::Pairs(pairs), _) if format == Format::Csv => {
            vec![super::tidy_tables::comparison_table(pairs)]
        }
        (Body::Pairs(pairs), mode) => {
            let tables = |is_summary: bool| match mode {
                Mode::Change => vec![change_table(pairs, assessment.threshold_percent, is_summary)],
                _ => card_tables(pairs, is_summary),
            };
            let mut all = tables(extent == Extent::Summary);
            if extent == Extent::AllAndSummary && pairs.rows.len() > SCREEN_ROWS {
                all.extend(tables(true));
            }
            all
        }
    };
    // The rows show the other findings.
    let about_results = assessment.findings.iter().filter(|finding| finding.id.is_none());
    let mut notes = Vec::from_iter(about_results.filter_map(|finding| {
        Some(format!("{}: {}.", sources[finding.source?].member_name(), finding.why))
    }));
    notes.extend(assessment.reference.as_ref().map(|file| {
        format!(
            "Against {file}, {} of the {} results are worse.",
            HashSet::<usize>::from_iter(
                assessment.findings.iter().filter_map(|finding| finding.source)
            )
            .len(),
            sources.len()
        )
    }));
    if let Some(last) = tables.last_mut() {
        last.footnotes.append(&mut notes);
    }
    tables
}

fn name(comparison: &Comparison, row: &ComparedRow) -> String {
    row_name(
        &row.id,
        &row.problem,
        comparison.rows.iter().filter(|other| other.id == row.id).count() == 1,
    )
}

fn legend(comparison: &Comparison) -> Vec<String> {
    let line = |card: &ComparedCard| {
        let alias = or_blank((card.name != card.device.name).then(|| format!("{}: ", card.name)));
        let file = if card.is_known_card { String::new() } else { format!(", from {}", card.file) };
        format!("{alias}{}{file}", device_heading(&card.device))
    };
    comparison.results.iter().map(line).collect()
}

fn closing_notes(comparison: &Comparison) -> Vec<String> {
    let mut notes: Vec<String> =
        comparison.caveats.iter().map(|caveat| format!("{caveat}.")).collect();
    for (index, card) in comparison.results.iter().enumerate() {
        let own: Vec<_> = comparison.unpaired.iter().filter(|row| row.result == index).collect();
        let mut by_suite: BTreeMap<&str, usize> = BTreeMap::new();
        for row in &own {
            *by_suite.entry(suite_of(&row.id)).or_default() += 1;
        }
        let names: Vec<String> = if own.len() > MAX_NAMED {
            by_suite.into_iter().map(|(suite, count)| format!("{count} of {suite}")).collect()
        } else {
            own.iter().map(|row| row_name(&row.id, &row.problem, true)).collect()
        };
        let rest = if own.len() > MAX_NAMED { "; --format json lists them" } else { "" };
        if !own.is_empty() {
            notes.push(format!("Only {} has these: {}{rest}.", card.name, names.join(", ")));
        }
    }
    notes
}

/// The metric, the figure and the ratio, per clock or per second.
fn side(
    row: &ComparedRow,
    cell: Option<&ComparedCell>,
    is_per_clock: bool,
) -> (Option<Metric>, Option<f64>, Option<f64>) {
    if is_per_clock {
        (
            row.metrics.per_clock,
            cell.and_then(|cell| cell.per_clock),
            cell.and_then(|cell| cell.ratio_per_clock),
        )
    } else {
        (
            Some(row.metrics.per_second),
            cell.and_then(|cell| cell.per_second),
            cell.and_then(|cell| cell.ratio_per_second),
        )
    }
}

/// The cell's figure or, if the benchmark is not `ok`, its status.
fn shown(row: &ComparedRow, index: usize, is_per_clock: bool) -> String {
    let cell = row.cells[index].as_ref();
    match (cell.map(|cell| cell.status), side(row, cell, is_per_clock)) {
        (Some(Status::Ok), (Some(metric), Some(value), _)) => {
            DisplayUnit::as_quoted(metric, "CU", row.is_float_multiply_add).show(value)
        }
        (status, _) => or_blank(status.filter(|status| *status != Status::Ok)),
    }
}

/// Such as "driver-limited on GTX 770".
fn marks_of(comparison: &Comparison, row: &ComparedRow) -> String {
    let marks = row
        .cells
        .iter()
        .zip(&comparison.results)
        .filter_map(|(cell, card)| Some(format!("{} on {}", cell.as_ref()?.mark?, card.name)));
    Vec::from_iter(marks).join("; ")
}

/// Whole cards come first, since a rate per clock says nothing of which card is faster.
fn card_tables(comparison: &Comparison, is_summary: bool) -> Vec<Table> {
    let halves = [false, true].map(|is_per_clock| card_table(comparison, is_per_clock, is_summary));
    let filled = halves.into_iter().filter(|table| !table.rows.is_empty());
    let mut tables = Vec::from_iter(filled.take(if is_summary { 1 } else { 2 }));
    if tables.is_empty() {
        tables.push(Table::new([Column::text("benchmark")]));
    }
    let last = tables.len() - 1;
    if is_summary {
        // Its columns say whose figures they are.
        tables[last]
            .footnotes
            .push(format!("These are the headlines of {} figures.", comparison.rows.len()));
    } else {
        tables[0].headings.splice(0..0, legend(comparison));
        tables[last].footnotes.extend(closing_notes(comparison));
    }
    tables
}

/// The rows of a summary are the headlines, or the first few if there are none.
fn rows_to_show(comparison: &Comparison, is_summary: bool) -> Vec<&ComparedRow> {
    let rows = comparison.rows.iter();
    if !is_summary || rows.len() <= SCREEN_ROWS {
        return rows.collect();
    }
    let has_headlines = rows.clone().any(|row| row.is_headline);
    rows.filter(|row| row.is_headline || !has_headlines).take(SCREEN_ROWS).collect()
}

fn card_table(comparison: &Comparison, is_per_clock: bool, is_summary: bool) -> Table {
    let cards = &comparison.results;
    let mut columns = vec![Column::text("benchmark"), Column::text("unit")];
    for (index, card) in cards.iter().enumerate() {
        columns.push(Column::number(&card.name));

        if index > 0 {
            columns.push(Column::number("×"));
        }
    }
    let mut table = Table::new(columns);
    let how = if is_per_clock { "Per clock per compute unit" } else { "The whole card" };
    table.headings.push(format!("{how}. × is the speed over that of {}.", cards[0].name));
    let mut marks = Vec::new();
    for row in rows_to_show(comparison, is_summary) {
        let sides = || row.cells.iter().map(|cell| side(row, cell.as_ref(), is_per_clock));
        let (Some(metric), ..) = side(row, None, is_per_clock) else { continue };
        let are_ok = row.cells.iter().flatten().all(|cell| cell.status == Status::Ok);
        if (is_per_clock || are_ok) && sides().all(|(_, value, _)| value.is_none()) {
            continue;
        }
        let unit = DisplayUnit::as_quoted(metric, "CU", row.is_float_multiply_add).name;
        let mut cells = vec![name(comparison, row), unit.replace("/clock/CU", "")];
        for (index, (.., times)) in sides().enumerate() {
            cells.push(shown(row, index, is_per_clock));
            if index > 0 {
                cells.push(or_blank(times.map(ratio)));
            }
        }
        table.rows.push(cells);
        marks.push(marks_of(comparison, row));
    }
    table.add_marks(marks);
    let largest =
        comparison.largest_differences.iter().filter(|one| one.is_per_clock == is_per_clock);
    let called: Vec<String> = largest
        .map(|one| {
            format!(
                "{} ({}× on {})",
                row_name(&one.id, &one.problem, true),
                ratio(one.ratio),
                cards[one.result].name
            )
        })
        .collect();
    if !called.is_empty() {
        table.footnotes.push(format!("Largest differences: {}.", called.join(", ")));
    }
    table
}

/// The table for exactly two results, one before a change and one after it.
fn change_table(comparison: &Comparison, threshold_percent: f64, is_summary: bool) -> Table {
    let mut columns = vec![Column::text("benchmark"), Column::text("unit")];
    columns.extend(["before", "after", "speed", "clock", "per clock"].map(Column::number));
    columns.push(Column::verdict("verdict"));

    let mut table = Table::new(columns);
    table.headings = legend(comparison)
        .into_iter()
        .zip(["Before", "After"])
        .map(|(line, when)| format!("{when}, {line}"))
        .collect();
    let (mut counts, mut reasons): (BTreeMap<ChangeVerdict, usize>, BTreeMap<&str, Vec<&str>>) =
        Default::default();
    let mut marks = Vec::new();
    for row in &comparison.rows {
        let Some((cell, change)) =
            row.cells[1].as_ref().and_then(|cell| Some((cell, cell.change.as_ref()?)))
        else {
            continue;
        };
        *counts.entry(change.verdict).or_default() += 1;
        if let Some(reason) = &change.reason {
            reasons.entry(reason).or_default().push(&row.id);
        }
        let has_changed = matches!(change.verdict, ChangeVerdict::Slower | ChangeVerdict::Faster)
            || cell.status.is_unsound();
        let is_called_out = comparison.largest_differences.iter().any(|one| one.id == row.id);
        // A summary keeps half of its room for the largest changes.
        if is_summary && !(has_changed && (is_called_out || table.rows.len() < SCREEN_ROWS / 2)) {
            continue;
        }
        let per_clock =
            cell.ratio_per_second.zip(change.clock_ratio).map(|(speed, clock)| speed / clock);
        let mut cells = vec![
            name(comparison, row),
            DisplayUnit::as_quoted(row.metrics.per_second, "", row.is_float_multiply_add).name,
            shown(row, 0, false),
            shown(row, 1, false),
        ];
        let ratios = [cell.ratio_per_second, change.clock_ratio, per_clock.map(significant)];
        cells.extend(ratios.map(|ratio| or_blank(ratio.map(percent_change))));
        let unsound = cell.status.is_unsound().then(|| format!(", now {}", cell.status));
        let cause = change.cause.map(|cause| format!(", by {}", cause.in_words()));
        cells.push(format!("{}{}", change.verdict, or_blank(unsound.or(cause))));

        table.rows.push(cells);
        marks.push(marks_of(comparison, row));
    }
    table.add_marks(marks);
    let summary: Vec<String> =
        counts.into_iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if !summary.is_empty() {
        table.footnotes.push(format!("At {threshold_percent}%: {}.", summary.join(", ")));
    }
    if is_summary {
        return table;
    }
    for (reason, mut ids) in reasons {
        ids.dedup();
        let which = listed(&ids, MAX_NAMED, "benchmarks");
        table.footnotes.push(format!("{which}: {reason}."));
    }
    table.footnotes.extend(closing_notes(comparison));
    table
}
