//! Saves one result, as often as it changes.

use super::file::ResultFile;
use super::json::to_text;
use super::replace::write_whole;
use crate::output::print;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Where one result is written.
pub enum Sink {
    Stdout {
        one_per_line: bool,
    },
    File(PathBuf),
    /// A device or a pipe, which cannot be replaced and so is written once.
    Stream(PathBuf),
    Nowhere,
}

impl Sink {
    /// A file is replaced on every call. Standard output and streams get only a complete result.
    pub fn save(&self, result: &ResultFile) -> Result<()> {
        match self {
            Self::File(path) => write_whole(path, &to_text(result)?),
            Self::Nowhere => Ok(()),
            _ if !result.complete => Ok(()),
            Self::Stream(path) => write_whole(path, &to_text(result)?),
            Self::Stdout { one_per_line: true } => print(&(serde_json::to_string(result)? + "\n")),
            Self::Stdout { .. } => print(&to_text(result)?),
        }
    }

    /// That of a file which holds the result as far as it has come.
    pub fn lasting_path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Stream(path) => Some(path),
            Self::Stdout { .. } | Self::Nowhere => None,
        }
    }
}
