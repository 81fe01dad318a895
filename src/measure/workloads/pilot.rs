//! Predicts a batch's time from smaller sizes, so that no launch is ever a long one.

use super::{Tuning, WorkloadSweeper};
use crate::measure::Fault;
use crate::result::Params;
use crate::workload::{Parameter, SIZE};

/// The work, as a power of the size, that any device does within the limit.
const SAFE_WORK: f64 = (1 << 15) as f64;
/// How many of the longest allowed launches one run may last.
const RUN_LIMITS: f64 = 40.0;
const QUICK_RUN_LIMITS: f64 = 8.0;
/// A run that takes this share of a limit predicts well enough to refuse a larger one.
const TELLING_SHARE: f64 = 0.25;

/// The times at the largest size that has run.
#[derive(Clone, Copy)]
pub struct Known {
    size: i64,
    longest: f64,
    whole: f64,
}

fn split(params: &Params) -> (Params, i64) {
    let mut others = params.clone();
    let size = others.remove(SIZE).unwrap_or(0);
    (others, size)
}

impl WorkloadSweeper<'_> {
    pub(super) fn learn(&mut self, params: &Params, longest: f64, whole: f64) {
        let (others, size) = split(params);
        if self.known.get(&others).is_none_or(|known| known.size <= size) {
            self.known.insert(others, Known { size, longest, whole });
        }
    }

    /// Runs smaller sizes until the wanted one is known to be short enough, or too long.
    pub(super) fn approach(
        &mut self,
        problem: &Params,
        tuning: &Tuning<'_>,
        parameter: &Parameter,
        power: i32,
    ) -> Result<(), Fault> {
        let (others, wanted) = split(&tuning.params);
        let root = |work: f64| work.powf(1.0 / f64::from(power));
        let launch_limit = self.launch_limit.seconds();
        let run_limit = launch_limit * if self.is_quick { QUICK_RUN_LIMITS } else { RUN_LIMITS };
        loop {
            let next = match self.known.get(&others) {
                None if wanted as f64 <= root(SAFE_WORK) => return Ok(()),
                None => parameter.at_most(root(SAFE_WORK) as i64),
                Some(known) => {
                    let shares = [known.longest / launch_limit, known.whole / run_limit];
                    let share = shares[0].max(shares[1]);
                    let affordable = known.size as f64 * root(1.0 / share);
                    if wanted <= known.size.max(affordable as i64) {
                        return Ok(());
                    }
                    let next =
                        parameter.at_most((affordable * root(0.5)).min(wanted as f64 / 2.0) as i64);
                    if share >= TELLING_SHARE || next <= known.size {
                        return Err(Fault::skipped(match shares[0] >= shares[1] {
                            true => self.launch_limit.refusal(),
                            false => format!(
                                "a run would take over {run_limit:.1} s; --max-launch-ms raises that too"
                            ),
                        }));
                    }
                    next
                }
            };
            let sized = |params: &Params| {
                params.clone().into_iter().chain([(SIZE.to_owned(), next)]).collect()
            };
            let (problem, pilot): (Params, _) =
                (sized(problem), Tuning { params: sized(&tuning.params), ..*tuning });
            let loaded = self.load(&problem, 1)?;
            self.try_batch(&loaded, &pilot)?;
        }
    }
}
