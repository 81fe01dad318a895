//! The description of a device that is printed and stored.

use super::catalogue::NamePattern;
use super::identify::{Identity, identify};
use super::reported::Reported;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A device as `gpubench devices` and result files describe it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeviceInfo {
    pub name: String,
    /// Its number in `gpubench devices`, on its own machine.
    pub index: Option<usize>,
    pub pci_bus_id: Option<String>,
    pub platform: Option<String>,
    pub driver: Option<String>,
    pub architecture: Option<String>,
    /// Null when the driver's answers fit several chips, or none.
    pub chip: Option<String>,
    #[serde(default)]
    pub candidates: Vec<String>,
    pub compute_units: Option<u32>,
    /// What the driver counts as a compute unit.
    pub unit: Option<String>,
    pub warp_size: Option<u32>,
    pub max_warps: Option<u32>,
    pub schedulers: Option<u32>,
    /// As the driver reports it, when that is believable.
    pub clock_mhz: Option<u32>,
    #[serde(default)]
    pub notes: Vec<String>,
    pub reported: Option<Reported>,
}

impl DeviceInfo {
    pub fn new(reported: &Reported) -> Self {
        let identity = identify(reported);
        let core = &identity.core;
        Self {
            name: reported.device_name.clone(),
            index: None,
            pci_bus_id: reported.pci_bus_id.clone(),
            platform: reported.platform_name.clone(),
            driver: reported.driver_version.clone(),
            architecture: core.architecture.clone(),
            chip: identity.chip(),
            candidates: identity.candidates().into_iter().filter_map(|one| one.label).collect(),
            compute_units: identity.compute_units,
            unit: core.unit.clone(),
            warp_size: core.warp_size,
            max_warps: core.max_warps,
            schedulers: core.schedulers,
            clock_mhz: identity.clock_mhz,
            notes: identity.notes.clone(),
            reported: Some(reported.clone()),
        }
    }

    pub fn with_compute_units(mut self, given: Option<u32>) -> Self {
        if let Some(count) = given {
            self.compute_units = Some(count);
            self.notes
                .push(format!("the count of {count} compute units was given with --compute-units"));
        }
        self
    }

    /// Identifies a stored device anew, by this release's tables.
    pub fn identity(&self) -> Identity {
        let identity = identify(&self.reported.clone().unwrap_or_else(|| Reported {
            device_name: self.name.clone(),
            platform_name: self.platform.clone(),
            compute_units: self.compute_units,
            clock_mhz: self.clock_mhz,
            ..Reported::default()
        }));
        match &self.architecture {
            Some(architecture) => identity.or_any_of(architecture),
            None => identity,
        }
    }

    /// Which card of its machine it is, such as "device 2 at 0000:4e:00.0".
    pub fn place(&self) -> Option<String> {
        let index = self.index.map(|index| format!("device {index}"));
        let parts = Vec::from_iter(index.into_iter().chain(self.pci_bus_id.clone()));
        (!parts.is_empty()).then(|| parts.join(" at "))
    }

    /// Whether its name is only that of a chip, which was sold with several counts of compute units.
    pub fn is_named_by_chip(&self) -> bool {
        let chips = self.identity().chips;
        let fits = |pattern: &Option<NamePattern>| {
            pattern.as_ref().is_some_and(|pattern| pattern.matches(&self.name))
        };
        chips.iter().any(|chip| fits(&chip.codes)) && !chips.iter().any(|chip| fits(&chip.boards))
    }

    /// Its name without what its driver adds.
    pub fn short_name(&self) -> String {
        super::short_name::short_name(&self.name)
    }

    /// Such as "NVIDIA CUDA 580.178.04".
    pub fn driver_name(&self) -> Option<String> {
        let parts =
            Vec::from_iter([&self.platform, &self.driver].into_iter().filter_map(Option::as_deref));
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    pub fn warp_word(&self) -> &'static str {
        if self.warp_size == Some(64) { "wavefronts" } else { "warps" }
    }

    pub fn unit_name(&self) -> &str {
        self.unit.as_deref().unwrap_or("CU")
    }
}
