//! The figures that two results have in common.

use crate::result::{BenchmarkResult, Metric, Point, ResultFile, Role};

/// Two results and their names. The one that is asked about comes first, and the baseline second.
#[derive(Clone, Copy)]
pub struct Rivals<'a> {
    pub results: [&'a ResultFile; 2],
    pub names: [&'a str; 2],
}

/// One benchmark in both results, at one problem.
pub struct Pair<'a> {
    pub rows: [&'a BenchmarkResult; 2],
    pub peaks: [&'a Point; 2],
}

impl<'a> Rivals<'a> {
    /// Those whose two rows are both `is_usable`.
    pub fn pairs(self, is_usable: impl Fn(&BenchmarkResult) -> bool) -> Vec<Pair<'a>> {
        let pair = |own: &'a BenchmarkResult| {
            let other =
                self.results[1].find(&own.id).filter(|other| is_usable(own) && is_usable(other))?;
            let peaks = [own.peak.as_ref()?, other.peak.as_ref()?];
            let problems = [own.problem_of(peaks[0]), other.problem_of(peaks[1])];
            // An imported figure states no problem. The peak of a global read is at a size that
            // outgrows the caches, whichever that is on each device.
            let is_comparable = problems[0] == problems[1]
                || problems.iter().any(|problem| problem.is_empty())
                || own.has_role(Role::GlobalRead);
            is_comparable.then_some(Pair { rows: [own, other], peaks })
        };
        self.results[0].benchmarks.iter().filter_map(pair).collect()
    }
}

impl Pair<'_> {
    pub fn id(&self) -> &str {
        &self.rows[0].id
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.rows[0].has_role(role)
    }

    pub fn values(&self, metric: Metric) -> Option<[f64; 2]> {
        let both = [self.peaks[0].value(metric)?, self.peaks[1].value(metric)?];
        both.iter().all(|value| *value > 0.0).then_some(both)
    }

    /// The first result's speed over the baseline's, per second.
    pub fn speed(&self) -> Option<f64> {
        let metric = self.rows[0].metric.without_clock();
        let [own, other] = self.values(metric)?;
        Some(if metric.is_less_better() { other / own } else { own / other })
    }
}
