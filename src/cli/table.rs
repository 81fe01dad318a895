//! `gpubench table`

use super::values::{clock, compute_units};
use super::{Ending, FormatOption};
use crate::analysis::published::Published;
use crate::hardware::{Board, Tables, find_card};
use crate::render::{card_tables, show};
use crate::suite;
use anyhow::{Result, bail};
use clap::Args;

#[derive(Args)]
pub struct TableArguments {
    /// A product, a chip or a core, such as "GTX 680", Tahiti or sm_35
    #[arg(value_name = "CARD", required = true)]
    words: Vec<String>,

    /// Give the whole card's rates at this clock
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    clock_mhz: Option<f64>,

    /// Give the whole card's rates for this many compute units
    #[arg(long, value_name = "N", value_parser = compute_units())]
    compute_units: Option<u32>,

    #[command(flatten)]
    output: FormatOption,
}

pub fn run(arguments: &TableArguments) -> Result<Ending> {
    let card = find_card(&arguments.words.join(" "))?;
    let units = arguments.compute_units.or(card.board.map(|board| board.units));
    let board = match (units, arguments.clock_mhz.or(card.board.map(|board| board.mhz))) {
        _ if arguments.compute_units.is_none() && arguments.clock_mhz.is_none() => {
            card.board.cloned()
        }
        (Some(units), Some(mhz)) => {
            Some(Board { name: "your card".into(), units, mhz, gb_per_second: None })
        }
        _ => bail!(
            "no product of {} is listed, so give both --compute-units and --clock-mhz",
            card.name
        ),
    };
    let benchmarks =
        Vec::from_iter(suite::load_all(&[])?.into_iter().flat_map(|suite| suite.benchmarks));
    let published = Published::new(&card, board, &Tables::built_in(), &benchmarks);
    show(arguments.output.format, &card_tables(&published, arguments.output.format), &published)?;
    Ok(Ending::Fine)
}
