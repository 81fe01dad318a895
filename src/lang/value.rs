//! One lane of an OpenCL value, with what is certain about it.

use super::float::FloatInterval;
use super::integer::Bits;
use super::scalar::Scalar;

/// One of the answers of `Value::hazard`.
pub const DENORMAL: &str = "denormal numbers";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub ty: Scalar,
    /// Vectors differ from scalars in promotion and in the value of true.
    pub is_vector: bool,
    pub(super) content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Content {
    Integer(Bits),
    Float(FloatInterval),
}

impl Value {
    pub fn integer(ty: Scalar, number: i128) -> Self {
        Self { ty, is_vector: false, content: Content::Integer(Bits::exact(ty, number)) }
    }

    /// A number with the type that C gives it when it is written in decimal, as `-D` values are.
    pub fn literal(number: i64) -> Self {
        let ty = if i32::try_from(number).is_ok() { Scalar::Int } else { Scalar::Long };
        Self::integer(ty, number.into())
    }

    pub fn float(ty: Scalar, number: f64) -> Self {
        Self {
            ty,
            is_vector: false,
            content: Content::Float(FloatInterval::point(ty.round(number))),
        }
    }

    pub fn from_bits(ty: Scalar, bits: u64) -> Self {
        if ty.is_float() {
            Self::float(ty, ty.decode(bits))
        } else {
            Self::integer(ty, bits.into())
        }
    }

    pub fn unknown(ty: Scalar) -> Self {
        let content = if ty.is_float() {
            Content::Float(FloatInterval::ANY)
        } else {
            Content::Integer(Bits::ANY)
        };
        Self { ty, is_vector: false, content }
    }

    pub fn vector(self, is_vector: bool) -> Self {
        Self { is_vector, ..self }
    }

    /// The value's bits, when every conforming device gives the same.
    pub fn exact_bits(self) -> Option<u64> {
        match self.content {
            Content::Integer(bits) => bits.number(self.ty).map(|_| bits.pattern),
            Content::Float(range) => range.as_point().map(|number| self.ty.encode(number)),
        }
    }

    /// The bits of one result that a conforming device may give.
    #[cfg(feature = "fake-device")]
    pub fn possible_bits(self) -> u64 {
        match self.content {
            Content::Integer(bits) => bits.pattern,
            Content::Float(range) => self.ty.encode(range.low.midpoint(range.high)),
        }
    }

    pub fn exact_integer(self) -> Option<i128> {
        match self.content {
            Content::Integer(bits) => bits.number(self.ty),
            Content::Float(_) => None,
        }
    }

    pub fn exact_number(self) -> Option<f64> {
        match self.content {
            Content::Integer(bits) => bits.number(self.ty).map(|number| number as f64),
            Content::Float(range) => range.as_point(),
        }
    }

    /// The middle of what devices may compute, if that is bounded.
    pub fn central_number(self) -> Option<f64> {
        match self.content {
            Content::Float(range) if self.is_bounded() => Some(range.low.midpoint(range.high)),
            _ => self.exact_number().filter(|number| !number.is_nan()),
        }
    }

    /// The bits of the least and the greatest result of any device. `None` if it is not bounded so.
    pub fn bounds(self) -> Option<[u64; 2]> {
        match self.content {
            Content::Float(range) if self.is_bounded() => {
                Some([range.low, range.high].map(|end| self.ty.encode(end)))
            }
            _ => self.exact_bits().map(|bits| [bits; 2]),
        }
    }

    /// A C cast, which is also what `convert_` does by default.
    pub fn convert(self, to: Scalar) -> Self {
        if self.ty == to {
            return self;
        }
        let converted = match (self.content, to.is_float()) {
            (Content::Integer(bits), false) => Some(Content::Integer(bits.convert(self.ty, to))),
            (Content::Integer(bits), true) => bits.number(self.ty).map(|number| {
                let near = if to == Scalar::Float { (number as f32).into() } else { number as f64 };
                Content::Float(FloatInterval::point(to.round(near)))
            }),
            (Content::Float(range), true) => Some(Content::Float(range.rounded(to))),
            (Content::Float(range), false) => {
                let (whole, (least, most)) = (range.low as i128, to.limits());
                let defined = whole == range.high as i128 && (least..=most).contains(&whole);
                defined.then(|| Content::Integer(Bits::exact(to, whole)))
            }
        };
        Self { ty: to, content: converted.unwrap_or(Self::unknown(to).content), ..self }
    }

    /// `as_type`, between types of one size.
    pub fn reinterpret(self, to: Scalar) -> Self {
        if self.ty == to || !(self.ty.is_float() || to.is_float()) {
            return self.convert(to);
        }
        let value = self.exact_bits().map_or(Self::unknown(to), |bits| Self::from_bits(to, bits));
        value.vector(self.is_vector)
    }

    /// Whether a device may have computed `bits`. `tolerance` is relative and applies to floats.
    pub fn admits(self, bits: u64, tolerance: f64) -> bool {
        match self.content {
            Content::Integer(expected) => expected.agrees_with(Bits::exact(self.ty, bits.into())),
            Content::Float(range) => range.widened(tolerance, 0.0).contains(self.ty.decode(bits)),
        }
    }

    /// Whether the two values are so far apart that no output of a device could match both.
    pub fn differs_from(self, other: Self, tolerance: f64) -> bool {
        match (self.content, other.content) {
            (Content::Integer(a), Content::Integer(b)) => !a.agrees_with(b),
            (Content::Float(a), Content::Float(b)) => {
                let (a, b) = (a.widened(tolerance, 0.0), b.widened(tolerance, 0.0));
                a.high < b.low || b.high < a.low
            }
            _ => true,
        }
    }

    /// A float that may be off by this many last places of `magnitude`.
    pub fn off_by_ulps_of(self, magnitude: f64, ulps: f64) -> Self {
        let Content::Float(range) = self.content else { return self };
        let widened = range.widened(0.0, ulps * self.ty.epsilon() * magnitude);
        Self { content: Content::Float(widened), ..self }
    }

    /// Whether anything at all is certain.
    pub fn is_bounded(self) -> bool {
        match self.content {
            Content::Integer(bits) => bits.certain > 0,
            Content::Float(range) => range.low.is_finite() && range.high.is_finite(),
        }
    }

    /// Names the kind of float that this value certainly is, if it is a kind that makes a benchmark
    /// meaningless: infinity, NaN or a denormal number.
    pub fn hazard(self) -> Option<&'static str> {
        let Content::Float(range) = self.content else { return None };
        if range.low.is_nan() || range.low == f64::INFINITY || range.high == f64::NEG_INFINITY {
            Some("infinity or NaN")
        } else if range.as_point().is_some_and(|number| self.ty.is_denormal(number)) {
            Some(DENORMAL)
        } else {
            None
        }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.content {
            Content::Integer(bits) if bits.certain >= self.ty.bits() => {
                write!(formatter, "{:#x}", bits.pattern)
            }
            Content::Integer(bits) => {
                write!(formatter, "the low {} bits of {:#x}", bits.certain, bits.pattern)
            }
            Content::Float(range) => match range.as_point() {
                Some(number) => write!(formatter, "{number:.9}"),
                None => write!(formatter, "{:.9} to {:.9}", range.low, range.high),
            },
        }
    }
}
