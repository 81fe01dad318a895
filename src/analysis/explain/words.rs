//! Figures and comparisons as parts of a sentence.

use crate::result::{BenchmarkResult, Metric, ResultFile};

/// Two rates within this fraction of each other, beyond their noise, are called the same.
const ALIKE: f64 = 0.03;
/// An opcode under this share of the commonest only runs the loop.
const LEAST_SHARE: f64 = 0.1;

/// Three significant digits, or the whole number.
pub fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// A ratio of speeds, such as "4 times as fast as", "as fast as" or "360 times slower than".
pub fn times(ratio: f64) -> String {
    match ratio {
        _ if (ratio - 1.0).abs() <= ALIKE => "as fast as".into(),
        ..0.67 => format!("{} times slower than", number(1.0 / ratio)),
        ..1.0 => format!("{:.0}% slower than", 100.0 * (1.0 - ratio)),
        _ => format!("{} times as fast as", number(ratio)),
    }
}

pub fn gigabytes(bytes_per_second: f64) -> String {
    format!("{} GB/s", number(bytes_per_second / 1e9))
}

/// How fast one row of operations is beside another.
pub struct RateComparison {
    pub ratio: f64,
    pub is_tied: bool,
    /// One row wins per clock and the other per second, as when a neighbour slows a CPU's clock probe.
    is_undecided: bool,
    /// Such as "64 against 16 a clock per CU".
    pub figures: String,
}

impl RateComparison {
    /// By the clock if both rows have that rate, and otherwise per second.
    pub fn new(
        result: &ResultFile,
        own: &BenchmarkResult,
        other: &BenchmarkResult,
    ) -> Option<Self> {
        let both =
            |metric| Some((own.peak.as_ref()?.value(metric)?, other.peak.as_ref()?.value(metric)?));
        let per_clock = both(Metric::PerClock)
            .map(|rates| (rates, 1.0, format!("a clock per {}", result.device.unit_name())));
        let ((first, second), scale, unit) =
            per_clock.or_else(|| Some((both(Metric::PerSecond)?, 1e-9, "Gop/s".into())))?;
        let margin = ALIKE + own.noise().unwrap_or(0.0) + other.noise().unwrap_or(0.0);
        let ratio = first / second;
        let is_tied = (ratio - 1.0).abs() <= margin;
        let mut figures =
            format!("{} against {} {unit}", number(first * scale), number(second * scale));
        let reversed = both(Metric::PerSecond)
            .filter(|(own, other)| !is_tied && (own > other) != (ratio > 1.0));
        if let Some((own, other)) = reversed {
            let [own, other] = [own, other].map(|rate| number(rate / 1e9));
            figures += &format!(", but {own} against {other} Gop/s, since the clock differed");
        }
        Some(Self { ratio, is_tied, is_undecided: reversed.is_some(), figures })
    }

    /// Such as "is 4 times as fast as".
    pub fn verb(&self) -> String {
        match self.ratio {
            _ if self.is_tied => "is as fast as".into(),
            _ if self.is_undecided => "cannot be told from".into(),
            1.0.. => format!("is {} times as fast as", number(self.ratio)),
            _ => format!("has {}% of the rate of", number(100.0 * self.ratio)),
        }
    }
}

/// Those that do the row's work, the commonest first. Empty if its loop's opcodes were not read.
pub fn opcodes(row: &BenchmarkResult) -> Vec<&str> {
    let counts = row.audit.iter().flat_map(|audit| &audit.instructions);
    let mut counts = Vec::from_iter(counts.filter(|(opcode, _)| *opcode != crate::result::UNNAMED));
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let least = counts.first().map_or(0.0, |(_, most)| LEAST_SHARE * f64::from(**most));
    counts
        .iter()
        .filter(|(_, count)| f64::from(**count) >= least)
        .map(|(opcode, _)| opcode.as_str())
        .collect()
}
