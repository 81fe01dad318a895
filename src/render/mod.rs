//! Data as text: a terminal table, Markdown, CSV or JSON.

mod check_table;
mod compare_tables;
mod fleet_table;
mod inspect_table;
mod numbers;
mod plot;
pub mod report;
mod run_table;
mod table;
mod units;
mod workload_tables;

pub use check_table::check_table;
pub use compare_tables::{card_tables, change_table};
pub use fleet_table::fleet_table;
pub use inspect_table::{inspect_table, listings};
pub use plot::plot;
pub use run_table::{device_heading, run_tables, warp_word};
pub use table::{Column, Table, printable};

use crate::output::print;
use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Markdown,
    Csv,
    Json,
}

/// `data` is what the JSON form holds; the tables are the other three.
pub fn text(
    format: Format,
    tables: &[Table],
    data: &impl Serialize,
    in_colour: bool,
) -> Result<String> {
    let each = |render: &dyn Fn(&Table) -> String| {
        tables.iter().map(render).collect::<Vec<_>>().join("\n")
    };
    Ok(match format {
        Format::Table => each(&|table| table.for_terminal(in_colour)),
        Format::Markdown => each(&Table::to_markdown),
        Format::Csv => table::to_csv(tables)?,
        Format::Json => crate::result::to_text(data)?,
    })
}

pub fn show(format: Format, tables: &[Table], data: &impl Serialize) -> Result<()> {
    let in_colour = console::Term::stdout().is_term() && console::colors_enabled();
    print(&text(format, tables, data, in_colour)?)
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}
