//! What is read off an algorithm's curve over its problems.

use crate::result::{
    BenchmarkResult, CacheLevel, InstructionCache, LOOP_INSTRUCTIONS, Metric, PARTS, Parts,
    Roofline, SIZE, significant,
};
use crate::stats::median;
use std::ops::Range;

/// The latencies of one plateau lie within this factor of its first.
const FLATNESS: f64 = 1.25;
/// A plateau spans sizes of at least this ratio.
const LEAST_SPAN: f64 = 2.0;
/// A smaller rise is not another cache, but a TLB or a far slice of the same one.
const LEAST_STEP: f64 = 1.8;
/// A CPU's caches all answer sooner than this, and its memory later.
const SLOWEST_CPU_CACHE_SECONDS: f64 = 60e-9;
const NEAR_PEAK: f64 = 0.9;
/// A loop has outgrown a cache when its rate is under this share of the last size's.
const FALL: f64 = 0.95;

/// Figures by ascending size, with the other axes as at the peak.
fn by_size(measured: &BenchmarkResult, metric: Metric) -> Vec<(i64, f64)> {
    let Some(peak) = &measured.peak else { return Vec::new() };
    let is_like_peak =
        |(axis, value): (&String, &i64)| axis == SIZE || peak.params.get(axis) == Some(value);
    let alike =
        measured.best_points().into_iter().filter(|(problem, _)| problem.iter().all(is_like_peak));
    alike.filter_map(|(problem, point)| Some((*problem.get(SIZE)?, point.value(metric)?))).collect()
}

pub fn cache_levels(measured: &BenchmarkResult) -> Vec<CacheLevel> {
    let seconds = by_size(measured, Metric::LatencySeconds);
    let clocks = Some(by_size(measured, Metric::LatencyClocks))
        .filter(|clocks| clocks.len() == seconds.len());
    let middle = |curve: &[(i64, f64)], plateau: &Range<usize>| {
        significant(median(curve[plateau.clone()].iter().map(|point| point.1)))
    };
    let level = |(plateau, size_bytes): (Range<usize>, Option<i64>)| CacheLevel {
        size_bytes,
        latency_clocks: clocks.as_ref().map(|clocks| middle(clocks, &plateau)),
        latency_seconds: middle(&seconds, &plateau),
    };
    plateaus(clocks.as_ref().unwrap_or(&seconds)).into_iter().map(level).collect()
}

/// When neighbours take most of a CPU's last cache, its memory shows as a plateau.
/// TLB misses end that plateau at large sizes, so it looks like one more cache.
pub fn without_cpu_memory(levels: &mut Vec<CacheLevel>) {
    levels.retain(|level| {
        level.size_bytes.is_none() || level.latency_seconds < SLOWEST_CPU_CACHE_SECONDS
    });
}

/// Interference only adds time, and a larger set is never faster.
pub fn floor(curve: &[(i64, f64)]) -> Vec<(i64, f64)> {
    let least = |from: usize| curve[from..].iter().map(|point| point.1).fold(f64::MAX, f64::min);
    (0..curve.len()).map(|at| (curve[at].0, least(at))).collect()
}

/// Each plateau's points, and the largest size that is nearer to it than to what follows.
fn plateaus(curve: &[(i64, f64)]) -> Vec<(Range<usize>, Option<i64>)> {
    let floor = Vec::from_iter(floor(curve).into_iter().map(|point| point.1));
    let height = |plateau: &Range<usize>| median(floor[plateau.clone()].to_vec());
    let flat_from = |start: usize| {
        start..start + floor[start..].partition_point(|latency| *latency <= FLATNESS * floor[start])
    };
    let span = |flat: &Range<usize>| curve[flat.end - 1].0 as f64 / curve[flat.start].0 as f64;
    let (mut found, mut start): (Vec<Range<usize>>, usize) = (Vec::new(), 0);
    while start < curve.len() {
        let flat = flat_from(start);
        // The end of the climb to a plateau may look flat too, so a stretch gives way to a wider one that overlaps it.
        let is_wide = span(&flat) >= LEAST_SPAN
            && flat.clone().all(|later| span(&flat_from(later)) <= span(&flat));
        let is_new = found.last().is_none_or(|last| height(&flat) >= LEAST_STEP * height(last));
        start = if is_wide && is_new { flat.end } else { start + 1 };
        if is_wide && is_new {
            found.push(flat);
        }
    }
    let size = |index: usize| -> Option<i64> {
        let own = height(&found[index]);
        // Noise decides whether the climb to memory shows a plateau, so only that of a further cache counts.
        let top = floor[floor.len() - 1];
        let next_cache = found.get(index + 1).map(height).filter(|next| top >= LEAST_STEP * next);
        let next = next_cache.unwrap_or(top);
        // The next plateau may be missed, and the size must not then stretch towards a far one.
        let boundary = (own * next).sqrt().min(2.0 * own);
        (next >= LEAST_STEP * own)
            .then(|| curve[floor.partition_point(|latency| *latency <= boundary) - 1].0)
    };
    let caches =
        (0..found.len()).filter_map(|index| Some((found[index].clone(), Some(size(index)?))));
    // The last cache serves a share of every larger set, so the largest is the nearest to memory.
    caches.chain((!found.is_empty()).then(|| (curve.len() - 1..curve.len(), None))).collect()
}

pub fn near_peak_size(measured: &BenchmarkResult) -> Option<i64> {
    let curve = by_size(measured, measured.metric);
    if curve.len() <= 1 {
        return None;
    }
    let best = curve.iter().map(|point| point.1).reduce(f64::max)?;
    curve.iter().find(|point| point.1 >= NEAR_PEAK * best).map(|point| point.0)
}

/// The best problem's figure over the worst's.
pub fn slowdown(measured: &BenchmarkResult) -> Option<f64> {
    let scores: Vec<f64> =
        measured.best_points().values().filter_map(|point| point.score(measured.metric)).collect();
    let extreme = |pick: fn(f64, f64) -> f64| {
        if scores.len() > 1 { scores.iter().copied().reduce(pick) } else { None }
    };
    Some(significant(extreme(f64::max)? / extreme(f64::min)?))
}

/// It is 1 if a copy and a kernel together take as long as the longer alone, and 0 if they take the sum.
pub fn hidden_share(measured: &BenchmarkResult) -> Option<f64> {
    let mut problem = measured.problem_of(measured.peak.as_ref()?);
    let mut time = |parts: Parts| {
        problem.insert(PARTS.into(), parts as i64);
        measured.best_points().get(&problem)?.value(measured.metric)
    };
    let (copy, kernel, both) = (time(Parts::Copy)?, time(Parts::Kernel)?, time(Parts::Both)?);
    let share = (copy + kernel - both) / copy.min(kernel);
    // The noise of a long part would swamp a very short one. And if both together are clearly faster
    // than one alone, the driver has made that one in another way.
    (copy.max(kernel) <= 10.0 * copy.min(kernel) && share < 1.1).then(|| significant(share))
}

/// `None` unless the problems reach both limits: some must be held back by memory, and some by arithmetic.
pub fn roofline(measured: &BenchmarkResult) -> Option<Roofline> {
    let points = measured.best_points().into_values();
    let rates =
        Vec::from_iter(points.filter_map(|point| point.bytes_per_second.zip(point.ops_per_second)));
    let by_bytes = rates.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let by_ops = rates.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (by_bytes.1 < NEAR_PEAK * by_ops.1 && by_ops.0 < NEAR_PEAK * by_bytes.0).then(|| Roofline {
        bytes_per_second: by_bytes.0,
        ops_per_second: by_ops.1,
        ridge_ops_per_byte: significant(by_ops.1 / by_bytes.0),
    })
}

pub fn instruction_caches(
    measured: &BenchmarkResult,
    instruction_bytes: Option<f64>,
) -> Vec<InstructionCache> {
    let curve = measured.best_points().into_iter().filter_map(|(problem, point)| {
        Some((*problem.get(LOOP_INSTRUCTIONS)?, point.value(measured.metric)?))
    });
    let in_bytes =
        |counts: [i64; 2], each: f64| counts.map(|count| (count as f64 * each).round() as i64);
    let cache = |(instructions, share): ([i64; 2], f64)| InstructionCache {
        instructions,
        size_bytes: instruction_bytes.map(|each| in_bytes(instructions, each)),
        share_beyond: significant(share),
    };
    falls(&Vec::from_iter(curve)).into_iter().map(cache).collect()
}

/// The two sizes between which each fall begins, and the share of the best rate at which it ends.
fn falls(curve: &[(i64, f64)]) -> Vec<([i64; 2], f64)> {
    // Interference only lowers a rate, and a longer loop never fits where a shorter one did not.
    let roof = |at: usize| curve[at..].iter().map(|point| point.1).fold(0.0, f64::max);
    let falls_at = |at: usize| roof(at) < FALL * roof(at - 1);
    let sizes = Vec::from_iter(1..curve.len());
    let runs = sizes.chunk_by(|a, b| falls_at(*a) == falls_at(*b)).filter(|run| falls_at(run[0]));
    runs.map(|run| ([curve[run[0] - 1].0, curve[run[0]].0], roof(run[run.len() - 1]) / roof(0)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(latencies: &[f64]) -> Vec<(usize, Option<i64>)> {
        let curve: Vec<(i64, f64)> =
            latencies.iter().enumerate().map(|(at, latency)| (4 << at, *latency)).collect();
        plateaus(&curve).into_iter().map(|(points, size)| (points.start, size)).collect()
    }

    #[test]
    fn levels_end_where_the_curve_climbs_despite_a_spike_and_a_tlb() {
        let curve = [
            5.0, 9.0, 5.0, 5.1, 13.0, 13.0, 14.0, 19.0, 45.0, 50.0, 52.0, 70.0, 72.0, 300.0, 330.0,
        ];
        assert_eq!(levels(&curve), [(0, Some(32)), (4, Some(512)), (8, Some(16_384)), (14, None)]);
    }

    #[test]
    fn the_top_of_a_slow_climb_is_not_taken_for_the_plateau() {
        // An H100's curve in nanoseconds, whose L2 takes 142.
        let climb = [20.0, 20.0, 20.0, 66.0, 109.0, 128.0, 131.0, 134.0];
        let curve =
            [&climb[..], &[141.0, 142.0, 142.0, 142.0, 142.0, 143.0, 204.0, 346.0]].concat();
        let curve =
            Vec::from_iter(curve.into_iter().zip(0..).map(|(latency, at)| (1 << at, latency)));
        assert_eq!(plateaus(&curve)[1], (5..14, Some(1 << 14)));
        let uneven =
            [20.0, 20.0, 20.0, 100.0, 110.0, 120.0, 124.0, 140.0, 140.0, 140.0, 140.0, 400.0];
        assert_eq!(levels(&uneven)[1].0, 5);
    }

    #[test]
    fn the_last_caches_size_is_the_same_in_two_runs_on_one_h100() {
        for [foot, top] in [[408.0, 609.0], [411.0, 581.0]] {
            let curve = [290.0, 290.0, 290.0, 345.0, foot, 475.0, top, top, 687.0];
            assert_eq!(levels(&curve)[0], (0, Some(64)), "{curve:?}");
        }
    }

    #[test]
    fn each_fall_of_the_rate_is_one_instruction_cache() {
        let rates = [98.0, 100.0, 70.0, 99.0, 80.0, 60.0, 59.0, 60.0, 20.0];
        let curve = Vec::from_iter(rates.into_iter().zip(0..).map(|(rate, at)| (1 << at, rate)));
        assert_eq!(falls(&curve), [([8, 16], 0.6), ([128, 256], 0.2)]);
        assert_eq!(falls(&curve[..4]), []);
    }

    #[test]
    fn a_flat_curve_or_a_lone_point_shows_no_cache() {
        assert_eq!(levels(&[400.0, 410.0, 405.0]), [(2, None)]);
        assert_eq!(levels(&[400.0]), []);
    }
}
