//! The units that the mixes of a result show, as a table.

use super::table::{Column, Table};
use super::units::DisplayUnit;
use crate::analysis::derive::{APART, SHARED};
use crate::result::{ResultFile, name_of};

pub fn units_table(result: &ResultFile) -> Option<Table> {
    let first = result.benchmarks.iter().find(|row| !row.derived.units.is_empty())?;
    let rate = DisplayUnit::of(first.metric, result.device.unit_name());
    let mut table = Table::new([
        Column::number("unit"),
        Column::number(&rate.name),
        Column::prose("shared by"),
    ]);
    table.headings.push("The units that these instructions run on, from their mixes:".into());
    let own_units = result.benchmarks.iter().flat_map(|row| {
        row.derived.units.iter().filter(|unit| unit.classes.first() == Some(&row.id))
    });
    for (unit, number) in own_units.zip(1..) {
        let class = |id: &String| match result.find(id).and_then(|row| row.rate()) {
            Some(own) if own < 0.9 * unit.rate => {
                format!("{} (at {})", name_of(id), rate.show(own))
            }
            _ => name_of(id).to_owned(),
        };
        let classes = Vec::from_iter(unit.classes.iter().map(class)).join(", ");
        table.rows.push(vec![format!("{number}"), rate.show(unit.rate), classes]);
    }
    let partial = Vec::from_iter(result.benchmarks.iter().filter_map(|row| {
        let overlap = row.derived.overlap.filter(|overlap| (SHARED..=APART).contains(overlap))?;
        Some(format!("{} ({:.0}%)", name_of(&row.id), 100.0 * overlap))
    }));
    if !partial.is_empty() {
        table.footnotes.push(format!("These overlap only in part: {}.", partial.join(", ")));
    }
    Some(table)
}
