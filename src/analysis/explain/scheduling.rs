//! Warps and chains, registers, and the units that instructions share.

use super::evidence::AnswerBuilder;
use super::words::{self, list, number};
use crate::analysis::derive::SATURATION;
use crate::result::Role;
use crate::result::{BenchmarkResult, name_of};

const REGISTER_ROLES: [Role; 4] =
    [Role::Registers32, Role::Registers64, Role::Registers84, Role::Registers128];

pub fn warps_and_chains(evidence: &mut AnswerBuilder<'_>) {
    let (result, is_cpu) = (evidence.result, evidence.result.device.identity().is_cpu);
    let (warps, unit) = (result.device.warp_word(), result.device.unit_name());
    let needed =
        evidence.figure(Role::FloatMad, |row| row.derived.warps_needed.zip(row.derived.ilp_needed));
    if let Some((row, (least_warps, chains))) = needed {
        let latency = row
            .derived
            .latency_clocks
            .map_or(String::new(), |clocks| format!("has a latency of {clocks:.1} clocks, and "));
        let each = format!("{chains} independent chain{}", if chains == 1 { "" } else { "s" });
        let enough = match row.peak.as_ref().and_then(|peak| peak.param("width")) {
            Some(width) if is_cpu => format!("{each} of vectors of {width} on each {unit}"),
            _ => format!("{least_warps} {warps} per {unit} with {each} each"),
        };
        let alone = match with_one_chain(row) {
            Some(count) if chains > 1 && !is_cpu => format!(", or with {count} of one chain"),
            _ => String::new(),
        };
        evidence.say(
            &[row],
            format!(
                "A float multiply-add {latency}comes within 5% of its peak with {enough}{alone}."
            ),
        );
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

fn with_one_chain(row: &BenchmarkResult) -> Option<u32> {
    let least = SATURATION * row.rate()?;
    let enough = row
        .points
        .iter()
        .filter(|point| point.param("ilp") == Some(1) && point.value(row.metric) >= Some(least));
    enough.filter_map(|point| point.param("warps")).min()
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
    let [(lightest, ..), .., (heaviest, count, _)] = found[..] else { return };
    let (rows, result) = (Vec::from_iter(found.iter().map(|(row, ..)| *row)), evidence.result);
    let (counts, fitting) =
        (list(found.iter().map(|(_, count, _)| count)), list(found.iter().map(|(.., most)| most)));
    evidence.say(
        &rows,
        format!(
            "With {counts} registers for each work-item, {fitting} {} fit on each {}.",
            result.device.warp_word(),
            result.device.unit_name()
        ),
    );
    if let Some(race) = words::RateComparison::new(result, heaviest, lightest) {
        evidence.say(
            &[],
            format!(
                "Plain arithmetic with {count} {} that with the fewest, {}.",
                race.verb(),
                race.figures
            ),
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
    let rate = |rate: f64| {
        if first.metric.with_clock() == Some(first.metric) {
            format!("{} a clock", number(rate))
        } else {
            format!("{} Gop/s", number(rate / 1e9))
        }
    };
    for unit in shared {
        let names = list(unit.classes.iter().map(|id| name_of(id)));
        evidence.say(&classes, format!("{names} take turns on one unit, at {}.", rate(unit.rate)));
    }
    if !own.is_empty() {
        let each =
            own.iter().map(|unit| format!("{} ({})", name_of(&unit.classes[0]), number(unit.rate)));
        evidence
            .say(&classes, format!("No other class was found to take turns with {}.", list(each)));
    }
}
