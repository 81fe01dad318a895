//! The ways to write an operation on which many rows rest, from `cl/spellings.toml`.

use super::requirement::Requirement;
use super::{Defines, Form};
use crate::hardware::Target;
use serde::Deserialize;
use std::sync::LazyLock;

/// The name of the spelling that the suites themselves use.
pub const PLAIN_SPELLING: &str = "plain";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpellingsFile {
    prelude: String,
    operation: Vec<SpelledOperation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpelledOperation {
    pub name: String,
    /// The word by which a kernel's text uses the operation.
    pub word: String,
    /// The plain spelling, as a message names it.
    pub plain: String,
    #[serde(rename = "spelling")]
    pub spellings: Vec<Spelling>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spelling {
    pub name: String,
    /// How a message names it.
    pub words: String,
    requires: Vec<String>,
    calls_fma: bool,
    code: String,
    options: String,
    defines: Defines,
}

/// What the chosen spellings add to a form's programs.
#[derive(Default)]
pub struct Respelling {
    pub code: String,
    pub options: String,
    pub defines: Defines,
}

static FILE: LazyLock<SpellingsFile> = LazyLock::new(|| {
    toml::from_str(include_str!("../../cl/spellings.toml")).expect("a test loads this file")
});

pub fn spelled_operations() -> &'static [SpelledOperation] {
    &FILE.operation
}

impl Spelling {
    fn requirements(&self) -> impl Iterator<Item = Requirement> {
        self.requires.iter().map(|text| Requirement::parse(text).expect("a test loads this file"))
    }

    /// An emulated fma is slow, and takes the driver many seconds to build.
    pub fn is_worth_trying(&self, target: &Target) -> bool {
        let is_emulated = self.calls_fma && target.compiler.emulates_float_fma();
        !is_emulated && self.requirements().all(|needed| needed.is_met_by(target))
    }
}

impl SpelledOperation {
    pub fn may_call_fma(&self) -> bool {
        self.spellings.iter().any(|spelling| spelling.calls_fma)
    }

    /// `None` is the plain spelling. With no trial to go by, as in `inspect`, it is one that was written for this driver.
    pub fn chosen(&self, target: &Target) -> Option<&Spelling> {
        self.spellings.iter().find(|spelling| match target.compiler.spellings.get(&self.name) {
            Some(name) => spelling.name == *name,
            None => {
                spelling.requirements().any(|needed| needed.names_driver())
                    && spelling.is_worth_trying(target)
            }
        })
    }
}

impl Form {
    pub fn spelled_operations(&self) -> impl Iterator<Item = &'static SpelledOperation> {
        spelled_operations().iter().filter(|operation| self.spellings.contains(&operation.name))
    }

    pub fn respelling(&self, target: &Target) -> Respelling {
        let mut respelling = Respelling::default();
        for spelling in self.spelled_operations().filter_map(|operation| operation.chosen(target)) {
            respelling.code += &spelling.code;
            respelling.options += &spelling.options;
            respelling.defines.extend(spelling.defines.clone());
        }
        if !respelling.code.is_empty() {
            respelling.code.insert_str(0, &FILE.prelude);
        }
        respelling
    }
}

impl Respelling {
    /// A benchmark's own options, with those of the spellings.
    pub fn options_after(&self, own: &str) -> String {
        format!("{own} {}", self.options).trim().to_owned()
    }
}
