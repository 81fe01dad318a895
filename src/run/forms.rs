//! Tries a benchmark's forms and keeps the fastest that is sound.

use super::expressions;
use super::row::{FormResult, blank_row};
use crate::hardware::Target;
use crate::input::Mistake;
use crate::kernel::computes_something_else;
use crate::measure::findings;
use crate::result::{BenchmarkResult, Finding, FindingKind, OtherForm};
use crate::suite::{Benchmark, Form, Method, Step};
use crate::workload::{FormPlan, Overrides, plan};
use anyhow::Result;

/// A portable form runs only when no form for this hardware is sound: where the two differ, the
/// portable one may be fast because the compiler has partly folded it.
pub fn choose(
    benchmark: &Benchmark,
    target: &Target,
    overrides: &Overrides,
    mut measure: impl FnMut(&FormPlan<'_>) -> Result<FormResult>,
) -> Result<(BenchmarkResult, Option<Mistake>)> {
    let plans = plan(benchmark, target, overrides);
    let (mut tried, mut mistake, mut has_specific) = (Vec::new(), None, false);
    for plan in plans.iter().filter(|plan| plan.obstacle.is_none()) {
        let is_chained = plan.form.step().and_then(Step::method) == Some(Method::Chained);
        if (has_specific && !plan.form.is_specific())
            || (is_chained && !tried.iter().any(expressions::needs_chain))
        {
            break;
        }
        let FormResult { row, source_error } = measure(plan)?;
        if let Some(error) = source_error
            && !plan.form.is_specific()
            && !is_chained
            && !benchmark.is_built_in
        {
            mistake.get_or_insert_with(|| error.show(benchmark, plan.form));
        }
        let is_usable =
            row.decisive_finding().is_none_or(|finding| finding.kind == FindingKind::Disturbed);
        // Plain code may beat several instructions of assembly.
        let is_one_instruction = !row.has_finding(FindingKind::Emulated) && row.mark().is_none();
        has_specific |= is_usable && is_one_instruction && plan.form.replaces_portable();
        tried.push(row);
    }
    if tried.is_empty() {
        let mut row = blank_row(benchmark);
        row.add_findings([Finding::new(
            FindingKind::Unsupported,
            FormPlan::explain_obstacles(&plans).unwrap_or_default(),
        )]);
        return Ok((row, None));
    }
    if benchmark.forms[0].expression().is_some() {
        return Ok((expressions::one_row(tried.remove(0), tried.pop()), mistake));
    }
    let speed = |row: &BenchmarkResult| {
        row.peak.as_ref().and_then(|peak| peak.score(row.metric)).unwrap_or(0.0)
    };
    let rank = |row: &BenchmarkResult| (row.status, row.mark().is_some());
    tried.sort_by(|a, b| rank(a).cmp(&rank(b)).then(speed(b).total_cmp(&speed(a))));
    let mut best = tried.remove(0);
    if !benchmark.is_of_built_in_suite() && best.peak.is_some() {
        best.add_findings(compared_forms(benchmark, &best, &tried));
    }
    for other in tried {
        if best.peak.is_some() {
            best.add_findings(findings::form_set_aside(&other, &best));
        }
        best.other_forms.push(OtherForm::from(other));
    }
    Ok((best, mistake))
}

/// Tells a user which of their forms gave the figure, and which compute something else than their own step.
fn compared_forms(
    benchmark: &Benchmark,
    best: &BenchmarkResult,
    others: &[BenchmarkResult],
) -> Vec<Finding> {
    let share = |other: &BenchmarkResult| {
        let share =
            other.sound_peak()?.score(other.metric)? / best.peak.as_ref()?.score(best.metric)?;
        Some(format!("`{}` has {:.0}% of its speed", other.form.as_ref()?, 100.0 * share))
    };
    let shares = Vec::from_iter(others.iter().filter_map(share));
    let name = best.form.as_deref().unwrap_or_default();
    let ranking = (!shares.is_empty())
        .then(|| format!("this is the form `{name}`; {}", shares.join(", and ")));
    let own = &benchmark.forms[0];
    let has_run =
        |form: &&Form| others.iter().chain([best]).any(|row| row.form.as_ref() == Some(&form.name));
    let unlike = benchmark.forms[1..].iter().filter(has_run).filter(|form| {
        own.step().zip(form.step()).is_some_and(|(own, other)| computes_something_else(own, other))
    });
    let unlike = unlike.map(|form| {
        format!("the form `{}` computes something else than the form `{}`", form.name, own.name)
    });
    ranking.into_iter().chain(unlike).map(|note| Finding::new(FindingKind::Note, note)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::devices::gpu;
    use crate::result::Status;
    use crate::run::tests::card::{FakeCard, OtherWork, STEP};
    use crate::suite::tests::{benchmark, built_in};

    fn best_of(names: &[&str]) -> BenchmarkResult {
        let form = |name: &&str| {
            format!(
                "[[benchmark.form]]\nname = '{name}'\nstep = 'x = x * x + c;'\nrequires = ['kepler']\n"
            )
        };
        let benchmark = benchmark(&format!(
            "{STEP}ilp = 8\nwarps = 16\n{}",
            String::from_iter(names.iter().map(form))
        ));
        let measure = |plan: &FormPlan<'_>| {
            let card = match plan.form.name.as_str() {
                "folded" => FakeCard { kept_ops: |_| 1.0, ..FakeCard::default() },
                "busy" => FakeCard {
                    other_work: Some(OtherWork::TakesTurns { turn: 1e-3, from: 0.0, until: 99.0 }),
                    ..FakeCard::default()
                },
                "slow" => FakeCard { lanes: 32.0, ..FakeCard::default() },
                "fast" => FakeCard { lanes: 64.0, ..FakeCard::default() },
                _ => FakeCard::default(),
            };
            Ok(card.measure_form(&benchmark, plan.form_index()))
        };
        choose(&benchmark, &FakeCard::default().target, &Overrides::default(), measure).unwrap().0
    }

    #[test]
    fn a_slower_form_does_not_stand_in_for_one_that_was_disturbed() {
        for forms in [&["busy"][..], &["slow", "busy"]] {
            let best = best_of(forms);
            assert!(
                best.status == Status::Suspect
                    && best.decisive_finding().unwrap().kind == FindingKind::Disturbed,
                "{forms:?}"
            );
        }
    }

    #[test]
    fn the_plain_spelling_is_measured_beside_a_form_for_the_driver() {
        let benchmark = built_in("int/mul24");
        let target = Target::new(&gpu("rusticl", "AMD pitcairn", 20, 1024), None);
        let measure = |plan: &FormPlan<'_>| {
            let is_plain = plan.form.name == "portable";
            let lanes = if is_plain { 16.0 } else { 64.0 };
            let card =
                FakeCard { target: target.clone(), lanes, latency: 4.0, ..FakeCard::default() };
            let mut measured = card.measure_form(&benchmark, plan.form_index());
            if is_plain {
                measured.row.add_findings([Finding::new(FindingKind::WrongInstruction, "slow")]);
            }
            Ok(measured)
        };
        let best = choose(&benchmark, &target, &Overrides::default(), measure).unwrap().0;
        assert_eq!(
            (best.form.as_deref(), best.status, best.verified),
            (Some("bounded"), Status::Ok, true)
        );
        assert_eq!(best.notes, ["the form `portable`, at 0.25 of this rate, was set aside: slow"]);
    }

    #[test]
    fn the_fastest_sound_form_for_the_hardware_wins() {
        let best = best_of(&["slow", "folded", "fast"]);
        assert_eq!((best.form.as_deref(), best.other_forms.len()), (Some("fast"), 2));
        let fallen_back = best_of(&["folded"]);
        assert_eq!(
            (fallen_back.form.as_deref(), fallen_back.status),
            (Some("portable"), Status::Ok)
        );
    }
}
