//! The keys of a form that is a step.

use super::file::Entry;
use super::validate::{Validator, entries, value};
use super::{Step, arguments};
use crate::input::{Mistake, Spanned};
use crate::kernel::{self};
use crate::lang::Scalar;

const MAX_STEP_BYTES: usize = 64 << 10;

impl Validator<'_> {
    pub(super) fn step(
        &self,
        text: &Spanned<String>,
        ty: Scalar,
        entry: &Entry,
        benchmark: &Entry,
    ) -> Result<Step, Mistake> {
        self.refuse(entry.kernel_keys(), "belongs to a kernel from a `source`, not to a `step`")?;
        for (key, most) in [
            (&entry.ring, 256),
            (&entry.unroll, 4096),
            (&entry.weight, 4096),
            (&entry.loop_length, 4096),
            (&entry.local_bytes, 1 << 20),
            (&entry.reqd_work_group_size, 4096),
            (&entry.registers, 256),
        ] {
            if let Some(number) = key {
                let message = format!("this is a number from 1 to {most}");
                self.require((1..=most).contains(number.get_ref()), number, &message)?;
            }
        }
        if let Some(packed) = &entry.packed {
            self.require(ty == Scalar::Half || !packed.get_ref(), packed, "only `half` is packed")?;
        }
        let other_type = entry.other_type.as_ref().or(benchmark.other_type.as_ref());
        if let Some(other) = other_type {
            let is_alike =
                other.get_ref().bits() == ty.bits() && value(&entry.packed) != Some(true);
            self.require(
                is_alike,
                other,
                "`other_type` must be as large as `type`, and not packed",
            )?;
        }
        let mut step = Step {
            ty,
            other_type: other_type.map(|other| *other.get_ref()),
            packed: value(&entry.packed).unwrap_or(false),
            text: self.snippet(text),
            reference: value(&entry.reference),
            preamble: entry.preamble.as_ref().map(|text| self.snippet(text)),
            ring: value(&entry.ring),
            unroll: value(&entry.unroll),
            weight: value(&entry.weight).or(value(&benchmark.weight)).unwrap_or(1),
            loop_length: value(&entry.loop_length).or(value(&benchmark.loop_length)),
            local_bytes: value(&entry.local_bytes).or(value(&benchmark.local_bytes)),
            reqd_work_group_size: value(&entry.reqd_work_group_size)
                .or(value(&benchmark.reqd_work_group_size)),
            registers: value(&entry.registers),
            ranges: Default::default(),
        };
        let has_directive = step.text.text.lines().any(|line| line.trim_start().starts_with('#'));
        self.require(!has_directive, text, "a step holds no `#` lines; put them in `preamble`")?;
        self.require(
            step.text.text.len() <= MAX_STEP_BYTES,
            &entry.name,
            "a step is at most 64 KiB",
        )?;
        let has_chain = !kernel::chain_variables(&step).is_empty();
        self.require(has_chain, text, "a step works on at least one of `x`, `y`, `z` and `w`")?;
        for (name, &[low, high]) in
            entries(if entry.ranges.is_some() { &entry.ranges } else { &benchmark.ranges })
        {
            let ty = kernel::variable_type(&step, name.get_ref()).ok_or_else(|| {
                self.file.mistake(name.span(), "a range is for one of x, y, z, w, c and d")
            })?;
            let is_valid = low.as_f64() <= high.as_f64()
                && [low, high].iter().all(|end| arguments::fits(*end, ty));
            self.require(
                is_valid,
                name,
                &format!("a range is [least, greatest] of type {}", ty.name()),
            )?;
            step.ranges.insert(name.get_ref().clone(), [low, high]);
        }
        Ok(step)
    }
}
