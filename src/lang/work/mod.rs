//! Counts the operations that must happen when a step is repeated in a loop.
//!
//! `trace` runs a few passes of the loop on unknown values. `graph` numbers those values, so that
//! equal ones are computed once, and `regroup` counts what the loop's results need. Each of them
//! leaves out only what is certainly needless, so the count errs on the high side.

mod graph;
mod regroup;
mod trace;

use super::syntax::{Slot, Span, SyntaxTree};
use super::value::Value;
use std::cmp::Reverse;
use trace::Trace;

/// A longer loop is traced for this many passes and for half as many, and the rest extrapolated.
/// Both are multiples of two and of three, the usual periods of a step that repeats itself.
const TRACED_PASSES: u32 = 12;

/// One chain of a timed loop.
pub struct Chain {
    /// What the tree's slots hold: the chain's variables, then `p`, then values that never change.
    pub slots: Vec<Value>,
    pub variables: usize,
    /// The variable that the next set reads as `p`.
    pub result: Slot,
    /// The copies of the variables. One pass applies the step to each in turn.
    pub sets: u32,
    /// The passes in one trip of the loop. Nothing folds from one trip to the next.
    pub passes: u32,
    /// Whether the compiler may regroup floating-point arithmetic.
    pub reassociates_floats: bool,
}

/// Why an operation need not happen. Those that explain a loss best come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fold {
    Invariant,
    Cancelled,
    Repeated,
    Merged,
    Dead,
    Constant,
}

/// The operations of one step.
pub struct StepWork {
    pub written: f64,
    pub needed: f64,
    /// The expressions that fold, by kind and then in the order of the text, the outermost first.
    pub folds: Vec<(Fold, Span)>,
}

impl SyntaxTree {
    /// `None` if the step branches on its data, or if its own loops run too long to follow.
    pub fn work(&self, chain: &Chain) -> Option<StepWork> {
        let passes = chain.passes.min(TRACED_PASSES);
        let mut trace = Trace::new(self, chain);
        trace.run(passes / 2)?;
        let halfway = (passes < chain.passes).then(|| trace.needed().operations);
        trace.run(passes - passes / 2)?;
        let needed = trace.needed();
        let growth = halfway.map_or(0, |half| needed.operations.saturating_sub(half));
        let untraced = growth as f64 * f64::from(chain.passes - passes) * 2.0 / f64::from(passes);
        let mut folds = trace.folds(&needed);
        folds.sort_by_key(|&(fold, span)| (fold, span.start, Reverse(span.end)));
        Some(StepWork {
            written: trace.written as f64 / f64::from(passes * chain.sets),
            needed: (needed.operations as f64 + untraced) / f64::from(chain.passes * chain.sets),
            folds,
        })
    }
}
