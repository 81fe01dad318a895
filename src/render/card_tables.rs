//! What is published for one card, as tables.

use super::format::Format;
use super::numbers::{figure, table_figure};
use super::table::{Column, Table, or_blank};
use crate::analysis::published::{Published, Rate};
use crate::hardware::Measured;
use std::collections::BTreeSet;

pub fn card_tables(card: &Published, format: Format) -> Vec<Table> {
    let others = (format.is_for_people() && !card.independent.is_empty())
        .then(|| independent_table(&card.independent));
    [vendors_table(card, format)].into_iter().chain(others).collect()
}

/// For people, the editions that agree share a line.
fn vendors_table(card: &Published, format: Format) -> Table {
    let mut table = Table::new([
        Column::text("row"),
        Column::rounded(&format!("per clock/{}", card.unit)),
        Column::rounded("G/s"),
        Column::prose("editions"),
        Column::prose("chip"),
        Column::prose("benchmarks"),
        Column::plain("per_clock_per_cu"),
        Column::plain("per_second"),
    ]);
    let names = card
        .chips
        .iter()
        .chain(&card.architecture)
        .chain([&card.core])
        .filter(|name| **name != card.name);
    let mut names = Vec::from_iter(names.map(String::as_str));
    names.dedup();
    table.headings.push(if names.is_empty() {
        card.name.clone()
    } else {
        format!("{} ({})", card.name, names.join(", "))
    });
    table.headings.push(
        "Published figures, of which gpubench measured none. A multiply-add is one operation."
            .into(),
    );
    table.headings.push(match &card.board {
        Some(board) => format!(
            "G/s is billions a second on {}, with {} {}s at {} MHz.",
            board.name, board.units, card.unit, board.mhz
        ),
        None => "--compute-units and --clock-mhz add the rates of a whole card.".into(),
    });
    if let Some(bandwidth) = card.board.as_ref().and_then(|board| board.gb_per_second) {
        table.headings.push(format!("Its memory moves up to {bandwidth} GB/s."));
    }
    let agree = |a: &Rate, b: &Rate| {
        format.is_for_people()
            && (&a.row, &a.chip, a.per_clock_per_cu) == (&b.row, &b.chip, b.per_clock_per_cu)
    };
    for alike in card.rows.chunk_by(agree) {
        let rate = &alike[0];
        table.rows.push(vec![
            rate.row.clone(),
            rate.per_clock_per_cu.map_or("multiple".into(), table_figure),
            or_blank(rate.per_second.map(|rate| figure(rate / 1e9))),
            Vec::from_iter(alike.iter().map(|rate| rate.edition.as_str())).join(", "),
            or_blank(rate.chip.as_ref()),
            rate.benchmarks.join(", "),
            or_blank(rate.per_clock_per_cu),
            or_blank(rate.per_second),
        ]);
    }
    let notes = &mut table.footnotes;
    if card.rows.is_empty() {
        notes.push("No table has a figure for it.".into());
    }
    notes.extend(card.disputes.iter().map(|dispute| {
        let each = dispute
            .editions
            .iter()
            .map(|(edition, rate)| format!("{} in {edition}", table_figure(*rate)));
        format!("{}: the editions disagree: {}.", dispute.row, Vec::from_iter(each).join(", "))
    }));
    notes.extend(card.known_gaps.iter().map(|gap| {
        let mut ends = gap.range.map(table_figure).to_vec();
        ends.dedup();
        format!("{}: {} (expect {}).", gap.benchmarks.join(", "), gap.reason, ends.join(" to "))
    }));
    notes.extend(BTreeSet::from_iter(
        card.rows.iter().map(|rate| format!("{} is {}.", rate.edition, rate.source)),
    ));
    table.without_empty_columns()
}

fn independent_table(figures: &[&'static Measured]) -> Table {
    let mut table = Table::new([
        Column::prose("benchmark"),
        Column::text("of"),
        Column::number("figure"),
        Column::prose("by"),
    ]);
    table.headings.push("What others have measured on this architecture. Rates are per clock, and latencies in clocks.".into());
    for one in figures {
        table.rows.push(vec![
            one.benchmarks.join(", "),
            one.of.to_string(),
            table_figure(one.value),
            measured_by(one),
        ]);
    }
    table.footnotes = citations(figures.iter().copied());
    table
}

pub(super) fn measured_by(one: &Measured) -> String {
    format!(
        "{}, on {}{}",
        one.source,
        one.card,
        or_blank(one.how.as_ref().map(|how| format!(", {how}")))
    )
}

pub(super) fn citations(figures: impl Iterator<Item = &'static Measured>) -> Vec<String> {
    Vec::from_iter(BTreeSet::from_iter(
        figures.map(|one| format!("{} is {}.", one.source, one.citation)),
    ))
}
