//! The part of OpenCL C that the host can read and evaluate, one vector lane at a time.
//!
//! Any text can be split into tokens, even inline assembly. Only the supported part of the language
//! can be parsed into a `SyntaxTree` and run on a `Machine`.
//!
//! OpenCL lets devices differ in some results, so a `Value` stands for every result that a
//! conforming device may compute. For a float that is an interval. For an integer it is the low bits
//! on which all devices agree.

mod arithmetic;
mod builtins;
mod conversion;
mod dataflow;
mod element;
mod eval;
mod exact;
mod float;
mod formula;
mod image;
mod integer;
mod lexer;
mod literal;
mod macros;
mod math;
mod operator;
mod outline;
mod parser;
mod parser_token;
mod scalar;
mod scan;
mod scope;

mod syntax;
mod syntax_error;
#[cfg(test)]
mod tests;
mod unsupported;
mod value;
mod warp;
mod widening;
mod work;

pub use arithmetic::binary;
pub use conversion::Conversion;
pub use element::{ElementType, HostBuffer, scalar_bits};
pub use eval::{ElementPlace, Machine, evaluate_size};
pub use exact::{Exact, in_doubles};
pub use formula::Formula;
pub use image::{Addressing, ChannelOrder, ImageFormat, SamplerSettings};
pub use macros::expand_macros;
pub use math::{
    HALF_TRIGONOMETRY_LIMIT, MathFunction, Precision, ROUTINE, SHORT_ROUTINE, without_prefix,
};
pub use operator::BinaryOperator;
pub use outline::Outline;
pub use scalar::Scalar;
pub use scan::{Tokens, renamed, without_comments};
pub use syntax::{Span, SyntaxTree};
pub use syntax_error::SyntaxError;
pub use unsupported::Unsupported;
pub use value::{DENORMAL, Value};
pub use warp::run_warp;
pub use work::{Chain, Fold, StepWork};
