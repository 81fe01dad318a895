//! How a step is repeated to fill the timed loop.

use crate::lang::Scalar;
use crate::suite::{Defines, Requirement, Step};
use regex::Regex;
use std::sync::LazyLock;

const CHAIN_NAMES: [&str; 6] = ["x", "y", "z", "w", "u", "v"];
/// The kernel takes all four, whichever the step uses.
pub const CONSTANT_NAMES: [&str; 4] = ["c", "d", "e", "f"];
/// The unrolling is checked against a loop this many times shorter. A difference of three
/// quarters is a multiple of three, so a sequence of period three folds alike in both.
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
    /// Which of them it assigns last: the one that `p` and the first-step output take.
    pub last: usize,
    /// Copies of the variables: one for each chain, or more in a ring.
    pub sets: u32,
    /// Times that the loop applies the step to each set.
    pub unroll: u32,
}

impl Layout {
    /// `loop_length` is the number of instructions to aim at.
    pub fn new(step: &Step, ops: f64, variant: &Variant, loop_length: u32) -> Self {
        let variables = chain_variables(step);
        let linked = step.ring.filter(|_| unlinked_chains(step).is_none());
        let per_chain =
            linked.map_or(1, |ring| (ring / variables.len() as u32 / variant.ilp).max(2));
        let sets = per_chain * variant.ilp;
        let pass = ops * f64::from(step.weight * sets * SHORTENING);
        let automatic =
            SHORTENING * (f64::from(loop_length) / pass).round().clamp(1.0, 1024.0) as u32;
        let unroll = step.unroll.unwrap_or(if step.ring.is_some() { 1 } else { automatic });
        Self {
            variant: variant.clone(),
            last: last_assigned(step, &variables),
            variables,
            sets,
            unroll,
        }
    }

    /// The same kernel with a shorter loop, if there is a shorter one.
    pub fn shortened(&self) -> Option<Self> {
        (self.unroll > 1)
            .then(|| Self { unroll: (self.unroll / SHORTENING).max(1), ..self.clone() })
    }

    /// Steps that one work-item runs in one iteration.
    pub fn steps(&self) -> u32 {
        self.sets * self.unroll
    }

    pub fn values(&self) -> usize {
        self.sets as usize * self.variables.len()
    }

    /// The index among a work-item's values of a variable of a set.
    pub fn slot(&self, set: u32, variable: usize) -> usize {
        set as usize * self.variables.len() + variable
    }

    /// The value that `p` names: the last result of the set before, in the same chain.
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
        self.values() as u32 * (self.variables[0].1.bits() * self.variant.width).div_ceil(32)
    }
}

pub fn variable_type(step: &Step, name: &str) -> Option<Scalar> {
    match name {
        "x" | "y" | "z" | "w" | "c" | "d" => Some(step.ty),
        "u" | "v" | "e" | "f" => step.other_type,
        _ => None,
    }
}

pub fn chain_variables(step: &Step) -> Vec<(&'static str, Scalar)> {
    let text = format!("{} {}", step.text.text, step.reference.as_deref().unwrap_or(""));
    let used = CHAIN_NAMES.into_iter().filter(|name| mentions(&text, name));
    used.filter_map(|name| Some((name, variable_type(step, name)?))).collect()
}

/// In a ring whose step does not read `p`, every set of variables is a chain of its own.
pub fn unlinked_chains(step: &Step) -> Option<u32> {
    let ring = step.ring.filter(|_| !mentions(&step.text.text, "p"))?;
    Some((ring / chain_variables(step).len() as u32).max(1))
}

/// What a step needs that its suite does not have to spell out.
pub fn implied_requirements(step: &Step) -> Vec<Requirement> {
    let types = [Some(step.ty).filter(|_| !step.packed), step.other_type];
    let extensions = types.into_iter().flatten().filter_map(Scalar::extension);
    let guard = is_guarded(step).then(Requirement::inline_assembly);
    extensions.map(Requirement::extension).chain(guard).collect()
}

pub fn is_guarded(step: &Step) -> bool {
    mentions(&step.text.text, "guard")
}

pub fn without_comments(text: &str) -> String {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|//.*|/\*(?s:.*?)\*/"#).expect("valid"));
    COMMENT.replace_all(text, "$1 ").into_owned()
}

fn mentions(text: &str, name: &str) -> bool {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    without_comments(text).split(is_separator).any(|word| word == name)
}

fn last_assigned(step: &Step, variables: &[(&str, Scalar)]) -> usize {
    static ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(\w)\s*(?:[-+*/%&|^]|<<|>>)?=[^=]").expect("valid"));
    let text = without_comments(step.reference.as_ref().unwrap_or(&step.text.text));
    let assigned = ASSIGNMENT.captures_iter(&text);
    let known =
        assigned.filter_map(|found| variables.iter().position(|(name, _)| *name == &found[1]));
    known.last().unwrap_or(0)
}
