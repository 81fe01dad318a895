//! Writes a kernel's `#include` lines out, so that a header is read as any other file is: in any
//! encoding, under any path, and for a workload from the built-in kernels too.

use super::locate::Origin;
use crate::embedded;
use crate::input::TextFile;
use crate::kernel::SOURCE_FILE;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const MAX_DEPTH: usize = 32;
const MAX_BYTES: usize = 16 << 20;

/// The file that a line such as `#include "scan.cl"` names.
pub fn included_by(line: &str) -> Option<&str> {
    static INCLUDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\s*#\s*include\s*"([^"]+)""#).expect("valid"));
    Some(INCLUDE.captures(line)?.get(1)?.as_str())
}

struct Expander<'a> {
    origin: &'a Origin,
    sees_built_ins: bool,
    /// The files that are being written, and those that were and ask for it only once.
    open: Vec<PathBuf>,
    once: Vec<PathBuf>,
    text: String,
}

/// `path` is that of `source`, from the suite. A file that is not found is left to the compiler.
pub fn expand(
    origin: &Origin,
    path: &str,
    source: &TextFile,
    sees_built_ins: bool,
) -> anyhow::Result<String> {
    let mut expander = Expander {
        origin,
        sees_built_ins,
        open: Vec::new(),
        once: Vec::new(),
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
        self.once.extend(text.contains("#pragma once").then(|| embedded::normalise(path)));
        for (index, line) in text.split_inclusive('\n').enumerate() {
            let Some((name, (path, file))) = included_by(line)
                .filter(|_| !self.is_in_comment())
                .and_then(|name| Some((name, self.find(path, name)?)))
            else {
                self.text += line;
                continue;
            };
            if !self.open.contains(&path) && !self.once.contains(&path) {
                self.text += &format!("#line 1 \"{}\"\n", name.replace('\\', "/"));
                self.add(&path, &name.replace('\\', "/"), &file.text)?;
            }
            self.text += &format!("\n#line {} \"{shown_as}\"\n", index + 2);
        }
        self.open.pop();
        Ok(())
    }

    /// A wrong yes only leaves the line to the compiler.
    fn is_in_comment(&self) -> bool {
        self.text.rfind("/*") > self.text.rfind("*/")
    }

    /// Beside the file that names it, and then among the built-in kernels.
    fn find(&self, from: &Path, name: &str) -> Option<(PathBuf, TextFile)> {
        let path = from.with_file_name(name);
        let beside = self.origin.read_beside(&path.to_string_lossy()).ok().map(|(file, _)| file);
        let built_in = || Some(TextFile::new(name, embedded::file(&Path::new("cl").join(name))?));
        Some((
            embedded::normalise(&path),
            beside.or_else(|| built_in().filter(|_| self.sees_built_ins))?,
        ))
    }
}
