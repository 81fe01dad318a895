//! Predicts a batch's time from smaller sizes, so that no launch is ever a long one.

use super::batch::Rehearsal;
use super::findings;
use super::limit::Stopwatch;
use crate::result::{Params, SIZE};
use crate::suite::Parameter;
use crate::workload::Outcome;
use std::collections::BTreeMap;

/// The work, as a power of the size, that any device does within the limit.
const SAFE_WORK: f64 = (1 << 15) as f64;
/// How many of the longest allowed launches one run may last.
const RUN_LIMITS: f64 = 40.0;
const QUICK_RUN_LIMITS: f64 = 8.0;
/// A run that takes this share of a limit predicts well enough to refuse a larger one.
const RELIABLE_SHARE: f64 = 0.25;

pub struct Pilot {
    size: &'static Parameter,
    /// The time grows with this power of the size.
    power: i32,
    stopwatch: Stopwatch,
    run_limit: f64,
    /// The largest size that has run, and its times, by all the other params.
    largest: BTreeMap<Params, (i64, Rehearsal)>,
}

fn split(params: &Params) -> (Params, i64) {
    let mut others = params.clone();
    let size = others.remove(SIZE).unwrap_or(0);
    (others, size)
}

impl Pilot {
    pub fn new(size: &'static Parameter, power: i32, stopwatch: Stopwatch, is_quick: bool) -> Self {
        let run_limit =
            stopwatch.limit_seconds() * if is_quick { QUICK_RUN_LIMITS } else { RUN_LIMITS };
        Self { size, power, stopwatch, run_limit, largest: BTreeMap::new() }
    }

    pub fn learn(&mut self, params: &Params, times: Rehearsal) {
        let (others, size) = split(params);
        if self.largest.get(&others).is_none_or(|(known, _)| *known <= size) {
            self.largest.insert(others, (size, times));
        }
    }

    /// The smaller size to rehearse next, or `None` once that of `params` is known to be safe.
    /// Fails once it is known to be too long.
    pub fn next_size(&self, params: &Params) -> Outcome<Option<i64>> {
        let (others, wanted) = split(params);
        let root = |work: f64| work.powf(1.0 / f64::from(self.power));
        let Some(&(known, times)) = self.largest.get(&others) else {
            return Ok((wanted as f64 > root(SAFE_WORK))
                .then(|| self.size.at_most(root(SAFE_WORK) as i64)));
        };
        let (of_launch, of_run) = (
            times.longest_kernel / self.stopwatch.limit_seconds(),
            times.whole_run / self.run_limit,
        );
        let share = of_launch.max(of_run);
        let affordable = known as f64 * root(1.0 / share);
        if wanted <= known.max(affordable as i64) {
            return Ok(None);
        }
        let next = self.size.at_most((affordable * root(0.5)).min(wanted as f64 / 2.0) as i64);
        if share < RELIABLE_SHARE && next > known {
            return Ok(Some(next));
        }
        if of_launch >= of_run {
            Err(findings::launch_too_long(self.stopwatch.max_launch_ms))
        } else {
            Err(findings::run_too_long(self.run_limit))
        }
    }
}
