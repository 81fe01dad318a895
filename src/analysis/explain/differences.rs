//! Where and why two cards differ.

use super::evidence::AnswerBuilder;
use super::pairs::{Pair, Rivals};
use super::table::Cell;
use super::words::{count_of, gigabytes, list, number, times};
use crate::result::{BenchmarkResult, Metric, ResultFile, Role, Status, name_of};

/// This many rows are named in each direction.
const NAMED: usize = 3;
/// A smaller difference is not worth a sentence.
const LEAST_RATIO: f64 = 1.1;
/// A kernel that does real integer work has about this many registers in each work-item.
const USUAL_REGISTERS: u32 = 40;

pub fn overall(evidence: &mut AnswerBuilder<'_>, rivals: Rivals<'_>) {
    let pairs = rivals.pairs(BenchmarkResult::speaks_for_hardware);
    let find = |role: Role| pairs.iter().find(|pair| pair.has_role(role) && pair.speed().is_some());
    let (arithmetic, memory) = (find(Role::FloatMad), find(Role::GlobalRead));
    let mut verdicts = Vec::new();
    for (pair, role, what) in [
        (arithmetic, Role::FloatMad, "float multiply-adds"),
        (memory, Role::GlobalRead, "reading memory"),
    ] {
        match pair.and_then(Pair::speed) {
            Some(speed) => verdicts.push(format!(
                "{} {} at {what}",
                times(speed),
                if verdicts.is_empty() { rivals.names[1] } else { "it" }
            )),
            None => evidence.lacks(role),
        }
    }
    if verdicts.is_empty() {
        return;
    }
    let rows = Vec::from_iter(arithmetic.into_iter().chain(memory).map(|pair| pair.rows[0]));
    evidence.say(&rows, format!("{} is {}.", rivals.names[0], verdicts.join(", and ")));
    if let Some(sentence) = arithmetic.and_then(|pair| factors(pair, rivals, "float multiply-adds"))
    {
        evidence.say(&[], sentence);
    }
    if let Some([own, other]) = memory.and_then(|pair| pair.values(Metric::BytesPerSecond)) {
        evidence.say(
            &[],
            format!("It reads global memory at {} against {}.", gigabytes(own), gigabytes(other)),
        );
    }
    if let Some(usual) = arithmetic.and_then(Pair::speed) {
        exceptions(evidence, rivals, &pairs, usual);
    }
    skipped_rows(evidence, rivals);
}

pub fn skipped_rows(evidence: &mut AnswerBuilder<'_>, Rivals { results, names }: Rivals<'_>) {
    for (lacks, has, name) in
        [(results[0], results[1], names[0]), (results[1], results[0], names[1])]
    {
        let is_lost = |row: &&BenchmarkResult| {
            row.status == Status::Skipped
                && has.find(&row.id).is_some_and(|row| row.status == Status::Ok)
        };
        let lost = Vec::from_iter(lacks.benchmarks.iter().filter(is_lost));
        if let Some(example) = lost.first() {
            let why = example.reason.as_deref().unwrap_or("no reason is given");
            let count = count_of(lost.len(), "benchmark");
            evidence.say(
                &[example],
                format!("{name} skips {count} that the other runs. For {}, {why}.", example.id),
            );
        }
    }
}

/// The speed per second is the product of three factors.
fn factors(pair: &Pair<'_>, rivals: Rivals<'_>, what: &str) -> Option<String> {
    let [own, other] = rivals.results.map(|result| {
        Some(format!("{} {}s", result.device.compute_units?, result.device.unit_name()))
    });
    let [own_rate, other_rate] = pair.values(Metric::PerClock)?.map(number);
    let (own_clock, other_clock) = (pair.peaks[0].clock_mhz?, pair.peaks[1].clock_mhz?);
    Some(format!(
        "It has {} against {}, at {own_clock:.0} MHz against {other_clock:.0}, and each does {own_rate} {what} a clock against {other_rate}.",
        own?, other?
    ))
}

/// The instructions in which it departs most from `usual`, its speed in float multiply-adds.
fn exceptions(
    evidence: &mut AnswerBuilder<'_>,
    rivals: Rivals<'_>,
    pairs: &[Pair<'_>],
    usual: f64,
) {
    let is_instruction = |pair: &&Pair<'_>| pair.rows[0].is_instruction();
    let mut ranked = Vec::from_iter(
        pairs.iter().filter(is_instruction).filter_map(|pair| Some((pair.speed()?, pair))),
    );
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let stronger = ranked.iter().take_while(|(speed, _)| speed / usual > LEAST_RATIO).take(NAMED);
    let weaker =
        ranked.iter().rev().take_while(|(speed, _)| usual / speed > LEAST_RATIO).take(NAMED);
    let named = Vec::from_iter(stronger.chain(weaker).map(|(_, pair)| *pair));
    if !named.is_empty() {
        let sentence = "The table has the instructions that depart most from the ratio in float multiply-adds.";
        evidence.say(&Vec::from_iter(named.iter().map(|pair| pair.rows[0])), sentence.into());
        tabulate(evidence, rivals, &named);
    } else if ranked.len() > 1 {
        let sentence = format!(
            "All {} instructions that both have keep to the ratio in float multiply-adds, within 10%.",
            ranked.len()
        );
        evidence.say(&[], sentence);
    }
}

fn tabulate(evidence: &mut AnswerBuilder<'_>, rivals: Rivals<'_>, pairs: &[&Pair<'_>]) {
    let cells = |pair: &&Pair<'_>| {
        let [own, other] =
            pair.peaks.map(|peak| Cell::number(peak.ops_per_second.map(|rate| rate / 1e9)));
        let per_clock = pair.values(Metric::PerClock).map(|rates| rates.map(number).join(" vs "));
        let code = Some(pair.rows.map(BenchmarkResult::main_opcodes))
            .filter(|[own, other]| own != other && !own.is_empty() && !other.is_empty());
        let code = code.map(|both| both.map(|opcodes| opcodes.join(" + ")).join(" vs "));
        let [per_clock, code] = [per_clock, code].map(|text| Cell::text(text.unwrap_or_default()));
        [Cell::text(pair.id()), own, other, Cell::number(pair.speed()), per_clock, code]
    };
    let [own, other] = rivals.names.map(|name| format!("{name}, Gop/s"));
    evidence.tabulate(
        ["benchmark", &own, &other, "ratio", "per clock", "compiles to"],
        pairs.iter().map(cells).collect(),
    );
}

pub fn integer_work(evidence: &mut AnswerBuilder<'_>, rivals: Rivals<'_>) {
    let pairs = rivals.pairs(BenchmarkResult::speaks_for_hardware);
    let kinds = [
        (Role::IntAdd, "adds"),
        (Role::IntLogic, "logic"),
        (Role::IntShift, "shifts"),
        (Role::IntMul, "32-bit multiplies"),
        (Role::IntMad, "32-bit multiply-adds"),
        (Role::Mad24, "mad24"),
    ];
    let found = Vec::from_iter(kinds.iter().filter_map(|(role, what)| {
        let pair = pairs.iter().find(|pair| pair.has_role(*role))?;
        Some((pair, pair.speed()?, *what))
    }));
    let Some(widest) = found.iter().max_by(|a, b| a.1.ln().abs().total_cmp(&b.1.ln().abs())) else {
        return evidence.lacks(Role::IntMad);
    };
    let wins =
        |is_won: fn(f64) -> bool| list(found.iter().filter(|one| is_won(one.1)).map(|one| one.2));
    let (ours, theirs) =
        (wins(|speed| speed > LEAST_RATIO), wins(|speed| speed * LEAST_RATIO < 1.0));
    let [own, other] = rivals.names;
    let verdict = match (ours.is_empty(), theirs.is_empty()) {
        (true, true) => "Neither. They are within 10% of each other.".into(),
        (false, true) => format!("{own}, which is faster at {ours}."),
        (true, false) => format!("{other}, which is faster at {theirs}."),
        (false, false) => {
            format!("It depends on the work. {own} is faster at {ours}, and {other} at {theirs}.")
        }
    };
    evidence.say(&Vec::from_iter(found.iter().map(|one| one.0.rows[0])), verdict);
    tabulate(evidence, rivals, &Vec::from_iter(found.iter().map(|one| one.0)));
    if let Some(factors) =
        factors(widest.0, rivals, "of them").filter(|_| widest.1.ln().abs() > LEAST_RATIO.ln())
    {
        evidence.say(
            &[],
            format!(
                "The widest gap is in {}, where {own} is {} {other}. {factors}",
                widest.2,
                times(widest.1)
            ),
        );
    }
    for (side, name) in rivals.names.iter().enumerate() {
        if let Some(sentence) = occupancy(rivals.results[side], found[0].0.rows[side]) {
            evidence.say(&[], format!("{name} {sentence}."));
        }
    }
}

/// How many warps a card needs for its peak, beside how many its registers hold.
fn occupancy(result: &ResultFile, row: &BenchmarkResult) -> Option<String> {
    let (device, identity) = (&result.device, result.device.identity());
    let (warps, unit) = (device.warp_word(), device.unit_name());
    let fitting =
        identity.core.warps_for_registers(USUAL_REGISTERS).filter(|_| !identity.is_cpu)?;
    let needed =
        match (row.derived.warps_needed.zip(row.derived.ilp_needed), identity.core.one_chain_warps)
        {
            (Some((count, chains)), _) => {
                format!(
                    "needs {count} {warps} per {unit} for its peak in {}, with {} each, and ",
                    name_of(&row.id),
                    count_of(chains as usize, "independent chain")
                )
            }
            (None, Some(count)) => format!(
                "should need {count} {warps} per {unit} for dependent code, by its design, and "
            ),
            (None, None) => String::new(),
        };
    Some(format!(
        "{needed}has room for {fitting} {warps} per {unit} at {USUAL_REGISTERS} registers a thread"
    ))
}
