//! One worker with an open device, as its parent sees it.

use super::messages::{Opened, ROLE, Reply, Request};
use crate::build::Built;
use crate::device::{Address, Source, child_command};
use crate::measure::{Evidence, Settings, Task};
use crate::process::{Child, ChildFailure};
use crate::result::Soak;
use crate::workload::Outcome;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Worker {
    child: Child<Request, Reply>,
    pub opened: Opened,
    /// Whether it has had to compile a program itself, although it uses the pool.
    pub has_compiled: bool,
}

pub enum OpenFailure {
    /// With the worker's own reason.
    Refused(String),
    Lost(ChildFailure),
}

/// What the parent does for a worker while it waits for its reply.
pub struct Callbacks<'a> {
    /// The pool keeps each build's deadline itself.
    pub binary: &'a mut dyn FnMut(&Arc<Source>) -> Built,
    pub on_soak: &'a mut dyn FnMut(Soak),
}

/// The worker gets `timeout` anew after each callback, so that a soak may last and a hang may not.
fn next_reply(
    child: &mut Child<Request, Reply>,
    timeout: Duration,
    callbacks: &mut Callbacks<'_>,
) -> Result<Reply, ChildFailure> {
    loop {
        match child.receive(Instant::now() + timeout)? {
            Reply::NeedsBinary(source) => child.send(Request::Binary((callbacks.binary)(&source))),
            Reply::Soaking(so_far) => (callbacks.on_soak)(so_far),
            other => return Ok(other),
        }
    }
}

impl Worker {
    /// Without `uses_pool`, the worker builds its own programs.
    pub fn open(
        address: &Address,
        settings: &Settings,
        uses_pool: bool,
        timeout: Duration,
        is_verbose: bool,
        mut callbacks: Callbacks<'_>,
    ) -> Result<Self, OpenFailure> {
        let command = child_command(ROLE, address.driver.as_ref()).map_err(Into::into);
        let mut child = command
            .and_then(|command| Child::start(command, is_verbose))
            .map_err(|error| OpenFailure::Refused(format!("{error:#}")))?;
        child.send(Request::Open { index: address.index, settings: settings.clone(), uses_pool });
        let failure = match next_reply(&mut child, timeout, &mut callbacks) {
            Ok(Reply::Opened(Ok(opened))) => {
                return Ok(Self { child, opened, has_compiled: false });
            }
            Ok(Reply::Opened(Err(why))) => OpenFailure::Refused(why),
            Ok(_) => unreachable!("a worker answers what it was asked"),
            Err(loss) => OpenFailure::Lost(loss),
        };
        child.stop();
        Err(failure)
    }

    pub fn perform(
        &mut self,
        task: Task,
        timeout: Duration,
        callbacks: &mut Callbacks<'_>,
    ) -> Result<Outcome<Evidence>, ChildFailure> {
        self.child.send(Request::Task(task));
        loop {
            match next_reply(&mut self.child, timeout, callbacks)? {
                Reply::HasCompiled => self.has_compiled = true,
                Reply::Evidence(evidence) => return Ok(evidence),
                _ => unreachable!("a worker answers what it was asked"),
            }
        }
    }

    /// Ends it and waits, so that another worker finds the device free.
    pub fn stop(self) {
        self.child.stop();
    }
}
