//! A whole comparison in one mode, and what counts as a regression in it.

use super::change::DEFAULT_THRESHOLD_PERCENT;
use super::fleet::{Fleet, fleets};
use super::mode::Mode;
use super::pairs::Comparison;
use super::source::Source;
use anyhow::{Result, bail};
use serde::Serialize;

/// What the user asked of `gpubench compare`.
pub struct Request {
    /// `None` picks the mode that suits the results.
    pub mode: Option<Mode>,
    /// `None` is the default threshold.
    pub threshold_percent: Option<f64>,
    pub all_problems: bool,
    pub fails_on_regression: bool,
}

/// What `gpubench compare` found. This is also its JSON output.
#[derive(Serialize)]
pub struct Assessment {
    pub mode: Mode,
    pub threshold_percent: f64,
    /// Benchmark ids or, in a fleet, file names.
    pub regressions: Vec<String>,
    #[serde(flatten)]
    pub body: Body,
    /// Says when a clean exit code stands for less than it seems to.
    #[serde(skip)]
    pub warning: Option<String>,
    #[serde(skip)]
    fails_on_regression: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Body {
    Pairs(Comparison),
    Fleets { fleets: Vec<Fleet> },
}

impl Assessment {
    pub fn new(sources: &[Source], request: &Request) -> Result<Self> {
        let mode = request.mode.unwrap_or_else(|| Mode::for_sources(sources));
        let threshold_percent = request.threshold_percent.unwrap_or(DEFAULT_THRESHOLD_PERCENT);
        let (threshold, fails_on_regression) =
            (threshold_percent / 100.0, request.fails_on_regression);
        let body = match mode {
            Mode::Fleet => Body::Fleets { fleets: fleets(sources, threshold) },
            Mode::Change if sources.len() != 2 => {
                bail!("--mode change takes two results, and there are {}", sources.len())
            }
            _ => Body::Pairs(Comparison::new(sources, threshold, request.all_problems)),
        };
        let regressions = match &body {
            Body::Fleets { fleets } => fleets.iter().flat_map(Fleet::regressions).collect(),
            // A slower model is not a regression from a faster one, unless the user says so.
            Body::Pairs(_) if mode == Mode::Cards && !fails_on_regression => Vec::new(),
            Body::Pairs(pairs) => pairs.regressions(),
        };
        let warning = match &body {
            Body::Pairs(pairs) if pairs.rows.is_empty() => {
                Some("the results have no benchmark and problem in common".into())
            }
            Body::Pairs(pairs) if fails_on_regression && !pairs.unpaired.is_empty() => Some(
                format!("{} figures have no partner, and were not judged", pairs.unpaired.len()),
            ),
            _ => None,
        };
        Ok(Self { mode, threshold_percent, regressions, body, warning, fails_on_regression })
    }

    /// Whether `--fail-on-regression` was given and there is a regression. It is an error if the
    /// flag was given and no figure could be judged, since a pass would then mean nothing.
    pub fn fails(&self) -> Result<bool> {
        let can_judge = match &self.body {
            Body::Pairs(pairs) => pairs.can_judge(),
            Body::Fleets { fleets } => fleets.iter().any(Fleet::can_judge),
        };
        if self.fails_on_regression && self.regressions.is_empty() && !can_judge {
            bail!(
                "--fail-on-regression has nothing to judge: no figure has a partner with enough samples"
            );
        }
        Ok(self.fails_on_regression && !self.regressions.is_empty())
    }
}
