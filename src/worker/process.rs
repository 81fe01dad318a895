//! One running worker, seen from the parent.

use super::{COMMAND, Event, Request};
use crate::measure::without_paths;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// How long a worker may take to exit by itself, so that a driver can finish writing its cache.
const GRACE: Duration = Duration::from_millis(500);

pub struct Worker {
    child: Child,
    events: Receiver<Event>,
    /// What the driver printed, unless it went to the terminal.
    output: Option<File>,
}

/// Why no more events will come.
pub enum Loss {
    TimedOut,
    Crashed(String),
}

impl Worker {
    pub fn start(request: &Request, is_verbose: bool) -> Result<Self> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let output = if is_verbose { None } else { tempfile::tempfile().ok() };
        let sink = || -> Result<Stdio> {
            Ok(match &output {
                Some(file) => file.try_clone()?.into(),
                None => std::io::stderr().into(),
            })
        };
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).stdin(OwnedFd::from(theirs)).stdout(sink()?).stderr(sink()?);
        crate::device::prepare_environment(&mut command);
        let child = command.spawn().context("cannot start the worker process")?;
        // The command holds the worker's end of the socket, which would hide the worker's death.
        drop(command);

        let line = serde_json::to_string(request)? + "\n";
        let (sender, events) = channel();
        std::thread::spawn(move || {
            if ours.write_all(line.as_bytes()).is_ok() {
                let lines = BufReader::new(ours).lines().map_while(Result::ok);
                let mut events = lines.map_while(|line| serde_json::from_str(&line).ok());
                let _ = events.try_for_each(|event| sender.send(event));
            }
        });
        Ok(Self { child, events, output })
    }

    pub fn next(&mut self, deadline: Instant) -> Result<Event, Loss> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Loss::TimedOut)?;
        self.events.recv_timeout(left).map_err(|error| match error {
            RecvTimeoutError::Timeout => Loss::TimedOut,
            RecvTimeoutError::Disconnected => Loss::Crashed(self.last_words()),
        })
    }

    /// Lets a worker that has done its work end by itself.
    pub fn finish(&mut self) -> Option<std::process::ExitStatus> {
        let deadline = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.child.try_wait().ok().flatten()
    }

    fn last_words(&mut self) -> String {
        let status = self
            .finish()
            .map_or_else(|| "it stopped answering".into(), |status| status.to_string());
        let mut tail = Vec::new();
        if let Some(file) = &mut self.output {
            let _ = file.seek(SeekFrom::End(-2048)).or_else(|_| file.seek(SeekFrom::Start(0)));
            let _ = file.read_to_end(&mut tail);
        }
        let tail = String::from_utf8_lossy(&tail);
        match tail
            .lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty() && !line.starts_with("note:"))
        {
            Some(line) => format!("{status}; it last printed \"{}\"", without_paths(line)),
            None => status,
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        // A process stuck inside a driver may never be reaped, so this wait is bounded too.
        self.finish();
    }
}
