//! Peaks that are measured again in new processes. Samples show only the noise within one, and
//! where the driver puts a buffer, or what else the host is doing, can move a figure further.

use super::stats::median_interval;
use crate::device::{Buffer, Queue};
use crate::result::{BenchmarkResult, Params, Point, Repeat, Status};
use serde::{Deserialize, Serialize};

/// The fewest runs that give the median a 95% interval.
pub const DRIFTING_RUNS: u32 = 6;

/// A tuning may lead only because it suits where that run's buffers lay, so its rivals return too.
const MAX_TUNINGS: usize = 4;
const SPACER_BYTES: usize = 1 << 20;
const SPACERS_PER_RUN: u32 = 3;
const PLACEMENTS: u32 = 8;

/// Where a benchmark had its peak.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PeakPlace {
    pub form: String,
    /// The params of the best points at the peak's problem.
    pub tunings: Vec<Params>,
}

impl PeakPlace {
    pub fn of(measured: &BenchmarkResult) -> Option<Self> {
        let peak = measured.peak.as_ref().filter(|_| measured.status == Status::Ok)?;
        let mut rivals: Vec<(f64, &Params)> = (measured.points.iter())
            .filter(|point| point.params != peak.params)
            .filter(|point| measured.problem_of(point) == measured.problem_of(peak))
            .filter_map(|point| Some((point.score(measured.metric)?, &point.params)))
            .collect();
        rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = std::iter::once(&peak.params).chain(rivals.into_iter().map(|rival| rival.1));
        Some(Self {
            form: measured.form.clone()?,
            tunings: best.take(MAX_TUNINGS).cloned().collect(),
        })
    }
}

/// Buffers that only take up room. A driver gives each new process the same addresses, so without
/// them the later runs would all share one placement's luck.
pub fn spacers(queue: &Queue, earlier_runs: u32) -> Vec<Buffer> {
    let spacer = |_| {
        let buffer = queue.buffer(SPACER_BYTES).ok()?;
        // A buffer gets its memory when it is first used.
        queue.write(&buffer, &[0; 4]).ok().map(|()| buffer)
    };
    (0..earlier_runs % PLACEMENTS * SPACERS_PER_RUN).filter_map(spacer).collect()
}

/// Adds a later run to `measured`. `peaks` holds those of its sound runs so far, in their order.
pub fn add_run(measured: &mut BenchmarkResult, peaks: &mut Vec<Point>, again: BenchmarkResult) {
    let reason = again.reason.unwrap_or_default();
    match (again.status, again.peak) {
        (Status::Ok, Some(peak)) => {
            if peaks.is_empty() {
                peaks.extend(measured.peak.clone());
            }
            peaks.push(peak);
            take_middle(measured, peaks);
        }
        (Status::Failed, _) => {
            (measured.status, measured.verified) = (Status::Failed, false);
            measured.reason = Some(format!("in a later run, {reason}"));
        }
        (status, _) => {
            let note = format!("a later run was {status}, and is left out: {reason}");
            if !measured.notes.contains(&note) {
                measured.notes.push(note);
            }
        }
    }
}

/// The middle run, or the slower of two, becomes the peak.
fn take_middle(measured: &mut BenchmarkResult, peaks: &[Point]) {
    let metric = measured.metric;
    let mut ranked: Vec<(f64, &Point)> =
        peaks.iter().filter_map(|peak| Some((peak.score(metric)?, peak))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some((_, middle)) = ranked.get(ranked.len().saturating_sub(1) / 2) else { return };
    let figures: Vec<f64> = peaks.iter().filter_map(|peak| peak.value(metric)).collect();
    let interval_95 = median_interval(&figures).or(middle.interval_95);
    measured.peak = Some(Point { interval_95, ..(*middle).clone() });
    let repeat = |peak: &Point| {
        Some(Repeat {
            per_clock: metric.by_the_clock().and_then(|metric| peak.value(metric)),
            per_second: peak.value(metric.without_clock())?,
        })
    };
    measured.runs = peaks.iter().filter_map(repeat).collect();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::Metric;

    fn run(rate: f64) -> BenchmarkResult {
        let peak = Point { bytes_per_second: Some(rate), ..Point::default() };
        BenchmarkResult {
            status: Status::Ok,
            metric: Metric::BytesPerSecond,
            points: vec![peak.clone()],
            peak: Some(peak),
            ..BenchmarkResult::default()
        }
    }

    #[test]
    fn the_middle_run_is_the_peak_and_all_of_them_give_its_interval() {
        let (mut measured, mut peaks) = (run(9.0), Vec::new());
        for rate in [5.0, 1.0, 4.0, 6.0, 3.0] {
            add_run(&mut measured, &mut peaks, run(rate));
        }
        assert_eq!(measured.rate(), Some(4.0));
        assert_eq!(measured.peak.as_ref().unwrap().interval_95, Some([1.0, 9.0]));
        let runs: Vec<f64> = measured.runs.iter().map(|run| run.per_second).collect();
        assert_eq!(runs, [9.0, 5.0, 1.0, 4.0, 6.0, 3.0]);
    }

    #[test]
    fn the_best_tunings_of_the_peaks_problem_are_run_again() {
        let point = |(size, warps, rate): (i64, i64, f64)| Point {
            params: [("size".into(), size), ("warps".into(), warps)].into(),
            ..run(rate).points.remove(0)
        };
        let points = [(8, 1, 7.0), (4, 2, 9.0), (8, 2, 1.0), (8, 3, 5.0), (8, 4, 6.0), (8, 5, 2.0)]
            .map(point);
        let measured = BenchmarkResult {
            form: Some("portable".into()),
            problem_axes: vec!["size".into()],
            peak: Some(points[0].clone()),
            points: points.into(),
            ..run(0.0)
        };
        let tunings = PeakPlace::of(&measured).unwrap().tunings;
        assert_eq!(Vec::from_iter(tunings.iter().map(|params| params["warps"])), [1, 4, 3, 5]);
    }

    #[test]
    fn a_suspect_run_is_left_out_and_a_failed_one_fails_the_row() {
        let (mut measured, mut peaks) = (run(2.0), Vec::new());
        let unsound = |status| BenchmarkResult { status, reason: Some("why".into()), ..run(99.0) };
        add_run(&mut measured, &mut peaks, unsound(Status::Suspect));
        assert_eq!((measured.status, measured.rate()), (Status::Ok, Some(2.0)));
        assert!(measured.notes[0].contains("why"));
        add_run(&mut measured, &mut peaks, unsound(Status::Failed));
        assert_eq!(measured.status, Status::Failed);
    }
}
