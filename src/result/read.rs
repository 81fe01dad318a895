//! Reads result files, ignoring keys that a later release may have added.

use super::file::{FORMAT, FORMAT_VERSION, ResultFile};
use super::points::Points;
use crate::input::with_text;
use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Points,
    /// Leaves every row's `points` empty, which is several times faster.
    Peaks,
}

pub fn read(path: &Path, detail: Detail) -> Result<Vec<ResultFile>> {
    with_text(path, |text| parse(&path.display().to_string(), text, detail))?
}

/// A file holds one result, or one to a line when several devices were sent to stdout.
pub fn parse(name: &str, text: &str, detail: Detail) -> Result<Vec<ResultFile>> {
    let parsed: serde_json::Result<Vec<ResultFile>> =
        serde_json::Deserializer::from_str(text).into_iter().collect();
    let is_ours =
        |result: &ResultFile| result.format == FORMAT && result.format_version <= FORMAT_VERSION;
    let mut results = match parsed {
        Ok(results) if results.is_empty() => bail!("{name} is empty"),
        Ok(results) if results.iter().all(is_ours) => results,
        other => return Err(diagnose(name, text, other.err())),
    };
    for row in results.iter_mut().flat_map(|result| &mut result.benchmarks) {
        row.peak.iter_mut().for_each(super::Point::drop_zeros);
        row.derived.latency_clocks.take_if(|clocks| *clocks == 0.0);
        row.other_forms.iter_mut().for_each(|form| _ = form.peak.take_if(|rate| *rate == 0.0));
        row.points = match detail {
            Detail::Points => row
                .points
                .parse()
                .with_context(|| format!("{name} is damaged, within the points of {}", row.id))?,
            Detail::Peaks => Points::default(),
        };
    }
    Ok(results)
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
    fn damage_is_reported_alike_with_and_without_points() {
        let text = include_str!("../../tests/fixtures/v1/result.json");
        for damaged in [&text[..text.len() / 2], &text.replace("\"benchmarks\"", "\"other\"")] {
            let [whole, peaks] = [Detail::Points, Detail::Peaks]
                .map(|detail| parse("r.json", damaged, detail).unwrap_err().to_string());
            assert!(whole.contains("is damaged") && peaks == whole, "{peaks}");
        }
    }
}
