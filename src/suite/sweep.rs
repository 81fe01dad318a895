//! The axes along which a form is measured.

use super::axis::Axis;
use crate::result::OPTIONS_AXIS;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The vector widths that a suite may ask for.
pub const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];
/// The largest value of the axis `ilp`.
pub const MAX_CHAINS: u32 = 64;

/// Values for the compiler's `-D` option.
pub type Defines = BTreeMap<String, i64>;

/// The axes that a suite sets. The planner chooses those that it leaves out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Axes {
    pub warps: Option<Axis>,
    pub ilp: Option<Axis>,
    pub width: Option<Axis>,
    pub group_size: Option<Axis>,
    pub groups: Groups,
    /// Whether to measure every number of warps that can be resident, and not only the usual few.
    pub is_dense: bool,
    pub warps_per_scheduler: Option<Axis>,
    /// One count of warps: this many, or the most that fit.
    pub warps_up_to: Option<u32>,
    /// The named axes, from both `defines` and `problem`.
    pub defines: BTreeMap<String, Vec<i64>>,
    /// The values of each axis that has texts. Its numbers under `defines` are indices into these.
    pub texts: BTreeMap<String, Vec<String>>,
    /// Whether the axis `OPTIONS_AXIS` holds options for the compiler, and so is no macro.
    pub has_options: bool,
    /// For each problem axis, the value at which the peak is taken.
    pub headline: Defines,
    /// For an algorithm, the values of each axis that `--quick` measures besides the headline.
    pub quick: BTreeMap<String, Vec<i64>>,
}

impl Axes {
    pub fn check_size(&self) -> Result<(), String> {
        const MAX_POINTS: usize = 100_000;
        let axes =
            [&self.warps, &self.warps_per_scheduler, &self.ilp, &self.width, &self.group_size];
        let lengths = axes
            .into_iter()
            .flatten()
            .map(|axis| axis.values().len())
            .chain(self.defines.values().map(Vec::len));
        match lengths.fold(1, usize::saturating_mul) {
            ..=MAX_POINTS => Ok(()),
            points => Err(format!("the axes give {points} points, and the limit is {MAX_POINTS}")),
        }
    }

    pub fn is_options(&self, axis: &str) -> bool {
        self.has_options && axis == OPTIONS_AXIS
    }

    /// The named axes that may become macros.
    pub fn macro_axes(&self) -> impl Iterator<Item = &String> {
        self.defines.keys().filter(|axis| !self.is_options(axis))
    }

    /// Those of a tuning's axes that an expression can use.
    pub fn numbers(&self, tuning: &Defines) -> Defines {
        tuning.clone().into_iter().filter(|(name, _)| !self.texts.contains_key(name)).collect()
    }

    pub fn problem_of(&self, tuning: &Defines) -> Defines {
        tuning.clone().into_iter().filter(|(name, _)| self.headline.contains_key(name)).collect()
    }

    /// Each axis with its value as the compiler gets it.
    pub fn spelt<'a>(&'a self, tuning: &'a Defines) -> impl Iterator<Item = (&'a str, String)> {
        tuning.iter().map(|(name, value)| {
            let text = self.texts.get(name).map(|texts| texts[*value as usize].clone());
            (name.as_str(), text.unwrap_or_else(|| value.to_string()))
        })
    }

    pub fn define_combinations(&self) -> Vec<Defines> {
        self.defines.iter().fold(vec![Defines::new()], |partial, (name, values)| {
            let with = |defines: &Defines, value: i64| -> Defines {
                defines.clone().into_iter().chain([(name.clone(), value)]).collect()
            };
            partial
                .iter()
                .flat_map(|known| values.iter().map(|value| with(known, *value)))
                .collect()
        })
    }
}

/// How many work-groups hold a CU's warps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Groups {
    #[default]
    Fewest,
    One,
    Several,
}

/// Whether an axis of this name is passed to the compiler with `-D`.
pub fn is_macro(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        && !["T", "WIDTH"].contains(&name)
}
