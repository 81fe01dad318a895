//! Interval arithmetic within OpenCL's error bounds.
//!
//! Rounding to nearest is monotonic, so a correctly rounded operation on exact operands gives an
//! exact result: `+`, `*` and `fma` are checked to the last bit however long the chain.

use super::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatInterval {
    pub low: f64,
    pub high: f64,
    /// A compiler may fuse a product into the addition that uses it, and skip its rounding.
    is_product: bool,
}

impl FloatInterval {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, is_product: false };

    pub fn point(number: f64) -> Self {
        Self { low: number, high: number, is_product: false }
    }

    /// The smallest interval that holds all the numbers. It is NaN only if all of them are.
    pub fn around(candidates: &[f64]) -> Self {
        match candidates.iter().filter(|number| number.is_nan()).count() {
            0 => Self {
                low: candidates.iter().copied().fold(f64::INFINITY, f64::min),
                high: candidates.iter().copied().fold(f64::NEG_INFINITY, f64::max),
                is_product: false,
            },
            count if count == candidates.len() => Self::point(f64::NAN),
            _ => Self::ANY,
        }
    }

    pub fn as_point(self) -> Option<f64> {
        (self.low == self.high || self.low.is_nan()).then_some(self.low)
    }

    pub fn contains(self, number: f64) -> bool {
        self == Self::ANY || self.low.is_nan() || (self.low..=self.high).contains(&number)
    }

    pub fn rounded(self, ty: Scalar) -> Self {
        self.monotonic(|number| ty.round(number))
    }

    pub fn widened(self, relative: f64, absolute: f64) -> Self {
        let slack = |end: f64| if end.is_finite() { end.abs() * relative + absolute } else { 0.0 };
        Self::around(&[self.low - slack(self.low), self.high + slack(self.high)])
    }

    pub fn monotonic(self, function: impl Fn(f64) -> f64) -> Self {
        Self::around(&[function(self.low), function(self.high)])
    }

    /// Applies a function to two intervals by trying their ends. That is valid only if the function
    /// is monotonic in each operand while the other is held fixed.
    pub fn at_corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self, other);
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        Self::around(&corners.map(|(a, b)| function(a, b)))
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub fn magnitude(self) -> Self {
        let nearest_zero = if self.low < 0.0 && self.high > 0.0 { 0.0 } else { self.low.abs() };
        Self::around(&[self.low.abs(), self.high.abs(), nearest_zero])
    }

    pub fn sum(self, other: Self, ty: Scalar) -> Self {
        let unrounded =
            |term: Self| if term.is_product { term.widened(ty.epsilon(), 0.0) } else { term };
        unrounded(self).at_corners(unrounded(other), |a, b| ty.round(a + b))
    }

    pub fn product(self, other: Self, ty: Scalar) -> Self {
        Self { is_product: true, ..self.at_corners(other, |a, b| ty.round(a * b)) }
    }

    /// The exact quotient. The caller adds the error, which differs between `/` and the functions
    /// that divide.
    pub fn quotient(self, divisor: Self) -> Self {
        if divisor.as_point().is_none() && divisor.contains(0.0) {
            return Self::ANY;
        }
        self.at_corners(divisor, |a, b| a / b)
    }

    pub fn fma(self, factor: Self, addend: Self, ty: Scalar) -> Self {
        let with = |c: f64| {
            self.at_corners(factor, |a, b| match ty {
                Scalar::Float => (a as f32).mul_add(b as f32, c as f32).into(),
                _ => ty.round(a.mul_add(b, c)),
            })
        };
        Self::around(&[with(addend.low).low, with(addend.high).high])
    }

    /// Widens the interval by an error of `ulps`, and by one more for the host's own rounding. The
    /// host has no type more precise than `double` to compute the exact result in.
    pub fn within_ulps(self, ulps: f64, ty: Scalar) -> Self {
        self.widened((ulps + 1.0) * ty.epsilon(), 0.0).rounded(ty)
    }

    /// Applies sine or cosine. Their slope is at most 1, which bounds how far the result can vary.
    pub fn wave(self, function: impl Fn(f64) -> f64) -> Self {
        match self.as_point() {
            Some(number) => Self::point(function(number)),
            None if self.high - self.low < 1.0 => {
                Self::point(function(self.low.midpoint(self.high)))
                    .widened(0.0, (self.high - self.low) / 2.0)
            }
            None => Self::around(&[-1.0, 1.0]),
        }
    }
}
