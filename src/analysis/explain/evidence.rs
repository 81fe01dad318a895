//! An answer, and the bookkeeping of which rows it rests on and which it lacks.

use super::table::{AnswerTable, Cell};
use crate::result::Origin;
use crate::result::{BenchmarkResult, ResultFile, Role, Status, suite_of};
use crate::suite::BUILT_IN_LABELS;
use serde::Serialize;

/// A command with more ids than this names only their suites.
const MAX_FILTERS: usize = 3;
/// A routine of more kinds of instruction than this is not spelt out in a table.
const MAX_OPCODES: usize = 3;

#[derive(Default, Serialize)]
pub struct Answer {
    pub topic: &'static str,
    pub question: String,
    /// The first is the verdict.
    pub sentences: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<AnswerTable>,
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
    /// Why an `ok` row cannot serve, where measuring it again would not help.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

pub struct AnswerBuilder<'a> {
    pub result: &'a ResultFile,
    answer: Answer,
}

impl<'a> AnswerBuilder<'a> {
    pub fn new(result: &'a ResultFile, topic: &'static str, question: String) -> Self {
        Self { result, answer: Answer { topic, question, ..Answer::default() } }
    }

    /// The first sound row with this role. Nothing is noted if there is none.
    pub fn optional(&self, role: Role) -> Option<&'a BenchmarkResult> {
        self.result.with_role(role).find(|row| is_sound(row))
    }

    /// Every sound row with this role. The built-in benchmarks that have it are noted as missing if the result has fewer.
    pub fn all_rows(&mut self, role: Role) -> Vec<&'a BenchmarkResult> {
        let rows = Vec::from_iter(self.result.with_role(role).filter(|row| is_sound(row)));
        if rows.len() < built_in_ids(role).count() {
            built_in_ids(role)
                .filter(|id| rows.iter().all(|row| row.id != *id))
                .for_each(|id| self.lacks_id(id));
        }
        rows
    }

    /// A row for each role, if all are sound. The others are noted as missing.
    pub fn rows<const N: usize>(&mut self, roles: [Role; N]) -> Option<[&'a BenchmarkResult; N]> {
        let found = roles.map(|role| self.figure(role, Some).map(|(row, _)| row));
        Vec::from_iter(found.into_iter().flatten()).try_into().ok()
    }

    /// A row with one of its figures. Without that figure, it is noted as missing.
    pub fn figure<T>(
        &mut self,
        role: Role,
        of: impl Fn(&'a BenchmarkResult) -> Option<T>,
    ) -> Option<(&'a BenchmarkResult, T)> {
        let found = self.optional(role).and_then(|row| Some((row, of(row)?)));
        if found.is_none() {
            self.lacks(role);
        }
        found
    }

    /// Notes the result's row with this role as missing, or else the built-in benchmark that has it.
    pub fn lacks(&mut self, role: Role) {
        let own = self.result.with_role(role).next().map(|row| row.id.as_str());
        self.lacks_id(
            own.or(built_in_ids(role).next())
                .expect("a test finds a built-in benchmark for each role"),
        );
    }

    /// Notes as missing the whole built-in suite that has this role.
    pub fn lacks_suite_of(&mut self, role: Role) {
        if let Some(id) = built_in_ids(role).next() {
            self.lacks_id(&format!("{}/*", suite_of(id)));
        }
    }

    pub fn lacks_id(&mut self, id: &str) {
        self.cannot_use(
            id,
            self.result.find(id).and_then(BenchmarkResult::mark).map(|mark| mark.to_string()),
        );
    }

    pub fn cannot_use(&mut self, id: &str, why: Option<String>) {
        if self.answer.missing.iter().all(|missing| missing.id != id) {
            self.answer.missing.push(Missing { id: id.into(), status: self.status_of(id), why });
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

    /// Says what must come first, which is often known last.
    pub fn conclude(&mut self, rows: &[&BenchmarkResult], verdict: String) {
        self.say(rows, verdict);
        self.answer.sentences.rotate_right(1);
    }

    pub fn tabulate<const N: usize>(&mut self, columns: [&str; N], rows: Vec<[Cell; N]>) {
        self.answer.table = (!rows.is_empty()).then(|| AnswerTable::new(columns, rows));
    }

    /// Each row's rate, latency and machine code.
    pub fn tabulate_rates(&mut self, rows: &[&BenchmarkResult]) {
        let has_clock = rows
            .iter()
            .all(|row| row.peak.as_ref().is_some_and(|peak| peak.ops_per_clock_per_cu.is_some()));
        let cells = |row: &&BenchmarkResult| {
            let rate = row.peak.as_ref().and_then(|peak| {
                if has_clock { peak.ops_per_clock_per_cu } else { Some(peak.ops_per_second? / 1e9) }
            });
            let code = Some(row.main_opcodes())
                .filter(|opcodes| opcodes.len() <= MAX_OPCODES)
                .unwrap_or_default();
            [
                Cell::text(&row.id),
                Cell::number(rate),
                Cell::number(row.derived.latency_clocks),
                Cell::text(code.join(" + ")),
            ]
        };
        let unit = if has_clock {
            format!("per clock per {}", self.result.device.unit_name())
        } else {
            "Gop/s".into()
        };
        self.tabulate(
            ["benchmark", &unit, "latency, clocks", "compiles to"],
            rows.iter().map(cells).collect(),
        );
    }

    pub fn into_answer(self) -> Answer {
        // Nobody can run a vendor's table.
        if self.result.origin == Origin::Vendor {
            return Answer { missing: Vec::new(), ..self.answer };
        }
        let ids = Vec::from_iter(
            self.answer
                .missing
                .iter()
                .filter(|missing| missing.why.is_none())
                .map(|missing| missing.id.as_str()),
        );
        Answer { command: (!ids.is_empty()).then(|| command_for(&ids)), ..self.answer }
    }
}

/// The ids are those of built-in benchmarks. One may be a pattern for its whole suite, such as `pipes/*`.
fn command_for(ids: &[&str]) -> String {
    let mut suites = Vec::from_iter(ids.iter().map(|id| suite_of(id)));
    suites.sort_unstable();
    suites.dedup();
    let is_narrow = ids.len() <= MAX_FILTERS && !ids.iter().any(|id| id.ends_with('*'));
    let filters: String = if is_narrow {
        ids.iter().map(|id| format!(" --filter {id}")).collect()
    } else {
        String::new()
    };
    format!("gpubench run {}{}", suites.join(" "), filters)
}

fn is_sound(row: &BenchmarkResult) -> bool {
    row.speaks_for_hardware() && row.rate().is_some_and(|rate| rate > 0.0)
}

pub fn built_in_ids(role: Role) -> impl Iterator<Item = &'static str> {
    BUILT_IN_LABELS
        .iter()
        .filter(move |labels| labels.roles.contains(&role))
        .map(|labels| labels.id.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::IntoEnumIterator;

    #[test]
    fn each_role_has_a_built_in_benchmark() {
        for role in Role::iter() {
            assert!(built_in_ids(role).next().is_some(), "{role:?}");
        }
    }
}
