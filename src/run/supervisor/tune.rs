//! Supervises a launched kernel, whose tunings may take several workers.

use super::{Supervisor, explain, lost, plan_of};
use crate::measure::FormResult;
use crate::process::Loss;
use crate::result::{Status, Timer};
use crate::run::contest::{Contest, Round};
use crate::run::request::Observer;
use crate::worker::Job;
use crate::workload::Fault;
use anyhow::Result;
use std::time::Instant;

impl Supervisor<'_> {
    /// Has one worker after another go through a launched kernel's tunings, until all have been tried.
    pub(super) fn tune(&mut self, job: Job, observer: &mut dyn Observer) -> Result<FormResult> {
        let (mut contest, timeout) =
            (Contest::new(&plan_of(&job, &self.target, &self.settings)), self.request.timeout);
        let result = loop {
            let opened = self.open(observer)?;
            let earlier = contest.begin_round(std::mem::replace(&mut self.is_used, true));
            let waits_for_pool =
                self.target.profile.shares_host_cores || opened.timer == Timer::Wall;
            if waits_for_pool {
                self.builds.wait_until_idle();
            }
            let (pool, deadline) = (&self.builds.pool, Instant::now() + timeout);
            let job_now = Job { earlier, own_processes: 1 + pool.processes(), ..job.clone() };
            let mut round =
                Round { contest: &mut contest, pool, observer, timeout, deadline, waits_for_pool };
            let outcome =
                self.worker.as_mut().expect("it has just been opened").measure(job_now, &mut round);
            if !outcome.as_ref().is_ok_and(|result| result.row.status != Status::Failed) {
                self.stop_worker();
            }
            let reason = match &outcome {
                Ok(result) => result.row.reason.clone().unwrap_or_default(),
                Err(Loss::Crashed(_)) if contest.excuses_crash() => continue,
                Err(loss) => explain(loss, contest.activity(), timeout),
            };
            if !contest.blame(Fault::failed(reason.clone())) {
                break outcome.unwrap_or_else(|_| lost(&job, reason, contest.points()));
            }
        };
        if self.request.runs_of(&job.benchmark) == 1 {
            self.builds.pool.forget(contest.sources());
        }
        Ok(result)
    }
}
