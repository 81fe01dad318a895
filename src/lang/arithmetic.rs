//! What C's operators and implicit conversions do to values, by OpenCL's rules.

use super::float::FloatInterval;
use super::integer;
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::unsupported::Unsupported;
use super::value::{Content, Value};
use std::cmp::Ordering;

/// OpenCL allows a division this error in single precision.
const DIVISION_ULPS: f64 = 2.5;

pub fn promoted(value: Value) -> Value {
    let is_narrow = !value.is_vector && !value.ty.is_float() && value.ty.bits() < 32;
    if is_narrow { value.convert(Scalar::Int) } else { value }
}

/// The usual arithmetic conversions. A scalar takes the type of the vector beside it.
pub fn balanced(a: Value, b: Value) -> (Value, Value) {
    let (a, b) = (promoted(a), promoted(b));
    let rank = |value: Value| {
        (value.is_vector, value.ty.is_float(), value.ty.bits(), !value.ty.is_signed())
    };
    let widest = if rank(a) >= rank(b) { a } else { b };
    let adapt = |value: Value| value.convert(widest.ty).vector(widest.is_vector);
    (adapt(a), adapt(b))
}

/// True is 1 for scalars and all ones for vectors.
fn boolean(truth: Option<bool>, like: Value) -> Value {
    let (ty, true_value) = if like.is_vector { (like.ty.signed(), -1) } else { (Scalar::Int, 1) };
    truth
        .map_or(Value::unknown(ty), |truth| Value::integer(ty, true_value * i128::from(truth)))
        .vector(like.is_vector)
}

fn order(a: Value, b: Value) -> Option<Ordering> {
    match (a.content, b.content) {
        (Content::Integer(x), Content::Integer(y)) => Some(x.number(a.ty)?.cmp(&y.number(b.ty)?)),
        (Content::Float(x), Content::Float(y)) if x.high < y.low => Some(Ordering::Less),
        (Content::Float(x), Content::Float(y)) if x.low > y.high => Some(Ordering::Greater),
        _ => a.exact_number()?.partial_cmp(&b.exact_number()?),
    }
}

pub fn is_true(value: Value) -> Option<bool> {
    order(value, Value::from_bits(value.ty, 0)).map(Ordering::is_ne)
}

/// `condition ? then : otherwise` and `select`, which read the sign bit of a vector.
pub fn choose(condition: Value, then: Value, otherwise: Value) -> Value {
    let (then, otherwise) = balanced(then, otherwise);
    let truth = if condition.is_vector {
        condition.exact_bits().map(|bits| bits >> (condition.ty.bits() - 1) == 1)
    } else {
        is_true(condition)
    };
    truth
        .map_or(Value::unknown(then.ty), |truth| if truth { then } else { otherwise })
        .vector(then.is_vector || condition.is_vector)
}

pub fn unary(operator: Unary, operand: Value) -> Result<Value, Unsupported> {
    let operand = promoted(operand);
    match (operator, operand.content) {
        (Unary::Not, _) => Ok(boolean(is_true(operand).map(|truth| !truth), operand)),
        (Unary::Negate, Content::Float(range)) => {
            Ok(Value { content: Content::Float(range.negated()), ..operand })
        }
        (Unary::Negate, _) => {
            binary(BinaryOperator::Subtract, Value::from_bits(operand.ty, 0), operand)
        }
        (Unary::Complement, _) => {
            binary(BinaryOperator::Xor, Value::from_bits(operand.ty, !0), operand)
        }
    }
}

pub fn binary(operator: BinaryOperator, a: Value, b: Value) -> Result<Value, Unsupported> {
    let (a, b) = match operator {
        BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => {
            (promoted(a), b.convert(promoted(a).ty))
        }
        _ => balanced(a, b),
    };
    let compare = |holds: fn(Ordering) -> bool| Ok(boolean(order(a, b).map(holds), a));
    let connect = |holds: fn(bool, bool) -> bool| {
        Ok(boolean(is_true(a).zip(is_true(b)).map(|(a, b)| holds(a, b)), a))
    };
    let content = match (operator, a.content, b.content) {
        (BinaryOperator::Less, ..) => return compare(Ordering::is_lt),
        (BinaryOperator::LessOrEqual, ..) => return compare(Ordering::is_le),
        (BinaryOperator::Greater, ..) => return compare(Ordering::is_gt),
        (BinaryOperator::GreaterOrEqual, ..) => return compare(Ordering::is_ge),
        (BinaryOperator::Equal, ..) => return compare(Ordering::is_eq),
        (BinaryOperator::NotEqual, ..) => return compare(Ordering::is_ne),
        (BinaryOperator::Both, ..) => return connect(|a, b| a && b),
        (BinaryOperator::Either, ..) => return connect(|a, b| a || b),
        (_, Content::Float(x), Content::Float(y)) => {
            Content::Float(on_floats(operator, a.ty, x, y)?)
        }
        (_, Content::Integer(x), Content::Integer(y)) => {
            Content::Integer(integer::arithmetic(operator, a.ty, x, y))
        }
        _ => return Err("it mixes integers and floats".into()),
    };
    Ok(Value { content, ..a })
}

fn on_floats(
    operator: BinaryOperator,
    ty: Scalar,
    a: FloatInterval,
    b: FloatInterval,
) -> Result<FloatInterval, Unsupported> {
    Ok(match operator {
        BinaryOperator::Add => a.sum(b, ty),
        BinaryOperator::Subtract => a.sum(b.negated(), ty),
        BinaryOperator::Multiply => a.product(b, ty),
        BinaryOperator::Divide => a.quotient(b).within_ulps(DIVISION_ULPS, ty),
        _ => return Err("it applies an integer operator to a float".into()),
    })
}
