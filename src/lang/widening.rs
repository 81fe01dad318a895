//! Integer arithmetic for sizes and counts, which must never wrap around.
//!
//! A result keeps the type that C gives it as long as it fits, so that functions such as `clz`
//! mean what they do in a kernel. Otherwise it becomes a `long`, and past that it is an error.

use super::arithmetic;
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::unsupported::Unsupported;
use super::value::Value;

pub fn binary(operator: BinaryOperator, left: Value, right: Value) -> Result<Value, Unsupported> {
    let as_in_c = arithmetic::binary(operator, left, right)?;
    let Some((a, b)) = left.exact_integer().zip(right.exact_integer()) else { return Ok(as_in_c) };
    let shift = u32::try_from(b).ok().filter(|count| *count < 64);
    let exact = match operator {
        BinaryOperator::Add => a.checked_add(b),
        BinaryOperator::Subtract => a.checked_sub(b),
        BinaryOperator::Multiply => a.checked_mul(b),
        BinaryOperator::Divide if b != 0 => a.checked_div(b),
        BinaryOperator::Remainder if b != 0 => a.checked_rem(b),
        BinaryOperator::ShiftLeft => shift.and_then(|count| a.checked_mul(1 << count)),
        BinaryOperator::ShiftRight => shift.map(|count| a >> count),
        _ => return Ok(as_in_c),
    };
    let typed = exact.and_then(|number| {
        let ty = [as_in_c.ty, Scalar::Long].into_iter().find(|ty| ty.holds(number))?;
        Some(Value::integer(ty, number))
    });
    typed.ok_or_else(|| "it overflows 64 bits".into())
}

pub fn unary(operator: Unary, operand: Value) -> Result<Value, Unsupported> {
    match operator {
        Unary::Negate => binary(BinaryOperator::Subtract, Value::literal(0), operand),
        _ => arithmetic::unary(operator, operand),
    }
}

/// A built-in function converts its arguments to the type of the first. This widens the first if
/// another would not survive that.
pub fn widen_arguments(arguments: &mut [Value]) {
    let ty = arguments[0].ty;
    let mut integers = arguments.iter().filter_map(|argument| argument.exact_integer());
    if !ty.is_float() && ty.bits() < 64 && integers.any(|number| !ty.holds(number)) {
        arguments[0] = arguments[0].convert(Scalar::Long);
    }
}
