//! Turns one device's figures from a log into a result.

use super::counterparts::{ClpeakTest, TESTS};
use super::logged::{Logged, LoggedRate};
use crate::hardware::{DeviceInfo, Reported, Target};
use crate::result::{
    BenchmarkResult, ClockSource, Metric, Origin, Params, Point, ResultFile, significant,
};
use crate::result::{Finding, FindingKind};

/// clpeak runs each test at the vector widths 1, 2, 4, 8 and 16.
const WIDTH_COUNT: usize = 5;

impl Logged {
    /// The arguments, where they are given, replace the log's own clock and count.
    pub fn into_result(self, clock_mhz: Option<f64>, compute_units: Option<u32>) -> ResultFile {
        let device = DeviceInfo::new(&self.reported).with_compute_units(compute_units);
        let clock = (clock_mhz.map(|mhz| (mhz, ClockSource::Override)))
            .or(device.clock_mhz.map(|mhz| (mhz.into(), ClockSource::Reported)));
        let clock = if device.compute_units.is_some() { clock } else { None };
        let unit_clocks =
            clock.zip(device.compute_units).map(|((mhz, _), units)| mhz * 1e6 * f64::from(units));

        // A log does not say how wide a CPU's vectors are, so the widest are allowed for.
        let target =
            Target::new(&Reported { native_float_width: Some(16), ..self.reported.clone() }, None);

        let benchmark = |(index, test): (usize, &ClpeakTest)| -> Option<BenchmarkResult> {
            let point = |reading: &LoggedRate| -> Point {
                let per_second = reading.value * if test.row.is_some() { 0.5e9 } else { 1e9 };
                let rates = (
                    Some(significant(per_second)),
                    unit_clocks.map(|clocks| significant(per_second / clocks)),
                );
                let mut point = Point {
                    params: Params::from([("width".to_owned(), reading.width.into())]),
                    clock_mhz: clock.map(|(mhz, _)| mhz),
                    clock_source: clock.map(|(_, source)| source),
                    ..Point::default()
                };
                match test.row {
                    Some(_) => (point.ops_per_second, point.ops_per_clock_per_cu) = rates,
                    None => (point.bytes_per_second, point.bytes_per_clock_per_cu) = rates,
                }
                point
            };
            let readings = || self.readings.iter().filter(|reading| reading.test == index);
            let peak = point(readings().max_by(|a, b| a.value.total_cmp(&b.value))?);
            let ceiling = target.ceiling(test.scalar.bytes());
            let mut row = BenchmarkResult {
                id: test.id.to_owned(),
                metric: match (test.row, clock) {
                    (None, _) => Metric::BytesPerSecond,
                    (_, None) => Metric::PerSecond,
                    _ => Metric::PerClock,
                },
                row: test.row.map(Into::into),

                peak: Some(peak.clone()),
                points: readings().map(point).collect(),
                ..BenchmarkResult::default()
            };
            row.add_findings(ceiling.and_then(|ceiling| over_ceiling(&peak, ceiling)));
            if readings().count() < WIDTH_COUNT {
                let message = "the log lacks some vector widths, so the peak may be too low";
                row.add_findings([Finding::new(FindingKind::Note, message)]);
            }
            Some(row)
        };
        ResultFile {
            complete: true,
            os: self.os.clone(),
            benchmarks: TESTS.iter().enumerate().filter_map(benchmark).collect(),
            ..ResultFile::new(Origin::Clpeak, device)
        }
    }
}

fn over_ceiling(peak: &Point, ceiling: f64) -> Option<Finding> {
    let (rate, mhz, source) = (peak.ops_per_clock_per_cu?, peak.clock_mhz?, peak.clock_source?);
    (rate > ceiling * source.ceiling_slack()).then(|| { let message = format!(
            "{rate:.1} operations per clock is more than the {ceiling} that this device can issue, so the clock \
             of {mhz} MHz is too low, or else the count of compute units; give the running clock with --clock-mhz"); Finding::new(FindingKind::Inconsistent, message) })
}

/// What an imported result lacks, for the user who is importing it.
pub fn warnings(result: &ResultFile) -> Vec<String> {
    let name = result.device.name.escape_debug();
    let mut peaks = result.benchmarks.iter().filter_map(|row| row.peak.as_ref());
    let mut warnings =
        Vec::from_iter(result.device.notes.iter().map(|note| format!("{name}: {note}")));
    if peaks.all(|peak| peak.clock_mhz.is_none()) {
        warnings.push(format!(
            "{name} has no rates per clock; --clock-mhz and --compute-units supply what its log lacks"
        ));
    }
    for row in &result.benchmarks {
        warnings.extend(
            row.reason.iter().chain(&row.notes).map(|note| format!("{name}, {}: {note}", row.id)),
        );
    }
    warnings
}
