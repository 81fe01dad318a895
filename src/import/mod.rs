//! clpeak's logs as results.

mod json;
mod text;

use crate::hardware::{Device, Reported};
use crate::input::TextFile;
use crate::result::{
    ClockSource, Measured, Metric, Origin, Params, Point, ResultFile, Status, significant,
};
use crate::suite::WIDTHS;
use anyhow::{Result, bail};

/// A clpeak test that has a counterpart here.
struct Test {
    /// In lower case, with each run of other characters as `_`.
    name: &'static str,
    id: &'static str,
    /// The row of the tables. A bandwidth has none.
    row: Option<&'static str>,
}

const TESTS: [Test; 5] = [
    Test { name: "single_precision_compute", id: "float/mad32", row: Some("fp32_mad") },
    Test { name: "double_precision_compute", id: "float/mad64", row: Some("fp64_mad") },
    Test { name: "integer_compute", id: "int/mad32", row: Some("int32_mad") },
    Test { name: "integer_compute_fast_24bit", id: "int/mad24", row: Some("int24_mad") },
    Test { name: "global_memory_bandwidth", id: "memory/global_read", row: None },
];

/// One device's part of a log.
#[derive(Default)]
pub struct Logged {
    reported: Reported,
    os: Option<String>,
    readings: Vec<Reading>,
}

struct Reading {
    test: usize,
    width: u32,
    /// As clpeak prints it: in billions a second, a multiply-add counting as two.
    value: f64,
}

pub fn read(file: &TextFile) -> Result<Vec<Logged>> {
    let is_json = file.text.trim_start().starts_with('{');
    let mut devices = if is_json { json::parse(file)? } else { text::parse(&file.text) };
    if devices.is_empty() {
        bail!("{} is not a clpeak log: it has no `Device:` line of an OpenCL device", file.name);
    }
    devices.retain(|device| !device.readings.is_empty());
    if devices.is_empty() {
        bail!(
            "{} is not a usable clpeak log: it has no compute or global bandwidth figure",
            file.name
        );
    }
    Ok(devices)
}

/// The test that a heading such as "Integer compute (GIOPS)" names.
fn test_named(heading: &str) -> Option<usize> {
    let title = heading.to_lowercase();
    let words: Vec<&str> = title
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("_");
    let name = ["_gflops", "_giops", "_gops", "_gbps"]
        .iter()
        .find_map(|unit| name.strip_suffix(unit))
        .unwrap_or(&name);
    let name = if name == "integer_compute_fast" { "integer_compute_fast_24bit" } else { name };
    TESTS.iter().position(|test| test.name == name)
}

fn width_of(ty: &str) -> Option<u32> {
    let digits = ["float", "double", "int"].iter().find_map(|scalar| ty.strip_prefix(scalar))?;
    if digits.is_empty() { Some(1) } else { digits.parse().ok() }
}

impl Logged {
    fn new(platform: Option<&str>, name: &str) -> Self {
        let reported = Reported {
            platform_name: platform.map(Into::into),
            device_name: name.into(),
            ..Reported::default()
        };
        Self { reported, ..Self::default() }
    }

    fn set_property(&mut self, key: &str, value: &str) {
        let number = value.split_whitespace().next().and_then(|word| word.parse().ok());
        match key.to_lowercase().as_str() {
            "compute units" => self.reported.compute_units = number,
            "clock frequency" => self.reported.clock_mhz = number,
            "driver version" => {
                let is_system = |text: &str| {
                    ["Linux", "Win", "Mac", "Android", "FreeBSD", "unknown"]
                        .iter()
                        .any(|name| text.starts_with(name))
                };
                let split = value.rsplit_once(" (").filter(|(_, system)| is_system(system));
                self.reported.driver_version =
                    Some(split.map_or(value, |(driver, _)| driver).trim().into());
                self.os = split.map(|(_, system)| system.trim_end_matches(')').into());
            }
            _ => {}
        }
    }

    /// `ty` is such as `float4`. clpeak prints 0 or inf for a test that failed.
    fn add(&mut self, test: usize, ty: &str, value: f64) {
        if let Some(width) = width_of(ty).filter(|_| value > 0.0 && value < 1e9) {
            self.readings.push(Reading { test, width, value });
        }
    }

    fn has(&self, test: usize, ty: &str) -> bool {
        self.readings
            .iter()
            .any(|reading| reading.test == test && Some(reading.width) == width_of(ty))
    }

    pub fn into_result(self, clock_mhz: Option<f64>, compute_units: Option<u32>) -> ResultFile {
        let device = Device::new(&self.reported).with_compute_units(compute_units);
        let clock = (clock_mhz.map(|mhz| (mhz, ClockSource::Override)))
            .or(device.clock_mhz.map(|mhz| (mhz.into(), ClockSource::Reported)));
        let clock = clock.filter(|_| device.compute_units.is_some());
        let unit_clocks =
            clock.zip(device.compute_units).map(|((mhz, _), units)| mhz * 1e6 * f64::from(units));

        let benchmark = |(index, test): (usize, &Test)| -> Option<Measured> {
            let point = |reading: &Reading| -> Point {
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
            Some(Measured {
                id: test.id.to_owned(),
                status: Status::Ok,
                verified: false,
                metric: match (test.row, clock) {
                    (None, _) => Metric::BytesPerSecond,
                    (_, None) => Metric::PerSecond,
                    _ => Metric::PerClock,
                },
                row: test.row.map(Into::into),
                notes: Vec::from_iter((readings().count() < WIDTHS.len()).then(|| {
                    "the log lacks some vector widths, so the peak may be too low".into()
                })),
                peak: Some(point(readings().max_by(|a, b| a.value.total_cmp(&b.value))?)),
                points: readings().map(point).collect(),
                ..Measured::default()
            })
        };
        ResultFile {
            complete: true,
            os: self.os.clone(),
            benchmarks: TESTS.iter().enumerate().filter_map(benchmark).collect(),
            ..ResultFile::new(Origin::Clpeak, device)
        }
    }
}
