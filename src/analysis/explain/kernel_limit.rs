//! Places a user's kernel on the measured roofline, with its occupancy.

use super::limit::Limit;
use super::words::{self, gigabytes, number};
use crate::hardware::Core;
use crate::model::limiter::UNKNOWN;
use crate::result::Role;
use crate::result::{BenchmarkResult, Point, ResultFile, Roofline, TuningRecord, significant};
use serde::Serialize;

/// These are fractions of the roof that limits the kernel. A kernel far above that roof cannot be limited by it. Under `NEAR_ROOF` a lack
/// of warps is the likelier cause, and under `FAR_FROM_ROOF` the roof explains too little of the time.
const OVER_ROOF: f64 = 1.1;
const NEAR_ROOF: f64 = 0.6;
const FAR_FROM_ROOF: f64 = 1.0 / 3.0;
/// A kernel is starved if it holds at most this share of the warps that fit. Memory's latency takes more to hide.
const STARVED_OF_COMPUTE: f64 = 0.125;
const STARVED_OF_MEMORY: f64 = 0.25;

#[derive(Serialize)]
pub struct RooflinePlace {
    /// The row whose roofs these are.
    pub level: String,
    pub ops_per_byte: Option<f64>,
    pub ridge_ops_per_byte: f64,
    pub share_of_compute: Option<f64>,
    pub share_of_memory: Option<f64>,
}

#[derive(Serialize)]
pub struct KernelOccupancy {
    /// On each compute unit, by the device's limits. It is not observed.
    pub warps: f64,
    pub max_warps: u32,
    /// `registers`, `local memory`, `work-groups`, `the size of the launch` or `the device`.
    pub capped_by: &'static str,
}

fn occupancy(core: &Core, compute_units: u32, tuning: &TuningRecord) -> Option<KernelOccupancy> {
    let (max_warps, warp_size) = (core.max_warps.filter(|most| *most > 1)?, core.warp_size?);
    let group_size = tuning.local.as_ref()?.iter().map(|size| *size as f64).product::<f64>();
    let group_warps = (group_size / f64::from(warp_size)).ceil();
    let whole_groups = |warps: u32| (f64::from(warps) / group_warps).floor();
    let local_bytes = tuning.local_bytes.filter(|bytes| *bytes > 0).zip(core.local_bytes);
    let launched = tuning.global.iter().map(|size| *size as f64).product::<f64>() / group_size;
    let caps = [
        ("the device", Some(whole_groups(max_warps))),
        ("work-groups", core.max_groups_of(group_warps as u32).map(f64::from)),
        (
            "registers",
            tuning.registers.and_then(|count| core.warps_for_registers(count)).map(whole_groups),
        ),
        ("local memory", local_bytes.map(|(own, all)| (f64::from(all) / own as f64).floor())),
        ("the size of the launch", Some(launched / f64::from(compute_units))),
    ];
    let (capped_by, groups) = caps
        .into_iter()
        .filter_map(|(cap, groups)| Some((cap, groups?)))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(KernelOccupancy { warps: significant(groups * group_warps), max_warps, capped_by })
}

/// That of the last cache if the kernel's data fit in it, and otherwise that of global memory.
fn roofline<'a>(
    same_card: &[&'a ResultFile],
    tuning: Option<&TuningRecord>,
    core: &Core,
) -> Option<(&'a BenchmarkResult, Roofline)> {
    let sound = |role: Role| {
        same_card
            .iter()
            .flat_map(move |result| result.with_role(role))
            .filter(|row| row.speaks_for_hardware())
    };
    let measured = sound(Role::MemoryLatency)
        .find_map(|row| row.derived.cache_levels.iter().filter_map(|level| level.size_bytes).max());
    // The table's size is that of the largest card of its kind.
    let cache_bytes = measured.or(core.cache_kib.map(|kib| i64::from(kib) << 9));
    let is_cached = tuning
        .and_then(|tuning| tuning.data_bytes)
        .zip(cache_bytes)
        .is_some_and(|(own, cache)| own as i64 <= cache);
    let of_level = |role: Role| sound(role).find_map(|row| Some((row, row.derived.roofline?)));
    let of_cache = if is_cached { of_level(Role::LastCacheRoofline) } else { None };
    of_cache.or_else(|| of_level(Role::GlobalRoofline))
}

pub fn of_kernel(
    result: &ResultFile,
    same_card: &[&ResultFile],
    core: &Core,
    row: &BenchmarkResult,
) -> Limit {
    let Some(peak) = &row.peak else { return Limit::unknown(row, "it has no peak".into()) };
    let tuning = peak.tuning.as_ref();
    let occupancy = tuning
        .zip(result.device.compute_units)
        .and_then(|(tuning, units)| occupancy(core, units, tuning));
    let residents = occupancy.as_ref().map_or(String::new(), |own| {
        format!(
            "; each {} holds {} of {} {}, capped by {}",
            result.device.unit_name(),
            number(own.warps),
            own.max_warps,
            result.device.warp_word(),
            own.capped_by
        )
    });
    let limit = match roofline(same_card, tuning, core) {
        _ if peak.ops_per_second.or(peak.bytes_per_second).is_none() => {
            Limit::unknown(row, "its suite gives no `work`, so it has no place on the roofline".into())
        }
        None => Limit::unknown(row, "there is no roofline; `gpubench run roofline` measures it, and `explain` takes both results".into()),
        Some(level) => on_roofline(row, peak, level, occupancy.as_ref()),
    };
    Limit { why: limit.why + &residents, occupancy, ..limit }
}

fn on_roofline(
    row: &BenchmarkResult,
    peak: &Point,
    (level, roof): (&BenchmarkResult, Roofline),
    occupancy: Option<&KernelOccupancy>,
) -> Limit {
    let compute = peak.ops_per_second.map(|rate| significant(rate / roof.ops_per_second));
    let memory = peak.bytes_per_second.map(|rate| significant(rate / roof.bytes_per_second));
    let (nearest, share) = if compute > memory { ("compute", compute) } else { ("memory", memory) };
    let share = share.unwrap_or(0.0);
    let source =
        if level.has_role(Role::GlobalRoofline) { "global memory" } else { "the last-level cache" };
    let shares = [
        compute.map(|share| format!("{:.0}% of the fp32 multiply-adds", 100.0 * share)),
        memory.map(|share| {
            format!("{:.0}% of the {} of {source}", 100.0 * share, gigabytes(roof.bytes_per_second))
        }),
    ];
    let ops_per_byte =
        peak.ops_per_second.zip(peak.bytes_per_second).map(|(ops, bytes)| significant(ops / bytes));
    let side = ops_per_byte.map_or(String::new(), |own| {
        format!(
            ", at {} operations a byte where the ridge is at {}",
            number(own),
            number(roof.ridge_ops_per_byte)
        )
    });
    let reached = format!("it reaches {}{side}", words::list(shares.into_iter().flatten()));
    let starved = if nearest == "compute" { STARVED_OF_COMPUTE } else { STARVED_OF_MEMORY };
    let is_starved = occupancy.is_some_and(|own| own.warps <= starved * f64::from(own.max_warps));
    let (limiter, why) = match share {
        OVER_ROOF.. => (
            UNKNOWN,
            format!("{reached}, so `work` counts something else, or a nearer cache serves it"),
        ),
        NEAR_ROOF.. => (nearest, reached),
        _ if is_starved => ("occupancy", format!("too few warps to hide its latencies: {reached}")),
        FAR_FROM_ROOF.. => (
            nearest,
            format!("{reached}; the rest of its time goes to other instructions, or to waiting"),
        ),
        _ if ops_per_byte.is_none() => (
            UNKNOWN,
            format!(
                "{reached}, and it takes a count of both its operations and its bytes to say more"
            ),
        ),
        _ => (UNKNOWN, format!("{reached}, which is far from either roof")),
    };
    Limit {
        limiter: limiter.into(),
        predicted_ops_per_clock_per_cu: if limiter == nearest {
            peak.ops_per_clock_per_cu.map(|rate| significant(rate / share))
        } else {
            None
        },
        ratio: (limiter == nearest).then_some(share),
        ids: vec![level.id.clone()],
        roofline: Some(RooflinePlace {
            level: level.id.clone(),
            ops_per_byte,
            ridge_ops_per_byte: roof.ridge_ops_per_byte,
            share_of_compute: compute,
            share_of_memory: memory,
        }),
        ..Limit::unknown(row, why)
    }
}
