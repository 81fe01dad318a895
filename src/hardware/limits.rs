//! The limits of one design of compute unit.

use serde::{Deserialize, Serialize};

/// A kind of inline assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    Ptx,
    Amdgcn,
    X86,
}

impl Dialect {
    pub const ALL: [Self; 3] = [Self::Ptx, Self::Amdgcn, Self::X86];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A `cores` entry of `tables/devices/`. `docs/devices.md` explains the keys; `None` is unknown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Core {
    pub id: String,
    pub vendor: Option<String>,
    pub architecture: Option<String>,
    pub family: Option<String>,
    pub unit: Option<String>,
    pub half_unit: Option<String>,
    pub placeholder_mhz: Option<u32>,
    pub warp_size: Option<u32>,
    pub max_warps: Option<u32>,
    pub max_warps_on_all_units: Option<u32>,
    pub schedulers: Option<u32>,
    pub max_groups: Option<u32>,
    pub max_one_warp_groups: Option<u32>,
    pub registers: Option<u32>,
    pub max_registers: Option<u32>,
    pub register_step: Option<u32>,
    pub local_bytes: Option<u32>,
    pub cache_kib: Option<u32>,
    pub instruction_bytes: Option<f64>,
    pub issue_lanes: Option<u32>,
    pub issue_width: Option<u32>,
    pub paired_types: Vec<String>,
    pub dialect: Option<Dialect>,
    pub has_counter: bool,
    pub has_inexact_matrix_sums: bool,
    pub add_latency: Option<u32>,
    pub one_chain_warps: Option<u32>,
}

impl Core {
    /// How many groups of this many warps a compute unit holds, if there is a limit.
    pub fn max_groups_of(&self, warps: u32) -> Option<u32> {
        if warps == 1 { self.max_one_warp_groups.or(self.max_groups) } else { self.max_groups }
    }

    /// NVIDIA's compute capability, in tenths.
    pub fn capability(&self) -> Option<u32> {
        self.id.strip_prefix("sm_")?.parse().ok()
    }

    /// Whether one instruction works on two lanes of the OpenCL C type with this name.
    pub fn takes_pairs(&self, type_name: &str) -> bool {
        self.paired_types.iter().any(|paired| paired == type_name)
    }

    /// Limits that hold whichever of the two the device is.
    pub fn shared_with(&self, other: &Self) -> Self {
        fn same<T: Clone + PartialEq>(a: &Option<T>, b: &Option<T>) -> Option<T> {
            if a == b { a.clone() } else { None }
        }
        Self {
            id: if self.id == other.id { self.id.clone() } else { String::new() },
            vendor: same(&self.vendor, &other.vendor),
            architecture: same(&self.architecture, &other.architecture),
            family: same(&self.family, &other.family),
            unit: same(&self.unit, &other.unit),
            half_unit: same(&self.half_unit, &other.half_unit),
            placeholder_mhz: same(&self.placeholder_mhz, &other.placeholder_mhz),
            warp_size: same(&self.warp_size, &other.warp_size),
            schedulers: same(&self.schedulers, &other.schedulers),
            dialect: same(&self.dialect, &other.dialect),
            instruction_bytes: same(&self.instruction_bytes, &other.instruction_bytes),
            add_latency: same(&self.add_latency, &other.add_latency),
            one_chain_warps: same(&self.one_chain_warps, &other.one_chain_warps),
            register_step: same(&self.register_step, &other.register_step),
            has_counter: self.has_counter && other.has_counter,
            has_inexact_matrix_sums: self.has_inexact_matrix_sums || other.has_inexact_matrix_sums,
            max_warps: self.max_warps.min(other.max_warps),
            max_warps_on_all_units: same(
                &self.max_warps_on_all_units,
                &other.max_warps_on_all_units,
            ),
            max_groups: self.max_groups.min(other.max_groups),
            max_one_warp_groups: self.max_one_warp_groups.min(other.max_one_warp_groups),
            registers: self.registers.min(other.registers),
            max_registers: self.max_registers.min(other.max_registers),
            local_bytes: self.local_bytes.min(other.local_bytes),
            paired_types: self
                .paired_types
                .iter()
                .filter(|name| other.takes_pairs(name))
                .cloned()
                .collect(),
            cache_kib: self.cache_kib.max(other.cache_kib),
            // These two are ceilings, so it is the larger that holds for both.
            issue_lanes: self.issue_lanes.zip(other.issue_lanes).map(|(a, b)| a.max(b)),
            issue_width: self.issue_width.zip(other.issue_width).map(|(a, b)| a.max(b)),
        }
    }

    /// The limits of one part, if the compute unit is split into `parts` equal ones.
    pub fn divided(self, parts: u32) -> Self {
        let share = |whole: Option<u32>| whole.map(|count| count.div_ceil(parts));
        Self {
            max_warps: share(self.max_warps),
            schedulers: share(self.schedulers),
            max_groups: share(self.max_groups),
            max_one_warp_groups: share(self.max_one_warp_groups),
            registers: share(self.registers),
            local_bytes: share(self.local_bytes),
            issue_lanes: share(self.issue_lanes),
            ..self
        }
    }

    /// The most warps that fit the register file when each work-item takes `per_item` registers.
    pub fn warps_for_registers(&self, per_item: u32) -> Option<u32> {
        // Each scheduler has its own share of the register file.
        let shares = self.schedulers.unwrap_or(1);
        let per_warp =
            per_item.max(1).next_multiple_of(self.register_step.unwrap_or(1)) * self.warp_size?;
        Some((self.registers? / shares / per_warp * shares).min(self.max_warps?))
    }
}
