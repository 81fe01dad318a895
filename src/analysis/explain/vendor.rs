//! Where a card differs from its vendor's table.

use super::evidence::AnswerBuilder;
use super::words::{list, number};
use crate::analysis::conclusions::Conclusions;
use crate::analysis::{CheckVerdict, CheckedRow, Checker};
use crate::result::Role;

pub fn against_table(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let checked = Checker::built_in().rows(result);
    let (marked, checked): (Vec<_>, Vec<_>) =
        checked.into_iter().partition(|row| row.mark.is_some());
    for row in marked.iter().filter(|row| row.ratio.is_some()) {
        evidence.lacks_id(&row.id);
    }
    let judged = Vec::from_iter(checked.iter().filter(|row| row.ratio.is_some()));
    let rows_of =
        |rows: &[&CheckedRow]| Vec::from_iter(rows.iter().filter_map(|row| result.find(&row.id)));
    if judged.is_empty() {
        evidence.rows([Role::FloatMad, Role::IntMad]);
        return;
    }
    let with = |verdict: CheckVerdict| {
        Vec::from_iter(judged.iter().copied().filter(|row| row.verdict == verdict))
    };
    let matching = with(CheckVerdict::Matches);
    evidence.say(
        &rows_of(&matching),
        format!(
            "Of the {} rows that a table has a figure for, {} match one.",
            judged.len(),
            matching.len()
        ),
    );
    let conclusions = Conclusions::new(result, &checked);
    if let Some(common) = &conclusions.common_factor {
        let causes = common
            .likely_causes
            .join(" or the ")
            .replace("compute_units", "count of compute units");
        evidence.say(
            &rows_of(&judged),
            format!(
                "They are off together, by a factor of {:.2}, so the {causes} is the likely cause.",
                common.factor
            ),
        );
        return;
    }
    let figures = |row: &&CheckedRow| {
        format!(
            "{} ({} against {})",
            row.id,
            number(row.measured.unwrap_or(0.0)),
            number(row.expected.unwrap_or(0.0))
        )
    };
    for alike in with(CheckVerdict::KnownGap).chunk_by(|a, b| a.reason == b.reason) {
        evidence.say(
            &rows_of(alike),
            format!(
                "{}: {}.",
                list(alike.iter().map(figures)),
                alike[0].reason.as_deref().unwrap_or_default()
            ),
        );
    }
    for verdict in [CheckVerdict::Below, CheckVerdict::Above] {
        let off = with(verdict);
        if !off.is_empty() {
            evidence.say(
                &rows_of(&off),
                format!(
                    "For no known reason, it is {verdict} the table in {}.",
                    list(off.iter().map(figures))
                ),
            );
        }
    }
    let settled = conclusions.disputes.iter().filter_map(|dispute| {
        let (right, wrong) = (dispute.supports.first()?, dispute.contradicts.first()?);
        Some(format!("{} ({}, not {})", dispute.id, right.edition, wrong.edition))
    });
    let settled = Vec::from_iter(settled);
    if !settled.is_empty() {
        evidence.say(
            &[],
            format!("Where the editions disagree, it sides with one in {}.", list(settled)),
        );
    }
}
