//! What the sweep needs of a worker. A run has a supervised process behind it, and a test has a fake card.

use crate::measure::{Evidence, Task};
use crate::result::{Finding, Metric, Point};
use crate::workload::{FormPlan, Outcome};

pub trait Measurer {
    /// Makes this the form that the next tasks are about, and gives the metric that the device allows.
    fn begin(&mut self, plan: &FormPlan<'_>) -> Outcome<Metric>;
    fn perform(&mut self, task: Task) -> Outcome<Evidence>;
    /// Says what the next tasks are for, to the user and in the message of a crash.
    fn announce(&mut self, activity: &str);
    /// Tells of one of a user's `all` tunings, and of what the sweep has found so far.
    fn record_tuning(&mut self, _point: Point, _findings: &[Finding], _all: usize) {}
    /// How many processes of this run have the device open. The sensors list them with any others.
    fn own_processes(&self) -> usize {
        1
    }
}

/// Takes out of a worker's answer the kind of evidence that its task gives.
pub fn unpack<T>(answer: Outcome<Evidence>, kind: fn(Evidence) -> Option<T>) -> Outcome<T> {
    answer.map(|evidence| kind(evidence).expect("a worker answers what it was asked"))
}
