//! The result files and folders that a command is given.

use super::{Ending, error_text};
use crate::analysis::compare::{StoredResult, detail_for};
use crate::result::Detail;
use anyhow::{Context, Result, bail};
use clap::Args;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Sources {
    /// Result files, folders of them, or names from `gpubench cards`; in a comparison, the first is the baseline
    #[arg(value_name = "RESULT|DIR|CARD", required = true)]
    pub paths: Vec<PathBuf>,
}

/// The `.json` files in a folder at any depth, sorted by name. A path that is no folder is returned
/// as it is.
fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let file = entry.with_context(|| format!("cannot list {}", path.display()))?.into_path();
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            files.push(file);
        }
    }
    Ok(files)
}

/// A file of that name wins over a card.
fn read(path: &Path, detail: Detail) -> Result<Vec<StoredResult>> {
    let name = path.to_string_lossy();
    let is_path = name.contains(std::path::is_separator) || name.to_lowercase().ends_with(".json");
    if is_path || path.symlink_metadata().is_ok() {
        return StoredResult::read(path, detail);
    }
    let card =
        StoredResult::of_card(&name).with_context(|| format!("there is no file named {name}"))?;
    Ok(vec![card])
}

impl Sources {
    pub fn are_empty_folders(&self) -> bool {
        self.paths.iter().all(|path| files_in(path).is_ok_and(|files| files.is_empty()))
    }

    /// Reads every result. A file that cannot be read is reported, and the rest are still used.
    pub fn load(&self) -> Result<(Vec<StoredResult>, Ending)> {
        self.load_with(detail_for)
    }

    /// `detail` is given the number of files.
    pub fn load_with(&self, detail: fn(usize) -> Detail) -> Result<(Vec<StoredResult>, Ending)> {
        let mut outcome = Ending::Fine;
        let mut complain = |error: anyhow::Error| {
            say!("{}", error_text(&error));
            outcome = Ending::BadInput;
        };
        let some_files = |path: &PathBuf| match files_in(path)? {
            files if files.is_empty() => bail!("{} holds no .json file", path.display()),
            files => Ok(files),
        };
        let files: Vec<PathBuf> = self
            .paths
            .iter()
            .filter_map(|path| some_files(path).map_err(&mut complain).ok())
            .flatten()
            .collect();
        let detail = detail(files.len());
        let each: Vec<Result<Vec<StoredResult>>> =
            files.par_iter().map(|file| read(file, detail)).collect();
        let sources: Vec<StoredResult> = each
            .into_iter()
            .filter_map(|read| read.map_err(&mut complain).ok())
            .flatten()
            .collect();
        if sources.is_empty() {
            bail!("there is no result to work on");
        }
        Ok((sources, outcome))
    }
}
