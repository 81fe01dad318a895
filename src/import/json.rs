//! The JSON that clpeak 2 writes: a list of figures up to format 2, and a tree of them in format 3.

use super::counterparts::{TESTS, test_named};
use super::logged::{Log, Logged, of_back_end, quoted};
use crate::input::TextFile;
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::collections::HashMap;

const NEWEST_FORMAT: u32 = 3;

#[derive(Deserialize)]
struct Version {
    #[serde(default)]
    format_version: u32,
}

#[derive(Deserialize)]
struct List {
    os: Option<String>,
    #[serde(default)]
    devices: Vec<Described>,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Tree {
    host: Option<Host>,
    devices: Vec<Described>,
}

#[derive(Deserialize)]
struct Host {
    os: Option<String>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct DeviceKey {
    backend: String,
    platform: Option<String>,
    #[serde(alias = "name")]
    device: String,
    driver: Option<String>,
}

#[derive(Deserialize)]
struct Described {
    #[serde(flatten)]
    key: DeviceKey,
    #[serde(default, alias = "properties")]
    props: Vec<Property>,
    #[serde(default)]
    tests: Vec<LoggedTest>,
}

#[derive(Deserialize)]
struct Property {
    #[serde(alias = "k")]
    key: String,
    #[serde(alias = "v")]
    value: String,
}

#[derive(Deserialize)]
struct LoggedTest {
    id: String,
    unit: Option<String>,
    #[serde(default)]
    metrics: Vec<LoggedMetric>,
}

#[derive(Deserialize)]
struct LoggedMetric {
    #[serde(alias = "metric")]
    id: String,
    unit: Option<String>,
    value: Option<f64>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: DeviceKey,
    test: String,
    #[serde(flatten)]
    metric: LoggedMetric,
}

pub fn parse(file: &TextFile) -> Result<Log> {
    let (name, text) = (&file.name, &file.text);
    let refusal = || format!("{name} is not clpeak's JSON");
    match serde_json::from_str::<Version>(text).with_context(refusal)?.format_version {
        ..NEWEST_FORMAT => Ok(from_list(&serde_json::from_str(text).with_context(refusal)?)),
        NEWEST_FORMAT => Ok(from_tree(&serde_json::from_str(text).with_context(refusal)?)),
        version => bail!(
            "{name} has clpeak's format {version}, and gpubench reads up to {NEWEST_FORMAT}; give clpeak's text instead"
        ),
    }
}

fn from_tree(tree: &Tree) -> Log {
    let (mut log, os) = (Log::default(), tree.host.as_ref().and_then(|host| host.os.clone()));
    for described in &tree.devices {
        let mut device = describe(&described.key, &described.props, os.clone());
        for test in &described.tests {
            let places = test.metrics.iter().filter_map(|metric| {
                file(&mut device, &described.key, &test.id, metric, test.unit.as_deref())
            });
            places.for_each(|place| log.pass_over(place));
        }
        log.devices.push(device);
    }
    log
}

fn from_list(list: &List) -> Log {
    let properties =
        HashMap::<_, _>::from_iter(list.devices.iter().map(|one| (&one.key, &one.props[..])));
    let (mut log, mut latest) = (Log::default(), HashMap::<&DeviceKey, usize>::new());
    for Entry { key, test, metric } in &list.entries {
        // Identical cards have the same key, so a figure that appears again belongs to the next card.
        let is_open = |index: &usize| {
            test_named(test).is_none_or(|test| !log.devices[*index].has(test, &metric.id))
        };
        let index = latest.get(key).copied().filter(is_open).unwrap_or(log.devices.len());
        if latest.insert(key, index) != Some(index) {
            log.devices.push(describe(
                key,
                properties.get(key).copied().unwrap_or_default(),
                list.os.clone(),
            ));
        }
        let usual_unit = if test.ends_with("bandwidth") { "gbps" } else { "gops" };
        if let Some(place) = file(&mut log.devices[index], key, test, metric, Some(usual_unit)) {
            log.pass_over(place);
        }
    }
    log
}

fn describe(key: &DeviceKey, properties: &[Property], os: Option<String>) -> Logged {
    let mut device = Logged::new(key.platform.as_deref(), &key.device);
    (device.reported.driver_version, device.os) = (key.driver.clone(), os);
    for property in properties {
        device.set_property(&property.key, &property.value);
    }
    device
}

/// Gives the figure's place if it is passed over. `unit` is its test's.
fn file(
    device: &mut Logged,
    key: &DeviceKey,
    test: &str,
    metric: &LoggedMetric,
    unit: Option<&str>,
) -> Option<String> {
    let value = metric.value?;
    if !key.backend.eq_ignore_ascii_case("OpenCL") {
        return Some(of_back_end(&key.backend));
    }
    let scaled = test_named(test)
        .and_then(|test| Some((test, TESTS[test].billions_in(metric.unit.as_deref().or(unit)?)?)));
    let is_taken = scaled.is_some_and(|(test, scale)| device.add(test, &metric.id, value * scale));
    (!is_taken).then(|| format!("of {}", quoted(test)))
}
