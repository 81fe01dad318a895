//! How a step is repeated to fill the timed loop.

use crate::lang::Scalar;
use crate::suite::{Defines, Method, Step};

/// To detect folding, a kernel is compared with one whose loop is this many times shorter. The two
/// loops then differ by three quarters of the longer, which is a multiple of three passes. So a
/// step whose results repeat every three passes is folded in the same way in both.
const SHORTENING: u32 = 4;

/// The point of the sweep that a kernel is compiled for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub defines: Defines,
    pub width: u32,
    pub ilp: u32,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub variant: Variant,
    /// The variables that the step uses.
    pub variables: Vec<(&'static str, Scalar)>,
    /// The index of the variable that the step assigns last. Its value is the step's result: the
    /// next step in a ring reads it as `p`, and the kernel writes it out after the first step.
    pub last: usize,
    /// The number of copies of the variables. Each chain has one copy, or several in a ring.
    pub sets: u32,
    /// How many times one iteration of the loop applies the step to each set.
    pub unroll: u32,
    /// How many links tie the result of an expression to each of its operands.
    pub links: u32,
}

impl Layout {
    /// `loop_length` is the number of instructions to aim at.
    pub fn new(step: &Step, ops: f64, variant: &Variant, loop_length: u32) -> Self {
        let variables = step.variables();
        let linked = if step.unlinked_chains().is_none() { step.ring } else { None };
        // In a ring of two values, `x ^= p` twice over is one xor and a move.
        let fewest = if variables.len() == 1 { 3 } else { 2 };
        let per_chain =
            linked.map_or(1, |ring| (ring / variables.len() as u32 / variant.ilp).max(fewest));
        let sets = per_chain * variant.ilp;
        let pass = ops * f64::from(step.weight * sets * SHORTENING);
        let automatic =
            SHORTENING * (f64::from(loop_length) / pass).round().clamp(1.0, 1024.0) as u32;
        let unroll = step.unroll.unwrap_or(if step.ring.is_some() { 1 } else { automatic });
        Self {
            variant: variant.clone(),
            last: step.last_assigned(),
            variables,
            sets,
            unroll,
            links: u32::from(step.method() == Some(Method::Linked)),
        }
    }

    /// The same kernel with a shorter loop, if there is a shorter one.
    pub fn shortened(&self) -> Option<Self> {
        (self.unroll > 1)
            .then(|| Self { unroll: (self.unroll / SHORTENING).max(1), ..self.clone() })
    }

    /// The same kernel with its links doubled, if it has any.
    pub fn relinked(&self) -> Option<Self> {
        (self.links == 1).then(|| Self { links: 2, ..self.clone() })
    }

    /// Steps that one work-item runs in one iteration.
    pub fn steps(&self) -> u32 {
        self.sets * self.unroll
    }

    pub fn values(&self) -> usize {
        self.sets as usize * self.variables.len()
    }

    /// Where a variable of a set is among all the values that a work-item keeps.
    pub fn slot(&self, set: u32, variable: usize) -> usize {
        set as usize * self.variables.len() + variable
    }

    /// The slot that `p` names for a set. It holds the result of the previous set in the same chain.
    pub fn previous_slot(&self, set: u32) -> usize {
        self.slot((set + self.sets - self.variant.ilp) % self.sets, self.last)
    }

    pub fn slot_type(&self, slot: usize) -> Scalar {
        self.variables[slot % self.variables.len()].1
    }

    /// The distinct types of the variables, each of which has its own digest in the output.
    pub fn types(&self) -> Vec<Scalar> {
        let mut types: Vec<Scalar> = self.variables.iter().map(|&(_, ty)| ty).collect();
        types.dedup();
        types
    }

    /// 32-bit registers that the chains keep live in each work-item.
    pub fn live_registers(&self) -> u32 {
        let registers = |(_, ty): &(&str, Scalar)| (ty.bits() * self.variant.width).div_ceil(32);
        self.sets * self.variables.iter().map(registers).sum::<u32>()
    }
}
