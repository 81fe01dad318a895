//! Reads result files, ignoring keys that a later release may have added.

use super::{FORMAT, FORMAT_VERSION, ResultFile};
use crate::input::TextFile;
use anyhow::{Context, Result, bail};
use serde_json::Value;
use std::path::Path;

/// A file holds one result, or one to a line when several devices were sent to stdout.
pub fn read(path: &Path) -> Result<Vec<ResultFile>> {
    let TextFile { name, text } = TextFile::read(path)?;
    let not_ours =
        || format!("{name} is not a gpubench result; a clpeak log needs `gpubench import` first");
    let mut results = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
        let value = value.with_context(|| {
            if text.contains(FORMAT) { format!("{name} is damaged") } else { not_ours() }
        })?;
        if value["format"] != FORMAT {
            bail!(not_ours());
        }
        if value["format_version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            bail!(
                "{name} has format version {}, and this gpubench reads up to {FORMAT_VERSION}; update it",
                value["format_version"]
            );
        }
        results.push(serde_json::from_value(value).with_context(|| format!("{name} is damaged"))?);
    }
    if results.is_empty() {
        bail!("{name} is empty");
    }
    Ok(results)
}
