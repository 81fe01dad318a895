//! The vector widths, chain counts and loop length with which a step is compiled.

use crate::hardware::Target;
use crate::kernel::{Layout, Variant, step_work};
use crate::lang::{ROUTINE, Tokens};
use crate::suite::{Defines, Form, Step};
use crate::workload::tuning::{Overrides, values};

const USUAL_CHAINS: [u32; 4] = [1, 2, 4, 8];
/// With over 32 warps, two chains hide any latency, and more cost some steps a tenth of their rate in moves.
const QUICK_CHAINS_WITH_MANY_WARPS: u32 = 2;
const QUICK_CHAINS: u32 = 4;
const MAX_CHAINS_OF_A_ROUTINE: u32 = 2;
/// A step with a large `state` gets only as many chains as keep this many values in all.
const MAX_USUAL_VALUES: u32 = 48;
/// Operations in a timed loop. A longer loop hides its own instructions better, but compilers
/// take far longer over it than the measuring does.
const USUAL_LOOP_OPS: u32 = 256;
const MAX_QUICK_LOOP_OPS: u32 = 768;
/// Where each operation is a routine of over a hundred instructions.
const EMULATED_LOOP_OPS: u32 = 8;
/// One instruction may do this many operators: `max(a, b) - min(a, b) + c` is a `sad`.
const MOST_OPERATORS_PER_INSTRUCTION: f64 = 4.0;

/// The operations by which one step fills the loop. That is `ops`, unless the step plainly holds
/// more, as when a whole hash counts as one: its loop would outgrow the instruction cache.
pub fn step_size(step: &Step, ops: f64, defines: &Defines) -> f64 {
    let held = operators(step, defines) / MOST_OPERATORS_PER_INSTRUCTION
        + f64::from(step.routine_instructions());
    ops.max(held / f64::from(step.weight))
}

/// The operators in a step and its preamble, with the step's own loops unrolled.
fn operators(step: &Step, defines: &Defines) -> f64 {
    let tokens = Tokens::new(&step.text.text);
    let in_preamble = step.preamble.as_ref().map_or(0, |it| Tokens::new(&it.text).operations());
    let traced = || {
        let variant = Variant { defines: defines.clone(), width: 1, ilp: 1 };
        let once = Layout { unroll: 1, sets: 1, ..Layout::new(step, 1.0, &variant, 1) };
        step_work(step, &once, "").map(|work| work.needed)
    };
    let has_loop = tokens.words().any(|word| matches!(word, "for" | "while"));
    has_loop.then(traced).flatten().unwrap_or((tokens.operations() + in_preamble) as f64)
}

pub fn loop_ops(form: &Form, step: &Step, target: &Target, overrides: &Overrides) -> u32 {
    if step.calls_emulated_fma(&target.compiler) {
        return EMULATED_LOOP_OPS;
    }
    // A form for certain hardware may need its length to reach the peak there.
    let most = if overrides.quick && !form.is_specific() { MAX_QUICK_LOOP_OPS } else { u32::MAX };
    // Without guards, or on bytes, a short loop's time is too much its own for the test of folding.
    let is_slow_to_loop = target.dialect.is_none() || step.ty.bytes() == 1;
    let short =
        target.profile.short_loop_ops.map(|ops| if is_slow_to_loop { 4 * ops } else { ops });
    short.unwrap_or(step.loop_length.unwrap_or(USUAL_LOOP_OPS).min(most))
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
    // Many copies of a routine would outgrow the instruction cache.
    let is_long = step.routine_instructions() / step.weight >= ROUTINE;
    let filling =
        filling.map(|chains| if is_long { chains.min(MAX_CHAINS_OF_A_ROUTINE) } else { chains });
    let most = if is_long {
        MAX_CHAINS_OF_A_ROUTINE
    } else {
        1 << chains_to_fill(MAX_USUAL_VALUES).ilog2()
    };
    let has_many_warps = target.core.max_warps.is_some() && target.max_warps_on_all_units() > 32;
    let quick_chains = if has_many_warps { QUICK_CHAINS_WITH_MANY_WARPS } else { QUICK_CHAINS };
    let chains = given_chains.clone().unwrap_or_else(|| {
        if step.expression.is_some() {
            let best = filling.unwrap_or(if is_long { 1 } else { QUICK_CHAINS });
            if overrides.quick { vec![best] } else { vec![1, best] }
        } else if overrides.quick {
            vec![filling.unwrap_or(quick_chains.min(most))]
        } else {
            USUAL_CHAINS.into_iter().filter(|count| *count <= most).chain(filling).collect()
        }
    });
    let native = registers.map_or(1, |_| (target.vector_bytes / step.ty.bytes() as u32).min(16));
    let mut shapes: Vec<(u32, u32)> = (given_widths.clone().unwrap_or(vec![native]).into_iter())
        .flat_map(|width| chains.iter().map(move |ilp| (width, *ilp)))
        .collect();
    // Some operations have no vector instruction, and are faster as scalars. Those come last.
    if let Some(registers) = registers
        && given_widths.is_none()
    {
        let most_given = given_chains.and_then(|given| given.last().copied());
        let usual =
            if is_long { MAX_CHAINS_OF_A_ROUTINE } else { chains_to_fill(registers.scalars) };
        shapes.push((1, most_given.unwrap_or(usual)));
    }
    shapes.sort_by_key(|&(width, ilp)| (registers.is_some() && width == 1, width, ilp));
    shapes.dedup();
    shapes
}
