//! Sizes launches and times them at one point of a sweep.

use super::Fault;
use super::clock::Clock;
use super::stamps::Counted;
use super::stats::{StoppingRule, median};
use super::subjects::{Facts, Run, Subject};
use crate::device::Geometry;
use crate::result::{ClockSource, Metric, Sample, Timer};

/// The host's clock also sees the scheduler, so it needs longer launches.
const MIN_WALL_SECONDS: f64 = 3e-3;
const MAX_ITERATIONS: u32 = 1 << 30;
const GROWTH: u32 = 8;
/// Within the 65,535 at which one driver ends every loop.
pub const CAPPED_ITERATIONS: u32 = 65_000;
/// Past that, and few enough for the host to run.
const EARLY_END_ITERATIONS: u32 = 100_000;

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct LaunchLimit {
    /// Short, so that a desktop stays usable.
    pub milliseconds: u32,
    /// Lowered where the driver ends longer loops without a word.
    pub iterations: u32,
}

impl Default for LaunchLimit {
    fn default() -> Self {
        Self { milliseconds: 50, iterations: MAX_ITERATIONS }
    }
}

impl LaunchLimit {
    /// What a launch is planned to stay within, with a margin.
    pub fn seconds(self) -> f64 {
        f64::from(self.milliseconds) * 0.9e-3
    }

    pub fn refusal(self) -> String {
        format!(
            "a launch would take over {} ms, which --max-launch-ms can allow",
            self.milliseconds
        )
    }
}

/// Whether the driver ends this kernel's loop early, as Mesa's llvmpipe does every loop.
pub fn cuts_loops_short(
    probe: &mut dyn Subject,
    geometry: Geometry,
    timer: Timer,
) -> Result<bool, Fault> {
    let one_group = Geometry { groups: 1, ..geometry };
    let seconds_for = |probe: &mut dyn Subject, iterations: u32| {
        probe.launch(one_group, iterations).map(|run| timer.seconds(&run.timing))
    };
    seconds_for(probe, 1)?;
    let tenth = EARLY_END_ITERATIONS / 10;
    for iterations in [tenth / 1000, tenth / 100, tenth / 10, tenth] {
        if 10.0 * (seconds_for(probe, iterations)? - seconds_for(probe, 1)?)
            > probe.facts().launch_limit.seconds()
        {
            return Ok(false);
        }
    }
    seconds_for(probe, EARLY_END_ITERATIONS)?;
    Ok(probe.confirm_iterations(one_group, EARLY_END_ITERATIONS).is_err())
}

/// The timer and the clock of one device.
pub struct Instruments {
    pub timer: Timer,
    pub clock: Clock,
}

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub launch_seconds: f64,
    pub rule: StoppingRule,
}

impl Effort {
    /// A final measurement is the longer one, of a point that may be the peak.
    pub fn new(is_cpu: bool, counts_cycles: bool, is_final: bool, is_quick: bool) -> Self {
        let (launch_seconds, min_samples, max_samples) = match (is_final, counts_cycles) {
            (false, true) => (0.4e-3, 3, 3),
            (false, false) if is_cpu => (3e-3, 5, 5),
            (false, false) => (1.5e-3, 3, 3),
            (true, true) => (4e-3, 7, 31),
            (true, false) => (6e-3, 9, 31),
        };
        // A GPU is steady enough for `--quick` to halve the final launches.
        let launch_seconds =
            if is_final && is_quick && !is_cpu { launch_seconds / 2.0 } else { launch_seconds };
        let noise = if is_cpu { 0.01 } else { 0.001 };
        let seconds = if is_quick { 0.06 } else { 0.12 };
        Self { launch_seconds, rule: StoppingRule { min_samples, max_samples, noise, seconds } }
    }
}

/// How long a kernel takes at one geometry.
pub struct Pace {
    /// Launches of one iteration, which hold the fixed cost.
    baseline: Vec<Run>,
    seconds_per_iteration: f64,
    limit: LaunchLimit,
}

pub struct Series {
    pub iterations: u32,
    pub timer: Timer,
    /// Each covers all iterations but the first.
    pub samples: Vec<Sample>,
    pub counted: Option<Counted>,
}

impl Pace {
    /// Launches of a single iteration, after one that is discarded.
    pub fn baseline(subject: &mut dyn Subject, geometry: Geometry) -> Result<Self, Fault> {
        subject.launch(geometry, 1)?;
        let baseline = (0..3).map(|_| subject.launch(geometry, 1)).collect::<Result<_, _>>()?;
        Ok(Self {
            baseline,
            seconds_per_iteration: f64::INFINITY,
            limit: subject.facts().launch_limit,
        })
    }

    fn fixed_seconds(&self, timer: Timer) -> f64 {
        median(self.baseline.iter().map(|run| timer.seconds(&run.timing)))
    }

    fn timer_for(&self, timer: Timer, run: &Run) -> Timer {
        timer.for_all(self.baseline.iter().chain([run]).map(|run| &run.timing))
    }

    pub fn net_seconds(&self, timer: Timer, run: &Run) -> f64 {
        let timer = self.timer_for(timer, run);
        timer.seconds(&run.timing) - self.fixed_seconds(timer)
    }

    pub fn net_cycles(&self, run: &Run) -> Option<f64> {
        let fixed: Option<Vec<f64>> =
            self.baseline.iter().map(|run| Some(run.counted?.cycles)).collect();
        Some(run.counted?.cycles - median(fixed?))
    }

    /// The net time to aim at: well above the fixed cost, and within the limit.
    fn goal(&self, timer: Timer, wanted: f64) -> f64 {
        let fixed = self.fixed_seconds(timer);
        let least = if timer == Timer::Wall { MIN_WALL_SECONDS } else { 0.0 };
        wanted
            .max(least)
            .max(2.0 * fixed)
            .min(self.limit.seconds() - fixed.min(self.limit.seconds() / 2.0))
            .min(f64::from(self.limit.iterations) * self.seconds_per_iteration)
    }

    pub fn iterations_for(&self, seconds: f64) -> u32 {
        1 + ((seconds.min(self.limit.seconds()) / self.seconds_per_iteration) as u32)
            .clamp(1, self.limit.iterations)
    }
}

/// Grows the launches of one kernel from a single group, never risking a long one.
#[derive(Default)]
pub struct Approach {
    /// The most work-items launched so far, and how long one iteration took them.
    known: Option<(usize, f64)>,
}

impl Approach {
    pub fn reach(
        &mut self,
        subject: &mut dyn Subject,
        goal: Geometry,
        timer: Timer,
    ) -> Result<(), Fault> {
        // A sample takes at least two iterations.
        let Facts { launch_limit, retries, .. } = *subject.facts();
        let limit = launch_limit.seconds() / 2.0;
        loop {
            let groups = match self.known {
                None => 1,
                Some((items, seconds)) => {
                    let growth = if retries { (limit / seconds).sqrt() } else { limit / seconds };
                    let affordable = (items as f64 * growth) as usize / goal.group_size;
                    if affordable < goal.groups && affordable * goal.group_size < items * 3 / 2 {
                        return Err(Fault::skipped(launch_limit.refusal()));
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
                seconds = seconds.min(timer.seconds(&subject.launch(geometry, 1)?.timing));
                if seconds < limit / 4.0 {
                    break;
                }
            }
            self.known = Some((geometry.work_items(), seconds));
        }
    }
}

fn does_not_grow() -> Fault {
    Fault::suspect(
        "the time does not grow with the iterations, so the loop was folded or ends early; \
         make each iteration depend on the one before, and store the result",
    )
}

/// Raises the iterations from one until the time of each is known.
pub fn calibrate(
    subject: &mut dyn Subject,
    geometry: Geometry,
    timer: Timer,
    wanted: f64,
) -> Result<Pace, Fault> {
    let mut pace = Pace::baseline(subject, geometry)?;
    let enough = pace.goal(timer, wanted) / f64::from(GROWTH);
    let mut extra = 1;
    loop {
        let mut net =
            || subject.launch(geometry, 1 + extra).map(|run| pace.net_seconds(timer, &run));
        let first = net()?;
        // One slow launch may be a hiccup.
        let seconds = if first >= enough { first.min(net()?) } else { first };
        // Under a cap on loops, a shorter launch has to do.
        let is_capped = extra == pace.limit.iterations && extra < MAX_ITERATIONS;
        if seconds >= enough || (is_capped && seconds >= enough / 4.0) {
            pace.seconds_per_iteration = seconds / f64::from(extra);
            return Ok(pace);
        }
        if extra >= pace.limit.iterations {
            subject.confirm_iterations(geometry, 1 + extra)?;
            // An output check may tell a loop that ends early from one that was folded.
            subject.check_long_launch(geometry, EARLY_END_ITERATIONS.min(extra))?;

            return Err(does_not_grow());
        }
        extra = extra.saturating_mul(GROWTH).min(pace.limit.iterations);
    }
}

/// Runs the kernel until its time stops changing, since a card slows down during a build.
pub fn warm_up(subject: &mut dyn Subject, geometry: Geometry, timer: Timer) -> Result<(), Fault> {
    const LAUNCH_SECONDS: f64 = 2e-3;
    const WINDOW: usize = 4;
    const MAX_WINDOWS: usize = 16;
    let iterations =
        calibrate(subject, geometry, timer, LAUNCH_SECONDS)?.iterations_for(LAUNCH_SECONDS);
    let mut previous = f64::INFINITY;
    for _ in 0..MAX_WINDOWS {
        let times =
            (0..WINDOW).map(|_| Ok(timer.seconds(&subject.launch(geometry, iterations)?.timing)));
        let seconds = median(times.collect::<Result<Vec<f64>, Fault>>()?);
        if seconds > 0.99 * previous {
            break;
        }
        previous = seconds;
    }
    Ok(())
}

impl Instruments {
    /// `metric`, or with no clock its like by the second.
    pub fn able(&self, metric: Metric) -> Metric {
        if self.clock.source().is_some() { metric } else { metric.without_clock() }
    }

    pub fn sample(
        &mut self,
        subject: &mut dyn Subject,
        geometry: Geometry,
        effort: Effort,
    ) -> Result<Series, Fault> {
        for _ in 0..4 {
            let pace = calibrate(subject, geometry, self.timer, effort.launch_seconds)?;
            let goal = pace.goal(self.timer, effort.launch_seconds);
            let series = self.series(subject, geometry, &pace, goal, effort.rule)?;
            // Samples far shorter than planned mean that a busy machine misled the calibration.
            if series.samples.len() >= effort.rule.min_samples
                && median(series.samples.iter().map(|sample| sample.seconds)) >= goal / 4.0
            {
                return Ok(series);
            }
        }
        Err(does_not_grow())
    }

    fn series(
        &mut self,
        subject: &mut dyn Subject,
        geometry: Geometry,
        pace: &Pace,
        goal: f64,
        rule: StoppingRule,
    ) -> Result<Series, Fault> {
        let iterations = pace.iterations_for(goal);
        let mut series =
            Series { iterations, timer: self.timer, samples: Vec::new(), counted: None };
        let counts_itself = pace.net_cycles(&pace.baseline[0]).is_some()
            && self.clock.source() == Some(ClockSource::Measured);
        let mut read_clock =
            || if counts_itself { Ok(None) } else { self.clock.read(self.timer, goal) };
        let (mut before, mut spent, mut rates) = (read_clock()?, 0.0, Vec::new());
        for _ in 0..rule.max_samples + 2 {
            let run = subject.launch(geometry, iterations)?;
            let after = read_clock()?;
            let seconds = pace.net_seconds(self.timer, &run);
            let sample = match (run.counted, pace.net_cycles(&run)) {
                // The count begins inside the kernel, so it holds no launch cost to take out.
                (Some(counted), Some(net_cycles)) if counts_itself => {
                    let hertz = net_cycles / seconds;
                    let share = f64::from(iterations - 1) / f64::from(iterations);
                    Sample { seconds: counted.cycles * share / hertz, clock_mhz: Some(hertz / 1e6) }
                }
                // Interference only ever slows a probe, which would flatter the rate.
                _ => {
                    Sample { seconds, clock_mhz: before.into_iter().chain(after).reduce(f64::max) }
                }
            };
            before = after;
            spent += run.timing.wall;
            if seconds > 0.0 && sample.seconds.is_normal() && sample.seconds > 0.0 {
                rates.push(1.0 / (sample.seconds * sample.clock_mhz.unwrap_or(1.0)));
                series.samples.push(sample);
                series.timer = series.timer.max(pace.timer_for(self.timer, &run));
                series.counted = run.counted;
            }
            if rule.is_met(&rates, spent) {
                break;
            }
        }
        subject.confirm_iterations(geometry, iterations)?;
        Ok(series)
    }
}
