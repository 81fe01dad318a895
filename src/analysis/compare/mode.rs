//! Which kind of comparison suits a set of results, and how much of each file it needs.

use super::membership::members;
use super::source::StoredResult;
use crate::result::Detail;
use serde::Serialize;

/// More results than this do not fit side by side.
pub const MAX_COLUMNS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Cards,
    Change,
    Fleet,
}

impl Mode {
    pub fn for_sources(sources: &[StoredResult]) -> Self {
        let are_runs_of_one_model =
            members(sources).len() == 1 && sources.iter().all(|source| !source.is_known_card);
        match (sources.len(), are_runs_of_one_model) {
            (2, true) => Self::Change,
            (3.., true) => Self::Fleet,
            (count, _) if count > MAX_COLUMNS => Self::Fleet,
            _ => Self::Cards,
        }
    }
}

/// Many files are read without their points, which only saves time: whatever needs them reads them then.
pub fn detail_for(file_count: usize) -> Detail {
    if file_count > MAX_COLUMNS { Detail::Peaks } else { Detail::Points }
}
