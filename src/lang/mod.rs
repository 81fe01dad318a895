//! The part of OpenCL C that the host can evaluate, one lane at a time.
//!
//! A value is not a number but all that a conforming device may compute: an interval for a float,
//! and the low bits that are certain for an integer.

mod builtins;
mod dataflow;
mod eval;
mod float;
mod integer;
mod lexer;
mod operators;
mod parser;
mod scalar;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use eval::{Buffer, Machine};
pub use operators::binary;
pub use scalar::Scalar;
pub use syntax::{Binary, Program};
pub use value::Value;

/// Why the host cannot evaluate something, in words for the user.
pub type Unsupported = String;
