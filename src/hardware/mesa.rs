//! Mesa's two OpenCL drivers, and what helps where one of them falls short.

use super::reported::Reported;
use crate::embedded;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::LazyLock;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mesa {
    Rusticl,
    Clover,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AdviceFile {
    advice: Vec<Advice>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Advice {
    driver: Mesa,
    about: Vec<String>,
    text: String,
}

static ADVICE: LazyLock<AdviceFile> = LazyLock::new(|| {
    const PATH: &str = "tables/audit/drivers.toml";
    let text = embedded::file(Path::new(PATH)).expect("the file is built in");
    toml::from_str(text).unwrap_or_else(|error| panic!("built-in {PATH}: {error}"))
});

impl Mesa {
    pub fn of(reported: &Reported) -> Option<Self> {
        reported
            .platform_name
            .as_ref()?
            .split_whitespace()
            .find_map(|word| word.to_lowercase().parse().ok())
    }

    /// `subject` is an extension that the driver lacks, or a function that it compiles badly.
    pub fn advice(self, subject: &str) -> Option<&'static str> {
        let applies = |advice: &&Advice| {
            advice.driver == self && advice.about.iter().any(|own| own == subject)
        };
        ADVICE.advice.iter().find(applies).map(|advice| advice.text.as_str())
    }
}
