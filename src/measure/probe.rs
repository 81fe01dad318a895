//! Tries a newly opened device with one known kernel, a dependent chain. That shows whether the
//! driver takes assembly, runs its own binaries and finishes long loops, and which timer and clock to use.

use super::calibration::{EARLY_END_ITERATIONS, RampUp, calibrate, warm_up};
use super::clock::Clock;
use super::clock_source::find_clock;
use super::counter::{self, Counter};
use super::disturbance::LoadMonitor;
use super::instruments::Instruments;
use super::limit::Stopwatch;
use super::load::LoadProbe;
use super::neighbour::{NeighbourProbe, WIDE_PROBE};
use super::settings::Settings;
use super::units;
use crate::build::Loader;
use crate::device::{Device, Geometry, Source};
use crate::hardware::Target;
use crate::result::{ClockSource, Params, Timer};
use crate::suite::{self, Benchmark};
use crate::workload::KernelPlan;
use crate::workload::{Context, Fault, FormPlan, Launchable, Outcome, Overrides, plan};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::sync::Arc;

/// Long enough that the cost of most drivers' calls is a small part of the wall time.
const TIMER_TRIAL_SECONDS: f64 = 15e-3;
/// Other processes can hold up many calls in a row, and Mesa can take 0.8 ms over each. So a timer that seems slow
/// gets more trials, and those are as long as any sample.
const TIMER_TRIALS: std::ops::Range<usize> = 5..25;
/// No sample is planned to be longer, whatever --max-launch-ms allows.
const MAX_LOOP_TRIAL_SECONDS: f64 = 45e-3;
/// Within the 65,535 at which one driver ends every loop.
const CAPPED_ITERATIONS: u32 = 65_000;

/// What the probes have found that the driver does not say.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct DeviceTraits {
    /// The count by which rates are divided.
    pub compute_units: u32,
    /// What the steps in a launch's time showed, if they were looked for and clear.
    pub counted_units: Option<u32>,
    pub builds_each_group_size: bool,
    pub has_clock_from_sensors: bool,
}

pub(super) struct Probe {
    pub context: Rc<Context>,
    pub chain: Box<dyn Launchable>,
    pub geometry: Geometry,
}

/// The probe reads the counter wherever there is one, since it needs no CU's number.
pub(super) fn probe_plan<'a>(benchmark: &'a Benchmark, target: &'a Target) -> FormPlan<'a> {
    let mut plan = plan(benchmark, target, &Overrides::default()).swap_remove(0);
    plan.frame.reads_counter =
        target.uses_kernel_clock || (target.dialect.is_some() && target.core.has_counter);
    plan
}

/// With no assembly the probe's loop is long, and so would never reach the iterations at which a short one is cut off.
fn short_probe(target: &Target) -> Option<&'static str> {
    (target.dialect.is_none() && target.profile.looks_for_other_work).then_some("add_float")
}

/// The first programs that a measuring process will ask for.
pub fn probe_sources(target: &Target) -> Vec<Arc<Source>> {
    let names = [
        Some(target.profile.probe),
        short_probe(target),
        target.profile.shares_host_cores.then_some(WIDE_PROBE),
        units::can_count(target).then_some(units::PROBE),
    ];
    let source = |name: &str| {
        let benchmark = suite::probe(name);
        let plan = probe_plan(&benchmark, target);
        plan.source(&plan.kernels[0])
    };
    names.into_iter().flatten().map(source).collect()
}

fn keep_to_opencl_c(target: &mut Target) {
    (target.dialect, target.uses_kernel_clock) = (None, false);
}

/// If the probe does not load, this gives up assembly, and then the pool's binaries.
fn first_probe(
    target: &mut Target,
    loader: &Loader,
    load: impl Fn(&Target) -> Outcome<Probe>,
) -> Outcome<Probe> {
    let mut loaded = load(target);
    if loaded.is_err() && (target.dialect.is_some() || target.uses_kernel_clock) {
        keep_to_opencl_c(target);
        loaded = load(target);
    }
    if loaded.is_err() && loader.uses_pool() {
        loader.leave_pool();
        loaded = load(target);
    }
    // If the probe's binary did not load, no other will.
    if loader.take_own_builds() > 0 {
        loader.leave_pool();
    }
    loaded
}

fn watch_for_load(
    context: &Rc<Context>,
    stopwatch: Stopwatch,
    counter: Counter,
) -> Outcome<LoadMonitor> {
    let profile = context.target.profile;
    let Probe { chain, geometry, .. } = Probe::load(context, profile.probe, stopwatch)?;
    let probe = LoadProbe::new(chain, geometry, stopwatch, counter == Counter::Whole);
    let mut monitor =
        LoadMonitor::new(context.device.clone(), profile, probe, stopwatch.timer == Timer::Event);
    if profile.shares_host_cores {
        let [wide, chain] =
            [WIDE_PROBE, profile.probe].map(|name| Probe::load(context, name, stopwatch));
        monitor.neighbour = NeighbourProbe::new(wide?, chain?, stopwatch).ok();
    }
    monitor.look_before_first_form();
    Ok(monitor)
}

/// `target` has the driver's own count of compute units, so that the probe does not crowd a CPU.
pub fn set_up_instruments(
    device: &Rc<dyn Device>,
    loader: Loader,
    target: Target,
    settings: &Settings,
) -> Outcome<(Instruments, DeviceTraits)> {
    let (loader, stopwatch) = (Rc::new(loader), Stopwatch::new(settings.max_launch_ms));
    let context_for =
        |target: &Target| Context::new(device.clone(), target.clone(), loader.clone());
    let mut target = target.with_compiler(settings.compiler.clone());
    if settings.avoids_assembly {
        keep_to_opencl_c(&mut target);
    }
    let mut probe = first_probe(&mut target, &loader, |target| {
        Probe::load(&context_for(target), target.profile.probe, stopwatch)
    })?;
    let mut early_fault = None;
    let stopwatch = probe.find_stopwatch(stopwatch, settings.known_stopwatch, &mut early_fault)?;
    let one_group = Geometry { groups: 1, ..probe.geometry };
    // The specification ties the rate of `cl_khr_kernel_clock` to nothing.
    let expected_mhz = if target.uses_kernel_clock {
        device.read_clock_mhz().or(target.clock_mhz.map(f64::from))
    } else {
        None
    };
    let counter = counter::examine(&mut *probe.chain, one_group, stopwatch, expected_mhz)?;
    let mut traits = DeviceTraits {
        compute_units: settings.compute_units.unwrap_or(target.compute_units),
        ..DeviceTraits::default()
    };
    if !settings.knows_traits && units::can_count(&target) {
        // A driver that cannot run this probe may still run the benchmarks.
        let _ = units::examine(
            &context_for(&target),
            stopwatch,
            settings.compute_units.is_none(),
            &mut traits,
        );
    }
    let load_monitor = watch_for_load(&context_for(&target), stopwatch, counter)?;
    let clock = (settings.clock_mhz.map(|mhz| Clock::Fixed(mhz, ClockSource::Override)))
        .or_else(|| find_clock(probe, counter, stopwatch, &mut early_fault))
        .or(target.clock_mhz.map(|mhz| Clock::Fixed(mhz.into(), ClockSource::Reported)))
        .unwrap_or(Clock::Unknown);
    traits.has_clock_from_sensors = clock.source() == Some(ClockSource::Inferred)
        && (target.core.add_latency.is_none() || target.compiler.alters_probe);
    target.compute_units = traits.compute_units;
    target.compiler.builds_each_group_size |= traits.builds_each_group_size;
    let instruments = Instruments {
        context: context_for(&target),
        stopwatch,
        clock,
        load_monitor,
        last_busy: device.host_seconds(),
        early_fault,
        drift: 0.0,
    };
    Ok((instruments, traits))
}

impl Probe {
    pub fn load(context: &Rc<Context>, name: &str, stopwatch: Stopwatch) -> Outcome<Self> {
        let (mut chain, mut geometry) = Self::bind(context, name, |kernel| Some(kernel.clone()))?;
        if RampUp::default().reach(&mut *chain, geometry, stopwatch).is_err() {
            geometry.groups = 1;
            chain.launch(geometry, 1)?;
        }
        Ok(Self { context: context.clone(), chain, geometry })
    }

    /// The same chain in a shorter loop.
    pub fn shortened(&self) -> Outcome<Box<dyn Launchable>> {
        Ok(Self::bind(&self.context, self.context.target.profile.probe, KernelPlan::shortened)?.0)
    }

    fn bind(
        context: &Rc<Context>,
        name: &str,
        pick: fn(&KernelPlan) -> Option<KernelPlan>,
    ) -> Outcome<(Box<dyn Launchable>, Geometry)> {
        let benchmark = suite::probe(name);
        let plan = probe_plan(&benchmark, &context.target);
        let kernel = pick(&plan.kernels[0]).expect("the probe's loop is unrolled");
        let problem = plan.workload.load(context, &Params::new(), 1, plan.frame)?;
        let mut chain = plan.bind(context, &problem, &kernel)?;
        let geometry = chain.begin_point(kernel.occupancies[0], &context.target)?;
        Ok((chain, geometry))
    }

    /// Finds the timer and the longest loop, unless an earlier process has found that events are sound. Other work
    /// may have made them look unsound, so that verdict is not kept.
    fn find_stopwatch(
        &mut self,
        mut stopwatch: Stopwatch,
        known: Option<Stopwatch>,
        early_fault: &mut Option<Fault>,
    ) -> Outcome<Stopwatch> {
        if let Some(known) = known.filter(|known| known.timer == Timer::Event) {
            // A warm-up that fails is no reason to refuse the device. The rows will meet the same fault, and report it.
            let _ = warm_up(&mut *self.chain, self.geometry, known);
            return Ok(known);
        }
        let ends_loops_early = match short_probe(&self.context.target) {
            Some(name) => {
                Self::load(&self.context, name, stopwatch)?.ends_loops_early(stopwatch, early_fault)
            }
            None => self.ends_loops_early(stopwatch, early_fault),
        };
        if ends_loops_early? {
            stopwatch.max_iterations = CAPPED_ITERATIONS;
        }
        stopwatch.timer = self.choose_timer(stopwatch).unwrap_or(Timer::Wall);
        Ok(stopwatch)
    }

    /// Mesa's llvmpipe ends every loop early, and says nothing.
    fn ends_loops_early(
        &mut self,
        stopwatch: Stopwatch,
        early_fault: &mut Option<Fault>,
    ) -> Outcome<bool> {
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
        let Err(fault) = self.chain.check_last_launch(one_group, EARLY_END_ITERATIONS) else {
            return Ok(false);
        };
        self.chain.launch(one_group, EARLY_END_ITERATIONS)?;
        let does_it_again = self.chain.check_last_launch(one_group, EARLY_END_ITERATIONS).is_err();
        *early_fault = (!does_it_again).then_some(fault);
        Ok(does_it_again)
    }

    fn choose_timer(&mut self, stopwatch: Stopwatch) -> Outcome<Timer> {
        let (chain, geometry) = (&mut *self.chain, self.geometry);
        warm_up(chain, geometry, stopwatch)?;
        let calibration = calibrate(chain, geometry, stopwatch, TIMER_TRIAL_SECONDS)?;
        let mut trials = Vec::new();
        loop {
            let is_early = trials.len() < TIMER_TRIALS.start;
            let seconds = if is_early { TIMER_TRIAL_SECONDS } else { MAX_LOOP_TRIAL_SECONDS };
            trials.push(chain.launch(geometry, calibration.iterations_for(seconds))?.timing);
            match Timer::from_trials(&trials) {
                Some(Timer::Event) if trials.len() < TIMER_TRIALS.start => {}
                None if trials.len() < TIMER_TRIALS.end => {}
                verdict => return Ok(verdict.unwrap_or(Timer::Wall)),
            }
        }
    }
}
