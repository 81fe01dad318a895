//! OpenCL's built-in functions.

use super::arithmetic::{binary, choose, unary};
use super::conversion::Conversion;
use super::float::FloatInterval;
use super::integer::{self, Bits};
use super::math::MathFunction;
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::unsupported::Unsupported;
use super::value::{Content, Value};
use super::warp::CrossLane;

#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    /// Built from other operations, on any type.
    Composite(fn(&[Value]) -> Result<Value, Unsupported>),
    /// An integer function whose result is known only if every bit of every operand is.
    Integer(fn(Scalar, [i128; 3]) -> i128),
    Float(fn(Scalar, [FloatInterval; 3]) -> FloatInterval),
    Math(MathFunction),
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
            "ctz" => (Integer(|ty, [a, ..]| a.trailing_zeros().min(ty.bits()).into()), 1),
            "mad_sat" => (
                Integer(|ty, [a, b, c]| {
                    a.saturating_mul(b).saturating_add(c).clamp(ty.limits().0, ty.limits().1)
                }),
                3,
            ),
            "upsample" => (Composite(upsample), 2),
            "hadd" => (Integer(|_, [a, b, _]| (a + b) >> 1), 2),
            "rhadd" => (Integer(|_, [a, b, _]| (a + b + 1) >> 1), 2),
            "add_sat" => (Integer(|ty, [a, b, _]| (a + b).clamp(ty.limits().0, ty.limits().1)), 2),
            "sub_sat" => (Integer(|ty, [a, b, _]| (a - b).clamp(ty.limits().0, ty.limits().1)), 2),
            "fma" => (Float(|ty, [a, b, c]| a.fma(b, c, ty)), 3),
            "mad" => (Float(|ty, [a, b, c]| a.product(b, ty).sum(c, ty)), 3),
            "fabs" => (Float(|_, [a, ..]| a.magnitude()), 1),
            "nextafter" => (Float(next_after), 2),
            "ilogb" => (
                Composite(|v| Ok(of_exact_float(v[0], |x| x.is_normal().then(|| libm::ilogb(x))))),
                1,
            ),
            "isnan" => (Composite(|v| Ok(test_float(v[0], f64::is_nan))), 1),
            "isinf" => (Composite(|v| Ok(test_float(v[0], f64::is_infinite))), 1),
            "isfinite" => (Composite(|v| Ok(test_float(v[0], f64::is_finite))), 1),
            "signbit" => (Composite(|v| Ok(test_float(v[0], f64::is_sign_negative))), 1),
            _ => {
                let crossing = CrossLane::from_name(name);
                let crossing = crossing.map(|(function, arity)| (Self::CrossLane(function), arity));
                return crossing.or(MathFunction::named(name)
                    .map(|function| (Self::Math(function), function.operands)));
            }
        })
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
            (Self::Math(function), true) => Content::Float(function.allowed(ty, floats)),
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

fn next_after(ty: Scalar, [from, towards, _]: [FloatInterval; 3]) -> FloatInterval {
    let Some((from, towards)) = from.as_point().zip(towards.as_point()) else {
        return FloatInterval::ANY;
    };
    FloatInterval::point(match from {
        _ if from == towards || from.is_nan() || towards.is_nan() => from.midpoint(towards),
        0.0 => ty.decode(1).copysign(towards),
        // The bits of a float grow with its magnitude.
        _ if (towards > from) == (from > 0.0) => ty.decode(ty.encode(from) + 1),
        _ => ty.decode(ty.encode(from) - 1),
    })
}

/// An `int` that is known only if the float is.
fn of_exact_float(value: Value, function: impl Fn(f64) -> Option<i32>) -> Value {
    let known = value
        .exact_number()
        .and_then(function)
        .map(|number| Value::integer(Scalar::Int, number.into()));
    known.unwrap_or(Value::unknown(Scalar::Int)).vector(value.is_vector)
}

/// True is 1 for scalars and all ones for vectors.
fn test_float(value: Value, test: fn(f64) -> bool) -> Value {
    of_exact_float(value, |number| {
        Some(i32::from(test(number)) * if value.is_vector { -1 } else { 1 })
    })
}

fn upsample(arguments: &[Value]) -> Result<Value, Unsupported> {
    let (high, low) = (arguments[0], arguments[1]);
    let is_wider = |ty: &Scalar| {
        !ty.is_float() && (ty.bits(), ty.is_signed()) == (2 * high.ty.bits(), high.ty.is_signed())
    };
    let wide =
        <Scalar as strum::IntoEnumIterator>::iter().find(is_wider).filter(|_| !high.ty.is_float());
    let wide = wide.ok_or("it gives `upsample` something other than integers of up to 32 bits")?;
    let shifted = binary(
        BinaryOperator::ShiftLeft,
        high.convert(wide),
        Value::literal(high.ty.bits().into()),
    )?;
    Ok(binary(BinaryOperator::Or, shifted, low.convert(low.ty.unsigned()).convert(wide))?
        .convert(wide))
}
