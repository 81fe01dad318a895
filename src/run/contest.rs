//! The parent's side of tuning a launched kernel. It keeps the pool a window ahead, gives each tuning
//! its own deadline, and remembers the tunings that are done, so that a lost worker costs only one.

use super::request::Observer;
use crate::build::{Built, Pool};
use crate::device::Source;
use crate::measure::{Progress, Trial};
use crate::result::{Metric, Params, Point};
use crate::worker::Attendant;
use crate::workload::{Fault, FormPlan};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Programs that are built ahead of their turn.
pub const WINDOW: usize = 32;
/// Binaries stay for this many programs after their turn, so that few finalists are built again.
const KEPT: usize = 512;

pub struct Contest {
    /// In the order of their first use.
    sources: Vec<Arc<Source>>,
    positions: HashMap<Arc<Source>, usize>,
    /// The pool has been given this many of them.
    submitted: usize,
    tunings: usize,
    done: BTreeMap<Params, Trial>,
    in_hand: Option<Params>,
    /// Whether the present worker had ended any tuning before the one in hand.
    has_run_others: bool,
    excused: BTreeSet<Option<Params>>,
    activity: String,
    started: Instant,
}

/// A contest while one worker measures it.
pub struct Round<'a> {
    pub contest: &'a mut Contest,
    pub pool: &'a Pool,
    pub observer: &'a mut dyn Observer,
    pub timeout: Duration,
    pub deadline: Instant,
    /// Set where builds would slow the kernel or its timer.
    pub waits_for_pool: bool,
}

impl Contest {
    pub fn new(plan: &FormPlan<'_>) -> Self {
        let sources = plan.sources_in_sweep_order();
        Self {
            positions: sources.iter().cloned().zip(0..).collect(),
            sources,
            submitted: 0,
            tunings: plan.kernels.iter().map(|kernel| kernel.occupancies.len()).sum(),
            done: BTreeMap::new(),
            in_hand: None,
            has_run_others: false,
            excused: BTreeSet::new(),
            activity: String::new(),
            started: Instant::now(),
        }
    }

    /// What the next worker need not measure. `is_used` says whether it has launched other kernels.
    pub fn begin_round(&mut self, is_used: bool) -> Vec<Trial> {
        (self.in_hand, self.has_run_others) = (None, is_used);
        self.done.values().cloned().collect()
    }

    pub fn activity(&self) -> &str {
        if self.in_hand.is_some() { "" } else { &self.activity }
    }

    /// Whether a crash is put down to an earlier kernel, which may have damaged the process. That is
    /// allowed once for each tuning, and once outside them.
    pub fn excuses_crash(&mut self) -> bool {
        self.has_run_others && self.excused.insert(self.in_hand.clone())
    }

    /// Gives the fault to the tuning in hand. False if there is none.
    pub fn blame(&mut self, fault: Fault) -> bool {
        let Some(params) = self.in_hand.take() else { return false };
        self.done.insert(params.clone(), Trial { params, outcome: Err(fault) });
        true
    }

    pub fn points(&self) -> Vec<Point> {
        self.done.values().map(|trial| trial.to_point(Metric::Seconds)).collect()
    }

    pub fn sources(&self) -> &[Arc<Source>] {
        &self.sources
    }
}

impl Attendant for Round<'_> {
    fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The pool holds each build to the timeout, so the tuning's own time begins after it.
    fn binary(&mut self, source: &Arc<Source>) -> Option<Built> {
        let Contest { sources, positions, submitted, .. } = &mut *self.contest;
        let is_due = |position: &usize| !self.waits_for_pool || position >= submitted;
        if let Some(position) = positions.get(source).copied().filter(is_due) {
            let end = sources.len().min(position + WINDOW).max(*submitted);
            self.pool.forget(&sources[submitted.saturating_sub(KEPT)..end.saturating_sub(KEPT)]);
            self.pool.submit(sources[position.max(*submitted)..end].iter().cloned());
            *submitted = end;
        }
        let built = self.pool.get(source, None);
        if self.waits_for_pool {
            self.pool.wait_until_idle()
        } else {
            self.pool.wait_until_open()
        }
        self.deadline = Instant::now() + self.timeout;
        built
    }

    fn report(&mut self, progress: Progress) {
        let contest = &mut *self.contest;
        self.deadline = Instant::now() + self.timeout;
        match progress {
            Progress::Begins(params) => contest.in_hand = Some(params),
            Progress::Ends(trial) => {
                (contest.in_hand, contest.has_run_others) = (None, true);
                if contest.done.insert(trial.params.clone(), *trial).is_none() {
                    let done = contest.done.len();
                    let left = contest
                        .started
                        .elapsed()
                        .mul_f64(contest.tunings.saturating_sub(done) as f64 / done as f64);
                    self.observer.tuned(done, contest.tunings, left);
                }
            }
            Progress::Activity(text) if contest.in_hand.is_none() => {
                self.observer.activity(&text);
                contest.activity = text;
            }
            Progress::Activity(_) | Progress::Point(_) | Progress::Soak(_) => {}
        }
    }
}
