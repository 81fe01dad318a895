//! A number in a suite, which takes its OpenCL type from where it is used.

use crate::lang::Scalar;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number")]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    /// Whether it is within the range of the type. An integer type takes only integers.
    pub(super) fn fits(self, ty: Scalar) -> bool {
        match self {
            _ if ty.is_float() => ty.round(self.as_f64()).is_finite(),
            Self::Integer(number) => ty.holds(number.into()),
            Self::Float(_) => false,
        }
    }

    pub fn bits(self, ty: Scalar) -> u64 {
        match self {
            Self::Integer(number) if !ty.is_float() => number as u64,
            _ => ty.encode(self.as_f64()),
        }
    }
}
