//! OpenCL C's scalar types.

use half::f16;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// `uint` at width 1, `uint4` at width 4.
    pub fn vector_name(self, width: u32) -> String {
        if width == 1 { self.name().to_owned() } else { format!("{}{width}", self.name()) }
    }

    pub fn bits(self) -> u32 {
        match self {
            Char | Uchar => 8,
            Short | Ushort | Half => 16,
            Int | Uint | Float => 32,
            Long | Ulong | Double => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.bits() {
            8 => Uchar,
            16 => Ushort,
            32 => Uint,
            _ => Ulong,
        }
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        match self.bits() {
            8 => Char,
            16 => Short,
            32 => Int,
            _ => Long,
        }
    }

    /// The least and greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let size = 1i128 << self.bits();
        if self.is_signed() { (-size / 2, size / 2 - 1) } else { (0, size - 1) }
    }

    /// Whether an integer type can represent the number.
    pub fn holds(self, number: i128) -> bool {
        let (least, greatest) = self.limits();
        (least..=greatest).contains(&number)
    }

    /// The extension that a device needs for arithmetic on this type.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Half => Some("cl_khr_fp16"),
            Double => Some("cl_khr_fp64"),
            _ => None,
        }
    }

    /// The bits of the nearest value of a floating type.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Half => nearest_half(value).to_bits().into(),
            Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Half => f16::from_bits(bits as u16).to_f64(),
            Float => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }

    /// The greatest relative size of one unit in the last place.
    pub fn epsilon(self) -> f64 {
        match self {
            Half => f16::EPSILON.to_f64(),
            Float => f32::EPSILON.into(),
            _ => f64::EPSILON,
        }
    }

    pub fn least_normal(self) -> f64 {
        match self {
            Half => f16::MIN_POSITIVE.to_f64(),
            Float => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        }
    }

    /// The greatest finite value of a floating type.
    pub fn greatest(self) -> f64 {
        self.decode(self.encode(f64::INFINITY) - 1)
    }

    pub fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.least_normal()
    }
}

/// `f16::from_f64` may round twice, through `f32`. Rounding to odd first makes that harmless.
fn nearest_half(value: f64) -> f16 {
    let mut single = value as f32;
    if single.is_finite() && f64::from(single) != value && single.to_bits().is_multiple_of(2) {
        single = if value > f64::from(single) { single.next_up() } else { single.next_down() };
    }
    f16::from_f32(single)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_just_past_a_tie_rounds_away_from_it() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(Half.round(tie), 1.0);
        assert_eq!(Half.round(tie + 2f64.powi(-40)), 1.0 + 2f64.powi(-10));
    }
}
