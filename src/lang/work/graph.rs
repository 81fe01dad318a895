//! Value numbering: a graph of operations in which values that are known to be equal are one node.

use crate::lang::operator::BinaryOperator::{self, *};
use crate::lang::scalar::Scalar;
use std::collections::{BTreeMap, HashMap};

/// A longer normal form is given up, so that each operation takes a bounded time.
const MAX_TERMS: usize = 12;
/// How far a narrowing conversion is pushed into the operations before it.
const MAX_NARROWING_DEPTH: u32 = 32;
/// Two shifts and an or.
pub const ROTATE_COST: u64 = 3;

/// The index of a node. A node's operands come before it.
pub type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation<'a> {
    /// A value from before the loop's trip.
    Input,
    Constant(u64),
    Binary(BinaryOperator),
    Min,
    Max,
    Rotate,
    /// Of a float. An integer is subtracted from zero.
    Negate,
    ConvertFrom(Scalar),
    /// A function or an operator of which little is known but that it is pure.
    Other(&'a str),
}

/// A node is a pattern of bits, which its users may read as any type of that size.
pub struct Node<'a> {
    pub operation: Operation<'a>,
    /// The type in which the operation is done. It is unsigned wherever the sign does not matter.
    pub ty: Scalar,
    pub operands: Vec<Id>,
    /// The most operations that it may fairly be counted as.
    pub cost: u64,
    /// Whether it changes from one trip of the loop to the next.
    pub varies: bool,
    /// The pass in which it was first computed.
    pub pass: u32,
    /// Whether a later shift or rotate took it in.
    pub is_merged: bool,
    form: Option<NormalForm<'a>>,
}

/// A value as terms under one associative operation. In a sum each term has a factor.
#[derive(Clone, PartialEq, Eq, Hash)]
struct NormalForm<'a> {
    operation: Operation<'a>,
    ty: Scalar,
    terms: Vec<(Id, u64)>,
}

#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    pub pass: u32,
    /// For an operation on promoted operands, the same one in their own narrow type.
    pub narrowed: HashMap<Id, Id>,
    by_operands: HashMap<(Operation<'a>, Scalar, Vec<Id>), Id>,
    by_form: HashMap<NormalForm<'a>, Id>,
}

pub fn all_ones(ty: Scalar) -> u64 {
    u64::MAX >> (64 - ty.bits())
}

impl<'a> Graph<'a> {
    pub fn input(&mut self, ty: Scalar, varies: bool) -> Id {
        let id = self.push(Operation::Input, ty, Vec::new(), 0);
        self.nodes[id].varies = varies;
        id
    }

    pub fn constant(&mut self, ty: Scalar, bits: u64) -> Id {
        self.intern(Operation::Constant(bits & all_ones(ty)), ty.unsigned(), Vec::new(), 0)
    }

    pub fn bits(&self, id: Id) -> Option<u64> {
        match self.nodes[id].operation {
            Operation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The node for an operation's result, which is an old one if the value is not new.
    pub fn apply(&mut self, operation: Operation<'a>, ty: Scalar, on: &[Id], cost: u64) -> Id {
        use Operation::{Binary, Max, Min, Rotate};
        let commutes = matches!(operation, Binary(Add | Multiply | And | Or | Xor));
        let ignores_sign = commutes || matches!(operation, Binary(Subtract | ShiftLeft) | Rotate);
        let ty = if ignores_sign && !ty.is_float() { ty.unsigned() } else { ty };
        let mut operands = on.to_vec();
        if commutes || matches!(operation, Min | Max | Binary(Equal | NotEqual)) {
            // A constant goes last, where the rules look for it.
            operands.sort_by_key(|&id| (self.bits(id).is_some(), id));
        }
        if let Some(simpler) = self.simplify(operation, ty, &operands) {
            return simpler;
        }
        let Some(form) = self.normal_form(operation, ty, &operands) else {
            return self.intern(operation, ty, operands, cost);
        };
        match form.terms[..] {
            [] => self.constant(ty, 0),
            [(id, 1)] => id,
            [(id, factor)] if self.bits(id) == Some(1) => self.constant(ty, factor),
            _ => self.by_form.get(&form).copied().unwrap_or_else(|| {
                let id = self.push(operation, ty, operands, cost);
                self.nodes[id].form = Some(form.clone());
                self.by_form.insert(form, id);
                id
            }),
        }
    }

    /// C computes on a `char` or a `short` as an `int`. Where only the low bits are kept, this does
    /// the same operations in the narrow type, so that no conversion stands between them.
    pub fn narrow(&mut self, id: Id, to: Scalar, depth: u32) -> Id {
        let Node { operation, ty, cost, .. } = self.nodes[id];
        let is_narrow = |id: &&Id| self.nodes[**id].ty.bits() == to.bits();
        if let Some(&known) = self.narrowed.get(&id).filter(is_narrow) {
            return known;
        }
        match operation {
            Operation::Constant(bits) => self.constant(to, bits),
            Operation::ConvertFrom(from) if from.bits() == to.bits() && !from.is_float() => {
                self.nodes[id].operands[0]
            }
            Operation::Binary(Add | Subtract | Multiply | And | Or | Xor)
                if !ty.is_float() && depth < MAX_NARROWING_DEPTH =>
            {
                let operands =
                    [0, 1].map(|i| self.narrow(self.nodes[id].operands[i], to, depth + 1));
                let narrow = self.apply(operation, to, &operands, cost);
                self.narrowed.insert(id, narrow);
                narrow
            }
            _ => self.intern(Operation::ConvertFrom(Scalar::Int), to, vec![id], 0),
        }
    }

    fn push(&mut self, operation: Operation<'a>, ty: Scalar, operands: Vec<Id>, cost: u64) -> Id {
        let (varies, pass) = (operands.iter().any(|&id| self.nodes[id].varies), self.pass);
        let (is_merged, form) = (false, None);
        self.nodes.push(Node { operation, ty, operands, cost, varies, pass, is_merged, form });
        self.nodes.len() - 1
    }

    fn intern(&mut self, operation: Operation<'a>, ty: Scalar, operands: Vec<Id>, cost: u64) -> Id {
        let key = (operation, ty, operands);
        self.by_operands.get(&key).copied().unwrap_or_else(|| {
            let id = self.push(operation, ty, key.2.clone(), cost);
            self.by_operands.insert(key, id);
            id
        })
    }

    /// The identities that the normal forms do not cover.
    fn simplify(&mut self, operation: Operation<'a>, ty: Scalar, operands: &[Id]) -> Option<Id> {
        use Operation::{Binary, Negate, Other, Rotate};
        let (first, last) = (*operands.first()?, *operands.last()?);
        let undergone = self.nodes[first].operation == operation && self.nodes[first].ty == ty;
        let constant = self.bits(last);
        let is = |number: f64| constant == Some(ty.encode(number));
        match operation {
            Negate if undergone => Some(self.nodes[first].operands[0]),
            Other("fabs" | "floor" | "ceil" | "trunc" | "rint") if undergone => Some(first),
            Other("abs") if !ty.is_float() && !ty.is_signed() => Some(first),
            Other("?:" | "select") if operands[1] == operands[2] => Some(last),
            // Adding zero is no identity, since it changes the sign of a negative zero.
            Binary(Multiply | Divide) if ty.is_float() => is(1.0).then_some(first),
            Binary(Subtract) if ty.is_float() => is(0.0).then_some(first),
            _ if ty.is_float() => None,
            Binary(Divide) if constant == Some(1) => Some(first),
            Binary(Remainder) if constant == Some(1) => Some(self.constant(ty, 0)),
            Binary(Or | Xor) if constant == Some(0) => Some(first),
            Binary(And) if constant == Some(0) => Some(last),
            Binary(And) if constant == Some(all_ones(ty)) => Some(first),
            Binary(Or) if constant == Some(all_ones(ty)) => Some(last),
            Binary(Or | Xor | Add) => {
                let (value, count) = self.rotation(first, last).or(self.rotation(last, first))?;
                Some(self.shift(Rotate, ty, value, count))
            }
            Binary(ShiftLeft | ShiftRight) | Rotate => {
                Some(self.shift(operation, ty, first, constant? % u64::from(ty.bits())))
            }
            _ => None,
        }
    }

    /// The operand and the count, if the node is this kind of shift by a constant.
    fn shifted(&self, id: Id, operation: Operation<'a>, ty: Scalar) -> Option<(Id, u64)> {
        let node = Some(&self.nodes[id]).filter(|it| it.operation == operation && it.ty == ty)?;
        Some((node.operands[0], self.bits(node.operands[1])?))
    }

    /// The operand and the count, if the two nodes are the halves of a rotate.
    fn rotation(&self, high: Id, low: Id) -> Option<(Id, u64)> {
        let ty = self.nodes[high].ty;
        let (value, left) = self.shifted(high, Operation::Binary(ShiftLeft), ty)?;
        let (same, right) = self.shifted(low, Operation::Binary(ShiftRight), ty)?;
        (value == same && left + right == u64::from(ty.bits())).then_some((value, left))
    }

    fn shift(&mut self, operation: Operation<'a>, ty: Scalar, value: Id, count: u64) -> Id {
        let earlier = self.shifted(value, operation, ty);
        self.nodes[value].is_merged |= earlier.is_some();
        let (value, before) = earlier.unwrap_or((value, 0));
        let (total, bits) = (before + count, u64::from(ty.bits()));
        let (count, cost) = match operation {
            Operation::Rotate => (total % bits, ROTATE_COST),
            _ if ty.is_signed() => (total.min(bits - 1), 1),
            _ if total >= bits => return self.constant(ty, 0),
            _ => (total, 1),
        };
        if count == 0 {
            return value;
        }
        let count = self.constant(ty, count);
        self.intern(operation, ty, vec![value, count], cost)
    }

    fn normal_form(&mut self, of: Operation<'a>, ty: Scalar, on: &[Id]) -> Option<NormalForm<'a>> {
        use Operation::{Binary, Max, Min};
        let (operation, factors) = match of {
            Min | Max => (of, [1, 1]),
            _ if ty.is_float() => return None,
            Binary(Add | And | Or | Xor) => (of, [1, 1]),
            Binary(Subtract) => (Binary(Add), [1, u64::MAX]),
            Binary(Multiply) => (Binary(Add), [self.bits(on[1])?, 0]),
            _ => return None,
        };
        let mut terms = BTreeMap::<Id, u64>::new();
        for (&id, factor) in on.iter().zip(factors) {
            let own = match (self.bits(id), &self.nodes[id].form) {
                (Some(bits), _) if operation == Binary(Add) => vec![(self.constant(ty, 1), bits)],
                (_, Some(form)) if (form.operation, form.ty) == (operation, ty) => {
                    form.terms.clone()
                }
                _ => vec![(id, 1)],
            };
            for (term, times) in own {
                let total = terms.entry(term).or_default();
                *total = match operation {
                    Binary(Add) => total.wrapping_add(times.wrapping_mul(factor)) & all_ones(ty),
                    Binary(Xor) => *total ^ 1,
                    _ => 1,
                };
            }
        }
        let terms: Vec<_> = terms.into_iter().filter(|&(_, factor)| factor != 0).collect();
        (terms.len() <= MAX_TERMS).then_some(NormalForm { operation, ty, terms })
    }
}
