//! What a run found out about the ways to write an operation.

use super::Finding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The trials of one operation's spellings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpellingChoice {
    pub operation: String,
    /// The spelling that every row uses which rests on the operation.
    pub chosen: String,
    pub trials: Vec<SpellingTrial>,
    /// What each of those rows is told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpellingTrial {
    pub spelling: String,
    /// Its rate over the chosen spelling's, if it gave a figure that can be used.
    pub share: Option<f64>,
    /// Why it gave none.
    pub reason: Option<String>,
}
