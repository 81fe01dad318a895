//! Integer arithmetic that tracks how many low bits are certain.
//!
//! `mul24` is defined only for 24-bit inputs. Beyond them some devices mask and some do not, but
//! all agree on the low 24 bits, so a chain may leave the range and still be checked.

use super::operator::BinaryOperator;
use super::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bits {
    pub pattern: u64,
    pub certain: u32,
}

fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

impl Bits {
    pub const ANY: Self = Self { pattern: 0, certain: 0 };

    pub fn exact(ty: Scalar, number: i128) -> Self {
        Self { pattern: number as u64 & low_mask(ty.bits()), certain: ty.bits() }
    }

    pub fn limited_to(self, certain: u32) -> Self {
        Self { certain: self.certain.min(certain), ..self }
    }

    pub fn number(self, ty: Scalar) -> Option<i128> {
        let spare = 64 - ty.bits();
        (self.certain >= ty.bits()).then(|| {
            if ty.is_signed() {
                ((self.pattern << spare) as i64 >> spare).into()
            } else {
                self.pattern.into()
            }
        })
    }

    pub fn agrees_with(self, other: Self) -> bool {
        (self.pattern ^ other.pattern) & low_mask(self.certain.min(other.certain)) == 0
    }

    pub fn convert(self, from: Scalar, to: Scalar) -> Self {
        match self.number(from) {
            Some(number) => Self::exact(to, number),
            None => Self::exact(to, self.pattern.into()).limited_to(self.certain),
        }
    }
}

pub fn arithmetic(operator: BinaryOperator, ty: Scalar, a: Bits, b: Bits) -> Bits {
    let wrapped = |pattern: u64| Bits::exact(ty, pattern.into());
    let from_low_bits = |pattern: u64| wrapped(pattern).limited_to(a.certain.min(b.certain));
    let exact = |result: &dyn Fn(i128, i128) -> Option<i128>| -> Bits {
        let number = a.number(ty).zip(b.number(ty)).and_then(|(a, b)| result(a, b));
        number.map_or(Bits::ANY, |number| Bits::exact(ty, number))
    };
    let masks_away_doubt = |mask: Bits, value: Bits| -> bool {
        mask.number(ty).is_some() && mask.pattern & !low_mask(value.certain) == 0
    };
    // OpenCL takes a shift count modulo the size of the type.
    let count = |count: u64| count % u64::from(ty.bits());
    match operator {
        BinaryOperator::Add => from_low_bits(a.pattern.wrapping_add(b.pattern)),
        BinaryOperator::Subtract => from_low_bits(a.pattern.wrapping_sub(b.pattern)),
        BinaryOperator::Multiply => from_low_bits(a.pattern.wrapping_mul(b.pattern)),
        BinaryOperator::And if masks_away_doubt(a, b) || masks_away_doubt(b, a) => {
            wrapped(a.pattern & b.pattern)
        }
        BinaryOperator::And => from_low_bits(a.pattern & b.pattern),
        BinaryOperator::Or => from_low_bits(a.pattern | b.pattern),
        BinaryOperator::Xor => from_low_bits(a.pattern ^ b.pattern),
        BinaryOperator::ShiftLeft if b.certain >= 6 => {
            wrapped(a.pattern << count(b.pattern)).limited_to(a.certain)
        }
        BinaryOperator::ShiftRight => exact(&|a, b| Some(a >> count(b as u64))),
        BinaryOperator::Divide => exact(&|a, b| a.checked_div(b)),
        BinaryOperator::Remainder => exact(&|a, b| a.checked_rem(b)),
        _ => Bits::ANY,
    }
}

pub fn mul24(ty: Scalar, a: Bits, b: Bits) -> Bits {
    let range = if ty.is_signed() { -(1 << 23)..1 << 23 } else { 0..1 << 24 };
    let defined = [a, b].iter().all(|factor| factor.number(ty).is_some_and(|n| range.contains(&n)));
    arithmetic(BinaryOperator::Multiply, ty, a, b).limited_to(if defined { 32 } else { 24 })
}

pub fn mul_hi(ty: Scalar, a: i128, b: i128) -> i128 {
    // The product of two ulongs needs all 128 bits, and the caller keeps only the low 64 of these.
    a.wrapping_mul(b) >> ty.bits()
}

pub fn rotate(ty: Scalar, number: i128, count: i128) -> i128 {
    let pattern = i128::from(Bits::exact(ty, number).pattern);
    let count = count.rem_euclid(ty.bits().into());
    pattern << count | pattern >> (i128::from(ty.bits()) - count)
}
