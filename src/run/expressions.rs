//! Makes one row of an expression's two forms, and compares the results of several expressions.

use crate::kernel::sample_inputs;
use crate::lang::{Scalar, Value};
use crate::measure::findings;
use crate::result::{
    BenchmarkResult, Finding, FindingKind, Links, OtherForm, Status, is_short, shortest,
};
use crate::suite::Step;

/// How far the chained form's time may lie outside what the linked form shows to be possible.
const SLACK: f64 = 0.07;
const NEGLIGIBLE_SHARE: f64 = 0.01;

fn links_of(row: &BenchmarkResult) -> Option<Links> {
    row.peak.as_ref()?.launch.as_ref()?.links
}

/// Where the links cost next to nothing, the linked form's figure needs no help.
pub fn needs_chain(linked: &BenchmarkResult) -> bool {
    links_of(linked).is_some_and(|links| links.share > NEGLIGIBLE_SHARE)
}

/// The chained form has no links to take out, and so is exact. But its values may settle where the expression is
/// faster or slower than over its ranges. So it counts only if its time lies between the linked form's times with
/// and without the links.
fn is_confirmed(chained: &BenchmarkResult, linked: &BenchmarkResult) -> Option<bool> {
    let links = links_of(linked).filter(|_| chained.metric == linked.metric)?;
    let with_links =
        1.0 / linked.rate()? / if links.are_subtracted { 1.0 - links.share } else { 1.0 };
    let possible = with_links * (1.0 - links.share) * (1.0 - SLACK)..=with_links * (1.0 + SLACK);
    let is_fused = chained
        .audit
        .as_ref()
        .and_then(|audit| audit.instructions_per_op)
        .is_some_and(|count| is_short(count, 1.0));
    Some(
        chained.status == Status::Ok
            && linked.status == Status::Ok
            && !is_fused
            && possible.contains(&(1.0 / chained.rate()?)),
    )
}

pub fn one_row(linked: BenchmarkResult, chained: Option<BenchmarkResult>) -> BenchmarkResult {
    let (mut best, other) = match chained {
        Some(mut chained) if is_confirmed(&chained, &linked) == Some(true) => {
            chained.accuracy = linked.accuracy.clone();
            let is_about_results = |finding: &&Finding| {
                matches!(
                    finding.kind,
                    FindingKind::OverBound
                        | FindingKind::Differs
                        | FindingKind::Agrees
                        | FindingKind::LeftOut
                )
            };
            chained.add_findings(linked.findings.iter().filter(is_about_results).cloned());
            // The linked form's check covers an expression whose chain soon forgets its start.
            if linked.verified {
                chained.remove_findings(FindingKind::Unverified);
                chained.verified = true;
            }
            (chained, Some(linked))
        }
        other => (linked, other),
    };
    if links_of(&best).is_some_and(|links| !links.are_subtracted) {
        best.add_findings([findings::includes_links()]);
    }
    if let Some(other) = other {
        // A chain of floats may lead where a fast function is further off than the host allows for.
        if best.peak.is_some()
            && best.accuracy.is_none()
            && other.has_finding(FindingKind::WrongOutput)
        {
            best.add_findings(findings::form_set_aside(&other, &best));
        }
        best.other_forms.push(OtherForm::from(other));
    }
    best
}

/// One expression's results on the sample.
pub struct SampleResults {
    pub step: Step,
    pub results: Vec<Option<u64>>,
}

fn shown(ty: Scalar, bits: u64) -> String {
    Value::from_bits(ty, bits)
        .exact_integer()
        .map_or_else(|| shortest(ty.decode(bits)), |number| number.to_string())
}

impl SampleResults {
    /// Both have the same type and ranges. For floats it names the input on which they are furthest apart.
    pub fn compared_with(&self, first: &Self) -> Finding {
        let ty = self.step.ty;
        let [own, other] = [self, first]
            .map(|one| one.step.expression.as_ref().expect("only an expression has results"));
        let inputs = sample_inputs(own, ty);
        let mut operands = [own.operands(), other.operands()].concat();
        operands.sort_unstable();
        operands.dedup();
        let both = self.results.iter().zip(&first.results).zip(&inputs);
        let pairs = Vec::from_iter(
            both.filter_map(|((own, other), input)| Some(([(*own)?, (*other)?], input))),
        );
        let distance = |[own, other]: [u64; 2]| match [own, other].map(|bits| ty.decode(bits)) {
            _ if !ty.is_float() => f64::from(own != other),
            [own, other] if own == other || (own.is_nan() && other.is_nan()) => 0.0,
            [own, other] => (own - other).abs().min(f64::INFINITY),
        };
        let differing =
            Vec::from_iter(pairs.iter().filter(|(results, _)| distance(*results) > 0.0));
        // Among integers, the smallest example is the easiest to follow.
        let size = |input: &[u64]| {
            if ty.is_float() {
                0
            } else {
                operands.iter().map(|(index, _)| u128::from(input[*index])).sum()
            }
        };
        let furthest = differing
            .iter()
            .max_by(|a, b| distance(a.0).total_cmp(&distance(b.0)).then(size(b.1).cmp(&size(a.1))));
        let Some((results, input)) = furthest else {
            return Finding::new(
                FindingKind::Agrees,
                format!(
                    "it agrees with `{}` on all of a sample of {} inputs",
                    other.text,
                    pairs.len()
                ),
            );
        };
        let at = Vec::from_iter(
            operands.iter().map(|(index, name)| format!("{name} = {}", shown(ty, input[*index]))),
        )
        .join(", ");
        let message = format!(
            "it differs from `{}` on {} of {} inputs: at {at} it gives {} against {}",
            other.text,
            differing.len(),
            pairs.len(),
            shown(ty, results[0]),
            shown(ty, results[1])
        );
        Finding::new(FindingKind::Differs, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn row(form: &str, rate: f64, links: Option<Links>) -> BenchmarkResult {
        let launch = json!({ "groups": 1, "group_size": 1, "iterations": 2, "ops_per_iteration": 1, "timer": "event", "residency": "observed", "links": links });
        let peak =
            serde_json::from_value(json!({ "ops_per_clock_per_cu": rate, "launch": launch }))
                .unwrap();
        BenchmarkResult { form: Some(form.into()), peak: Some(peak), ..BenchmarkResult::default() }
    }

    #[test]
    fn a_chain_counts_only_where_the_linked_form_allows_its_time() {
        let chosen = |share: f64, are_subtracted: bool, chained: f64| {
            let best = one_row(
                row("portable", 20.0, Some(Links { share, are_subtracted })),
                Some(row("chained", chained, None)),
            );
            (best.rate().unwrap(), best.has_finding(FindingKind::IncludesLinks))
        };
        // With its links, the first loop runs at 16.
        assert_eq!(
            [chosen(0.2, true, 16.0), chosen(0.2, true, 40.0), chosen(0.2, true, 10.0)],
            [(16.0, false), (20.0, false), (20.0, false)]
        );
        assert_eq!(
            [chosen(1.0, false, 128.0), chosen(0.5, false, 128.0)],
            [(128.0, false), (20.0, true)]
        );
    }
}
