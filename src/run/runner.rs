//! Measures each benchmark in order and then repeats the peaks, saving the result after every one.

use super::baseline;
use super::forms;
use super::repeats::{Leaders, Repeats};
use super::request::{Observer, RunRequest};
use super::saver::Saver;
use super::supervisor::Supervisor;
use super::units;
use crate::hardware::{DeviceInfo, Reported};
use crate::result::{Destination, Origin, ResultFile};
use crate::worker::Listed;
use anyhow::{Context, Result};
use std::path::PathBuf;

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

/// Fails only if there is nowhere to write, which is found out before any work.
pub fn run(
    request: &RunRequest,
    device: &Listed,
    destination: &Destination,
    observer: &mut dyn Observer,
) -> Result<Finished> {
    if let Some(folder) = &request.settings.save_kernels {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let mut result = ResultFile {
        time: Some(jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()),
        os: Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH)),
        label: request.label.clone(),
        quick: request.settings.overrides.quick,
        ..ResultFile::new(Origin::Run, describe_device(&device.reported, request))
    };
    let sink = destination.open(&result)?;
    let supervisor = Supervisor::new(request, device);
    result.device.warp_size = supervisor.target().compiler.warp_size.or(result.device.warp_size);
    let saver = Saver::start(sink, result.clone());
    let mut runner = Runner { request, supervisor, observer, result, saver, has_mistake: false };
    let measured = runner.first_run().and_then(|()| runner.later_runs());
    let Runner { supervisor, mut result, saver, has_mistake, .. } = runner;
    supervisor.finish(&mut result);
    let mut sink = saver.finish();
    result.complete = measured.is_ok();
    let ending = measured.and_then(|()| sink.save(&result));
    Ok(Finished { result, path: sink.path().map(Into::into), has_mistake, ending })
}

impl Runner<'_> {
    fn first_run(&mut self) -> Result<()> {
        for (index, benchmark) in self.request.benchmarks.iter().enumerate() {
            self.observer.begin(&benchmark.id, 1);
            let (supervisor, observer) = (&mut self.supervisor, &mut *self.observer);
            let target = supervisor.prepare(index, observer)?;
            let (mut row, mistake) =
                forms::choose(benchmark, &target, &self.request.settings.overrides, |form| {
                    supervisor.measure(index, form, None, observer)
                })?;
            supervisor.release(index);
            baseline::hold_to_floor(benchmark, &mut row, &self.result);
            self.observer.end(row.status);
            if let Some(mistake) = mistake {
                self.has_mistake = true;
                self.observer.mistake(&mistake);
            }
            self.result.benchmarks.push(row);
            self.save(index)?;
        }
        Ok(())
    }

    fn later_runs(&mut self) -> Result<()> {
        let request = self.request;
        let mut repeats: Vec<Repeats> =
            request.benchmarks.iter().map(|_| Repeats::default()).collect();
        for run in 2..=request
            .benchmarks
            .iter()
            .map(|benchmark| request.runs_of(benchmark))
            .max()
            .unwrap_or(1)
        {
            self.supervisor.begin_later_run(run - 1);
            for (index, benchmark) in request.benchmarks.iter().enumerate() {
                let leaders = Leaders::of(benchmark, &self.result.benchmarks[index]);
                let Some(Leaders { form, tunings }) =
                    leaders.filter(|_| request.runs_of(benchmark) >= run)
                else {
                    continue;
                };
                self.observer.begin(&benchmark.id, run);
                let again = self.supervisor.measure(index, form, Some(tunings), self.observer)?.row;
                self.observer.end(again.status);
                repeats[index].add(&mut self.result.benchmarks[index], again);
                self.save(index)?;
            }
        }
        Ok(())
    }

    fn save(&mut self, changed_row: usize) -> Result<()> {
        let mut changed = baseline::update_shares(&mut self.result, changed_row);
        changed.extend(units::update(&mut self.result, changed_row));
        let rows = changed.into_iter().map(|index| (index, self.result.benchmarks[index].clone()));
        self.saver.save(rows.collect(), self.supervisor.target().profile.shares_host_cores)
    }
}
