//! Runs benchmarks in workers, keeps their deadlines, and replaces a worker that is lost.

use super::listing::{self, Listed};
use super::process::{Loss, Worker};
use super::{Binary, Event, Request};

use crate::input::Mistake;
use crate::kernel::ProgramText;
use crate::measure::{Options, Progress};
use crate::result::{BenchmarkResult, OtherForm, Point, Status};
use crate::suite::Benchmark;
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

const LISTING_TIMEOUTS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(20)];
/// For a build, and at the least for opening a device.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);

pub trait Observer {
    fn activity(&mut self, id: &str, activity: &str);
    fn mistake(&mut self, mistake: &Mistake);
    fn finished(&mut self, measured: BenchmarkResult) -> Result<()>;
}

pub struct Supervisor {
    pub is_verbose: bool,
}

/// What is known of the benchmark in hand, should its worker be lost.
#[derive(Default)]
struct Underway {
    is_building_ahead: bool,
    began_background: bool,
    form: Option<String>,
    activity: String,
    points: Vec<Point>,
}

impl Supervisor {
    /// `timeout` can only shorten the wait for a driver that hangs.
    pub fn devices(&self, timeout: Option<Duration>) -> Result<Vec<Listed>> {
        let [least, most] = LISTING_TIMEOUTS;
        listing::list(timeout.unwrap_or(most).clamp(least, most), self.is_verbose)
    }

    /// The driver's binary for each program, or its log.
    pub fn build(
        &self,
        device: &Listed,
        programs: &[ProgramText],
        saves_listings: bool,
    ) -> Result<Vec<Result<Binary, String>>> {
        let (mut built, number) = (Vec::new(), device.number);
        while built.len() < programs.len() {
            let request = Request::Build {
                device: device.index,
                programs: programs[built.len()..].to_vec(),
                saves_listings,
            };
            let mut worker = Worker::start(&request, device.driver.as_ref(), self.is_verbose)?;
            while built.len() < programs.len() {
                match worker.next(Instant::now() + STARTUP_TIMEOUT) {
                    Ok(Event::Built(binary)) => built.push(binary),
                    Ok(Event::CannotOpen(reason)) => {
                        bail!("device {number} is not usable: {reason}")
                    }
                    _ => {
                        built.push(Err("the compiler crashed or hung".into()));
                        break;
                    }
                }
            }
        }
        Ok(built)
    }

    pub fn measure(
        &self,
        device: &Listed,
        benchmarks: &[Benchmark],
        options: &Options,
        timeout: Duration,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let (mut remaining, mut options) = (benchmarks.to_vec(), options.clone());
        let (mut worker, mut lost_forms, mut has_background) = (None, Vec::new(), false);
        while let Some(benchmark) = remaining.first() {
            let is_fresh = worker.is_none();
            let running = match &mut worker {
                Some(running) => running,
                None => {
                    observer.activity(&benchmark.id, "opening the device");
                    worker.insert(self.open(device, &remaining, &mut options, timeout)?)
                }
            };
            let mut underway = Underway::default();
            let followed = follow(running, &benchmark.id, timeout, &mut underway, observer);
            has_background |= underway.began_background;
            let mut measured = match followed {
                Ok(measured) => measured,
                Err(loss) => {
                    worker = None;
                    let is_crash = matches!(loss, Loss::Crashed(_));
                    // The fault may be that of a later benchmark's build, or of an earlier one's kernel.
                    let is_shared = std::mem::take(&mut has_background)
                        && (is_crash || underway.activity.starts_with("building"));
                    options.builds_singly |= underway.is_building_ahead || is_shared;
                    if underway.is_building_ahead || is_shared || (is_crash && !is_fresh) {
                        continue;
                    }
                    let reason = Some(explain(&loss, &underway.activity, timeout));
                    let forms = &mut remaining[0].forms;
                    let position =
                        forms.iter().position(|form| Some(&form.name) == underway.form.as_ref());
                    if let Some(position) = position.filter(|position| *position > 0) {
                        let form = forms.remove(position).name;
                        lost_forms.push(OtherForm {
                            form,
                            status: Status::Failed,
                            reason,
                            peak: None,
                        });
                        continue;
                    }
                    let Underway { form, points, .. } = underway;
                    BenchmarkResult {
                        status: Status::Failed,
                        reason,
                        form,
                        points,
                        ..BenchmarkResult::blank(&remaining[0])
                    }
                }
            };
            // A failure may have left the context lost, or the worker's memory damaged.
            if measured.status == Status::Failed
                || measured.other_forms.iter().any(|form| form.status == Status::Failed)
            {
                (worker, has_background) = (None, false);
            }
            lost_forms.drain(..).for_each(|lost| measured.set_aside(lost));
            observer.finished(measured)?;
            remaining.remove(0);
        }
        worker.as_mut().map(Worker::finish);
        Ok(())
    }

    fn open(
        &self,
        device: &Listed,
        benchmarks: &[Benchmark],
        options: &mut Options,
        timeout: Duration,
    ) -> Result<Worker> {
        let number = device.number;
        loop {
            let request = Request::Measure {
                device: device.index,
                options: options.clone(),
                benchmarks: benchmarks.to_vec(),
            };
            let mut worker = Worker::start(&request, device.driver.as_ref(), self.is_verbose)?;
            match worker.next(Instant::now() + timeout.max(STARTUP_TIMEOUT)) {
                Ok(Event::Opened) => return Ok(worker),
                Ok(Event::CannotOpen(reason)) => bail!("device {number} is not usable: {reason}"),
                Err(Loss::Crashed(_)) if !options.avoids_assembly => options.avoids_assembly = true,
                Err(Loss::Crashed(how)) => {
                    bail!("device {number} is not usable: its driver crashed ({how})")
                }
                _ => bail!("device {number} is not usable: its driver does not answer"),
            }
        }
    }
}

fn follow(
    worker: &mut Worker,
    id: &str,
    timeout: Duration,
    underway: &mut Underway,
    observer: &mut dyn Observer,
) -> Result<BenchmarkResult, Loss> {
    let mut deadline = Instant::now() + timeout;
    loop {
        match worker.next(deadline)? {
            Event::Finished(measured) => return Ok(*measured),
            Event::Progress(Progress::BuildingAhead) => {
                underway.is_building_ahead = true;
                observer.activity(id, "building");
            }
            Event::Progress(Progress::BuildingInBackground) => underway.began_background = true,
            Event::Progress(Progress::Form(name)) => {
                // Other benchmarks' builds do not count against this one.
                if underway.is_building_ahead {
                    deadline = Instant::now() + timeout;
                }
                let began_background = underway.began_background;
                *underway = Underway { form: Some(name), began_background, ..Underway::default() };
            }
            Event::Progress(Progress::Activity(activity)) => {
                observer.activity(id, &activity);
                underway.activity = activity;
            }
            Event::Progress(Progress::Point(point)) => underway.points.push(*point),
            Event::Progress(Progress::Mistake(mistake)) => observer.mistake(&mistake),
            Event::Built(_) | Event::Devices { .. } | Event::Opened | Event::CannotOpen(_) => {}
        }
    }
}

fn explain(loss: &Loss, activity: &str, timeout: Duration) -> String {
    let place = if activity.is_empty() { String::new() } else { format!(" (at: {activity})") };
    match loss {
        Loss::TimedOut => format!(
            "it did not end within {} s{place}; look for an endless loop, or raise --timeout",
            timeout.as_secs_f64()
        ),
        Loss::Crashed(how) => format!(
            "the driver crashed{place}: {how}; look for an access out of bounds, or run again with --verbose"
        ),
    }
}
