//! Answers as paragraphs, and limits as a table.

use super::format::Format;
use super::numbers::figure;
use super::table::{Column, Table, or_blank};
use crate::analysis::compare::listed;
use crate::analysis::explain::AnswerTable;
use crate::analysis::explain::{Answer, Limit};
use crate::result::Status;
use std::collections::BTreeSet;

const MAX_NAMED: usize = 8;

/// `subject` tells these tables from those of other results. The questions that cannot be answered share a
/// line, unless they `are_asked_for` by their topics.
pub fn explain_tables(
    subject: &str,
    headings: Vec<String>,
    limits: &[Limit],
    answers: &[Answer],
    format: Format,
    are_asked_for: bool,
) -> Vec<Table> {
    let mut tables =
        Vec::from_iter((!headings.is_empty()).then(|| Table::of_text(headings, Vec::new())));
    if !limits.is_empty() {
        tables.push(limits_table(limits));
    }
    let (given, open): (Vec<&Answer>, Vec<&Answer>) =
        answers.iter().partition(|answer| !answer.sentences.is_empty());
    if format == Format::Csv {
        tables.push(answers_table(answers));
    } else {
        tables.extend(given.into_iter().map(paragraph));
        if are_asked_for {
            tables.extend(open.iter().map(|answer| {
                let why = lack(answer).unwrap_or_else(|| "The result does not show it.".into());
                Table::of_text(vec![answer.question.clone()], vec![why])
            }));
        } else if !open.is_empty() {
            let line = format!(
                "Not answered: {}. --topic says what one needs.",
                Vec::from_iter(open.iter().map(|answer| answer.topic)).join(", ")
            );
            tables.push(Table::of_text(vec![line], Vec::new()));
        }
    }
    tables.into_iter().map(|table| Table { subject: Some(subject.into()), ..table }).collect()
}

/// The question and its verdict, then the figures, and then the rest.
fn paragraph(answer: &Answer) -> Table {
    let ids = Vec::from_iter(answer.ids.iter().map(String::as_str));
    let evidence = format!("From {}.", listed(&ids, MAX_NAMED, "rows, which --format json lists"));
    let rest = answer.sentences[1..].iter().cloned().chain([evidence]).chain(lack(answer));
    let headings = vec![answer.question.clone(), answer.sentences[0].clone()];
    let mut table = Table { is_answer: true, ..Table::of_text(headings, rest.collect()) };
    if let Some(AnswerTable { columns, rows }) = &answer.table {
        let column = |(index, title): (usize, &String)| {
            let has_figures = rows.iter().any(|row| row[index].value.is_some());
            if has_figures { Column::number(title) } else { Column::prose(title) }
        };
        table.columns = columns.iter().enumerate().map(column).collect();
        table.rows =
            rows.iter().map(|row| row.iter().map(|cell| cell.text.clone()).collect()).collect();
    }
    table
}

fn lack(answer: &Answer) -> Option<String> {
    if answer.missing.is_empty() {
        return None;
    }
    let states =
        answer.missing.chunk_by(|a, b| (a.status, &a.why) == (b.status, &b.why)).map(|alike| {
            let ids = listed(
                &Vec::from_iter(alike.iter().map(|missing| missing.id.as_str())),
                MAX_NAMED / 2,
                "rows",
            );
            match (&alike[0].why, alike[0].status) {
                (Some(why), _) => format!("{ids} ({why} here)"),
                (_, None) => ids,
                (_, Some(Status::Ok)) => format!("a full sweep of {ids}"),
                (_, Some(status)) => format!("{ids} ({status} here)"),
            }
        });
    let states = Vec::from_iter(states).join(", ");
    Some(match &answer.command {
        Some(command) => format!("It lacks {states}: `{command}`"),
        None => format!("It cannot tell from {states}."),
    })
}

fn answers_table(answers: &[Answer]) -> Table {
    let mut table = Table::new(["question", "answer", "ids", "command"].map(Column::text));
    let cells = |answer: &Answer| {
        vec![
            answer.question.clone(),
            answer.sentences.join(" "),
            answer.ids.join(" "),
            or_blank(answer.command.as_ref()),
        ]
    };
    table.rows = answers.iter().map(cells).collect();
    table
}

fn limits_table(limits: &[Limit]) -> Table {
    let numbers = ["measured", "model", "ratio"].map(Column::number);
    let mut table = Table::new(
        [Column::text("benchmark"), Column::text("limiter")]
            .into_iter()
            .chain(numbers)
            .chain([Column::detail("why")]),
    );
    table
        .headings
        .push("What limits each kernel? Rates are operations per clock per compute unit.".into());
    for limit in limits {
        table.rows.push(vec![
            limit.id.clone(),
            limit.limiter.clone(),
            or_blank(limit.measured_ops_per_clock_per_cu.map(figure)),
            or_blank(limit.predicted_ops_per_clock_per_cu.map(figure)),
            or_blank(limit.ratio.map(|ratio| format!("{ratio:.3}"))),
            limit.why.clone(),
        ]);
    }
    let sources = BTreeSet::from_iter(limits.iter().filter_map(|limit| limit.model_source));
    table
        .footnotes
        .extend(sources.iter().map(|source| format!("The model of the pipes has its {source}.")));
    let rooflines = BTreeSet::from_iter(limits.iter().flat_map(|limit| &limit.ids));
    table.footnotes.extend(
        rooflines.iter().map(|id| {
            format!("The roofs are those of {id}, where a multiply-add is one operation.")
        }),
    );
    table
}
