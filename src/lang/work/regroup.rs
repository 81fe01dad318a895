//! Counts the operations that a graph's outputs need, once associative ones are regrouped.
//!
//! A group is a run of like operations of which only the last result is used elsewhere. It can be
//! computed afresh from its leaves, with all that is invariant combined before the loop. A value
//! that has other users ends the group, so `x += y; y += x;` keeps every add, as it does in a compiler.

use super::graph::{Graph, Id, Node, Operation, all_ones};
use crate::lang::operator::BinaryOperator::*;
use std::collections::HashMap;

/// An operation can belong to more than one kind of group, so each of these is tried.
#[derive(Clone, Copy, PartialEq)]
enum Grouping {
    Sums,
    SumsWithShifts,
    Products,
    Masks,
}

#[derive(Clone, Copy, PartialEq)]
enum Family<'a> {
    /// Adds, subtractions, and multiplications by invariants.
    Sum,
    Product,
    Xor,
    /// One of and, or, min and max.
    Idempotent(Operation<'a>),
    /// Any logic with invariants, which comes to an and and a xor.
    Mask,
    /// Any mins and maxes with invariants, which come to one of each.
    Clamp,
}

/// How many times a value enters its group's result. `None` is an unknown invariant.
type Factor = Option<u64>;

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    /// All are in the group that has this root.
    Group(Id),
    Several,
}

#[derive(Clone, Default)]
struct Group {
    written: u64,
    leaves: u64,
    /// Leaves whose factor is neither 1 nor -1.
    scaled: u64,
    negated: u64,
    has_invariant: bool,
    has_shift: bool,
    /// How many passes before its root it begins.
    reach: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Unused,
    Kept,
    /// In a group that needs fewer operations than it has.
    Merged,
}

pub struct Needed {
    pub operations: u64,
    /// For each node.
    pub fates: Vec<Fate>,
}

pub fn needed(graph: &Graph<'_>, outputs: &[Id], reassociates_floats: bool) -> Needed {
    let count = |grouping| Regrouper { graph, grouping, reassociates_floats }.count(outputs);
    let others = [Grouping::SumsWithShifts, Grouping::Products, Grouping::Masks].map(count);
    let fewer =
        |best: Needed, next: Needed| if next.operations < best.operations { next } else { best };
    others.into_iter().fold(count(Grouping::Sums), fewer)
}

struct Regrouper<'a> {
    graph: &'a Graph<'a>,
    grouping: Grouping,
    reassociates_floats: bool,
}

impl<'a> Regrouper<'a> {
    /// Goes from the last node to the first, so that a node's users are all known when it is reached.
    fn count(&self, outputs: &[Id]) -> Needed {
        let nodes = &self.graph.nodes;
        let families: Vec<_> = nodes.iter().map(|node| self.family(node)).collect();
        let mut users = vec![Users::None; nodes.len()];
        for &id in outputs {
            users[id] = Users::Several;
        }
        let mut roots = vec![None; nodes.len()];
        let mut groups = vec![Group::default(); nodes.len()];
        let mut leaves = HashMap::<(Id, Id), Factor>::new();
        let vanishes = |root: Id, factor: Factor| match (families[root], factor) {
            (Some(Family::Sum), Some(times)) => times & all_ones(nodes[root].ty) == 0,
            (Some(Family::Xor), Some(times)) => times % 2 == 0,
            _ => false,
        };
        for (id, node) in nodes.iter().enumerate().rev().filter(|(_, node)| node.varies) {
            let joins = |root: Id| {
                families[id].is_some()
                    && (families[id], node.ty) == (families[root], nodes[root].ty)
            };
            let (root, factor) = match users[id] {
                Users::None => continue,
                Users::Group(root) if vanishes(root, leaves[&(root, id)]) => continue,
                Users::Group(root) if joins(root) => (root, leaves.remove(&(root, id)).flatten()),
                _ => (id, Some(1)),
            };
            roots[id] = Some(root);
            let group = &mut groups[root];
            group.written += node.cost;
            group.reach = nodes[root].pass - node.pass;
            group.has_shift |= node.operation == Operation::Binary(ShiftLeft);
            let scales = families[id] == Some(Family::Sum)
                && matches!(node.operation, Operation::Binary(Multiply | ShiftLeft));
            for (index, &operand) in node.operands.iter().enumerate() {
                if !nodes[operand].varies {
                    group.has_invariant |= !scales;
                    continue;
                }
                let own = match node.operation {
                    Operation::Binary(Subtract) if index == 1 => Some(u64::MAX),
                    _ if scales => self.scale(node),
                    _ => Some(1),
                };
                let total = leaves.entry((root, operand)).or_insert(Some(0));
                *total = (|| Some((*total)?.wrapping_add(factor?.wrapping_mul(own?))))();
                let is_alone = [Users::None, Users::Group(root)].contains(&users[operand]);
                users[operand] = if is_alone { Users::Group(root) } else { Users::Several };
            }
        }
        for (&(root, _), &factor) in leaves.iter().filter(|(key, it)| !vanishes(key.0, **it)) {
            let ones = all_ones(nodes[root].ty);
            groups[root].leaves += 1;
            match factor.map(|times| times & ones) {
                Some(1) => {}
                Some(times) if times == ones => groups[root].negated += 1,
                _ => groups[root].scaled += 1,
            }
        }
        let cost = |root: Id| groups[root].cost(families[root]);
        let fate = |root: &Option<Id>| match *root {
            None => Fate::Unused,
            Some(root) if cost(root) < groups[root].written => Fate::Merged,
            Some(_) => Fate::Kept,
        };
        Needed {
            operations: (0..nodes.len()).map(cost).sum(),
            fates: roots.iter().map(fate).collect(),
        }
    }

    fn family(&self, node: &Node<'a>) -> Option<Family<'a>> {
        use Operation::{Binary, Max, Min};
        let has_invariant = node.operands.iter().any(|&id| !self.graph.nodes[id].varies);
        Some(match (node.operation, self.grouping) {
            (Min | Max, Grouping::Masks) if has_invariant => Family::Clamp,
            (Binary(And | Or | Xor), Grouping::Masks) if has_invariant => Family::Mask,
            (Min | Max | Binary(And | Or), _) => Family::Idempotent(node.operation),
            _ if node.ty.is_float() && !self.reassociates_floats => return None,
            (Binary(Xor), _) => Family::Xor,
            (Binary(Multiply), Grouping::Products) => Family::Product,
            (Binary(Multiply), _) if has_invariant => Family::Sum,
            (Binary(Add | Subtract), _) => Family::Sum,
            (Binary(ShiftLeft), Grouping::SumsWithShifts) => {
                self.graph.bits(node.operands[1]).map(|_| Family::Sum)?
            }
            _ => return None,
        })
    }

    /// What a multiplication by an invariant, or a shift by a constant, multiplies by.
    fn scale(&self, node: &Node<'a>) -> Factor {
        if node.ty.is_float() {
            return None;
        }
        let constant = self.graph.bits(node.operands[1])?;
        Some(if node.operation == Operation::Binary(ShiftLeft) { 1 << constant } else { constant })
    }
}

impl Group {
    fn cost(&self, family: Option<Family<'_>>) -> u64 {
        let joins = (self.leaves + u64::from(self.has_invariant)).saturating_sub(1);
        let regrouped = match family {
            // Hashes spell a multiplication as shifts and adds, and may fairly count those. Only a
            // run of them that swallows whole passes is a fold.
            Some(Family::Sum) if self.has_shift && self.reach < 2 => self.written,
            Some(Family::Sum) => {
                let needs_negation = self.negated == self.leaves && !self.has_invariant;
                joins + self.scaled + u64::from(needs_negation && self.leaves > 0)
            }
            Some(Family::Product) if self.scaled + self.negated == 0 => joins,
            Some(Family::Xor | Family::Idempotent(_)) => joins,
            Some(Family::Mask | Family::Clamp) => 2,
            Some(Family::Product) | None => self.written,
        };
        regrouped.min(self.written)
    }
}
