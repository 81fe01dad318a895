//! Keeps a worker open, holds it to its deadlines, and replaces one that is lost.

mod hold;
mod tune;

use super::audits::Audits;
use super::builds::Builds;
use super::request::{Observer, RunRequest};
use crate::build::PoolSettings;
use crate::device::without_paths;
use crate::hardware::Target;
use crate::measure::{FormResult, Progress, Settings, blank_row, probe_source, survey_compiler};
use crate::process::Loss;
use crate::result::{BenchmarkResult, Params, Point, ResultFile, Status};
use crate::worker::{Job, Listed, OpenFailure, Opened, UntilDeadline, Worker};
use crate::workload::FormPlan;
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

/// However short `--timeout` is, a driver gets this long to open a device or to build its probe.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// However long it is, a first try at opening is given up after this.
const FIRST_TRY_PATIENCE: Duration = Duration::from_secs(30);

pub struct Supervisor<'a> {
    request: &'a RunRequest,
    device: &'a Listed,
    builds: Builds<'a>,
    audits: Audits,
    settings: Settings,
    /// With the dialect that the driver turned out to take.
    target: Target,
    uses_pool: bool,
    worker: Option<Worker>,
    /// Whether the worker has launched other forms' kernels, which may have damaged it.
    is_used: bool,
}

impl<'a> Supervisor<'a> {
    /// `kept` are the rows that a resumed result has already.
    pub fn new(request: &'a RunRequest, device: &'a Listed, kept: &[BenchmarkResult]) -> Self {
        let patience = request.timeout.max(LEAST_PATIENCE);
        let pool = PoolSettings {
            opening_limit: patience.min(FIRST_TRY_PATIENCE),
            ..PoolSettings::new(&device.address, &device.reported, patience, request.is_verbose)
        };
        let audits = Audits::new(&device.reported);
        let kept = kept.iter().map(|row| row.id.clone()).collect();
        let mut builds = Builds::new(pool, audits.disassembler.clone(), request, kept);
        let compiler =
            survey_compiler(&device.reported, |source| builds.pool.get(source, None)?.ok());
        let target = Target::new(&device.reported, request.settings.compute_units)
            .with_compiler(compiler.clone());
        // The pool and the worker then open the device side by side.
        builds.pool.submit([probe_source(&target)]);
        if !target.profile.shares_host_cores {
            builds.submit_from(0, &target);
        }
        Self {
            request,
            device,
            builds,
            audits,
            settings: Settings { compiler, ..request.settings.clone() },
            target,
            uses_pool: true,
            worker: None,
            is_used: false,
        }
    }

    /// Readies the first run of the benchmark with this index, and gives the device to plan it for.
    pub fn prepare(&mut self, index: usize, observer: &mut dyn Observer) -> Result<Target> {
        self.open(observer)?;
        if self.uses_pool {
            self.builds.submit_from(index, &self.target);
        }
        Ok(self.target.clone())
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn release(&self, index: usize) {
        self.builds.release(&self.request.benchmarks[index], &self.target);
    }

    /// For a row of an earlier run, which ended before the row's audit had its opcodes.
    pub fn reopen_audit(&mut self, row: &BenchmarkResult) {
        let Some((benchmark, form)) =
            self.request.form_of(row).filter(|_| Audits::lacks_opcodes(row))
        else {
            return;
        };
        let plan = FormPlan::new(benchmark, form, &self.target, &self.settings.overrides);
        let Some(source) = plan.audited_kernel(row).map(|kernel| plan.source(kernel)) else {
            return;
        };
        if let Some(Ok(binary)) = self.builds.pool.get(&source, None) {
            self.audits.reopen(row, &source, &binary);
        }
    }

    /// Each run has a process of its own. It loads the binaries of the first.
    pub fn begin_later_run(&mut self, earlier_runs: u32) {
        self.stop_worker();
        self.builds.pool.retire();
        (self.settings.earlier_runs, self.settings.save_kernels) = (earlier_runs, None);
    }

    /// Ends the run's processes, and meanwhile waits for the opcodes that the rows' audits still lack.
    pub fn finish(self, result: &mut ResultFile) {
        let Self { request, builds, worker, mut audits, target, settings, .. } = self;
        drop((worker, builds));
        for row in result.benchmarks.iter_mut() {
            let measured = request.form_of(row).filter(|_| audits.is_unfinished(row));
            if let Some((benchmark, form)) = measured {
                audits.finish(&FormPlan::new(benchmark, form, &target, &settings.overrides), row);
            }
        }
        let notes =
            Vec::from_iter(audits.notes().into_iter().filter(|note| !result.notes.contains(note)));
        result.notes.extend(notes);
    }

    /// A form that crashes or hangs gives a failed row. The error is for a device that cannot be opened.
    pub fn measure(
        &mut self,
        index: usize,
        form: usize,
        only: Option<Vec<Params>>,
        observer: &mut dyn Observer,
    ) -> Result<FormResult> {
        let job = Job {
            benchmark: self.request.benchmarks[index].clone(),
            form,
            only,
            earlier: Vec::new(),
            own_processes: 1,
        };
        if job.benchmark.forms[form].launched().is_some() {
            return self.tune(job, observer);
        }
        loop {
            let opened = self.open(observer)?;
            let was_used = std::mem::replace(&mut self.is_used, true);
            let (mut activity, mut points) = ("building".to_owned(), Vec::new());
            let outcome = self.try_once(&job, opened, &mut |progress| match progress {
                Progress::Activity(text) => {
                    observer.activity(&text);
                    activity = text;
                }
                Progress::Point(point) => points.push(*point),
                Progress::Begins(_) | Progress::Ends(_) | Progress::Soak(_) => {}
            });
            // A failure may have left the context lost, or the worker's memory damaged.
            if !outcome.as_ref().is_ok_and(|result| result.row.status != Status::Failed) {
                self.stop_worker();
            }
            let reason = match outcome {
                Ok(result) => return Ok(result),
                Err(Loss::Crashed(_)) if was_used => continue,
                Err(loss) => explain(&loss, &activity, self.request.timeout),
            };
            return Ok(lost(&job, reason, points));
        }
    }

    fn try_once(
        &mut self,
        job: &Job,
        opened: Opened,
        report: &mut dyn FnMut(Progress),
    ) -> Result<FormResult, Loss> {
        let plan = plan_of(job, &self.target, &self.settings);
        let timeout = self.request.timeout;
        let time_left = match self.uses_pool {
            true => self.builds.make_way(&plan, opened.timer, Instant::now() + timeout),
            false => Some(timeout),
        };
        let worker = self.worker.as_mut().expect("it has just been opened");
        let mut outcome = time_left.ok_or(Loss::TimedOut).and_then(|left| {
            let (pool, deadline) = (&self.builds.pool, Instant::now() + left);
            worker.measure(
                Job { own_processes: 1 + pool.processes(), ..job.clone() },
                &mut UntilDeadline { pool, deadline, report },
            )
        });
        match &mut outcome {
            Ok(FormResult { row, binary, over_ceiling, .. }) => {
                self.audits.add(&plan, row, binary.as_ref(), *over_ceiling);
            }
            Err(Loss::TimedOut) => self.builds.pool.forget(&Vec::from_iter(plan.sources())),
            Err(Loss::Crashed(_)) => {}
        }
        outcome
    }

    fn stop_worker(&mut self) {
        self.worker.take().into_iter().for_each(Worker::stop);
    }

    /// After a hang it tries once more. After a crash or a refusal it tries with no pool, whose
    /// processes may hold a device that admits only one, and after another crash with no assembly.
    fn open(&mut self, observer: &mut dyn Observer) -> Result<Opened> {
        let (patience, mut has_hung) = (self.request.timeout.max(LEAST_PATIENCE), false);
        loop {
            if let Some(worker) = &self.worker {
                return Ok(worker.opened);
            }
            observer.activity("opening the device");
            let deadline =
                Instant::now() + if has_hung { patience } else { patience.min(FIRST_TRY_PATIENCE) };
            let Self { device, settings, builds, uses_pool, request, .. } = &*self;
            let why = match Worker::open(
                &device.address,
                settings,
                &builds.pool,
                *uses_pool,
                deadline,
                request.is_verbose,
            ) {
                Ok(worker) => {
                    self.adopt(worker);
                    continue;
                }
                Err(OpenFailure::Lost(Loss::TimedOut))
                    if !std::mem::replace(&mut has_hung, true) =>
                {
                    continue;
                }
                Err(OpenFailure::Lost(Loss::TimedOut)) => "its driver does not answer".to_owned(),
                Err(_) if self.uses_pool => {
                    self.leave_pool();
                    continue;
                }
                Err(OpenFailure::Lost(Loss::Crashed(_)))
                    if !std::mem::replace(&mut self.settings.avoids_assembly, true) =>
                {
                    continue;
                }
                Err(OpenFailure::Lost(Loss::Crashed(how))) => {
                    format!("its driver crashed ({})", without_paths(&how))
                }
                Err(OpenFailure::Refused(why)) => why,
            };
            bail!("device {} is not usable: {why}", self.device.number);
        }
    }

    fn adopt(&mut self, worker: Worker) {
        if worker.opened.dialect != self.target.dialect {
            self.builds.withdraw(&self.target);
            self.target.dialect = worker.opened.dialect;
            self.settings.avoids_assembly = true;
        }
        if !worker.opened.uses_pool {
            self.leave_pool();
        }
        (self.worker, self.is_used) = (Some(worker), false);
    }

    fn leave_pool(&mut self) {
        self.uses_pool = false;
        self.builds.pool.retire();
    }
}

fn plan_of<'a>(job: &'a Job, target: &'a Target, settings: &Settings) -> FormPlan<'a> {
    let mut plan =
        FormPlan::new(&job.benchmark, &job.benchmark.forms[job.form], target, &settings.overrides);
    job.only.iter().for_each(|tunings| plan.narrow_to(tunings));
    plan
}

/// For a form whose worker crashed or hung.
fn lost(job: &Job, reason: String, points: Vec<Point>) -> FormResult {
    let form = Some(job.benchmark.forms[job.form].name.clone());
    let row = BenchmarkResult {
        status: Status::Failed,
        reason: Some(reason),
        form,
        points,
        ..blank_row(&job.benchmark)
    };
    FormResult { row, source_error: None, is_disturbed: false, over_ceiling: None, binary: None }
}

fn explain(loss: &Loss, activity: &str, timeout: Duration) -> String {
    let place = if activity.is_empty() { String::new() } else { format!(" (at: {activity})") };
    match loss {
        Loss::TimedOut => format!(
            "it did not end within {} s{place}; look for an endless loop, or raise --timeout",
            timeout.as_secs_f64()
        ),
        Loss::Crashed(how) => format!(
            "the driver crashed{place}: {}; look for an access out of bounds, or run again with --verbose",
            without_paths(how)
        ),
    }
}
