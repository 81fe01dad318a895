//! An answer, and the bookkeeping of which rows it rests on and which it lacks.

use crate::result::{BenchmarkResult, ResultFile, Status, suite_of};
use serde::Serialize;

/// A command with more ids than this names only their suites.
const MAX_FILTERS: usize = 3;

#[derive(Default, Serialize)]
pub struct Answer {
    pub topic: &'static str,
    pub question: String,
    pub sentences: Vec<String>,
    /// The rows that the sentences rest on.
    pub ids: Vec<String>,
    pub missing: Vec<Missing>,
    /// It would measure what is missing.
    pub command: Option<String>,
}

#[derive(Serialize)]
pub struct Missing {
    pub id: String,
    /// Null if the result lacks the row. An `ok` row is missing if its run was too short for the figure.
    pub status: Option<Status>,
}

pub struct Evidence<'a> {
    pub result: &'a ResultFile,
    answer: Answer,
}

impl<'a> Evidence<'a> {
    pub fn new(result: &'a ResultFile, topic: &'static str, question: String) -> Self {
        Self { result, answer: Answer { topic, question, ..Answer::default() } }
    }

    /// The row, if it is sound. Nothing is noted if it is not.
    pub fn optional(&self, id: &str) -> Option<&'a BenchmarkResult> {
        self.result
            .find(id)
            .filter(|row| row.status == Status::Ok && row.rate().is_some_and(|rate| rate > 0.0))
    }

    /// All the rows, if all are sound. The others are noted as missing.
    pub fn rows<const N: usize>(&mut self, ids: [&str; N]) -> Option<[&'a BenchmarkResult; N]> {
        let found = ids.map(|id| self.optional(id));
        ids.iter().zip(found).filter(|(_, row)| row.is_none()).for_each(|(id, _)| self.lacks(id));
        Vec::from_iter(found.into_iter().flatten()).try_into().ok()
    }

    /// A row with one of its figures. Without that figure, it is noted as missing.
    pub fn figure<T>(
        &mut self,
        id: &str,
        of: impl Fn(&'a BenchmarkResult) -> Option<T>,
    ) -> Option<(&'a BenchmarkResult, T)> {
        let found = self.optional(id).and_then(|row| Some((row, of(row)?)));
        if found.is_none() {
            self.lacks(id);
        }
        found
    }

    pub fn lacks(&mut self, id: &str) {
        if self.answer.missing.iter().all(|missing| missing.id != id) {
            self.answer.missing.push(Missing { id: id.into(), status: self.status_of(id) });
        }
    }

    /// For a whole suite, such as `pipes/*`, it is the status that all its rows fell short with.
    fn status_of(&self, id: &str) -> Option<Status> {
        let Some(suite) = id.strip_suffix("/*") else {
            return self.result.find(id).map(|row| row.status);
        };
        let mut rows = self.result.benchmarks.iter().filter(|row| suite_of(&row.id) == suite);
        let status = rows.next()?.status;
        (status != Status::Ok && rows.all(|row| row.status == status)).then_some(status)
    }

    pub fn say(&mut self, rows: &[&BenchmarkResult], sentence: String) {
        for row in rows {
            if !self.answer.ids.contains(&row.id) {
                self.answer.ids.push(row.id.clone());
            }
        }
        self.answer.sentences.push(sentence);
    }

    pub fn into_answer(self) -> Answer {
        let ids = Vec::from_iter(self.answer.missing.iter().map(|missing| missing.id.as_str()));
        Answer { command: (!ids.is_empty()).then(|| command_for(&ids)), ..self.answer }
    }
}

/// The ids are those of built-in benchmarks. One may be a pattern for its whole suite, such as `pipes/*`.
fn command_for(ids: &[&str]) -> String {
    let mut suites = Vec::from_iter(ids.iter().map(|id| suite_of(id)));
    suites.sort_unstable();
    suites.dedup();
    let is_narrow = ids.len() <= MAX_FILTERS && !ids.iter().any(|id| id.ends_with('*'));
    let filters = ids.iter().filter(|_| is_narrow).map(|id| format!(" --filter {id}"));
    format!("gpubench run {}{}", suites.join(" "), String::from_iter(filters))
}
