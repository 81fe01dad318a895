//! `gpubench show`

use super::filter::Filter;
use super::sources::Sources;
use super::{Ending, FormatOption};
use crate::analysis::Checker;
use crate::render::{self, Format, Table};
use crate::result::Origin;
use crate::result::{Detail, ResultFile};
use anyhow::Result;
use anyhow::bail;
use clap::Args;

#[derive(Args)]
pub struct ShowArguments {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    filter: Filter,

    /// Print every point of each sweep too
    #[arg(long)]
    points: bool,

    /// Print only the headline figures, and whatever is not ok
    #[arg(long, conflicts_with_all = ["points", "filter"])]
    summary: bool,

    #[command(flatten)]
    output: FormatOption,
}

pub fn run(arguments: &ShowArguments) -> Result<Ending> {
    let (sources, outcome) = arguments.sources.load_with(|_| Detail::Points)?;
    let (is_wanted, format) = (arguments.filter.among_results(&sources)?, arguments.output.format);
    if let Some(card) = sources
        .iter()
        .find(|source| source.result.origin == Origin::Vendor && format == Format::Json)
    {
        bail!(
            "a vendor's figures make no result file; `gpubench table {} --format json` has them",
            card.file
        );
    }
    let (checker, has_several) = (Checker::built_in(), sources.len() > 1);
    let (mut tables, mut results) = (Vec::new(), Vec::new());
    for mut source in sources {
        // The tables keep the whole result, in which a row finds its baseline.
        let (result, checked) = (&source.result, checker.rows(&source.result));
        let shown = Vec::from_iter(checked.into_iter().filter(|row| is_wanted(&row.id)));
        let mut own = if arguments.summary && format != Format::Csv {
            render::summary_tables(result, &shown, &source.file)
        } else if arguments.points && format == Format::Csv {
            Vec::new()
        } else {
            render::run_tables(result, &shown, format)
        };
        if let Some(first) =
            own.first_mut().filter(|_| source.is_known_card && source.result.origin == Origin::Run)
        {
            first.headings.push(render::OURS.into());
        }
        source.keep_rows(&is_wanted);
        let swept = source
            .result
            .benchmarks
            .iter()
            .filter(|row| arguments.points && !row.points.is_empty());
        own.extend(swept.map(|row| render::points_table(&source.result.device, row, format)));
        tables.extend(
            own.into_iter()
                .map(|table| Table { subject: has_several.then(|| source.file.clone()), ..table }),
        );
        results.push(source.result);
    }
    match (format, &results[..]) {
        (Format::Json, [_, _, ..]) => results.iter().try_for_each(print_on_one_line)?,
        _ => render::show(format, &tables, &results[0])?,
    }
    Ok(outcome)
}

/// As `run` prints several results, so that every command can read them again.
fn print_on_one_line(result: &ResultFile) -> Result<()> {
    crate::output::print(&(serde_json::to_string(result)? + "\n"))
}
