//! The vector widths, chain counts and loop length with which a step is compiled.

use crate::hardware::Target;
use crate::suite::{Form, Step};
use crate::workload::tuning::{Overrides, values};

const USUAL_CHAINS: [u32; 4] = [1, 2, 4, 8];
const QUICK_CHAINS: u32 = 4;
/// Operations in a timed loop. A longer loop hides its own instructions better, but compilers
/// take far longer over it than the measuring does.
const USUAL_LOOP_OPS: u32 = 256;
const MAX_QUICK_LOOP_OPS: u32 = 768;

pub fn loop_ops(step: &Step, target: &Target, overrides: &Overrides) -> u32 {
    let most = if overrides.quick { MAX_QUICK_LOOP_OPS } else { u32::MAX };
    target.profile.short_loop_ops.unwrap_or(step.loop_length.unwrap_or(USUAL_LOOP_OPS).min(most))
}

/// The pairs to compile, in the order in which they are measured.
pub fn widths_and_chains(
    form: &Form,
    step: &Step,
    target: &Target,
    overrides: &Overrides,
) -> Vec<(u32, u32)> {
    let fixed = step.unlinked_chains().map(|count| vec![count]);
    let given_chains = fixed.or(values(&overrides.ilp)).or(values(&form.sweep.ilp));
    let given_widths = if step.packed { Some(vec![2]) } else { values(&form.sweep.width) };
    let registers = target.profile.vector_registers.as_ref();
    let chains_to_fill = |registers: u32| (registers / step.variables().len() as u32).max(1);

    let filling = registers.map(|registers| chains_to_fill(registers.vectors));
    let chains = given_chains.clone().unwrap_or_else(|| match overrides.quick {
        true => vec![filling.unwrap_or(QUICK_CHAINS)],
        false => USUAL_CHAINS.into_iter().chain(filling).collect(),
    });
    let native = registers.map_or(1, |_| (target.vector_bytes / step.ty.bytes() as u32).min(16));
    let mut shapes: Vec<(u32, u32)> = (given_widths.clone().unwrap_or(vec![native]).into_iter())
        .flat_map(|width| chains.iter().map(move |ilp| (width, *ilp)))
        .collect();
    // Some operations have no vector instruction, and are faster as scalars. Those come last.
    if let Some(registers) = registers.filter(|_| given_widths.is_none()) {
        let most_given = given_chains.and_then(|given| given.last().copied());
        shapes.push((1, most_given.unwrap_or(chains_to_fill(registers.scalars))));
    }
    shapes.sort_by_key(|&(width, ilp)| (registers.is_some() && width == 1, width, ilp));
    shapes.dedup();
    shapes
}
