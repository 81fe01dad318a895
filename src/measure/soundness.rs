//! Tests at the peak that the time is that of the operations which were counted.

use super::Fault;
use super::subjects::Subject;
use crate::device::Geometry;
use crate::hardware::Target;
use crate::result::{BenchmarkResult, ClockSource, Point, ResultFile, Status, Timer};
use crate::suite::Benchmark;

/// A busy machine only ever adds time, so each test keeps its shortest launches and tries again.
const ROUNDS: usize = 20;
const LAUNCHES_PER_ROUND: usize = 2;
/// The share of the expected growth that a longer loop must show. The loop's own instructions
/// weigh more in the shorter one: a sound step on a CPU may show only 0.55, and a folded one 0.
const LEAST_GROWTH: f64 = 0.35;

/// The shortest launches so far, of one iteration and of many.
struct Best {
    iterations: u32,
    fixed: f64,
    whole: f64,
}

impl Best {
    fn new(iterations: u32) -> Self {
        Self { iterations, fixed: f64::INFINITY, whole: f64::INFINITY }
    }

    /// Launches again, and gives the time of one iteration.
    fn improve(
        &mut self,
        subject: &mut dyn Subject,
        geometry: Geometry,
        timer: Timer,
    ) -> Result<f64, Fault> {
        for _ in 0..LAUNCHES_PER_ROUND {
            self.fixed = self.fixed.min(timer.seconds(&subject.launch(geometry, 1)?.timing));
            self.whole =
                self.whole.min(timer.seconds(&subject.launch(geometry, self.iterations)?.timing));
        }
        Ok((self.whole - self.fixed) / f64::from(self.iterations - 1))
    }
}

pub fn time_follows_iterations(
    subject: &mut dyn Subject,
    geometry: Geometry,
    iterations: u32,
    timer: Timer,
) -> Result<(), Fault> {
    let mut many = Best::new(iterations);
    let mut few = Best::new((iterations / 3).max(2));
    let mut ratio = 1.0;
    for _ in 0..ROUNDS {
        ratio = many.improve(subject, geometry, timer)? / few.improve(subject, geometry, timer)?;
        // A long launch meets more interference than a short one, so the upper bound is the wider.
        if (0.8..=2.5).contains(&ratio) {
            return Ok(());
        }
    }
    Err(Fault::suspect(format!(
        "the time does not grow in step with the iterations: three times as many take {:.1} times \
         as long; make every iteration do the same work, or run on an idle machine",
        3.0 * ratio
    )))
}

pub fn time_follows_unrolling(
    full: &mut dyn Subject,
    shortened: &mut dyn Subject,
    geometry: Geometry,
    iterations: u32,
    timer: Timer,
) -> Result<(), Fault> {
    let expected = full.facts().ops_per_iteration / shortened.facts().ops_per_iteration;
    let mut long = Best::new(iterations);
    let mut short = Best::new(iterations);
    let mut ratio = 1.0;
    for _ in 0..ROUNDS {
        ratio = long.improve(full, geometry, timer)? / short.improve(shortened, geometry, timer)?;
        if ratio >= 1.0 + LEAST_GROWTH * (expected - 1.0) {
            return Ok(());
        }
    }
    Err(Fault::suspect(format!(
        "the compiler folded the step: a loop with {expected:.0} times the steps takes {ratio:.1} \
         times as long; feed each result into the next operation, as in `x += y; y += x;`, or use a `ring`"
    )))
}

pub fn is_within_ceiling(peak: &Point, target: &Target, operand_bytes: usize) -> Result<(), Fault> {
    let (Some(rate), Some(ceiling)) = (peak.ops_per_clock_per_cu, target.ceiling(operand_bytes))
    else {
        return Ok(());
    };
    let (slack, advice) = match peak.clock_source {
        Some(ClockSource::Measured | ClockSource::Inferred) => (1.03, ""),
        Some(ClockSource::Override) => (1.03, ", or correct --clock-mhz"),
        // Cards boost past the clock that they report.
        _ => (1.25, ", or give the running clock with --clock-mhz"),
    };
    if rate <= ceiling * slack {
        return Ok(());
    }
    Err(Fault::suspect(format!(
        "{rate:.1} operations per clock is more than the {ceiling} that this device can issue, so \
         some were folded or fused; make each depend on the last and check `ops`{advice}"
    )))
}

/// An audit speaks only for the compiler that it read, so a suite may also give the least share
/// of its baseline's rate that the right instruction reaches.
pub fn hold_to_floor(benchmark: &Benchmark, measured: &mut BenchmarkResult, earlier: &ResultFile) {
    let core = earlier.device.identity().core;
    let names = [Some(&core.id), core.architecture.as_ref(), core.family.as_ref()];
    let Some(floor) = names.into_iter().flatten().find_map(|name| benchmark.floors.get(name))
    else {
        return;
    };
    let baseline = benchmark
        .baseline
        .as_ref()
        .and_then(|id| earlier.find(id))
        .filter(|row| row.status == Status::Ok);
    let (share, of) = match baseline {
        Some(row) => (measured.rate().zip(row.rate()), row.id.as_str()),
        None => {
            let per_clock = measured.peak.as_ref().and_then(|peak| peak.ops_per_clock_per_cu);
            (per_clock.zip(core.issue_lanes.map(f64::from)), "the device's issue rate")
        }
    };
    if let Some(share) = share
        .map(|(own, other)| own / other)
        .filter(|share| share < floor && measured.status == Status::Ok)
    {
        measured.status = Status::Suspect;
        measured.reason = Some(format!(
            "it runs at {share:.2} of {of}, and the right instruction reaches at least {floor}, so the \
             compiler has probably used a slower one; see `gpubench inspect --filter {}`",
            measured.id
        ));
    }
}
