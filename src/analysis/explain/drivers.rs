//! What another driver changes on the same card.

use super::differences::skipped_rows;
use super::evidence::AnswerBuilder;
use super::pairs::{Pair, Rivals};
use super::table::Cell;
use super::words::{count_of, list, number, times};
use crate::result::{Point, Role, Status};
use crate::stats::median;

/// A speed beyond this ratio, either way, has changed.
const CHANGED: f64 = 1.1;
/// Two clocks within this fraction are the same.
const SAME_CLOCK: f64 = 0.03;

/// The part of a driver that a benchmark's speed depends on.
#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Cause {
    #[strum(to_string = "launches")]
    Launches,
    #[strum(to_string = "transfers")]
    Transfers,
    #[strum(to_string = "compiled kernels")]
    Compiler,
}

fn cause_of(pair: &Pair<'_>) -> Cause {
    match pair.peaks[0] {
        _ if pair.has_role(Role::LaunchCost) => Cause::Launches,
        Point { launch: None, wall_seconds: Some(_), .. } => Cause::Transfers,
        _ => Cause::Compiler,
    }
}

pub fn what_changed(evidence: &mut AnswerBuilder<'_>, rivals: Rivals<'_>) {
    // A row that its driver holds back is just what this is about.
    let pairs = rivals.pairs(|row| row.status == Status::Ok);
    let distance = |speed: f64| speed.ln().abs();
    let (mut rows, mut changes) = (Vec::new(), Vec::new());
    for cause in [Cause::Launches, Cause::Transfers, Cause::Compiler] {
        let own = pairs.iter().filter(|pair| cause_of(pair) == cause);
        let speeds = Vec::from_iter(own.filter_map(|pair| Some((pair.speed()?, pair))));
        let Some(&(extreme, pair)) =
            speeds.iter().max_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))
        else {
            continue;
        };
        let typical = median(speeds.iter().map(|one| one.0));
        let changed = speeds.iter().filter(|one| distance(one.0) > CHANGED.ln()).count();
        let share = Cell::text(format!("{changed} of {}", speeds.len()));
        rows.push([
            Cell::text(cause),
            Cell::number(typical),
            share,
            Cell::text(pair.id()),
            Cell::number(extreme),
        ]);
        if distance(typical) > CHANGED.ln() {
            changes.push(format!("{cause} are typically {} before", times(typical)));
        } else if changed > 0 {
            changes.push(format!("{changed} of {} {cause} differ by over 10%", speeds.len()));
        }
    }
    if rows.is_empty() {
        return;
    }
    let verdict = if changes.is_empty() {
        "Nothing changes by more than 10%.".into()
    } else {
        format!("Under {}, {}.", rivals.names[0], list(changes))
    };
    evidence.say(&Vec::from_iter(pairs.iter().map(|pair| pair.rows[0])), verdict);
    evidence.tabulate(["what", "median speed", "changed", "most of all", "its speed"], rows);
    gaps_between_launches(evidence, &pairs);
    let clocks = Vec::from_iter(
        pairs.iter().filter_map(|pair| Some(pair.peaks[0].clock_mhz? / pair.peaks[1].clock_mhz?)),
    );
    if !clocks.is_empty() {
        let sentence = match median(clocks) {
            ratio if (ratio - 1.0).abs() <= SAME_CLOCK => "The card and its clock are the same, so the driver or the host is the cause, and not the GPU.".into(),
            ratio => format!("The clock was {:.0}% of what it was before, which accounts for that much.", 100.0 * ratio),
        };
        evidence.say(&[], sentence);
    }
    skipped_rows(evidence, rivals);
}

/// The time of a job's kernels leaves out the gaps between them, which its user waits for too.
fn gaps_between_launches(evidence: &mut AnswerBuilder<'_>, pairs: &[Pair<'_>]) {
    let gap = |peak: &Point| Some(peak.wall_seconds? - peak.seconds?);
    let grown = pairs.iter().filter_map(|pair| {
        let launches = pair.peaks[0].launch_count().filter(|count| *count > 1)?;
        let gaps = [gap(pair.peaks[0])?, gap(pair.peaks[1])?];
        let share = (gaps[0] - gaps[1]).abs() / pair.peaks[1].wall_seconds?;
        (share > CHANGED - 1.0).then_some((launches, gaps, pair))
    });
    if let Some((launches, gaps, pair)) = grown.max_by_key(|one| one.0) {
        let [now, before] = gaps.map(|seconds| number(seconds * 1e3));
        let sentence = format!(
            "{} makes {}, and the gaps between them take {now} ms against {before} ms before.",
            pair.id(),
            count_of(launches, "launch")
        );
        evidence.say(&[], sentence);
    }
}
