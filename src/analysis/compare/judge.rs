//! The one comparison of a row with its baseline. That is an earlier result's row, or the median of a fleet.

use super::change::{Change, Policy};
use super::quantity::ComparedMetrics;
use crate::result::{BenchmarkResult, Params, Point, SIZE, Status};

pub struct Baseline<'a> {
    /// `None` for a row that the baseline lacks.
    pub status: Option<Status>,
    /// `None` unless it has a sound figure.
    pub figure: Option<BaselineFigure<'a>>,
}

pub struct BaselineFigure<'a> {
    pub problem: Params,
    pub quantity: ComparedMetrics,
    pub score_per_second: f64,
    pub noise: Noise<'a>,
}

/// What tells a loss from chance.
pub enum Noise<'a> {
    /// The samples of one measured point.
    Samples(&'a BenchmarkResult, &'a Point),
    /// A fleet's spread, as the fraction by which a sound member may differ from the median.
    Fleet { limit: f64 },
}

/// How a row stands to its baseline.
#[derive(Clone)]
pub enum Standing {
    /// Neither its status nor its speed is worse.
    AsGood,
    Missing,
    /// `was` is `None` for a new row, and in a fleet, which has no past.
    WorseStatus {
        was: Option<Status>,
        now: Status,
        reason: Option<String>,
    },
    /// It has no figure at the baseline's problem.
    OtherProblem,
    /// A run skips a size that would take too long, so a large loss leaves no figure at the baseline's size.
    SmallerAndSlower,
    Measured(Change),
    /// Its speed over the median's, which differs from 1 by more than the fleet's limit.
    OffTheMedian(f64),
}

impl<'a> Baseline<'a> {
    /// The row at one of its points, or at none if it has no figure.
    pub fn of_row(row: Option<&'a BenchmarkResult>, point: Option<&'a Point>) -> Self {
        let figure = row.zip(point).and_then(|(row, point)| {
            let quantity = ComparedMetrics::of(row);
            let score_per_second = quantity.scores(row, point)[1]?;
            Some(BaselineFigure {
                problem: row.problem_of(point),
                quantity,
                score_per_second,
                noise: Noise::Samples(row, point),
            })
        });
        Self { status: row.map(|row| row.status), figure }
    }

    /// If the row's peak is at another problem, the row must have its best point at each.
    pub fn compare(&self, row: Option<&BenchmarkResult>, policy: Policy) -> Standing {
        let Some(row) = row else { return Standing::Missing };
        // A row that was already as unsound in the baseline is nothing new.
        let is_worse = match row.status {
            Status::Ok => false,
            Status::Skipped => self.status == Some(Status::Ok),
            Status::Suspect => !self.status.is_some_and(Status::is_unsound),
            Status::Failed => self.status != Some(Status::Failed),
        };
        if is_worse {
            let is_of_fleet =
                matches!(self.figure, Some(BaselineFigure { noise: Noise::Fleet { .. }, .. }));
            return Standing::WorseStatus {
                was: if is_of_fleet { None } else { self.status },
                now: row.status,
                reason: row.reason.clone(),
            };
        }
        match &self.figure {
            Some(figure) if row.status == Status::Ok => figure.compare(row, policy),
            _ => Standing::AsGood,
        }
    }
}

impl BaselineFigure<'_> {
    fn compare(&self, row: &BenchmarkResult, policy: Policy) -> Standing {
        let point = match row.point_at(&self.problem) {
            Some(point) if point.reason.is_none() => point,
            Some(_) if self.is_smaller_and_slower(row, policy) => {
                return Standing::SmallerAndSlower;
            }
            // A run that was only asked for smaller sizes has not failed to reach this one.
            _ => return Standing::OtherProblem,
        };
        let scores = self.quantity.scores(row, point);
        match self.noise {
            Noise::Samples(before, old) => {
                // The test of the samples is slow, and a figure that has hardly fallen cannot fail it.
                let mut pairs = self
                    .quantity
                    .scores(before, old)
                    .into_iter()
                    .zip(scores)
                    .filter_map(|(old, new)| old.zip(new));
                if policy.is_strict
                    || pairs.any(|(old, new)| new < (1.0 - policy.threshold / 2.0) * old)
                {
                    Standing::Measured(Change::between(
                        (before, old),
                        (row, point),
                        self.quantity,
                        policy.threshold,
                    ))
                } else {
                    Standing::AsGood
                }
            }
            Noise::Fleet { limit } => match scores[1].map(|score| score / self.score_per_second) {
                Some(ratio) if (ratio - 1.0).abs() > limit => Standing::OffTheMedian(ratio),
                Some(_) => Standing::AsGood,
                None => Standing::OtherProblem,
            },
        }
    }

    fn is_smaller_and_slower(&self, row: &BenchmarkResult, policy: Policy) -> bool {
        let margin = match self.noise {
            Noise::Samples(..) => policy.threshold,
            Noise::Fleet { limit } => limit,
        };
        row.peak.as_ref().is_some_and(|peak| {
            let sizes = peak.params.get(SIZE).zip(self.problem.get(SIZE));
            let [_, per_second] = self.quantity.scores(row, peak);
            sizes.is_some_and(|(own, other)| own < other)
                && per_second.is_some_and(|own| own < (1.0 - margin) * self.score_per_second)
        })
    }
}

impl Standing {
    /// Why the gate stops the row, if it does.
    pub fn objection(&self, policy: Policy) -> Option<String> {
        match self {
            Self::WorseStatus { was, now, reason } => {
                let was = was.map_or(String::new(), |status| format!("it was {status}, and now "));
                let reason = reason.as_ref().map_or(String::new(), |why| format!(": {why}"));
                Some(format!("{was}it is {now}{reason}"))
            }
            Self::SmallerAndSlower => {
                Some("it is slower, and no longer runs at the baseline's size".into())
            }
            Self::Measured(change) => change.objection(policy),
            Self::OffTheMedian(ratio) if *ratio < 1.0 => {
                Some(format!("{:.1}% slower than the others", 100.0 * (1.0 - ratio)))
            }
            Self::Missing if policy.is_strict => Some("it is missing".into()),
            Self::OtherProblem if policy.is_strict => {
                Some("it has no figure at the baseline's problem".into())
            }
            Self::AsGood | Self::OffTheMedian(_) | Self::Missing | Self::OtherProblem => None,
        }
    }
}
