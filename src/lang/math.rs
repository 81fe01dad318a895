//! OpenCL C's math functions: their values in double precision, and the errors that the specification allows.

use super::float::FloatInterval;
use super::scalar::Scalar;
use std::f64::consts::PI;

/// The bound for every `half_` function.
pub const HALF_ULPS: f64 = 8192.0;
/// `half_sin`, `half_cos` and `half_tan` are defined only for arguments up to this size.
pub const HALF_TRIGONOMETRY_LIMIT: f64 = 65536.0;

// Roughly how many instructions a call runs on a GPU. They decide only how often a loop is unrolled.
const INSTRUCTION: u32 = 1;
pub const SHORT_ROUTINE: u32 = 8;
pub const ROUTINE: u32 = 24;
const LONG_ROUTINE: u32 = 64;

/// The bounds for `float`, `double` and `half`.
type Bounds = [f64; 3];
const EXACT: Bounds = [0.0; 3];
const CORRECTLY_ROUNDED: Bounds = [0.5; 3];
const UNBOUNDED: Bounds = [f64::INFINITY; 3];

#[derive(Clone, Copy, Debug)]
pub struct MathFunction {
    pub operands: usize,
    pub value: fn([f64; 3]) -> f64,
    shape: Shape,
    ulps: Bounds,
    pub instructions: u32,
    pub precision: Precision,
}

/// What a function does to a range of arguments.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Monotonic,
    /// Sine and cosine.
    Wave,
    Quotient,
    Other,
}

/// What the prefix of a function's name promises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Full,
    Half,
    Native,
}

/// Splits a name such as `native_sin` into its precision and `sin`.
pub fn without_prefix(name: &str) -> (Precision, &str) {
    match (name.strip_prefix("native_"), name.strip_prefix("half_")) {
        (Some(plain), _) => (Precision::Native, plain),
        (_, Some(plain)) => (Precision::Half, plain),
        _ => (Precision::Full, name),
    }
}

/// The name, the count of operands, the value, the shape, the bounds and the size of each function. The bounds are
/// those for the full profile in the OpenCL C specification, in its section "Relative Error as ULPs".
type Entry = (&'static str, usize, fn([f64; 3]) -> f64, Shape, Bounds, u32);

#[rustfmt::skip]
const FUNCTIONS: &[Entry] = {
    use Shape::{Monotonic, Other, Quotient, Wave};
    &[
        ("recip", 1, |[x, ..]| 1.0 / x, Quotient, [2.5, 0.5, 1.0], SHORT_ROUTINE),
        ("divide", 2, |[x, y, _]| x / y, Quotient, [2.5, 0.5, 1.0], SHORT_ROUTINE),
        ("sqrt", 1, |[x, ..]| x.sqrt(), Monotonic, [3.0, 0.5, 1.5], SHORT_ROUTINE),
        ("rsqrt", 1, |[x, ..]| 1.0 / x.sqrt(), Monotonic, [2.0, 2.0, 1.0], SHORT_ROUTINE),
        ("cbrt", 1, |[x, ..]| libm::cbrt(x), Monotonic, [2.0; 3], ROUTINE),
        ("hypot", 2, |[x, y, _]| libm::hypot(x, y), Other, [4.0, 4.0, 2.0], ROUTINE),
        ("exp", 1, |[x, ..]| libm::exp(x), Monotonic, [3.0, 3.0, 2.0], SHORT_ROUTINE),
        ("exp2", 1, |[x, ..]| libm::exp2(x), Monotonic, [3.0, 3.0, 2.0], SHORT_ROUTINE),
        ("exp10", 1, |[x, ..]| libm::pow(10.0, x), Monotonic, [3.0, 3.0, 2.0], SHORT_ROUTINE),
        ("expm1", 1, |[x, ..]| libm::expm1(x), Monotonic, [3.0, 3.0, 2.0], ROUTINE),
        ("log", 1, |[x, ..]| libm::log(x), Monotonic, [3.0, 3.0, 2.0], ROUTINE),
        ("log2", 1, |[x, ..]| libm::log2(x), Monotonic, [3.0, 3.0, 2.0], ROUTINE),
        ("log10", 1, |[x, ..]| libm::log10(x), Monotonic, [3.0, 3.0, 2.0], ROUTINE),
        ("log1p", 1, |[x, ..]| libm::log1p(x), Monotonic, [2.0; 3], ROUTINE),
        ("pow", 2, |[x, y, _]| libm::pow(x, y), Other, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("pown", 2, |[x, n, _]| libm::pow(x, n), Other, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("powr", 2, |[x, y, _]| if x < 0.0 { f64::NAN } else { libm::pow(x, y) }, Other, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("rootn", 2, |[x, n, _]| root(x, n), Other, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("sin", 1, |[x, ..]| libm::sin(x), Wave, [4.0, 4.0, 2.0], ROUTINE),
        ("cos", 1, |[x, ..]| libm::cos(x), Wave, [4.0, 4.0, 2.0], ROUTINE),
        ("tan", 1, |[x, ..]| libm::tan(x), Other, [5.0, 5.0, 2.5], ROUTINE),
        ("sinpi", 1, |[x, ..]| sinpi(x), Other, [4.0, 4.0, 2.0], ROUTINE),
        ("cospi", 1, |[x, ..]| cospi(x), Other, [4.0, 4.0, 2.0], ROUTINE),
        ("tanpi", 1, |[x, ..]| sinpi(x) / cospi(x), Other, [6.0, 6.0, 2.0], LONG_ROUTINE),
        ("asin", 1, |[x, ..]| libm::asin(x), Monotonic, [4.0, 4.0, 2.0], ROUTINE),
        ("acos", 1, |[x, ..]| libm::acos(x), Monotonic, [4.0, 4.0, 2.0], ROUTINE),
        ("atan", 1, |[x, ..]| libm::atan(x), Monotonic, [5.0, 5.0, 2.0], ROUTINE),
        ("atan2", 2, |[y, x, _]| libm::atan2(y, x), Other, [6.0, 6.0, 2.0], LONG_ROUTINE),
        ("asinpi", 1, |[x, ..]| libm::asin(x) / PI, Monotonic, [5.0, 5.0, 2.0], ROUTINE),
        ("acospi", 1, |[x, ..]| libm::acos(x) / PI, Monotonic, [5.0, 5.0, 2.0], ROUTINE),
        ("atanpi", 1, |[x, ..]| libm::atan(x) / PI, Monotonic, [5.0, 5.0, 2.0], ROUTINE),
        ("atan2pi", 2, |[y, x, _]| libm::atan2(y, x) / PI, Other, [6.0, 6.0, 2.0], LONG_ROUTINE),
        ("sinh", 1, |[x, ..]| libm::sinh(x), Monotonic, [4.0, 4.0, 2.0], ROUTINE),
        ("cosh", 1, |[x, ..]| libm::cosh(x), Other, [4.0, 4.0, 2.0], ROUTINE),
        ("tanh", 1, |[x, ..]| libm::tanh(x), Monotonic, [5.0, 5.0, 2.0], ROUTINE),
        ("asinh", 1, |[x, ..]| libm::asinh(x), Monotonic, [4.0, 4.0, 2.0], LONG_ROUTINE),
        ("acosh", 1, |[x, ..]| if x < 1.0 { f64::NAN } else { libm::acosh(x) }, Monotonic, [4.0, 4.0, 2.0], LONG_ROUTINE),
        ("atanh", 1, |[x, ..]| libm::atanh(x), Monotonic, [5.0, 5.0, 2.0], LONG_ROUTINE),
        ("erf", 1, |[x, ..]| libm::erf(x), Monotonic, [16.0, 16.0, 4.0], ROUTINE),
        ("erfc", 1, |[x, ..]| libm::erfc(x), Monotonic, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("tgamma", 1, |[x, ..]| libm::tgamma(x), Other, [16.0, 16.0, 4.0], LONG_ROUTINE),
        ("lgamma", 1, |[x, ..]| libm::lgamma(x), Other, UNBOUNDED, LONG_ROUTINE),
        ("fmod", 2, |[x, y, _]| x % y, Other, EXACT, LONG_ROUTINE),
        ("remainder", 2, |[x, y, _]| libm::remainder(x, y), Other, EXACT, LONG_ROUTINE),
        ("logb", 1, |[x, ..]| if x == 0.0 { f64::NEG_INFINITY } else { libm::ilogb(x).into() }, Other, EXACT, SHORT_ROUTINE),
        ("ldexp", 2, |[x, n, _]| libm::ldexp(x, n as i32), Other, CORRECTLY_ROUNDED, SHORT_ROUTINE),
        ("fma", 3, |[x, y, z]| x.mul_add(y, z), Other, CORRECTLY_ROUNDED, INSTRUCTION),
        ("mad", 3, |[x, y, z]| x.mul_add(y, z), Other, UNBOUNDED, INSTRUCTION),
        ("fdim", 2, |[x, y, _]| libm::fdim(x, y), Monotonic, CORRECTLY_ROUNDED, INSTRUCTION),
        ("floor", 1, |[x, ..]| x.floor(), Monotonic, EXACT, INSTRUCTION),
        ("ceil", 1, |[x, ..]| x.ceil(), Monotonic, EXACT, INSTRUCTION),
        ("trunc", 1, |[x, ..]| x.trunc(), Monotonic, EXACT, INSTRUCTION),
        ("rint", 1, |[x, ..]| x.round_ties_even(), Monotonic, EXACT, INSTRUCTION),
        ("round", 1, |[x, ..]| x.round(), Monotonic, EXACT, INSTRUCTION),
        ("fabs", 1, |[x, ..]| x.abs(), Other, EXACT, INSTRUCTION),
        ("copysign", 2, |[x, y, _]| x.copysign(y), Other, EXACT, INSTRUCTION),
        ("sign", 1, |[x, ..]| if x == 0.0 { x } else { x.signum() }, Monotonic, EXACT, INSTRUCTION),
        ("fmin", 2, |[x, y, _]| x.min(y), Monotonic, EXACT, INSTRUCTION),
        ("fmax", 2, |[x, y, _]| x.max(y), Monotonic, EXACT, INSTRUCTION),
        ("min", 2, |[x, y, _]| x.min(y), Monotonic, EXACT, INSTRUCTION),
        ("max", 2, |[x, y, _]| x.max(y), Monotonic, EXACT, INSTRUCTION),
        ("minmag", 2, |[x, y, _]| if (x.abs(), x) < (y.abs(), y) { x } else { y }, Other, EXACT, INSTRUCTION),
        ("maxmag", 2, |[x, y, _]| if (x.abs(), x) > (y.abs(), y) { x } else { y }, Other, EXACT, INSTRUCTION),
        ("clamp", 3, |[x, low, high]| x.max(low).min(high), Other, EXACT, INSTRUCTION),
        ("step", 2, |[edge, x, _]| f64::from(x >= edge), Monotonic, EXACT, INSTRUCTION),
        ("degrees", 1, |[x, ..]| x.to_degrees(), Monotonic, [2.0; 3], INSTRUCTION),
        ("radians", 1, |[x, ..]| x.to_radians(), Monotonic, [2.0; 3], INSTRUCTION),
        ("mix", 3, |[x, y, share]| x + (y - x) * share, Other, UNBOUNDED, INSTRUCTION),
        ("smoothstep", 3, |[low, high, x]| smoothstep((x - low) / (high - low)), Other, UNBOUNDED, SHORT_ROUTINE),
    ]
};

/// The functions that also have a `half_` and a `native_` spelling. The first two have no other.
const WITH_FAST_SPELLINGS: [&str; 14] = [
    "recip", "divide", "sqrt", "rsqrt", "exp", "exp2", "exp10", "log", "log2", "log10", "powr",
    "sin", "cos", "tan",
];

/// The argument is reduced before it meets π, so that the result stays precise near the zeros.
fn sinpi(x: f64) -> f64 {
    let nearest = x.round();
    libm::sin(PI * (x - nearest)) * if nearest % 2.0 == 0.0 { 1.0 } else { -1.0 }
}

fn cospi(x: f64) -> f64 {
    sinpi(0.5 - libm::remainder(x, 2.0).abs())
}

fn root(x: f64, n: f64) -> f64 {
    let is_defined = n != 0.0 && (x >= 0.0 || n % 2.0 != 0.0);
    if is_defined { libm::pow(x.abs(), 1.0 / n).copysign(x) } else { f64::NAN }
}

fn smoothstep(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

impl MathFunction {
    /// Every name that OpenCL C has for one of them.
    pub fn names() -> impl Iterator<Item = String> {
        let spellings =
            |entry: &Entry| ["", "half_", "native_"].map(|prefix| format!("{prefix}{}", entry.0));
        FUNCTIONS.iter().flat_map(spellings).filter(|name| Self::named(name).is_some())
    }

    pub fn named(name: &str) -> Option<Self> {
        let (precision, plain) = without_prefix(name);
        let exists = match precision {
            Precision::Full => !WITH_FAST_SPELLINGS[..2].contains(&plain),
            _ => WITH_FAST_SPELLINGS.contains(&plain),
        };
        Self::plain(plain).filter(|_| exists).map(|function| Self { precision, ..function })
    }

    /// Also takes `divide` and `recip`, which stand for the operator `/`.
    pub fn plain(name: &str) -> Option<Self> {
        let &(_, operands, value, shape, ulps, instructions) =
            FUNCTIONS.iter().find(|entry| entry.0 == name)?;
        Some(Self { operands, value, shape, ulps, instructions, precision: Precision::Full })
    }

    /// The error that the specification allows, if it sets one.
    pub fn bound_ulps(self, ty: Scalar) -> Option<f64> {
        let ulps = match (self.precision, ty) {
            (Precision::Native, _) => return None,
            (Precision::Half, _) => HALF_ULPS,
            (_, Scalar::Double) => self.ulps[1],
            (_, Scalar::Half) => self.ulps[2],
            _ => self.ulps[0],
        };
        ulps.is_finite().then_some(ulps)
    }

    /// The results that a device may give for these arguments.
    pub(super) fn allowed(self, ty: Scalar, arguments: [FloatInterval; 3]) -> FloatInterval {
        // Where OpenCL leaves the error open, that of the `half_` functions is taken, as both a relative and an absolute one.
        const LOOSE_ERROR: f64 = HALF_ULPS * f32::EPSILON as f64;
        let exact = self.over(arguments);
        match self.bound_ulps(ty).filter(|_| self.precision == Precision::Full) {
            Some(0.0) => exact,
            Some(ulps) => exact.within_ulps(ulps.max(self.ulps[0]), ty),
            None => exact.widened(LOOSE_ERROR, LOOSE_ERROR).rounded(ty),
        }
    }

    fn over(self, arguments: [FloatInterval; 3]) -> FloatInterval {
        let [first, second, _] = arguments;
        let are_points = arguments[..self.operands].iter().all(|range| range.as_point().is_some());
        match (self.shape, self.operands) {
            _ if are_points => FloatInterval::point((self.value)(arguments.map(|range| range.low))),
            (Shape::Monotonic, _) => first.at_corners(second, |x, y| (self.value)([x, y, 0.0])),
            (Shape::Wave, _) => first.wave(|x| (self.value)([x; 3])),
            (Shape::Quotient, 1) => FloatInterval::point(1.0).quotient(first),
            (Shape::Quotient, _) => first.quotient(second),
            (Shape::Other, _) => FloatInterval::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_that_the_host_composes_are_right_at_their_hard_cases() {
        let value =
            |name: &str, x: f64, y: f64| (MathFunction::named(name).unwrap().value)([x, y, 0.0]);
        assert_eq!([value("sinpi", 1e9, 0.0), value("cospi", -7.5, 0.0)], [0.0, 0.0]);
        assert_eq!(
            [value("sinpi", -2.5, 0.0), value("cospi", 3.0, 0.0), value("cospi", 1e30, 0.0)],
            [-1.0, -1.0, 1.0]
        );
        assert_eq!(
            [value("rootn", -8.0, 3.0), value("maxmag", -3.0, 2.0), value("minmag", 2.0, -2.0)],
            [-2.0, -3.0, -2.0]
        );
        assert!(value("acosh", -32767.998, 0.0).is_nan());
        assert!(value("rootn", -4.0, 2.0).is_nan() && value("native_powr", -2.0, 2.0).is_nan());
        assert!(
            MathFunction::named("recip").is_none() && MathFunction::named("native_tanh").is_none()
        );
        assert_eq!(MathFunction::names().filter(|name| name.starts_with("half_")).count(), 14);
    }
}
