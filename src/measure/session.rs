//! One open device, on which a worker does its tasks one after another.

use super::form::OpenForm;
use super::instruments::Instruments;
use super::limit::Stopwatch;
use super::probe::{DeviceTraits, set_up_instruments};
use super::repeater::Repeater;
use super::settings::Settings;
use super::soak::Soaker;
use super::task::{Evidence, Job, LoadCheck, Task};
use super::{energy, soak};
use crate::build::Loader;
use crate::device::{Buffer, Device};
use crate::hardware::{Dialect, Target};
use crate::result::{FindingKind, Soak};
use crate::suite::Benchmark;
use crate::workload::{Fault, FormPlan, Outcome, expression_results};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

const SPACER_BYTES: usize = 1 << 20;
const SPACERS_PER_RUN: u32 = 3;
const PLACEMENTS: u32 = 8;

pub struct Session {
    instruments: Instruments,
    pub traits: DeviceTraits,
    settings: Settings,
    form: Option<OpenForm>,
    /// By the host's clock, when the form began or other load was last looked for.
    last_look: f64,
    _spacers: Vec<Buffer>,
}

/// Buffers that only take up room. A driver gives each new process the same addresses, so without
/// them the later runs would all share one placement's luck.
fn spacers(device: &dyn Device, earlier_runs: u32) -> Vec<Buffer> {
    let spacer = |_| {
        let buffer = device.buffer(SPACER_BYTES).ok()?;
        // A buffer gets its memory when it is first used.
        device.write(&buffer, 0, &[0; 4]).ok().map(|()| buffer)
    };
    (0..earlier_runs % PLACEMENTS * SPACERS_PER_RUN).filter_map(spacer).collect()
}

impl Session {
    pub fn open(
        device: Rc<dyn Device>,
        loader: Loader,
        target: Target,
        settings: Settings,
    ) -> Result<Self, String> {
        let (instruments, traits) = set_up_instruments(&device, loader, target, &settings)
            .map_err(|fault| format!("it cannot run a simple kernel: {}", fault.message))?;
        Ok(Self {
            instruments,
            traits,
            form: None,
            last_look: 0.0,
            _spacers: spacers(&*device, settings.earlier_runs),
            settings,
        })
    }

    /// The inline assembly that the driver turned out to take.
    pub fn dialect(&self) -> Option<Dialect> {
        self.instruments.context.target.dialect
    }

    pub fn stopwatch(&self) -> Stopwatch {
        self.instruments.stopwatch
    }

    pub fn uses_pool(&self) -> bool {
        self.instruments.context.loader.uses_pool()
    }

    /// Whether this process has compiled a program for itself since the last call.
    pub fn has_compiled(&self) -> bool {
        self.instruments.context.loader.take_own_builds() > 0
    }

    /// `on_soak` is given the course of a soak so far, about once a second.
    pub fn perform(&mut self, task: Task, on_soak: &dyn Fn(&Soak)) -> Outcome<Evidence> {
        let context = self.instruments.context.clone();
        let (device, stopwatch, instruments) =
            (&*context.device, self.instruments.stopwatch, &mut self.instruments);
        Ok(match (task, &mut self.form) {
            (Task::Begin(job), _) => self.begin(job),
            (Task::HasPowerSensor, _) => Evidence::Flag(energy::has_sensor(device)),
            (Task::IdlePower, _) => {
                Evidence::IdlePower(energy::idle(device, context.target.memory.is_shared)?)
            }
            (Task::Rest, _) => {
                instruments.rest();
                Evidence::Done
            }
            (Task::LookForLoad { pause_seconds, has_doubts, own_processes }, _) => {
                device.pause(pause_seconds);
                let load = instruments.load_monitor.find(has_doubts, own_processes)?;
                let seconds = device.host_seconds() - self.last_look;
                self.last_look += seconds;
                Evidence::LoadCheck(LoadCheck {
                    load,
                    usual_clock: instruments.usual_clock(),
                    seconds,
                })
            }
            (_, None) => unreachable!("the parent begins a form before it asks about one"),
            (Task::Load(point), Some(form)) => {
                form.select(&point)?;
                form.data(&context)?;
                Evidence::Done
            }
            (Task::Sample { point, effort, tuning }, Some(form)) => {
                Evidence::Samples(form.sample(instruments, &point, effort, tuning)?.into())
            }
            (Task::SampleShortened(point), Some(form)) => {
                Evidence::Samples(form.sample_shortened(instruments, &point)?.into())
            }
            (Task::TryLongLaunches(point, peak), Some(form)) => {
                Evidence::Flag(form.is_faster_at_length(instruments, &point, &peak)?)
            }
            (Task::Verify(point, peak), Some(form)) => {
                Evidence::PeakCheck(form.verify(instruments, &point, &peak)?)
            }
            (Task::CheckTiming(point, iterations), Some(form)) => {
                form.check_timing(instruments, &point, iterations)?;
                Evidence::Done
            }
            (Task::Evaluate(point), Some(form)) => {
                let (index, _) = form.select(&point)?;
                Evidence::Results(expression_results(form.plan(), &context, index)?)
            }
            (Task::Binary(point), Some(form)) => {
                let (index, _) = form.select(&point)?;
                let built = context.loader.binary(&form.plan().source(&form.plan().kernels[index]));
                Evidence::Binary(
                    built
                        .map_err(|error| Fault::new(FindingKind::BuildFailed, error.to_string()))?,
                )
            }
            (Task::SaveKernels, Some(form)) => {
                if let Some(folder) = &self.settings.save_kernels {
                    save(form.plan(), &context.loader, folder)
                        .map_err(|error| Fault::new(FindingKind::Note, error.to_string()))?;
                }
                Evidence::Done
            }
            (Task::Energy(point), Some(form)) => {
                let has_loop = form.plan().workload.launch_kind().has_iterations();
                let (launchable, geometry) = form.ready(&context, &point)?;
                device.wait_for_clearing();
                let mut repeater = Repeater::new(
                    launchable,
                    geometry,
                    has_loop,
                    stopwatch,
                    energy::LAUNCH_SECONDS,
                )?;
                Evidence::PowerDraw(energy::at_peak(device, &mut repeater)?)
            }
            (Task::Soak { point, seconds }, Some(form)) => {
                let workload = &form.plan().workload;
                let (metric, has_loop) =
                    (workload.metric().without_clock(), workload.launch_kind().has_iterations());
                let (launchable, geometry) = form.ready(&context, &point)?;
                device.wait_for_clearing();
                let repeater =
                    Repeater::new(launchable, geometry, has_loop, stopwatch, soak::LAUNCH_SECONDS)?;
                let mut soaker = Soaker { instruments, repeater, metric, record: Soak::default() };
                // After a fault the parent keeps the course that it was last told.
                soaker.run(seconds, on_soak).inspect_err(|_| on_soak(&soaker.record))?;
                Evidence::Soak(soaker.record)
            }
        })
    }

    fn begin(&mut self, job: Arc<Job>) -> Evidence {
        let context = self.instruments.context.clone();
        if let Some(last) = self.form.take() {
            // A form that is swept again keeps its programs.
            let plan = last.plan();
            if (&plan.benchmark.id, plan.form_index(), &plan.target.compiler)
                != (&job.benchmark.id, job.form, &job.compiler)
            {
                last.close(&context.loader);
            }
        }
        // A CPU's vector units and caches are cold to a new kernel, however busy it has been.
        if context.target.profile.shares_host_cores {
            self.instruments.last_busy = f64::NEG_INFINITY;
        }
        self.last_look = context.device.host_seconds();
        self.instruments.drift = job.benchmark.drift.unwrap_or(0.0);
        let form = self.form.insert(OpenForm::new(job, &self.instruments));
        Evidence::Metric(self.instruments.measurable(form.plan().workload.metric()))
    }
}

/// How the names of a benchmark's saved kernels begin.
pub fn saved_name_start(benchmark: &Benchmark) -> String {
    benchmark.id.replace('/', "-") + "-"
}

/// Writes the source of each program, and what the driver made of it.
fn save(plan: &FormPlan<'_>, loader: &Loader, folder: &Path) -> std::io::Result<()> {
    for (index, source) in plan.sources().enumerate() {
        let stem = format!("{}{}-{index}", saved_name_start(plan.benchmark), plan.form.name);
        std::fs::write(
            folder.join(format!("{stem}.cl")),
            format!("// {}\n{}", source.options, source.text),
        )?;
        let Ok(binary) = loader.binary(&source) else { continue };
        for (extension, bytes) in [("bin", &binary.from_driver), ("cubin", &binary.cubin)] {
            if !bytes.is_empty() {
                std::fs::write(folder.join(format!("{stem}.{extension}")), bytes)?;
            }
        }
    }
    Ok(())
}
