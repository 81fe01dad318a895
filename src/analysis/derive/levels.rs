//! One picture of a card's memory, with one figure of each kind for each level.

use crate::result::{BenchmarkResult, CacheLevel, ResultFile, Role, SIZE, significant};

/// A further cache is read at under this share of the rate of the L1.
const LEAST_FALL: f64 = 0.8;

/// A figure, and the row that it comes from.
pub type Sourced<'a, T> = Option<(&'a BenchmarkResult, T)>;

pub struct MemoryLevel<'a> {
    pub name: String,
    /// Whether it has a size that a chase could find.
    pub is_cache: bool,
    pub size_bytes: Sourced<'a, i64>,
    pub line_bytes: Sourced<'a, i64>,
    pub latency: Sourced<'a, Latency>,
    pub bytes_per_second: Sourced<'a, f64>,
}

#[derive(Clone, Copy)]
pub struct Latency {
    pub clocks: Option<f64>,
    pub seconds: f64,
}

fn figure<'a, T>(
    result: &'a ResultFile,
    role: Role,
    of: impl Fn(&'a BenchmarkResult) -> Option<T>,
) -> Sourced<'a, T> {
    let row = result.with_role(role).find(|row| row.speaks_for_hardware())?;
    Some((row, of(row)?))
}

/// A driver that adds to each load's latency moves no step of the curve, so a marked row gives sizes too.
fn caches(result: &ResultFile, role: Role) -> Vec<(&BenchmarkResult, &CacheLevel)> {
    let row = result.with_role(role).find(|row| !row.derived.cache_levels.is_empty());
    row.map_or(Vec::new(), |row| {
        row.derived.cache_levels.iter().map(|level| (row, level)).collect()
    })
}

fn peak_bandwidth(result: &ResultFile, role: Role) -> Sourced<'_, f64> {
    figure(result, role, |row| row.peak.as_ref()?.bytes_per_second)
}

/// The bandwidth of the cache at `index`, from the largest working set that takes at most half of it.
fn cache_bandwidth(result: &ResultFile, index: usize) -> Sourced<'_, f64> {
    if index == 0 {
        return peak_bandwidth(result, Role::CacheRead);
    }
    let levels = caches(result, Role::MemoryLatency);
    let (nearer, own) = (levels.get(index - 1)?.1.size_bytes?, levels.get(index)?.1.size_bytes?);
    figure(result, Role::CacheRead, |row| {
        let fits = |size: &i64| (4 * nearer..=own / 2).contains(size);
        let mut points = row.best_points().into_iter().rev();
        let rate =
            points.find(|(problem, _)| problem.get(SIZE).is_some_and(fits))?.1.bytes_per_second?;
        // Where the curve has not fallen, the kernel's own instructions limit it, and not this cache.
        (rate < LEAST_FALL * row.peak.as_ref()?.bytes_per_second?).then_some(rate)
    })
}

/// The best rate that any row has reached from the level that this roofline reads.
pub fn bandwidth_under(result: &ResultFile, roofline: Role) -> Sourced<'_, f64> {
    let last_cache = caches(result, Role::MemoryLatency).len().saturating_sub(2).max(1);
    let plain = match roofline {
        Role::GlobalRoofline => peak_bandwidth(result, Role::GlobalRead),
        Role::LocalRoofline => peak_bandwidth(result, Role::LocalRead),
        Role::FirstCacheRoofline => cache_bandwidth(result, 0),
        _ => cache_bandwidth(result, last_cache),
    };
    let own = figure(result, roofline, |row| Some(row.derived.roofline?.bytes_per_second));
    // Of two equal figures the later one stays, and the plain row is the one to name.
    own.into_iter().chain(plain).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// A roof is the level's bandwidth, which a plain read may show better than the roofline's own points.
pub fn raise_roofs(result: &mut ResultFile) {
    use Role::{FirstCacheRoofline, GlobalRoofline, LastCacheRoofline, LocalRoofline};
    for role in [GlobalRoofline, LastCacheRoofline, FirstCacheRoofline, LocalRoofline] {
        let Some((_, bandwidth)) = bandwidth_under(result, role).filter(|found| found.1 > 0.0)
        else {
            continue;
        };
        let row = result.benchmarks.iter_mut().find(|row| row.has_role(role));
        if let Some(roof) = row.and_then(|row| row.derived.roofline.as_mut()) {
            roof.bytes_per_second = bandwidth;
            roof.ridge_ops_per_byte = significant(roof.ops_per_second / bandwidth);
        }
    }
}

/// The levels of which the result has any figure, from the nearest cache to the host.
pub fn memory_levels<'a>(result: &'a ResultFile) -> Vec<MemoryLevel<'a>> {
    let level = |name: &str, plateau: Option<&(&'a BenchmarkResult, &CacheLevel)>, bandwidth| {
        let latency = |level: &CacheLevel| Latency {
            clocks: level.latency_clocks,
            seconds: level.latency_seconds,
        };
        let sound = plateau.filter(|(row, _)| row.speaks_for_hardware());
        MemoryLevel {
            name: name.into(),
            is_cache: !["local", "global", "host"].contains(&name),
            size_bytes: plateau.and_then(|(row, level)| Some((*row, level.size_bytes?))),
            line_bytes: None,
            latency: sound.map(|(row, level)| (*row, latency(level))),
            bytes_per_second: bandwidth,
        }
    };
    let plateaus = caches(result, Role::MemoryLatency);
    let count = plateaus.len().saturating_sub(1);
    let cache = |index: usize| {
        let bandwidth = match index {
            0 => bandwidth_under(result, Role::FirstCacheRoofline),
            _ if index + 1 == count => bandwidth_under(result, Role::LastCacheRoofline),
            _ => cache_bandwidth(result, index),
        };
        level(&format!("L{}", index + 1), plateaus[..count].get(index), bandwidth)
    };
    let mut levels = Vec::from_iter((0..count.max(1)).map(cache));
    levels[0].line_bytes =
        (result.with_role(Role::LineSize)).find_map(|row| Some((row, row.derived.line_bytes?)));
    for (name, latency, bandwidth) in [
        ("constant", Role::ConstantLatency, Role::ConstantRead),
        ("texture", Role::ImageLatency, Role::ImageRead),
    ] {
        let bandwidth = peak_bandwidth(result, bandwidth);
        levels.push(level(name, caches(result, latency).first(), bandwidth));
    }
    let local_latency = figure(result, Role::LocalLatency, |row| {
        let peak = row.peak.as_ref()?;
        Some(Latency { clocks: peak.latency_clocks, seconds: peak.latency_seconds? })
    });
    levels.extend([
        MemoryLevel {
            latency: local_latency,
            ..level("local", None, bandwidth_under(result, Role::LocalRoofline))
        },
        level("global", plateaus.last(), bandwidth_under(result, Role::GlobalRoofline)),
        level("host", None, peak_bandwidth(result, Role::HostRead)),
    ]);
    levels.retain(|level| !level.rows().is_empty());
    levels
}

impl<'a> MemoryLevel<'a> {
    /// The rows that its figures come from.
    pub fn rows(&self) -> Vec<&'a BenchmarkResult> {
        let sizes = [self.size_bytes, self.line_bytes].map(|figure| Some(figure?.0));
        let rates = [self.latency.map(|one| one.0), self.bytes_per_second.map(|one| one.0)];
        sizes.into_iter().chain(rates).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::cards::known_result;

    #[test]
    fn a_curve_that_does_not_fall_gives_a_further_cache_no_bandwidth() {
        let mut result = known_result("h100").unwrap();
        assert!(cache_bandwidth(&result, 1).is_some());
        let row = result.benchmarks.iter_mut().find(|row| row.has_role(Role::CacheRead)).unwrap();
        let bytes_per_second = row.peak.as_ref().unwrap().bytes_per_second;
        row.points = row
            .points
            .iter()
            .map(|point| crate::result::Point { bytes_per_second, ..point.clone() })
            .collect();
        assert!(cache_bandwidth(&result, 1).is_none());
    }
}
