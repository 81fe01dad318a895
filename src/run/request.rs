//! What a run is asked to do, and whom it tells of its progress.

use crate::input::Mistake;
use crate::measure::Settings;
use crate::result::Status;
use crate::suite::Benchmark;
use std::time::Duration;

/// The fewest runs that give the median a 95% interval, whatever the distribution.
const DRIFTING_RUNS: u32 = 6;

pub struct RunRequest {
    pub benchmarks: Vec<Benchmark>,
    pub settings: Settings,
    /// How many processes measure each peak, if the user says.
    pub runs: Option<u32>,
    /// For each form of a benchmark, with its builds.
    pub timeout: Duration,
    pub label: Option<String>,
    pub is_verbose: bool,
}

impl RunRequest {
    pub fn runs_of(&self, benchmark: &Benchmark) -> u32 {
        let drifts =
            benchmark.drift.is_some_and(|drift| drift > 0.0) && !self.settings.overrides.quick;
        self.runs.unwrap_or(if drifts { DRIFTING_RUNS } else { 1 })
    }
}

pub trait Observer {
    /// `run` counts from 1.
    fn begin(&mut self, id: &str, run: u32);
    fn activity(&mut self, activity: &str);
    /// `done` of a launched kernel's `all` tunings have been tried.
    fn tuned(&mut self, done: usize, all: usize, time_left: Duration);
    fn mistake(&mut self, mistake: &Mistake);
    fn end(&mut self, status: Status);
}
