//! A step: a few statements that gpubench repeats to fill a timed loop.

use super::expression::{Expression, Method};
use super::number::Number;
use super::requirement::Requirement;
use super::snippet::Snippet;
use crate::hardware::CompilerTraits;
use crate::lang::{
    Conversion, MathFunction, Precision, SHORT_ROUTINE, Scalar, Tokens, expand_macros,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use strum::IntoEnumIterator;

/// The variables that carry a chain from one step to the next.
const CHAIN_NAMES: [&str; 4] = ["x", "y", "z", "w"];
/// Those that the key `state` adds.
pub(super) const STATE_NAMES: [&str; 32] = [
    "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "s12", "s13", "s14",
    "s15", "s16", "s17", "s18", "s19", "s20", "s21", "s22", "s23", "s24", "s25", "s26", "s27",
    "s28", "s29", "s30", "s31",
];
const OTHER_TYPE_NAMES: [&str; 2] = ["u", "v"];
/// The run-time constants. A generated kernel takes all four, whichever of them the step uses.
pub const CONSTANT_NAMES: [&str; 4] = ["c", "d", "e", "f"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub ty: Scalar,
    pub other_type: Option<Scalar>,
    /// Whether each variable is a `uint` that holds two 16-bit values, as assembly takes them. It
    /// also serves devices that have instructions for `half` but whose compiler lacks the type.
    pub packed: bool,
    pub text: Snippet,
    /// What the host evaluates in place of `text`, which may be assembly.
    pub reference: Option<String>,
    pub preamble: Option<Snippet>,
    /// The number of values to keep. The step is applied to each of them in turn.
    pub ring: Option<u32>,
    /// How many of `STATE_NAMES` it has.
    pub(super) state: usize,
    pub unroll: Option<u32>,
    /// The loop's length is divided by this, for an operation that is slow or long.
    pub weight: u32,
    pub loop_length: Option<u32>,
    /// Local memory that each group holds and does not use.
    pub local_bytes: Option<u32>,
    pub reqd_work_group_size: Option<u32>,
    /// Registers to fill, with values that lie idle during the loop.
    pub registers: Option<u32>,
    /// The least and greatest starting value of a variable or a constant.
    pub ranges: BTreeMap<String, [Number; 2]>,
    /// Whether every work-item starts from the same values, in a way that the compiler can see.
    pub is_uniform: bool,
    /// Set if gpubench has written the step around an expression.
    pub expression: Option<Expression>,
    pub(super) usage: Usage,
}

/// What a step's code uses. It is found once, from the tokens, so that it is also known for a step
/// that the host cannot parse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Usage {
    /// The chain names that the step or its reference mentions.
    chain_names: BTreeSet<String>,
    /// The chain names that are assigned, each once, from the last assignment to the first.
    latest_assignments: Vec<String>,
    reads_previous: bool,
    is_guarded: bool,
    /// How often the step calls each function or macro.
    calls: BTreeMap<String, usize>,
    width_macros: Vec<(String, Scalar)>,
    /// Names such as `convert_intN_rte`.
    suffixed_conversions: BTreeSet<String>,
}

/// Those of one type stand together.
fn chain_names() -> impl Iterator<Item = &'static str> {
    CHAIN_NAMES.into_iter().chain(STATE_NAMES).chain(OTHER_TYPE_NAMES)
}

impl Usage {
    pub(super) fn new(text: &str, reference: Option<&str>, preamble: Option<&str>) -> Self {
        let (text, reference) = (Tokens::new(text), reference.map(Tokens::new));
        let mentions = |tokens: &Tokens<'_>, name: &str| tokens.words().any(|word| word == name);
        let is_used =
            |name: &&str| reference.iter().chain([&text]).any(|tokens| mentions(tokens, name));
        let mut latest_assignments: Vec<String> = Vec::new();
        for name in reference.as_ref().unwrap_or(&text).assigned_names() {
            if chain_names().any(|known| known == name) {
                latest_assignments.retain(|earlier| earlier != name);
                latest_assignments.insert(0, name.to_owned());
            }
        }
        let preamble = Tokens::new(preamble.unwrap_or(""));
        let mut calls = BTreeMap::new();
        text.calls().for_each(|name| *calls.entry(name.to_owned()).or_default() += 1);
        Self {
            chain_names: chain_names().filter(is_used).map(Into::into).collect(),
            suffixed_conversions: (text.words().chain(preamble.words()))
                .filter(|word| Conversion::parse(word).is_some_and(|(ty, _)| ty.ends_with('N')))
                .map(Into::into)
                .collect(),
            latest_assignments,
            reads_previous: mentions(&text, "p"),
            is_guarded: mentions(&text, "guard"),
            calls,
            width_macros: width_macros(text.words().chain(preamble.words())),
        }
    }
}

/// The macros such as `uintN` and `as_floatN` among these words, each as its prefix and its type.
fn width_macros<'a>(words: impl Iterator<Item = &'a str>) -> Vec<(String, Scalar)> {
    let stems: BTreeSet<&str> = words.filter_map(|word| word.strip_suffix('N')).collect();
    let all = Scalar::iter().flat_map(|ty| ["", "as_", "convert_"].map(|prefix| (prefix, ty)));
    let used = all.filter(|(prefix, ty)| stems.contains(format!("{prefix}{}", ty.name()).as_str()));
    used.map(|(prefix, ty)| (prefix.to_owned(), ty)).collect()
}

impl Step {
    /// The type of a chain variable or a constant, if the step can have one of this name.
    pub fn variable_type(&self, name: &str) -> Option<Scalar> {
        match name {
            "x" | "y" | "z" | "w" | "c" | "d" => Some(self.ty),
            "u" | "v" | "e" | "f" => self.other_type,
            _ => STATE_NAMES[..self.state].contains(&name).then_some(self.ty),
        }
    }

    /// Its text with the preamble's macros expanded, unless only a compiler can do that.
    pub fn expanded(&self) -> Option<String> {
        expand_macros(&self.text.text, self.preamble.as_ref().map_or("", |preamble| &preamble.text))
    }

    /// The chain variables that the step uses.
    pub fn variables(&self) -> Vec<(&'static str, Scalar)> {
        let used = chain_names().filter(|name| self.usage.chain_names.contains(*name));
        used.filter_map(|name| Some((name, self.variable_type(name)?))).collect()
    }

    /// The index in `variables` of the one that is assigned last. If no assignment is visible, as
    /// in assembly without a reference, it is the first variable.
    pub fn last_assigned(&self) -> usize {
        let variables = self.variables();
        let index = |name: &String| variables.iter().position(|(own, _)| own == name);
        self.usage.latest_assignments.iter().find_map(index).unwrap_or(0)
    }

    /// The number of chains in a ring whose step does not read `p`. Nothing links the sets of
    /// variables in such a ring, so each set is a chain of its own.
    pub fn unlinked_chains(&self) -> Option<u32> {
        if self.usage.reads_previous {
            return None;
        }
        let ring = self.ring?;
        Some((ring / self.variables().len() as u32).max(1))
    }

    /// Whether the step uses `guard` to hide a value from the optimiser.
    pub fn is_guarded(&self) -> bool {
        self.usage.is_guarded
    }

    /// The prefix and type of each macro, such as `as_uintN`, that must be defined for the width.
    pub fn width_macros(&self) -> &[(String, Scalar)] {
        &self.usage.width_macros
    }

    pub fn suffixed_conversions(&self) -> impl Iterator<Item = &str> {
        self.usage.suffixed_conversions.iter().map(String::as_str)
    }

    /// The OpenCL extensions that its types need.
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> {
        let types = [(!self.packed).then_some(self.ty), self.other_type];
        types.into_iter().flatten().filter_map(Scalar::extension)
    }

    pub fn calls(&self) -> &BTreeMap<String, usize> {
        &self.usage.calls
    }

    pub fn method(&self) -> Option<Method> {
        self.expression.as_ref().map(|expression| expression.method)
    }

    /// Roughly how many instructions its math functions and an expression's divisions run, where each is a routine.
    pub fn routine_instructions(&self) -> u32 {
        let of_calls = |(name, count): (&String, &usize)| {
            let function = MathFunction::named(name)
                .filter(|function| function.precision != Precision::Native)?;
            (function.instructions >= SHORT_ROUTINE)
                .then_some(function.instructions * *count as u32)
        };
        let divisions =
            self.expression.as_ref().map_or(0, |expression| expression.varying_divisions() as u32);
        let size =
            self.calls().iter().filter_map(of_calls).sum::<u32>() + divisions * SHORT_ROUTINE;
        if self.ty.bits() == 64 { 3 * size } else { size }
    }

    /// Whether its ranges ask for denormal numbers, which otherwise are a mistake.
    pub fn starts_denormal(&self) -> bool {
        self.ty.is_float()
            && self
                .ranges
                .values()
                .any(|ends| ends.iter().all(|end| self.ty.is_denormal(end.as_f64())))
    }

    pub fn calls_sub_group_functions(&self) -> bool {
        self.calls().keys().any(|name| name.contains("sub_group"))
    }

    /// Whether it calls a function that compilers declare only from OpenCL C 2.0 on.
    pub fn needs_later_standard(&self) -> bool {
        self.calls_sub_group_functions()
            || self.calls().keys().any(|name| name.contains("4x8packed"))
    }

    pub fn calls_emulated_fma(&self, compiler: &CompilerTraits) -> bool {
        self.calls().contains_key("fma")
            && compiler.emulated_fma.iter().any(|ty| ty == self.ty.name())
    }

    /// What the step needs from a device, even if its suite does not say so.
    pub(super) fn implied_requirements(&self) -> impl Iterator<Item = Requirement> {
        let guard = self.is_guarded().then(Requirement::inline_assembly);
        self.extensions().map(Requirement::extension).chain(guard)
    }
}
