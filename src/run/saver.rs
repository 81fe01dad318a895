//! Saves the result on a thread of its own, since a disk takes as long as a GPU's benchmark does.

use crate::result::{BenchmarkResult, ResultFile, Sink};
use anyhow::Result;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// Rows that are new or have changed, each with its index.
type Changes = Vec<(usize, BenchmarkResult)>;

pub struct Saver {
    changes: Sender<Changes>,
    /// One for each batch of changes, in their order.
    outcomes: Receiver<Result<()>>,
    unanswered: usize,
    thread: JoinHandle<Sink>,
}

impl Saver {
    pub fn start(mut sink: Sink, mut result: ResultFile) -> Self {
        let ((changes, incoming), (answer, outcomes)) = (channel::<Changes>(), channel());
        let thread = std::thread::spawn(move || {
            while let Ok(first) = incoming.recv() {
                // If the disk has fallen behind, one save catches up.
                let batches: Vec<Changes> =
                    std::iter::once(first).chain(incoming.try_iter()).collect();
                let skipped = batches.len() - 1;
                for (index, row) in batches.into_iter().flatten() {
                    match result.benchmarks.get_mut(index) {
                        Some(old) => *old = row,
                        None => result.benchmarks.push(row),
                    }
                }
                let mut outcomes =
                    std::iter::once(sink.save(&result)).chain((0..skipped).map(|_| Ok(())));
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
