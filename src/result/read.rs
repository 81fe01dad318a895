//! Reads result files, ignoring keys that a later release may have added.

use super::{FORMAT, FORMAT_VERSION, ResultFile};
use crate::input::TextFile;
use anyhow::{Result, anyhow, bail};

use serde_json::Value;

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Points,
    /// Points are nearly all of a file, and passing over them is several times faster.
    Peaks,
}

pub fn read(path: &Path, detail: Detail) -> Result<Vec<ResultFile>> {
    parse(&TextFile::read(path)?, detail)
}

/// A file holds one result, or one to a line when several devices were sent to stdout.
pub fn parse(file: &TextFile, detail: Detail) -> Result<Vec<ResultFile>> {
    let all_of = |text: &str| {
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<ResultFile>, _>>()
    };
    let brief =
        (detail == Detail::Peaks).then(|| all_of(&without_points(&file.text)?).ok()).flatten();
    let parsed = brief.map_or_else(|| all_of(&file.text), Ok);
    let is_ours =
        |result: &ResultFile| result.format == FORMAT && result.format_version <= FORMAT_VERSION;
    match parsed {
        Ok(results) if results.is_empty() => bail!("{} is empty", file.name),
        Ok(results) if results.iter().all(is_ours) => Ok(results),
        other => Err(diagnose(file, other.err())),
    }
}

/// Cuts the arrays of points out by their brackets alone, which no JSON parser is fast enough for.
/// A stray bracket in a string leaves text that does not parse, and the whole file is then read.
fn without_points(mut text: &str) -> Option<String> {
    const KEY: &str = "\"points\":";
    let mut kept = String::new();
    while let Some(at) = memchr::memmem::find(text.as_bytes(), KEY.as_bytes()) {
        let (before, rest) = text.split_at(at + KEY.len());
        let array = Some(rest.trim_start()).filter(|array| array.starts_with('['))?;
        let mut depth = 0;
        let end = memchr::memchr2_iter(b'[', b']', array.as_bytes()).find(|at| {
            depth += if array.as_bytes()[*at] == b'[' { 1 } else { -1 };
            depth == 0
        })?;
        kept.extend([before, "[]"]);
        text = &array[end + 1..];
    }
    Some(kept + text)
}

fn diagnose(TextFile { name, text }: &TextFile, error: Option<serde_json::Error>) -> anyhow::Error {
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
            let result = &parse(&TextFile::new("r.json", &text), Detail::Peaks).unwrap()[0];
            assert_eq!(result.benchmarks.len(), 2, "{reason}");
            assert!(reason != "plain" || result.benchmarks[0].points.is_empty());
        }
    }
}
