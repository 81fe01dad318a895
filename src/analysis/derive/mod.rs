//! The figures under `derived`, as functions of a result's points. They are worked out anew whenever
//! a result is read, so a better function improves old results too.

mod curves;
mod levels;
mod lines;
mod units;
mod warps;

pub use levels::{Latency, MemoryLevel, memory_levels};
pub use units::{APART, SHARED};
pub use warps::SATURATION;

use crate::hardware::Core;
use crate::result::{BenchmarkResult, Derivation, ResultFile, Role, Status, significant};
use crate::suite::BUILT_IN_LABELS;

/// Gives rows that were stored without `roles`, or imported, the labels of the built-in benchmark with their id.
pub fn label(result: &mut ResultFile) {
    for row in result.benchmarks.iter_mut().filter(|row| row.roles.is_none()) {
        if let Some(labels) = BUILT_IN_LABELS.iter().find(|labels| labels.id == row.id) {
            row.row = row.row.take().or(labels.row.clone());
            (row.roles, row.derive) = (Some(labels.roles.clone()), labels.derive.clone());
        }
    }
}

/// A row whose points were not read keeps the figures that were stored with it.
pub fn derive(result: &mut ResultFile) {
    let core = result.device.identity().core;
    for index in 0..result.benchmarks.len() {
        let share = result.ratio_to_baseline(&result.benchmarks[index]);
        let row = &mut result.benchmarks[index];
        // A step's share has a column of its own.
        if row.workload.is_some() {
            row.derived.share_of_baseline = share.map(significant);
        }
        if row.points.is_empty() {
            continue;
        }
        // A quick run and an expression have too few points to show where the curve levels off.
        if !result.quick && row.expression.is_none() {
            let needed = warps::saturation(row);
            (row.derived.warps_needed, row.derived.ilp_needed) =
                (needed.map(|(warps, _)| warps), needed.and_then(|(_, chains)| chains));
        }
        if row.status == Status::Ok {
            for derivation in row.derive.clone() {
                derive_one(row, derivation, &core);
            }
        }
    }
    let tlbs = Vec::from_iter(result.benchmarks.iter().flat_map(|row| row.derived.tlbs.clone()));
    let is_cpu = result.device.reported.as_ref().is_some_and(|reported| reported.is_cpu());
    for row in result.benchmarks.iter_mut().filter(|row| row.has_role(Role::MemoryLatency)) {
        lines::without_tlb_steps(&mut row.derived.cache_levels, &tlbs);
        if is_cpu {
            curves::without_cpu_memory(&mut row.derived.cache_levels);
        }
    }
    levels::raise_roofs(result);
    units::derive_units(result);
}

/// The first cache's line, if a row of a result that is still being measured shows it.
pub fn measured_line_bytes(result: &ResultFile) -> Option<usize> {
    let row = result.with_role(Role::LineSize).find(|row| row.status == Status::Ok)?;
    lines::line_and_fetch(row).0.map(|bytes| bytes as usize)
}

fn derive_one(row: &mut BenchmarkResult, derivation: Derivation, core: &Core) {
    match derivation {
        Derivation::Schedulers => row.derived.schedulers = warps::schedulers(&warps::by_warps(row)),
        Derivation::MostWarps => {
            // The sweep was planned by the registers that the suite asked for, and the compiler may have taken more.
            let fitting =
                row.audit.as_ref().and_then(|audit| core.warps_for_registers(audit.registers?));
            row.derived.most_warps = warps::by_warps(row)
                .into_keys()
                .filter(|warps| fitting.is_none_or(|most| *warps <= most))
                .max();
        }
        Derivation::CacheLevels => row.derived.cache_levels = curves::cache_levels(row),
        Derivation::LineSize => {
            (row.derived.line_bytes, row.derived.fetch_bytes) = lines::line_and_fetch(row)
        }
        Derivation::Tlbs => row.derived.tlbs = lines::tlbs(row),
        Derivation::HiddenShare => row.derived.hidden_share = curves::hidden_share(row),
        Derivation::NearPeakSize => row.derived.near_peak_size = curves::near_peak_size(row),
        Derivation::Slowdown => row.derived.slowdown = curves::slowdown(row),
        Derivation::Ridge => row.derived.roofline = curves::roofline(row),
        Derivation::InstructionCaches => {
            row.derived.instruction_caches = curves::instruction_caches(row, core.instruction_bytes)
        }
    }
}
