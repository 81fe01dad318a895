//! Validates the keys of a form that is a step.

use super::keys::{Given, ShapeKeys, StepKeys, pairs, value};
use super::text::SuiteText;
use crate::input::{Mistake, Spanned};
use crate::lang::Tokens;
use crate::suite::file::KeyTable;
use crate::suite::number::Number;
use crate::suite::step::{STATE_NAMES, Step, Usage};
use std::collections::BTreeMap;

const MAX_STEP_BYTES: usize = 64 << 10;

pub fn validate(
    text: &SuiteText,
    keys: &StepKeys<'_>,
    table_name: &Spanned<String>,
) -> Result<Step, Mistake> {
    check_shape(text, &keys.shape)?;
    check_types(text, keys)?;
    if let Some(state) = keys.state {
        let message = format!("`state` is a number of variables, from 1 to {}", STATE_NAMES.len());
        text.require((1..=STATE_NAMES.len() as u32).contains(state.get_ref()), state, &message)?;
    }
    // The step becomes the body of a macro, which cannot hold a directive.
    let code = keys.text.get_ref();
    let has_directive = code.lines().any(|line| line.trim_start().starts_with('#'));
    text.require(!has_directive, keys.text, "a step holds no `#` lines; put them in `preamble`")?;
    text.require(code.len() <= MAX_STEP_BYTES, table_name, "a step is at most 64 KiB")?;

    let [reference, preamble] =
        [keys.reference, keys.preamble].map(|given| given.map(|code| code.get_ref().as_str()));
    let mut step = Step {
        ty: keys.ty,
        other_type: value(keys.other_type),
        packed: value(keys.packed).unwrap_or(false),
        text: text.snippet(keys.text),
        reference: value(keys.reference),
        preamble: keys.preamble.map(|preamble| text.snippet(preamble)),
        ring: value(keys.shape.ring),
        state: value(keys.state).unwrap_or(0) as usize,
        unroll: value(keys.shape.unroll),
        weight: value(keys.shape.weight).unwrap_or(1),
        loop_length: value(keys.shape.loop_length),
        local_bytes: value(keys.shape.local_bytes),
        reqd_work_group_size: value(keys.shape.reqd_work_group_size),
        registers: value(keys.shape.registers),
        ranges: Default::default(),
        usage: Usage::new(code, reference, preamble),
        is_uniform: value(keys.uniform).unwrap_or(false),
        expression: None,
    };
    step.ranges = ranges(text, &step, keys.ranges, false)?;
    if keys.ops.is_none() {
        return super::expression::linked_step(text, keys, step);
    }
    if let Some(jump) = Tokens::new(&step.expanded().unwrap_or_else(|| code.clone())).jump_out() {
        let message = format!(
            "`{jump}` would leave the timed loop or skip a part of it; choose values with `select` or `if`"
        );
        return Err(text.mistake(keys.text, message));
    }
    let message =
        "a step works on at least one of `x`, `y`, `z` and `w`, or of `s0` and up with `state`";
    text.require(!step.variables().is_empty(), keys.text, message)?;
    Ok(step)
}

pub fn ranges(
    text: &SuiteText,
    step: &Step,
    given: Given<'_, KeyTable<[Number; 2]>>,
    may_be_endless: bool,
) -> Result<BTreeMap<String, [Number; 2]>, Mistake> {
    let mut ranges = BTreeMap::new();
    for (name, &[low, high]) in pairs(given) {
        let ty = (step.variable_type(name.get_ref())).ok_or_else(|| {
            text.mistake(name, "a range is for one of x, y, z, w, c and d, or of the `state`")
        })?;
        let fits = |end: Number| end.fits(ty) || (may_be_endless && end.as_f64().is_infinite());
        let is_valid = low.as_f64() <= high.as_f64() && fits(low) && fits(high);
        text.require(
            is_valid,
            name,
            &format!("a range is [least, greatest] of type {}", ty.name()),
        )?;
        ranges.insert(name.get_ref().clone(), [low, high]);
    }
    Ok(ranges)
}

fn check_shape(text: &SuiteText, shape: &ShapeKeys<'_>) -> Result<(), Mistake> {
    for (given, most) in [
        (shape.ring, 256),
        (shape.unroll, 4096),
        (shape.weight, 4096),
        (shape.loop_length, 4096),
        (shape.local_bytes, 1 << 20),
        (shape.reqd_work_group_size, 4096),
        (shape.registers, 256),
    ] {
        if let Some(number) = given {
            let message = format!("this is a number from 1 to {most}");
            text.require((1..=most).contains(number.get_ref()), number, &message)?;
        }
    }
    Ok(())
}

fn check_types(text: &SuiteText, keys: &StepKeys<'_>) -> Result<(), Mistake> {
    let packed = keys.packed.filter(|packed| *packed.get_ref());
    if let Some(packed) = packed {
        text.require(keys.ty.bits() == 16, packed, "only `half`, `short` and `ushort` are packed")?;
    }
    if let Some(other) = keys.other_type {
        let is_valid = other.get_ref().bits() <= keys.ty.bits() && packed.is_none();
        text.require(
            is_valid,
            other,
            "`other_type` must be no larger than `type`, and not packed",
        )?;
    }
    Ok(())
}
