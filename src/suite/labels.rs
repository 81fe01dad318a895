//! What the built-in suites say about the meaning of their rows. Reading this needs none of their code.

use crate::embedded;
use crate::result::{Derivation, Role};
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
pub struct Labels {
    /// In the file, only the part after the slash.
    #[serde(rename = "name")]
    pub id: String,
    pub row: Option<String>,
    #[serde(default)]
    pub roles: Vec<Role>,
    #[serde(default)]
    pub derive: Vec<Derivation>,
}

#[derive(Deserialize)]
struct LabelledSuite {
    name: String,
    benchmark: Vec<Labels>,
}

/// Those of each built-in benchmark but the mixes, which have none.
pub static BUILT_IN_LABELS: LazyLock<Vec<Labels>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (_, text) in embedded::toml_files("suites") {
        let LabelledSuite { name, benchmark } =
            toml::from_str(text).expect("a test loads every built-in suite");
        all.extend(
            benchmark.into_iter().map(|own| Labels { id: format!("{name}/{}", own.id), ..own }),
        );
    }
    all
});
