//! Measures each benchmark in order and then repeats the peaks, saving the result after every one.

mod sustain;

use super::forms;
use super::repeats::{Leaders, Repeats};
use super::request::{Observer, RunRequest, Stage};
use super::saver::{Changes, Saver, saved};
use super::supervisor::Supervisor;
use super::units;
use super::{baseline, resume};
use crate::hardware::{DeviceInfo, Reported};
use crate::input::refuse_if_input;
use crate::measure::saved_name_start;
use crate::result::{BenchmarkResult, Destination, Origin, ResultFile, Status};
use crate::suite::Benchmark;
use crate::worker::Listed;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const UNKNOWN_UNITS: &str = "the count of compute units is not known, so its launches may not fill the device; give --compute-units";

/// A run that has ended, perhaps early.
pub struct Finished {
    pub result: ResultFile,
    /// `None` when the result went to standard output.
    pub path: Option<PathBuf>,
    /// Whether one of the user's files has a mistake, which the observer has been shown.
    pub has_mistake: bool,
    /// An error means that the run was cut short, or that its result could not be saved.
    pub ending: Result<()>,
}

struct Runner<'a> {
    request: &'a RunRequest,
    supervisor: Supervisor<'a>,
    observer: &'a mut dyn Observer,
    result: ResultFile,
    saver: Saver,
    has_mistake: bool,
    /// For each benchmark, the first of its runs that is still to be made.
    first_runs: Vec<u32>,
}

pub fn describe_device(reported: &Reported, request: &RunRequest) -> DeviceInfo {
    let mut device = DeviceInfo::new(reported).with_compute_units(request.settings.compute_units);
    let threads = std::thread::available_parallelism().map_or(u32::MAX, |count| count.get() as u32);
    if let Some(units) =
        reported.compute_units.filter(|units| reported.is_cpu() && *units > threads)
    {
        device.notes.push(format!("the driver's {units} units share {threads} threads, so the clock is only the share that each gets"));
    }
    device
}

fn new_result(request: &RunRequest, device: DeviceInfo) -> ResultFile {
    ResultFile {
        time: Some(jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()),
        os: Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)),
        quick: request.settings.overrides.quick,
        ..ResultFile::new(Origin::Run, device)
    }
}

/// A kernel that was saved earlier may now be a suite's source.
fn prepare_for_kernels(folder: &Path, request: &RunRequest) -> Result<()> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let starts = Vec::from_iter(request.benchmarks.iter().map(saved_name_start));
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if starts
            .iter()
            .any(|start| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()))
        {
            refuse_if_input(&entry.path())?;
        }
    }
    Ok(())
}

/// A row that was cut off among its later runs keeps its peak as the first, and has the others again.
fn first_run_to_make(benchmark: &Benchmark, request: &RunRequest, stored: &ResultFile) -> u32 {
    match stored.find(&benchmark.id) {
        None => 1,
        Some(row) if !stored.complete && row.runs.len() < request.runs_of(benchmark) as usize => 2,
        Some(_) => u32::MAX,
    }
}

/// `stored` is a result to go on with. Fails only for what is found out before any work.
pub fn run(
    request: &RunRequest,
    device: &Listed,
    destination: &Destination,
    stored: Option<ResultFile>,
    observer: &mut dyn Observer,
) -> Result<Finished> {
    const REFUSAL: &str = "the result cannot be resumed";
    request
        .settings
        .save_kernels
        .iter()
        .try_for_each(|folder| prepare_for_kernels(folder, request))?;
    let described =
        DeviceInfo { index: Some(device.number), ..describe_device(&device.reported, request) };
    stored
        .iter()
        .try_for_each(|stored| resume::check_device(stored, &described, request))
        .context(REFUSAL)?;
    let mut result = stored.unwrap_or_else(|| new_result(request, described));
    result.label = request.label.clone().or(result.label);
    let first_runs = Vec::from_iter(
        request.benchmarks.iter().map(|one| first_run_to_make(one, request, &result)),
    );
    let ids = request.benchmarks.iter().map(|benchmark| benchmark.id.clone());
    let unplanned = Vec::from_iter(ids.filter(|id| !result.planned.contains(id)));
    result.planned.extend(unplanned);
    result.complete = false;

    let mut opened = None;
    if request.measures_energy {
        opened
            .insert(Supervisor::new(request, device, &result.benchmarks))
            .require_power_sensor(observer)?;
    }
    let sink = destination.open(&result)?;
    let mut supervisor =
        opened.unwrap_or_else(|| Supervisor::new(request, device, &result.benchmarks));
    if !result.benchmarks.is_empty() {
        resume::check_kernels(&result, request, &supervisor.prepare(0, observer)?)
            .context(REFUSAL)?;
        result.benchmarks.iter().for_each(|row| supervisor.reopen_audit(row));
    }
    result.device.warp_size = supervisor.target().compiler.warp_size.or(result.device.warp_size);
    let saver = Saver::start(sink, result.clone());
    let mut runner =
        Runner { request, supervisor, observer, result, saver, has_mistake: false, first_runs };
    let measured = runner.all_stages();
    let Runner { supervisor, mut result, saver, has_mistake, .. } = runner;
    supervisor.finish(&mut result);
    let mut sink = saver.finish();
    // A run that goes on with only some of what was planned leaves the result unfinished.
    result.complete = measured.is_ok() && result.planned.iter().all(|id| result.find(id).is_some());
    if result.complete {
        result.planned.clear();
    }
    let mut on_disk = saved();
    let ending = measured.and_then(|()| sink.save(&result));
    *on_disk = None;
    Ok(Finished { result, path: sink.path().map(Into::into), has_mistake, ending })
}

impl Runner<'_> {
    fn all_stages(&mut self) -> Result<()> {
        let request = self.request;
        let holds = u64::from(request.measures_energy) + u64::from(request.soak.is_some());
        let steps = (request.benchmarks.iter().zip(&self.first_runs)).map(|(benchmark, first)| {
            u64::from((request.runs_of(benchmark) + 1).saturating_sub(*first)) + holds
        });
        self.observer
            .plan(self.first_runs.iter().filter(|first| **first == 1).count(), steps.sum());
        self.first_run()?;
        self.later_runs()?;
        // These heat the card, so they come after all that is timed.
        if request.measures_energy {
            self.measure_energy()?;
        }
        request.soak.map_or(Ok(()), |duration| self.soak(duration))
    }

    /// The row of a benchmark that has had its first run, with its index in the result.
    fn row_of(&self, benchmark: &Benchmark) -> (usize, &BenchmarkResult) {
        let mut rows = self.result.benchmarks.iter().enumerate();
        rows.find(|(_, row)| row.id == benchmark.id).expect("it has been measured")
    }

    fn first_run(&mut self) -> Result<()> {
        for (index, benchmark) in self.request.benchmarks.iter().enumerate() {
            if self.first_runs[index] > 1 {
                continue;
            }
            self.observer.begin(&benchmark.id, Stage::Run(1));
            let (supervisor, observer) = (&mut self.supervisor, &mut *self.observer);
            let target = supervisor.prepare(index, observer)?;
            let (mut row, mistake) =
                forms::choose(benchmark, &target, &self.request.settings.overrides, |form| {
                    supervisor.measure(index, form, None, observer)
                })?;
            supervisor.release(index);
            if self.result.device.compute_units.is_none() && row.status == Status::Ok {
                (row.status, row.reason) = (Status::Suspect, Some(UNKNOWN_UNITS.into()));
            }
            baseline::hold_to_floor(benchmark, &mut row, &self.result);
            self.observer.end(row.status);
            if let Some(mistake) = mistake {
                self.has_mistake = true;
                self.observer.mistake(&mistake);
            }
            self.result.benchmarks.push(row);
            self.save(self.result.benchmarks.len() - 1)?;
        }
        Ok(())
    }

    fn later_runs(&mut self) -> Result<()> {
        let request = self.request;
        let mut repeats = Vec::from_iter(request.benchmarks.iter().map(|_| Repeats::default()));
        let most = request.benchmarks.iter().map(|benchmark| request.runs_of(benchmark)).max();
        for run in 2..=most.unwrap_or(1) {
            self.supervisor.begin_later_run(run - 1);
            for (index, benchmark) in request.benchmarks.iter().enumerate() {
                let (place, row) = self.row_of(benchmark);
                let is_due = (self.first_runs[index]..=request.runs_of(benchmark)).contains(&run);
                let Some(Leaders { form, tunings }) =
                    Leaders::of(benchmark, row).filter(|_| is_due)
                else {
                    continue;
                };
                self.observer.begin(&benchmark.id, Stage::Run(run));
                let again = self.supervisor.measure(index, form, Some(tunings), self.observer)?.row;
                self.observer.end(again.status);
                repeats[index].add(&mut self.result.benchmarks[place], again);
                self.save(place)?;
            }
        }
        Ok(())
    }

    fn save(&mut self, changed_row: usize) -> Result<()> {
        let mut changed = baseline::update_shares(&mut self.result, changed_row);
        changed.extend(units::update(&mut self.result, changed_row));
        let rows = changed.into_iter().map(|index| (index, self.result.benchmarks[index].clone()));
        let changes = Changes { rows: rows.collect(), energy: self.result.energy.clone() };
        self.saver.save(changes, self.supervisor.target().profile.shares_host_cores)
    }
}
