//! Runs a chain on unknown values, and records its operations in a graph.

use super::graph::{Graph, Id, Operation, ROTATE_COST};
use super::regroup::{self, Fate, Needed};
use super::{Chain, Fold};
use crate::lang::arithmetic::{self, balanced, is_true, promoted};
use crate::lang::builtins::Builtin;
use crate::lang::operator::{BinaryOperator, Unary};
use crate::lang::scalar::Scalar;
use crate::lang::syntax::{Expression, Span, Statement, SyntaxTree, Type};
use crate::lang::value::Value;
use std::collections::HashSet;

/// The most expressions to evaluate. It is enough for every pass of the longest step, and bounds
/// the time that a step's own loops can take.
const MAX_EVALUATIONS: u32 = 1_000_000;

/// A node read as a type. The value is exact for a constant, and otherwise unknown.
#[derive(Clone, Copy)]
struct Operand {
    id: Id,
    value: Value,
}

pub struct Trace<'a> {
    tree: &'a SyntaxTree,
    chain: &'a Chain,
    graph: Graph<'a>,
    slots: Vec<Operand>,
    sets: Vec<Vec<Operand>>,
    /// What the sets held when the trip began.
    starts: Vec<Id>,
    /// The kernel writes out the result of each trip's first step.
    first_result: Option<Id>,
    evaluations_left: u32,
    assignments: usize,
    /// The operations as they are written, in all the steps so far.
    pub written: u64,
    /// Expressions that gave no new value that varies, and those that did.
    folded: HashSet<(Fold, Span)>,
    computed: Vec<(Id, Span)>,
}

/// The most operations that a call may fairly be counted as.
fn cost_of(function: &str) -> u64 {
    match function.trim_start_matches("native_").trim_start_matches("half_") {
        "bitselect" | "abs_diff" | "mad_hi" | "rhadd" | "add_sat" | "sub_sat" | "tanh" => 3,
        "rotate" => ROTATE_COST,
        "fma" | "mad" | "mad24" | "clamp" | "mul_hi" | "hadd" | "abs" | "divide" => 2,
        "rsqrt" | "exp" | "log" | "log10" | "sin" | "cos" => 2,
        _ => 1,
    }
}

fn unknown(like: Value) -> Value {
    Value::unknown(like.ty).vector(like.is_vector)
}

impl<'a> Trace<'a> {
    pub fn new(tree: &'a SyntaxTree, chain: &'a Chain) -> Self {
        let mut graph = Graph::default();
        let assigned = tree.assigned_slots();
        let mut input = |slot: usize| {
            let value = chain.slots.get(slot).copied().unwrap_or(Value::unknown(Scalar::Int));
            let id = match value.exact_bits() {
                Some(bits) => graph.constant(value.ty, bits),
                None => graph.input(value.ty, slot < chain.variables && assigned[slot]),
            };
            Operand { id, value }
        };
        let slots = (0..tree.slots).map(&mut input).collect();
        let sets: Vec<Vec<Operand>> =
            (0..chain.sets).map(|_| (0..chain.variables).map(&mut input).collect()).collect();
        Self {
            tree,
            chain,
            graph,
            slots,
            starts: sets.iter().flatten().map(|operand| operand.id).collect(),
            sets,
            first_result: None,
            evaluations_left: MAX_EVALUATIONS,
            assignments: 0,
            written: 0,
            folded: HashSet::new(),
            computed: Vec::new(),
        }
    }

    pub fn run(&mut self, passes: u32) -> Option<()> {
        let (Chain { variables, result, .. }, sets) = (self.chain, self.sets.len());
        for _ in 0..passes {
            for set in 0..sets {
                self.slots[..*variables].copy_from_slice(&self.sets[set]);
                let previous = self.sets[(set + sets - 1) % sets][*result];
                self.slots[*variables] = previous;
                self.execute(&self.tree.body)?;
                // A step that assigns to `p` changes another set, which is not followed.
                (self.slots[*variables].id == previous.id).then_some(())?;
                self.sets[set].copy_from_slice(&self.slots[..*variables]);
                self.first_result.get_or_insert(self.slots[*result].id);
            }
            self.graph.pass += 1;
        }
        Some(())
    }

    /// What the passes so far need, if the loop's trip ends after them.
    pub fn needed(&self) -> Needed {
        let mut outputs: Vec<Id> = self.sets.iter().flatten().map(|operand| operand.id).collect();
        // In a loop that is not unrolled, a value that ends in another variable takes a move.
        let is_move = |(end, start): &(&Id, &Id)| end != start && self.starts.contains(end);
        let moves = outputs.iter().zip(&self.starts).filter(is_move).count() as u64;
        outputs.extend(self.first_result);
        let mut needed = regroup::needed(&self.graph, &outputs, self.chain.reassociates_floats);
        needed.operations += if self.chain.passes == 1 { moves } else { 0 };
        needed
    }

    pub fn folds(&self, needed: &Needed) -> Vec<(Fold, Span)> {
        let mut folds = self.folded.clone();
        folds.extend(self.computed.iter().filter_map(|&(id, span)| {
            let narrowed =
                if needed.fates[id] == Fate::Unused { self.graph.narrowed.get(&id) } else { None };
            let id = *narrowed.unwrap_or(&id);
            match needed.fates[id] {
                Fate::Kept => None,
                Fate::Unused if !self.graph.nodes[id].is_merged => Some((Fold::Dead, span)),
                _ => Some((Fold::Merged, span)),
            }
        }));
        folds.into_iter().collect()
    }

    fn execute(&mut self, statements: &'a [Statement]) -> Option<()> {
        for statement in statements {
            self.evaluations_left = self.evaluations_left.checked_sub(1)?;
            match statement {
                Statement::Evaluate(expression) => {
                    self.evaluate(expression)?;
                }
                Statement::Declare(slot, ty, start) => {
                    let like = self.of_type(*ty);
                    self.slots[*slot] = match start {
                        Some(start) => {
                            self.evaluate(start).map(|start| self.convert(start, like))?
                        }
                        None => Operand { id: self.graph.input(like.ty, true), value: like },
                    };
                }
                Statement::Guard(Expression::Variable(slot)) => {
                    let Operand { id, value } = self.slots[*slot];
                    let id = self.graph.apply(Operation::Other("guard"), value.ty, &[id], 0);
                    self.slots[*slot] = Operand { id, value: unknown(value) };
                }
                Statement::Guard(_) => return None,
                Statement::If(condition, then, otherwise) => {
                    let taken = if self.decide(condition)? { then } else { otherwise };
                    self.execute(taken)?;
                }
                Statement::While(condition, body) => {
                    while self.decide(condition)? {
                        self.execute(body)?;
                    }
                }
            }
        }
        Some(())
    }

    fn decide(&mut self, condition: &'a Expression) -> Option<bool> {
        is_true(self.evaluate(condition)?.value)
    }

    fn of_type(&self, ty: Type) -> Value {
        Value::unknown(ty.scalar).vector(ty.follows_width && self.chain.slots[0].is_vector)
    }

    fn evaluate(&mut self, expression: &'a Expression) -> Option<Operand> {
        self.evaluations_left = self.evaluations_left.checked_sub(1)?;
        match expression {
            Expression::Literal(value) => self.constant(*value),
            Expression::Variable(slot) => Some(self.slots[*slot]),
            Expression::Element(..) | Expression::AssignElement(..) => None,
            Expression::Assign(slot, value) => {
                let value = self.evaluate(value)?;
                self.assignments += 1;
                self.slots[*slot] = self.convert(value, self.slots[*slot].value);
                Some(self.slots[*slot])
            }
            Expression::Unary(operator, operand, span) => {
                let operand = self.evaluate(operand)?;
                self.unary(*operator, operand, *span)
            }
            Expression::Binary(operator, operands, span) => {
                let left = self.evaluate(&operands[0])?;
                let right = match operator {
                    BinaryOperator::Both | BinaryOperator::Either => {
                        self.evaluate_arm(&operands[1])?
                    }
                    _ => self.evaluate(&operands[1])?,
                };
                let result = arithmetic::binary(*operator, left.value, right.value).ok()?;
                let like = match operator {
                    BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => promoted(left.value),
                    _ => balanced(left.value, right.value).0,
                };
                let operands = [left, right].map(|operand| self.convert(operand, like));
                Some(self.operate(Operation::Binary(*operator), &operands, result, 1, *span))
            }
            Expression::Choose(operands, span) => {
                let condition = self.evaluate(&operands[0])?;
                let arms = [self.evaluate_arm(&operands[1])?, self.evaluate_arm(&operands[2])?];
                Some(self.choose("?:", condition, arms, *span))
            }
            Expression::Convert(ty, operand, span) => {
                let (operand, like) = (self.evaluate(operand)?, self.of_type(*ty));
                let from = operand.value.ty;
                if is_free(from, like.ty) || operand.value.exact_bits().is_some() {
                    return Some(self.convert(operand, like));
                }
                Some(self.operate_as(
                    Operation::ConvertFrom(from),
                    like.ty,
                    &[operand],
                    like,
                    1,
                    *span,
                ))
            }
            Expression::Reinterpret(ty, operand) => {
                let Operand { id, value } = self.evaluate(operand)?;
                (value.ty.bits() == ty.bits())
                    .then(|| Operand { id, value: value.reinterpret(*ty) })
            }
            Expression::Call(builtin, arguments, name, span) => {
                let arguments = arguments.iter().map(|argument| self.evaluate(argument));
                let arguments = arguments.collect::<Option<Vec<_>>>()?;
                self.call(*builtin, name, arguments, *span)
            }
        }
    }

    /// An operand that may not be evaluated is a branch if it assigns.
    fn evaluate_arm(&mut self, arm: &'a Expression) -> Option<Operand> {
        let before = self.assignments;
        let value = self.evaluate(arm);
        if self.assignments == before { value } else { None }
    }

    fn constant(&mut self, value: Value) -> Option<Operand> {
        Some(Operand { id: self.graph.constant(value.ty, value.exact_bits()?), value })
    }

    fn unary(&mut self, operator: Unary, operand: Operand, span: Span) -> Option<Operand> {
        let result = arithmetic::unary(operator, operand.value).ok()?;
        // A negative number is no operation.
        if let Some(constant) = operand.value.exact_bits().and_then(|_| self.constant(result)) {
            return Some(constant);
        }
        let operand = self.convert(operand, promoted(operand.value));
        let ty = operand.value.ty;
        let (operation, operands) = match operator {
            Unary::Not => (Operation::Other("!"), vec![operand]),
            Unary::Negate if ty.is_float() => (Operation::Negate, vec![operand]),
            Unary::Negate => {
                let zero = self.constant(Value::integer(ty, 0))?;
                (Operation::Binary(BinaryOperator::Subtract), vec![zero, operand])
            }
            Unary::Complement => {
                let ones = self.constant(Value::integer(ty, -1))?;
                (Operation::Binary(BinaryOperator::Xor), vec![operand, ones])
            }
        };
        Some(self.operate_as(operation, ty, &operands, result, 1, span))
    }

    fn choose(
        &mut self,
        name: &'a str,
        condition: Operand,
        arms: [Operand; 2],
        span: Span,
    ) -> Operand {
        let like = arithmetic::choose(unknown(condition.value), arms[0].value, arms[1].value);
        let [then, otherwise] = arms.map(|arm| self.convert(arm, like));
        if condition.value.exact_bits().is_none() {
            let operands = [condition, then, otherwise];
            return self.operate_as(Operation::Other(name), like.ty, &operands, like, 1, span);
        }
        self.written += 1;
        self.folded.insert((Fold::Constant, span));
        let taken = arithmetic::choose(condition.value, Value::literal(1), Value::literal(0));
        if is_true(taken) == Some(true) { then } else { otherwise }
    }

    fn call(
        &mut self,
        builtin: Builtin,
        name: &'a str,
        on: Vec<Operand>,
        span: Span,
    ) -> Option<Operand> {
        let mut values: Vec<Value> = on.iter().map(|argument| argument.value).collect();
        let result = builtin.call(&mut values).ok()?;
        if let Builtin::Select = builtin {
            let chosen = self.choose(name, on[2], [on[1], on[0]], span);
            return Some(self.convert(chosen, result));
        }
        if let Builtin::Convert(to, _) = builtin {
            return Some(self.operate_as(
                Operation::Other(name),
                to,
                &on,
                result,
                cost_of(name),
                span,
            ));
        }
        let on: Vec<Operand> = on.into_iter().map(|one| self.convert(one, values[0])).collect();
        let splits = self.chain.reassociates_floats;
        let mut pair = |first: Operation<'a>, second: Operation<'a>| {
            let inner = self.operate(first, &on[..2], unknown(result), 1, span);
            Some(self.operate(second, &[inner, on[2]], unknown(result), 1, span))
        };
        let operation = match name {
            "clamp" => return pair(Operation::Max, Operation::Min),
            "mad" | "fma" if splits => {
                return pair(
                    Operation::Binary(BinaryOperator::Multiply),
                    Operation::Binary(BinaryOperator::Add),
                );
            }
            "min" | "fmin" => Operation::Min,
            "max" | "fmax" => Operation::Max,
            "rotate" => Operation::Rotate,
            _ => Operation::Other(name),
        };
        Some(self.operate(operation, &on, result, cost_of(name), span))
    }

    /// An implicit conversion to the type of `like`. Between integers it is not counted.
    fn convert(&mut self, operand: Operand, like: Value) -> Operand {
        let (from, to) = (operand.value.ty, like.ty);
        let value = operand.value.convert(to).vector(like.is_vector);
        if let Some(constant) = operand.value.exact_bits().and_then(|_| self.constant(value)) {
            return constant;
        }
        let cost = u64::from(from.is_float() || to.is_float());
        let id = if is_free(from, to) {
            operand.id
        } else if cost == 0 && from.bits() == 32 && to.bits() < 32 {
            self.graph.narrow(operand.id, to, 0)
        } else {
            self.written += cost;
            self.graph.apply(Operation::ConvertFrom(from), to, &[operand.id], cost)
        };
        Operand { id, value: unknown(value) }
    }

    /// An operation in the type of its first operand.
    fn operate(
        &mut self,
        operation: Operation<'a>,
        on: &[Operand],
        result: Value,
        cost: u64,
        span: Span,
    ) -> Operand {
        self.operate_as(operation, on[0].value.ty, on, result, cost, span)
    }

    /// Records an operation, and why it folds if that is already plain. `result` gives the result's
    /// type, and its value too if every operand is a constant.
    fn operate_as(
        &mut self,
        operation: Operation<'a>,
        ty: Scalar,
        on: &[Operand],
        result: Value,
        cost: u64,
        span: Span,
    ) -> Operand {
        self.written += cost;
        let operands: Vec<Id> = on.iter().map(|operand| operand.id).collect();
        let is_constant = on.iter().all(|operand| operand.value.exact_bits().is_some());
        let known = self.graph.nodes.len();
        let id = match result.exact_bits() {
            Some(bits) if is_constant => self.graph.constant(result.ty, bits),
            _ => self.graph.apply(operation, ty, &operands, cost),
        };
        let (nodes, node) = (&self.graph.nodes, &self.graph.nodes[id]);
        let has_same_operands = operands.iter().all(|operand| node.operands.contains(operand));
        let fold = match (id < known, node.varies) {
            _ if is_constant => Some(Fold::Constant),
            _ if operands.iter().all(|&operand| !nodes[operand].varies) => Some(Fold::Invariant),
            (false, true) => None,
            (true, true) if has_same_operands || node.operation == Operation::Rotate => {
                Some(Fold::Repeated)
            }
            _ => Some(Fold::Cancelled),
        };
        match fold {
            Some(fold) => drop(self.folded.insert((fold, span))),
            None => self.computed.push((id, span)),
        }
        let value = self.graph.bits(id).map(|bits| Value::from_bits(result.ty, bits));
        Operand { id, value: value.unwrap_or(unknown(result)).vector(result.is_vector) }
    }
}

/// Whether a conversion keeps every bit.
fn is_free(from: Scalar, to: Scalar) -> bool {
    from == to || (from.bits() == to.bits() && !from.is_float() && !to.is_float())
}
