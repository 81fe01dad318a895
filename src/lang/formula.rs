//! An expression for a size, a value or a condition. Its integers grow to 64 bits and never wrap.

use super::eval::Machine;
use super::lexer::code_tokens;
use super::scalar::Scalar;
use super::scan::Tokens;
use super::syntax::{Statement, SyntaxTree};
use super::unsupported::Unsupported;
use super::value::Value;

pub struct Formula(SyntaxTree);

impl Formula {
    /// Refuses what is valid C, but means something else in the Python of other tuners.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, Unsupported> {
        if text.contains("//") {
            return Err("`//` would begin a comment; `/` divides whole numbers".into());
        }
        if Tokens::new(text).assigned_names().next().is_some() {
            return Err("`=` assigns; `==` compares".into());
        }
        let words = Vec::from_iter(code_tokens(text).map(|token| token.text));
        if chains_comparisons(&words) {
            return Err("comparisons do not chain; join them with `&&`".into());
        }
        if words.iter().any(|word| matches!(*word, "and" | "or" | "not")) {
            return Err("it is C, in which those words are `&&`, `||` and `!`".into());
        }
        let tree = SyntaxTree::parse(text, Scalar::Int, names, &[])?;
        match tree.body[..] {
            [Statement::Evaluate(_)] => Ok(Self(tree)),
            _ => Err("it is not one expression".into()),
        }
    }

    /// `values` are those of the names, in order.
    pub fn evaluate(&self, values: &[i64]) -> Result<Value, Unsupported> {
        let value = Machine::widening(values.iter().copied().map(Value::literal).collect())
            .value_of(&self.0)?;
        value
            .central_number()
            .map(|_| value)
            .ok_or_else(|| "it is undefined, as after a division by zero".into())
    }
}

/// As in `1 < x < 8`, which C reads as `(1 < x) < 8`.
fn chains_comparisons(words: &[&str]) -> bool {
    // Whether a comparison is open, at each depth of brackets.
    let mut compares = vec![false];
    words.iter().any(|word| {
        match (*word, compares.last_mut()) {
            ("(", _) => compares.push(false),
            (")", _) => drop(compares.pop()),
            ("<" | "<=" | ">" | ">=", Some(open)) => return std::mem::replace(open, true),
            (
                "&&" | "||" | "&" | "|" | "^" | "?" | ":" | "," | "==" | "!=" | "and" | "or",
                Some(open),
            ) => *open = false,
            _ => {}
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_do_not_wrap_and_pythons_spellings_are_refused() {
        let value = |text: &str| Formula::parse(text, &["W"])?.evaluate(&[1 << 20]);
        assert_eq!(value("W * W * 32").unwrap().exact_integer(), Some(1 << 45));
        assert_eq!(value("(W > 1) + (W < 4)").unwrap().exact_integer(), Some(1));
        for text in ["W // 2", "W = 2", "1 < W < 8", "W > 1 and W < 8", "W / 0", "W; W", ""] {
            assert!(value(text).is_err(), "{text}");
        }
    }
}
