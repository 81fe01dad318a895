//! What a sweep need not measure again: the tunings of an interrupted run, and those that have failed.

use super::sweep::Swept;
use crate::measure::Measurement;
use crate::result::{Finding, FindingKind, Params, Status, UnfinishedTunings};
use crate::workload::{Fault, FormPlan, Outcome};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Known {
    pub outcomes: BTreeMap<Params, Outcome<Measurement>>,
    pub findings: Vec<Finding>,
}

impl Known {
    pub fn of(so_far: UnfinishedTunings, plan: &FormPlan<'_>) -> Self {
        let outcomes = so_far.points.into_iter().filter_map(|point| {
            let outcome = match (&point.reason, point.status) {
                (None, _) => Ok(Measurement::of_tuning(&point, plan.target.compute_units)?),
                (Some(why), Some(Status::Failed)) => Err(Fault::wrong_output(why)),
                (Some(why), _) => Err(Fault::unsupported(why)),
            };
            Some((point.params, outcome))
        });
        Self { outcomes: outcomes.collect(), findings: so_far.findings }
    }

    /// A tuning that failed may have hung, so it is not tried again. A wrong output is never forgotten.
    pub fn failures_of(swept: Swept<'_>) -> Self {
        let has_failed = |outcome: &Outcome<Measurement>| {
            outcome.as_ref().is_err_and(|fault| fault.status() == Status::Failed)
        };
        let failed = swept.trials.into_iter().filter(|trial| has_failed(&trial.outcome));
        let wrong =
            swept.findings.into_iter().filter(|found| found.kind == FindingKind::WrongOutput);
        Self {
            outcomes: failed.map(|trial| (trial.params, trial.outcome)).collect(),
            findings: wrong.collect(),
        }
    }
}
