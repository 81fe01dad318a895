//! One worker with an open device, as its parent sees it.

use super::messages::{Job, Opened, ROLE, Reply, Request};
use crate::build::{Built, Pool};
use crate::device::{Address, Source, child_command};
use crate::measure::{FormResult, Held, Hold, Progress, Settings};
use crate::process::{Child, Loss};
use crate::result::{Energy, Params};
use crate::suite::Benchmark;
use crate::workload::Outcome;
use std::sync::Arc;
use std::time::Instant;

pub struct Worker {
    child: Child<Request, Reply>,
    pub opened: Opened,
}

pub enum OpenFailure {
    /// With the worker's own reason.
    Refused(String),
    Lost(Loss),
}

/// Serves a worker while it works, and says how long it may take.
pub trait Attendant {
    fn deadline(&self) -> Instant;
    /// `None` once the deadline has passed.
    fn binary(&mut self, source: &Arc<Source>) -> Option<Built>;
    fn report(&mut self, progress: Progress);
}

/// Has one deadline for all, builds included.
pub struct UntilDeadline<'a> {
    pub pool: &'a Pool,
    pub deadline: Instant,
    pub report: &'a mut dyn FnMut(Progress),
}

impl Attendant for UntilDeadline<'_> {
    fn deadline(&self) -> Instant {
        self.deadline
    }

    fn binary(&mut self, source: &Arc<Source>) -> Option<Built> {
        self.report(Progress::Activity("building".into()));
        self.pool.get(source, Some(self.deadline))
    }

    fn report(&mut self, progress: Progress) {
        (self.report)(progress);
    }
}

/// The next reply that is not for the attendant.
fn next_reply(
    child: &mut Child<Request, Reply>,
    attendant: &mut dyn Attendant,
) -> Result<Reply, Loss> {
    loop {
        match child.receive(attendant.deadline())? {
            Reply::NeedsBinary(source) => {
                child.send(Request::Binary(attendant.binary(&source).ok_or(Loss::TimedOut)?))
            }
            Reply::Progress(progress) => attendant.report(progress),
            other => return Ok(other),
        }
    }
}

impl Worker {
    /// Without `uses_pool`, the worker builds its own programs.
    pub fn open(
        address: &Address,
        settings: &Settings,
        pool: &Pool,
        uses_pool: bool,
        deadline: Instant,
        is_verbose: bool,
    ) -> Result<Self, OpenFailure> {
        let command = child_command(ROLE, address.driver.as_ref()).map_err(Into::into);
        let mut child = command
            .and_then(|command| Child::start(command, is_verbose))
            .map_err(|error| OpenFailure::Refused(format!("{error:#}")))?;
        child.send(Request::Open { index: address.index, settings: settings.clone(), uses_pool });
        let failure = match next_reply(
            &mut child,
            &mut UntilDeadline { pool, deadline, report: &mut drop },
        ) {
            Ok(Reply::Opened(Ok(opened))) => return Ok(Self { child, opened }),
            Ok(Reply::Opened(Err(why))) => OpenFailure::Refused(why),
            Ok(_) => unreachable!("a worker answers what it was asked"),
            Err(loss) => OpenFailure::Lost(loss),
        };
        child.stop();
        Err(failure)
    }

    pub fn measure(&mut self, job: Job, attendant: &mut dyn Attendant) -> Result<FormResult, Loss> {
        self.child.send(Request::Measure(Box::new(job)));
        match next_reply(&mut self.child, attendant)? {
            Reply::Measured(result) => Ok(*result),
            _ => unreachable!("a worker answers what it was asked"),
        }
    }

    pub fn has_power_sensor(&mut self, attendant: &mut dyn Attendant) -> Result<bool, Loss> {
        self.child.send(Request::HasPowerSensor);
        Ok(matches!(next_reply(&mut self.child, attendant)?, Reply::HasPowerSensor(true)))
    }

    pub fn idle_power(&mut self, attendant: &mut dyn Attendant) -> Result<Outcome<Energy>, Loss> {
        self.child.send(Request::IdlePower);
        match next_reply(&mut self.child, attendant)? {
            Reply::IdlePower(energy) => Ok(energy),
            _ => unreachable!("a worker answers what it was asked"),
        }
    }

    pub fn hold(
        &mut self,
        benchmark: &Benchmark,
        form: usize,
        peak: &Params,
        hold: Hold,
        attendant: &mut dyn Attendant,
    ) -> Result<Held, Loss> {
        self.child.send(Request::Hold {
            benchmark: Box::new(benchmark.clone()),
            form,
            peak: peak.clone(),
            hold,
        });
        match next_reply(&mut self.child, attendant)? {
            Reply::Held(held) => Ok(*held),
            _ => unreachable!("a worker answers what it was asked"),
        }
    }

    /// Ends it and waits, so that another worker finds the device free.
    pub fn stop(self) {
        self.child.stop();
    }
}
