//! Replaces a kernel's `#include` lines with the files that they name.
//!
//! gpubench does this itself so that a header is read like any other file, in any encoding and under
//! any path, and so that an algorithm's kernels can include the built-in ones.

use super::folder::SuiteFolder;
use crate::embedded;
use crate::input::TextFile;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The file name under which a compiler reports the lines of a kernel's file.
pub const SOURCE_FILE: &str = "gb_source";

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 16 << 20;

/// Where an included file is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IncludeSearch {
    /// Beside the file that includes it.
    Beside,
    /// There, and then among the built-in kernels.
    BesideThenBuiltIn,
}

/// The file that a line such as `#include "scan.cl"` names.
pub fn included_by(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let quoted = directive.strip_prefix("include")?.trim_start().strip_prefix('"')?;
    quoted.split_once('"').map(|(name, _)| name).filter(|name| !name.is_empty())
}

struct Expander<'a> {
    folder: &'a SuiteFolder,
    search: IncludeSearch,
    /// The files that are being expanded, outermost first. Including one again adds nothing.
    open: Vec<PathBuf>,
    /// The files seen so far that have `#pragma once`.
    once: HashSet<PathBuf>,
    /// Whether `text` ends inside a block comment. A `/*` in a string sets this wrongly, which does
    /// little harm: the next `#include` is then left to the compiler.
    is_in_comment: bool,
    text: String,
}

/// `path` is where `source` lies, relative to the suite. An `#include` of a file that is not found
/// is left for the compiler.
pub fn expand(
    folder: &SuiteFolder,
    path: &str,
    source: &TextFile,
    search: IncludeSearch,
) -> anyhow::Result<String> {
    let mut expander = Expander {
        folder,
        search,
        open: Vec::new(),
        once: HashSet::new(),
        is_in_comment: false,
        text: String::new(),
    };
    expander.add(Path::new(path), SOURCE_FILE, &source.text)?;
    Ok(expander.text)
}

impl Expander<'_> {
    fn add(&mut self, path: &Path, shown_as: &str, text: &str) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.open.len() < MAX_DEPTH && self.text.len() + text.len() <= MAX_BYTES,
            "with its includes it is past the limit of {MAX_DEPTH} levels or {} MiB",
            MAX_BYTES >> 20
        );
        self.open.push(embedded::normalise(path));
        if text.contains("#pragma once") {
            self.once.insert(embedded::normalise(path));
        }
        for (index, line) in text.split_inclusive('\n').enumerate() {
            let included = if self.is_in_comment { None } else { included_by(line) };
            let Some((name, (path, file))) =
                included.and_then(|name| Some((name, self.find(path, name)?)))
            else {
                self.write(line);
                continue;
            };
            if !self.open.contains(&path) && !self.once.contains(&path) {
                self.write(&format!("#line 1 \"{}\"\n", name.replace('\\', "/")));
                self.add(&path, &name.replace('\\', "/"), &file.text)?;
            }
            self.write(&format!("\n#line {} \"{shown_as}\"\n", index + 2));
        }
        self.open.pop();
        Ok(())
    }

    fn write(&mut self, lines: &str) {
        let (opening, closing) = (lines.rfind("/*"), lines.rfind("*/"));
        if opening != closing {
            self.is_in_comment = opening > closing;
        }
        self.text += lines;
    }

    /// Reads the file that an `#include` in the file `from` names.
    fn find(&self, from: &Path, name: &str) -> Option<(PathBuf, TextFile)> {
        let path = from.with_file_name(name);
        let beside = self.folder.read_beside(&path.to_string_lossy()).ok().map(|(file, _)| file);
        let built_in = || Some(TextFile::new(name, embedded::file(&Path::new("cl").join(name))?));
        Some((
            embedded::normalise(&path),
            beside.or_else(|| {
                if self.search == IncludeSearch::BesideThenBuiltIn { built_in() } else { None }
            })?,
        ))
    }
}
