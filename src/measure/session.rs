//! One open device: its instruments, and the benchmarks measured on it.

use super::clock::Clock;
use super::compiler::Compiler;
use super::geometry::fit;
use super::plan::{FormPlan, plan};
use super::sampling::{
    Approach, CAPPED_ITERATIONS, Instruments, calibrate, cuts_loops_short, warm_up,
};
use super::subjects::{Candidate, DeviceCandidate, Subject};
use super::sweep::Sweeper;
use super::workloads::WorkloadSweeper;
use super::{Fault, LaunchLimit, Options, Programs, Progress, Report, derived, forms, repeats};
use crate::device::{Buffer, Found, Geometry, Queue};
use crate::hardware::Target;
use crate::kernel::{Frame, ProgramText};
use crate::result::{BenchmarkResult, ClockSource, Timer};
use crate::suite::{self, Benchmark};
use crate::workload::Filler;

/// Long enough that the cost of the call is a small part of the wall time.
const TIMER_TRIAL_SECONDS: f64 = 15e-3;
const JOINED_BENCHMARKS: usize = 8;
const LOW_CLOCK_NOTE: &str = "the clock read far under its usual value; the device is throttled, or busy, \
                              and then the rate per clock may be too high";

pub struct Session {
    compiler: Compiler,
    target: Target,
    options: Options,
    instruments: Instruments,
    /// Built for the first workload.
    filler: Option<Result<Filler, Fault>>,
    /// Benchmarks still to come whose programs have been built.
    built_ahead: usize,
    _spacers: Vec<Buffer>,
}

impl Session {
    pub fn open(found: &Found, options: &Options) -> Result<Self, String> {
        let compiler = Compiler::new(Queue::open(found).map_err(|error| error.to_string())?);
        // The probe must not crowd a CPU, so it keeps to the driver's count of units.
        let mut target = Target::new(&found.reported, None);
        let mut probe = Err(Fault::skipped("no assembly"));
        if target.dialect.is_some() && !options.avoids_assembly {
            probe = load_probe(&compiler, &target, options.launch_limit);
        }
        if probe.is_err() {
            target.dialect = None;
            probe = load_probe(&compiler, &target, options.launch_limit);
        }
        let unusable = |fault: Fault| format!("it cannot run a simple kernel: {}", fault.reason);
        let (mut subject, geometry) = probe.map_err(unusable)?;
        let mut options = options.clone();
        if cuts_loops_short(&mut *subject, geometry, Timer::Wall).map_err(unusable)? {
            options.launch_limit.iterations = CAPPED_ITERATIONS;
            (subject, _) =
                load_probe(&compiler, &target, options.launch_limit).map_err(unusable)?;
        }
        let instruments = instruments(subject, geometry, &target, &options);
        target.compute_units = options.compute_units.unwrap_or(target.compute_units);
        let _spacers = repeats::spacers(&compiler.queue, options.earlier_runs);
        Ok(Self { compiler, target, options, instruments, filler: None, built_ahead: 0, _spacers })
    }

    /// Measures the first of `remaining`; the others may be built ahead.
    pub fn measure(&mut self, remaining: &[Benchmark], report: Report<'_>) -> BenchmarkResult {
        self.build_ahead(remaining, report);
        let Self { compiler, target, options, instruments, filler, .. } = self;
        let (benchmark, is_quick, launch_limit) =
            (&remaining[0], options.quick, options.launch_limit);
        let (mut measured, mistake) =
            forms::choose(benchmark, &plan(benchmark, target, options), |plan, measured| {
                report(Progress::Form(plan.form.name.clone()));
                let programs = Programs::new(benchmark, plan, target);
                let outcome = match plan.form.workload() {
                    Some(workload) => {
                        let filler = filler.get_or_insert_with(|| Filler::new(&compiler.queue));
                        let (filler, known) =
                            (filler.as_ref().map_err(Fault::clone)?, Default::default());
                        WorkloadSweeper {
                            workload,
                            programs,
                            compiler,
                            filler,
                            target,
                            instruments,
                            launch_limit,
                            is_quick,
                            is_later_run: options.earlier_runs > 0,
                            report,
                            known,
                        }
                        .run(measured)
                    }
                    None => Sweeper { target, instruments, is_quick, report }.run(
                        plan,
                        &DeviceCandidate { compiler, programs, launch_limit },
                        measured,
                    ),
                };
                if let Some(Err(error)) =
                    options.save_kernels.as_ref().map(|folder| programs.save(compiler, folder))
                {
                    measured.notes.push(format!("its kernels could not be saved: {error}"));
                }
                // Workloads share their programs.
                if plan.form.workload().is_none() {
                    compiler.forget(programs.all());
                }
                outcome
            });
        derived::add_findings(benchmark, &mut measured);
        let clock_mhz = measured.peak.as_ref().and_then(|peak| peak.clock_mhz);
        // A CPU that is busy throughout has no usual reading to go by.
        let nominal = target.clock_mhz.filter(|_| target.is_cpu).map(f64::from);
        measured.low_clock = clock_mhz.is_some_and(|mhz| instruments.clock.is_low(mhz, nominal));
        measured.notes.extend(measured.low_clock.then(|| LOW_CLOCK_NOTE.into()));
        mistake.into_iter().for_each(|mistake| report(Progress::Mistake(mistake)));
        measured
    }

    /// Builds take as long as the measuring. A GPU with a sound timer does not notice them in the
    /// background; a CPU would, so there several are made at once and nothing is timed meanwhile.
    fn build_ahead(&mut self, remaining: &[Benchmark], report: Report<'_>) {
        if self.built_ahead > 0 || self.options.builds_singly {
            self.built_ahead = self.built_ahead.saturating_sub(1);
            return;
        }
        let programs = |benchmark: &Benchmark| -> Vec<ProgramText> {
            let plans = plan(benchmark, &self.target, &self.options);

            FormPlan::tried_first(&plans)
                .flat_map(|plan| Programs::new(benchmark, plan, &self.target).all())
                .collect()
        };
        if self.target.is_cpu {
            let batch = &remaining[..remaining.len().min(JOINED_BENCHMARKS)];
            report(Progress::BuildingAhead);
            self.compiler.build_joined(&Vec::from_iter(batch.iter().flat_map(programs)));
            self.built_ahead = batch.len() - 1;
        } else if self.instruments.timer == Timer::Event {
            report(Progress::BuildingInBackground);
            self.compiler.build_in_background(remaining.iter().flat_map(programs).collect());
            self.built_ahead = remaining.len();
        }
    }
}

/// The chain by which the timer and the clock are judged. It is guarded when the device has a
/// dialect, so that it also shows whether the compiler takes assembly.
fn load_probe(
    compiler: &Compiler,
    target: &Target,
    launch_limit: LaunchLimit,
) -> Result<(Box<dyn Subject>, Geometry), Fault> {
    let benchmark = suite::probe(target.is_cpu);
    let plans = plan(&benchmark, target, &Options::default());
    let (plan, kernel) = (&plans[0], &plans[0].kernels[0]);
    let reads_counter = target.dialect.is_some() && target.core.has_counter;
    let frame = Frame { reads_counter, ..FormPlan::frame(target) };
    let mut subject = DeviceCandidate {
        compiler,
        programs: Programs { benchmark: &benchmark, plan, frame },
        launch_limit,
    }
    .load(kernel)?;
    let mut geometry = fit(target, 1, subject.facts().demands).map_err(Fault::skipped)?;
    if Approach::default().reach(&mut *subject, geometry, Timer::Wall).is_err() {
        geometry.groups = 1;
        subject.launch(geometry, 1)?;
    }
    Ok((subject, geometry))
}

fn instruments(
    mut probe: Box<dyn Subject>,
    geometry: Geometry,
    target: &Target,
    options: &Options,
) -> Instruments {
    let timer = judge_timer(&mut *probe, geometry).unwrap_or(Timer::Wall);
    let ops = probe.facts().ops_per_iteration;
    let method = match target.core.add_latency {
        _ if probe.facts().counts_cycles => Some((None, ClockSource::Measured)),
        // A scalar add or xor takes one clock on every CPU.
        _ if target.is_cpu => Some((Some(ops), ClockSource::Measured)),
        latency => latency.map(|clocks| (Some(ops * f64::from(clocks)), ClockSource::Inferred)),
    };
    let clock = (options.clock_mhz.map(|mhz| Clock::Fixed(mhz, ClockSource::Override)))
        .or_else(|| {
            method
                .and_then(|(cycles, source)| Clock::probed(probe, geometry, cycles, source, timer))
        })
        .or(target.clock_mhz.map(|mhz| Clock::Fixed(mhz.into(), ClockSource::Reported)))
        .unwrap_or(Clock::Unknown);
    Instruments { timer, clock }
}

pub(super) fn judge_timer(probe: &mut dyn Subject, geometry: Geometry) -> Result<Timer, Fault> {
    warm_up(probe, geometry, Timer::Wall)?;
    let iterations = calibrate(probe, geometry, Timer::Wall, TIMER_TRIAL_SECONDS)?
        .iterations_for(TIMER_TRIAL_SECONDS);
    let trials = (0..5).map(|_| Ok(probe.launch(geometry, iterations)?.timing));
    Ok(Timer::from_trials(&trials.collect::<Result<Vec<_>, Fault>>()?))
}
