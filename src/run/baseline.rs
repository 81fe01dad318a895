//! A row set against its suite's baseline.

use crate::result::{BenchmarkResult, ResultFile, Status, significant};
use crate::suite::Benchmark;

/// Gives an algorithm's share of its baseline, for which its table has no column. Only the changed
/// row, and those whose baseline it is, can have a new one. Gives their indices.
pub fn update_shares(result: &mut ResultFile, changed_row: usize) -> Vec<usize> {
    let mut changed = vec![changed_row];
    for index in 0..result.benchmarks.len() {
        let row = &result.benchmarks[index];
        let is_affected = index == changed_row
            || row.baseline.as_ref() == Some(&result.benchmarks[changed_row].id);
        if is_affected && row.workload.is_some() {
            result.benchmarks[index].derived.share_of_baseline =
                result.ratio_to_baseline(row).map(significant);
            changed.extend((index != changed_row).then_some(index));
        }
    }
    changed
}

/// An audit speaks only for the compiler that it read, so a suite may also give the least share
/// of its baseline's rate that the right instruction reaches.
pub fn hold_to_floor(benchmark: &Benchmark, row: &mut BenchmarkResult, earlier: &ResultFile) {
    if benchmark.floors.is_empty() || row.status != Status::Ok {
        return;
    }
    let core = earlier.device.identity().core;
    let names = [Some(&core.id), core.architecture.as_ref(), core.family.as_ref()];
    let Some(floor) = names.into_iter().flatten().find_map(|name| benchmark.floors.get(name))
    else {
        return;
    };
    let baseline = benchmark
        .baseline
        .as_ref()
        .and_then(|id| earlier.find(id))
        .filter(|baseline| baseline.status == Status::Ok);
    let (rates, of) = match baseline {
        Some(baseline) => (row.rate().zip(baseline.rate()), baseline.id.as_str()),
        None => {
            let per_clock = row.peak.as_ref().and_then(|peak| peak.ops_per_clock_per_cu);
            (per_clock.zip(core.issue_lanes.map(f64::from)), "the device's issue rate")
        }
    };
    if let Some(share) = rates.map(|(own, other)| own / other).filter(|share| share < floor) {
        row.status = Status::Suspect;
        row.reason = Some(format!(
            "it runs at {share:.2} of {of}, and the right instruction reaches at least {floor}, so the \
             compiler has probably used a slower one; see `gpubench inspect --filter {}`",
            row.id
        ));
    }
}
