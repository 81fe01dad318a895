//! The operators of the language, with their symbols and precedence.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    /// `&&`
    Both,
    /// `||`
    Either,
}

impl BinaryOperator {
    /// The operator that a symbol stands for, and how tightly it binds.
    pub(super) fn from_symbol(symbol: &str) -> Option<(Self, u8)> {
        Some(match symbol {
            "||" => (Self::Either, 1),
            "&&" => (Self::Both, 2),
            "|" => (Self::Or, 3),
            "^" => (Self::Xor, 4),
            "&" => (Self::And, 5),
            "==" => (Self::Equal, 6),
            "!=" => (Self::NotEqual, 6),
            "<" => (Self::Less, 7),
            "<=" => (Self::LessOrEqual, 7),
            ">" => (Self::Greater, 7),
            ">=" => (Self::GreaterOrEqual, 7),
            "<<" => (Self::ShiftLeft, 8),
            ">>" => (Self::ShiftRight, 8),
            "+" => (Self::Add, 9),
            "-" => (Self::Subtract, 9),
            "*" => (Self::Multiply, 10),
            "/" => (Self::Divide, 10),
            "%" => (Self::Remainder, 10),
            _ => return None,
        })
    }
}
