//! The caches, and the roofline.

use super::evidence::AnswerBuilder;
use super::words::{gigabytes, list, number};
use crate::result::Role;
use crate::result::{CacheLevel, binary};

pub fn caches(evidence: &mut AnswerBuilder<'_>) {
    // A driver that adds to each load's latency moves no step of the curve.
    let marked = evidence.result.with_role(Role::MemoryLatency).find(|row| row.mark().is_some());
    if let Some(row) = marked {
        let sizes = row
            .derived
            .cache_levels
            .iter()
            .filter_map(|level| Some(format!("{}B", binary(level.size_bytes?))));
        let sizes = Vec::from_iter(sizes);
        if !sizes.is_empty() {
            evidence.say(&[row], format!("The caches hold {}.", list(sizes)));
        }
    }
    let levels = evidence.figure(Role::MemoryLatency, |row| {
        Some(&row.derived.cache_levels).filter(|levels| !levels.is_empty())
    });
    if let Some((row, levels)) = levels {
        let level = |level: &CacheLevel| {
            let latency = level
                .latency_clocks
                .map_or(format!("{} ns", number(level.latency_seconds * 1e9)), |clocks| {
                    format!("{clocks:.0} clocks")
                });
            let reach = level
                .size_bytes
                .map_or("beyond".into(), |bytes| format!("within {}B", binary(bytes)));
            format!("{latency} {reach}")
        };
        evidence.say(&[row], format!("A dependent read takes {}.", list(levels.iter().map(level))));
    }
    let bandwidth = |row: &crate::result::BenchmarkResult| row.peak.as_ref()?.bytes_per_second;
    let Some((global, memory)) = evidence.figure(Role::GlobalRead, bandwidth) else { return };
    evidence.say(&[global], format!("Global memory is read at {}.", gigabytes(memory)));
    for (role, level) in [(Role::CacheRead, "The nearest cache"), (Role::LocalRead, "Local memory")]
    {
        if let Some((row, own)) = evidence.figure(role, bandwidth) {
            evidence.say(
                &[row],
                format!(
                    "{level} is read {} times as fast, at {}.",
                    number(own / memory),
                    gigabytes(own)
                ),
            );
        }
    }
}

pub fn roofline(evidence: &mut AnswerBuilder<'_>) {
    let levels = [
        (Role::GlobalRoofline, "global memory"),
        (Role::LastCacheRoofline, "the last cache"),
        (Role::FirstCacheRoofline, "the first cache"),
        (Role::LocalRoofline, "local memory"),
    ];
    let found = levels
        .map(|(role, level)| Some((evidence.figure(role, |row| row.derived.roofline)?, level)));
    let found = Vec::from_iter(found.into_iter().flatten());
    let Some(((_, first), _)) = found.first() else { return };
    let each = found.iter().map(|((_, roof), level)| {
        format!(
            "{} from {level} ({})",
            number(roof.ridge_ops_per_byte),
            gigabytes(roof.bytes_per_second)
        )
    });
    let sentence = format!(
        "To reach {} billion multiply-adds a second, a kernel needs this many for each byte that it reads: {}. With fewer, that memory limits it.",
        number(first.ops_per_second / 1e9),
        list(each)
    );
    evidence.say(&Vec::from_iter(found.iter().map(|((row, _), _)| *row)), sentence);
}
