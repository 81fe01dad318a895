//! Tries a benchmark's forms and keeps the fastest that is sound.

use super::audit_status::emulation;
use crate::hardware::Target;
use crate::input::Mistake;
use crate::measure::{FormResult, blank_row};
use crate::result::{BenchmarkResult, OtherForm, Status};
use crate::suite::Benchmark;
use crate::workload::{FormPlan, Overrides, plan};
use anyhow::Result;

/// `measure` is given the index of a form. A portable form runs only when no form for this hardware
/// is sound: where the two differ, the portable one may be fast because the compiler has partly folded it.
pub fn choose(
    benchmark: &Benchmark,
    target: &Target,
    overrides: &Overrides,
    mut measure: impl FnMut(usize) -> Result<FormResult>,
) -> Result<(BenchmarkResult, Option<Mistake>)> {
    let plans = plan(benchmark, target, overrides);
    let (mut tried, mut mistake, mut has_specific) = (Vec::new(), None, false);
    let mut disturbance = None;
    for form in plans.iter().filter(|plan| plan.obstacle.is_none()).map(|plan| plan.form) {
        if has_specific && !form.is_specific() {
            break;
        }
        let index = benchmark
            .forms
            .iter()
            .position(|own| own.name == form.name)
            .expect("it is the benchmark's");
        let FormResult { mut row, source_error, is_disturbed, .. } = measure(index)?;
        // Portable code that does not compile is a failure, but a driver may well refuse assembly.
        if let Some(error) = source_error.filter(|_| !form.is_specific()) {
            row.status = Status::Failed;
            mistake = mistake.or((!benchmark.is_built_in).then(|| error.show(benchmark, form)));
        }
        has_specific |= (row.status == Status::Ok || is_disturbed) && form.replaces_portable();
        disturbance = disturbance.or(row.reason.clone().filter(|_| is_disturbed));
        tried.push(row);
    }

    let speed = |row: &BenchmarkResult| {
        row.peak.as_ref().and_then(|peak| peak.score(row.metric)).unwrap_or(0.0)
    };
    tried.sort_by(|a, b| a.status.cmp(&b.status).then(speed(b).total_cmp(&speed(a))));
    let mut tried = tried.into_iter();
    let mut best = tried.next().unwrap_or_else(|| BenchmarkResult {
        status: Status::Skipped,
        reason: FormPlan::explain_obstacles(&plans),
        ..blank_row(benchmark)
    });
    // The form that was disturbed may be the faster one.
    if disturbance.is_some() && best.status == Status::Ok {
        (best.status, best.reason) = (Status::Suspect, disturbance);
    }
    let form = benchmark.forms.iter().find(|form| Some(&form.name) == best.form.as_ref());
    if best.status == Status::Ok && form.is_some_and(|form| form.may_be_emulated) {
        best.notes.extend(emulation(best.audit.as_ref()));
    }
    for other in tried {
        let other = OtherForm {
            peak: other.rate(),
            latency_clocks: other.derived.latency_clocks,
            form: other.form.unwrap_or_default(),
            status: other.status,
            reason: other.reason,
        };
        if let Some(reason) = other.reason.as_ref().filter(|_| best.status == Status::Ok) {
            let share = other.peak.zip(best.rate()).filter(|_| other.status == Status::Suspect);
            let share = share.map_or(String::new(), |(own, best)| {
                format!(", at {:.2} of this rate,", own / best)
            });
            best.notes.push(format!("the form `{}`{share} was set aside: {reason}", other.form));
        }
        best.other_forms.push(other);
    }
    Ok((best, mistake))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::devices::gpu;
    use crate::measure::tests::card::{Card, OtherWork, STEP};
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
        let measure = |form: usize| {
            let card = match benchmark.forms[form].name.as_str() {
                "folded" => Card { kept_ops: |_| 1.0, ..Card::default() },
                "busy" => Card {
                    other_work: Some(OtherWork::TakesTurns { turn: 1e-3, from: 0.0, until: 99.0 }),
                    ..Card::default()
                },
                "slow" => Card { lanes: 32.0, ..Card::default() },
                "fast" => Card { lanes: 64.0, ..Card::default() },
                _ => Card::default(),
            };
            Ok(card.measure_form(&benchmark, form))
        };
        choose(&benchmark, &Card::default().target, &Overrides::default(), measure).unwrap().0
    }

    #[test]
    fn a_slower_form_does_not_stand_in_for_one_that_was_disturbed() {
        for forms in [&["busy"][..], &["slow", "busy"]] {
            let best = best_of(forms);
            assert!(
                best.status == Status::Suspect && best.reason.unwrap().contains("other work"),
                "{forms:?}"
            );
        }
    }

    #[test]
    fn the_plain_spelling_is_measured_beside_a_form_for_the_driver() {
        let benchmark = built_in("int/mul24");
        let target = Target::new(&gpu("rusticl", "AMD pitcairn", 20, 1024), None);
        let measure = |form: usize| {
            let is_plain = benchmark.forms[form].name == "portable";
            let lanes = if is_plain { 16.0 } else { 64.0 };
            let card = Card { target: target.clone(), lanes, latency: 4.0, ..Card::default() };
            let mut measured = card.measure_form(&benchmark, form);
            if is_plain {
                (measured.row.status, measured.row.reason) = (Status::Suspect, Some("slow".into()));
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
