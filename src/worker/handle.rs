//! One worker with an open device, as its parent sees it.

use super::messages::{Job, Opened, ROLE, Reply, Request};
use crate::build::Pool;
use crate::device::{Address, child_command};
use crate::measure::{FormResult, Progress, Settings};
use crate::process::{Child, Loss};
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

/// The next reply that is not a request for a binary. Those are answered from the pool.
fn next_reply(
    child: &mut Child<Request, Reply>,
    pool: &Pool,
    deadline: Instant,
    report: &mut dyn FnMut(Progress),
) -> Result<Reply, Loss> {
    loop {
        match child.receive(deadline)? {
            Reply::NeedsBinary(source) => {
                report(Progress::Activity("building".into()));
                child.send(Request::Binary(
                    pool.get(&source, Some(deadline)).ok_or(Loss::TimedOut)?,
                ));
            }
            Reply::Progress(progress) => report(progress),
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
        let failure = match next_reply(&mut child, pool, deadline, &mut drop) {
            Ok(Reply::Opened(Ok(opened))) => return Ok(Self { child, opened }),
            Ok(Reply::Opened(Err(why))) => OpenFailure::Refused(why),
            Ok(_) => unreachable!("a worker answers what it was asked"),
            Err(loss) => OpenFailure::Lost(loss),
        };
        child.stop();
        Err(failure)
    }

    pub fn measure(
        &mut self,
        job: Job,
        pool: &Pool,
        deadline: Instant,
        report: &mut dyn FnMut(Progress),
    ) -> Result<FormResult, Loss> {
        self.child
            .send(Request::Measure(Box::new(Job { own_processes: 1 + pool.processes(), ..job })));
        match next_reply(&mut self.child, pool, deadline, report)? {
            Reply::Measured(result) => Ok(*result),
            _ => unreachable!("a worker answers what it was asked"),
        }
    }

    /// Ends it and waits, so that another worker finds the device free.
    pub fn stop(self) {
        self.child.stop();
    }
}
