//! Saves one result, as often as it changes.

use super::benchmark::BenchmarkResult;
use super::file::ResultFile;
use super::json::{to_nested_text, to_text};
use super::replace::write_whole;
use crate::output::print;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Where one result is written.
pub enum Sink {
    Stdout {
        one_per_line: bool,
    },
    File(PathBuf, SavedRows),
    /// A device or a pipe, which cannot be replaced and so is written once.
    Stream(PathBuf),
}

impl Sink {
    pub(super) fn file(path: PathBuf) -> Self {
        Self::File(path, SavedRows::default())
    }

    /// A file is replaced on every call. Standard output and streams get only a complete result.
    pub fn save(&mut self, result: &ResultFile) -> Result<()> {
        match self {
            Self::File(path, saved) => write_whole(path, &saved.text_of(result)?),
            _ if !result.complete => Ok(()),
            Self::Stream(path) => write_whole(path, &to_text(result)?),
            Self::Stdout { one_per_line: true } => print(&(serde_json::to_string(result)? + "\n")),
            Self::Stdout { .. } => print(&to_text(result)?),
        }
    }

    /// That of a file which holds the result as far as it has come.
    pub fn lasting_path(&self) -> Option<&Path> {
        self.path().filter(|_| matches!(self, Self::File(..)))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path, _) | Self::Stream(path) => Some(path),
            Self::Stdout { .. } => None,
        }
    }
}

/// The rows that were last saved, each with its text. A run saves after every benchmark, and
/// serialising all the earlier rows again would take time from a CPU that is being measured.
#[derive(Default)]
pub struct SavedRows(Vec<(BenchmarkResult, String)>);

impl SavedRows {
    /// The same text as `to_text(result)`, for which only new and changed rows are serialised.
    fn text_of(&mut self, result: &ResultFile) -> serde_json::Result<String> {
        self.update(&result.benchmarks)?;
        let frame = to_text(&result.without_benchmarks())?;
        // No string can hold this key, since the quotes in a string are escaped.
        const KEY: &str = "\"benchmarks\": [";
        let (head, tail) = frame.split_once(KEY).expect("every result has the key");
        let mut parts = vec![head, KEY];
        for (index, (_, text)) in self.0.iter().enumerate() {
            parts.extend([if index == 0 { "\n    " } else { ",\n    " }, text]);
        }
        parts.extend([if self.0.is_empty() { "" } else { "\n  " }, tail]);
        Ok(parts.concat())
    }

    fn update(&mut self, rows: &[BenchmarkResult]) -> serde_json::Result<()> {
        self.0.truncate(rows.len());
        for (index, row) in rows.iter().enumerate() {
            let with_text = || to_nested_text(row, 2).map(|text| (row.clone(), text));
            match self.0.get_mut(index) {
                Some((saved, _)) if saved == row => {}
                Some(stale) => *stale = with_text()?,
                None => self.0.push(with_text()?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example() -> ResultFile {
        serde_json::from_str(include_str!("../../tests/fixtures/v1/result.json")).unwrap()
    }

    #[test]
    fn the_file_follows_every_kind_of_change() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("r.json");
        let (mut sink, mut result) = (Sink::file(path.clone()), example());
        let changes: [fn(&mut ResultFile); 7] = [
            |_| {},
            |result| result.benchmarks.push(result.benchmarks[0].clone()),
            |result| result.benchmarks[0].points[0].clock_mhz = Some(123.0),
            |result| result.label = Some("\"benchmarks\": []".into()),
            |result| result.complete = !result.complete,
            |result| drop(result.benchmarks.remove(0)),
            |result| result.benchmarks.clear(),
        ];
        for change in changes {
            change(&mut result);
            sink.save(&result).unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), to_text(&result).unwrap());
        }
    }

    #[test]
    fn only_a_changed_row_is_serialised_again() {
        let (mut saved, mut result) = (SavedRows::default(), example());
        saved.text_of(&result).unwrap();
        saved.0.iter_mut().for_each(|(_, text)| *text = "KEPT".into());
        result.benchmarks[0].notes.push("new".into());
        let kept = saved.text_of(&result).unwrap().matches("KEPT").count();
        assert!(kept > 0 && kept == result.benchmarks.len() - 1);
    }
}
