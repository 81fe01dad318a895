//! Saves the result on a thread of its own, since a disk takes as long as a GPU's benchmark does.

use crate::result::{BenchmarkResult, Energy, ResultFile, Sink};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

pub struct Changes {
    /// Those that are new or have changed, each with its index.
    pub rows: Vec<(usize, BenchmarkResult)>,
    pub energy: Option<Energy>,
}

static SAVED: Mutex<Option<Saved>> = Mutex::new(None);

/// What the run in hand has on disk.
pub struct Saved {
    pub path: PathBuf,
    pub device: Option<usize>,
    pub rows: usize,
    pub planned: usize,
}

/// Nothing is saved while this is held, so a process that ends meanwhile leaves no half-written file.
pub fn saved() -> MutexGuard<'static, Option<Saved>> {
    SAVED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Saver {
    changes: Sender<Changes>,
    /// One for each batch of changes, in their order.
    outcomes: Receiver<Result<()>>,
    unanswered: usize,
    thread: JoinHandle<Sink>,
}

impl Saver {
    pub fn start(mut sink: Sink, mut result: ResultFile) -> Self {
        let path = sink.lasting_path().map(Path::to_owned);
        let describe = move |result: &ResultFile| {
            let rows = result.planned.iter().filter(|id| result.find(id).is_some()).count();
            path.clone().map(|path| Saved {
                path,
                device: result.device.index,
                rows,
                planned: result.planned.len(),
            })
        };
        *saved() = describe(&result);
        let ((changes, incoming), (answer, outcomes)) = (channel::<Changes>(), channel());
        let thread = std::thread::spawn(move || {
            while let Ok(first) = incoming.recv() {
                // If the disk has fallen behind, one save catches up.
                let batches: Vec<Changes> =
                    std::iter::once(first).chain(incoming.try_iter()).collect();
                let skipped = batches.len() - 1;
                result.energy.clone_from(&batches[skipped].energy);
                for (index, row) in batches.into_iter().flat_map(|batch| batch.rows) {
                    match result.benchmarks.get_mut(index) {
                        Some(old) => *old = row,
                        None => result.benchmarks.push(row),
                    }
                }
                let mut on_disk = saved();
                let outcome = sink.save(&result).inspect(|()| *on_disk = describe(&result));
                drop(on_disk);
                let mut outcomes = std::iter::once(outcome).chain((0..skipped).map(|_| Ok(())));
                let _ = outcomes.try_for_each(|outcome| answer.send(outcome));
            }
            sink
        });
        Self { changes, outcomes, unanswered: 0, thread }
    }

    /// Fails if an earlier save has failed. If it `waits`, that includes this one.
    pub fn save(&mut self, changes: Changes, waits: bool) -> Result<()> {
        self.changes.send(changes).expect("the thread runs until `finish`");
        self.unanswered += 1;
        while self.unanswered > 0 {
            let outcome =
                if waits { self.outcomes.recv().ok() } else { self.outcomes.try_recv().ok() };
            let Some(outcome) = outcome else { break };
            self.unanswered -= 1;
            outcome?;
        }
        Ok(())
    }

    /// Waits for the saves that are under way, and gives the sink back for the last.
    pub fn finish(self) -> Sink {
        drop(self.changes);
        self.thread.join().expect("saving does not panic")
    }
}
