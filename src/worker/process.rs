//! One running worker, seen from the parent.

use super::drivers::Driver;
use super::{COMMAND, Event, Request};
use crate::measure::without_paths;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};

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
    /// With a `driver`, the worker loads no other.
    pub fn start(request: &Request, driver: Option<&Driver>, is_verbose: bool) -> Result<Self> {
        let output = if is_verbose { None } else { tempfile::tempfile().ok() };
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(
            output
                .as_ref()
                .map(File::try_clone)
                .transpose()?
                .map_or_else(Stdio::inherit, Stdio::from),
        );
        crate::device::prepare_environment(&mut command);
        driver.into_iter().for_each(|driver| driver.single_out(&mut command));
        let line = serde_json::to_string(request)? + "\n";
        let mut child = command.spawn().context("cannot start the worker process")?;
        let (mut input, replies) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        let (sender, events) = channel();
        // The thread keeps `input` open, and the worker ends when that closes.
        std::thread::spawn(move || {
            if input.write_all(line.as_bytes()).is_ok() {
                let lines = BufReader::new(replies).split(b'\n').map_while(Result::ok);
                let mut events = lines.filter_map(|line| serde_json::from_slice(&line).ok());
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
