//! One open device, on which forms are measured one after another.

use super::hold::{Held, Hold};
use super::instruments::Instruments;
use super::measurement::Trial;
use super::probe::set_up_instruments;
use super::retry::Patience;
use super::settings::{Progress, Settings};
use super::{derived, energy, sweep};
use crate::build::{Binary, Loader};
use crate::device::{Buffer, Device};
use crate::hardware::{Dialect, Target};
use crate::result::{BenchmarkResult, Energy, Params, Status, Timer, TunedAxes};
use crate::suite::{Benchmark, Form};
use crate::workload::{Fault, FormPlan, Outcome, SourceError, metric_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

pub const LOW_CLOCK_NOTE: &str = "the clock read far under its usual value; the device is throttled, or busy, \
                              and then the rate per clock may be too high";
const SPACER_BYTES: usize = 1 << 20;
const SPACERS_PER_RUN: u32 = 3;
const PLACEMENTS: u32 = 8;

pub struct Session {
    instruments: Instruments,
    settings: Settings,
    patience: Patience,
    _spacers: Vec<Buffer>,
}

#[derive(Serialize, Deserialize)]
pub struct FormResult {
    pub row: BenchmarkResult,
    /// Set when the benchmark's own files are at fault.
    pub source_error: Option<SourceError>,
    /// Whether the row is suspect because of other work or throttling.
    pub is_disturbed: bool,
    /// Set when the row is suspect only for a rate that the device cannot issue: how many times too high it is.
    pub over_ceiling: Option<f64>,
    /// What was loaded for a step on a GPU, which is what an audit must read.
    pub binary: Option<Arc<Binary>>,
}

/// A benchmark's row before anything is measured.
pub fn blank_row(benchmark: &Benchmark) -> BenchmarkResult {
    let first = &benchmark.forms[0];
    BenchmarkResult {
        id: benchmark.id.clone(),
        row: benchmark.row.clone(),
        baseline: benchmark.baseline.clone(),
        drift: benchmark.drift,
        tuned: tuned_axes(first),
        metric: metric_of(benchmark),
        workload: first.algorithm().map(|algorithm| algorithm.name.to_owned()),
        mix: benchmark.mix.clone(),
        problem_axes: first.sweep.headline.keys().cloned().collect(),
        ..BenchmarkResult::default()
    }
}

fn tuned_axes(form: &Form) -> Option<TunedAxes> {
    let (kernel, sweep) = (form.launched()?, &form.sweep);
    let defines =
        || sweep.defines.keys().filter(|axis| !sweep.headline.contains_key(*axis)).cloned();
    let is_argument =
        |axis: &String| kernel.arguments.iter().any(|argument| argument.name == *axis);
    Some(TunedAxes {
        defines: defines().collect(),
        arguments: defines().filter(is_argument).collect(),
        texts: sweep.texts.clone(),
    })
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
        let instruments = set_up_instruments(&device, loader, target, &settings)
            .map_err(|fault| format!("it cannot run a simple kernel: {}", fault.reason))?;
        Ok(Self {
            instruments,
            patience: Patience::default(),
            _spacers: spacers(&*device, settings.earlier_runs),
            settings,
        })
    }

    /// The inline assembly that the driver turned out to take.
    pub fn dialect(&self) -> Option<Dialect> {
        self.instruments.context.target.dialect
    }

    pub fn timer(&self) -> Timer {
        self.instruments.stopwatch.timer
    }

    pub fn uses_pool(&self) -> bool {
        self.instruments.context.loader.uses_pool()
    }

    pub fn has_power_sensor(&self) -> bool {
        energy::has_sensor(&*self.instruments.context.device)
    }

    pub fn idle_power(&self) -> Outcome<Energy> {
        energy::idle(&*self.instruments.context.device)
    }

    /// `peak` has the params of a point of the form with this index.
    pub fn hold(
        &mut self,
        benchmark: &Benchmark,
        form: usize,
        peak: &Params,
        hold: Hold,
        report: &dyn Fn(Progress),
    ) -> Held {
        let context = self.instruments.context.clone();
        let plan = FormPlan::new(
            benchmark,
            &benchmark.forms[form],
            &context.target,
            &self.settings.overrides,
        );
        hold.run(&plan, peak, &mut self.instruments, report)
    }

    /// Measures the form with this index: at `only` those tunings, or else at all.
    /// Those in `earlier` have been tried by a process that was lost.
    pub fn measure(
        &mut self,
        benchmark: &Benchmark,
        form: usize,
        only: Option<&[Params]>,
        earlier: &[Trial],
        own_processes: usize,
        report: &dyn Fn(Progress),
    ) -> FormResult {
        let (context, form) = (self.instruments.context.clone(), &benchmark.forms[form]);
        let mut plan = FormPlan::new(benchmark, form, &context.target, &self.settings.overrides);
        only.into_iter().for_each(|tunings| plan.narrow_to(tunings));
        let mut earlier =
            BTreeMap::from_iter(earlier.iter().cloned().map(|trial| (trial.params, trial.outcome)));
        let sweep = |instruments: &mut Instruments| {
            let mut row = BenchmarkResult { form: Some(form.name.clone()), ..blank_row(benchmark) };
            let outcome =
                sweep::sweep(&plan, instruments, &self.settings, report, &mut row, &earlier);
            // If there is another sweep, these times were disturbed too.
            earlier.retain(|_, outcome| outcome.is_err());
            (row, outcome)
        };
        let ((mut row, outcome), disturbance) =
            self.patience.sweep_undisturbed(&mut self.instruments, own_processes, sweep);
        let (mut source_error, mut over_ceiling) = (None, None);
        if let Some(fault) =
            disturbance.map(|cause| Fault::suspect(cause.to_string())).or(outcome.err())
        {
            over_ceiling = fault.over_ceiling;
            (row.status, row.reason, source_error) =
                (fault.status, Some(fault.reason), fault.source_error);
        }
        // This reason replaces one from timing, since it is the same on every run.
        if matches!(row.status, Status::Ok | Status::Suspect)
            && let Some(reason) = plan.workload.overcount(&plan.kernels)
        {
            (row.status, row.reason, over_ceiling) = (Status::Suspect, Some(reason), None);
        }
        row.verified &= matches!(row.status, Status::Ok | Status::Suspect);
        derived::add_findings(&plan, &mut row);

        let nominal = self.instruments.nominal_clock();
        let clock_mhz = row.peak.as_ref().and_then(|peak| peak.clock_mhz);
        row.low_clock = clock_mhz.is_some_and(|mhz| self.instruments.clock.is_low(mhz, nominal));
        row.notes.extend(row.low_clock.then(|| LOW_CLOCK_NOTE.into()));

        if let Some(Err(error)) =
            self.settings.save_kernels.as_ref().map(|folder| save(&plan, &context.loader, folder))
        {
            row.notes.push(format!("its kernels could not be saved: {error}"));
        }
        let binary = (plan.audited_kernel(&row))
            .filter(|_| !plan.target.profile.shares_host_cores && source_error.is_none())
            .and_then(|kernel| context.loader.binary(&plan.source(kernel)).ok());
        // Only algorithms share their programs with other benchmarks.
        if form.algorithm().is_none() {
            plan.sources().for_each(|source| context.loader.forget(&source));
        }
        FormResult { row, source_error, is_disturbed: disturbance.is_some(), over_ceiling, binary }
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
