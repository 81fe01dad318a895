//! A set of opcodes, written in the tables as globs.

use globset::{Glob, GlobSet};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Opcodes(GlobSet);

impl Opcodes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, opcode: &str) -> bool {
        self.0.is_match(opcode)
    }
}

impl TryFrom<Vec<String>> for Opcodes {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(Glob::new(pattern)?);
        }
        set.build().map(Self)
    }
}
