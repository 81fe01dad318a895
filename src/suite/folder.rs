//! The folder that holds a suite, against which the paths in the suite are resolved.

use crate::embedded;
use crate::input::TextFile;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub enum SuiteFolder {
    BuiltIn,
    OnDisk(PathBuf),
}

impl SuiteFolder {
    /// For a file that is not text, of which the built-in suites have none.
    pub fn path_of(&self, relative: &str) -> PathBuf {
        match self {
            Self::BuiltIn => relative.into(),
            Self::OnDisk(folder) => folder.join(relative),
        }
    }

    /// Reads a file whose path is relative to the suite.
    pub fn read_beside(&self, relative: &str) -> Result<TextFile> {
        match self {
            Self::BuiltIn => {
                let path = embedded::normalise(&Path::new("suites").join(relative));
                let text = embedded::file(&path).context("no such file is built in")?;
                Ok(TextFile::new(path.display().to_string(), text))
            }
            Self::OnDisk(folder) => TextFile::read(&folder.join(relative)),
        }
    }
}
