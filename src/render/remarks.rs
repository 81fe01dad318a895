//! What the tables of a run say about a benchmark besides its figures.

use super::numbers::figure;
use super::table::or_blank;
use super::units::DisplayUnit;
use crate::analysis::CheckedRow;
use crate::hardware::DeviceInfo;
use crate::result::Mark;
use crate::result::is_short;
use crate::result::{
    Audit, BenchmarkResult, CacheLevel, Derived, InstructionCache, Residency, Status, Verdict,
    binary,
};
use crate::result::{Derivation, Tlb};

/// A figure is called noisy when its uncertainty is more than this fraction of it.
const NOISY: f64 = 0.1;

/// Half the width of the 95% interval, as a fraction of the figure.
pub fn uncertainty(benchmark: &BenchmarkResult) -> Option<f64> {
    if benchmark.status != Status::Failed { benchmark.noise() } else { None }
}

pub fn uncertainty_cell(benchmark: &BenchmarkResult) -> String {
    or_blank(uncertainty(benchmark).map(|noise| format!("{:.1}%", 100.0 * noise)))
}

pub fn is_noisy(benchmark: &BenchmarkResult) -> bool {
    benchmark.status == Status::Ok && benchmark.noise().is_some_and(|noise| noise > NOISY)
}

pub fn status_cell(benchmark: &BenchmarkResult) -> String {
    let is_unverified = benchmark.status == Status::Ok && !benchmark.verified;
    let mark = or_blank(benchmark.mark().map(|mark| format!(", {mark}")));
    format!("{}{}{mark}", benchmark.status, if is_unverified { ", unverified" } else { "" })
}

/// Benchmarks with the same remark share a line.
pub fn remarks(rows: &[(&BenchmarkResult, &CheckedRow)], device: &DeviceInfo) -> Vec<String> {
    let mut lines: Vec<(Vec<&str>, String)> = Vec::new();
    for (benchmark, _) in rows {
        let own = benchmark.reason.iter().chain(&benchmark.notes).cloned();
        for remark in own.chain(findings(benchmark, device.warp_word())) {
            match lines.iter_mut().find(|(_, earlier)| *earlier == remark) {
                Some((ids, _)) => ids.push(&benchmark.id),
                None => lines.push((vec![&benchmark.id], remark)),
            }
        }
    }
    lines.into_iter().map(|(ids, remark)| format!("{}: {remark}.", ids.join(", "))).collect()
}

fn findings(benchmark: &BenchmarkResult, warp_word: &str) -> Vec<String> {
    let residency =
        benchmark.points.iter().find_map(|point| Some(point.launch.as_ref()?.residency));
    let how = if residency == Some(Residency::Requested) { "should fit" } else { "were resident" };
    let schedulers =
        benchmark.derived.schedulers.map(|count| format!("its dips show {count} schedulers"));
    let most =
        benchmark.derived.most_warps.map(|count| format!("at most {count} {warp_word} {how}"));
    let Derived { cache_levels, near_peak_size, slowdown, share_of_baseline, .. } =
        &benchmark.derived;
    let level = |level: &CacheLevel| {
        let latency = level
            .latency_clocks
            .map_or(format!("{} ns", figure(level.latency_seconds * 1e9)), |clocks| {
                format!("{clocks:.0} clocks")
            });
        format!(
            "{latency} {}",
            level.size_bytes.map_or("beyond".into(), |bytes| format!("up to {}B", binary(bytes)))
        )
    };
    let levels = (cache_levels.len() > 1).then(|| {
        format!(
            "its plateaus are {}",
            cache_levels.iter().map(level).collect::<Vec<_>>().join(", ")
        )
    });
    let near = near_peak_size.map(|size| format!("it is within 10% of its best from size {size}"));
    let slowdown = slowdown
        .map(|ratio| format!("its worst problem takes {ratio:.1} times as long as its best"));
    let share = share_of_baseline
        .zip(benchmark.baseline.as_ref())
        .map(|(share, id)| format!("its peak is {:.0}% of {id}", 100.0 * share));
    let noisy = is_noisy(benchmark)
        .then(|| format!("noisy, by over {:.0}%; an idle machine may do better", 100.0 * NOISY));
    let audit = if benchmark.status == Status::Ok && benchmark.mark() != Some(Mark::DriverLimited) {
        benchmark.audit.as_ref().and_then(audit_remark)
    } else {
        None
    };
    let ridge = benchmark.derived.roofline.map(|roofline| {
        format!(
            "that memory is read at {} GB/s, so its ridge is at {} operations a byte",
            figure(roofline.bytes_per_second / 1e9),
            figure(roofline.ridge_ops_per_byte)
        )
    });
    let all = [audit, noisy, schedulers, most, levels, near, slowdown, share, ridge]
        .into_iter()
        .flatten();
    let caches = benchmark.derived.instruction_caches.iter().map(instruction_cache);
    all.chain(caches).chain(memory_remarks(benchmark)).chain(slower_forms(benchmark)).collect()
}

/// A figure that was sought and does not show is said to be not found.
fn memory_remarks(benchmark: &BenchmarkResult) -> Vec<String> {
    let Derived { cache_levels, line_bytes, fetch_bytes, tlbs, hidden_share, .. } =
        &benchmark.derived;
    let bytes = |size: Option<i64>| size.map_or("not found".into(), |size| format!("{size} bytes"));
    let unit = DisplayUnit::of(benchmark.metric, "");
    let tlb = |tlb: &Tlb| {
        format!(
            "a TLB reaches {}B, and a miss adds {} {}",
            binary(tlb.reach_bytes),
            unit.show(tlb.miss_latency),
            unit.name
        )
    };
    let remark = |derivation: &Derivation| match derivation {
        Derivation::CacheLevels if cache_levels.len() < 2 => {
            Some("the end of a cache was not found".into())
        }
        Derivation::LineSize => Some(format!(
            "the L1's line is {}, and its fetch is {}",
            bytes(*line_bytes),
            bytes(*fetch_bytes)
        )),
        Derivation::Tlbs if tlbs.is_empty() => Some("the reach of a TLB was not found".into()),
        Derivation::Tlbs => Some(Vec::from_iter(tlbs.iter().map(tlb)).join("; ")),
        Derivation::HiddenShare if hidden_share.is_none() => {
            Some("the share that overlaps was not found".into())
        }
        Derivation::HiddenShare => hidden_share.map(|share| {
            format!("{:.0}% of the shorter of the two overlaps with the other", 100.0 * share)
        }),
        _ => None,
    };
    let is_measured = benchmark.status == Status::Ok && !benchmark.problem_axes.is_empty();
    benchmark.derive.iter().filter(|_| is_measured).filter_map(remark).collect()
}

fn instruction_cache(cache: &InstructionCache) -> String {
    let [fits, next] = cache.instructions;
    let bytes = cache.size_bytes.map_or(String::new(), |[least, most]| {
        format!(" ({:.0} to {:.0} KiB)", least as f64 / 1024.0, most as f64 / 1024.0)
    });
    format!(
        "an instruction cache ends between {fits} and {next} instructions{bytes}, and the rate falls to {:.0}%",
        100.0 * cache.share_beyond
    )
}

/// A workload's forms are different methods or instructions, so the slower ones matter too.
fn slower_forms(benchmark: &BenchmarkResult) -> impl Iterator<Item = String> {
    let forms: &[_] = if benchmark.workload.is_some() { &benchmark.other_forms } else { &[] };
    forms.iter().filter(|other| other.status == Status::Ok).filter_map(|other| {
        let latency = other
            .latency_clocks
            .map_or(String::new(), |clocks| format!(", with a latency of {clocks:.0}"));
        let share = 100.0 * other.peak? / benchmark.rate()?;
        Some(format!(
            "this is `{}`, and `{}` gives {share:.0}% of it{latency}",
            benchmark.form.as_ref()?,
            other.form
        ))
    })
}

/// For a sound row whose rate is not that of the instruction that its reader may take it for.
fn audit_remark(audit: &Audit) -> Option<String> {
    let per_op = audit.instructions_per_op?;
    match audit.verdict {
        Verdict::AsExpected | Verdict::Folded => None,
        Verdict::Fused => {
            Some(format!("fused, so that {:.2} operations share an instruction", 1.0 / per_op))
        }
        Verdict::AnotherInstruction => Some(format!(
            "it is not the instruction that the suite names: {}",
            audit.reason.as_ref()?
        )),
        Verdict::NotCheckable => {
            if is_short(per_op, 1.0) {
                audit.reason.clone()
            } else {
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_with_fewer_instructions_than_operations_says_so() {
        let remarks = |verdict, per_op| {
            let audit = Audit {
                verdict,
                reason: Some("why".into()),
                instructions_per_op: Some(per_op),
                ..Audit::default()
            };
            findings(&BenchmarkResult { audit: Some(audit), ..Default::default() }, "warps")
        };
        assert_eq!(
            remarks(Verdict::Fused, 0.5),
            ["fused, so that 2.00 operations share an instruction"]
        );
        assert_eq!(remarks(Verdict::NotCheckable, 0.5), ["why"]);
        assert!(remarks(Verdict::NotCheckable, 1.0).is_empty());
    }
}
