//! A whole kernel: one that the user wrote in a file of its own, with its arguments.

use super::number::Number;
use super::snippet::Snippet;
use super::sweep::Defines;
use crate::input::TextFile;
use crate::lang::{Scalar, SyntaxTree, Unsupported, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WholeKernel {
    /// For showing errors at their line. It is empty in a kernel that was deserialised.
    #[serde(skip)]
    pub source: Arc<TextFile>,
    /// The source, with each `#include` replaced by the file that it names.
    pub text: Arc<str>,
    /// Where the compiler looks for any `#include` that is left.
    pub folder: Option<String>,
    pub name: Snippet,
    pub arguments: Vec<Argument>,
    /// Statements with which the host computes one work-item's element of the buffer `out`.
    pub expected: Option<Snippet>,
    pub(super) may_read_width: bool,
    /// Whether it asks about a dimension that its launches lack.
    pub asks_for_more_dimensions: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ArgumentKind {
    Iterations,
    Seed,
    Value(Scalar, Number),
    /// A global buffer. If `elements` is not given, it has one element for each work-item.
    Buffer {
        ty: Scalar,
        elements: Option<u32>,
        fill: Fill,
    },
    Local {
        bytes: u32,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fill {
    Zero,
    Index,
    Random,
}

impl WholeKernel {
    /// The `uint` variables through which `expected` learns about a launch.
    pub const LAUNCH_NAMES: [&str; 6] =
        ["id", "local_id", "group_size", "global_size", "iterations", "seed"];

    /// False if the macro `WIDTH` certainly has no effect on the kernel.
    pub fn may_read_width(&self) -> bool {
        self.may_read_width
    }

    /// The element type of the buffer named `out`, if there is one.
    pub fn out_type(&self) -> Option<Scalar> {
        self.arguments.iter().find_map(|argument| match argument.kind {
            ArgumentKind::Buffer { ty, .. } if argument.name == "out" => Some(ty),
            _ => None,
        })
    }

    /// Parses the statements of `expected`, and gives the starting value of each variable. `out` is
    /// the first variable. `LAUNCH_NAMES` follow it, and the caller must give them their values.
    pub fn parse_expected(
        &self,
        text: &str,
        defines: &Defines,
        width: u32,
    ) -> Result<(SyntaxTree, Vec<Value>), Unsupported> {
        let ty = self.out_type().ok_or("there is no buffer named `out`")?;
        let mut variables = vec![("out", Value::unknown(ty))];
        variables.extend(Self::LAUNCH_NAMES.map(|name| (name, Value::unknown(Scalar::Uint))));
        variables.push(("WIDTH", Value::literal(width.into())));
        variables.extend(defines.iter().map(|(name, value)| (&**name, Value::literal(*value))));
        let mut buffers = Vec::new();
        for argument in &self.arguments {
            match argument.kind {
                ArgumentKind::Value(ty, number) => {
                    variables.push((&argument.name, Value::from_bits(ty, number.bits(ty))));
                }
                ArgumentKind::Buffer { .. } => buffers.push(argument.name.as_str()),
                _ => {}
            }
        }
        let (names, start): (Vec<&str>, Vec<Value>) = variables.into_iter().unzip();
        Ok((SyntaxTree::parse(text, ty, &names, &buffers)?, start))
    }
}
