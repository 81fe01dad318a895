//! Reads the kernel files that a suite names. Each is read and expanded once, and the benchmarks
//! that name it share the text.

use super::folder::SuiteFolder;
use super::includes::{self, IncludeSearch};
use crate::input::TextFile;
use anyhow::Result;
use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::sync::Arc;

#[derive(Clone)]
pub struct KernelFile {
    pub source: Arc<TextFile>,
    /// The source, with each `#include` replaced by the file that it names.
    pub text: Arc<str>,
    /// The folder that holds it, if it is on disk.
    pub folder: Option<String>,
    /// Whether the text mentions `WIDTH`, or leaves an `#include` to the compiler that might.
    pub may_read_width: bool,
}

impl KernelFile {
    /// `path` is relative to the suite.
    pub fn read(suite_folder: &SuiteFolder, path: &str, search: IncludeSearch) -> Result<Self> {
        let (source, folder) = suite_folder.read_beside(path)?;
        let text = includes::expand(suite_folder, path, &source, search)?;
        let may_read_width = ["WIDTH", "#include"].iter().any(|word| text.contains(word));
        Ok(Self { source: Arc::new(source), text: text.into(), folder, may_read_width })
    }
}

pub struct KernelFiles<'a> {
    suite_folder: &'a SuiteFolder,
    known: HashMap<(String, IncludeSearch), KernelFile>,
    placeholder: Option<KernelFile>,
}

impl<'a> KernelFiles<'a> {
    pub fn new(suite_folder: &'a SuiteFolder) -> Self {
        Self { suite_folder, known: HashMap::new(), placeholder: None }
    }

    /// `path` is relative to the suite.
    pub fn get(&mut self, path: &str, search: IncludeSearch) -> Result<KernelFile> {
        Ok(match self.known.entry((path.to_owned(), search)) {
            Occupied(known) => known.get().clone(),
            Vacant(new) => new.insert(KernelFile::read(self.suite_folder, path, search)?).clone(),
        })
    }

    /// A small built-in program for an algorithm that has no kernel, so that every form has
    /// something to build.
    pub fn placeholder(&mut self) -> KernelFile {
        let read = || {
            KernelFile::read(
                &SuiteFolder::BuiltIn,
                "../cl/launch.cl",
                IncludeSearch::BesideThenBuiltIn,
            )
            .expect("the file is built in")
        };
        self.placeholder.get_or_insert_with(read).clone()
    }
}
