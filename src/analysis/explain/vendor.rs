//! Where a card differs from its vendor's table.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::count_of;
use super::words::{list, number};
use crate::analysis::compare::listed;
use crate::analysis::conclusions::Conclusions;
use crate::analysis::conclusions::{Claim, SettledDispute};
use crate::analysis::{CheckVerdict, CheckedRow, Checker};
use crate::result::Origin;
use crate::result::Role;
use std::collections::BTreeMap;

pub fn against_table(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    if result.origin == Origin::Vendor {
        return;
    }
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
    let (matching, gaps) = (with(CheckVerdict::Matches), with(CheckVerdict::KnownGap));
    let unexplained = [with(CheckVerdict::Below), with(CheckVerdict::Above)].concat();
    if let Some(common) = Conclusions::new(result, &checked).common_factor {
        let causes = common
            .likely_causes
            .join(" or the ")
            .replace("compute_units", "count of compute units");
        let other_tool = if result.origin == Origin::Run {
            ""
        } else {
            ", or the other tool's kernels miss the peak"
        };
        let verdict = format!(
            "No. Its rates are all about {:.0}% of the table's. Probably the {causes} is wrong{other_tool}.",
            100.0 * common.factor
        );
        return evidence.say(&rows_of(&judged), verdict);
    }
    let mut counts =
        vec![format!("{} of {} within 2%", matching.len(), count_of(judged.len(), "rate"))];
    if !gaps.is_empty() {
        counts.push(format!("{} off for a known reason", gaps.len()));
    }
    if !unexplained.is_empty() {
        counts.push(format!("{} off for no known reason", unexplained.len()));
    }
    let verdict = match unexplained.len() {
        0 => "Yes",
        count if 2 * count < judged.len() => "Mostly",
        _ => "No",
    };
    evidence.say(&rows_of(&judged), format!("{verdict}, with {}.", list(counts)));
    let cells = |row: &&CheckedRow| {
        [
            Cell::text(&row.id),
            Cell::number(row.measured),
            Cell::number(row.expected),
            Cell::text(row.reason.as_deref().unwrap_or("not known")),
        ]
    };
    evidence.tabulate(
        ["benchmark", "per clock", "vendor's", "why"],
        unexplained.iter().chain(&gaps).map(cells).collect(),
    );
}

/// The rows on which a vendor's editions disagree, and which of them the card sides with.
pub fn editions(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let mut checked = Checker::built_in().rows(result);
    checked.retain(|row| row.mark.is_none());
    let conclusions = Conclusions::new(result, &checked);
    // Rates that are all off say nothing about which edition is right.
    if conclusions.disputes.is_empty() || conclusions.common_factor.is_some() {
        return;
    }
    let is_measured = result.origin != Origin::Vendor;
    let claims = |claims: &[Claim]| {
        let mut rates: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        claims.iter().for_each(|claim| {
            rates.entry(number(claim.expected)).or_default().push(&claim.edition)
        });
        let each = rates
            .iter()
            .map(|(rate, editions)| format!("{rate} in {}", listed(editions, 2, "editions")));
        Cell::text(Vec::from_iter(each).join("; "))
    };
    let cells = |dispute: &SettledDispute| {
        let measured = Cell::number(is_measured.then_some(dispute.measured));
        [Cell::text(&dispute.id), measured, claims(&dispute.supports), claims(&dispute.contradicts)]
    };
    let titles = if is_measured {
        ["it agrees with", "and not with"]
    } else {
        ["the latest figure", "other editions"]
    };
    evidence.tabulate(
        ["benchmark", "per clock", titles[0], titles[1]],
        conclusions.disputes.iter().map(cells).collect(),
    );
    let mut right: BTreeMap<&str, usize> = BTreeMap::new();
    for claim in conclusions.disputes.iter().flat_map(|dispute| &dispute.supports) {
        *right.entry(&claim.edition).or_default() += 1;
    }
    let disputed = count_of(conclusions.disputes.len(), "disputed rate");
    let verdict = match right.into_iter().max_by_key(|(_, count)| *count) {
_ if !is_measured => "Only a measurement can tell. Until you have one, use the latest edition, as gpubench does.".into(),
Some((edition, count)) => format!("{edition}, which this card bears out in {count} of {disputed}."),
None => "This result cannot tell, since it matches none of them.".into(),
};
    evidence.say(
        &Vec::from_iter(conclusions.disputes.iter().filter_map(|dispute| result.find(&dispute.id))),
        verdict,
    );
}
