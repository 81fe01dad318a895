//! Adds to an expression's row its error, and how its results differ from the first expression's.

use super::Runner;
use crate::measure::{Evidence, Task, findings};
use crate::result::{BenchmarkResult, FindingKind};
use crate::run::expressions::SampleResults;
use crate::run::measurer::{Measurer, unpack};
use crate::suite::Method;
use crate::workload::{ExpressionResults, FormPlan};

impl Runner<'_> {
    /// Does nothing unless the row is that of a linked expression, and has a peak.
    pub(super) fn evaluate_expression(&mut self, plan: &FormPlan<'_>, row: &mut BenchmarkResult) {
        let step = plan.form.step().filter(|step| step.method() == Some(Method::Linked));
        let (Some(step), Some(peak)) = (step, &row.peak) else { return };
        self.supervisor.announce("measuring its error");
        let answer = self.supervisor.perform(Task::Evaluate(peak.params.clone()));
        let ExpressionResults { sample, accuracy } = match unpack(answer, Evidence::try_as_results)
        {
            Ok(results) => results,
            Err(fault) if fault.kind == FindingKind::WrongOutput => {
                return row.add_findings([fault.into()]);
            }
            Err(fault) => {
                return row.add_findings([findings::left_out("its error", &fault.message)]);
            }
        };
        let driver = self.result.device.driver_name().unwrap_or_default();
        row.add_findings(
            accuracy.as_ref().and_then(|accuracy| findings::over_bound(accuracy, &driver)),
        );
        row.accuracy = accuracy;
        let own = SampleResults { step: step.clone(), results: sample };
        match &self.first_results {
            Some(first) => row.add_findings([own.compared_with(first)]),
            None if self.request.compares_expressions => self.first_results = Some(own),
            None => {}
        }
    }
}
