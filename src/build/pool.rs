//! Builds each program once, in several processes at a time. Threads would not do, since NVIDIA's
//! compiler takes a lock, and since a compiler that crashes or hangs must cost only its own program.

use super::binary::{Binary, BuildError, Built};
use super::compiler::{CompilerReply, CompilerRequest, ROLE};
use super::{cubin, listings};
use crate::device::{Address, Source, child_command, without_paths};
use crate::hardware::{Dialect, Mesa, Reported, Target};
use crate::process::{Child, ChildFailure, Killer, ScratchFolder, scratch_folder};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A driver opens a device for one process at a time, so more would only delay the start.
const MAX_PROCESSES: usize = 8;
/// A process holds a context on the device, which takes under a tenth of this on a small card.
const DEVICE_BYTES_PER_PROCESS: u64 = 1 << 30;

type CompilerProcess = Child<CompilerRequest, CompilerReply>;
type OnBuilt = Box<dyn Fn(&Arc<Source>, &Arc<Binary>) + Send + Sync>;

pub struct PoolSettings {
    pub address: Address,
    pub is_nvidia: bool,
    /// Set on AMD's chips, for which Mesa can print its machine code.
    pub printing_driver: Option<Mesa>,
    pub max_processes: usize,
    pub opening_limit: Duration,
    pub build_limit: Duration,
    /// Asks AMD's compiler for its listings.
    pub saves_listings: bool,
    pub is_verbose: bool,
    /// Is given each new binary before anyone can see that its build has ended. It must not wait.
    pub on_built: Option<OnBuilt>,
}

impl PoolSettings {
    /// One limit serves for opening the device and for each build.
    pub fn new(address: &Address, reported: &Reported, limit: Duration, is_verbose: bool) -> Self {
        let target = Target::new(reported, None);
        Self {
            printing_driver: if target.core.dialect == Some(Dialect::Amdgcn) {
                target.mesa
            } else {
                None
            },
            address: address.clone(),
            is_nvidia: reported.nv_compute_capability.is_some(),
            max_processes: Self::processes_for(reported),
            opening_limit: limit,
            build_limit: limit,
            saves_listings: false,
            is_verbose,
            on_built: None,
        }
    }

    /// As many processes as the host's cores and the device's memory have room for.
    fn processes_for(reported: &Reported) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if Target::new(reported, None).profile.shares_host_cores {
            return cores.min(MAX_PROCESSES);
        }
        let by_memory = reported.global_mem_bytes.unwrap_or(0) / DEVICE_BYTES_PER_PROCESS;
        // One core is left to the process that measures meanwhile.
        (cores - 1).min(by_memory as usize).clamp(1, MAX_PROCESSES)
    }
}

/// Dropping it kills its processes.
pub struct Pool {
    shared: Arc<PoolShared>,
    _caches: Option<ScratchFolder>,
}

struct PoolShared {
    settings: PoolSettings,
    /// On NVIDIA, holds a cache folder for each process.
    caches: Option<PathBuf>,
    state: Mutex<PoolState>,
    changed: Condvar,
}

#[derive(Default)]
struct PoolState {
    programs: HashMap<Arc<Source>, BuildStage>,
    queue: VecDeque<Arc<Source>>,
    /// Each process has a thread here. Some of those are opening the device, and some are building.
    threads: usize,
    opening: usize,
    building: usize,
    /// Set once a process could not open the device. No more are started then.
    failure: Option<String>,
    is_retiring: bool,
}

enum BuildStage {
    Queued,
    Building(Killer),
    Done(Built),
}

impl PoolState {
    fn has_work(&self) -> bool {
        self.threads > 0 && self.opening + self.building + self.queue.len() > 0
    }
}

impl Pool {
    /// Processes start when there is work for them.
    pub fn new(settings: PoolSettings) -> Self {
        let folder = settings.is_nvidia.then(|| scratch_folder().ok()).flatten();
        let caches = folder.as_ref().map(|folder| folder.path().to_owned());
        Self {
            shared: Arc::new(PoolShared {
                settings,
                caches,
                state: Mutex::default(),
                changed: Condvar::new(),
            }),
            _caches: folder,
        }
    }

    /// Queues those that the pool has not seen.
    pub fn submit(&self, sources: impl IntoIterator<Item = Arc<Source>>) {
        let mut state = self.shared.state.lock();
        for source in sources {
            if !state.programs.contains_key(&source) {
                state.programs.insert(source.clone(), BuildStage::Queued);
                state.queue.push_back(source);
            }
        }
        self.shared.start_processes(&mut state);
    }

    /// Moves the program to the front of the queue and waits for it. Each build ends within its limit.
    pub fn get(&self, source: &Arc<Source>) -> Built {
        self.submit([source.clone()]);
        let mut state = self.shared.state.lock();
        if let Some(BuildStage::Queued) = state.programs.get(source) {
            state.queue.retain(|queued| queued != source);
            state.queue.push_front(source.clone());
        }
        loop {
            match (state.programs.get(source), &state.failure) {
                (Some(BuildStage::Done(built)), _) => return built.clone(),
                (_, Some(why)) if state.threads == 0 => {
                    return Err(BuildError::NoCompiler(why.clone()));
                }
                _ => self.shared.changed.wait(&mut state),
            }
        }
    }

    pub fn processes(&self) -> usize {
        self.shared.state.lock().threads
    }

    /// Waits until no process is opening the device, which runs kernels on it.
    pub fn wait_until_open(&self) {
        self.shared.changed.wait_while(&mut self.shared.state.lock(), |state| state.opening > 0);
    }

    pub fn is_idle(&self) -> bool {
        !self.shared.state.lock().has_work()
    }

    /// Waits until the pool has nothing left to do, and so leaves the host's cores alone.
    pub fn wait_until_idle(&self) {
        self.shared.changed.wait_while(&mut self.shared.state.lock(), |state| state.has_work());
    }

    /// Drops these programs' binaries, and ends their builds if those are under way.
    pub fn forget(&self, sources: &[Arc<Source>]) {
        let mut state = self.shared.state.lock();
        for source in sources {
            match state.programs.remove(source) {
                Some(BuildStage::Queued) => state.queue.retain(|queued| queued != source),
                Some(BuildStage::Building(compiler)) => compiler.kill(),
                Some(BuildStage::Done(_)) | None => {}
            }
        }
    }

    /// Ends the processes and waits for that. The binaries stay, and new work starts new processes.
    pub fn retire(&self) {
        let mut state = self.shared.cancel_all();
        self.shared.changed.wait_while(&mut state, |state| state.threads > 0);
        state.is_retiring = false;
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        drop(self.shared.cancel_all());
    }
}

impl PoolShared {
    fn cancel_all(&self) -> MutexGuard<'_, PoolState> {
        let mut state = self.state.lock();
        state.is_retiring = true;
        state.queue.clear();
        state.programs.retain(|_, stage| {
            if let BuildStage::Building(compiler) = stage {
                compiler.kill();
            }
            matches!(stage, BuildStage::Done(_))
        });
        self.changed.notify_all();
        state
    }

    fn start_processes(self: &Arc<Self>, state: &mut PoolState) {
        let wanted = (state.building + state.queue.len()).min(self.settings.max_processes);
        while state.threads < wanted && state.failure.is_none() {
            state.threads += 1;
            state.opening += 1;
            let shared = self.clone();
            std::thread::spawn(move || shared.run_process());
        }
        self.changed.notify_all();
    }

    /// The life of one process. If it is lost, another takes over its share of the queue.
    fn run_process(self: &Arc<Self>) {
        let cache = self.caches.as_ref().and_then(|caches| tempfile::tempdir_in(caches).ok());
        let opened = self.open(cache.as_ref().map(|folder| folder.path()));
        let mut state = self.state.lock();
        state.opening -= 1;
        self.changed.notify_all();
        match opened {
            Ok(mut compiler) => {
                while self.build_next(&mut compiler, &mut state) {}
                MutexGuard::unlocked(&mut state, || compiler.stop());
            }
            Err(why) => state.failure = Some(why),
        }
        drop(cache);
        state.threads -= 1;
        self.start_processes(&mut state);
    }

    fn open(&self, cache: Option<&Path>) -> Result<CompilerProcess, String> {
        let PoolSettings {
            address,
            printing_driver,
            saves_listings,
            is_verbose,
            opening_limit,
            ..
        } = &self.settings;
        let mut command =
            child_command(ROLE, address.driver.as_ref()).map_err(|error| error.to_string())?;
        // NVIDIA's driver sets up a context's channels under one lock for the whole machine, and a
        // process that launches nothing needs only one of them.
        command.env("CUDA_DEVICE_MAX_CONNECTIONS", "1");
        if let Some(folder) = cache {
            cubin::use_private_cache(&mut command, folder);
        }
        if let Some(driver) = &printing_driver {
            listings::ask_to_print(&mut command, *driver);
        }
        let mut compiler =
            CompilerProcess::start(command, *is_verbose && printing_driver.is_none())
                .map_err(|error| format!("{error:#}"))?;
        compiler.send(CompilerRequest::Open {
            index: address.index,
            saves_listings: *saves_listings,
            cache: cache.map(Into::into),
        });
        match compiler.receive(Instant::now() + *opening_limit) {
            Ok(CompilerReply::Opened(opened)) => opened.map(|()| compiler),
            Err(ChildFailure::Crashed(how)) => {
                Err(format!("its driver crashed ({})", without_paths(&how)))
            }
            Err(ChildFailure::TimedOut) | Ok(CompilerReply::Built(_)) => {
                Err("its driver does not answer".into())
            }
        }
    }

    fn build(
        &self,
        compiler: &mut CompilerProcess,
        source: &Arc<Source>,
    ) -> Result<CompilerReply, ChildFailure> {
        let PoolSettings { build_limit, printing_driver, is_verbose, .. } = self.settings;
        // A driver also compiles kernels of its own when it starts.
        compiler.take_printed();
        compiler.send(CompilerRequest::Build(source.clone()));
        let mut reply = compiler.receive(Instant::now() + build_limit)?;
        match &mut reply {
            _ if printing_driver.is_none() => {}
            CompilerReply::Built(Ok(binary)) => binary.printed = compiler.take_printed(),
            CompilerReply::Built(Err(log)) if is_verbose => say!("{}", log.trim_end()),
            _ => {}
        }
        Ok(reply)
    }

    /// Waits for a program and builds it. Gives whether the process can go on to another.
    fn build_next(
        &self,
        compiler: &mut CompilerProcess,
        state: &mut MutexGuard<'_, PoolState>,
    ) -> bool {
        self.changed.wait_while(state, |state| state.queue.is_empty() && !state.is_retiring);
        let Some(source) = state.queue.pop_front() else { return false };
        state.programs.insert(source.clone(), BuildStage::Building(compiler.killer()));
        state.building += 1;
        let limit = self.settings.build_limit;
        let reply = MutexGuard::unlocked(state, || self.build(compiler, &source));
        state.building -= 1;
        self.changed.notify_all();

        // A program that was forgotten meanwhile has had its process killed.
        let is_own = |stage: &&mut BuildStage| matches!(stage, BuildStage::Building(killer) if *killer == compiler.killer());
        let Some(stage) = state.programs.get_mut(&source).filter(is_own) else { return false };
        let is_alive = reply.is_ok();
        *stage = BuildStage::Done(match reply {
            Ok(CompilerReply::Built(built)) => built.map(Arc::new).map_err(BuildError::Refused),
            Ok(CompilerReply::Opened(_)) => unreachable!("a process opens the device once"),
            Err(ChildFailure::Crashed(how)) => Err(BuildError::Crashed(without_paths(&how))),
            Err(ChildFailure::TimedOut) => {
                Err(BuildError::TimedOut { seconds: limit.as_secs_f64() })
            }
        });
        if let (BuildStage::Done(Ok(binary)), Some(on_built)) = (stage, &self.settings.on_built) {
            on_built(&source, binary);
        }
        is_alive
    }
}
