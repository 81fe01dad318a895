//! Runs a syntax tree.

use super::arithmetic::{binary, choose, is_true, unary};
use super::builtins::Builtin;
use super::element::HostBuffer;
use super::operator::BinaryOperator;
use super::scalar::Scalar;
use super::syntax::{Expression, Slot, Statement, SyntaxTree, Type};
use super::unsupported::Unsupported;
use super::value::Value;
use super::warp::{DIVERGES, Lane};
use super::widening;

/// The most loop passes that one machine runs before it gives up. They take a few seconds.
const MAX_LOOP_PASSES: u64 = 40_000_000;

/// The element of a buffer, and the lane of it, that a tree is computing.
#[derive(Clone, Copy, Default)]
pub struct ElementPlace {
    pub element: usize,
    pub lane: usize,
}

pub struct Machine<'a> {
    /// The caller's variables come first, and keep the types that the caller gave them.
    pub variables: Vec<Value>,
    pub(super) lane: Option<Lane>,
    buffers: &'a [HostBuffer],
    place: ElementPlace,
    /// Whether `T` and types such as `uintN` are vectors.
    is_wide: bool,
    overflow: Overflow,
    passes_left: u64,
    /// Inside the arm of a `?:` that is not taken, the values that its assignments replaced.
    undo_log: Option<Vec<(Slot, Value)>>,
}

/// What happens to an integer result that does not fit its type.
#[derive(Clone, Copy, PartialEq)]
enum Overflow {
    Wraps,
    Widens,
}

/// Computes an expression for a size or a count, in which integers grow to 64 bits and never wrap.
/// The result is `None` if it is undefined, as after a division by zero.
pub fn evaluate_size(text: &str, constants: &[(&str, i64)]) -> Result<Option<f64>, Unsupported> {
    const RESULT: &str = "ops";
    let constants = constants.iter().map(|&(name, number)| (name, Value::literal(number)));
    let (names, values): (Vec<&str>, Vec<Value>) =
        std::iter::once((RESULT, Value::unknown(Scalar::Double))).chain(constants).unzip();
    let tree = SyntaxTree::parse(&format!("{RESULT} = {text}"), Scalar::Int, &names, &[])?;
    let mut machine = Machine::widening(values);
    machine.run(&tree)?;
    Ok(machine.variables[0].exact_number())
}

impl<'a> Machine<'a> {
    pub fn new(variables: Vec<Value>, buffers: &'a [HostBuffer], width: u32) -> Self {
        Self {
            variables,
            lane: None,
            buffers,
            place: ElementPlace::default(),
            is_wide: width > 1,
            overflow: Overflow::Wraps,
            passes_left: MAX_LOOP_PASSES,
            undo_log: None,
        }
    }

    /// One whose integers never wrap.
    pub(super) fn widening(variables: Vec<Value>) -> Self {
        Self { overflow: Overflow::Widens, ..Self::new(variables, &[], 1) }
    }

    /// Each place has the whole allowance of loop passes.
    pub fn run_at(&mut self, tree: &SyntaxTree, place: ElementPlace) -> Result<(), Unsupported> {
        (self.place, self.passes_left) = (place, MAX_LOOP_PASSES);
        self.run(tree)
    }

    pub fn run(&mut self, tree: &SyntaxTree) -> Result<(), Unsupported> {
        self.variables.resize(tree.slots, Value::unknown(Scalar::Int));
        self.execute(&tree.body)
    }

    /// For a tree that is one expression.
    pub fn value_of(&mut self, tree: &SyntaxTree) -> Result<Value, Unsupported> {
        match &tree.body[..] {
            [Statement::Evaluate(expression)] => self.evaluate(expression),
            _ => Err("it is not one expression".into()),
        }
    }

    fn execute(&mut self, statements: &[Statement]) -> Result<(), Unsupported> {
        for statement in statements {
            match statement {
                Statement::Evaluate(expression) => {
                    self.evaluate(expression)?;
                }
                Statement::Declare(slot, ty, start) => {
                    let value = match start {
                        Some(start) => self.evaluate(start)?,
                        None => Value::unknown(ty.scalar),
                    };
                    self.variables[*slot] = self.convert(value, *ty);
                }
                Statement::Guard(_) => {}
                Statement::If(condition, then, otherwise) => {
                    let taken = if self.decide(condition)? { then } else { otherwise };
                    self.execute(taken)?;
                }
                Statement::While(condition, body) => {
                    while self.decide(condition)? {
                        self.passes_left =
                            self.passes_left.checked_sub(1).ok_or("its loops run too long")?;
                        self.execute(body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn decide(&mut self, condition: &Expression) -> Result<bool, Unsupported> {
        is_true(self.evaluate(condition)?)
            .ok_or_else(|| "it branches on a value that differs between devices".into())
    }

    /// An overflow in an arm that is not taken is harmless, so it is no error there.
    fn widens(&self) -> bool {
        self.overflow == Overflow::Widens && self.undo_log.is_none()
    }

    fn convert(&self, value: Value, ty: Type) -> Value {
        value.convert(ty.scalar).vector(ty.follows_width && self.is_wide)
    }

    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value, Unsupported> {
        Ok(match expression {
            Expression::Literal(value) => *value,
            Expression::Variable(slot) => self.variables[*slot],
            Expression::Element(buffer, index, lane) => self.read(*buffer, index, *lane)?,
            Expression::AssignElement(index, lanes, assignment) => {
                let index = index.as_ref().map(|index| self.evaluate(index)).transpose()?;
                if index
                    .is_some_and(|index| index.exact_integer() != Some(self.place.element as i128))
                {
                    return Err("it assigns to an element other than `id`".into());
                }
                self.evaluate_arm(assignment, lanes.contains(&self.place.lane))?
            }
            Expression::Assign(slot, value) => {
                let (value, old) = (self.evaluate(value)?, self.variables[*slot]);
                if let Some(log) = &mut self.undo_log {
                    log.push((*slot, old));
                }
                self.variables[*slot] = value.convert(old.ty).vector(old.is_vector);
                self.variables[*slot]
            }
            Expression::Unary(operator, operand, _) => {
                let apply = if self.widens() { widening::unary } else { unary };
                apply(*operator, self.evaluate(operand)?)?
            }
            Expression::Binary(operator, operands, _) => {
                let left = self.evaluate(&operands[0])?;
                let decided = matches!(operator, BinaryOperator::Both | BinaryOperator::Either)
                    && !left.is_vector
                    && is_true(left) == Some(*operator == BinaryOperator::Either);
                let right = if decided { left } else { self.evaluate(&operands[1])? };
                if self.widens() {
                    widening::binary(*operator, left, right)?
                } else {
                    binary(*operator, left, right)?
                }
            }
            Expression::Choose(operands, _) => {
                let [condition, then, otherwise] = &**operands;
                let condition = self.evaluate(condition)?;
                // The result's type depends on both arms, so both are evaluated. With a scalar
                // condition, only the arm that is taken may change a variable.
                let taken = if condition.is_vector { None } else { is_true(condition) };
                let then = self.evaluate_arm(then, taken != Some(false))?;
                choose(condition, then, self.evaluate_arm(otherwise, taken != Some(true))?)
            }
            Expression::Convert(ty, operand, _) => {
                let value = self.evaluate(operand)?;
                self.convert(value, *ty)
            }
            Expression::Reinterpret(ty, operand) => match self.evaluate(operand)? {
                value if value.ty.bits() == ty.bits() => value.reinterpret(*ty),
                _ => return Err("it reinterprets between types of different sizes".into()),
            },
            Expression::Call(builtin, arguments, _, span) => {
                let mut values = [Value::unknown(Scalar::Int); 3];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = self.evaluate(argument)?;
                }
                let values = &mut values[..arguments.len()];
                if let Builtin::CrossLane(function) = builtin {
                    return match (&mut self.lane, &self.undo_log) {
                        (Some(lane), None) => lane.call(*function, values, *span),
                        (Some(_), Some(_)) => Err(DIVERGES.into()),
                        (None, _) => Err("it knows sub-group functions only in a step".into()),
                    };
                }
                if self.widens() {
                    widening::widen_arguments(values);
                }
                builtin.call(values)?
            }
        })
    }

    fn read(
        &mut self,
        buffer: usize,
        index: &Expression,
        lane: Option<usize>,
    ) -> Result<Value, Unsupported> {
        let index =
            self.evaluate(index)?.exact_integer().and_then(|index| usize::try_from(index).ok());
        let buffer = &self.buffers[buffer];
        let is_vector = buffer.ty.lanes > 1 && lane.is_none();
        if is_vector && !self.is_wide {
            return Err("it reads a whole vector for an output that is none".into());
        }
        let lane = lane.unwrap_or(if is_vector { self.place.lane } else { 0 });
        match index.and_then(|index| buffer.bits(index, lane)) {
            Some(bits) => Ok(Value::from_bits(buffer.ty.scalar, bits).vector(is_vector)),
            // An arm that is not taken is evaluated only for its type.
            None if self.undo_log.is_some() => Ok(Value::unknown(buffer.ty.scalar)),
            None => Err("it reads outside a buffer".into()),
        }
    }

    fn evaluate_arm(&mut self, arm: &Expression, has_effect: bool) -> Result<Value, Unsupported> {
        if has_effect {
            return self.evaluate(arm);
        }
        let outer_log = self.undo_log.replace(Vec::new());
        let value = self.evaluate(arm);
        let log = std::mem::replace(&mut self.undo_log, outer_log);
        for (slot, old) in log.into_iter().flatten().rev() {
            self.variables[slot] = old;
        }
        value
    }
}
