//! Reads the kernel files that a suite names. Each is read once, and the benchmarks that name it share the text.

use super::folder::SuiteFolder;
use super::includes;
use crate::hash::short_hash;
use crate::input::TextFile;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFile {
    /// For showing errors at their line. It is empty in a file that was deserialised, and so is `with_headers`.
    #[serde(skip)]
    pub source: Arc<TextFile>,
    #[serde(skip)]
    pub with_headers: Arc<str>,
    /// What the compiler is given.
    pub text: Arc<str>,
    /// For a file on disk: the suite's folder, and the file's own folder from there.
    pub folder: Option<[String; 2]>,
}

impl KernelFile {
    /// For a file that no suite names.
    pub fn alone(path: &str, options: &str) -> Result<Self> {
        Self::read(&SuiteFolder::OnDisk("".into()), path, options, false)
    }

    /// `path` is relative to the suite. Only an algorithm's kernels may include the built-in ones.
    fn read(
        suite_folder: &SuiteFolder,
        path: &str,
        options: &str,
        is_algorithm: bool,
    ) -> Result<Self> {
        let source = suite_folder.read_beside(path)?;
        let mut text =
            includes::with_unreadable_headers(suite_folder, path, &source.text, is_algorithm);
        let headers = includes::headers(suite_folder, path, &source.text, options)?;
        let with_headers = format!("{}\n{text}", headers.join("\n")).into();
        // Drivers look a program up in their caches by its own text, and so would miss a change in a header.
        if !headers.is_empty() {
            text += &format!("\n\n#define GB_HEADERS_{}\n", short_hash(&headers));
        }
        let own_folder = Path::new(".")
            .join(path)
            .with_file_name("")
            .components()
            .as_path()
            .display()
            .to_string();
        let folder = match suite_folder {
            SuiteFolder::OnDisk(root) => {
                Some([std::path::absolute(root.join("."))?.display().to_string(), own_folder])
            }
            SuiteFolder::BuiltIn => None,
        };
        Ok(Self { source: Arc::new(source), with_headers, text: text.into(), folder })
    }
}

pub struct KernelFiles<'a> {
    suite_folder: &'a SuiteFolder,
    known: HashMap<(String, String, bool), KernelFile>,
}

impl<'a> KernelFiles<'a> {
    pub fn new(suite_folder: &'a SuiteFolder) -> Self {
        Self { suite_folder, known: HashMap::new() }
    }

    /// `path` is relative to the suite, and `options` may name more folders of headers.
    pub fn get(&mut self, path: &str, options: &str, is_algorithm: bool) -> Result<KernelFile> {
        Ok(match self.known.entry((path.to_owned(), options.to_owned(), is_algorithm)) {
            Occupied(known) => known.get().clone(),
            Vacant(new) => new
                .insert(KernelFile::read(self.suite_folder, path, options, is_algorithm)?)
                .clone(),
        })
    }

    /// A small built-in program for an algorithm that has no kernel, so that every form has something to build.
    pub fn placeholder() -> KernelFile {
        KernelFile::read(&SuiteFolder::BuiltIn, "../cl/launch.cl", "", true)
            .expect("the file is built in")
    }
}
