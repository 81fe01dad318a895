//! The JSON that clpeak 2 writes.

use super::counterparts::test_named;
use super::logged::Logged;
use crate::input::TextFile;
use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
struct Dump {
    os: Option<String>,
    #[serde(default)]
    devices: Vec<Described>,
    entries: Vec<Measurement>,
}

#[derive(Deserialize, PartialEq)]
struct Key {
    backend: String,
    platform: String,
    device: String,
    driver: Option<String>,
}

#[derive(Deserialize)]
struct Described {
    #[serde(flatten)]
    key: Key,
    #[serde(default)]
    props: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    k: String,
    v: String,
}

#[derive(Deserialize)]
struct Measurement {
    #[serde(flatten)]
    key: Key,
    test: String,
    metric: String,
    value: Option<f64>,
}

pub fn parse(file: &TextFile) -> Result<Vec<Logged>> {
    let dump: Dump = serde_json::from_str(&file.text)
        .with_context(|| format!("{} is not clpeak's JSON", file.name))?;
    let mut devices: Vec<(&Key, Logged)> = Vec::new();
    for entry in
        dump.entries.iter().filter(|entry| entry.key.backend.eq_ignore_ascii_case("OpenCL"))
    {
        let Some((test, value)) = test_named(&entry.test).zip(entry.value) else { continue };
        // Identical cards have the same key, so a figure that appears again belongs to the next
        // card.
        let is_open =
            |(key, device): &(&Key, Logged)| **key == entry.key && !device.has(test, &entry.metric);
        let index = devices.iter().position(is_open).unwrap_or_else(|| {
            devices.push((&entry.key, describe(&dump, &entry.key)));
            devices.len() - 1
        });
        devices[index].1.add(test, &entry.metric, value);
    }
    Ok(devices.into_iter().map(|(_, device)| device).collect())
}

fn describe(dump: &Dump, key: &Key) -> Logged {
    let mut device = Logged::new(Some(&key.platform), &key.device);
    device.reported.driver_version = key.driver.clone();
    device.os = dump.os.clone();
    for property in dump
        .devices
        .iter()
        .filter(|described| described.key == *key)
        .flat_map(|described| &described.props)
    {
        device.set_property(&property.k, &property.v);
    }
    device
}
