//! The least rate that a suite accepts as that of the right instruction.

use crate::measure::findings;
use crate::result::{BenchmarkResult, Finding, ResultFile, Status};
use crate::suite::Benchmark;

/// An audit speaks only for the compiler that it read, so a suite may also give the least share
/// of its baseline's rate that the right instruction reaches.
pub fn check(
    benchmark: &Benchmark,
    row: &BenchmarkResult,
    earlier: &ResultFile,
) -> Option<Finding> {
    if benchmark.floors.is_empty() || row.status != Status::Ok {
        return None;
    }
    let core = earlier.device.identity().core;
    let names = [Some(&core.id), core.architecture.as_ref(), core.family.as_ref()];
    let floor = *names.into_iter().flatten().find_map(|name| benchmark.floors.get(name))?;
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
    let share = rates.map(|(own, other)| own / other)?;
    (share < floor).then(|| findings::under_floor(&row.id, share, of, floor))
}
