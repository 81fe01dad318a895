//! `gpubench explain`

use super::check::About;
use super::filter::Filter;
use super::sources::Sources;
use super::{Ending, FormatOption};
use crate::analysis::compare::StoredResult;
use crate::analysis::explain::{self, Answer};
use crate::render::{self, explain_tables, result_headings};
use crate::result::Origin;
use crate::result::{BenchmarkResult, Detail};
use crate::suite::is_built_in;
use anyhow::Result;
use anyhow::bail;
use clap::Args;
use serde_json::json;

#[derive(Args)]
pub struct ExplainArguments {
    #[command(flatten)]
    sources: Sources,

    #[command(flatten)]
    filter: Filter,

    /// Answer only this; may be repeated
    #[arg(long, value_name = "TOPIC", value_parser = clap::builder::PossibleValuesParser::new(explain::topics()))]
    topic: Vec<String>,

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
    let has_topics = !arguments.topic.is_empty();
    let is_asked = |answer: &Answer| {
        let is_topic = !has_topics || arguments.topic.iter().any(|topic| topic == answer.topic);
        is_topic && (!arguments.filter.is_given() || answer.ids.iter().any(|id| is_wanted(id)))
    };
    // People have the built-in rows in the answers, and get their limits only when they ask.
    let shows_built_in = arguments.filter.is_given() || !format.is_for_people();
    let is_shown = |row: &BenchmarkResult| {
        !has_topics && is_wanted(&row.id) && (shows_built_in || !is_built_in(row.suite()))
    };
    let (mut tables, mut all_rows, mut all_answers) = (Vec::new(), Vec::new(), Vec::new());
    // Whoever gives several results asks first how they differ.
    for source in &sources[1..] {
        let answers =
            Vec::from_iter(explain::comparisons(&sources[0], source).into_iter().filter(is_asked));
        tables.extend(explain_tables(&source.file, Vec::new(), &[], &answers, format, has_topics));
        all_answers.extend(about(source, answers));
    }
    for source in &sources {
        let alike = sources.iter().filter(|other| other.model() == source.model());
        let same_card =
            Vec::from_iter([source].into_iter().chain(alike).map(|other| &other.result));
        let limits = explain::limits(&source.result, &same_card, is_shown);
        let answers = Vec::from_iter(explain::answers(&source.result).into_iter().filter(is_asked));
        if has_topics && answers.is_empty() {
            continue;
        }
        let mut headings = result_headings(&source.result);
        if source.is_known_card && source.result.origin == Origin::Run {
            headings.push(render::OURS.into());
        }
        tables.extend(explain_tables(
            &source.file,
            headings,
            &limits,
            &answers,
            format,
            has_topics,
        ));
        all_rows.extend(about(source, limits));
        all_answers.extend(about(source, answers));
    }
    if has_topics && all_answers.is_empty() {
        bail!(
            "--topic asks for nothing that these results have: `drivers` needs one card under two drivers, and `differences` and `integers` need two cards"
        );
    }
    render::show(format, &tables, &json!({ "answers": all_answers, "rows": all_rows }))?;
    Ok(outcome)
}
