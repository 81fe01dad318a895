//! Tests at the peak that the time is that of the operations which were counted.

use super::findings;
use super::limit::Stopwatch;
use super::measurement::Measurement;
use crate::device::Geometry;
use crate::stats::median;

use crate::workload::{Launchable, Outcome};

/// A test passes as soon as its launches so far do, since a busy machine only ever adds time.
const MAX_ROUNDS: usize = 20;
const LAUNCHES_PER_ROUND: usize = 2;
/// The share of the expected growth that a longer loop must show. The loop's own instructions
/// weigh more in the shorter one: a sound step on a CPU may show only 0.55, and a folded one 0.
const LEAST_GROWTH: f64 = 0.35;

const CLEARLY_FASTER: f64 = 1.08;

/// The times of one kernel's launches so far, of one iteration and of many.
struct IterationTimer {
    geometry: Geometry,
    iterations: u32,
    stopwatch: Stopwatch,
    fixed: Vec<f64>,
    whole: Vec<f64>,
}

/// The time of an undisturbed launch. The very shortest would not do: on a shared CPU a rare launch
/// is far faster than all the others, and it would decide every later round.
fn lower_quartile(times: &mut [f64]) -> f64 {
    *times.select_nth_unstable_by(times.len() / 4, f64::total_cmp).1
}

impl IterationTimer {
    fn new(geometry: Geometry, iterations: u32, stopwatch: Stopwatch) -> Self {
        Self { geometry, iterations, stopwatch, fixed: Vec::new(), whole: Vec::new() }
    }

    /// The time of one iteration, once this many rounds have been launched.
    fn after(&mut self, rounds: usize, kernel: &mut dyn Launchable) -> Outcome<f64> {
        while self.whole.len() < rounds * LAUNCHES_PER_ROUND {
            self.fixed.push(self.stopwatch.seconds(&kernel.launch(self.geometry, 1)?.timing));
            self.whole.push(
                self.stopwatch.seconds(&kernel.launch(self.geometry, self.iterations)?.timing),
            );
        }
        Ok((lower_quartile(&mut self.whole) - lower_quartile(&mut self.fixed))
            / f64::from(self.iterations - 1))
    }
}

/// Tests that the time grows with the steps in the loop, if the kernel has a twin with fewer, and
/// with the iterations.
pub fn time_follows_work(
    kernel: &mut dyn Launchable,
    shortened: Option<&mut (dyn Launchable + '_)>,
    geometry: Geometry,
    iterations: u32,
    stopwatch: Stopwatch,
) -> Outcome {
    let mut full = IterationTimer::new(geometry, iterations, stopwatch);
    if let Some(shortened) = shortened {
        time_follows_unrolling(kernel, &mut full, shortened)?;
    }
    // Launches from long ago would not have met the same load as those they are set against.
    if full.whole.len() > LAUNCHES_PER_ROUND {
        full = IterationTimer::new(geometry, iterations, stopwatch);
    }
    time_follows_iterations(kernel, &mut full)
}

fn time_follows_iterations(kernel: &mut dyn Launchable, many: &mut IterationTimer) -> Outcome {
    let mut few = IterationTimer::new(many.geometry, (many.iterations / 3).max(2), many.stopwatch);
    let mut ratio = 1.0;
    for rounds in 1..=MAX_ROUNDS {
        ratio = many.after(rounds, kernel)? / few.after(rounds, kernel)?;
        // A long launch meets more interference than a short one, so the upper bound is the wider.
        if (0.8..=2.5).contains(&ratio) {
            return Ok(());
        }
    }
    Err(findings::time_grows_unevenly(3.0 * ratio))
}

fn time_follows_unrolling(
    full: &mut dyn Launchable,
    long: &mut IterationTimer,
    shortened: &mut dyn Launchable,
) -> Outcome {
    let ops = |kernel: &dyn Launchable| kernel.properties().work.amount();
    let expected = ops(full) / ops(shortened);
    let mut short = IterationTimer::new(long.geometry, long.iterations, long.stopwatch);
    let mut ratio = 1.0;
    for rounds in 1..=MAX_ROUNDS {
        ratio = long.after(rounds, full)? / short.after(rounds, shortened)?;
        if ratio >= 1.0 + LEAST_GROWTH * (expected - 1.0) {
            return Ok(());
        }
    }
    Err(if full.properties().is_algorithm {
        findings::algorithm_folded(expected, ratio)
    } else {
        findings::step_folded(expected, ratio)
    })
}

/// Whether one of a few launches of `seconds` runs clearly faster than the peak's samples did.
pub fn is_faster_at_length(
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    peak: &Measurement,
    stopwatch: Stopwatch,
    seconds: f64,
    launches: usize,
) -> Outcome<bool> {
    let Some(launch) = &peak.launch else { return Ok(false) };
    let per_iteration =
        median(peak.samples.iter().map(|sample| sample.seconds)) / f64::from(launch.iterations - 1);
    let iterations = ((seconds.min(stopwatch.limit_seconds()) / per_iteration) as u32)
        .clamp(2, stopwatch.max_iterations);
    for _ in 0..launches {
        if stopwatch.seconds(&kernel.launch(geometry, iterations)?.timing) * CLEARLY_FASTER
            < per_iteration * f64::from(iterations)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
