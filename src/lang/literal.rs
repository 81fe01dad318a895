//! The value and the type of a number as it is written in C.

use super::scalar::Scalar;
use super::value::Value;

pub fn float(word: &str) -> Option<Value> {
    let digits = word.trim_end_matches(['f', 'F', 'h', 'H']);
    Some(match &word[digits.len()..] {
        "f" | "F" => Value::float(Scalar::Float, digits.parse::<f32>().ok()?.into()),
        "h" | "H" => Value::float(Scalar::Half, digits.parse().ok()?),
        _ => Value::float(Scalar::Double, digits.parse().ok()?),
    })
}

/// C gives a literal the first type that can hold it. A decimal literal is unsigned only if it has
/// the suffix `u`.
pub fn integer(word: &str) -> Option<Value> {
    let word = word.to_lowercase();
    let digits = word.trim_end_matches(['u', 'l']);
    let (radix, digits) = match digits.strip_prefix("0x") {
        Some(hexadecimal) => (16, hexadecimal),
        None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let number = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let (unsigned, long) = (word.contains('u'), word.contains('l'));
    [Scalar::Int, Scalar::Uint, Scalar::Long, Scalar::Ulong]
        .into_iter()
        .filter(|ty| if ty.is_signed() { !unsigned } else { unsigned || radix != 10 })
        .find(|ty| (!long || ty.bits() == 64) && number <= ty.limits().1)
        .map(|ty| Value::integer(ty, number))
}
