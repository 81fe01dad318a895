//! Samples a fixed amount of work, run by run.

use super::clock::faster_reading;
use super::instruments::{Effort, Instruments};
use super::limit::Stopwatch;
use super::measurement::{BatchTimes, Measurement};
use super::stopping::StoppingRule;
use crate::device::Geometry;
use crate::result::{LaunchRecord, Residency, Sample};
use crate::stats::median;
use crate::workload::{Launch, Launchable, Outcome};

/// Launches of the longest allowed length that may wait in the queue, since a system's watchdog
/// counts their wait too.
const QUEUED_LIMITS: f64 = 4.0;
/// A tuning that takes this many times as long as the best, in each of its few samples, gets no more.
const PLAINLY_SLOW: f64 = 1.5;
const SAMPLES_OF_THE_SLOW: usize = 2;
const CLOCK_PROBE_SECONDS: f64 = 1e-3;
/// A power cap may lower the clock at any sample, so it is read again after samples of this length in all.
const CLOCK_INTERVAL_SECONDS: f64 = 10e-3;
/// If it has changed by more than this fraction, nothing shows which of those samples had which clock. They are
/// then taken again, though only a few times.
const STEADY_CLOCK: f64 = 0.02;
const MAX_RETAKES: usize = 4;

/// The times of a run that is not a sample.
#[derive(Clone, Copy)]
pub struct Rehearsal {
    pub longest_kernel: f64,
    pub whole_run: f64,
}

/// Runs with a wait after each kernel, to learn how many may safely be queued at once.
pub fn rehearse(
    batch: &mut dyn Launchable,
    geometry: Geometry,
    stopwatch: Stopwatch,
) -> Outcome<Rehearsal> {
    batch.allow_queued(1);
    let mut run = || {
        batch
            .launch(geometry, 1)
            .map(|run| [run.longest, run.timing].map(|timing| stopwatch.seconds(&timing)))
    };
    let [mut longest_kernel, mut whole_run] = run()?;
    // A first launch may compile the kernel.
    if longest_kernel > stopwatch.limit_seconds() / 16.0 {
        let again = run()?;
        (longest_kernel, whole_run) = (longest_kernel.min(again[0]), whole_run.min(again[1]));
    }
    batch.allow_queued(
        ((QUEUED_LIMITS * stopwatch.limit_seconds() / longest_kernel) as usize).max(1),
    );
    Ok(Rehearsal { longest_kernel, whole_run })
}

fn wall_seconds(runs: &[Launch]) -> f64 {
    runs.iter().map(|run| run.timing.wall).sum()
}

/// Runs the batch until it has run enough, and gives the clock beside each run.
fn runs_with_clocks(
    instruments: &mut Instruments,
    batch: &mut dyn Launchable,
    geometry: Geometry,
    is_enough: impl Fn(&[Launch]) -> bool,
) -> Outcome<(Vec<Launch>, Vec<Option<f64>>)> {
    let (mut runs, mut clocks) = (Vec::new(), Vec::new());
    let mut before = instruments.clock.read(CLOCK_PROBE_SECONDS)?;
    // Other work cannot lower a counted clock, so there two readings that differ show a real change.
    let mut retakes = if instruments.context.target.observes_residency() { MAX_RETAKES } else { 0 };
    let mut is_done = false;
    while !is_done {
        let run = batch.launch(geometry, 1)?;
        runs.push(run);
        is_done = is_enough(&runs);
        let is_due = is_done || wall_seconds(&runs[clocks.len()..]) >= CLOCK_INTERVAL_SECONDS;
        // What only the host times has nothing to do with the device's clock.
        if !is_due || run.kernels == 0 {
            continue;
        }
        let after = instruments.clock.read(CLOCK_PROBE_SECONDS)?;
        if retakes > 0 && before.zip(after).is_some_and(|(a, b)| (a / b - 1.0).abs() > STEADY_CLOCK)
        {
            retakes -= 1;
            runs.truncate(clocks.len());
            is_done = false;
        } else {
            clocks.resize(runs.len(), faster_reading(before, after));
        }
        before = after;
    }
    clocks.resize(runs.len(), None);
    Ok((runs, clocks))
}

/// The batch has just been rehearsed. Among a user's tunings, `fastest_seconds` is the best time so far.
pub fn sample(
    instruments: &mut Instruments,
    batch: &mut dyn Launchable,
    geometry: Geometry,
    effort: Effort,
    fastest_seconds: Option<f64>,
) -> Outcome<Measurement> {
    instruments.wake_device()?;
    instruments.check_for_waits(effort)?;
    let context = instruments.context.clone();
    let target = &context.target;
    let (min_samples, max_samples, seconds) = match (effort, fastest_seconds) {
        (Effort::Survey | Effort::Repeat, None) => (3, 7, 0.02),
        // Six are the fewest that give an interval.
        (Effort::Survey, Some(_)) => (6, 15, 0.02),
        _ => (7, 31, 0.1),
    };
    let stopwatch = instruments.stopwatch;
    let is_plainly_slow = |runs: &[Launch]| {
        let limit = if effort == Effort::Survey {
            fastest_seconds.map(|best| PLAINLY_SLOW * best)
        } else {
            None
        };
        runs.len() >= SAMPLES_OF_THE_SLOW
            && limit
                .is_some_and(|limit| runs.iter().all(|run| stopwatch.seconds(&run.timing) > limit))
    };
    let noise = target.profile.batch_noise.max(instruments.harmless_noise());
    let rule = StoppingRule { min_samples, max_samples, noise, seconds }
        .at_most(target.profile.most_samples);

    let is_enough = |runs: &[Launch]| {
        let times = Vec::from_iter(runs.iter().map(|run| stopwatch.seconds(&run.timing)));
        rule.is_met(&times, wall_seconds(runs)) || is_plainly_slow(runs)
    };
    let (runs, clocks) = runs_with_clocks(instruments, batch, geometry, is_enough)?;
    instruments.mark_busy();
    instruments.check_for_waits(effort)?;
    // The outputs were spoilt before the point began. Only the first run spoils them again for one more launch.
    if matches!(effort, Effort::Survey | Effort::Repeat) {
        batch.check_last_launch(geometry, 1)?;
    } else {
        batch.check_long_launch(geometry, 1)?;
    }

    let timer = instruments.stopwatch.timer.for_all(runs.iter().map(|run| &run.timing));
    let properties = batch.properties();
    let launch = runs[0].largest.map(|largest| LaunchRecord {
        groups: largest.groups,
        group_size: largest.group_size,
        iterations: 1,
        ops_per_iteration: properties.work.ops.unwrap_or(0.0) / largest.work_items() as f64,
        timer,
        residency: Residency::Requested,
        launches: Some(runs[0].kernels),
        links: None,
    });
    Ok(Measurement {
        samples: std::iter::zip(&runs, clocks)
            .map(|(run, clock_mhz)| Sample { seconds: timer.seconds(&run.timing), clock_mhz })
            .collect(),
        work: properties.work,
        compute_units: target.compute_units,
        clock_source: instruments.clock.source(),
        launch,
        tuning: properties.tuning.clone(),
        kernel_times: properties.kernel_times.clone(),
        batch: Some(BatchTimes {
            wall_seconds: median(runs.iter().map(|run| run.timing.wall)),
            host_seconds: properties.host_seconds,
        }),
    })
}
