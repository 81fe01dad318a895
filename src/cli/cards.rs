//! `gpubench cards`

use super::{Ending, FormatOption};
use crate::analysis::cards::known_cards;
use crate::render::{Column, Table, or_blank, show};
use anyhow::Result;

#[derive(clap::Args)]
pub struct CardsArguments {
    #[command(flatten)]
    output: FormatOption,
}

pub fn run(arguments: &CardsArguments) -> Result<Ending> {
    let cards = known_cards();
    let mut table = Table::new([
        Column::text("name"),
        Column::text("source"),
        Column::text("architecture"),
        Column::number("figures"),
        Column::prose("driver"),
    ]);
    for card in &cards {
        table.rows.push(vec![
            card.name.clone(),
            card.origin.known_as().into(),
            or_blank(card.architecture.as_ref()),
            card.figures.to_string(),
            or_blank(card.driver.as_ref()),
        ]);
    }
    table.footnotes = vec![
        "`compare`, `explain`, `show` and `report` take these names in place of a file, with or without the brand.".into(),
        "The sources are our own measurements (ours), other people's logs of clpeak (clpeak), and the vendors' tables, which nobody measured (vendor).".into(),
    ];
    show(arguments.output.format, &[table], &serde_json::json!({ "cards": cards }))?;
    Ok(Ending::Fine)
}
