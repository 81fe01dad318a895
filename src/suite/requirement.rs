//! What a form needs of a device.

use crate::hardware::{self, Dialect, Mesa, Target};
use crate::input::suggestion;
use serde::{Deserialize, Serialize};

/// A requirement is met when any one of its alternatives is. A suite writes them as
/// `"amdgcn|x86"`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement(Vec<Feature>);

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Feature {
    Extension(String),
    /// At least this version of OpenCL C, in tenths: 12 means 1.2.
    Language(u32),
    Dialect(Dialect),
    /// At least this NVIDIA compute capability, in tenths: 35 means 3.5.
    Capability(u32),
    Architecture(String),
    Driver(Mesa),
    Gpu,
    Images,
}

impl Requirement {
    pub fn parse(text: &str) -> Result<Self, String> {
        text.split('|').map(|word| Feature::parse(word.trim())).collect::<Result<_, _>>().map(Self)
    }

    pub fn extension(name: &str) -> Self {
        Self(vec![Feature::Extension(name.to_owned())])
    }

    pub fn inline_assembly() -> Self {
        Self(Dialect::ALL.map(Feature::Dialect).to_vec())
    }

    /// Whether it asks for a particular maker's hardware, and not only for a feature of OpenCL.
    pub fn names_hardware(&self) -> bool {
        !self.0.iter().all(|feature| {
            matches!(
                feature,
                Feature::Extension(_) | Feature::Language(_) | Feature::Gpu | Feature::Images
            )
        })
    }

    pub fn names_driver(&self) -> bool {
        self.0.iter().all(|feature| matches!(feature, Feature::Driver(_)))
    }

    /// What would help on a device that does not meet it.
    pub fn advice(&self, target: &Target) -> Option<&'static str> {
        self.0.iter().find_map(|feature| match feature {
            Feature::Extension(name) => target.advice(name),
            _ => None,
        })
    }

    pub fn is_met_by(&self, target: &Target) -> bool {
        self.0.iter().any(|feature| match feature {
            Feature::Extension(name) => target.has_extension(name),
            Feature::Driver(driver) => target.mesa == Some(*driver),
            Feature::Gpu => target.profile.has_warps,
            Feature::Images => target.has_images,
            Feature::Language(least) => target.language >= *least,
            Feature::Dialect(dialect) => target.dialect == Some(*dialect),
            Feature::Capability(least) => target.core.capability().is_some_and(|own| own >= *least),
            Feature::Architecture(name) => [&target.core.architecture, &target.core.family]
                .into_iter()
                .flatten()
                .any(|own| own == name),
        })
    }
}

impl Feature {
    fn parse(word: &str) -> Result<Self, String> {
        let language = word.strip_prefix("opencl_c_").and_then(hardware::version_in_tenths);
        let capability = word.strip_prefix("sm_").and_then(|digits| digits.parse().ok());
        let dialect = Dialect::ALL.into_iter().find(|dialect| dialect.name() == word);
        let known = (language.map(Self::Language))
            .or(capability.map(Self::Capability))
            .or(dialect.map(Self::Dialect))
            .or(word.parse().ok().map(Self::Driver));
        match known {
            Some(feature) => Ok(feature),
            None if word == "gpu" => Ok(Self::Gpu),
            None if word == "images" => Ok(Self::Images),
            None if word.starts_with("cl_") => Ok(Self::Extension(word.to_owned())),
            None if hardware::architectures().any(|name| name == word) => {
                Ok(Self::Architecture(word.to_owned()))
            }
            None => Err(format!(
                "`{word}` is not an extension, an architecture, `gpu`, `images`, `ptx`, `amdgcn`, `x86`, \
                 `rusticl`, `clover`, or a version such as `sm_35` or `opencl_c_1.2`{}",
                suggestion(word, hardware::architectures())
            )),
        }
    }
}

impl std::fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = self.0.iter().map(|feature| match feature {
            Feature::Extension(name) | Feature::Architecture(name) => name.clone(),
            Feature::Driver(driver) => format!("Mesa's {driver}"),
            Feature::Gpu => "a GPU's warps".into(),
            Feature::Images => "images".into(),
            Feature::Language(tenths) => format!("OpenCL C {}.{}", tenths / 10, tenths % 10),
            Feature::Dialect(dialect) => format!("{} assembly", dialect.name()),
            Feature::Capability(tenths) => {
                format!("compute capability {}.{}", tenths / 10, tenths % 10)
            }
        });
        formatter.write_str(&words.collect::<Vec<_>>().join(" or "))
    }
}
