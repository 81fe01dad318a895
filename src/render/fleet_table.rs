//! A fleet as a table, with its odd members named below it.

use super::numbers::percent_change;
use super::row_name::row_name;
use super::table::{Column, Table, or_blank};
use super::units::DisplayUnit;
use crate::analysis::compare::{Fleet, Odd, listed};
use crate::result::Status;

const NAMED_FINDINGS: usize = 3;

pub fn fleet_tables(fleets: &[Fleet], is_csv: bool) -> Vec<Table> {
    let has_namesake =
        |fleet: &Fleet| fleets.iter().filter(|one| one.device == fleet.device).count() > 1;
    fleets.iter().map(|fleet| fleet_table(fleet, has_namesake(fleet), is_csv)).collect()
}

/// `has_namesake` says that another fleet's device has the same name.
fn fleet_table(fleet: &Fleet, has_namesake: bool, is_csv: bool) -> Table {
    let mut columns = vec![
        Column::text("benchmark"),
        Column::number("n"),
        Column::number("per clock"),
        Column::number("median"),
        Column::text("unit"),
    ];
    columns.extend(["spread", "slowest", "fastest"].map(Column::rounded));
    // CSV has no footnotes, so there the odd members get a column.
    if is_csv {
        columns.push(Column::text("odd"));
    }
    columns.extend(["spread_fraction", "slowest_ratio", "fastest_ratio"].map(Column::plain));
    let mut table = Table::new(columns);
    let units = or_blank(fleet.compute_units.map(|count| format!(" ({count} {}s)", fleet.unit)));
    table.subject = Some(format!("{}{}", fleet.device, if has_namesake { &units } else { "" }));
    table.headings.push(format!(
        "{}{units}: {} result{}",
        fleet.device,
        fleet.results,
        if fleet.results == 1 { "" } else { "s" }
    ));
    for row in &fleet.rows {
        let unit = DisplayUnit::of(row.metrics.per_second, "");
        let mut cells = vec![
            row_name(&row.id, &row.problem, true),
            row.count.to_string(),
            or_blank(row.median_per_clock.map(super::numbers::figure)),
            unit.show(row.median_per_second),
            unit.name,
            format!("{:.1}%", 100.0 * row.spread),
        ];
        cells.extend(row.range.map(percent_change));
        let odd =
            fleet.odd.iter().filter(|odd| odd.findings.iter().any(|finding| finding.id == row.id));
        if is_csv {
            cells.push(odd.map(|odd| odd.name.as_str()).collect::<Vec<_>>().join("; "));
        }
        cells.extend([row.spread, row.range[0], row.range[1]].map(|number| number.to_string()));
        table.rows.push(cells);
    }
    table.add_marks(fleet.rows.iter().map(|row| or_blank(row.mark)).collect());
    table.footnotes.extend(groups_line(fleet).into_iter().chain(fleet.odd.iter().map(odd_line)));
    if fleet.odd.is_empty() {
        table.footnotes.push(match fleet.results {
            ..3 => format!("Too few to name an odd one; one is {}.", fleet.typical_file),
            _ => "No result stands out.".into(),
        });
    }
    let scattered = fleet.rows.iter().filter(|row| row.is_scattered()).map(|row| row.id.as_str());
    let scattered = scattered.collect::<Vec<_>>().join(", ");
    if !scattered.is_empty() {
        table.footnotes.push(format!("Too scattered to show any but a gross fault: {scattered}."));
    }
    table.footnotes.extend(fleet.caveats.iter().map(|caveat| format!("{caveat}.")));
    table
}

/// One line for the fleet, with the largest gap.
fn groups_line(fleet: &Fleet) -> Option<String> {
    let split =
        Vec::from_iter(fleet.rows.iter().filter_map(|row| Some((row.id.as_str(), row.groups?))));
    let (id, groups) = split.iter().min_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio))?;
    Some(format!(
        "The fleet falls into two groups by speed in {}. In {id}, {} members are {:.0}% slower than the other {}. The faster group gives the median.",
        listed(&Vec::from_iter(split.iter().map(|(id, _)| *id)), NAMED_FINDINGS, "benchmarks"),
        groups.slower,
        100.0 * (1.0 - groups.ratio),
        groups.faster
    ))
}

fn odd_line(odd: &Odd) -> String {
    let named = odd.findings.iter().take(NAMED_FINDINGS).map(|finding| {
        let what = match (finding.ratio, finding.status) {
            (Some(ratio), _) => {
                percent_change(ratio)
                    + &or_blank(finding.cause.map(|cause| format!(" (by {})", cause.in_words())))
            }
            _ if finding.is_smaller_and_slower => "slower, at a smaller size".into(),
            (None, Some(Status::Ok)) => "at another problem".into(),
            (None, Some(status)) => status.to_string(),
            (None, None) => "missing".into(),
        };
        format!("{} {what}", finding.id)
    });
    let more = odd
        .findings
        .len()
        .checked_sub(NAMED_FINDINGS)
        .filter(|more| *more > 0)
        .map(|more| format!("and {more} more"));
    format!("Odd: {}: {}.", odd.name, named.chain(more).collect::<Vec<_>>().join(", "))
}
