//! The exact value of an expression of floats, against which its error is measured.
//!
//! Doubles are precise enough to stand for the exact value of a `float` or a `half`. A `double` takes wider numbers.

use super::lexer::{TokenKind, tokenize};
use super::math::{MathFunction, without_prefix};
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::syntax::{Expression, Statement, SyntaxTree};
use astro_float::{BigFloat, Consts, RoundingMode, Sign};
use std::cell::RefCell;
use std::cmp::Ordering;

const WIDE_BITS: usize = 128;
const ROUNDING: RoundingMode = RoundingMode::ToEven;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory for a few constants"));
}

/// An exact value, as the nearest double and what is left over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exact {
    pub nearest: f64,
    pub rest: f64,
}

impl Exact {
    /// The error of a result, absolutely and in ulps. `None` where the exact value is no finite number of the type.
    /// `cl/accuracy.cl` follows the same rules.
    pub fn error_of(self, found: f64, ty: Scalar) -> Option<[f64; 2]> {
        if !ty.round(self.nearest).is_finite() {
            return None;
        }
        // A device may flush a denormal result to zero.
        if found == 0.0 && ty.is_denormal(self.nearest) {
            return Some([0.0; 2]);
        }
        let binade = |value: f64| libm::ldexp(1.0, libm::ilogb(value.abs().max(ty.least_normal())));
        // An overflow is the next value after the greatest.
        let found =
            if found.is_infinite() { (2.0 * binade(ty.greatest())).copysign(found) } else { found };
        let absolute = ((found - self.nearest) - self.rest).abs();
        let ulps = absolute / (binade(self.nearest) * ty.epsilon());
        // `min` also turns NaN into the limit.
        Some([absolute.min(ty.greatest()), ulps.min(f32::MAX.into())])
    }
}

/// The numbers in which an expression is worked out.
trait Real: Clone + PartialOrd {
    fn of(number: f64) -> Self;
    /// `name` is an operator, or a function's plain name.
    fn apply(name: &str, operands: &[Self]) -> Option<Self>;
}

impl Real for f64 {
    fn of(number: f64) -> Self {
        number
    }

    fn apply(name: &str, operands: &[Self]) -> Option<Self> {
        let [x, y, z] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(0.0));
        Some(match name {
            "+" => x + y,
            "-" => x - y,
            "*" => x * y,
            _ => (MathFunction::plain(name)?.value)([x, y, z]),
        })
    }
}

impl Real for BigFloat {
    fn of(number: f64) -> Self {
        Self::from_f64(number, WIDE_BITS)
    }

    fn apply(name: &str, operands: &[Self]) -> Option<Self> {
        let (bits, mode, number) = (WIDE_BITS, ROUNDING, Self::of);
        CONSTANTS.with_borrow_mut(|constants| {
            Some(match (name, operands) {
                ("+", [x, y]) => x.add(y, bits, mode),
                ("-", [x, y]) => x.sub(y, bits, mode),
                ("*", [x, y]) => x.mul(y, bits, mode),
                ("divide", [x, y]) => x.div(y, bits, mode),
                ("fma" | "mad", [x, y, z]) => x.mul(y, bits, mode).add(z, bits, mode),
                ("fabs", [x]) => x.abs(),
                ("fmin" | "min", [x, y]) => x.min(y),
                ("fmax" | "max", [x, y]) => x.max(y),
                ("trunc", [x]) => x.int(),
                ("floor", [x]) => x.floor(),
                ("ceil", [x]) => x.ceil(),
                ("sqrt", [x]) => x.sqrt(bits, mode),
                ("rsqrt", [x]) => x.sqrt(bits, mode).reciprocal(bits, mode),
                ("cbrt", [x]) => x.cbrt(bits, mode),
                ("hypot", [x, y]) => {
                    x.mul(x, bits, mode).add(&y.mul(y, bits, mode), bits, mode).sqrt(bits, mode)
                }
                ("exp", [x]) => x.exp(bits, mode, constants),
                ("exp2", [x]) => power(&number(2.0), x, constants),
                ("exp10", [x]) => power(&number(10.0), x, constants),
                ("pow" | "powr", [x, y]) => power(x, y, constants),
                ("log", [x]) => x.ln(bits, mode, constants),
                ("log2", [x]) => {
                    x.ln(bits, mode, constants).div(&constants.ln_2(bits, mode), bits, mode)
                }
                ("log10", [x]) => {
                    x.ln(bits, mode, constants).div(&constants.ln_10(bits, mode), bits, mode)
                }
                ("sin", [x]) => x.sin(bits, mode, constants),
                ("cos", [x]) => x.cos(bits, mode, constants),
                ("tan", [x]) => x.tan(bits, mode, constants),
                ("asin", [x]) => x.asin(bits, mode, constants),
                ("acos", [x]) => x.acos(bits, mode, constants),
                ("atan", [x]) => x.atan(bits, mode, constants),
                ("sinh", [x]) => x.sinh(bits, mode, constants),
                ("cosh", [x]) => x.cosh(bits, mode, constants),
                ("tanh", [x]) => x.tanh(bits, mode, constants),
                ("asinh", [x]) => x.asinh(bits, mode, constants),
                ("acosh", [x]) => x.acosh(bits, mode, constants),
                ("atanh", [x]) => x.atanh(bits, mode, constants),
                _ => return None,
            })
        })
    }
}

/// The library's own `pow` rounds correctly, and so searches for ever where the result is exact.
fn power(base: &BigFloat, exponent: &BigFloat, constants: &mut Consts) -> BigFloat {
    base.ln(WIDE_BITS, ROUNDING, constants)
        .mul(exponent, WIDE_BITS, ROUNDING)
        .exp(WIDE_BITS, ROUNDING, constants)
}

fn to_double(wide: &BigFloat) -> f64 {
    let Some(([.., leading], _, sign, exponent, _)) = wide.as_raw_parts() else { return f64::NAN };
    let size =
        libm::ldexp(*leading as f64, exponent.saturating_sub(astro_float::WORD_BIT_SIZE as i32));
    if sign == Sign::Neg { -size } else { size }
}

impl SyntaxTree {
    /// For a tree that is one expression, whose variables have these values and the type `ty`. It is `None` if the
    /// expression is no formula of real numbers, as when it reads a float's bits, or if the host has no precise enough
    /// version of one of its functions.
    pub fn exact(&self, variables: &[f64], ty: Scalar) -> Option<Exact> {
        let [Statement::Evaluate(expression)] = &self.body[..] else { return None };
        let nearest: f64 = evaluate(expression, variables)?;
        if ty != Scalar::Double || !nearest.is_finite() {
            return Some(Exact { nearest, rest: 0.0 });
        }
        let wide: BigFloat = evaluate(expression, variables)?;
        let nearest = to_double(&wide);
        // What is left over of so small a value is no normal double, and so too coarse to count ulps by.
        if nearest != 0.0 && nearest.abs() * f64::EPSILON * f64::EPSILON < f64::MIN_POSITIVE {
            return None;
        }
        Some(Exact {
            nearest,
            rest: to_double(&wide.sub(&BigFloat::of(nearest), WIDE_BITS, ROUNDING)),
        })
    }

    /// The plain name and the function of a tree that only applies one to variables, as `sin(x)` and `1.0f / x` do.
    pub fn sole_function(&self) -> Option<(&str, MathFunction)> {
        let is_given = |operand: &Expression| match operand {
            Expression::Convert(_, inner, _) => matches!(**inner, Expression::Variable(_)),
            other => matches!(other, Expression::Variable(_) | Expression::Literal(_)),
        };
        match &self.body[..] {
            [Statement::Evaluate(Expression::Call(_, operands, name, _))]
                if operands.iter().all(is_given) =>
            {
                Some((without_prefix(name).1, MathFunction::named(name)?))
            }
            [Statement::Evaluate(Expression::Binary(operator, operands, _))]
                if operands.iter().all(is_given) =>
            {
                // The other operators are correctly rounded, as `fma` is.
                let name = if operator_name(*operator)? == "divide" { "divide" } else { "fma" };
                Some((name, MathFunction::plain(name)?))
            }
            _ => None,
        }
    }
}

fn operator_name(operator: BinaryOperator) -> Option<&'static str> {
    Some(match operator {
        BinaryOperator::Add => "+",
        BinaryOperator::Subtract => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "divide",
        _ => return None,
    })
}

fn is_integer(expression: &Expression) -> bool {
    match expression {
        Expression::Literal(value) => !value.ty.is_float(),
        Expression::Convert(ty, ..) => !ty.scalar.is_float(),
        Expression::Unary(_, operand, _) => is_integer(operand),
        Expression::Binary(_, operands, _) => operands.iter().all(is_integer),
        _ => false,
    }
}

fn evaluate<R: Real>(expression: &Expression, variables: &[f64]) -> Option<R> {
    let all = |operands: &[Expression]| -> Option<Vec<R>> {
        operands.iter().map(|operand| evaluate(operand, variables)).collect()
    };
    match expression {
        Expression::Literal(value) => value.exact_number().map(R::of),
        Expression::Variable(slot) => Some(R::of(variables[*slot])),
        Expression::Unary(Unary::Negate, operand, _) => {
            R::apply("-", &[R::of(0.0), evaluate(operand, variables)?])
        }
        Expression::Convert(ty, operand, _) if !ty.scalar.is_float() => {
            R::apply("trunc", &[evaluate(operand, variables)?])
        }
        Expression::Call(_, operands, name, _) => R::apply(without_prefix(name).1, &all(operands)?),
        Expression::Choose(operands, _) => {
            let is_true = evaluate::<R>(&operands[0], variables)? != R::of(0.0);
            evaluate(&operands[if is_true { 1 } else { 2 }], variables)
        }
        Expression::Binary(operator, operands, _) => {
            let operands = all(&**operands)?;
            let holds: fn(Ordering) -> bool = match operator {
                BinaryOperator::Less => Ordering::is_lt,
                BinaryOperator::LessOrEqual => Ordering::is_le,
                BinaryOperator::Greater => Ordering::is_gt,
                BinaryOperator::GreaterOrEqual => Ordering::is_ge,
                BinaryOperator::Equal => Ordering::is_eq,
                BinaryOperator::NotEqual => Ordering::is_ne,
                _ => {
                    let value = R::apply(operator_name(*operator)?, &operands)?;
                    return if is_integer(expression) {
                        R::apply("trunc", &[value])
                    } else {
                        Some(value)
                    };
                }
            };
            Some(R::of(operands[0].partial_cmp(&operands[1]).is_some_and(holds).into()))
        }
        _ => None,
    }
}

/// The same formula in OpenCL C for doubles: with plain functions, and with its constants converted.
pub fn in_doubles(text: &str) -> String {
    let converted = tokenize(text).map(|token| match token.kind {
        TokenKind::Float => format!("((double){})", token.text),
        TokenKind::Name => without_prefix(token.text).1.to_owned(),
        _ => token.text.to_owned(),
    });
    converted.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(text: &str, x: f64, ty: Scalar) -> Option<Exact> {
        SyntaxTree::parse(text, ty, &["x"], &[]).unwrap().exact(&[x], ty)
    }

    #[test]
    fn errors_are_counted_in_the_last_places_of_the_exact_value() {
        let ulps = |text: &str, x: f64, found: f64, ty: Scalar| {
            exact(text, x, ty)?.error_of(found, ty).map(|[_, ulps]| ulps)
        };
        let third = ulps("native_recip(x)", 3.0, f64::from(1.0_f32 / 3.0), Scalar::Float).unwrap();
        assert!((third - 1.0 / 3.0).abs() < 1e-6, "{third}");
        let third = ulps("1 / x", 3.0, 1.0 / 3.0, Scalar::Double).unwrap();
        assert!((third - 1.0 / 3.0).abs() < 1e-6, "{third}");
        // The double nearest to π falls short of it by this much.
        let sine = exact("sin(x)", std::f64::consts::PI, Scalar::Double).unwrap();
        assert_eq!(sine.nearest, 1.2246467991473532e-16);
        assert!(ulps("pow(x, 0.5)", 4.0, 2.0, Scalar::Double).unwrap() < 1e-9);
        assert_eq!(ulps("x * (1 / 2)", 3.0, 0.0, Scalar::Float), Some(0.0));
        assert_eq!(ulps("x * x", 1e-20, 0.0, Scalar::Float), Some(0.0));
        assert_eq!(ulps("sqrt(x)", 4.0, f64::NAN, Scalar::Float), Some(f32::MAX.into()));
        assert_eq!(
            [ulps("log(x)", -1.0, 0.0, Scalar::Float), ulps("exp(x)", 89.0, 0.0, Scalar::Float)],
            [None; 2]
        );
        assert_eq!(
            [exact("as_int(x)", 1.0, Scalar::Float), exact("erf(x)", 1.0, Scalar::Double)],
            [None; 2]
        );
    }
}
