//! The combinations of a kernel's axes that its restrictions allow.

use super::quantity::LineError;
use super::{LoopShape, UserKernel};
use crate::lang::{Formula, Tokens};
use crate::suite::snippet::Snippet;
use crate::suite::sweep::{Axes, Defines};

const MAX_TUNINGS: usize = 10_000;
/// Whole and partial combinations that are tried, which takes about a second.
const MAX_TRIED: usize = 2_000_000;
/// The same for all the kernels of a suite, where each launch of each tuning that is left counts as ten.
pub const MAX_SEARCH_OF_A_SUITE: usize = 5_000_000;
const COST_OF_A_TUNING: usize = 10;
const MAX_AXES: usize = 64;

struct TuningSearch<'a> {
    axes: Vec<(&'a str, &'a [i64])>,
    /// Each with the number of axes that must have values before it can be tested.
    restrictions: Vec<(usize, Formula, &'a Snippet)>,
    values: Vec<i64>,
    found: Vec<Defines>,
    tried: usize,
    line: usize,
}

impl UserKernel {
    /// In the order of the axes' names, and of each one's values as they are written.
    pub fn tunings(&self, sweep: &Axes) -> Result<Vec<Defines>, LineError> {
        self.search(sweep).map(|(found, _)| found)
    }

    /// The tunings, and how many combinations were tried for them.
    fn search(&self, sweep: &Axes) -> Result<(Vec<Defines>, usize), LineError> {
        let axes =
            Vec::from_iter(sweep.defines.iter().map(|(name, values)| (&**name, &values[..])));
        let names = Vec::from_iter(axes.iter().map(|(name, _)| *name));
        let line = self.restrictions.first().unwrap_or(&self.timed.main().name).line;
        if axes.len() > MAX_AXES {
            return Err(LineError {
                line,
                message: format!("a kernel has at most {MAX_AXES} axes"),
            });
        }
        let mut search = TuningSearch {
            values: vec![0; axes.len()],
            axes,
            restrictions: Vec::new(),
            found: Vec::new(),
            tried: 0,
            line,
        };
        for text in &self.restrictions {
            if let Some(axis) =
                Tokens::new(&text.text).words().find(|word| sweep.texts.contains_key(*word))
            {
                return Err(unusable(text, &format!("`{axis}` holds texts, and not numbers")));
            }
            let formula = Formula::parse(&text.text, &names).map_err(|why| unusable(text, &why))?;
            let read = Tokens::new(&text.text)
                .words()
                .filter_map(|word| names.iter().position(|name| *name == word))
                .max();
            search.restrictions.push((read.map_or(0, |last| last + 1), formula, text));
        }
        search.extend(0)?;
        if search.found.is_empty() {
            return Err(LineError { line, message: "the restrictions leave no tuning".into() });
        }
        Ok((search.found, search.tried))
    }

    fn charge(&self, search_left: &mut usize, cost: usize) -> Result<(), LineError> {
        *search_left = search_left.checked_sub(cost).ok_or_else(|| LineError {
    line: self.timed.main().name.line,
    message: format!("the suite's kernels have over {MAX_SEARCH_OF_A_SUITE} combinations in all; split it into several files"),
})?;
        Ok(())
    }

    /// Fails unless every tuning gives a launch, and the reference kernel suits them all. Gives the first tuning.
    pub fn check(&self, sweep: &Axes, search_left: &mut usize) -> Result<Defines, LineError> {
        let (tunings, tried) = self.search(sweep)?;
        self.charge(search_left, tried)?;
        if !tunings.iter().any(|tuning| sweep.problem_of(tuning) == sweep.headline) {
            let line = self.restrictions.first().unwrap_or(&self.timed.main().name).line;
            return Err(LineError {
                line,
                message: "the restrictions leave no tuning for the headline problem".into(),
            });
        }
        let mut outputs = std::collections::BTreeMap::new();
        for tuning in &tunings {
            let at_tuning = |error: LineError| {
                let values = Vec::from_iter(
                    sweep.spelt(tuning).map(|(name, value)| format!("{name} = {value}")),
                );
                let place = if values.is_empty() {
                    String::new()
                } else {
                    format!(" (with {})", values.join(", "))
                };
                LineError { message: error.message + &place, ..error }
            };
            let axes = sweep.numbers(tuning);
            let resolved = self.resolve(&axes).map_err(at_tuning)?;
            self.charge(search_left, COST_OF_A_TUNING * resolved.schedule.steps)?;
            let lengths = resolved.lengths();
            let Some(reference) = &self.reference else { continue };
            reference
                .schedule(&axes, LoopShape::default(), &resolved.bindings)
                .map_err(at_tuning)?;
            let first = outputs.entry(sweep.problem_of(tuning)).or_insert_with(|| lengths.clone());
            let mut pairs = self.buffers().zip(lengths.iter().zip(first));
            if let Some(((index, _), _)) =
                pairs.find(|((_, buffer), (own, first))| buffer.is_output && own != first)
            {
                let message = "this output's length depends on the tuning, so one reference kernel cannot give it".into();
                return Err(LineError { line: self.arguments[index].line, message });
            }
        }
        Ok(tunings[0].clone())
    }
}

fn unusable(restriction: &Snippet, why: &str) -> LineError {
    LineError {
        line: restriction.line,
        message: format!("`{}` cannot be computed, as {why}", restriction.text),
    }
}

impl TuningSearch<'_> {
    /// The first `known` axes have their values. A restriction is tested as early as it can be.
    fn extend(&mut self, known: usize) -> Result<(), LineError> {
        self.tried += 1;
        if self.tried > MAX_TRIED {
            let message = format!(
                "the axes give over {MAX_TRIED} combinations to test against the restrictions"
            );
            return Err(LineError { line: self.line, message });
        }
        for (_, formula, text) in self.restrictions.iter().filter(|(needs, ..)| *needs == known) {
            let value = formula.evaluate(&self.values).map_err(|why| unusable(text, &why))?;
            if value.central_number() == Some(0.0) {
                return Ok(());
            }
        }
        let Some(&(_, values)) = self.axes.get(known) else {
            if self.found.len() == MAX_TUNINGS {
                let message = format!(
                    "the axes give more than {MAX_TUNINGS} tunings; remove values, or add `restrictions`"
                );
                return Err(LineError { line: self.line, message });
            }
            let names = self.axes.iter().map(|(name, _)| (*name).to_owned());
            self.found.push(names.zip(self.values.iter().copied()).collect());
            return Ok(());
        };
        values.iter().try_for_each(|value| {
            self.values[known] = *value;
            self.extend(known + 1)
        })
    }
}
