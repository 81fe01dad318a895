//! Decides when the pool builds, so that it keeps ahead of the measuring and never disturbs it.

use super::contest;
use super::request::RunRequest;
use crate::audit::Disassembler;
use crate::build::{Binary, Pool, PoolSettings};
use crate::device::Source;
use crate::hardware::Target;
use crate::result::Timer;
use crate::suite::Benchmark;
use crate::workload::{FormPlan, plan};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

/// How many benchmarks' programs are built ahead of their turn. Their binaries take memory, and on
/// a CPU nothing is measured until all of them are built.
const AHEAD_OF_A_GPU: usize = 256;
const AHEAD_OF_A_CPU: usize = 8;

pub struct Builds<'a> {
    pub pool: Pool,
    /// Reads each step's program as soon as it is built, and is idle whenever the pool must be.
    disassembler: Option<Arc<Disassembler>>,
    request: &'a RunRequest,
    /// The ids that a resumed result has already.
    kept: HashSet<String>,
    /// The pool has been given the programs of this many benchmarks.
    submitted: usize,
}

impl<'a> Builds<'a> {
    pub fn new(
        settings: PoolSettings,
        disassembler: Option<Arc<Disassembler>>,
        request: &'a RunRequest,
        kept: HashSet<String>,
    ) -> Self {
        let on_built = disassembler.clone().map(|disassembler| {
            Box::new(move |source: &Arc<Source>, binary: &Arc<Binary>| {
                disassembler.offer(source, binary)
            }) as _
        });
        let pool = Pool::new(PoolSettings { on_built, ..settings });
        Self { pool, disassembler, request, kept, submitted: 0 }
    }

    /// What a benchmark needs if all goes well. Anything else is built when a worker asks for it.
    fn sources(&self, benchmark: &Benchmark, target: &Target) -> Vec<Arc<Source>> {
        let plans = plan(benchmark, target, &self.request.settings.overrides);
        let needed = |plan: &FormPlan<'_>| {
            let most = if plan.form.launched().is_some() { contest::WINDOW } else { usize::MAX };
            Vec::from_iter(
                plan.sources().take(most).chain(plan.workload.support_source().map(Arc::new)),
            )
        };
        FormPlan::tried_first(&plans).flat_map(needed).collect()
    }

    /// Has the pool start on the benchmark with this index, and on some that follow it.
    pub fn submit_from(&mut self, index: usize, target: &Target) {
        let ahead = match target.profile.shares_host_cores {
            true if index < self.submitted => return,
            true => AHEAD_OF_A_CPU,
            false => AHEAD_OF_A_GPU,
        };
        let end = self.request.benchmarks.len().min(index + ahead);
        let next = self.request.benchmarks.get(self.submitted..end).unwrap_or_default();
        for benchmark in next.iter().filter(|benchmark| !self.kept.contains(&benchmark.id)) {
            let sources = self.sources(benchmark, target);
            let is_audited = benchmark.forms.iter().any(|form| form.is_audited());
            if let Some(disassembler) = self.disassembler.as_ref().filter(|_| is_audited) {
                disassembler.want(sources.iter().cloned());
            }
            self.pool.submit(sources);
        }
        self.submitted = self.submitted.max(end);
    }

    /// Drops what was submitted for `old`, which the driver has turned out not to be.
    pub fn withdraw(&mut self, old: &Target) {
        for benchmark in &self.request.benchmarks[..std::mem::take(&mut self.submitted)] {
            self.forget(&self.sources(benchmark, old));
        }
    }

    /// Waits until a form can be measured undisturbed, and gives the time left until `deadline`
    /// once its own programs are built. A GPU that times a loop by its events does not notice the
    /// pool. Anything else is timed by the host's clock or runs on its cores, and so waits for the pool to be idle.
    pub fn make_way(
        &self,
        plan: &FormPlan<'_>,
        timer: Timer,
        deadline: Instant,
    ) -> Option<std::time::Duration> {
        let notices_pool = plan.target.profile.shares_host_cores
            || timer == Timer::Wall
            || !plan.workload.launch_kind().has_iterations();
        if !notices_pool {
            let left = deadline.checked_duration_since(Instant::now());
            self.pool.wait_until_open();
            return left;
        }
        let own = Vec::from_iter(plan.sources());
        self.pool.submit(own.iter().cloned());
        own.iter().try_for_each(|source| self.pool.get(source, Some(deadline)).map(drop))?;
        let left = deadline.checked_duration_since(Instant::now());
        self.wait_until_idle();
        left
    }

    pub fn wait_until_idle(&self) {
        self.pool.wait_until_idle();
        self.disassembler.iter().for_each(|disassembler| disassembler.wait_until_idle());
    }

    /// Frees the binaries of a benchmark that has been measured for the last time. Algorithms share theirs.
    pub fn release(&self, benchmark: &Benchmark, target: &Target) {
        if !self.request.returns_to(benchmark) && benchmark.forms[0].algorithm().is_none() {
            self.forget(&self.sources(benchmark, target));
        }
    }

    fn forget(&self, sources: &[Arc<Source>]) {
        self.pool.forget(sources);
        self.disassembler.iter().for_each(|disassembler| disassembler.forget(sources));
    }
}
