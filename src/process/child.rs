//! A copy of this program, as its parent sees it.

use super::message;
use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared_child::SharedChild;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

/// A process that is stuck inside a driver may never end, even when it is killed.
const EXIT_LIMIT: Duration = Duration::from_secs(2);

/// Dropping it kills the process, and does not wait for its end.
pub struct Child<Request, Reply> {
    process: Arc<SharedChild>,
    requests: Sender<Request>,
    replies: Receiver<Result<Reply, rmp_serde::decode::Error>>,
    /// What it printed, unless that went to the terminal.
    log: Option<File>,
}

/// Why no reply came.
#[derive(Clone, Debug)]
pub enum ChildFailure {
    TimedOut,
    /// With its exit status and the last line that it printed.
    Crashed(String),
}

/// Lets another thread end a child.
pub struct Killer(Arc<SharedChild>);

impl PartialEq for Killer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Killer {
    pub fn kill(&self) {
        // It may have ended already.
        let _ = self.0.kill();
    }
}

impl<Request, Reply> Child<Request, Reply>
where
    Request: Serialize + Send + 'static,
    Reply: DeserializeOwned + Send + 'static,
{
    /// Unless `is_verbose`, what the child prints is kept only to explain a crash.
    pub fn start(mut command: Command, is_verbose: bool) -> Result<Self> {
        let log = if is_verbose { None } else { tempfile::tempfile().ok() };
        let stderr = log.as_ref().map(File::try_clone).transpose()?;
        // Ctrl-C is for the parent alone, which would take a child's end for a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(stderr.map_or_else(Stdio::inherit, Stdio::from));
        let process =
            Arc::new(SharedChild::spawn(&mut command).context("cannot start a worker process")?);
        let (mut input, output) =
            process.take_stdin().zip(process.take_stdout()).expect("both are piped");

        // Each pipe has a thread, since a child that hangs could block either for ever.
        let (requests, outgoing) = channel::<Request>();
        std::thread::spawn(move || {
            outgoing.iter().try_for_each(|request| message::write(&mut input, &request))
        });
        let (incoming, replies) = channel();
        let reaped = process.clone();
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let _ = std::iter::from_fn(|| message::read(&mut output))
                .try_for_each(|reply| incoming.send(reply));
            drop(incoming);
            let _ = reaped.wait();
        });
        Ok(Self { process, requests, replies, log })
    }

    pub fn send(&self, request: Request) {
        // If the child has gone, `receive` says so.
        let _ = self.requests.send(request);
    }

    pub fn receive(&mut self, deadline: Instant) -> Result<Reply, ChildFailure> {
        // A test's child says that it hangs by a file. Its deadline then passes at once, and never before.
        #[cfg(feature = "fake-device")]
        while std::env::var_os("GPUBENCH_TIMEOUT_ON_CUE").is_some() {
            match self.receive_until(Instant::now() + Duration::from_millis(20)) {
                Err(ChildFailure::TimedOut)
                    if !std::path::Path::new(&format!("hangs-{}", self.process.id())).exists() => {}
                ended => return ended,
            }
        }
        self.receive_until(deadline)
    }

    fn receive_until(&mut self, deadline: Instant) -> Result<Reply, ChildFailure> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(ChildFailure::TimedOut)?;
        match self.replies.recv_timeout(left) {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(error)) => {
                Err(ChildFailure::Crashed(format!("its reply could not be read: {error}")))
            }
            Err(RecvTimeoutError::Timeout) => Err(ChildFailure::TimedOut),
            Err(RecvTimeoutError::Disconnected) => {
                Err(ChildFailure::Crashed(self.describe_crash()))
            }
        }
    }

    /// What it has printed since the last call. It must be idle.
    pub fn take_printed(&mut self) -> String {
        let mut bytes = Vec::new();
        if let Some(file) = &mut self.log {
            let _ = file.rewind().and_then(|()| file.read_to_end(&mut bytes));
            let _ = file.set_len(0).and_then(|()| file.rewind());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn killer(&self) -> Killer {
        Killer(self.process.clone())
    }

    /// Kills it and waits, so that the driver has freed what it held.
    pub fn stop(self) {
        self.killer().kill();
        let _ = self.process.wait_timeout(EXIT_LIMIT);
    }

    fn describe_crash(&mut self) -> String {
        let status = self.process.wait_timeout(EXIT_LIMIT).ok().flatten();
        let status =
            status.map_or_else(|| "it stopped answering".into(), |status| status.to_string());
        let mut tail = Vec::new();
        if let Some(file) = &mut self.log {
            let _ = file.seek(SeekFrom::End(-2048)).or_else(|_| file.seek(SeekFrom::Start(0)));
            let _ = file.read_to_end(&mut tail);
        }
        let tail = String::from_utf8_lossy(&tail);
        match tail
            .lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty() && !line.starts_with("note:"))
        {
            Some(line) => format!("{status}; it last printed \"{line}\""),
            None => status,
        }
    }
}

impl<Request, Reply> Drop for Child<Request, Reply> {
    fn drop(&mut self) {
        let _ = self.process.kill();
    }
}
