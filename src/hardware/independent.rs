//! What others have measured and published, from `tables/independent/`.

use super::identify::PossibleChip;
use crate::embedded;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

static FIGURES: LazyLock<Vec<Measured>> = LazyLock::new(|| {
    const PATH: &str = "tables/independent/measured.toml";
    let text = embedded::file(Path::new(PATH)).expect("the file is built in");
    let FiguresFile { sources, figure } =
        toml::from_str(text).unwrap_or_else(|error| panic!("built-in {PATH}: {error}"));
    figure
        .into_iter()
        .map(|one| Measured { citation: sources[&one.source].clone(), ..one })
        .collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FiguresFile {
    sources: BTreeMap<String, String>,
    figure: Vec<Measured>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    #[serde(skip_serializing)]
    pub on: Vec<String>,
    pub benchmarks: Vec<String>,
    pub of: Aspect,
    pub value: f64,
    /// The one that it was measured on.
    pub card: String,
    pub source: String,
    #[serde(default)]
    pub citation: String,
    pub how: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Aspect {
    Rate,
    Latency,
    #[strum(to_string = "L1 latency")]
    FirstCacheLatency,
    #[strum(to_string = "last-level latency")]
    LastCacheLatency,
}

/// Those that apply to any of the chips.
pub fn measured_on(chips: &[PossibleChip]) -> impl Iterator<Item = &'static Measured> {
    FIGURES
        .iter()
        .filter(|one| chips.iter().any(|chip| one.on.iter().any(|name| chip.tags.contains(name))))
}
