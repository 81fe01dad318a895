//! Prints tables, or the data behind them, in the format that the user chose.

use super::table::{self, Table};
use crate::output::print;
use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Markdown,
    Bbcode,
    Csv,
    Json,
    Junit,
}

impl Format {
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown | Self::Bbcode)
    }
}

/// JSON is made from `data`, and the other formats from `tables`. JUnit has a module of its own.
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
        Format::Bbcode => table::to_bbcode(tables),
        Format::Csv => table::to_csv(tables)?,
        Format::Json => crate::result::to_text(data)?,
        Format::Junit => {
            unreachable!("only the commands that judge take it, and they print it themselves")
        }
    })
}

pub fn show(format: Format, tables: &[Table], data: &impl Serialize) -> Result<()> {
    let in_colour = console::Term::stdout().is_term() && console::colors_enabled();
    print(&text(format, tables, data, in_colour)?)
}
