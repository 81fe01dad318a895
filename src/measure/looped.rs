//! Samples a kernel that has a timed loop. A launch of one iteration is subtracted from each sample.

use super::calibration::{Calibration, calibrate};
use super::clock::faster_reading;
use super::findings;
use super::instruments::{Effort, Instruments, LONG_LAUNCH_SECONDS};
use super::measurement::Measurement;
use super::overlap::{Cost, hidden_set_up};
use super::stopping::StoppingRule;
use crate::device::Geometry;
use crate::hardware::Target;
use crate::result::{ClockSource, LaunchRecord, Residency, Sample, Timer};
use crate::stats::median;
use crate::workload::{Launchable, Outcome, Residents, Work};

/// A busy machine may mislead the calibration, which is then made again.
const CALIBRATIONS: usize = 4;

struct Series {
    iterations: u32,
    timer: Timer,
    samples: Vec<Sample>,
    /// Whether the stopping rule has been met.
    is_enough: bool,
    /// Of the last launch.
    residents: Option<Residents>,
}

/// The best that a kernel's time can be told by. The more precise it is, the shorter a launch may be.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    /// The kernel counts its own cycles.
    Cycles,
    /// A GPU's events.
    Events,
    /// The host's clock on a GPU. Waking from a long wait can take 0.5 ms more than from a short one, which the
    /// subtraction leaves in.
    HostWaiting,
    Rough,
}

/// The length of a launch, and when there are enough.
fn budget(instruments: &Instruments, effort: Effort, precision: Precision) -> (f64, StoppingRule) {
    let profile = instruments.context.target.profile;
    let (launch_seconds, min_samples, max_samples) = match (effort, precision) {
        (Effort::Survey, Precision::Cycles) => (0.2e-3, 3, 3),
        (Effort::Survey, Precision::Events) => (0.4e-3, 3, 3),
        (Effort::Survey, Precision::HostWaiting | Precision::Rough) => {
            (profile.survey_seconds, profile.survey_samples, profile.survey_samples)
        }
        (Effort::Long, _) | (_, Precision::HostWaiting) => (LONG_LAUNCH_SECONDS, 7, 7),
        (_, Precision::Cycles) => (1.6e-3, 7, 31),
        (_, Precision::Events) => (4e-3, 7, 31),
        (_, Precision::Rough) => (6e-3, 9, 31),
    };
    let is_brief = matches!(effort, Effort::BriefFinal | Effort::Repeat)
        && precision != Precision::HostWaiting;
    let (share, seconds) = if is_brief { (profile.quick_launch_share, 0.06) } else { (1.0, 0.12) };
    let noise = profile.loop_noise.max(instruments.harmless_noise());
    let rule = StoppingRule { min_samples, max_samples, noise, seconds };
    (launch_seconds * share, rule.at_most(profile.most_samples))
}

pub fn sample(
    instruments: &mut Instruments,
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    effort: Effort,
) -> Outcome<Measurement> {
    let context = instruments.context.clone();
    let profile = context.target.profile;
    // A matrix kernel's set-up is long, and in a short launch would leave its rate a tenth of a percent too high.
    let is_matrix = kernel.properties().instruction.ops_per_item > 1.0;
    let precision = if kernel.properties().counts_cycles && !is_matrix {
        Precision::Cycles
    } else if !profile.has_warps {
        Precision::Rough
    } else if instruments.stopwatch.timer == Timer::Event {
        Precision::Events
    } else {
        Precision::HostWaiting
    };
    let (wanted, rule) = budget(instruments, effort, precision);
    for _ in 0..CALIBRATIONS {
        let calibration = calibrate(kernel, geometry, instruments.stopwatch, wanted)?;
        let goal = calibration.goal(wanted);
        instruments.check_for_waits(effort)?;
        let series = series(instruments, kernel, geometry, &calibration, goal, rule)?;
        instruments.check_for_waits(effort)?;
        let is_as_planned = (series.is_enough || series.samples.len() >= rule.min_samples)
            && median(series.samples.iter().map(|sample| sample.seconds)) >= goal / 4.0;
        if is_as_planned {
            return Ok(series.into_measurement(
                kernel.properties().work,
                geometry,
                &context.target,
                instruments.clock.source(),
            ));
        }
    }
    Err(findings::time_does_not_grow())
}

fn series(
    instruments: &mut Instruments,
    kernel: &mut dyn Launchable,
    geometry: Geometry,
    calibration: &Calibration,
    goal: f64,
    rule: StoppingRule,
) -> Outcome<Series> {
    let iterations = calibration.iterations_for(goal);
    let mut series = Series {
        iterations,
        timer: instruments.stopwatch.timer,
        samples: Vec::new(),
        is_enough: false,
        residents: None,
    };
    let clock = &mut instruments.clock;
    let counts_itself =
        calibration.counts_cycles() && clock.source() == Some(ClockSource::Measured);
    let mut read_clock = || if counts_itself { Ok(None) } else { clock.read(goal) };
    let (mut before, mut spent, mut rates) = (read_clock()?, 0.0, Vec::new());
    for _ in 0..rule.max_samples + 2 {
        let launch = kernel.launch(geometry, iterations)?;
        let after = read_clock()?;
        let seconds = calibration.net_seconds(&launch);
        let clock_mhz = match calibration.net_cycles(&launch) {
            Some(cycles) if counts_itself => Some(cycles / seconds / 1e6),
            _ => faster_reading(before, after),
        };
        before = after;
        spent += launch.timing.wall;
        let is_positive = |figure: f64| figure.is_normal() && figure > 0.0;
        if is_positive(seconds) && clock_mhz.is_none_or(is_positive) {
            rates.push(1.0 / (seconds * clock_mhz.unwrap_or(1.0)));
            series.samples.push(Sample { seconds, clock_mhz });
            series.timer = series.timer.max(calibration.timer_for(&launch));
        }
        series.is_enough = rule.is_met(&rates, spent);
        if series.is_enough {
            break;
        }
    }
    instruments.mark_busy();
    series.residents = kernel.residents(geometry)?;
    kernel.check_last_launch(geometry, iterations)?;
    // A CPU's thread runs one work-group after another, so nothing overlaps there.
    let can_overlap = instruments.context.target.profile.has_warps
        && (counts_itself || series.timer == Timer::Event);
    if can_overlap && !series.samples.is_empty() {
        let cost = if counts_itself { Cost::Cycles } else { Cost::Seconds };
        let per_second = |sample: &Sample| {
            if counts_itself { sample.clock_mhz.unwrap_or(f64::INFINITY) * 1e6 } else { 1.0 }
        };
        let net = median(series.samples.iter().map(|sample| sample.seconds * per_second(sample)));
        let hidden = hidden_set_up(kernel, geometry, calibration, iterations, cost, net)?;
        for sample in &mut series.samples {
            sample.seconds += hidden / per_second(sample);
        }
    }
    Ok(series)
}

impl Series {
    /// `each` is the work of one work-item in one iteration.
    fn into_measurement(
        self,
        each: Work,
        geometry: Geometry,
        target: &Target,
        clock_source: Option<ClockSource>,
    ) -> Measurement {
        let units = target.compute_units as usize;
        let work = each.of_loop(geometry.work_items(), self.iterations - 1);
        let warps = geometry.work_items() / target.warp_size as usize / units;
        let residency = match self.residents {
            _ if each.steps.is_some() => Residency::Requested,
            None => Residency::Requested,
            Some(residents) if residents == Residents { units, warps } => Residency::Observed,
            Some(_) => Residency::Refuted,
        };
        let launch = LaunchRecord {
            groups: geometry.groups,
            group_size: geometry.group_size,
            iterations: self.iterations,
            ops_per_iteration: each.ops.or(each.steps).unwrap_or(0.0),
            timer: self.timer,
            residency,
            launches: None,
            links: None,
        };
        Measurement {
            samples: self.samples,
            work,
            compute_units: target.compute_units,
            clock_source,
            launch: Some(launch),
            batch: None,
            tuning: None,
            kernel_times: Vec::new(),
        }
    }
}
