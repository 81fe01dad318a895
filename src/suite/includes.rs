//! Finds the headers that a kernel may include. The driver's compiler does the including.
//!
//! Every `#include` line is followed once, whatever its branch. The headers go into the kernel's hash, and no output may
//! replace them, so finding too many does no harm.

use super::folder::SuiteFolder;
use crate::embedded;
use crate::input::TextFile;
use regex::Regex;
use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The file name under which a compiler reports the lines of a kernel's file.
pub const SOURCE_FILE: &str = "gb_source";
const MAX_BYTES: usize = 16 << 20;

/// The file that a line names, in quotes, in angle brackets or within a macro's arguments.
pub fn included_by(line: &str) -> Option<&str> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>|\w+\s*\(.*?([\w.-]+\.\w+)\s*\))"#)
            .expect("valid")
    });
    INCLUDE.captures(line)?.iter().skip(1).flatten().next().map(|name| name.as_str())
}

/// The folders that `-I` names.
fn search_path(options: &str) -> Vec<PathBuf> {
    let words = shlex::split(&options.replace('\\', "/")).unwrap_or_default();
    let next = words.iter().skip(1).map(String::as_str).chain([""]);
    let folders = words.iter().zip(next).filter_map(|(word, next)| {
        word.strip_prefix("-I").map(|own| if own.is_empty() { next } else { own })
    });
    folders.map(PathBuf::from).collect()
}

/// The texts of the headers on disk that `text` leads to. Its `path` and those in `options` are relative to the suite.
pub fn headers(
    folder: &SuiteFolder,
    path: &str,
    text: &str,
    options: &str,
) -> anyhow::Result<Vec<String>> {
    let SuiteFolder::OnDisk(root) = folder else { return Ok(Vec::new()) };
    let search_path = [vec![Path::new(path).with_file_name("")], search_path(options)].concat();
    let (mut files, mut seen) = (vec![(root.join(path), text.to_owned())], HashSet::new());
    let (mut done, mut bytes) = (0, 0);
    while let Some((path, text)) = files.get(done).cloned() {
        for name in text.lines().filter_map(included_by) {
            let places = std::iter::once(path.with_file_name(name))
                .chain(search_path.iter().map(|own| root.join(own).join(name)));
            for place in places.filter_map(|place| place.canonicalize().ok()) {
                if place.is_file() && seen.insert(place.clone()) {
                    let header = TextFile::read(&place)?.text;
                    bytes += header.len();
                    anyhow::ensure!(
                        bytes <= MAX_BYTES,
                        "its headers are past the limit of {} MiB",
                        MAX_BYTES >> 20
                    );
                    files.push((place, header));
                }
            }
        }
        done += 1;
    }
    Ok(files.into_iter().skip(1).map(|(_, text)| text).collect())
}

/// A compiler cannot read a header that is inside gpubench, or one in UTF-16. So those take the place of their lines.
pub fn with_unreadable_headers(
    folder: &SuiteFolder,
    path: &str,
    text: &str,
    takes_built_in: bool,
) -> String {
    let unreadable = |name: &str| {
        let beside = folder.path_of(&Path::new(path).with_file_name(name).to_string_lossy());
        if matches!(folder, SuiteFolder::OnDisk(_)) && beside.is_file() {
            let mut mark = [0; 2];
            std::fs::File::open(&beside).ok()?.read_exact(&mut mark).ok()?;
            return encoding_rs::Encoding::for_bom(&mark)
                .and(TextFile::read(&beside).ok())
                .map(|file| file.text);
        }
        let built_in = embedded::file(&Path::new("cl").join(name)).filter(|_| takes_built_in)?;
        Some(with_unreadable_headers(&SuiteFolder::BuiltIn, name, built_in, true))
    };
    let line = |(index, line): (usize, &str)| match included_by(line)
        .and_then(|name| Some((name, unreadable(name)?)))
    {
        Some((name, header)) => format!(
            "#line 1 \"{}\"\n{header}\n#line {} \"{SOURCE_FILE}\"\n",
            name.replace('\\', "/"),
            index + 2
        ),
        None => line.to_owned(),
    };
    text.split_inclusive('\n').enumerate().map(line).collect()
}
