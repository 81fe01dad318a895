//! The worker's side. Its standard input is a socket to the parent, used in both directions.

use super::{Event, Request};
use crate::device::discover;
use crate::measure::Session;
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

pub fn serve() -> Result<()> {
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let mut reader = BufReader::new(socket.try_clone()?);
    let mut line = String::new();
    reader.read_line(&mut line).context("only gpubench itself can start a worker")?;
    let request: Request = serde_json::from_str(&line)?;
    // The parent sends nothing more, so this read ends when the parent does. A driver's exit
    // handlers could wait for a kernel that never ends, so they are not run.
    std::thread::spawn(move || {
        let _ = reader.read(&mut [0]);
        std::process::abort();
    });
    let send = |event: Event| {
        let line = serde_json::to_string(&event).expect("an event is plain data") + "\n";
        // A failed write means that the parent is gone, which the thread above deals with.
        let _ = (&socket).write_all(line.as_bytes());
    };

    let (found, warnings) = discover();
    let Request::Measure { device, options, benchmarks } = request else {
        send(Event::Devices {
            devices: found.into_iter().map(|found| found.reported).collect(),
            warnings,
        });
        return Ok(());
    };
    let found = found.get(device).ok_or_else(|| "it is no longer listed".to_owned());
    match found.and_then(|found| Session::open(found, &options)) {
        Err(reason) => send(Event::CannotOpen(reason)),
        Ok(mut session) => {
            send(Event::Opened);
            for first in 0..benchmarks.len() {
                let measured = session
                    .measure(&benchmarks[first..], &|progress| send(Event::Progress(progress)));
                send(Event::Finished(Box::new(measured)));
            }
            // Releasing a large context takes a driver longer than ending the process does.
            std::mem::forget(session);
        }
    }
    Ok(())
}
