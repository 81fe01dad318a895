//! What a run is asked to do, and whom it tells of its progress.

use crate::input::Mistake;
use crate::measure::Settings;
use crate::result::{BenchmarkResult, Status};
use crate::suite::{Benchmark, Form};
use std::time::Duration;

/// The fewest runs that give the median a 95% interval, whatever the distribution.
const DRIFTING_RUNS: u32 = 6;

pub struct RunRequest {
    pub benchmarks: Vec<Benchmark>,
    pub settings: Settings,
    /// How many processes measure each peak, if the user says.
    pub runs: Option<u32>,
    /// For each build, and for each point.
    pub timeout: Duration,
    pub label: Option<String>,
    pub measures_energy: bool,
    /// For all the peaks together.
    pub soak: Option<Duration>,
    /// Whether the benchmarks are expressions of one type over the same ranges, each to be compared with the first.
    pub compares_expressions: bool,
    pub is_verbose: bool,
}

impl RunRequest {
    /// The benchmark and the form that gave a row, if the run has them.
    pub fn form_of(&self, row: &BenchmarkResult) -> Option<(&Benchmark, &Form)> {
        let benchmark = self.benchmarks.iter().find(|benchmark| benchmark.id == row.id)?;
        Some((
            benchmark,
            benchmark.forms.iter().find(|form| Some(&form.name) == row.form.as_ref())?,
        ))
    }

    pub fn fingerprint(&self, benchmark: &Benchmark) -> String {
        benchmark.fingerprint(&self.settings.overrides)
    }

    /// Whether a benchmark's programs are needed again after its first run.
    pub fn returns_to(&self, benchmark: &Benchmark) -> bool {
        self.runs_of(benchmark) > 1 || self.measures_energy || self.soak.is_some()
    }

    pub fn runs_of(&self, benchmark: &Benchmark) -> u32 {
        let drifts =
            benchmark.drift.is_some_and(|drift| drift > 0.0) && !self.settings.overrides.quick;
        self.runs.unwrap_or(if drifts { DRIFTING_RUNS } else { 1 })
    }
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// It counts from 1.
    Run(u32),
    Energy,
    Soak,
}

pub trait Observer {
    /// Of the run's benchmarks, this many are to be measured, and the run has this many steps in all.
    fn plan(&mut self, benchmarks: usize, steps: u64);
    fn begin(&mut self, id: &str, stage: Stage);
    fn activity(&mut self, activity: &str);
    /// `done` of a kernel's `all` tunings have been tried.
    fn tuned(&mut self, done: usize, all: usize);
    fn mistake(&mut self, mistake: &Mistake);
    fn end(&mut self, status: Status);
}
