//! Judgements as JUnit's XML, which CI servers show as tests. A case fails where the command would.

use super::findings::finding_line;
use super::numbers::{figure, table_figure};
use super::table::{or_blank, printable};
use crate::analysis::compare::{Assessment, Body, Objection, StoredResult};
use crate::analysis::{CheckedResult, CheckedRow};
use crate::result::{BenchmarkResult, ResultFile, Status};
use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::collections::{BTreeMap, HashSet};

pub struct TestSuite {
    name: String,
    cases: Vec<(String, CaseOutcome)>,
}

enum CaseOutcome {
    Passed,
    /// It passes, with words that the server shows beside it.
    Marked(String),
    Failed(String),
    Skipped(String),
}

impl TestSuite {
    pub fn of_run(result: &ResultFile) -> Self {
        let case = |row: &BenchmarkResult| {
            let why = format!("{}: {}", row.status, or_blank(row.reason.as_ref()));
            let outcome = match row.status {
                Status::Ok => row.mark().map_or(CaseOutcome::Passed, |mark| {
                    CaseOutcome::Marked(format!("{mark}: {}", row.notes.join("; ")))
                }),
                Status::Skipped => CaseOutcome::Skipped(why),
                Status::Suspect | Status::Failed => CaseOutcome::Failed(why),
            };
            (row.id.clone(), outcome)
        };
        let unfinished = (!result.complete)
            .then(|| ("the run".into(), CaseOutcome::Failed("it did not finish".into())));
        Self {
            name: result.device.name.clone(),
            cases: result.benchmarks.iter().map(case).chain(unfinished).collect(),
        }
    }

    pub fn of_check(checked: &CheckedResult) -> Self {
        let case = |row: &CheckedRow| {
            let rates = row
                .measured
                .zip(row.expected)
                .map(|(own, table)| format!("{} against {}", figure(own), table_figure(table)));
            let why = [
                Some(row.verdict.to_string()),
                rates,
                row.mark.map(|mark| mark.to_string()),
                row.reason.clone(),
            ]
            .into_iter()
            .flatten();
            let why = Vec::from_iter(why).join(": ");
            let outcome = match row.verdict {
                _ if row.is_finding() => CaseOutcome::Failed(why),
                verdict if verdict.agrees() => CaseOutcome::Passed,
                _ => CaseOutcome::Skipped(why),
            };
            (row.id.clone(), outcome)
        };
        let whole =
            checked.objection.clone().map(|why| ("the result".into(), CaseOutcome::Failed(why)));
        Self {
            name: checked.file.clone(),
            cases: checked.rows.iter().map(case).chain(whole).collect(),
        }
    }

    /// A case for each member of a fleet, or else for each benchmark.
    pub fn of_comparison(
        assessment: &Assessment,
        failures: &[&Objection],
        sources: &[StoredResult],
    ) -> Self {
        let is_by_member = matches!(assessment.body, Body::Fleets { .. });
        let members = Vec::from_iter(sources.iter().map(StoredResult::member_name));
        let name_of = |finding: &Objection| match (&finding.id, finding.source) {
            (Some(id), _) if !is_by_member => id.clone(),
            (_, Some(source)) => members[source].clone(),
            (_, None) => "the number of results".into(),
        };
        let mut lines: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for finding in failures {
            lines.entry(name_of(finding)).or_default().push(finding_line(finding));
        }
        let judged = match &assessment.body {
            Body::Fleets { .. } => members.clone(),
            Body::Pairs(pairs) => pairs.rows.iter().map(|row| row.id.clone()).collect(),
        };
        let mut seen = HashSet::new();
        let names = judged
            .into_iter()
            .chain(lines.keys().cloned())
            .filter(|name| seen.insert(name.clone()));
        let outcome = |name: &String| {
            lines.get(name).map_or(CaseOutcome::Passed, |own| CaseOutcome::Failed(own.join("; ")))
        };
        Self {
            name: "gpubench compare".into(),
            cases: names.map(|name| (name.clone(), outcome(&name))).collect(),
        }
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> std::io::Result<()> {
        let count = |is_of: fn(&CaseOutcome) -> bool| {
            self.cases.iter().filter(|(_, outcome)| is_of(outcome)).count().to_string()
        };
        let attributes = [
            ("name", xml_text(&self.name)),
            ("tests", count(|_| true)),
            ("failures", count(|outcome| matches!(outcome, CaseOutcome::Failed(_)))),
            ("errors", "0".into()),
            ("skipped", count(|outcome| matches!(outcome, CaseOutcome::Skipped(_)))),
        ];
        let suite = writer
            .create_element("testsuite")
            .with_attributes(attributes.iter().map(|(key, text)| (*key, text.as_str())));
        suite.write_inner_content(|writer| {
            for (name, outcome) in &self.cases {
                let case = writer.create_element("testcase").with_attributes([
                    ("name", xml_text(name).as_str()),
                    ("classname", &attributes[0].1),
                ]);
                let (tag, why) = match outcome {
                    CaseOutcome::Passed => {
                        case.write_empty()?;
                        continue;
                    }
                    CaseOutcome::Marked(words) => {
                        case.write_inner_content(|writer| {
                            writer
                                .create_element("system-out")
                                .write_text_content(BytesText::new(&xml_text(words)))
                                .map(drop)
                        })?;
                        continue;
                    }
                    CaseOutcome::Failed(why) => ("failure", why),
                    CaseOutcome::Skipped(why) => ("skipped", why),
                };
                case.write_inner_content(|writer| {
                    writer
                        .create_element(tag)
                        .with_attribute(("message", xml_text(why).as_str()))
                        .write_empty()
                        .map(drop)
                })?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// XML has no way to hold control characters, or the two that are not characters at all.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], " ")
}

pub fn text(suites: &[TestSuite]) -> Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer
        .create_element("testsuites")
        .write_inner_content(|writer| suites.iter().try_for_each(|suite| suite.write(writer)))?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}
