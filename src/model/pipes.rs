//! The models of `tables/audit/pipes.toml`, which say what each instruction costs.

use crate::embedded;
use crate::globs::GlobList;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

static MODELS: LazyLock<ModelFile> = LazyLock::new(|| {
    const PATH: &str = "tables/audit/pipes.toml";
    let text = embedded::file(Path::new(PATH)).expect("the file is built in");
    toml::from_str(text).unwrap_or_else(|error| panic!("built-in {PATH}: {error}"))
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    model: Vec<PipeModel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PipeModel {
    on: Vec<String>,
    #[serde(default)]
    reads_ptx: bool,
    source: String,
    latency: f64,
    pipes: Vec<Pipe>,
    classes: Vec<Class>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipe {
    pub name: String,
    /// Such as "the integer multiplier".
    pub what: String,
    pub lanes: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Class {
    opcodes: GlobList,
    #[serde(default)]
    unless: GlobList,
    #[serde(default)]
    on: Vec<String>,
    takes: BTreeMap<String, f64>,
    latency: Option<f64>,
}

/// The model of one device.
pub struct Pipes {
    model: &'static PipeModel,
    /// Those that apply to this chip.
    classes: Vec<&'static Class>,
}

pub struct Cost {
    /// By the pipes' names.
    pub turns: &'static BTreeMap<String, f64>,
    /// Clocks until its result can be used.
    pub latency: f64,
}

impl Pipes {
    /// `tags` are the device's names in the tables.
    pub fn of(tags: &[String]) -> Option<Self> {
        let fits = |names: &[String]| names.iter().any(|name| tags.contains(name));
        let model = MODELS.model.iter().find(|model| fits(&model.on))?;
        let classes = model.classes.iter().filter(|class| class.on.is_empty() || fits(&class.on));
        Some(Self { model, classes: classes.collect() })
    }

    pub fn all(&self) -> &'static [Pipe] {
        &self.model.pipes
    }

    pub fn source(&self) -> &'static str {
        &self.model.source
    }

    pub fn reads_ptx(&self) -> bool {
        self.model.reads_ptx
    }

    pub fn cost(&self, opcode: &str) -> Option<Cost> {
        let fits =
            |class: &&&Class| class.opcodes.contains(opcode) && !class.unless.contains(opcode);
        let class: &'static Class = self.classes.iter().find(fits)?;
        Some(Cost { turns: &class.takes, latency: class.latency.unwrap_or(self.model.latency) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_in_the_models_is_known() {
        for model in &MODELS.model {
            for name in model.on.iter().chain(model.classes.iter().flat_map(|class| &class.on)) {
                assert!(crate::hardware::tags().any(|tag| tag == name), "{name}");
            }
            for name in model.classes.iter().flat_map(|class| class.takes.keys()) {
                assert!(model.pipes.iter().any(|pipe| pipe.name == *name), "{name}");
            }
        }
    }
}
