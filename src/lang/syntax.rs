//! The parsed form of a step.

use super::builtins::Builtin;
use super::operator::{BinaryOperator, Unary};
use super::scalar::Scalar;
use super::value::Value;
use std::ops::Range;

/// The index of a variable. The variables that the caller supplies come first, in the caller's
/// order, and those that the text declares follow.
pub type Slot = usize;

/// The bytes of the text that an operation was written in, with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// Statements in which every name has been resolved to a slot, a buffer or a built-in function.
#[derive(Clone, Debug)]
pub struct SyntaxTree {
    pub(super) body: Vec<Statement>,
    pub(super) slots: usize,
    /// Whether it calls a sub-group function, so that only `run_warp` can run it.
    pub crosses_lanes: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Evaluate(Expression),
    Declare(Slot, Type, Option<Expression>),
    /// `guard(x);`, which changes no value but hides it from the optimiser.
    Guard(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    While(Expression, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Literal(Value),
    Variable(Slot),
    /// The index of a buffer, the index of an element in it, and its lane unless that is the one in hand.
    Element(usize, Box<Expression>, Option<usize>),
    /// An assignment to a buffer's own element, with the index that was written for that, and the lanes that it changes.
    AssignElement(Option<Box<Expression>>, Range<usize>, Box<Expression>),
    Assign(Slot, Box<Expression>),
    Unary(Unary, Box<Expression>, Span),
    Binary(BinaryOperator, Box<[Expression; 2]>, Span),
    /// `condition ? then : otherwise`
    Choose(Box<[Expression; 3]>, Span),
    Convert(Type, Box<Expression>, Span),
    Reinterpret(Scalar, Box<Expression>),
    /// The function, its arguments and its name.
    Call(Builtin, Vec<Expression>, Box<str>, Span),
}

#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub scalar: Scalar,
    /// `T` and `uintN` are vectors when the width is above 1; `uint` never is.
    pub follows_width: bool,
}
