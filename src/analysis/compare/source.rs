//! A result together with the file that it came from.

use crate::result::{self, Detail, ResultFile};
use anyhow::{Context, Result};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Source {
    /// The file's name as it is shown.
    pub file: String,
    pub result: ResultFile,
    path: PathBuf,
    /// Which of the file's results this is, since a file may hold several.
    index_in_file: usize,
    detail: Detail,
}

impl Source {
    /// Every result in a file.
    pub fn read(path: &Path, detail: Detail) -> Result<Vec<Self>> {
        let source = |(index_in_file, result)| Self {
            file: path.display().to_string(),
            result,
            path: path.to_owned(),
            index_in_file,
            detail,
        };
        Ok(result::read(path, detail)?.into_iter().enumerate().map(source).collect())
    }

    /// Such as "a.json (node7, device 2 at 0000:4e:00.0)".
    pub fn member_name(&self) -> String {
        let facts =
            Vec::from_iter(self.result.label.clone().into_iter().chain(self.result.device.place()));
        if facts.is_empty() {
            self.file.clone()
        } else {
            format!("{} ({})", self.file, facts.join(", "))
        }
    }

    /// The device's name without the words that every name of its driver begins with.
    pub fn short_name(&self) -> &str {
        let name = &self.result.device.name;
        // PoCL begins a device's name with its driver and instruction set, as in "cpu-haswell-".
        let of_pocl = name
            .strip_prefix("pthread-")
            .or(name.strip_prefix("cpu-"))
            .and_then(|rest| rest.split_once('-'));
        of_pocl.map_or(
            name.trim_start_matches("NVIDIA ").trim_start_matches("GeForce "),
            |(_, model)| model.trim_start_matches("avx512-"),
        )
    }

    /// The device's name and its count of compute units. AMD's drivers give several products the
    /// same name, and only the count tells them apart.
    pub fn model(&self) -> (&str, Option<u32>) {
        (&self.result.device.name, self.result.device.compute_units)
    }
}

/// Copies of the sources that have all their points. A file of which only the peaks were read is
/// read again, once, however many of the sources it holds.
pub fn with_points(sources: &[&Source]) -> Result<Vec<Source>> {
    let mut files: HashMap<&Path, Vec<Source>> = HashMap::new();
    let mut complete = Vec::new();
    for &source in sources {
        if source.detail == Detail::Points {
            complete.push(source.clone());
            continue;
        }
        let in_file = match files.entry(&source.path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Source::read(&source.path, Detail::Points)?),
        };
        let found = in_file.get(source.index_in_file).cloned();
        let found = found.with_context(|| format!("{} changed while it was read", source.file))?;
        complete.push(Source { file: source.file.clone(), ..found });
    }
    Ok(complete)
}

/// Shows each file by its name, and by only as many of its folders as tell it from the others.
pub fn shorten_paths(sources: &mut [Source]) {
    let ending = |path: &Path, length: usize| {
        PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(length)))
    };
    let paths: HashSet<PathBuf> = sources.iter().map(|source| source.path.clone()).collect();
    let mut counts: HashMap<PathBuf, usize> = HashMap::new();
    for path in &paths {
        (1..=path.iter().count())
            .for_each(|length| *counts.entry(ending(path, length)).or_default() += 1);
    }
    for Source { file, path, .. } in sources {
        let mut endings = (1..=path.iter().count()).map(|length| ending(path, length));
        *file = endings.find(|own| counts[own] == 1).unwrap_or(path.clone()).display().to_string();
    }
}
