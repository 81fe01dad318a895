//! Peaks that are measured again in new processes. Samples show only the noise within one, and
//! where the driver puts a buffer, or what else the host is doing, can move a figure further.

use crate::measure::findings;
use crate::result::{
    BenchmarkResult, Finding, FindingKind, Params, Point, Repeat, Status, significant,
};
use crate::stats::median_interval;

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// A tuning may lead only because it suits where that run's buffers lay, so its rivals return too.
const MAX_TUNINGS: usize = 4;

/// What a later run measures: the params of the peak, and of its best rivals at the same problem.
/// `None` for a row with no sound peak.
pub fn best_tunings(row: &BenchmarkResult) -> Option<Vec<Params>> {
    let peak = row.sound_peak()?;
    let mut rivals: Vec<(f64, &Params)> = (row.points.iter())
        .filter(|point| {
            point.params != peak.params && row.problem_of(point) == row.problem_of(peak)
        })
        .filter_map(|point| Some((point.score(row.metric)?, &point.params)))
        .collect();
    rivals.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = std::iter::once(&peak.params).chain(rivals.into_iter().map(|rival| rival.1));
    Some(best.take(MAX_TUNINGS).cloned().collect())
}

/// One benchmark's sound runs so far, in their order.
#[derive(Default)]
pub struct Repeats(Vec<BenchmarkResult>);

impl Repeats {
    /// Adds a later run to `row`.
    pub fn add(&mut self, row: &mut BenchmarkResult, again: BenchmarkResult) {
        match again.decisive_finding() {
            Some(found) if again.status == Status::Failed => row.add_findings([Finding::new(
                found.kind,
                format!("in a later run, {}", found.message),
            )]),
            Some(found) => row.add_findings([findings::left_out("a later run", &found.message)]),
            None => {
                if self.0.is_empty() {
                    self.0.push(row.clone());
                }
                row.add_findings(
                    again
                        .findings
                        .iter()
                        .filter(|found| found.kind == FindingKind::Retried)
                        .cloned(),
                );
                self.0.push(again);
                self.take_middle(row);
            }
        }
    }

    /// The middle run, or the slower of two, gives the peak and all that describes it.
    fn take_middle(&self, row: &mut BenchmarkResult) {
        let metric = row.metric;
        let peaks = || self.0.iter().filter_map(|run| run.peak.as_ref());
        let mut ranked: Vec<(f64, &Point, &BenchmarkResult)> = (self.0.iter())
            .filter_map(|run| {
                run.peak.as_ref().and_then(|peak| Some((peak.score(metric)?, peak, run)))
            })
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(&(_, peak, middle)) = ranked.get(ranked.len().saturating_sub(1) / 2) else {
            return;
        };
        let figures: Vec<f64> = peaks().filter_map(|peak| peak.value(metric)).collect();
        let interval_95 =
            median_interval(&figures).or_else(|| interval_of_few(&figures, peak.interval_95));
        row.peak = Some(Point { interval_95, ..peak.clone() });
        row.kernel_hash.clone_from(&middle.kernel_hash);
        row.audit.clone_from(&middle.audit);
        row.remove_findings(FindingKind::LowClock);
        if middle.low_clock {
            row.add_findings([findings::low_clock()]);
        }
        let repeat = |peak: &Point| {
            Some(Repeat {
                per_clock: metric.with_clock().and_then(|metric| peak.value(metric)),
                per_second: peak.value(metric.without_clock())?,
            })
        };
        row.runs = peaks().filter_map(repeat).collect();
    }
}

/// Fewer than six runs give no interval that is free of assumptions. This is Student's, for the
/// logarithms, widened to hold every run and the middle run's own interval.
fn interval_of_few(figures: &[f64], own: Option<[f64; 2]>) -> Option<[f64; 2]> {
    let (logs, count) =
        (Vec::from_iter(figures.iter().map(|figure| figure.ln())), figures.len() as f64);
    let reach = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975) * (&logs).std_dev()
        / count.sqrt();
    let ends = [-reach, reach].map(|offset| ((&logs).mean() + offset).exp());
    let all = || ends.into_iter().chain(figures.iter().copied()).chain(own.into_iter().flatten());
    Some([all().reduce(f64::min)?, all().reduce(f64::max)?].map(significant))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::{Audit, Metric, Verdict};

    fn run(rate: f64) -> BenchmarkResult {
        let peak = Point { bytes_per_second: Some(rate), ..Point::default() };
        BenchmarkResult {
            status: Status::Ok,
            metric: Metric::BytesPerSecond,
            points: vec![peak.clone()].into(),
            peak: Some(peak),
            ..BenchmarkResult::default()
        }
    }

    #[test]
    fn the_middle_run_is_the_peak_and_all_of_them_give_its_interval() {
        let (mut measured, mut repeats) = (run(9.0), Repeats::default());
        for rate in [5.0, 1.0, 4.0, 6.0, 3.0] {
            repeats.add(&mut measured, run(rate));
        }
        assert_eq!(measured.rate(), Some(4.0));
        assert_eq!(measured.peak.as_ref().unwrap().interval_95, Some([1.0, 9.0]));
        let runs: Vec<f64> = measured.runs.iter().map(|run| run.per_second).collect();
        assert_eq!(runs, [9.0, 5.0, 1.0, 4.0, 6.0, 3.0]);
    }

    #[test]
    fn two_to_five_runs_give_an_interval_over_all_of_them() {
        let tight = |rate: f64| {
            let mut run = run(rate);
            run.peak.as_mut().unwrap().interval_95 = Some([rate - 0.01, rate + 0.01]);
            run
        };
        let (mut measured, mut repeats) = (tight(100.0), Repeats::default());
        let mut intervals = Vec::new();
        for rate in [110.0, 105.0, 104.0, 106.0] {
            repeats.add(&mut measured, tight(rate));
            intervals.push(measured.peak.as_ref().unwrap().interval_95.unwrap().map(f64::round));
        }
        // For two runs t is 12.71, and the logarithms lie 0.0477 from their mean.
        assert_eq!(intervals[0], [57.0, 192.0]);
        assert_eq!(intervals[3], [100.0, 110.0]);
    }

    #[test]
    fn the_hash_the_audit_and_the_low_clock_are_those_of_the_peaks_run() {
        let run = |rate: f64, low_clock: bool| BenchmarkResult {
            kernel_hash: Some(rate.to_string()),
            audit: Some(Audit {
                verdict: Verdict::AsExpected,
                instructions_per_op: Some(rate),
                ..Audit::default()
            }),
            low_clock,
            findings: Vec::from_iter(low_clock.then(findings::low_clock)),
            ..run(rate)
        };
        let (mut measured, mut repeats) = (run(9.0, true), Repeats::default());
        repeats.add(&mut measured, run(5.0, false));
        assert_eq!(
            (measured.kernel_hash.as_deref(), measured.low_clock, measured.notes.len()),
            (Some("5"), false, 0)
        );
        assert_eq!(measured.audit, run(5.0, false).audit);
        repeats.add(&mut measured, run(7.0, true));
        assert_eq!(
            (measured.kernel_hash.as_deref(), measured.low_clock, measured.notes.len()),
            (Some("7"), true, 1)
        );
    }

    #[test]
    fn the_best_tunings_of_the_peaks_problem_are_run_again() {
        let point = |(size, warps, rate): (i64, i64, f64)| Point {
            params: [("size".into(), size), ("warps".into(), warps)].into(),
            ..run(rate).peak.unwrap()
        };
        let points = [(8, 1, 7.0), (4, 2, 9.0), (8, 2, 1.0), (8, 3, 5.0), (8, 4, 6.0), (8, 5, 2.0)]
            .map(point);
        let measured = BenchmarkResult {
            form: Some("portable".into()),
            problem_axes: vec!["size".into()],
            peak: Some(points[0].clone()),
            points: points.into_iter().collect(),
            ..run(0.0)
        };
        let tunings = best_tunings(&measured).unwrap();
        assert_eq!(Vec::from_iter(tunings.iter().map(|params| params["warps"])), [1, 4, 3, 5]);
    }

    #[test]
    fn a_suspect_run_is_left_out_and_a_failed_one_fails_the_row() {
        let (mut measured, mut repeats) = (run(2.0), Repeats::default());
        let unsound = |kind| {
            let mut row = run(99.0);
            row.add_findings([Finding::new(kind, "why")]);
            row
        };
        repeats.add(&mut measured, unsound(FindingKind::Disturbed));
        assert_eq!((measured.status, measured.rate()), (Status::Ok, Some(2.0)));
        assert!(measured.has_finding(FindingKind::LeftOut));
        repeats.add(&mut measured, unsound(FindingKind::Crashed));
        assert_eq!(measured.status, Status::Failed);
    }
}
