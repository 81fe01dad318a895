//! What a form needs of a device.

use crate::hardware::{self, Dialect, Mesa, Target};
use crate::input::suggestion;
use serde::{Deserialize, Serialize};

/// A requirement is met when any one of its alternatives is. A suite writes them as
/// `"amdgcn|x86"`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement(Vec<Feature>);

#[derive(Clone, Debug, Serialize, Deserialize, PartialEq)]
enum Feature {
    Extension(String),
    /// At least this version of OpenCL C, in tenths: 12 means 1.2.
    Language(u32),
    Dialect(Dialect),
    /// At least this NVIDIA compute capability, in tenths: 35 means 3.5.
    Capability(u32),
    Architecture(String),
    /// One of a chip's `traits`.
    Trait(String),
    Driver(Mesa),
    Gpu,
    Images,
    /// Written with a `!` in front.
    Not(Box<Feature>),
}

impl Requirement {
    pub fn parse(text: &str) -> Result<Self, String> {
        text.split('|').map(|word| Feature::parse(word.trim())).collect::<Result<_, _>>().map(Self)
    }

    pub fn extension(name: &str) -> Self {
        Self(vec![Feature::Extension(name.to_owned())])
    }

    pub fn images() -> Self {
        Self(vec![Feature::Images])
    }

    pub fn inline_assembly() -> Self {
        Self(Dialect::ALL.map(Feature::Dialect).to_vec())
    }

    /// Whether it asks for a particular maker's hardware, and not only for a feature of OpenCL.
    pub fn names_hardware(&self) -> bool {
        !self.0.iter().all(|feature| {
            matches!(
                feature,
                Feature::Extension(_)
                    | Feature::Language(_)
                    | Feature::Gpu
                    | Feature::Images
                    | Feature::Not(_)
            )
        })
    }

    pub fn names_driver(&self) -> bool {
        self.0.iter().all(|feature| matches!(feature, Feature::Driver(_)))
    }

    /// Whether another driver for the same device might meet it.
    pub fn depends_on_driver(&self, target: &Target) -> bool {
        self.0.iter().any(|feature| match feature {
            Feature::Extension(_) | Feature::Language(_) | Feature::Images => true,
            Feature::Dialect(dialect) => target.core.dialect == Some(*dialect),
            _ => self.excluded_driver().is_some(),
        })
    }

    fn excluded_driver(&self) -> Option<Mesa> {
        self.0.iter().find_map(|feature| match feature {
            Feature::Not(excluded) => match **excluded {
                Feature::Driver(driver) => Some(driver),
                _ => None,
            },
            _ => None,
        })
    }

    /// The reason to skip a form on a device that does not meet it, with what would help.
    pub fn explain_lack(&self, target: &Target) -> String {
        if let Some(driver) = self.excluded_driver() {
            return format!("{driver} does not compile it to the right instructions for this chip");
        }
        if let Some(dialect) = target.core.dialect
            && self.0.contains(&Feature::Dialect(dialect))
        {
            return format!(
                "it takes {} assembly to reach this instruction, and this driver accepts none",
                dialect.name()
            );
        }
        let is_about_chip = |feature: &Feature| {
            matches!(feature, Feature::Architecture(_) | Feature::Trait(_) | Feature::Capability(_))
        };
        let is_excluded = |feature: &Feature| matches!(feature, Feature::Not(_));
        match &self.0[..] {
            [Feature::Gpu] => "it measures the warps of a GPU, and this device has none".into(),
            features if features.iter().any(is_excluded) => {
                "it is not written for this device".into()
            }
            features if features.iter().all(is_about_chip) => {
                format!("it is written only for {self}")
            }
            features => {
                let advice = features.iter().find_map(|feature| match feature {
                    Feature::Extension(name) => target.advice(name),
                    _ => None,
                });
                let advice = advice.map_or(String::new(), |text| format!("; {text}"));
                format!("it needs {self}, which this device or its driver lacks{advice}")
            }
        }
    }

    pub fn is_met_by(&self, target: &Target) -> bool {
        self.0.iter().any(|feature| feature.is_found_on(target))
    }
}

impl Feature {
    fn is_found_on(&self, target: &Target) -> bool {
        match self {
            Self::Extension(name) => target.has_extension(name),
            Self::Driver(driver) => target.mesa == Some(*driver),
            Self::Gpu => target.profile.has_warps,
            Self::Images => target.has_images,
            Self::Language(least) => target.language >= *least,
            Self::Dialect(dialect) => target.dialect == Some(*dialect),
            Self::Capability(least) => target.core.capability().is_some_and(|own| own >= *least),
            Self::Architecture(name) => [&target.core.architecture, &target.core.family]
                .into_iter()
                .flatten()
                .any(|own| own == name),
            Self::Trait(name) => target.traits.contains(name),
            Self::Not(excluded) => !excluded.is_found_on(target),
        }
    }

    fn parse(word: &str) -> Result<Self, String> {
        if let Some(excluded) = word.strip_prefix('!').filter(|rest| !rest.starts_with('!')) {
            return Ok(Self::Not(Box::new(Self::parse(excluded)?)));
        }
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
            None if hardware::traits().any(|name| name == word) => Ok(Self::Trait(word.to_owned())),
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
        formatter.write_str(&Vec::from_iter(self.0.iter().map(Feature::to_string)).join(" or "))
    }
}

impl std::fmt::Display for Feature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&match self {
            Self::Extension(name) | Self::Architecture(name) => name.clone(),
            Self::Trait(name) => format!("a chip with the trait `{name}`"),
            Self::Driver(driver) => format!("Mesa's {driver}"),
            Self::Gpu => "a GPU's warps".into(),
            Self::Images => "images".into(),
            Self::Language(tenths) => format!("OpenCL C {}.{}", tenths / 10, tenths % 10),
            Self::Dialect(dialect) => format!("{} assembly", dialect.name()),
            Self::Capability(tenths) => {
                format!("compute capability {}.{} or later", tenths / 10, tenths % 10)
            }
            Self::Not(excluded) => format!("other hardware than {excluded}"),
        })
    }
}
