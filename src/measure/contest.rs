//! The survey of a launched kernel, whose tunings are many, and of which any may be wrong or crash.

use super::instruments::Effort;
use super::measurement::{Measurement, Trial};
use super::settings::Progress;
use super::trials::{ProblemSweep, Sweep, Tuning};
use crate::result::{Metric, Status};
use crate::workload::Outcome;

impl Sweep<'_> {
    /// A fault that may have damaged the device ends it. The parent then knows which tuning was in
    /// hand, and has a new process go on from there.
    pub fn survey_contest(&mut self, problem: &mut ProblemSweep<'_>, effort: Effort) -> Outcome {
        // No tuning is to blame for a fault of the data or of the reference kernel.
        self.announce("preparing the data and the right outputs");
        if let Err(fault) = self.load(problem)
            && fault.status != Status::Skipped
        {
            return Err(fault);
        }
        for kernel in 0..problem.kernels.len() {
            let plan = problem.kernels[kernel].plan;
            let tuning =
                Tuning { kernel, occupancy: plan.occupancies[0], trial: self.trials.len() };
            let params = plan.params(&tuning.occupancy);
            let earlier = self
                .earlier
                .get(&params)
                .filter(|outcome| effort == Effort::Survey || outcome.is_err());
            let outcome = match earlier {
                Some(outcome) => outcome.clone(),
                None => self.measure_entrant(problem, tuning, effort)?,
            };
            let seconds =
                outcome.as_ref().ok().and_then(|measured| measured.figure(Metric::Seconds));
            problem.fastest_seconds = problem.fastest_seconds.min(seconds.unwrap_or(f64::INFINITY));
            self.trials.push(Trial { params, outcome });
            problem.tunings.push(tuning);
            // Thousands of programs would fill the memory. The few finalists are loaded again.
            if effort == Effort::Survey && problem.kernels[kernel].launchable.take().is_some() {
                let (own, next) = (self.plan.source(plan), problem.kernels.get(kernel + 1));
                if next.is_some_and(|next| self.plan.source(next.plan) != own) {
                    self.instruments.context.loader.forget(&own);
                }
            }
        }
        Ok(())
    }

    /// The inner fault costs only this tuning.
    pub fn measure_entrant(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        tuning: Tuning,
        effort: Effort,
    ) -> Outcome<Outcome<Measurement>> {
        let plan = problem.kernels[tuning.kernel].plan;
        let params = plan.params(&tuning.occupancy);
        (self.report)(Progress::Begins(params.clone()));
        let outcome = match self
            .check_fit(plan, tuning.occupancy)
            .and_then(|()| self.measure(problem, tuning, effort))
        {
            Err(fault) if fault.status != Status::Skipped && !fault.leaves_device_sound => {
                return Err(fault);
            }
            outcome => outcome,
        };
        (self.report)(Progress::Ends(Box::new(Trial { params, outcome: outcome.clone() })));
        Ok(outcome)
    }
}
