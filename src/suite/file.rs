//! A suite's TOML exactly as it is written. Values keep their position in the file, so that a
//! mistake can be shown at its line.
//!
//! The tables are flat because the format is. `validate::keys` sorts them into typed groups.

use super::axis::Axis;
use super::count::Count;
use super::expectation::Expectation;
use super::kernel::Fill;
use super::kernel::{Quantity, WrittenQuantity};
use super::number::Number;
use super::sweep::Groups;
use crate::input::Spanned;
use crate::lang::{ChannelOrder, ElementType, SamplerSettings, Scalar};
use crate::result::{Derivation, Role};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

pub type Key<T> = Option<Spanned<T>>;
pub type KeyTable<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuiteFile {
    pub format_version: Key<u32>,
    pub name: Spanned<String>,
    pub description: Option<String>,
    pub baseline: Key<String>,
    pub options: Option<String>,
    pub mix_pairs: Key<bool>,
    pub warps: Key<Axis>,
    pub warps_up_to: Key<u32>,
    pub ilp: Key<Axis>,
    pub width: Key<Axis>,
    pub group_size: Key<Axis>,
    #[serde(default)]
    pub defines: KeyTable<Vec<WrittenQuantity>>,
    #[serde(default)]
    pub benchmark: Vec<BenchmarkTable>,
}

/// A `[[benchmark]]` table, or a `[[benchmark.form]]` table within one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BenchmarkTable {
    pub name: Spanned<String>,
    pub ops: Key<Count>,
    #[serde(default)]
    pub requires: Vec<Spanned<String>>,
    pub warps: Key<Axis>,
    pub ilp: Key<Axis>,
    pub width: Key<Axis>,
    pub group_size: Key<Axis>,
    pub defines: Key<KeyTable<Vec<WrittenQuantity>>>,
    pub instructions: Key<KeyTable<Expectation>>,
    pub spellings: Key<Vec<Spanned<String>>>,

    // For a benchmark only.
    pub groups: Key<Groups>,
    pub warps_per_scheduler: Key<Axis>,
    pub warps_up_to: Key<u32>,
    pub derive: Key<Vec<Derivation>>,
    pub roles: Key<Vec<Role>>,
    pub floor: Key<KeyTable<f64>>,
    pub description: Key<String>,
    pub row: Key<String>,
    pub options: Key<Options>,
    pub tolerance: Key<f64>,
    pub drift: Key<f64>,
    pub problem: Key<KeyTable<Vec<i64>>>,
    pub headline: Key<KeyTable<i64>>,
    pub quick: Key<KeyTable<Vec<i64>>>,
    pub workload: Key<String>,
    #[serde(default)]
    pub form: Vec<BenchmarkTable>,

    // For a step.
    pub step: Key<String>,
    pub expression: Key<String>,
    pub uniform: Key<bool>,
    #[serde(rename = "type")]
    pub ty: Key<Scalar>,
    pub other_type: Key<Scalar>,
    pub packed: Key<bool>,
    pub reference: Key<String>,
    pub preamble: Key<String>,
    pub state: Key<u32>,
    pub ring: Key<u32>,
    pub unroll: Key<u32>,
    pub weight: Key<u32>,
    pub loop_length: Key<u32>,
    pub local_bytes: Key<u32>,
    pub reqd_work_group_size: Key<u32>,
    pub registers: Key<u32>,
    pub may_be_emulated: Key<bool>,
    pub ranges: Key<KeyTable<[Number; 2]>>,
    pub accuracy_ranges: Key<KeyTable<[Number; 2]>>,

    // For a user's kernel.
    pub source: Key<String>,
    pub kernel: Key<String>,
    pub arguments: Key<Vec<ArgumentTable>>,
    pub expected: Key<String>,

    // For one with a `global` size, besides those.
    pub global: Key<Sizes>,
    pub local: Key<Sizes>,
    pub restrictions: Key<Vec<Spanned<String>>>,
    pub work: Key<WorkTable>,
    pub reference_kernel: Key<ReferenceTable>,
    pub absolute_tolerance: Key<f64>,

    // For a job of several launches, in place of `kernel`, `arguments`, `global` and `local`.
    pub buffers: Key<Vec<ArgumentTable>>,
    #[serde(default)]
    pub launch: Vec<LaunchTable>,
}

impl BenchmarkTable {
    /// Whether it gives the sizes of its own launches.
    pub fn is_launched(&self) -> bool {
        self.global.is_some() || !self.launch.is_empty()
    }
}

/// Options for the compiler, or a list of rival ones.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected options for the compiler, or a list of such texts")]
pub enum Options {
    One(String),
    Several(Vec<String>),
}

impl Options {
    pub fn fixed(&self) -> Option<&String> {
        if let Self::One(options) = self { Some(options) } else { None }
    }

    pub fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Several(several) => several,
        }
    }
}

/// A `[[benchmark.launch]]` table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LaunchTable {
    pub kernel: Spanned<String>,
    pub global: Spanned<Sizes>,
    pub local: Key<Sizes>,
    pub arguments: Spanned<Vec<Spanned<LaunchArgument>>>,
    #[serde(default)]
    pub repeat: KeyTable<String>,
    pub swap: Key<[String; 2]>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected the name of one of the `buffers`, or a table with `type` and `value`, `local` and `elements`, `sampler` or `fields`"
)]
pub enum LaunchArgument {
    Name(String),
    Own(Box<ValueKeys>),
}

/// The keys of an argument that is no buffer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValueKeys {
    /// In a launch, it is only for the reader.
    #[serde(rename = "name")]
    pub _name: Option<String>,
    #[serde(rename = "type")]
    pub ty: Option<ElementType>,
    pub value: Option<Sizes>,
    pub local: Option<ElementType>,
    pub elements: Option<WrittenQuantity>,
    pub local_bytes: Option<WrittenQuantity>,
    pub sampler: Option<SamplerSettings>,
    pub fields: Option<Vec<FieldTable>>,
}

/// A member of a struct.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldTable {
    /// It is only for the reader.
    #[serde(rename = "name")]
    pub _name: Option<String>,
    #[serde(rename = "type")]
    pub ty: ElementType,
    /// The length of an array.
    pub count: Option<usize>,
    pub value: Sizes,
}

/// One number or expression, or a list of them.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number, an expression such as \"W * H\", or a list of them"
)]
pub enum Sizes {
    One(WrittenQuantity),
    Several(Vec<WrittenQuantity>),
}

impl Sizes {
    pub fn quantities(&self, line: usize) -> Vec<Quantity> {
        self.all().iter().map(|written| Quantity { written: written.clone(), line }).collect()
    }

    pub fn all(&self) -> &[WrittenQuantity] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Several(several) => several,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkTable {
    pub ops: Key<WrittenQuantity>,
    pub bytes: Key<WrittenQuantity>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferenceTable {
    pub source: Key<String>,
    pub kernel: Key<String>,
    pub global: Key<Sizes>,
    pub local: Key<Sizes>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArgumentTable {
    pub name: Spanned<String>,
    #[serde(rename = "type")]
    pub ty: Option<ElementType>,
    pub value: Option<Sizes>,
    pub buffer: Option<ElementType>,
    pub elements: Option<WrittenQuantity>,
    pub fill: Option<Fill>,
    pub local_bytes: Option<WrittenQuantity>,

    pub local: Option<ElementType>,
    pub range: Option<[WrittenQuantity; 2]>,
    pub file: Option<String>,
    pub output: Option<bool>,
    pub expected: Key<String>,

    pub image: Option<ElementType>,
    pub size: Option<Sizes>,
    pub normalized: Option<bool>,
    pub order: Option<ChannelOrder>,
    pub sampler: Option<SamplerSettings>,
    pub fields: Option<Vec<FieldTable>>,
}

impl ArgumentTable {
    /// Whether it has nothing but this name, as `iterations` and `seed` do.
    pub fn is_only(&self, name: &str) -> bool {
        let has_type = self.ty.or(self.buffer).or(self.local).or(self.image).is_some()
            || self.sampler.is_some()
            || self.fields.is_some();
        let has_size =
            self.value.is_some() || self.elements.is_some() || self.local_bytes.is_some();
        self.name.get_ref() == name && !has_type && !has_size
    }

    pub fn value_keys(&self) -> ValueKeys {
        ValueKeys {
            _name: None,
            ty: self.ty,
            value: self.value.clone(),
            local: self.local,
            elements: self.elements.clone(),
            local_bytes: self.local_bytes.clone(),
            sampler: self.sampler,
            fields: self.fields.clone(),
        }
    }

    pub fn has_buffer_keys(&self) -> bool {
        self.fill.is_some()
            || self.range.is_some()
            || self.file.is_some()
            || self.output.is_some()
            || self.expected.is_some()
    }
}
