//! Summarises many results of one model, and finds the members that stand out from the rest.

use super::caveats::caveats;
use super::change::{Cause, has_running_clock};
use super::quantity::Quantity;
use super::source::Source;
use crate::result::{BenchmarkResult, Params, Point, Status, significant};
use serde::Serialize;
use statrs::statistics::{Data, Median};
use std::collections::{BTreeMap, HashMap};

/// For a normal distribution, the median absolute deviation times this is the standard deviation.
const NORMAL_SCALE: f64 = 1.4826;
/// A member is odd if it lies this many standard deviations from the median. With a thousand cards
/// and a hundred rows, that happens by chance in about one comparison in twenty.
const ODD_DEVIATIONS: f64 = 5.0;
/// However scattered the members are, one that is off the median by more than this fraction is odd.
const ODD_SHARE: f64 = 0.5;
/// With fewer members than this, there is no telling which of them is the odd one.
const LEAST_MEMBERS: usize = 3;

#[derive(Serialize)]
pub struct Fleet {
    pub device: String,
    pub compute_units: Option<u32>,
    pub unit: String,
    pub results: usize,
    /// The member that lies nearest to the medians.
    pub typical_file: String,
    /// That member's index among all the sources. Its file's name is not enough, since a file may
    /// hold several results.
    #[serde(skip)]
    pub typical_source: usize,
    pub rows: Vec<Summary>,
    pub odd: Vec<Odd>,
    pub caveats: Vec<String>,
}

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    pub problem: Params,
    pub metrics: Quantity,
    /// How many members have a sound figure.
    pub count: usize,
    pub median_per_clock: Option<f64>,
    pub median_per_second: f64,
    /// The median absolute deviation, scaled to a standard deviation, as a fraction of the median.
    pub spread: f64,
    /// The slowest and the fastest, as ratios to the median.
    pub range: [f64; 2],
}

#[derive(Serialize)]
pub struct Odd {
    #[serde(skip)]
    pub source: usize,
    pub file: String,
    pub label: Option<String>,
    /// The worst first.
    pub findings: Vec<Oddity>,
}

#[derive(Clone, Default, Serialize)]
pub struct Oddity {
    pub id: String,
    /// Null when the member lacks the row.
    pub status: Option<Status>,
    /// The member's speed per second divided by the median. Above 1 is faster.
    pub ratio: Option<f64>,
    pub cause: Option<Cause>,
    /// The member's peak is at a smaller size than the others', and is slower too.
    pub is_smaller_and_slower: bool,
}

impl Summary {
    /// Whether the members differ so much that only a gross fault stands out.
    pub fn is_scattered(&self) -> bool {
        self.count >= LEAST_MEMBERS && ODD_DEVIATIONS * self.spread > ODD_SHARE
    }
}

impl Oddity {
    fn is_regression(&self) -> bool {
        self.ratio.is_some_and(|ratio| ratio < 1.0)
            || self.is_smaller_and_slower
            || self.status.is_some_and(Status::is_finding)
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    Some(Data::new(values.collect::<Vec<f64>>()).median()).filter(|middle| middle.is_finite())
}

/// Groups the results into one fleet for each model, the largest first. `threshold` is a fraction.
pub fn fleets(sources: &[Source], threshold: f64) -> Vec<Fleet> {
    let mut models: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, source) in sources.iter().enumerate() {
        models.entry(source.model()).or_default().push(index);
    }
    let mut fleets: Vec<Fleet> =
        models.values().map(|indices| Fleet::new(sources, indices, threshold)).collect();
    fleets.sort_by_key(|fleet| std::cmp::Reverse(fleet.results));
    fleets
}

/// One benchmark's row in each member, or `None` where the member lacks it.
type Column<'a> = Vec<Option<&'a BenchmarkResult>>;

/// One benchmark's summary, and for each member its oddity and its ratio to the median.
struct Judged {
    summary: Summary,
    oddities: Vec<Option<Oddity>>,
    ratios: Vec<Option<f64>>,
}

impl Fleet {
    /// The files of the members that are slow or unsound, the worst first.
    pub fn regressions(&self) -> impl Iterator<Item = String> {
        let worse = self.odd.iter().filter(|odd| odd.findings.iter().any(Oddity::is_regression));
        worse.map(|odd| odd.file.clone())
    }

    /// Whether any row has enough members for one of them to be found odd.
    pub fn can_judge(&self) -> bool {
        self.rows.iter().any(|row| row.count >= LEAST_MEMBERS)
    }

    fn new(sources: &[Source], indices: &[usize], threshold: f64) -> Self {
        let members: Vec<&Source> = indices.iter().map(|index| &sources[*index]).collect();
        let (mut columns, mut column_of_id): (Vec<Column<'_>>, HashMap<&str, usize>) =
            Default::default();
        for (member, source) in members.iter().enumerate() {
            for benchmark in &source.result.benchmarks {
                let index = *column_of_id.entry(&benchmark.id).or_insert(columns.len());
                columns.resize_with(columns.len().max(index + 1), || vec![None; members.len()]);
                columns[index][member] = Some(benchmark);
            }
        }
        let (mut rows, mut odd, mut distances) =
            (Vec::new(), BTreeMap::<usize, Vec<Oddity>>::new(), vec![0.0; members.len()]);
        for column in &columns {
            let judged = judge(column, threshold);
            for (member, benchmark) in column.iter().enumerate() {
                let oddity = match benchmark.filter(|benchmark| benchmark.status.is_finding()) {
                    Some(unsound) => Some(Oddity {
                        id: unsound.id.clone(),
                        status: Some(unsound.status),
                        ..Oddity::default()
                    }),
                    None => judged.as_ref().and_then(|judged| judged.oddities[member].clone()),
                };
                oddity.into_iter().for_each(|oddity| odd.entry(member).or_default().push(oddity));
            }
            let Some(judged) = judged else { continue };
            rows.push(judged.summary);
            for (distance, ratio) in distances.iter_mut().zip(judged.ratios) {
                *distance += ratio.map_or(1.0, |ratio| ratio.ln().abs());
            }
        }
        let severity =
            |oddity: &Oddity| oddity.ratio.map_or(f64::INFINITY, |ratio| ratio.ln().abs());
        let named = |(member, mut findings): (usize, Vec<Oddity>)| {
            findings.sort_by(|a, b| severity(b).total_cmp(&severity(a)));
            Odd {
                source: indices[member],
                file: members[member].file.clone(),
                label: members[member].result.label.clone(),
                findings,
            }
        };
        let mut odd: Vec<Odd> = odd.into_iter().map(named).collect();
        odd.sort_by(|a, b| severity(&b.findings[0]).total_cmp(&severity(&a.findings[0])));
        let typical =
            (0..members.len()).min_by(|a, b| distances[*a].total_cmp(&distances[*b])).unwrap_or(0);
        let device = &members[0].result.device;
        Self {
            device: device.name.clone(),
            compute_units: device.compute_units,
            unit: device.unit_name().to_owned(),
            results: members.len(),
            typical_file: members[typical].file.clone(),
            typical_source: indices[typical],
            rows,
            odd,
            caveats: caveats(&Vec::from_iter(
                members.iter().map(|source| (source.file.as_str(), *source)),
            )),
        }
    }
}

/// Judges one benchmark at the problem where most members have their peak. Returns `None` if no
/// member has a sound figure.
fn judge(column: &Column<'_>, threshold: f64) -> Option<Judged> {
    let sound = || column.iter().flatten().filter(|benchmark| benchmark.status == Status::Ok);
    let mut problems: BTreeMap<Params, usize> = BTreeMap::new();
    sound()
        .filter_map(|benchmark| Some(benchmark.problem_of(benchmark.peak.as_ref()?)))
        .for_each(|problem| *problems.entry(problem).or_default() += 1);
    let (problem, _) = problems.into_iter().max_by_key(|(_, count)| *count)?;
    let first = sound().next()?;
    let metrics = Quantity::of(first);
    let peak_of = |member: usize| -> Option<(&Point, [Option<f64>; 2])> {
        let benchmark = column[member]?;
        let peak = benchmark.peak.as_ref().filter(|peak| benchmark.problem_of(peak) == problem)?;
        Some((peak, metrics.scores(benchmark, peak))).filter(|(_, scores)| scores[1].is_some())
    };
    let peaks: Vec<_> = (0..column.len()).map(peak_of).collect();
    let medians =
        [0, 1].map(|kind| median(peaks.iter().flatten().filter_map(|(_, scores)| scores[kind])));
    let ratio = |member: usize, kind: usize| Some(peaks[member]?.1[kind]? / medians[kind]?);
    let ratios: Vec<Option<f64>> = (0..column.len()).map(|member| ratio(member, 1)).collect();
    let known = || ratios.iter().flatten().copied();
    let (count, spread) =
        (known().count(), NORMAL_SCALE * median(known().map(|ratio| (ratio - 1.0).abs()))?);
    let limit =
        (ODD_DEVIATIONS * spread).min(ODD_SHARE).max(threshold + first.drift.unwrap_or(0.0));
    let usual = (&problem, medians[1]?);
    let oddity = |member: usize| -> Option<Oddity> {
        let is_odd = ratios[member].map_or(2 * count > column.len(), |ratio| {
            count >= LEAST_MEMBERS && (ratio - 1.0).abs() > limit
        });
        let has_clock = column[member]
            .zip(peaks[member])
            .is_some_and(|(benchmark, (peak, _))| has_running_clock((benchmark, peak)));
        is_odd.then(|| Oddity {
            id: first.id.clone(),
            status: column[member].map(|benchmark| benchmark.status),
            ratio: ratios[member].map(significant),
            cause: Cause::of([ratio(member, 0), ratios[member]], threshold).filter(|_| has_clock),
            is_smaller_and_slower: column[member]
                .is_some_and(|benchmark| metrics.is_smaller_and_slower(benchmark, usual, limit)),
        })
    };
    let figure = |score: f64| {
        significant(if metrics.per_second.is_less_better() { 1.0 / score } else { score })
    };
    let summary = Summary {
        id: first.id.clone(),
        problem: problem.clone(),
        metrics,
        count,
        median_per_clock: medians[0].map(figure),
        median_per_second: figure(medians[1]?),
        spread: significant(spread),
        range: [known().reduce(f64::min)?, known().reduce(f64::max)?].map(significant),
    };
    let oddities = (0..column.len()).map(oddity).collect();
    Some(Judged { summary, oddities, ratios })
}
