//! Saves the result on a thread of its own, since a disk takes as long as a GPU's benchmark does.

use crate::analysis::derive;
use crate::result::{ResultFile, Sink};
use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// It is locked during a save, so a process that locks it and then ends leaves no half-written file.
pub static SAVED: Mutex<Option<Saved>> = Mutex::new(None);

/// While a kernel is being tuned, the result with its latest tunings.
pub static UNSAVED: Mutex<Option<ResultFile>> = Mutex::new(None);

/// Saves the latest tunings, and gives what is on disk. No other save begins while the caller holds that.
pub fn save_before_exit() -> MutexGuard<'static, Option<Saved>> {
    let mut saved = SAVED.lock();
    if let Some((on_disk, latest)) = saved.as_ref().zip(UNSAVED.lock().as_mut()) {
        let sink = Sink::File(on_disk.path.clone());
        derive(latest);
        if sink.save(latest).is_ok() {
            *saved = Saved::of(latest, &sink);
        }
    }
    saved
}

/// What the run in hand has on disk.
pub struct Saved {
    pub path: PathBuf,
    pub device: Option<usize>,
    pub rows: usize,
    pub planned: usize,
    /// Of the benchmark that comes next.
    pub tunings: usize,
}

impl Saved {
    fn of(result: &ResultFile, sink: &Sink) -> Option<Self> {
        let rows = result.planned.iter().filter(|id| result.find(id).is_some()).count();
        Some(Self {
            path: sink.lasting_path()?.to_owned(),
            device: result.device.index,
            rows,
            planned: result.planned.len(),
            tunings: result.unfinished.as_ref().map_or(0, |unfinished| unfinished.points.len()),
        })
    }
}

pub struct Saver {
    results: Sender<ResultFile>,
    outcomes: Receiver<Result<()>>,
    /// Set where saving would take time from a CPU that is being measured.
    waits: bool,
    thread: JoinHandle<Sink>,
}

impl Saver {
    pub fn start(sink: Sink, result: &ResultFile, waits: bool) -> Self {
        *SAVED.lock() = Saved::of(result, &sink);
        let ((results, incoming), (report, outcomes)) = (channel(), channel());
        let thread = std::thread::spawn(move || {
            while let Ok(first) = incoming.recv() {
                // If the disk has fallen behind, one save catches up.
                let mut latest = incoming.try_iter().last().unwrap_or(first);
                derive(&mut latest);
                let mut saved = SAVED.lock();
                let _ =
                    report.send(sink.save(&latest).map(|()| *saved = Saved::of(&latest, &sink)));
            }
            sink
        });
        Self { results, outcomes, waits, thread }
    }

    /// Fails if an earlier save has failed. If the saver waits, that includes this one.
    pub fn save(&self, result: &ResultFile) -> Result<()> {
        self.results.send(result.clone()).expect("the thread runs until `finish`");
        if self.waits { self.outcomes.recv()? } else { self.outcomes.try_iter().collect() }
    }

    /// Waits for the saves that are under way, and gives the sink back for the last.
    pub fn finish(self) -> Sink {
        drop(self.results);
        self.thread.join().expect("saving does not panic")
    }
}
