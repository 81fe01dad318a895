//! Validates a benchmark that is an expression, and makes its steps.

use super::keys::{StepKeys, value};
use super::step::ranges;
use super::text::SuiteText;
use crate::input::{Mistake, suggestion};
use crate::lang::{
    Machine, MathFunction, Precision, Scalar, Span, SyntaxError, SyntaxTree, Tokens, Value,
    expand_macros, without_comments, without_prefix,
};
use crate::result::OPERANDS;
use crate::suite::axis::Axis;
use crate::suite::benchmark::{Code, Form};
use crate::suite::count::Count;
use crate::suite::expression::{CHAINED_FORM, Expression, Method};
use crate::suite::number::Number;
use crate::suite::step::{Step, Usage};

const MAX_BYTES: usize = 1024;
/// Long enough for the loop's own instructions to cost under 1% beside the fastest operations.
const CHAINED_LOOP_LENGTH: u32 = 768;

/// The first mistake in an expression, with its place. A function that the host does not know is left to the compiler,
/// unless its name is nearly that of a known one.
pub fn first_mistake(text: &str, ty: Scalar) -> Result<(), (String, Span)> {
    let whole = Span { start: 0, end: text.len() };
    let tokens = Tokens::new(text);
    if text.len() > MAX_BYTES {
        return Err((format!("an expression has at most {MAX_BYTES} bytes"), whole));
    }
    if let Some(span) = tokens
        .find(|word| matches!(word, ";" | "{" | "}" | "++" | "--" | "#"))
        .or(tokens.first_assignment())
    {
        return Err((
            "this is one expression, such as `x * y + z`, with no statement or assignment in it"
                .into(),
            span,
        ));
    }
    let tree = match SyntaxTree::parse_located(text, ty, &OPERANDS, &[]) {
        Ok(tree) => tree,
        Err(SyntaxError { why, span, is_unknown_name }) => {
            let word = &text[span.start..span.end];
            if is_unknown_name && tokens.calls().any(|name| name == word) {
                let hint = suggestion(
                    word,
                    Vec::from_iter(MathFunction::names()).iter().map(String::as_str),
                );
                return if hint.is_empty() {
                    Ok(())
                } else {
                    Err((format!("OpenCL C has no function `{word}`{hint}"), span))
                };
            }
            let hint = if is_unknown_name {
                "; `x`, `y` and `z` vary, and `c` and `d` are constants"
            } else {
                ""
            };
            return Err((format!("gpubench cannot read the expression, as {why}{hint}"), span));
        }
    };
    if tree.crosses_lanes {
        return Err((
            "an expression works on one lane; a suite's `step` can call sub-group functions".into(),
            whole,
        ));
    }
    let mut machine = Machine::new(vec![Value::unknown(ty); OPERANDS.len()], &[], 1);
    machine.value_of(&tree).map(drop).map_err(|why| {
        (
            format!(
                "the expression does not suit the type {}, as {why}; give it another type",
                ty.name()
            ),
            whole,
        )
    })
}

/// `step` has been made of the same keys, as though the expression were its text.
pub fn linked_step(text: &SuiteText, keys: &StepKeys<'_>, mut step: Step) -> Result<Step, Mistake> {
    let written = without_comments(keys.text.get_ref()).trim().to_owned();
    let preamble = value(keys.preamble).unwrap_or_default();
    if let Some(own) = keys.reference.or(keys.preamble.is_none().then_some(keys.text)) {
        first_mistake(own.get_ref(), keys.ty)
            .map_err(|(why, span)| text.mistake_within(own, span.start..span.end, why))?;
    }
    let whole_range =
        if keys.ty.is_float() { [0.0, 1.0] } else { [f64::NEG_INFINITY, f64::INFINITY] };
    let whole_range = whole_range.map(Number::Float);
    let mut accuracy_ranges = ranges(text, &step, keys.accuracy_ranges, true)?;
    for name in OPERANDS {
        let range = step.ranges.get(name).copied().unwrap_or(whole_range);
        accuracy_ranges.entry(name.into()).or_insert(range);
        step.ranges.extend(keys.ty.is_float().then(|| (name.into(), range)));
    }
    let meaning = value(keys.reference)
        .or_else(|| expand_macros(&written, &preamble))
        .unwrap_or_else(|| written.clone());
    let expression = Expression { text: written, meaning, method: Method::Linked, accuracy_ranges };
    let message = "an expression reads at least one of `x`, `y` and `z`";
    text.require(!expression.varying().is_empty(), keys.text, message)?;
    Ok(step_of(expression, step))
}

fn step_of(expression: Expression, mut step: Step) -> Step {
    let [text, reference] = expression.statements();
    step.usage = Usage::new(
        &text,
        Some(&reference),
        step.preamble.as_ref().map(|preamble| preamble.text.as_str()),
    );
    (step.text.text, step.reference) = (text, Some(reference));
    Step { expression: Some(expression), ..step }
}

/// Completes the one form that an expression's keys give, and adds the chained form where that can help.
pub fn forms(mut linked: Form) -> Vec<Form> {
    let step = linked.step().expect("an expression is timed as a step").clone();
    let expression = step.expression.clone().expect("the caller has checked that");
    if !expression.suits_vectors(step.ty) {
        linked.sweep.width.get_or_insert(Axis::from(1));
    }
    let length = Tokens::new(&expression.text)
        .calls()
        .all(|name| without_prefix(name).0 == Precision::Full)
        .then_some(CHAINED_LOOP_LENGTH)
        .filter(|_| step.routine_instructions() == 0);
    let chained =
        expression.may_be_chained(step.ty).then(|| expression.for_chaining()).map(|expression| {
            Form {
                name: CHAINED_FORM.into(),
                ops: Count::Number(expression.varying().len() as f64),
                code: Code::Step(Box::new(step_of(
                    expression,
                    Step { loop_length: step.loop_length.or(length), ..step },
                ))),
                ..linked.clone()
            }
        });
    std::iter::once(linked).chain(chained).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_points_at_its_own_token() {
        for (text, place) in
            [("min(min(x, y))", 0..3), ("x + w * y", 4..5), ("(x + y) )", 8..9), ("x +", 3..3)]
        {
            let (_, span) = first_mistake(text, Scalar::Uint).unwrap_err();
            assert_eq!(span.start..span.end, place, "{text}");
        }
    }
}
