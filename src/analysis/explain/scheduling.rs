//! Warps and chains, registers, and the units that instructions share.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::count_of;
use super::words::{self, list};
use crate::analysis::derive::SATURATION;
use crate::result::ExecutionUnit;
use crate::result::Point;
use crate::result::Role;
use crate::result::{BenchmarkResult, name_of};
use std::collections::BTreeMap;

const REGISTER_ROLES: [Role; 4] =
    [Role::Registers32, Role::Registers64, Role::Registers84, Role::Registers128];

pub fn warps_and_chains(evidence: &mut AnswerBuilder<'_>) {
    let (result, is_cpu) = (evidence.result, evidence.result.device.identity().is_cpu);
    let (warps, unit) = (result.device.warp_word(), result.device.unit_name());
    let needed =
        evidence.figure(Role::FloatMad, |row| row.derived.warps_needed.zip(row.derived.ilp_needed));
    if let Some((row, (least_warps, chains))) = needed {
        let each = count_of(chains as usize, "independent chain");
        let enough = match row.peak.as_ref().and_then(|peak| peak.param("width")) {
            Some(width) if is_cpu => format!("{each} of vectors of {width} on each {unit}"),
            _ => format!("{least_warps} {warps} per {unit}, with {each} in each thread"),
        };
        evidence.say(&[row], format!("{enough}, for 95% of the peak in float multiply-adds."));
        if !is_cpu {
            let mut needed = warps_by_chains(row);
            needed.insert(chains, least_warps);
            let cells =
                |(chains, warps): (u32, u32)| [Cell::text(chains), Cell::number(f64::from(warps))];
            evidence.tabulate(
                ["chains in each thread", &format!("{warps} needed")],
                needed.into_iter().map(cells).collect(),
            );
        }
        if let Some(clocks) = row.derived.latency_clocks {
            evidence.say(&[], format!("They hide a latency of {clocks:.1} clocks."));
        }
    }
    if is_cpu {
        return;
    }
    if let Some((row, count)) = evidence.figure(Role::SchedulerDips, |row| row.derived.schedulers) {
        evidence.say(
            &[row],
            format!(
                "The rate dips after every {count} {warps}, so each {unit} has {count} schedulers."
            ),
        );
    }
    if let Some(rows @ [uneven, even]) = evidence.rows([Role::Warps30, Role::Warps32])
        && let Some(race) = words::RateComparison::new(result, uneven, even)
    {
        evidence.say(&rows, if race.is_tied || race.ratio > 1.0 { format!("30 {warps} lose nothing against 32: {}.", race.figures) } else { format!(
                "A count that does not divide among the schedulers leaves some idle: 30 {warps} reach {:.0}% of what 32 do, {}.",
                100.0 * race.ratio,
                race.figures
            ) });
    }
}

/// For each count of chains, the fewest warps that come near the peak.
fn warps_by_chains(row: &BenchmarkResult) -> BTreeMap<u32, u32> {
    let is_enough =
        |point: &&Point| point.value(row.metric) >= row.rate().map(|peak| SATURATION * peak);
    let mut needed = BTreeMap::new();
    for (chains, warps) in row
        .points
        .iter()
        .filter(is_enough)
        .filter_map(|point| point.param("ilp").zip(point.param("warps")))
    {
        needed
            .entry(chains)
            .and_modify(|least: &mut u32| *least = warps.min(*least))
            .or_insert(warps);
    }
    needed
}

pub fn registers(evidence: &mut AnswerBuilder<'_>) {
    let found = REGISTER_ROLES.map(|role| {
        let (row, most) = evidence.figure(role, |row| row.derived.most_warps)?;
        // The suite only asks for about so many. The compiler decides.
        let count = row.audit.as_ref().and_then(|audit| audit.registers);
        if count.is_none() {
            evidence.cannot_use(&row.id, Some("with no count of registers".into()));
        }
        Some((row, count?, most))
    });
    let found = Vec::from_iter(found.into_iter().flatten());
    let [(lightest, fewest, most_warps), .., (heaviest, most, fewest_warps)] = found[..] else {
        return;
    };
    let (rows, result) = (Vec::from_iter(found.iter().map(|(row, ..)| *row)), evidence.result);
    let (warps, unit) = (result.device.warp_word(), result.device.unit_name());
    let verdict = format!(
        "Occupancy: {most_warps} {warps} fit on each {unit} at {fewest} registers a thread, and {fewest_warps} at {most}."
    );
    evidence.say(&rows, verdict);
    let cells = |(_, registers, fitting): &(_, u32, u32)| {
        [Cell::text(registers), Cell::number(f64::from(*fitting))]
    };
    evidence.tabulate(["registers", warps], found.iter().map(cells).collect());
    if let Some(race) = words::RateComparison::new(result, heaviest, lightest) {
        evidence.say(
            &[],
            format!("Pure arithmetic with {most} registers {} with {fewest}.", race.verb()),
        );
    }
}

pub fn shared_units(evidence: &mut AnswerBuilder<'_>) {
    let result = evidence.result;
    let classes = Vec::from_iter(
        result
            .benchmarks
            .iter()
            .filter(|row| row.speaks_for_hardware() && !row.derived.units.is_empty()),
    );
    let units = classes.iter().flat_map(|row| {
        row.derived.units.iter().filter(|unit| unit.classes.first() == Some(&row.id))
    });
    let (shared, own): (Vec<_>, Vec<_>) = units.partition(|unit| unit.classes.len() > 1);
    let Some(first) = classes.first() else {
        evidence.lacks_suite_of(Role::InstructionClass);
        return;
    };
    evidence.all_rows(Role::InstructionClass);
    let names = |unit: &ExecutionUnit| list(unit.classes.iter().map(|id| name_of(id)));
    let verdict = match shared.iter().max_by_key(|unit| unit.classes.len()) {
        Some(largest) => format!("{} share one unit, so their times add up.", names(largest)),
        None => "None of those that were tried.".into(),
    };
    evidence.say(&classes, verdict);
    evidence.say(
        &[],
        "Each line is one unit. No instruction was found to share a unit with one on another line."
            .into(),
    );
    let has_clock = first.metric.with_clock() == Some(first.metric);
    let (title, scale) = if has_clock { ("per clock", 1.0) } else { ("Gop/s", 1e-9) };
    let cells = |unit: &&ExecutionUnit| [Cell::text(names(unit)), Cell::number(unit.rate * scale)];
    evidence.tabulate(["instructions", title], shared.iter().chain(&own).map(cells).collect());
}
