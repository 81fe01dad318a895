//! Tries a newly opened device with one known kernel, a dependent chain. That shows whether the
//! driver takes assembly, runs its own binaries and finishes long loops, and which timer and clock to use.

use super::calibration::{EARLY_END_ITERATIONS, RampUp, calibrate, warm_up};
use super::clock::Clock;
use super::counter::{self, Counter};
use super::disturbance::LoadMonitor;
use super::instruments::Instruments;
use super::limit::Stopwatch;
use super::load::LoadProbe;
use super::settings::Settings;
use crate::build::Loader;
use crate::device::{Device, Geometry, Source};
use crate::hardware::Target;
use crate::result::{ClockSource, Params, Timer};
use crate::suite::{self, Benchmark};
use crate::workload::{Context, FormPlan, Launchable, Outcome, Overrides, plan};
use std::rc::Rc;
use std::sync::Arc;

/// Long enough that the cost of the call is a small part of the wall time.
const TIMER_TRIAL_SECONDS: f64 = 15e-3;
/// Other processes can hold up many calls in a row, so a timer that seems slow gets more trials.
const TIMER_TRIALS: std::ops::Range<usize> = 5..25;
/// No sample is planned to be longer, whatever --max-launch-ms allows.
const MAX_LOOP_TRIAL_SECONDS: f64 = 45e-3;
/// Within the 65,535 at which one driver ends every loop.
const CAPPED_ITERATIONS: u32 = 65_000;

struct Probe {
    chain: Box<dyn Launchable>,
    geometry: Geometry,
}

/// The probe reads the counter wherever there is one, since it needs no CU's number.
pub(super) fn probe_plan<'a>(benchmark: &'a Benchmark, target: &'a Target) -> FormPlan<'a> {
    let mut plan = plan(benchmark, target, &Overrides::default()).swap_remove(0);
    plan.frame.reads_counter =
        target.uses_kernel_clock || (target.dialect.is_some() && target.core.has_counter);
    plan
}

/// The first program that a measuring process will ask for.
pub fn probe_source(target: &Target) -> Arc<Source> {
    let benchmark = suite::probe(target.profile.probe);
    let plan = probe_plan(&benchmark, target);
    plan.source(&plan.kernels[0])
}

/// `target` has the driver's own count of compute units, so that the probe does not crowd a CPU.
pub fn set_up_instruments(
    device: &Rc<dyn Device>,
    loader: Loader,
    target: Target,
    settings: &Settings,
) -> Outcome<Instruments> {
    let (loader, mut stopwatch) = (Rc::new(loader), Stopwatch::new(settings.max_launch_ms));
    let load = |target: &Target| {
        Probe::load(&Context::new(device.clone(), target.clone(), loader.clone()), stopwatch)
    };
    let mut target = target.with_compiler(settings.compiler.clone());
    let keep_to_opencl_c = |target: &mut Target| {
        (target.dialect, target.uses_kernel_clock) = (None, false);
    };
    if settings.avoids_assembly {
        keep_to_opencl_c(&mut target);
    }
    let mut loaded = load(&target);
    if loaded.is_err() && (target.dialect.is_some() || target.uses_kernel_clock) {
        keep_to_opencl_c(&mut target);
        loaded = load(&target);
    }
    if loaded.is_err() && loader.uses_pool() {
        loader.leave_pool();
        loaded = load(&target);
    }
    let mut probe = loaded?;
    // If the probe's binary did not load, no other will.
    if loader.take_own_builds() > 0 {
        loader.leave_pool();
    }
    if probe.ends_loops_early(stopwatch)? {
        stopwatch.max_iterations = CAPPED_ITERATIONS;
    }
    stopwatch.timer = probe.choose_timer(stopwatch).unwrap_or(Timer::Wall);
    let one_group = Geometry { groups: 1, ..probe.geometry };
    let counter = counter::examine(&mut *probe.chain, one_group, stopwatch)?;
    let Probe { chain, geometry } =
        Probe::load(&Context::new(device.clone(), target.clone(), loader.clone()), stopwatch)?;
    let load_monitor = LoadMonitor::new(
        device.clone(),
        target.profile,
        LoadProbe::new(chain, geometry, stopwatch, counter == Counter::Whole),
        stopwatch.timer == Timer::Event,
    );
    let clock = (settings.clock_mhz.map(|mhz| Clock::Fixed(mhz, ClockSource::Override)))
        .or_else(|| probe.into_clock(&target, counter, stopwatch))
        .or(target.clock_mhz.map(|mhz| Clock::Fixed(mhz.into(), ClockSource::Reported)))
        .unwrap_or(Clock::Unknown);
    target.compute_units = settings.compute_units.unwrap_or(target.compute_units);
    Ok(Instruments {
        context: Context::new(device.clone(), target, loader),
        stopwatch,
        clock,
        load_monitor,
        last_busy: device.host_seconds(),
    })
}

impl Probe {
    fn load(context: &Rc<Context>, stopwatch: Stopwatch) -> Outcome<Self> {
        let target = &context.target;
        let benchmark = suite::probe(target.profile.probe);
        let plan = probe_plan(&benchmark, target);
        let (kernel, problem) =
            (&plan.kernels[0], plan.workload.load(context, &Params::new(), 1, plan.frame)?);
        let mut chain = plan.bind(context, &problem, kernel)?;
        let mut geometry = chain.begin_point(kernel.occupancies[0], target)?;
        if RampUp::default().reach(&mut *chain, geometry, stopwatch).is_err() {
            geometry.groups = 1;
            chain.launch(geometry, 1)?;
        }
        Ok(Self { chain, geometry })
    }

    /// Mesa's llvmpipe ends every loop early, and says nothing.
    fn ends_loops_early(&mut self, stopwatch: Stopwatch) -> Outcome<bool> {
        let one_group = Geometry { groups: 1, ..self.geometry };
        let mut seconds_for = |iterations: u32| {
            self.chain.launch(one_group, iterations).map(|launch| stopwatch.seconds(&launch.timing))
        };
        seconds_for(1)?;
        let tenth = EARLY_END_ITERATIONS / 10;
        for iterations in [tenth / 1000, tenth / 100, tenth / 10, tenth] {
            // The next trial is ten times as long. If that is too long, so is any loop that could end early.
            if 10.0 * (seconds_for(iterations)? - seconds_for(1)?)
                > MAX_LOOP_TRIAL_SECONDS.min(stopwatch.limit_seconds())
            {
                return Ok(false);
            }
        }
        seconds_for(EARLY_END_ITERATIONS)?;
        Ok(self.chain.check_last_launch(one_group, EARLY_END_ITERATIONS).is_err())
    }

    fn choose_timer(&mut self, stopwatch: Stopwatch) -> Outcome<Timer> {
        let (chain, geometry) = (&mut *self.chain, self.geometry);
        warm_up(chain, geometry, stopwatch)?;
        let iterations = calibrate(chain, geometry, stopwatch, TIMER_TRIAL_SECONDS)?
            .iterations_for(TIMER_TRIAL_SECONDS);
        let mut trials = Vec::new();
        loop {
            trials.push(chain.launch(geometry, iterations)?.timing);
            match Timer::from_trials(&trials) {
                Some(Timer::Event) if trials.len() < TIMER_TRIALS.start => {}
                None if trials.len() < TIMER_TRIALS.end => {}
                verdict => return Ok(verdict.unwrap_or(Timer::Wall)),
            }
        }
    }

    fn into_clock(self, target: &Target, counter: Counter, stopwatch: Stopwatch) -> Option<Clock> {
        let Self { chain, mut geometry } = self;
        let adds = chain.properties().work.ops?;
        let (cycles_per_iteration, source) = match (counter, target.profile.add_latency) {
            (Counter::Whole, _) => (None, ClockSource::Measured),
            (Counter::Narrow { cycles_per_iteration }, _) => {
                // That count is of a lone group.
                geometry.groups = 1;
                (Some(cycles_per_iteration), ClockSource::Measured)
            }
            (Counter::Unusable, Some(latency)) => {
                (Some(adds * f64::from(latency)), ClockSource::Measured)
            }
            (Counter::Unusable, None) => {
                if target.compiler.alters_probe {
                    return None;
                }
                let latency = target.core.add_latency?;
                (Some(adds * f64::from(latency)), ClockSource::Inferred)
            }
        };
        Clock::probed(chain, geometry, cycles_per_iteration, source, stopwatch)
    }
}
