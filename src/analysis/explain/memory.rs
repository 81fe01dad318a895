//! The levels of memory, the copies, and the roofline.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::{gigabytes, list, number, times};
use crate::analysis::derive::{Latency, MemoryLevel, memory_levels};
use crate::result::{BenchmarkResult, Role, TO_DEVICE, binary};

const NOT_FOUND: &str = "not found";

fn bytes(count: i64) -> String {
    let text = binary(count);
    let digits = text.trim_end_matches(char::is_alphabetic);
    format!("{digits} {}B", &text[digits.len()..])
}

fn bandwidth(row: &BenchmarkResult) -> Option<f64> {
    row.peak.as_ref()?.bytes_per_second
}

pub fn caches(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    evidence.rows([Role::MemoryLatency, Role::GlobalRead]);
    let levels = memory_levels(result);
    let latencies = || levels.iter().filter_map(|level| Some(level.latency?.1));
    let has_clocks = latencies().all(|latency| latency.clocks.is_some());
    let in_unit =
        |latency: Latency| if has_clocks { latency.clocks } else { Some(latency.seconds * 1e9) };
    let cells = |level: &MemoryLevel<'_>| {
        let size = |figure: Option<i64>, was_sought: bool| match figure {
            Some(count) => Cell::figure(count as f64, bytes(count)),
            None if was_sought => Cell::text(NOT_FOUND),
            None => Cell::default(),
        };
        let seeks_line = level.name == "L1" && evidence.optional(Role::LineSize).is_some();
        [
            Cell::text(&level.name),
            size(level.size_bytes.map(|size| size.1), level.is_cache && level.latency.is_some()),
            size(level.line_bytes.map(|line| line.1), seeks_line),
            Cell::number(level.latency.and_then(|latency| in_unit(latency.1))),
            Cell::number(level.bytes_per_second.map(|rate| rate.1 / 1e9)),
        ]
    };
    let rows = Vec::from_iter(levels.iter().map(cells));
    let latency = if has_clocks { "latency, clocks" } else { "latency, ns" };
    evidence.tabulate(["level", "size", "line", latency, "GB/s"], rows);

    let sizes = levels
        .iter()
        .filter(|level| level.name.starts_with('L'))
        .filter_map(|level| Some(format!("{} of {}", bytes(level.size_bytes?.1), level.name)));
    let sizes = Some(list(sizes)).filter(|sizes| !sizes.is_empty());
    let global = levels.iter().find(|level| level.name == "global");
    let rate = global.and_then(|level| Some(gigabytes(level.bytes_per_second?.1)));
    let verdict = match (sizes, rate) {
        (Some(sizes), Some(rate)) => {
            format!("One thread can use {sizes}, and global memory is read at {rate}.")
        }
        (Some(sizes), None) => format!("One thread can use {sizes}."),
        (None, Some(rate)) => format!("Global memory is read at {rate}."),
        (None, None) if levels.is_empty() => return,
        (None, None) => "No cache's size was found.".into(),
    };
    evidence.say(&Vec::from_iter(levels.iter().flat_map(MemoryLevel::rows)), verdict);
    details(evidence);
}

fn details(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    for row in result.with_role(Role::LineSize) {
        if let Some(fetch) = row.derived.fetch_bytes {
            evidence.say(&[row], format!("A miss in the L1 fetches {fetch} bytes."));
        }
    }
    if let Some(row) = evidence.optional(Role::TlbReach) {
        let reaches = list(row.derived.tlbs.iter().map(|tlb| bytes(tlb.reach_bytes)));
        let sentence = match row.derived.tlbs.len() {
            0 => format!("The reach of the TLBs was {NOT_FOUND}."),
            1 => format!("A TLB reaches {reaches}."),
            _ => format!("The TLBs reach {reaches}."),
        };
        evidence.say(&[row], sentence);
    }
    let constants =
        [Role::ConstantRead, Role::ConstantDivergent].map(|role| evidence.optional(role));
    if let [Some(same), Some(own)] = constants
        && let Some((of_same, of_own)) = bandwidth(same).zip(bandwidth(own))
    {
        let how = times(of_own / of_same);
        let sentence =
            format!("With an address for each lane, constant memory is {how} with one for all.");
        evidence.say(&[same, own], sentence);
    }
}

pub fn copies(evidence: &mut AnswerBuilder<'_>) {
    let Some(alone) = evidence.rows([Role::CopyToDevice, Role::CopyToHost]) else { return };
    let [Some(to_device), Some(to_host)] = alone.map(bandwidth) else { return };
    let rates = format!("{} to the device and {} back", gigabytes(to_device), gigabytes(to_host));
    evidence.say(&alone, format!("Pinned copies run at {rates}."));
    let both = evidence.figure(Role::BothWays, |row| {
        let points = row.best_points();
        let rate = |to_device: i64| {
            let mut own =
                points.iter().filter(|(problem, _)| problem.get(TO_DEVICE) == Some(&to_device));
            own.next_back()?.1.bytes_per_second
        };
        Some([rate(1)?, rate(0)?])
    });
    let cells = |name: &str, rates: [f64; 2]| {
        [Cell::text(name), Cell::number(rates[0] / 1e9), Cell::number(rates[1] / 1e9)]
    };
    let mut rows = vec![cells("alone", [to_device, to_host])];
    if let Some((row, rates)) = both {
        rows.push(cells("both at once", rates));
        evidence
            .say(&[row], format!("Both at once move {} in all.", gigabytes(rates[0] + rates[1])));
    }
    evidence.tabulate(["copies", "to the device, GB/s", "to the host, GB/s"], rows);
    if let Some((row, share)) =
        evidence.figure(Role::CopyBesideKernel, |row| row.derived.hidden_share)
    {
        let sentence = format!(
            "When a copy and a kernel are on two queues, {:.0}% of the shorter one overlaps with the other.",
            100.0 * share
        );
        evidence.say(&[row], sentence);
    }
}

pub fn roofline(evidence: &mut AnswerBuilder<'_>) {
    let levels = [
        (Role::GlobalRoofline, "global memory"),
        (Role::LastCacheRoofline, "the last-level cache"),
        (Role::FirstCacheRoofline, "the L1"),
        (Role::LocalRoofline, "local (shared) memory"),
    ];
    let found = levels
        .map(|(role, level)| Some((evidence.figure(role, |row| row.derived.roofline)?, level)));
    let found = Vec::from_iter(found.into_iter().flatten());
    let Some(((_, first), level)) = found.first() else { return };
    let verdict = format!(
        "When it does fewer than {} multiply-adds for each byte that it reads from {level}.",
        number(first.ridge_ops_per_byte)
    );
    evidence.say(&Vec::from_iter(found.iter().map(|((row, _), _)| *row)), verdict);
    let rows = found.iter().map(|((_, roof), level)| {
        [
            Cell::text(level),
            Cell::number(roof.bytes_per_second / 1e9),
            Cell::number(roof.ridge_ops_per_byte),
        ]
    });
    evidence.tabulate(["reading from", "GB/s", "multiply-adds a byte"], rows.collect());
}
