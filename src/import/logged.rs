//! What a log says about one device, whichever of clpeak's formats it came in.

use crate::hardware::Reported;

/// One device's part of a log.
#[derive(Default)]
pub struct Logged {
    pub reported: Reported,
    pub os: Option<String>,
    pub readings: Vec<Reading>,
}

pub struct Reading {
    pub test: usize,
    pub width: u32,
    /// The figure as clpeak prints it: in billions a second, with a multiply-add counted as two.
    pub value: f64,
}

fn width_of(ty: &str) -> Option<u32> {
    let digits = ["float", "double", "int"].iter().find_map(|scalar| ty.strip_prefix(scalar))?;
    if digits.is_empty() { Some(1) } else { digits.parse().ok() }
}

impl Logged {
    pub fn new(platform: Option<&str>, name: &str) -> Self {
        let reported = Reported {
            platform_name: platform.map(Into::into),
            device_name: name.into(),
            ..Reported::default()
        };
        Self { reported, ..Self::default() }
    }

    pub fn set_property(&mut self, key: &str, value: &str) {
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

    /// Adds the figure for a type such as `float4`, unless it is the 0 or inf that clpeak prints
    /// for a test that failed.
    pub fn add(&mut self, test: usize, ty: &str, value: f64) {
        if let Some(width) = width_of(ty).filter(|_| value > 0.0 && value < 1e9) {
            self.readings.push(Reading { test, width, value });
        }
    }

    pub fn has(&self, test: usize, ty: &str) -> bool {
        self.readings
            .iter()
            .any(|reading| reading.test == test && Some(reading.width) == width_of(ty))
    }
}
