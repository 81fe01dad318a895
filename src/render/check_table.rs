//! A checked result as a table, with its conclusions in words.

use super::card_tables::{citations, measured_by};
use super::format::Format;
use super::headings::result_headings;
use super::numbers::{figure, table_figure};
use super::table::{Column, Table, or_blank};
use crate::analysis::{CheckVerdict, CheckedResult, CheckedRow, Conclusions};
use crate::result::{ClockSource, ResultFile, suite_of};
use std::collections::{BTreeMap, BTreeSet};

pub fn check_tables(checked: &CheckedResult, format: Format) -> Vec<Table> {
    let others = if format.is_for_people() { independent_table(&checked.rows) } else { None };
    [vendors_table(checked, format)].into_iter().chain(others).collect()
}

fn independent_table(rows: &[CheckedRow]) -> Option<Table> {
    let names = ["benchmark", "of"].map(Column::text).into_iter();
    let mut table = Table::new(
        names
            .chain(["measured", "theirs", "ratio"].map(Column::number))
            .chain([Column::prose("by")]),
    );
    table
        .headings
        .push("What others have measured, which does not judge. Latencies are in clocks.".into());
    let all = || rows.iter().flat_map(|row| row.independent.iter().map(move |one| (&row.id, one)));
    for (id, one) in all() {
        let figures =
            [figure(one.measured), table_figure(one.published.value), format!("{:.2}", one.ratio)];
        table.rows.push(
            [
                &[id.clone(), one.published.of.to_string()],
                &figures[..],
                &[measured_by(one.published)],
            ]
            .concat(),
        );
    }
    table.footnotes = citations(all().map(|(_, one)| one.published));
    (!table.rows.is_empty()).then_some(table)
}

/// For people, the rows that no table has a figure for share one line.
fn vendors_table(
    CheckedResult { file, result, rows, conclusions, .. }: &CheckedResult,
    format: Format,
) -> Table {
    let is_folded =
        |row: &&CheckedRow| format.is_for_people() && row.expected.is_none() && !row.is_finding();
    let (folded, listed): (Vec<&CheckedRow>, Vec<&CheckedRow>) = rows.iter().partition(is_folded);
    let mut table = Table::new([
        Column::text("benchmark"),
        Column::number("measured"),
        Column::number("expected"),
        Column::number("ratio"),
        Column::text("source"),
        Column::verdict("verdict"),
    ]);
    table.subject = Some(file.to_owned());
    table.headings = result_headings(result);
    table.headings.push(format!(
        "Operations or bytes per clock per {}, from {file}.",
        result.device.unit_name()
    ));
    for row in &listed {
        let mark = match (row.imported, row.verified || row.measured.is_none()) {
            (true, _) => ", imported, unverified",
            (false, false) => ", unverified",
            (false, true) => "",
        };
        table.rows.push(vec![
            row.id.clone(),
            or_blank(row.measured.map(figure)),
            or_blank(row.expected.map(table_figure)),
            or_blank(row.ratio.map(|ratio| format!("{ratio:.3}"))),
            or_blank(row.edition.as_ref()),
            format!("{}{mark}{}", row.verdict, or_blank(row.mark.map(|mark| format!(", {mark}")))),
        ]);
    }
    let notes = [
        without_reference(&folded),
        reasons(&listed),
        other_chips(rows),
        in_words(conclusions),
        boost(result, rows),
        low_clocks(result),
        sources(rows),
    ];
    table.footnotes = notes.concat();
    table
}

fn without_reference(rows: &[&CheckedRow]) -> Vec<String> {
    const MAX_NAMED: usize = 3;
    let suite = |row: &CheckedRow| suite_of(&row.id).to_owned();
    let each = rows.chunk_by(|a, b| suite(a) == suite(b)).map(|own| match own.len() {
        ..=MAX_NAMED => Vec::from_iter(own.iter().map(|row| row.id.as_str())).join(", "),
        count => format!("{count} of {}", suite(own[0])),
    });
    Vec::from_iter(
        (!rows.is_empty()).then(|| format!("No reference: {}.", Vec::from_iter(each).join(", "))),
    )
}

/// Rows with the same reason share a line.
fn reasons(rows: &[&CheckedRow]) -> Vec<String> {
    let mut ids: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for row in rows {
        let Some(reason) = &row.reason else { continue };
        let gap = row
            .figures
            .iter()
            .filter_map(|one| one.known_gap.as_ref())
            .find(|gap| gap.reason == *reason);
        let range = gap.map_or(String::new(), |gap| match gap.range.map(table_figure) {
            [least, most] if least == most => format!(" (expect {least})"),
            [least, most] => format!(" (expect {least} to {most})"),
        });
        ids.entry(format!("{reason}{range}")).or_default().push(&row.id);
    }
    ids.into_iter().map(|(reason, ids)| format!("{}: {reason}.", ids.join(", "))).collect()
}

fn other_chips(rows: &[CheckedRow]) -> Vec<String> {
    let line = |row: &CheckedRow| -> Option<String> {
        let mut by_chip: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for one in &row.figures {
            by_chip.entry(one.chip.as_deref()?).or_default().insert(table_figure(one.expected));
        }
        let is_ambiguous = by_chip.values().collect::<BTreeSet<_>>().len() > 1;
        let each = by_chip
            .into_iter()
            .map(|(chip, figures)| format!("{} for {chip}", Vec::from_iter(figures).join(" or ")));
        is_ambiguous.then(|| {
            format!("{}: the chip is ambiguous: {}.", row.id, each.collect::<Vec<_>>().join("; "))
        })
    };
    rows.iter().filter_map(line).collect()
}

fn in_words(conclusions: &Conclusions) -> Vec<String> {
    if let Some(common) = &conclusions.common_factor {
        let cause = if common.likely_causes.contains(&"clock") {
            "The clock was not measured, so the likely cause is the clock or the CU count, not the table; see --clock-mhz and --compute-units"
        } else {
            "The likely cause is the CU count, not the table; see --compute-units"
        };
        // Figures that are all off say nothing about which edition is right.
        return vec![format!(
            "The rows are off together, by a factor of about {:.2}. {cause}.",
            common.factor
        )];
    }
    let mut lines = Vec::new();
    for dispute in &conclusions.disputes {
        let [supported, contradicted] = [&dispute.supports, &dispute.contradicts].map(|claims| {
            let each = claims
                .iter()
                .map(|claim| format!("{} ({})", claim.edition, table_figure(claim.expected)));
            each.collect::<Vec<_>>().join(", ")
        });
        let finding = match (supported.is_empty(), contradicted.is_empty()) {
            (true, _) => format!("supports neither edition: {contradicted}"),
            (false, true) => format!("fits each of {supported}"),
            (false, false) => format!("supports {supported}, not {contradicted}"),
        };
        lines.push(format!(
            "{}: the editions disagree, and {} {finding}.",
            dispute.id,
            figure(dispute.measured)
        ));
    }
    if let Some(latest) = &conclusions.latest_edition
        && !conclusions.differs_from_latest.is_empty()
    {
        let each = (conclusions.differs_from_latest.iter()).map(|row| {
            format!("{} ({} against {})", row.id, figure(row.measured), table_figure(row.expected))
        });
        lines.push(format!(
            "The card and the latest edition, {latest}, differ in {}.",
            each.collect::<Vec<_>>().join(", ")
        ));
    }
    lines
}

fn boost(result: &ResultFile, rows: &[CheckedRow]) -> Vec<String> {
    let mut peaks = result.benchmarks.iter().filter_map(|benchmark| benchmark.peak.as_ref());
    let is_reported = peaks.any(|peak| peak.clock_source == Some(ClockSource::Reported));
    let hint = "A card that boosts past its reported clock reads above its table.";
    Vec::from_iter(
        (is_reported && rows.iter().any(|row| row.verdict == CheckVerdict::Above))
            .then(|| hint.into()),
    )
}

fn low_clocks(result: &ResultFile) -> Vec<String> {
    let low = result.benchmarks.iter().filter(|benchmark| benchmark.low_clock);
    let ids = low.map(|benchmark| benchmark.id.as_str()).collect::<Vec<_>>().join(", ");
    Vec::from_iter(
        (!ids.is_empty())
            .then(|| format!("{ids}: the clock read low, so the rate per clock may be too high.")),
    )
}

fn sources(rows: &[CheckedRow]) -> Vec<String> {
    let figures = rows.iter().flat_map(|row| &row.figures);
    let lines: BTreeSet<String> =
        figures.map(|one| format!("{} is {}.", one.edition, one.source)).collect();
    lines.into_iter().collect()
}
