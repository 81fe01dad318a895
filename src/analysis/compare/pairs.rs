//! Pairs the results' figures by id and problem, and compares each with the first result's.

use super::caveats::caveats;
use super::change::{Change, Policy};
use super::judge::{Baseline, Standing};
use super::names::name_apart;
use super::quantity::ComparedMetrics;
use super::source::StoredResult;
use crate::hardware::DeviceInfo;
use crate::result::Mark;
use crate::result::Role;
use crate::result::{BenchmarkResult, Origin, Params, Point, Status, significant};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const CALLED_OUT: usize = 5;
/// Other tools measure only `mad`, so it is a headline beside `fma`.
const HEADLINES: [Role; 3] = [Role::Summary, Role::FloatMad, Role::DoubleMad];

#[derive(Serialize)]
pub struct Comparison {
    /// The first is the baseline.
    pub results: Vec<ComparedCard>,
    pub rows: Vec<ComparedRow>,
    /// The figures that only one result has.
    pub unpaired: Vec<Unpaired>,
    pub largest_differences: Vec<Difference>,
    pub caveats: Vec<String>,
}

#[derive(Serialize)]
pub struct ComparedCard {
    /// A short name that differs from those of the other results.
    pub name: String,
    pub file: String,
    /// If so, `file` is the name that was typed.
    pub is_known_card: bool,
    pub label: Option<String>,
    pub origin: Origin,
    pub time: Option<String>,
    pub device: DeviceInfo,
}

#[derive(Serialize)]
pub struct ComparedRow {
    pub id: String,
    pub problem: Params,
    pub metrics: ComparedMetrics,
    #[serde(skip)]
    pub is_headline: bool,
    #[serde(skip)]
    pub is_float_multiply_add: bool,
    /// One for each result.
    pub cells: Vec<Option<ComparedCell>>,
}

#[derive(Serialize)]
pub struct ComparedCell {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    pub per_clock: Option<f64>,
    pub per_second: Option<f64>,
    /// Both ratios are of speeds, so above 1 is faster than the baseline, even for a latency.
    pub ratio_per_clock: Option<f64>,
    pub ratio_per_second: Option<f64>,
    #[serde(flatten)]
    pub change: Option<Change>,
}

#[derive(Serialize)]
pub struct Unpaired {
    pub id: String,
    pub problem: Params,
    pub result: usize,
}

#[derive(Serialize)]
pub struct Difference {
    pub id: String,
    pub problem: Params,
    pub result: usize,
    pub is_per_clock: bool,
    pub ratio: f64,
}

/// One result's best measured point at each problem of a benchmark.
struct BestPoints<'a> {
    benchmark: &'a BenchmarkResult,
    points: BTreeMap<Params, &'a Point>,
}

impl<'a> BestPoints<'a> {
    fn new(benchmark: &'a BenchmarkResult) -> Self {
        let mut points = benchmark.best_points();
        points.retain(|_, point| point.reason.is_none() && benchmark.status != Status::Failed);
        Self { benchmark, points }
    }

    fn peak_problem(&self) -> Option<Params> {
        Some(self.benchmark.problem_of(self.benchmark.peak.as_ref()?))
            .filter(|problem| self.points.contains_key(problem))
    }

    /// The point at this problem. An imported figure states no problem, so it is paired with the
    /// other results' peaks.
    fn at(&self, problem: &Params, is_peak: bool) -> Option<&'a Point> {
        self.points
            .get(problem)
            .or_else(|| if is_peak { self.points.get(&Params::new()) } else { None })
            .copied()
    }
}

/// The problems that get a row. They are chosen from those at which some result has its peak, the
/// most widely measured first, until every result appears in a row.
fn peak_problems(by_result: &[Option<BestPoints<'_>>]) -> Vec<Params> {
    let mut left: Vec<&BestPoints<'_>> =
        by_result.iter().flatten().filter(|best| best.peak_problem().is_some()).collect();
    let mut chosen = Vec::new();
    let reach = |problem: &Params| {
        by_result.iter().flatten().filter(|best| best.at(problem, true).is_some()).count()
    };
    while let Some(problem) =
        left.iter().rev().filter_map(|best| best.peak_problem()).max_by_key(reach)
    {
        left.retain(|best| best.at(&problem, true).is_none());
        chosen.push(problem);
    }
    if chosen.is_empty() { vec![Params::new()] } else { chosen }
}

fn row(
    id: &str,
    problem: Params,
    is_peak: bool,
    by_result: &[Option<BestPoints<'_>>],
    threshold: f64,
) -> ComparedRow {
    let with_points = by_result.iter().flatten().max_by_key(|best| !best.points.is_empty());
    let metrics = ComparedMetrics::of(with_points.expect("some result has the id").benchmark);
    let benchmarks = || by_result.iter().flatten().map(|best| best.benchmark);
    let side = |index: usize| {
        by_result[index].as_ref().map(|best| (best.benchmark, best.at(&problem, is_peak)))
    };
    let scores = |index: usize| {
        side(index)
            .and_then(|(benchmark, point)| Some(metrics.scores(benchmark, point?)))
            .unwrap_or_default()
    };
    let cell = |index: usize| -> Option<ComparedCell> {
        let (benchmark, point) = side(index).filter(|(benchmark, point)| {
            point.is_some() || (is_peak && benchmark.status != Status::Ok)
        })?;
        let ratio = |kind: usize| Some(significant(scores(index)[kind]? / scores(0)[kind]?));
        let baseline = if index > 0 { side(0) } else { None };
        let change = baseline.and_then(|(first, first_point)| match (first_point, point) {
            _ if (first.status, benchmark.status) != (Status::Ok, Status::Ok) => Some(
                Change::undecided(format!("it was {} and is {}", first.status, benchmark.status)),
            ),
            (before, after) => {
                Some(Change::between((first, before?), (benchmark, after?), metrics, threshold))
            }
        });
        Some(ComparedCell {
            status: benchmark.status,
            mark: benchmark.mark(),
            per_clock: point.zip(metrics.per_clock).and_then(|(point, metric)| point.value(metric)),
            per_second: point.and_then(|point| point.value(metrics.per_second)),
            ratio_per_clock: ratio(0),
            ratio_per_second: ratio(1),
            change,
        })
    };
    ComparedRow {
        id: id.to_owned(),
        is_headline: is_peak
            && benchmarks().any(|row| HEADLINES.iter().any(|role| row.has_role(*role))),
        is_float_multiply_add: benchmarks().any(BenchmarkResult::is_float_multiply_add),
        cells: (0..by_result.len()).map(cell).collect(),
        problem,
        metrics,
    }
}

impl Comparison {
    /// `threshold` is a fraction.
    pub fn new(sources: &[StoredResult], threshold: f64, has_all_problems: bool) -> Self {
        let mut seen = BTreeSet::new();
        let ids = sources
            .iter()
            .flat_map(|source| &source.result.benchmarks)
            .map(|benchmark| &benchmark.id);
        let (mut rows, mut unpaired) = (Vec::new(), Vec::new());
        for id in ids.filter(|id| seen.insert(*id)) {
            let by_result: Vec<Option<BestPoints<'_>>> =
                sources.iter().map(|source| source.result.find(id).map(BestPoints::new)).collect();
            let peaks = peak_problems(&by_result);
            let others = by_result.iter().flatten().flat_map(|best| best.points.keys());
            let others: BTreeSet<&Params> = others
                .filter(|problem| {
                    has_all_problems && !problem.is_empty() && !peaks.contains(problem)
                })
                .collect();
            for problem in peaks.iter().chain(others) {
                let row = row(id, problem.clone(), peaks.contains(problem), &by_result, threshold);
                match Vec::from_iter((0..sources.len()).filter(|index| row.cells[*index].is_some()))
                    [..]
                {
                    [] => {}
                    [result] if sources.len() > 1 => {
                        unpaired.push(Unpaired { id: row.id, problem: row.problem, result })
                    }
                    _ => rows.push(row),
                }
            }
        }
        let results = cards(sources);
        let names = results.iter().map(|card| card.name.as_str());
        let mut caveats = caveats(&Vec::from_iter(names.zip(sources)));
        let smaller_and_slower = smaller_and_slower(sources, &rows, threshold);
        if !smaller_and_slower.is_empty() {
            caveats.push(format!(
                "{}: slower, and no longer run at the size of {}",
                smaller_and_slower.join(", "),
                results[0].name
            ));
        }
        let largest_differences = largest_differences(&rows, threshold);
        Self { results, rows, unpaired, largest_differences, caveats }
    }

    /// Whether any figure has a partner, and enough samples, to be found slower.
    pub fn can_judge(&self) -> bool {
        let cells = self.rows.iter().flat_map(|row| &row.cells).flatten();
        cells.filter_map(|cell| cell.change.as_ref()).any(|change| change.interval_99.is_some())
    }
}

/// The ids that have no row because a later run of the same model was too slow to reach the baseline's size.
fn smaller_and_slower(
    sources: &[StoredResult],
    rows: &[ComparedRow],
    threshold: f64,
) -> Vec<String> {
    let has_fallen = |first: &&BenchmarkResult| {
        let (baseline, policy) = (
            Baseline::of_row(Some(first), first.peak.as_ref()),
            Policy { threshold, is_strict: false },
        );
        let mut alike = sources[1..].iter().filter(|later| later.model() == sources[0].model());
        alike.any(|later| {
            matches!(
                baseline.compare(later.result.find(&first.id), policy),
                Standing::SmallerAndSlower
            )
        })
    };
    let unpaired = sources[0]
        .result
        .benchmarks
        .iter()
        .filter(|first| rows.iter().all(|row| row.id != first.id));
    unpaired.filter(has_fallen).map(|first| first.id.clone()).collect()
}

/// Only those over the threshold, and over what a ratio with two decimals shows.
fn largest_differences(rows: &[ComparedRow], threshold: f64) -> Vec<Difference> {
    let largest = |is_per_clock: bool| {
        let in_row = |row: &ComparedRow| {
            let ratio = |cell: &ComparedCell| {
                if is_per_clock { cell.ratio_per_clock } else { cell.ratio_per_second }
            };
            let ratios = row
                .cells
                .iter()
                .enumerate()
                .skip(1)
                .filter_map(|(result, cell)| Some((result, ratio(cell.as_ref()?)?)));
            let (result, ratio) =
                ratios.max_by(|a, b| a.1.ln().abs().total_cmp(&b.1.ln().abs()))?;
            Some(Difference {
                id: row.id.clone(),
                problem: row.problem.clone(),
                result,
                is_per_clock,
                ratio,
            })
        };
        let mut all: Vec<Difference> = rows.iter().filter_map(in_row).collect();
        all.retain(|difference| (difference.ratio - 1.0).abs() > threshold.max(0.005));
        all.sort_by(|a, b| b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs()));
        all.into_iter().take(CALLED_OUT)
    };
    largest(true).chain(largest(false)).collect()
}

fn cards(sources: &[StoredResult]) -> Vec<ComparedCard> {
    let names = name_apart(
        sources
            .iter()
            .map(|source| (source, source.label_or_name(), source.provenance()))
            .collect(),
    );
    let card = |(source, name): (&StoredResult, String)| ComparedCard {
        name,
        file: source.file.clone(),
        is_known_card: source.is_known_card,
        label: source.result.label.clone(),
        origin: source.result.origin,
        time: source.result.time.clone(),
        device: source.result.device.clone(),
    };
    sources.iter().zip(names).map(card).collect()
}
