//! A user's kernel, from a file of its own.
//!
//! An `iterations` argument makes it a timed loop. Without that it is timed by the launch, at each of its
//! tunings. Without `global`, a timed loop's warps are swept.

mod data_file;
mod fields;
mod quantity;
mod resolve;
mod schedule;
mod statements;
mod tunings;

pub use data_file::DataFile;
pub use fields::{Field, MAX_STRUCT_BYTES, struct_layout};
pub use quantity::{LineError, Quantity, WrittenQuantity};
pub use resolve::{Binding, BufferShape, Grid, LoopShape, ResolvedLaunch};
pub use schedule::{Entry, Passed, Schedule};
pub use statements::Statements;
pub use tunings::MAX_SEARCH_OF_A_SUITE;

use super::kernel_files::KernelFile;
use super::snippet::Snippet;
use crate::lang::ElementType;
use crate::lang::{ImageFormat, SamplerSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The value of a timed loop's argument `seed`, from which all random inputs are made too.
pub const SEED: u32 = 0x2545_f491;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserKernel {
    pub timed: KernelCall,
    /// Gives the output buffers their right contents, from the same arguments.
    pub reference: Option<KernelCall>,
    pub arguments: Vec<Argument>,
    /// Whether it has `[[benchmark.launch]]` tables. Its `arguments` are then their shared buffers.
    pub is_job: bool,
    pub restrictions: Vec<Snippet>,
    /// Of one launch.
    pub ops: Option<Quantity>,
    pub bytes: Option<Quantity>,
    pub absolute_tolerance: f64,
    /// What a user should know about how the source meets the suite.
    pub notes: Vec<String>,
    /// The axes with several values that change neither the program nor its launch.
    pub idle_axes: Vec<String>,
}

/// A file, and the launches of its kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelCall {
    pub file: KernelFile,
    /// The axes that must not become macros. The source does not use them, or has variables of those names.
    pub hidden_axes: BTreeSet<String>,
    /// False if the macro `WIDTH` certainly has no effect on it.
    pub may_read_width: bool,
    /// Never empty.
    pub entries: Vec<Entry>,
}

impl KernelCall {
    /// Its first launch, which is the only one unless it is a job.
    pub fn main(&self) -> &Entry {
        &self.entries[0]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub line: usize,
    pub kind: ArgumentKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// The `uint` that sets how long a timed loop runs.
    Iterations,
    /// With one quantity for each lane, or one for all.
    Value(ElementType, Vec<Quantity>),
    Buffer(Box<BufferArgument>),
    /// With no type, its elements are bytes.
    Local {
        elements: Quantity,
        ty: Option<ElementType>,
    },
    Sampler(SamplerSettings),
    Struct(Vec<Field>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub format: ImageFormat,
    pub size: Vec<Quantity>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferArgument {
    pub ty: ElementType,
    /// With neither this nor a file, it has one element for each work-item.
    pub elements: Option<Quantity>,
    pub contents: Contents,
    pub is_output: bool,
    pub expected: Option<ExpectedOutput>,
    /// Set if it is an image, whose texels are its elements.
    pub image: Option<Image>,
}

impl BufferArgument {
    pub fn format(&self) -> Option<ImageFormat> {
        self.image.as_ref().map(|image| image.format)
    }

    /// Whether anything but the size of a launch gives its length.
    pub fn has_own_length(&self) -> bool {
        self.elements.is_some()
            || self.image.is_some()
            || matches!(self.contents, Contents::File(_))
            || matches!(self.expected, Some(ExpectedOutput::File(_)))
    }
}

impl ArgumentKind {
    fn quantities(&self) -> Vec<&Quantity> {
        match self {
            Self::Iterations | Self::Sampler(_) => Vec::new(),
            Self::Value(_, lanes) => lanes.iter().collect(),
            Self::Struct(fields) => fields.iter().flat_map(|field| &field.values).collect(),
            Self::Local { elements, .. } => vec![elements],
            Self::Buffer(buffer) => {
                let range = if let Contents::Filled(_, Some(ends)) = &buffer.contents {
                    &ends[..]
                } else {
                    &[]
                };
                buffer
                    .elements
                    .iter()
                    .chain(range)
                    .chain(buffer.image.iter().flat_map(|image| &image.size))
                    .collect()
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contents {
    /// With the range of random values, if the suite gives one.
    Filled(Fill, Option<[Quantity; 2]>),
    File(DataFile),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExpectedOutput {
    File(DataFile),
    Statements(Snippet),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fill {
    Zero,
    Index,
    Random,
}

impl UserKernel {
    /// The index of its `iterations` argument, if it is a timed loop.
    pub fn iterations_argument(&self) -> Option<usize> {
        self.arguments.iter().position(|argument| matches!(argument.kind, ArgumentKind::Iterations))
    }

    pub fn has_loop(&self) -> bool {
        self.iterations_argument().is_some()
    }

    /// Whether the axis reaches the timed launch, as a macro or through a size or a value.
    pub fn depends_on(&self, axis: &str) -> bool {
        !self.timed.hidden_axes.contains(axis) || self.launch_reads(axis)
    }

    /// Whether a size or an argument uses it.
    pub fn launch_reads(&self, axis: &str) -> bool {
        let of_arguments = self.arguments.iter().flat_map(|argument| argument.kind.quantities());
        self.timed
            .entries
            .iter()
            .flat_map(Entry::quantities)
            .chain(of_arguments)
            .any(|quantity| quantity.reads(axis))
    }

    /// Each buffer with its index among the arguments.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &BufferArgument)> {
        self.arguments.iter().enumerate().filter_map(|(index, argument)| match &argument.kind {
            ArgumentKind::Buffer(buffer) => Some((index, &**buffer)),
            _ => None,
        })
    }
}
