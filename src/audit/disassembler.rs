//! Disassembles binaries in the background, as many at a time as are waiting.

use super::listing::Compiled;
use super::reader::Reader;
use crate::build::Binary;
use crate::device::Source;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

/// The compilers and the measuring process need the host's cores more.
const CORES_PER_THREAD: usize = 4;
const MAX_THREADS: usize = 4;

pub struct Disassembler {
    pub reader: Reader,
    max_threads: usize,
    state: Mutex<DisassemblerState>,
    thread_ended: Condvar,
}

#[derive(Default)]
struct DisassemblerState {
    /// The programs to start on as soon as they are built.
    wanted: HashSet<Arc<Source>>,
    jobs: HashMap<Arc<Source>, Arc<Disassembly>>,
    queue: Vec<Arc<Disassembly>>,
    threads: usize,
}

pub struct Disassembly {
    binary: Arc<Binary>,
    pub outcome: OnceLock<Result<Compiled, String>>,
}

impl Disassembler {
    pub fn new(reader: Reader) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Self {
            reader,
            max_threads: (cores / CORES_PER_THREAD).clamp(1, MAX_THREADS),
            state: Mutex::default(),
            thread_ended: Condvar::new(),
        })
    }

    pub fn want(&self, sources: impl IntoIterator<Item = Arc<Source>>) {
        self.state.lock().wanted.extend(sources);
    }

    /// Starts on a program that has just been built, if it is wanted.
    pub fn offer(self: &Arc<Self>, source: &Arc<Source>, binary: &Arc<Binary>) {
        if self.state.lock().wanted.remove(source) {
            self.start(source, binary);
        }
    }

    /// Gives the disassembly of this very binary, which may be done or under way already.
    pub fn start(self: &Arc<Self>, source: &Arc<Source>, binary: &Arc<Binary>) -> Arc<Disassembly> {
        let mut state = self.state.lock();
        if let Some(job) = state.jobs.get(source).filter(|job| job.binary == *binary) {
            return job.clone();
        }
        let job = Arc::new(Disassembly { binary: binary.clone(), outcome: OnceLock::new() });
        state.jobs.insert(source.clone(), job.clone());
        state.queue.push(job.clone());
        if state.threads < self.max_threads {
            state.threads += 1;
            let own = self.clone();
            std::thread::spawn(move || own.work());
        }
        job
    }

    /// Frees these programs' listings, once nobody else holds them.
    pub fn forget(&self, sources: &[Arc<Source>]) {
        let mut state = self.state.lock();
        for source in sources {
            state.wanted.remove(source);
            state.jobs.remove(source);
        }
    }

    /// Waits until nothing is left to do, and so the host's cores are left alone.
    pub fn wait_until_idle(&self) {
        self.thread_ended.wait_while(&mut self.state.lock(), |state| state.threads > 0);
    }

    fn work(&self) {
        let mut state = self.state.lock();
        while !state.queue.is_empty() {
            let jobs = std::mem::take(&mut state.queue);
            MutexGuard::unlocked(&mut state, || {
                let binaries = Vec::from_iter(jobs.iter().map(|job| &*job.binary));
                for (job, outcome) in jobs.iter().zip(self.reader.disassemble(&binaries)) {
                    job.outcome.get_or_init(|| outcome);
                }
            });
        }
        state.threads -= 1;
        self.thread_ended.notify_all();
    }
}
