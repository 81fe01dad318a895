//! A set of names, such as names or ids, that a table writes as globs.

use globset::{Glob, GlobSet};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct GlobList(GlobSet);

impl GlobList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl TryFrom<Vec<String>> for GlobList {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            set.add(Glob::new(pattern)?);
        }
        set.build().map(Self)
    }
}
