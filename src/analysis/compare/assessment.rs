//! A whole comparison in one mode, and what stops the results at the gate.

use super::change::{DEFAULT_THRESHOLD_PERCENT, Policy};
use super::fleet::{Fleet, fleets};
use super::gate::{self, Objection, UNFINISHED};
use super::mode::Mode;
use super::pairs::Comparison;
use super::source::{StoredResult, read_needed_points};
use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::HashSet;

/// What the user asked of `gpubench compare`.
pub struct CompareRequest {
    /// `None` picks the mode that suits the results.
    pub mode: Option<Mode>,
    /// `None` is the default threshold.
    pub threshold_percent: Option<f64>,
    pub all_problems: bool,
    pub fails_on_regression: bool,
    pub is_strict: bool,
    /// A known-good result, which then judges every member in place of the others.
    pub reference: Option<StoredResult>,
    pub expected_results: Option<usize>,
}

/// What `gpubench compare` found. This is also its JSON output.
#[derive(Serialize)]
pub struct Assessment {
    pub mode: Mode,
    pub threshold_percent: f64,
    pub reference: Option<String>,
    /// Benchmark ids or, in a fleet and for a finding about a whole result, file names.
    pub regressions: Vec<String>,
    pub findings: Vec<Objection>,
    #[serde(flatten)]
    pub body: Body,
    /// Says when a clean exit code stands for less than it seems to.
    #[serde(skip)]
    pub warning: Option<String>,
    #[serde(skip)]
    fails_on_regression: bool,
    #[serde(skip)]
    can_judge: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Body {
    Pairs(Comparison),
    Fleets { fleets: Vec<Fleet> },
}

impl Assessment {
    pub fn new(sources: &mut [StoredResult], request: &CompareRequest) -> Result<Self> {
        let is_fleet = request.reference.is_some() || sources.len() < 2;
        let mode = request
            .mode
            .unwrap_or_else(|| if is_fleet { Mode::Fleet } else { Mode::for_sources(sources) });
        let threshold_percent = request.threshold_percent.unwrap_or(DEFAULT_THRESHOLD_PERCENT);
        let policy = Policy { threshold: threshold_percent / 100.0, is_strict: request.is_strict };
        let fails_on_regression = request.fails_on_regression;
        if (fails_on_regression || request.expected_results.is_some())
            && let Some(card) = sources.iter().find(|source| source.is_known_card)
        {
            bail!(
                "only a measured file can pass or fail a gate, and `{}` is a card that gpubench knows by name",
                card.file
            );
        }
        match mode {
            Mode::Fleet => read_needed_points(sources, request.reference.as_ref())?,
            Mode::Cards | Mode::Change => {
                sources.par_iter_mut().try_for_each(StoredResult::read_best_points)?
            }
        }
        let sources = &*sources;
        let body = match mode {
            Mode::Fleet => Body::Fleets { fleets: fleets(sources, policy) },
            Mode::Change if sources.len() != 2 => {
                bail!("--mode change takes two results, and there are {}", sources.len())
            }
            _ if sources.is_empty() => bail!("there is no result to work on"),
            _ => Body::Pairs(Comparison::new(sources, policy.threshold, request.all_problems)),
        };
        let (mut findings, can_judge) = match (&request.reference, &body) {
            (Some(reference), _) if !reference.result.complete => {
                bail!("the run in {} did not finish, so it cannot be the reference", reference.file)
            }
            (Some(reference), _) => against(reference, sources, 0, policy, false),
            (None, Body::Fleets { fleets }) => {
                let each = fleets.iter().flat_map(|fleet| fleet.objections(sources, policy));
                (each.collect(), fleets.iter().any(Fleet::can_judge))
            }
            // A slower model is not a regression from a faster one, unless the user says so.
            (None, Body::Pairs(_)) if mode == Mode::Cards && !fails_on_regression => {
                (Vec::new(), true)
            }
            (None, Body::Pairs(pairs)) => {
                let (mut objections, _) =
                    against(&sources[0], sources, 1, policy, request.all_problems);
                if !sources[0].result.complete {
                    objections.push(Objection::new(sources, 0, None, UNFINISHED.into()));
                }
                (objections, pairs.can_judge())
            }
        };
        let names = findings.iter().filter_map(|found| {
            if mode == Mode::Fleet {
                found.file.as_ref()
            } else {
                found.id.as_ref().or(found.file.as_ref())
            }
        });
        let mut seen = HashSet::new();
        let regressions = names.filter(|name| seen.insert(*name)).cloned().collect();
        findings.extend(request.expected_results.filter(|count| sources.len() < *count).map(
            |count| {
                let missing = count - sources.len();
                let verb = if missing == 1 { "is" } else { "are" };
                Objection::of_all(format!(
                    "{missing} of the {count} expected results {verb} missing"
                ))
            },
        ));
        let warning = match &body {
            Body::Pairs(pairs) if pairs.rows.is_empty() => {
                Some("the results have no benchmark and problem in common".into())
            }
            Body::Pairs(pairs) if fails_on_regression && !pairs.unpaired.is_empty() => Some(
                format!("{} figures have no partner, and were not judged", pairs.unpaired.len()),
            ),
            _ => None,
        };
        let reference = request.reference.as_ref().map(|source| source.file.clone());
        Ok(Self {
            mode,
            threshold_percent,
            reference,
            regressions,
            findings,
            body,
            warning,
            fails_on_regression,
            can_judge,
        })
    }

    /// The findings that make the command fail. It is an error if the gate was asked for and no figure
    /// could be judged, since a pass would then mean nothing.
    pub fn failures(&self) -> Result<Vec<&Objection>> {
        if self.fails_on_regression && self.findings.is_empty() && !self.can_judge {
            bail!(
                "--fail-on-regression has nothing to judge: no figure has a partner with enough samples"
            );
        }
        Ok(self
            .findings
            .iter()
            .filter(|found| self.fails_on_regression || found.source.is_none())
            .collect())
    }
}

/// Judges the sources from the index `first` on. Also says whether any figure was judged.
fn against(
    baseline: &StoredResult,
    sources: &[StoredResult],
    first: usize,
    policy: Policy,
    has_all_problems: bool,
) -> (Vec<Objection>, bool) {
    let judge =
        |index: usize| gate::judge(&baseline.result, sources, index, policy, has_all_problems);
    let (objections, judged): (Vec<_>, Vec<_>) =
        (first..sources.len()).into_par_iter().map(judge).unzip();
    (objections.concat(), judged.contains(&true))
}
