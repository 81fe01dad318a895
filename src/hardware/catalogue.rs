//! The cores and chips of `tables/devices/`.

use super::limits::Core;
use crate::embedded;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

/// The contents of one file: one maker's GPUs, or CPUs.
pub struct Maker {
    pub is_cpu: bool,
    pub pattern: NamePattern,
    /// Where a driver does not say that a device is a GPU, its name must fit this.
    pub gpu_names: Option<NamePattern>,
    /// By the chips' names.
    pub pci_ids: BTreeMap<String, Vec<u32>>,
    /// The core that is assumed for a device of this maker that fits none of the chips.
    pub fallback: Core,
    pub cores: Vec<Core>,
    pub chips: Vec<Chip>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chip {
    pub name: String,
    /// Which variant of the chip this is, for a chip whose variants differ in some rate.
    pub variant: Option<String>,
    pub core: String,
    /// Names of columns in the vendors' tables that apply to this chip but not to its whole core,
    /// such as `fp64_1_8`.
    #[serde(default)]
    pub traits: Vec<String>,
    /// Its last cache, where that is not of its core's size.
    pub cache_kib: Option<u32>,
    /// The chip's code names, in each driver's spelling.
    pub codes: Option<NamePattern>,
    /// The products that it was sold as.
    pub boards: Option<NamePattern>,
    pub cpuid: Option<NamePattern>,
    /// The CU counts that it was sold with.
    #[serde(default)]
    pub units: Vec<u32>,
    /// The count of the whole chip, where `units` is not given.
    most_units: Option<u32>,
    /// Ranges of MHz that it was sold with.
    #[serde(default)]
    pub clocks: Vec<[u32; 2]>,
}

impl Chip {
    /// Its name, with its variant.
    pub fn label(&self) -> String {
        self.variant
            .as_ref()
            .map_or(self.name.clone(), |variant| format!("{} ({variant})", self.name))
    }

    /// Whether a product of this name has the chip.
    pub fn is_sold_as(&self, name: &str) -> bool {
        self.boards.as_ref().is_some_and(|boards| boards.matches_whole_number(name))
    }

    /// Whether no part of this chip can have so many. A driver that does not know the count gives 1.
    pub fn cannot_have(&self, count: u32, parts: u32) -> bool {
        let Some(most) = self.most_units.or(self.units.iter().copied().max()) else { return false };
        count > most * parts || (count == 1 && most > 2 && !self.units.contains(&1))
    }

    /// Whether the chip was sold with `count` compute units, as counted by a driver that sees
    /// `parts` units in each of ours.
    pub fn may_have(&self, count: u32, parts: u32) -> bool {
        self.units.is_empty() || self.units.iter().any(|units| units * parts == count)
    }
}

/// A regular expression that ignores case. Few are ever used, so each is compiled on demand.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct NamePattern {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl NamePattern {
    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }

    /// A product's number must match to its end, so that a 5500 is not taken for a 550.
    pub fn matches_whole_number(&self, text: &str) -> bool {
        let is_digit = |letter: char| letter.is_ascii_digit();
        self.regex().find_iter(text).any(|found| {
            !(found.as_str().ends_with(is_digit) && text[found.end()..].starts_with(is_digit))
        })
    }

    fn regex(&self) -> &Regex {
        let compile = || {
            let mut builder = RegexBuilder::new(&self.text);
            builder.case_insensitive(true).build().expect("tests compile every built-in pattern")
        };
        self.compiled.get_or_init(compile)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MakerFile {
    #[serde(default)]
    is_cpu: bool,
    pattern: NamePattern,
    gpu_names: Option<NamePattern>,
    #[serde(default)]
    pci_ids: BTreeMap<String, Vec<u32>>,
    /// Keys that every core of the file has, unless it sets them itself.
    common: toml::Table,
    cores: Vec<toml::Table>,
    chips: Vec<Chip>,
}

/// CPUs come first, since their names often mention the graphics beside them.
pub static MAKERS: LazyLock<Vec<Maker>> = LazyLock::new(|| {
    let mut makers: Vec<Maker> = (embedded::toml_files("tables/devices").iter())
        .map(|(path, text)| load(text).unwrap_or_else(|error| panic!("built-in {path}: {error}")))
        .collect();
    makers.sort_by_key(|maker| !maker.is_cpu);
    makers
});

/// A core with `like = "id"` starts from that earlier core instead of from `common`.
fn load(text: &str) -> Result<Maker, toml::de::Error> {
    let file: MakerFile = toml::from_str(text)?;
    let mut tables: Vec<toml::Table> = Vec::new();
    for mut own in file.cores {
        let start = own.remove("like").map(|id| {
            let earlier = tables.iter().find(|table| table.get("id") == Some(&id));
            earlier.ok_or_else(|| serde::de::Error::custom(format!("no earlier core {id}")))
        });
        let mut table = start.unwrap_or(Ok::<_, toml::de::Error>(&file.common))?.clone();
        table.extend(own);
        tables.push(table);
    }
    Ok(Maker {
        is_cpu: file.is_cpu,
        pattern: file.pattern,
        gpu_names: file.gpu_names,
        pci_ids: file.pci_ids,
        fallback: file.common.try_into()?,
        cores: tables.into_iter().map(toml::Table::try_into).collect::<Result<_, _>>()?,
        chips: file.chips,
    })
}

/// Every known core.
pub fn cores() -> impl Iterator<Item = &'static Core> {
    MAKERS.iter().flat_map(|maker| &maker.cores)
}

/// The names of all known architectures and families, some more than once.
pub fn architectures() -> impl Iterator<Item = &'static str> {
    let cores = MAKERS.iter().flat_map(|maker| &maker.cores);
    cores.flat_map(|core| [&core.architecture, &core.family]).filter_map(Option::as_deref)
}

/// Every name by which a table may refer to devices.
pub fn tags() -> impl Iterator<Item = &'static str> {
    let ids = MAKERS.iter().flat_map(|maker| &maker.cores).map(|core| &core.id);
    ids.map(String::as_str).chain(traits()).chain(architectures())
}

pub fn traits() -> impl Iterator<Item = &'static str> {
    MAKERS.iter().flat_map(|maker| &maker.chips).flat_map(|chip| &chip.traits).map(String::as_str)
}
