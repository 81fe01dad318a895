//! OpenCL's built-in functions.

use super::arithmetic::{binary, choose, unary};
use super::conversion::Conversion;
use super::float::FloatInterval;
use super::integer::{self, Bits};
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::unsupported::Unsupported;
use super::value::{Content, Value};
use super::warp::CrossLane;

/// OpenCL leaves the error of `native_` functions open. This is the bound that it sets for the
/// `half_` ones, 8192 ulps, taken as both a relative and an absolute error.
const NATIVE_ERROR: f64 = 1.0 / 1024.0;

#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    /// Built from other operations, on any type.
    Composite(fn(&[Value]) -> Result<Value, Unsupported>),
    /// An integer function whose result is known only if every bit of every operand is.
    Integer(fn(Scalar, [i128; 3]) -> i128),
    Float(fn(Scalar, [FloatInterval; 3]) -> FloatInterval),
    /// The exact function, and the error in ulps that OpenCL allows. A `native_` or `half_`
    /// function has `None`, and is allowed `NATIVE_ERROR`.
    Approximate(fn([FloatInterval; 3]) -> FloatInterval, Option<f64>),
    Select,
    Convert(Scalar, Conversion),
    /// Only a machine that is a lane of a warp can call it.
    CrossLane(CrossLane),
}

impl Builtin {
    /// The function and its number of arguments.
    pub fn from_name(name: &str) -> Option<(Self, usize)> {
        use Builtin::{Composite, Float, Integer};
        Some(match name {
            "select" => (Self::Select, 3),
            "min" | "fmin" => (Composite(|v| extreme(v[0], v[1], BinaryOperator::Less)), 2),
            "max" | "fmax" => (Composite(|v| extreme(v[0], v[1], BinaryOperator::Greater)), 2),
            "clamp" => (Composite(clamp), 3),
            "bitselect" => (Composite(bitselect), 3),
            "mul24" => (Composite(mul24), 2),
            "mad24" => (Composite(|v| binary(BinaryOperator::Add, mul24(v)?, v[2])), 3),
            "abs" => (Composite(|v| abs_diff(v[0], Value::from_bits(v[0].ty, 0))), 1),
            "abs_diff" => (Composite(|v| abs_diff(v[0], v[1])), 2),
            "mul_hi" => (Integer(|ty, [a, b, _]| integer::mul_hi(ty, a, b)), 2),
            "mad_hi" => (Integer(|ty, [a, b, c]| integer::mul_hi(ty, a, b) + c), 3),
            "rotate" => (Integer(|ty, [a, b, _]| integer::rotate(ty, a, b)), 2),
            "popcount" => {
                (Integer(|ty, [a, ..]| Bits::exact(ty, a).pattern.count_ones().into()), 1)
            }
            "clz" => (Integer(|ty, [a, ..]| leading_zeros(ty, a).into()), 1),
            "bit_reverse" => (Integer(|ty, [a, ..]| reversed(ty, a).into()), 1),
            "hadd" => (Integer(|_, [a, b, _]| (a + b) >> 1), 2),
            "rhadd" => (Integer(|_, [a, b, _]| (a + b + 1) >> 1), 2),
            "add_sat" => (Integer(|ty, [a, b, _]| (a + b).clamp(ty.limits().0, ty.limits().1)), 2),
            "sub_sat" => (Integer(|ty, [a, b, _]| (a - b).clamp(ty.limits().0, ty.limits().1)), 2),
            "fma" => (Float(|ty, [a, b, c]| a.fma(b, c, ty)), 3),
            "mad" => (Float(|ty, [a, b, c]| a.product(b, ty).sum(c, ty)), 3),
            "fabs" => (Float(|_, [a, ..]| a.magnitude()), 1),
            "floor" => (Float(|_, [a, ..]| a.monotonic(f64::floor)), 1),
            "ceil" => (Float(|_, [a, ..]| a.monotonic(f64::ceil)), 1),
            "trunc" => (Float(|_, [a, ..]| a.monotonic(f64::trunc)), 1),
            "rint" => (Float(|_, [a, ..]| a.monotonic(f64::round_ties_even)), 1),
            _ => {
                let crossing = CrossLane::from_name(name);
                let crossing = crossing.map(|(function, arity)| (Self::CrossLane(function), arity));
                return crossing.or(Self::approximate(name));
            }
        })
    }

    /// The ulps are those of the OpenCL C 1.2 specification, section 7.4.
    fn approximate(name: &str) -> Option<(Self, usize)> {
        let native = name.strip_prefix("native_").or(name.strip_prefix("half_"));
        let (function, ulps): (fn([FloatInterval; 3]) -> FloatInterval, f64) =
            match native.unwrap_or(name) {
                "recip" => (|[a, ..]| FloatInterval::point(1.0).quotient(a), 2.5),
                "divide" => (|[a, b, _]| a.quotient(b), 2.5),
                "sqrt" => (|[a, ..]| a.monotonic(f64::sqrt), 3.0),
                "rsqrt" => (|[a, ..]| a.monotonic(|number| number.sqrt().recip()), 2.0),
                "exp" => (|[a, ..]| a.monotonic(f64::exp), 3.0),
                "exp2" => (|[a, ..]| a.monotonic(f64::exp2), 3.0),
                "log" => (|[a, ..]| a.monotonic(f64::ln), 3.0),
                "log2" => (|[a, ..]| a.monotonic(f64::log2), 3.0),
                "log10" => (|[a, ..]| a.monotonic(f64::log10), 3.0),
                "tanh" => (|[a, ..]| a.monotonic(f64::tanh), 5.0),
                "sin" => (|[a, ..]| a.wave(f64::sin), 4.0),
                "cos" => (|[a, ..]| a.wave(f64::cos), 4.0),
                _ => return None,
            };
        let arity = if name.ends_with("divide") { 2 } else { 1 };
        Some((Self::Approximate(function, native.is_none().then_some(ulps)), arity))
    }

    pub fn call(self, arguments: &mut [Value]) -> Result<Value, Unsupported> {
        if let (Self::Select, &mut [otherwise, then, condition]) = (self, &mut *arguments) {
            return Ok(choose(condition, then, otherwise).convert(then.ty));
        }
        if let Self::Convert(to, conversion) = self {
            return Ok(conversion.apply(arguments[0], to));
        }
        // An overload is chosen by the vector among the arguments, or else by the first.
        let like = *arguments.iter().find(|value| value.is_vector).unwrap_or(&arguments[0]);
        let ty = like.ty;
        let (mut integers, mut floats) = ([Some(0); 3], [FloatInterval::ANY; 3]);
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = argument.convert(ty).vector(like.is_vector);
            match argument.content {
                Content::Integer(bits) => integers[index] = bits.number(ty),
                Content::Float(range) => floats[index] = range,
            }
        }
        let content = match (self, ty.is_float()) {
            (Self::Composite(function), _) => return function(arguments),
            (Self::Integer(function), false) => Content::Integer(match integers {
                [Some(a), Some(b), Some(c)] => Bits::exact(ty, function(ty, [a, b, c])),
                _ => Bits::ANY,
            }),
            (Self::Float(function), true) => Content::Float(function(ty, floats)),
            (Self::Approximate(function, ulps), true) => Content::Float(match ulps {
                Some(ulps) => function(floats).within_ulps(ulps, ty),
                None => function(floats).widened(NATIVE_ERROR, NATIVE_ERROR).rounded(ty),
            }),
            _ => return Err(format!("it calls a function that does not take a {}", ty.name())),
        };
        Ok(Value { content, ..like })
    }
}

fn reversed(ty: Scalar, number: i128) -> u64 {
    Bits::exact(ty, number).pattern.reverse_bits() >> (64 - ty.bits())
}

fn leading_zeros(ty: Scalar, number: i128) -> u32 {
    Bits::exact(ty, number).pattern.leading_zeros() - (64 - ty.bits())
}

/// The lesser or the greater of two values.
fn extreme(a: Value, b: Value, wins: BinaryOperator) -> Result<Value, Unsupported> {
    if let (Content::Float(x), Content::Float(y)) = (a.content, b.content) {
        let pick = if wins == BinaryOperator::Less { f64::min } else { f64::max };
        return Ok(Value { content: Content::Float(x.at_corners(y, pick)), ..a });
    }
    Ok(choose(binary(wins, a, b)?, a, b).convert(a.ty))
}

fn clamp(arguments: &[Value]) -> Result<Value, Unsupported> {
    extreme(
        extreme(arguments[0], arguments[1], BinaryOperator::Greater)?,
        arguments[2],
        BinaryOperator::Less,
    )
}

fn abs_diff(a: Value, b: Value) -> Result<Value, Unsupported> {
    let (most, least) =
        (extreme(a, b, BinaryOperator::Greater)?, extreme(a, b, BinaryOperator::Less)?);
    Ok(binary(BinaryOperator::Subtract, most, least)?.convert(a.ty.unsigned()))
}

fn bitselect(arguments: &[Value]) -> Result<Value, Unsupported> {
    let (a, b, mask) = (arguments[0], arguments[1], arguments[2]);
    let from_a = binary(BinaryOperator::And, a, unary(Unary::Complement, mask)?)?;
    Ok(binary(BinaryOperator::Or, from_a, binary(BinaryOperator::And, b, mask)?)?.convert(a.ty))
}

fn mul24(arguments: &[Value]) -> Result<Value, Unsupported> {
    let like = arguments[0];
    match (like.content, arguments[1].content) {
        (Content::Integer(a), Content::Integer(b)) if like.ty.bits() == 32 => {
            Ok(Value { content: Content::Integer(integer::mul24(like.ty, a, b)), ..like })
        }
        _ => Err("it gives `mul24` something other than 32-bit integers".into()),
    }
}
