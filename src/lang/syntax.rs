//! The parsed form of a step.

use super::Value;
use super::builtins::Builtin;
use crate::lang::Scalar;

/// A variable's place: the caller's names first, in their order, then the declared ones.
pub type Slot = usize;

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) body: Vec<Statement>,
    pub(super) slots: usize,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Evaluate(Expression),
    Declare(Slot, Type, Option<Expression>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Value),
    Variable(Slot),
    Element(usize, Box<Expression>),
    Assign(Slot, Box<Expression>),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    Choose(Box<[Expression; 3]>),
    Convert(Type, Box<Expression>),
    Reinterpret(Scalar, Box<Expression>),
    Call(Builtin, Vec<Expression>),
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub scalar: Scalar,
    /// `T` and `uintN` are vectors when the width is above 1; `uint` never is.
    pub follows_width: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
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
    Both,
    Either,
}

impl Binary {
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
