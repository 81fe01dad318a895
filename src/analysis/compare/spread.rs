//! How one benchmark's figures are spread over a fleet, and which members stand out in it.

use super::change::{Cause, Policy, drift, has_running_clock};
use super::judge::{Baseline, BaselineFigure, Noise, Standing};
use super::quantity::ComparedMetrics;
use crate::result::Mark;
use crate::result::{BenchmarkResult, Params, Point, Status, significant};
use serde::Serialize;
use statrs::statistics::{Data, Median};
use std::collections::BTreeMap;

/// For a normal distribution, the median absolute deviation times this is the standard deviation.
const NORMAL_SCALE: f64 = 1.4826;
/// A member is odd if it lies this many standard deviations from the median. With a thousand cards
/// and a hundred rows, that happens by chance in about one comparison in twenty.
const ODD_DEVIATIONS: f64 = 5.0;
/// However scattered the members are, one that is off the median by more than this fraction is odd.
const ODD_SHARE: f64 = 0.5;
/// With fewer members than this, there is no telling which of them is the odd one.
pub const LEAST_MEMBERS: usize = 3;
/// Each of two groups holds at least two members, and this share of them all.
const LEAST_GROUP_SHARE: f64 = 0.2;

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub problem: Params,
    pub metrics: ComparedMetrics,
    /// How many members have a sound figure.
    pub count: usize,
    /// Set if that of any member is marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    pub median_per_clock: Option<f64>,
    pub median_per_second: f64,
    /// The median absolute deviation, scaled to a standard deviation, as a fraction of the median.
    pub spread: f64,
    /// The slowest and the fastest, as ratios to the median.
    pub range: [f64; 2],
    /// Set where the members fall into two groups by speed. The medians and the spread are then the faster group's.
    pub groups: Option<SpeedGroups>,
}

#[derive(Clone, Copy, Serialize)]
pub struct SpeedGroups {
    pub slower: usize,
    pub faster: usize,
    /// Of the slower group's median to the faster one's.
    pub ratio: f64,
    #[serde(skip)]
    least_fast_score: f64,
}

#[derive(Clone, Serialize)]
pub struct Oddity {
    pub id: String,
    /// Null when the member lacks the row.
    pub status: Option<Status>,
    /// The member's speed per second divided by the median. Above 1 is faster.
    pub ratio: Option<f64>,
    pub cause: Option<Cause>,
    /// The member's peak is at a smaller size than the others', and is slower too.
    pub is_smaller_and_slower: bool,
    #[serde(skip)]
    pub standing: Standing,
}

impl Summary {
    /// Whether the members differ so much that only a gross fault stands out.
    pub fn is_scattered(&self) -> bool {
        self.count >= LEAST_MEMBERS && ODD_DEVIATIONS * self.spread > ODD_SHARE
    }
}

/// The members are in two groups if the widest gap between their scores is over `least_gap`, as a
/// fraction, and far wider than the spread within the faster group.
fn two_groups(mut scores: Vec<f64>, least_gap: f64) -> Option<SpeedGroups> {
    scores.sort_by(f64::total_cmp);
    let least = ((LEAST_GROUP_SHARE * scores.len() as f64).ceil() as usize).max(2);
    let gap = |cut: &usize| 1.0 - scores[cut - 1] / scores[*cut];
    let cut =
        (least..=scores.len().checked_sub(least)?).max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    let describe = |group: &[f64]| {
        let middle = median(group.iter().copied())?;
        Some((
            middle,
            NORMAL_SCALE * median(group.iter().map(|score| (score / middle - 1.0).abs()))?,
        ))
    };
    let ((slow, _), (fast, spread)) = (describe(&scores[..cut])?, describe(&scores[cut..])?);
    (gap(&cut) > least_gap.max(ODD_DEVIATIONS * spread)).then(|| SpeedGroups {
        slower: cut,
        faster: scores.len() - cut,
        ratio: significant(slow / fast),
        least_fast_score: scores[cut],
    })
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    Some(Data::new(values.collect::<Vec<f64>>()).median()).filter(|middle| middle.is_finite())
}

/// One benchmark's row in each member, or `None` where the member lacks it.
pub type MemberRows<'a> = Vec<Option<&'a BenchmarkResult>>;

/// How one benchmark is spread over a fleet.
pub struct Spread {
    pub summary: Summary,
    /// Each member's speed over the median's.
    pub ratios: Vec<Option<f64>>,
    /// The median, as the baseline of every member.
    baseline: Baseline<'static>,
    causes: Vec<Option<Cause>>,
}

/// What stands out in each member of a column, if anything does.
pub fn oddities(
    column: &MemberRows<'_>,
    spread: Option<&Spread>,
    policy: Policy,
) -> Vec<Option<Oddity>> {
    let id = &column.iter().flatten().next().expect("some member has the row").id;
    let no_figure = Baseline { status: None, figure: None };
    let (baseline, count) =
        spread.map_or((&no_figure, 0), |spread| (&spread.baseline, spread.summary.count));
    let oddity = |(member, row): (usize, &Option<&BenchmarkResult>)| {
        let standing = baseline.compare(*row, policy);
        let is_odd = match standing {
            Standing::AsGood | Standing::Measured(_) => false,
            Standing::WorseStatus { .. } => true,
            Standing::OffTheMedian(_) => count >= LEAST_MEMBERS,
            Standing::Missing | Standing::OtherProblem | Standing::SmallerAndSlower => {
                2 * count > column.len()
            }
        };
        is_odd.then(|| Oddity {
            id: id.clone(),
            status: row.map(|row| row.status),
            ratio: spread.and_then(|spread| spread.ratios[member]).map(significant),
            cause: spread.and_then(|spread| spread.causes[member]),
            is_smaller_and_slower: matches!(standing, Standing::SmallerAndSlower),
            standing,
        })
    };
    column.iter().enumerate().map(oddity).collect()
}

/// Takes one benchmark at the problem where most members have their peak. Returns `None` if no
/// member has a sound figure.
pub fn spread(column: &MemberRows<'_>, threshold: f64) -> Option<Spread> {
    let sound = || column.iter().flatten().filter(|benchmark| benchmark.status == Status::Ok);
    let mut problems: BTreeMap<Params, usize> = BTreeMap::new();
    sound()
        .filter_map(|benchmark| Some(benchmark.problem_of(benchmark.peak.as_ref()?)))
        .for_each(|problem| *problems.entry(problem).or_default() += 1);
    let (problem, _) = problems.into_iter().max_by_key(|(_, count)| *count)?;
    let first = sound().next()?;
    let metrics = ComparedMetrics::of(first);
    let peak_of = |member: usize| -> Option<(&Point, [Option<f64>; 2])> {
        let benchmark = column[member]?;
        let peak = benchmark.point_at(&problem)?;
        Some((peak, metrics.scores(benchmark, peak))).filter(|(_, scores)| scores[1].is_some())
    };
    let peaks: Vec<_> = (0..column.len()).map(peak_of).collect();
    // One card that alone reaches its power cap must not widen the limit that it is judged by.
    let drift = median(sound().map(|row| drift(row, false)))?;
    let all_scores = || peaks.iter().flatten().map(|(_, scores)| scores);
    let groups =
        two_groups(all_scores().filter_map(|scores| scores[1]).collect(), 2.0 * threshold + drift);
    // A card may be broken in many ways, and none of them makes it faster.
    let standard = || {
        all_scores()
            .filter(|scores| groups.is_none_or(|two| scores[1] >= Some(two.least_fast_score)))
    };
    let medians = [0, 1].map(|kind| median(standard().filter_map(|scores| scores[kind])));
    let ratio = |member: usize, kind: usize| Some(peaks[member]?.1[kind]? / medians[kind]?);
    let ratios: Vec<Option<f64>> = (0..column.len()).map(|member| ratio(member, 1)).collect();
    let known = || ratios.iter().flatten().copied();
    let deviations = standard().filter_map(|scores| Some((scores[1]? / medians[1]? - 1.0).abs()));
    let (count, spread) = (known().count(), NORMAL_SCALE * median(deviations)?);
    let limit = (ODD_DEVIATIONS * spread).min(ODD_SHARE).max(threshold + drift);
    let cause = |member: usize| {
        let side = (column[member]?, peaks[member]?.0);
        if has_running_clock(side) {
            Cause::of([ratio(member, 0), ratios[member]], threshold)
        } else {
            None
        }
    };
    let causes = (0..column.len()).map(cause).collect();
    let figure = |score: f64| {
        significant(if metrics.per_second.is_less_better() { 1.0 / score } else { score })
    };
    let summary = Summary {
        id: first.id.clone(),
        problem: problem.clone(),
        metrics,
        count,
        mark: sound().find_map(|row| row.mark()),
        median_per_clock: medians[0].map(figure),
        median_per_second: figure(medians[1]?),
        spread: significant(spread),
        range: [known().reduce(f64::min)?, known().reduce(f64::max)?].map(significant),
        groups,
    };
    let median = BaselineFigure {
        problem,
        quantity: metrics,
        score_per_second: medians[1]?,
        noise: Noise::Fleet { limit },
    };
    Some(Spread {
        summary,
        ratios,
        causes,
        baseline: Baseline { status: Some(Status::Ok), figure: Some(median) },
    })
}
