//! The caches, and the roofline.

use super::evidence::Evidence;
use super::words::{gigabytes, list, number};
use crate::result::{CacheLevel, SIZE, describe_value};

pub fn caches(evidence: &mut Evidence<'_>) {
    let levels = evidence.figure("memory/latency", |row| {
        Some(&row.derived.cache_levels).filter(|levels| !levels.is_empty())
    });
    if let Some((row, levels)) = levels {
        let level = |level: &CacheLevel| {
            let latency = level
                .latency_clocks
                .map_or(format!("{} ns", number(level.latency_seconds * 1e9)), |clocks| {
                    format!("{clocks:.0} clocks")
                });
            let reach = level.size_bytes.map_or("beyond".into(), |bytes| {
                format!("within {}B", describe_value(SIZE, bytes))
            });
            format!("{latency} {reach}")
        };
        evidence.say(&[row], format!("A dependent read takes {}.", list(levels.iter().map(level))));
    }
    let bandwidth = |row: &crate::result::BenchmarkResult| row.peak.as_ref()?.bytes_per_second;
    let Some((global, memory)) = evidence.figure("memory/global_read", bandwidth) else { return };
    evidence.say(&[global], format!("Global memory is read at {}.", gigabytes(memory)));
    for (id, level) in
        [("memory/working_set", "The nearest cache"), ("memory/local_read", "Local memory")]
    {
        if let Some((row, own)) = evidence.figure(id, bandwidth) {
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

pub fn roofline(evidence: &mut Evidence<'_>) {
    let levels = [
        ("global", "global memory"),
        ("last_cache", "the last cache"),
        ("first_cache", "the first cache"),
        ("local", "local memory"),
    ];
    let found = levels.map(|(id, level)| {
        Some((evidence.figure(&format!("roofline/{id}"), |row| row.derived.roofline)?, level))
    });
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
