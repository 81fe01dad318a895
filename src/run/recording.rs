//! Saves a kernel's tunings as they are measured, since thousands of them may take hours.

use super::measurer::Measurer;
use super::saver::{Saver, UNSAVED};
use super::supervisor::Supervisor;
use crate::measure::{Evidence, Task};
use crate::result::{Finding, Metric, Params, Point};
use crate::workload::{FormPlan, Outcome};
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A file grows with its tunings, so each this many of them put its saves one more interval apart.
const SAVING_INTERVAL: Duration = Duration::from_secs(1);
const TUNINGS_PER_INTERVAL: usize = 1000;

/// It adds each tuning to `UNSAVED`, if that holds a result.
pub struct Recording<'r, 'a> {
    supervisor: &'r mut Supervisor<'a>,
    saver: &'r Saver,
    last_save: Instant,
    /// The index of each tuning among those in `UNSAVED`.
    places: HashMap<Params, usize>,
}

impl<'r, 'a> Recording<'r, 'a> {
    pub fn new(supervisor: &'r mut Supervisor<'a>, saver: &'r Saver, so_far: &[Point]) -> Self {
        let places = so_far.iter().map(|point| point.params.clone()).zip(0..).collect();
        Self { supervisor, saver, last_save: Instant::now(), places }
    }
}

impl Measurer for Recording<'_, '_> {
    fn begin(&mut self, plan: &FormPlan<'_>) -> Outcome<Metric> {
        self.supervisor.begin(plan)
    }

    fn perform(&mut self, task: Task) -> Outcome<Evidence> {
        self.supervisor.perform(task)
    }

    fn announce(&mut self, activity: &str) {
        self.supervisor.announce(activity);
    }

    fn own_processes(&self) -> usize {
        self.supervisor.own_processes()
    }

    fn record_tuning(&mut self, point: Point, findings: &[Finding], all: usize) {
        let mut unsaved = UNSAVED.lock();
        let Some(unfinished) = unsaved.as_mut().and_then(|result| result.unfinished.as_mut())
        else {
            return;
        };
        let place = *self.places.entry(point.params.clone()).or_insert(unfinished.points.len());
        match unfinished.points.get_mut(place) {
            Some(earlier) => *earlier = point,
            None => unfinished.points.push(point),
        }
        unfinished.findings = findings.to_vec();
        let done = unfinished.points.len();
        let interval = SAVING_INTERVAL * (1 + done / TUNINGS_PER_INTERVAL) as u32;
        let due = if self.last_save.elapsed() >= interval { unsaved.clone() } else { None };
        drop(unsaved);
        if let Some(result) = due {
            // If the disk is still at fault when the row has ended, the run ends there.
            let _ = self.saver.save(&result);
            self.last_save = Instant::now();
        }
        self.supervisor.observer.tuned(done, all);
    }
}
