//! Parsers for the option values that several commands take.

use crate::hardware::is_believable_clock;
use crate::render::Format;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::time::Duration;

pub fn table_format() -> impl TypedValueParser<Value = Format> {
    let formats = Format::value_variants().iter().filter(|format| **format != Format::Junit);
    PossibleValuesParser::new(formats.filter_map(ValueEnum::to_possible_value))
        .try_map(|name| Format::from_str(&name, false))
}

/// A number alone is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST_SECONDS: f64 = 30.0 * 86_400.0;
    let span = || {
        text.parse::<jiff::Span>()
            .ok()?
            .total(jiff::SpanTotal::from(jiff::Unit::Second).days_are_24_hours())
            .ok()
    };
    let seconds =
        text.parse().ok().or_else(span).filter(|seconds| (0.1..=LONGEST_SECONDS).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected a time such as 90s, 10m or 1h30m, of up to 30 days".into())
}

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
