//! Mixes: benchmarks that run the steps of two others side by side, to show whether they share a unit.

use super::benchmark::{Benchmark, Code, Form};
use super::count::Count;
use super::snippet::Snippet;
use super::step::{Step, Usage};
use crate::lang::renamed;

const MAX_CLASSES: usize = 16;
const MAX_FORMS: usize = 8;
/// The second step of a mix works on the variables of its `other_type`.
const SECOND_NAMES: [(&str, &str); 4] = [("x", "u"), ("y", "v"), ("c", "e"), ("d", "f")];

/// A mix of each pair of `classes`. The error has the index of one that cannot be mixed.
pub fn all_pairs(classes: &[Benchmark]) -> Result<Vec<Benchmark>, (usize, String)> {
    let mut mixes = Vec::new();
    for (index, class) in classes.iter().enumerate() {
        check(class, &classes[0], index).map_err(|why| (index, why))?;
    }
    for (index, first) in classes.iter().enumerate() {
        for second in &classes[index + 1..] {
            let mix = mix(first, second);
            if classes.iter().chain(&mixes).any(|other| other.id == mix.id) {
                return Err((index, format!("its mix would be a second `{}`", mix.id)));
            }
            mixes.push(mix);
        }
    }
    Ok(mixes)
}

fn check(class: &Benchmark, first: &Benchmark, index: usize) -> Result<(), String> {
    if index >= MAX_CLASSES || class.forms.len() > MAX_FORMS {
        return Err(format!(
            "`mix_pairs` takes at most {MAX_CLASSES} benchmarks of {MAX_FORMS} forms each"
        ));
    }
    for form in &class.forms {
        let is_plain = form.step().is_some_and(|step| {
            step.variables().iter().all(|(name, _)| ["x", "y"].contains(name))
                && (step.ring, step.other_type, step.packed) == (None, None, false)
                && step.expression.is_none()
        });
        if !is_plain || !form.sweep.defines.is_empty() || class.options != first.options {
            return Err("with `mix_pairs`, each form is a step on `x` and `y` alone, with no \
                        `ring`, `packed`, `defines` or `options` of its own"
                .into());
        }
        if ops(form) != ops(&first.forms[0]) {
            return Err(format!("with `mix_pairs`, every step has the `ops` of `{}`", first.id));
        }
    }
    Ok(())
}

fn ops(form: &Form) -> f64 {
    form.ops.evaluate(&Default::default()).unwrap_or(1.0)
}

/// It has a form for each pair of forms, with those for particular hardware first.
fn mix(first: &Benchmark, second: &Benchmark) -> Benchmark {
    let by_preference = |class: &Benchmark| {
        let mut forms = class.forms.clone();
        forms.sort_by_key(|form| !form.is_specific());
        forms
    };
    let (firsts, seconds) = (by_preference(first), by_preference(second));
    let forms = firsts.iter().flat_map(|a| seconds.iter().map(move |b| mix_forms(a, b)));
    let name = second.id.rsplit('/').next().unwrap_or_default();
    Benchmark {
        id: format!("{}_and_{name}", first.id),
        description: Some(format!("an operation of {} or of {}, in turn", first.id, second.id)),
        row: None,
        tolerance: first.tolerance.max(second.tolerance),
        derive: Vec::new(),
        roles: Vec::new(),
        mix: Some([first.id.clone(), second.id.clone()]),
        floors: Default::default(),
        forms: forms.collect(),
        ..first.clone()
    }
}

fn mix_forms(first: &Form, second: &Form) -> Form {
    let steps = [first, second].map(|form| form.step().expect("`check` saw to that"));
    let in_both = first.instructions.iter().filter_map(|(hardware, own)| {
        Some((hardware.clone(), own.mixed_with(second.instructions.get(hardware)?)))
    });
    Form {
        name: format!("{}_{}", first.name, second.name),
        requires: [&first.requires[..], &second.requires].concat(),
        ops: Count::Number(ops(first) + ops(second)),
        sweep: first.sweep.clone(),
        code: Code::Step(Box::new(match steps {
            [narrow, wide] if narrow.ty.bits() < wide.ty.bits() => mix_steps(wide, narrow),
            [main, other] => mix_steps(main, other),
        })),
        instructions: in_both.collect(),
        may_be_emulated: false,
        spellings: [&first.spellings[..], &second.spellings].concat(),
    }
}

fn mix_steps(main: &Step, other: &Step) -> Step {
    let other_type = format!("{}N", other.ty.name());
    let names = [&SECOND_NAMES[..], &[("T", &other_type)]].concat();
    // A statement may lack its last semicolon, or end in a comment.
    let joined =
        |own: &str, theirs: &str| format!("{{ {own}\n; }} {{ {}\n; }}", renamed(theirs, &names));
    let for_host = |step: &Step| step.reference.clone().unwrap_or_else(|| step.text.text.clone());
    let text = joined(&main.text.text, &other.text.text);
    let reference = (main.reference.is_some() || other.reference.is_some())
        .then(|| joined(&for_host(main), &for_host(other)));
    let preambles = [main, other].map(|step| step.preamble.as_ref().map_or("", |own| &own.text));
    let preamble = format!("{}\n{}", preambles[0], renamed(preambles[1], &names));
    let other_ranges = other.ranges.iter().map(|(name, range)| (renamed(name, &names), *range));
    Step {
        other_type: Some(other.ty),
        usage: Usage::new(&text, reference.as_deref(), Some(&preamble)),
        text: Snippet { text, ..main.text },
        reference,
        preamble: Some(Snippet { text: preamble, ..main.text }),
        weight: main.weight.max(other.weight),
        ranges: main.ranges.clone().into_iter().chain(other_ranges).collect(),
        ..main.clone()
    }
}
