//! The worker's side. It reads its request from standard input, and writes events to standard output.

use super::{Binary, Event, Request};
use crate::device::{Queue, discover, exit_at_once, take_stdout};
use crate::kernel::ProgramText;
use crate::measure::Session;
use crate::suite::Benchmark;
use anyhow::{Context, Result};
use std::io::{Read, Write};

pub fn serve() -> ! {
    // `ocl` panics on an error code that it does not know, and again when it then drops a handle.
    std::panic::set_hook(Box::new(|panic| {
        let payload = panic.payload();
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        say!("{}", message.unwrap_or("a panic").split_whitespace().collect::<Vec<_>>().join(" "));
        exit_at_once(101)
    }));
    let served = serve_one().inspect_err(|error| say!("error: {error:#}"));
    std::process::exit(if served.is_ok() { 0 } else { 2 })
}

fn serve_one() -> Result<()> {
    let (events, mut line) = (take_stdout()?, String::new());
    std::io::stdin().read_line(&mut line)?;
    let request: Request =
        serde_json::from_str(&line).context("only gpubench itself can start a worker")?;
    // The parent sends nothing more, so this read ends when the parent does.
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        exit_at_once(1);
    });
    let send = |event: Event| {
        let line =
            format!("\n{}\n", serde_json::to_string(&event).expect("an event is plain data"));
        // A failed write means that the parent is gone, which the thread above deals with.
        let _ = (&events).write_all(line.as_bytes());
    };

    let (found, warnings) = discover();
    let listed =
        |device: usize| found.get(device).ok_or_else(|| "it is no longer listed".to_owned());
    let served = match request {
        Request::ListDevices => {
            let devices = found.iter().map(|found| found.reported.clone()).collect();
            send(Event::Devices { devices, warnings });
            Ok(())
        }
        Request::Build { device, programs, saves_listings } => {
            let queue = listed(device)
                .and_then(|found| Queue::open(found).map_err(|error| error.to_string()));
            queue.map(|queue| {
                programs
                    .into_iter()
                    .for_each(|text| send(Event::Built(build(&queue, text, saves_listings))))
            })
        }
        Request::Measure { device, options, benchmarks } => listed(device)
            .and_then(|found| Session::open(found, &options))
            .map(|session| measure(session, &benchmarks, &send)),
    };
    served.unwrap_or_else(|reason| send(Event::CannotOpen(reason)));
    Ok(())
}

fn measure(mut session: Session, benchmarks: &[Benchmark], send: &dyn Fn(Event)) {
    send(Event::Opened);
    for first in 0..benchmarks.len() {
        let measured =
            session.measure(&benchmarks[first..], &|progress| send(Event::Progress(progress)));
        send(Event::Finished(Box::new(measured)));
    }
    // Releasing a large context takes a driver longer than ending the process does.
    std::mem::forget(session);
}

fn build(queue: &Queue, text: ProgramText, saves_listings: bool) -> Result<Binary, String> {
    let folder = tempfile::tempdir().ok().filter(|_| saves_listings);
    let saving = |folder: &tempfile::TempDir| {
        let options = format!("{} -save-temps={}/k", text.options, folder.path().display());
        queue.build(&ProgramText { options, ..text.clone() }).ok()
    };
    // Mesa refuses the option.
    let program = folder.as_ref().and_then(saving).map_or_else(|| queue.build(&text), Ok)?;
    let files =
        folder.iter().flat_map(|folder| std::fs::read_dir(folder.path())).flatten().flatten();
    let saved = files
        .map(|file| (file.file_name().to_string_lossy().into_owned(), file.path()))
        .filter(|(name, _)| name.ends_with(".isa") || name.ends_with(".s"))
        .filter_map(|(name, path)| Some((name, std::fs::read_to_string(path).ok()?)));
    Ok(Binary { bytes: program.binary().unwrap_or_default(), saved: saved.collect() })
}
