//! Reads result files, ignoring keys that a later release may have added.

use super::file::{FORMAT, FORMAT_VERSION, ResultFile};
use super::skip::WithoutPoints;
use crate::input::with_text;
use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Points,
    /// Leaves every `points` empty. They make up nearly all of a file, and skipping them is several
    /// times faster than reading them.
    Peaks,
    /// Also leaves out each row's audit and its peak's tuning, which take much of a large fleet's memory.
    Figures,
}

pub fn read(path: &Path, detail: Detail) -> Result<Vec<ResultFile>> {
    with_text(path, |text| parse(&path.display().to_string(), text, detail))?
}

/// A file holds one result, or one to a line when several devices were sent to stdout.
pub fn parse(name: &str, text: &str, detail: Detail) -> Result<Vec<ResultFile>> {
    let values = serde_json::Deserializer::from_str(text);
    let parsed: serde_json::Result<Vec<ResultFile>> = match detail {
        Detail::Points => values.into_iter().collect(),
        Detail::Peaks => {
            values.into_iter().map(|read| read.map(|WithoutPoints(result)| result)).collect()
        }
        Detail::Figures => values
            .into_iter()
            .map(|read| read.map(|WithoutPoints(result)| only_figures(result)))
            .collect(),
    };
    let is_ours =
        |result: &ResultFile| result.format == FORMAT && result.format_version <= FORMAT_VERSION;
    match parsed {
        Ok(results) if results.is_empty() => bail!("{name} is empty"),
        Ok(results) if results.iter().all(is_ours) => Ok(results),
        other => Err(diagnose(name, text, other.err())),
    }
}

fn only_figures(mut result: ResultFile) -> ResultFile {
    for row in &mut result.benchmarks {
        row.audit = None;
        if let Some(peak) = &mut row.peak {
            let params = std::mem::take(&mut peak.params).into_iter();
            peak.params = params.filter(|(axis, _)| row.problem_axes.contains(axis)).collect();
            peak.samples.shrink_to_fit();
        }
    }
    result.benchmarks.shrink_to_fit();
    result
}

fn diagnose(name: &str, text: &str, error: Option<serde_json::Error>) -> anyhow::Error {
    let values =
        serde_json::Deserializer::from_str(text).into_iter::<Value>().map_while(Result::ok);
    let versions = values
        .filter(|value| value["format"] == FORMAT)
        .filter_map(|value| value["format_version"].as_u64());
    match (versions.max(), error) {
        (Some(version), _) if version > FORMAT_VERSION.into() => {
            anyhow!(
                "{name} has format version {version}, and this gpubench reads up to {FORMAT_VERSION}; update it"
            )
        }
        (_, Some(error)) if text.contains(FORMAT) => anyhow!("{name} is damaged: {error}"),
        _ => anyhow!("{name} is not a gpubench result; a clpeak log needs `gpubench import` first"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_lose_no_benchmark() {
        for reason in ["plain", "[", "]", "][", "]]", r#"\"points\": ["#] {
            let row = format!(
                r#"{{"id": "a/b", "status": "ok", "verified": true, "metric": "seconds", "label": "{reason}", "points": [{{"reason": "{reason}"}}]}}"#
            );
            let text = format!(
                r#"{{"format": "{FORMAT}", "format_version": 1, "origin": "run", "complete": true, "device": {{"name": "{reason}"}}, "benchmarks": [{row}, {row}]}}"#
            );
            let result = &parse("r.json", &text, Detail::Peaks).unwrap()[0];
            assert_eq!(result.benchmarks.len(), 2, "{reason}");
            assert!(result.benchmarks[0].points.is_empty());
        }
    }

    #[test]
    fn reading_only_the_peaks_loses_nothing_but_the_points() {
        let text = include_str!("../../tests/fixtures/v1/result.json");
        let twice = text.repeat(2);
        let mut whole = parse("r.json", &twice, Detail::Points).unwrap();
        for row in whole.iter_mut().flat_map(|result| &mut result.benchmarks) {
            assert!(!std::mem::take(&mut row.points).is_empty());
        }
        let peaks = parse("r.json", &twice, Detail::Peaks).unwrap();
        assert_eq!(serde_json::json!(peaks), serde_json::json!(whole));
    }

    #[test]
    fn the_figures_keep_each_peaks_problem_and_samples() {
        let text = &std::fs::read_to_string("tests/fixtures/v1/h100.json").unwrap();
        let [peaks, figures] =
            [Detail::Peaks, Detail::Figures].map(|detail| parse("r.json", text, detail).unwrap());
        for (whole, row) in peaks[0].benchmarks.iter().zip(&figures[0].benchmarks) {
            let mut peak = whole.peak.clone().unwrap();
            peak.params = whole.problem_of(&peak);
            assert_eq!((&row.peak, &row.audit), (&Some(peak), &None));
        }
    }

    #[test]
    fn damage_is_reported_alike_with_and_without_points() {
        let text = include_str!("../../tests/fixtures/v1/result.json");
        for damaged in [&text[..text.len() / 2], &text.replace("\"benchmarks\"", "\"other\"")] {
            let [whole, peaks] = [Detail::Points, Detail::Peaks]
                .map(|detail| parse("r.json", damaged, detail).unwrap_err().to_string());
            assert!(whole.contains("is damaged") && peaks == whole, "{peaks}");
        }
    }
}
