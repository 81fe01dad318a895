//! Reads result files, ignoring keys that a later release may have added.

use super::{FORMAT, FORMAT_VERSION, Point, ResultFile};
use crate::input::TextFile;
use anyhow::{Result, anyhow, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::cell::Cell;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Points,
    /// Points are nearly all of a file, and passing over them is several times faster.
    Peaks,
}

thread_local! {
    /// Serde has no other way to hand a field's reader an option.
    static DETAIL: Cell<Detail> = const { Cell::new(Detail::Points) };
}

pub(super) fn points<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Point>, D::Error> {
    match DETAIL.get() {
        Detail::Points => Vec::deserialize(from),
        Detail::Peaks => IgnoredAny::deserialize(from).map(|_| Vec::new()),
    }
}

pub fn read(path: &Path, detail: Detail) -> Result<Vec<ResultFile>> {
    parse(&TextFile::read(path)?, detail)
}

/// A file holds one result, or one to a line when several devices were sent to stdout.
pub fn parse(file: &TextFile, detail: Detail) -> Result<Vec<ResultFile>> {
    DETAIL.set(detail);
    let parsed: Result<Vec<ResultFile>, _> =
        serde_json::Deserializer::from_str(&file.text).into_iter().collect();
    DETAIL.set(Detail::Points);
    let is_ours =
        |result: &ResultFile| result.format == FORMAT && result.format_version <= FORMAT_VERSION;
    match parsed {
        Ok(results) if results.is_empty() => bail!("{} is empty", file.name),
        Ok(results) if results.iter().all(is_ours) => Ok(results),
        other => Err(diagnose(file, other.err())),
    }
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
