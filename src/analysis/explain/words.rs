//! Figures and comparisons as parts of a sentence.

use crate::result::{BenchmarkResult, Metric, ResultFile};

/// Two rates within this fraction of each other, beyond their noise, are called the same.
const ALIKE: f64 = 0.03;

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
    // Two digits say enough of a large ratio, and 1.99 is then 2.
    let rounded = |ratio: f64| {
        number(if ratio < 1.5 { ratio } else { format!("{ratio:.1e}").parse().unwrap_or(ratio) })
    };
    match ratio {
        _ if (ratio - 1.0).abs() <= ALIKE => "as fast as".into(),
        ..0.67 => format!("{} times slower than", rounded(1.0 / ratio)),
        ..1.0 => format!("{:.0}% slower than", 100.0 * (1.0 - ratio)),
        _ => format!("{} times as fast as", rounded(ratio)),
    }
}

/// Such as "1 launch" or "3 launches".
pub fn count_of(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

pub fn gigabytes(bytes_per_second: f64) -> String {
    format!("{} GB/s", number(bytes_per_second / 1e9))
}

/// How fast one row of operations is beside another.
pub struct RateComparison {
    pub ratio: f64,
    pub is_tied: bool,
    /// One row wins per clock and the other per second, as when a neighbour slows a CPU's clock probe.
    pub is_undecided: bool,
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

    pub fn is_faster(&self) -> bool {
        self.ratio > 1.0 && !self.is_tied && !self.is_undecided
    }

    /// Such as "is 4 times as fast as".
    pub fn verb(&self) -> String {
        match self.ratio {
            _ if self.is_tied => "is as fast as".into(),
            _ if self.is_undecided => "cannot be told from".into(),
            ratio => format!("is {}", times(ratio)),
        }
    }
}
