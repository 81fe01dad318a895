//! Grows a loop's launches from the smallest one, until their length is known and never too long.

use super::findings;
use super::limit::{MAX_ITERATIONS, Stopwatch};
use crate::device::Geometry;
use crate::result::Timer;
use crate::stats::median;
use crate::workload::{Launch, Launchable, Outcome};

/// The host's clock also sees the scheduler, so it needs longer launches.
const MIN_WALL_SECONDS: f64 = 3e-3;
/// A sample lasts at least this many times the fixed cost of a launch. By the host's clock that cost includes
/// the call, which varies, so the multiple is larger there.
const WALL_FIXED_COST_MULTIPLE: f64 = 40.0;
const EVENT_FIXED_COST_MULTIPLE: f64 = 2.0;
const GROWTH: u32 = 8;
/// A timer may be too coarse to show a launch of one iteration.
const MAX_FIRST_ITERATIONS: u32 = 64;
/// Past the 65,535 at which one driver ends every loop, and few enough for the host to run.
pub const EARLY_END_ITERATIONS: u32 = 100_000;

/// How long a kernel takes at one geometry.
pub struct Calibration {
    /// Launches of one iteration, which hold the fixed cost.
    baseline: Vec<Launch>,
    seconds_per_iteration: f64,
    stopwatch: Stopwatch,
}

impl Calibration {
    pub fn fixed_seconds(&self, timer: Timer) -> f64 {
        median(self.baseline.iter().map(|launch| timer.seconds(&launch.timing)))
    }

    /// The one timer by which this launch and the baseline can be compared.
    pub fn timer_for(&self, launch: &Launch) -> Timer {
        self.stopwatch
            .timer
            .for_all(self.baseline.iter().chain([launch]).map(|launch| &launch.timing))
    }

    /// The time of all iterations but the first.
    pub fn net_seconds(&self, launch: &Launch) -> f64 {
        let timer = self.timer_for(launch);
        timer.seconds(&launch.timing) - self.fixed_seconds(timer)
    }

    pub fn uses_events(&self) -> bool {
        self.stopwatch.timer == Timer::Event
    }

    pub fn counts_cycles(&self) -> bool {
        self.baseline.iter().all(|launch| launch.cycles.is_some())
    }

    pub fn fixed_cycles(&self) -> Option<f64> {
        self.baseline.iter().map(|launch| launch.cycles).collect::<Option<Vec<f64>>>().map(median)
    }

    pub fn net_cycles(&self, launch: &Launch) -> Option<f64> {
        Some(launch.cycles? - self.fixed_cycles()?)
    }

    /// The net time to aim at: well above the fixed cost, and within the limit.
    pub fn goal(&self, wanted: f64) -> f64 {
        let Stopwatch { timer, max_iterations, .. } = self.stopwatch;
        let (fixed, limit) = (self.fixed_seconds(timer), self.stopwatch.limit_seconds());
        let least = match timer {
            Timer::Wall => MIN_WALL_SECONDS.max(WALL_FIXED_COST_MULTIPLE * fixed),
            Timer::Event => EVENT_FIXED_COST_MULTIPLE * fixed,
        };
        wanted
            .max(least)
            .min(limit - fixed.min(limit / 2.0))
            .min(f64::from(max_iterations) * self.seconds_per_iteration)
    }

    /// The iterations of a launch that takes `wanted` seconds, or longer if the timer needs that, within the limit.
    pub fn iterations_to_time(&self, wanted: f64) -> u32 {
        self.iterations_for(self.goal(wanted))
    }

    pub fn iterations_for(&self, seconds: f64) -> u32 {
        let extra = seconds.min(self.stopwatch.limit_seconds()) / self.seconds_per_iteration;
        1 + (extra as u32).clamp(1, self.stopwatch.max_iterations)
    }
}

/// Raises the iterations until the time of each is known well enough to aim at `wanted`.
pub fn calibrate(
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    stopwatch: Stopwatch,
    wanted: f64,
) -> Outcome<Calibration> {
    // The first launch at a new geometry is often slow, so it is discarded.
    kernel.launch(geometry, 1)?;
    let baseline = (0..3).map(|_| kernel.launch(geometry, 1)).collect::<Outcome<_>>()?;
    let mut calibration = Calibration { baseline, seconds_per_iteration: f64::INFINITY, stopwatch };
    let enough = calibration.goal(wanted) / f64::from(GROWTH);
    // No iteration takes longer than the whole launch of one did, so the shortest launches can be left out.
    let affordable = calibration.goal(wanted) / 2.0 / calibration.fixed_seconds(stopwatch.timer);
    let mut extra = (affordable as u32).clamp(1, MAX_FIRST_ITERATIONS);
    loop {
        let mut net =
            || kernel.launch(geometry, 1 + extra).map(|launch| calibration.net_seconds(&launch));
        let first = net()?;
        // One slow launch may have been held up.
        let seconds = if first >= enough { first.min(net()?) } else { first };
        // Under a cap on loops, a shorter launch has to do.
        let is_capped = extra == stopwatch.max_iterations && extra < MAX_ITERATIONS;
        if seconds >= enough || (is_capped && seconds >= enough / 4.0) {
            calibration.seconds_per_iteration = seconds / f64::from(extra);
            return Ok(calibration);
        }
        if extra >= stopwatch.max_iterations {
            kernel.check_last_launch(geometry, 1 + extra)?;
            // A check of the output may tell a loop that ends early from one that was folded.
            kernel.check_long_launch(geometry, EARLY_END_ITERATIONS.min(extra))?;
            return Err(findings::time_does_not_grow());
        }
        extra = extra.saturating_mul(GROWTH).min(stopwatch.max_iterations);
    }
}

/// Grows the launches of one kernel from a single group, so that none risks being a long one.
#[derive(Default)]
pub struct RampUp {
    /// Whether work-items retry when they collide, so that the time grows with their square.
    pub retries: bool,
    /// The most work-items launched so far, and how long one iteration took them.
    pub largest: Option<(usize, f64)>,
}

impl RampUp {
    /// Fails if a launch of that size would be too long.
    pub fn reach(
        &mut self,
        kernel: &mut dyn Launchable,
        goal: Geometry,
        stopwatch: Stopwatch,
    ) -> Outcome {
        // A sample takes at least two iterations.
        let limit = stopwatch.limit_seconds() / 2.0;
        loop {
            let groups = match self.largest {
                None => 1,
                Some((items, seconds)) => {
                    let growth =
                        if self.retries { (limit / seconds).sqrt() } else { limit / seconds };
                    let affordable = (items as f64 * growth) as usize / goal.group_size;
                    if affordable < goal.groups && affordable * goal.group_size < items * 3 / 2 {
                        return Err(findings::launch_too_long(stopwatch.max_launch_ms));
                    }
                    if items >= goal.work_items() {
                        return Ok(());
                    }
                    affordable.clamp(1, goal.groups)
                }
            };
            let geometry = Geometry { groups, ..goal };
            // A first launch may compile the kernel, and any launch may be held up.
            let mut seconds = f64::INFINITY;
            for _ in 0..4 {
                seconds = seconds.min(stopwatch.seconds(&kernel.launch(geometry, 1)?.timing));
                if seconds < limit / 4.0 {
                    break;
                }
            }
            self.largest = Some((geometry.work_items(), seconds));
        }
    }
}

/// Runs the kernel until its time stops falling, since a device slows down while it is idle.
pub fn warm_up(kernel: &mut dyn Launchable, geometry: Geometry, stopwatch: Stopwatch) -> Outcome {
    const LAUNCH_SECONDS: f64 = 2e-3;
    const WINDOW: usize = 4;
    const MAX_WINDOWS: usize = 16;
    let iterations =
        calibrate(kernel, geometry, stopwatch, LAUNCH_SECONDS)?.iterations_for(LAUNCH_SECONDS);
    let mut previous = f64::INFINITY;
    for _ in 0..MAX_WINDOWS {
        let times = (0..WINDOW)
            .map(|_| Ok(stopwatch.seconds(&kernel.launch(geometry, iterations)?.timing)));
        let seconds = median(times.collect::<Outcome<Vec<f64>>>()?);
        if seconds > 0.99 * previous {
            break;
        }
        previous = seconds;
    }
    Ok(())
}
