//! Where and why two cards differ.

use super::evidence::{Answer, AnswerBuilder};
use super::words::{gigabytes, list, number, opcodes};
use crate::result::Role;
use crate::result::{BenchmarkResult, Metric, Point, ResultFile, Status};

/// This many rows are named in each direction.
const NAMED: usize = 3;
/// A smaller difference is not worth a sentence.
const LEAST_RATIO: f64 = 1.1;

/// One benchmark on the second card and on the first, at one problem.
struct Pair<'a> {
    rows: [&'a BenchmarkResult; 2],
    peaks: [&'a Point; 2],
}

impl Pair<'_> {
    fn values(&self, metric: Metric) -> Option<[f64; 2]> {
        Some([self.peaks[0].value(metric)?, self.peaks[1].value(metric)?])
            .filter(|both| both.iter().all(|value| *value > 0.0))
    }

    fn ratio(&self, metric: Metric) -> Option<f64> {
        self.values(metric).map(|[own, other]| own / other)
    }
}

/// `names` tell the results apart.
pub fn differences(first: &ResultFile, second: &ResultFile, names: [&str; 2]) -> Answer {
    let mut evidence = AnswerBuilder::new(
        second,
        "differences",
        format!("How does {} differ from {}?", names[1], names[0]),
    );
    let pair = |own| {
        let own: &BenchmarkResult = own;
        let other = first
            .find(&own.id)
            .filter(|other| own.speaks_for_hardware() && other.speaks_for_hardware())?;
        let peaks = [own.peak.as_ref()?, other.peak.as_ref()?];
        let problems = [own.problem_of(peaks[0]), other.problem_of(peaks[1])];
        // An imported figure states no problem.
        (problems[0] == problems[1]
            || problems.iter().any(|one| one.is_empty())
            // The peak of a global read is at a size that outgrows the caches, whichever that is on each device.
|| own.has_role(Role::GlobalRead))
        .then_some(Pair { rows: [own, other], peaks })
    };
    let pairs = Vec::from_iter(second.benchmarks.iter().filter_map(pair));
    let find = |role: Role| pairs.iter().find(|pair| pair.rows[0].has_role(role));
    match find(Role::FloatMad) {
        Some(pair) => arithmetic(&mut evidence, pair, [second, first]),
        None => evidence.lacks(Role::FloatMad),
    }
    match find(Role::GlobalRead).and_then(|pair| Some((pair, pair.values(Metric::BytesPerSecond)?)))
    {
        Some((pair, [own, other])) => {
            let sentence = format!(
                "It reads global memory {} times as fast, {} against {}.",
                number(own / other),
                gigabytes(own),
                gigabytes(other)
            );
            evidence.say(&pair.rows, sentence);
        }
        None => evidence.lacks(Role::GlobalRead),
    }
    if let Some(usual) = find(Role::FloatMad).and_then(|pair| pair.ratio(Metric::PerSecond)) {
        strengths(&mut evidence, &pairs, usual);
    }
    let is_sound =
        |result: &ResultFile, id: &str| result.find(id).map(|row| row.status) == Some(Status::Ok);
    for (has, lacks, name) in [(first, second, names[1]), (second, first, names[0])] {
        let lost = Vec::from_iter(
            lacks
                .benchmarks
                .iter()
                .filter(|row| row.status == Status::Skipped && is_sound(has, &row.id)),
        );
        if let Some(example) = lost.first() {
            let why = example.reason.as_deref().unwrap_or("no reason is given");
            evidence.say(
                &[example],
                format!(
                    "{name} skips {} of the other's rows, such as {}: {why}.",
                    lost.len(),
                    example.id
                ),
            );
        }
    }
    evidence.into_answer()
}

/// The speed per second is the product of three factors.
fn arithmetic(evidence: &mut AnswerBuilder<'_>, pair: &Pair<'_>, results: [&ResultFile; 2]) {
    let Some(speed) = pair.ratio(Metric::PerSecond) else { return };
    let factors = || {
        let [own, other] = results.map(|result| {
            Some(format!("{} {}s", result.device.compute_units?, result.device.unit_name()))
        });
        let [own_rate, other_rate] = pair.values(Metric::PerClock)?.map(number);
        let (own_clock, other_clock) = (pair.peaks[0].clock_mhz?, pair.peaks[1].clock_mhz?);
        Some(format!(
            ": it has {} against {}, at {own_clock:.0} MHz against {other_clock:.0}, and each does {own_rate} a clock against {other_rate}",
            own?, other?
        ))
    };
    evidence.say(
        &pair.rows,
        format!(
            "Its float multiply-adds are {} times as fast{}.",
            number(speed),
            factors().unwrap_or_default()
        ),
    );
}

/// The instructions in which it departs most from `usual`, its speed in float multiply-adds.
fn strengths(evidence: &mut AnswerBuilder<'_>, pairs: &[Pair<'_>], usual: f64) {
    let instructions = pairs.iter().filter(|pair| {
        pair.rows[0].mix.is_none()
            && (pair.rows[0].workload.is_none() || pair.rows[0].row.is_some())
    });
    let mut ranked = Vec::from_iter(
        instructions.filter_map(|pair| Some((pair.ratio(Metric::PerSecond)?, pair))),
    );
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let stronger = ranked.iter().take_while(|(speed, _)| speed / usual > LEAST_RATIO).take(NAMED);
    let weaker =
        ranked.iter().rev().take_while(|(speed, _)| usual / speed > LEAST_RATIO).take(NAMED);
    let mut said = 0;
    for (word, (speed, pair)) in
        stronger.map(|one| ("better", one)).chain(weaker.map(|one| ("worse", one)))
    {
        let rates = pair.values(Metric::PerClock).map_or(String::new(), |[own, other]| {
            format!(", {} a clock against {}", number(own), number(other))
        });
        let [own, other] = pair.rows.map(opcodes);
        let is_telling = !own.is_empty() && !other.is_empty() && own != other;
        let code = if is_telling {
            format!(", with {} against {}", list(own), list(other))
        } else {
            String::new()
        };
        evidence.say(
            &pair.rows,
            format!(
                "It does {word} than that in {}: {} times as fast{rates}{code}.",
                pair.rows[0].id,
                number(*speed)
            ),
        );
        said += 1;
    }
    if said == 0 && ranked.len() > 1 {
        evidence.say(
            &[],
            format!(
                "All {} instructions that both have measured keep to that ratio, within 10%.",
                ranked.len()
            ),
        );
    }
}
