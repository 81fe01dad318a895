//! Parsers for the option values that several commands take.

use crate::hardware::is_believable_clock;

pub fn compute_units() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=4096)
}

pub fn clock(text: &str) -> Result<f64, String> {
    let mhz = text.parse().ok().filter(|mhz| is_believable_clock(*mhz));
    mhz.ok_or_else(|| "expected a clock in MHz, from 100 to 10000".into())
}

pub fn percent(text: &str) -> Result<f64, String> {
    let number =
        text.trim_end_matches('%').parse().ok().filter(|number| (0.0..100.0).contains(number));
    number.ok_or_else(|| "expected a percentage below 100".into())
}
