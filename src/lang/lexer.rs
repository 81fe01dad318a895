//! Text to tokens.

use super::{Unsupported, Value};
use crate::lang::Scalar;
use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Number(Value),
    Symbol(&'a str),
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:(?<blank>\s+|//[^\n]*|/\*(?s:.*?)\*/)",
        r"|(?<name>[A-Za-z_][A-Za-z0-9_]*)",
        r"|(?<float>(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)[fFhH]?)",
        r"|(?<integer>(?:0[xX][0-9a-fA-F]+|[0-9]+)[uUlL]*)",
        r"|(?<symbol><<=?|>>=?|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=?|[~?:;,(){}\[\]]))",
    ))
    .expect("the token pattern is valid")
});

pub fn tokenize(mut text: &str) -> Result<Vec<Token<'_>>, Unsupported> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let found = TOKEN.captures(text).ok_or_else(|| format!("it does not read `{first}`"))?;
        let (word, rest) = text.split_at(found[0].len());
        if found.name("name").is_some() {
            tokens.push(Token::Name(word));
        } else if found.name("symbol").is_some() {
            tokens.push(Token::Symbol(word));
        } else if found.name("blank").is_none() {
            let number = if found.name("float").is_some() { float(word) } else { integer(word) };
            tokens.push(Token::Number(number.ok_or_else(|| format!("`{word}` is no number"))?));
        }
        text = rest;
    }
    Ok(tokens)
}

fn float(word: &str) -> Option<Value> {
    let digits = word.trim_end_matches(['f', 'F', 'h', 'H']);
    Some(match &word[digits.len()..] {
        "f" | "F" => Value::float(Scalar::Float, digits.parse::<f32>().ok()?.into()),
        "h" | "H" => Value::float(Scalar::Half, digits.parse().ok()?),
        _ => Value::float(Scalar::Double, digits.parse().ok()?),
    })
}

/// C gives a literal the first type that holds it; a decimal one is never made unsigned.
fn integer(word: &str) -> Option<Value> {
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
