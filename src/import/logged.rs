//! What a log says about one device, whichever of clpeak's formats it came in.

use super::counterparts::TESTS;
use crate::hardware::Reported;
use std::collections::BTreeMap;

/// A message names at most this many places, each in at most this many letters.
const MAX_PLACES: usize = 6;
const MAX_LETTERS: usize = 60;

#[derive(Default)]
pub struct Log {
    pub devices: Vec<Logged>,
    /// How many figures were not taken, by where they stood.
    passed_over: BTreeMap<String, usize>,
}

impl Log {
    /// `place` completes "3 figures ...".
    pub fn pass_over(&mut self, place: String) {
        *self.passed_over.entry(place).or_default() += 1;
    }

    /// Says what was passed over, if anything was.
    pub fn omissions(&self) -> Option<String> {
        let mut places = Vec::from_iter(
            self.passed_over
                .iter()
                .take(MAX_PLACES)
                .map(|(place, count)| format!("{count} {place}")),
        );
        if self.passed_over.len() > MAX_PLACES {
            places.push("and others".into());
        }
        let all: usize = self.passed_over.values().sum();
        (all > 0).then(|| format!("{all} of its figures were passed over: {}", places.join(", ")))
    }
}

/// A user's text, fit for a message.
pub fn quoted(text: &str) -> String {
    format!(
        "`{}`",
        String::from_iter(text.chars().take(MAX_LETTERS).filter(|letter| !letter.is_control()))
    )
}

pub fn of_back_end(name: &str) -> String {
    format!("of the back end {}", quoted(name))
}

/// One device's part of a log.
#[derive(Default)]
pub struct Logged {
    pub reported: Reported,
    pub os: Option<String>,
    pub readings: Vec<LoggedRate>,
}

pub struct LoggedRate {
    pub test: usize,
    pub width: u32,
    /// The figure in billions a second, with a multiply-add counted as two.
    pub value: f64,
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

    /// Adds the figure for a type such as `float4`, and says whether it did. clpeak prints 0 or inf for a
    /// test that failed.
    pub fn add(&mut self, test: usize, ty: &str, billions: f64) -> bool {
        let width = if (1e-6..1e9).contains(&billions) { TESTS[test].width_of(ty) } else { None };
        self.readings.extend(width.map(|width| LoggedRate { test, width, value: billions }));
        width.is_some()
    }

    pub fn has(&self, test: usize, ty: &str) -> bool {
        self.readings
            .iter()
            .any(|reading| reading.test == test && Some(reading.width) == TESTS[test].width_of(ty))
    }
}
