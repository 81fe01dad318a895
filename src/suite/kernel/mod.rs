//! A user's kernel, from a file of its own.
//!
//! An `iterations` argument makes it a timed loop. Without that it is timed by the launch, at each of its
//! tunings. Without `global`, a timed loop's warps are swept.

mod npy;
mod quantity;
mod resolve;
mod statements;
mod tunings;

pub use npy::NpyFile;
pub use quantity::{LineError, Quantity, WrittenQuantity};
pub use resolve::{Binding, Grid, LoopShape, ResolvedLaunch};
pub use statements::Statements;
pub use tunings::MAX_SEARCH_OF_A_SUITE;

use super::number::Number;
use super::snippet::Snippet;
use crate::input::TextFile;
use crate::lang::ElementType;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The value of a timed loop's argument `seed`, from which all random inputs are made too.
pub const SEED: u32 = 0x2545_f491;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserKernel {
    pub timed: KernelCall,
    /// Gives the output buffers their right contents, from the same arguments.
    pub reference: Option<KernelCall>,
    pub arguments: Vec<Argument>,
    /// The line of `arguments`.
    pub arguments_line: usize,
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

/// A kernel of a file, and the sizes that it is launched with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelCall {
    /// For showing errors at their line. It is empty in a call that was deserialised.
    #[serde(skip)]
    pub source: Arc<TextFile>,
    /// The source, with each `#include` replaced by the file that it names.
    pub text: Arc<str>,
    pub folder: Option<String>,
    pub name: Snippet,
    /// The axes that must not become macros. The source does not use them, or has variables of those names.
    pub hidden_axes: BTreeSet<String>,
    /// False if the macro `WIDTH` certainly has no effect on it.
    pub may_read_width: bool,
    /// `None` if its warps are swept.
    pub global: Option<Vec<Quantity>>,
    pub local: Option<Vec<Quantity>>,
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
    Buffer(BufferArgument),
    Local {
        elements: Quantity,
        element_bytes: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferArgument {
    pub ty: ElementType,
    /// With neither this nor a file, it has one element for each work-item.
    pub elements: Option<Quantity>,
    pub contents: Contents,
    pub is_output: bool,
    pub expected: Option<ExpectedOutput>,
    /// Whether the kernel's signature keeps it from writing to the buffer.
    pub is_constant: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contents {
    /// With the range of random values, if the suite gives one.
    Filled(Fill, Option<[Number; 2]>),
    File(NpyFile),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExpectedOutput {
    File(NpyFile),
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
        let of_arguments = self.arguments.iter().flat_map(|argument| match &argument.kind {
            ArgumentKind::Iterations => &[],
            ArgumentKind::Value(_, lanes) => &lanes[..],
            ArgumentKind::Buffer(buffer) => buffer.elements.as_slice(),
            ArgumentKind::Local { elements, .. } => std::slice::from_ref(elements),
        });
        let mut quantities =
            self.timed.global.iter().chain(&self.timed.local).flatten().chain(of_arguments);
        quantities.any(|quantity| quantity.reads(axis))
    }

    /// Each buffer with its index among the arguments.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &BufferArgument)> {
        self.arguments.iter().enumerate().filter_map(|(index, argument)| match &argument.kind {
            ArgumentKind::Buffer(buffer) => Some((index, buffer)),
            _ => None,
        })
    }
}
