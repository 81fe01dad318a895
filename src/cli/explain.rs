//! `gpubench explain`

use super::check::About;
use super::filter::Filter;
use super::sources::Sources;
use super::{Ending, FormatOption};
use crate::analysis::compare::StoredResult;
use crate::analysis::explain::{self, Answer};
use crate::render::{self, explain_tables, result_headings};
use crate::result::{BenchmarkResult, Detail};
use crate::suite::is_built_in;
use anyhow::Result;
use clap::Args;
use serde_json::json;

#[derive(Args)]
pub struct ExplainArguments {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    output: FormatOption,
}

fn about<T>(source: &StoredResult, items: Vec<T>) -> impl Iterator<Item = About<T>> {
    items.into_iter().map(|what| About {
        file: source.file.clone(),
        device: source.result.device.name.clone(),
        what,
    })
}

pub fn run(arguments: &ExplainArguments) -> Result<Ending> {
    let (sources, outcome) = arguments.sources.load_with(|_| Detail::Points)?;
    let (is_wanted, format) = (arguments.filter.among_results(&sources)?, arguments.output.format);
    let is_asked =
        |answer: &Answer| !arguments.filter.is_given() || answer.ids.iter().any(|id| is_wanted(id));
    // People have the built-in rows in the answers, and get their limits only when they ask.
    let shows_built_in = arguments.filter.is_given() || !format.is_for_people();
    let is_shown =
        |row: &BenchmarkResult| is_wanted(&row.id) && (shows_built_in || !is_built_in(row.suite()));
    let (mut tables, mut all_rows, mut all_answers) = (Vec::new(), Vec::new(), Vec::new());
    for source in &sources {
        let alike = sources.iter().filter(|other| other.model() == source.model());
        let same_card =
            Vec::from_iter([source].into_iter().chain(alike).map(|other| &other.result));
        let limits = explain::limits(&source.result, &same_card, is_shown);
        let answers = Vec::from_iter(explain::answers(&source.result).into_iter().filter(is_asked));
        tables.extend(explain_tables(
            &source.file,
            result_headings(&source.result),
            &limits,
            &answers,
            format,
        ));
        all_rows.extend(about(source, limits));
        all_answers.extend(about(source, answers));
    }
    let first = &sources[0];
    for source in &sources[1..] {
        let name = |of: &StoredResult| {
            if source.result.device.name == first.result.device.name {
                of.file.clone()
            } else {
                of.result.device.name.clone()
            }
        };
        let answer =
            explain::differences(&first.result, &source.result, [&name(first), &name(source)]);
        let answers = Vec::from_iter(Some(answer).filter(is_asked));
        tables.extend(explain_tables(&source.file, Vec::new(), &[], &answers, format));
        all_answers.extend(about(source, answers));
    }
    render::show(format, &tables, &json!({ "answers": all_answers, "rows": all_rows }))?;
    Ok(outcome)
}
