//! Runs a program.

use super::operators::{binary, choose, is_true, unary};
use super::syntax::{Binary, Expression, Program, Statement, Type};
use super::{Unsupported, Value};
use crate::lang::Scalar;

/// Loop passes that one machine may run, which is some seconds of work.
const MAX_LOOP_PASSES: u64 = 40_000_000;

/// An input that a program reads by index.
pub struct Buffer {
    pub ty: Scalar,
    pub elements: Vec<u64>,
}

pub struct Machine<'a> {
    /// The caller's variables come first, and keep the types that the caller gave them.
    pub variables: Vec<Value>,
    buffers: &'a [Buffer],
    is_wide: bool,
    passes_left: u64,
}

impl<'a> Machine<'a> {
    pub fn new(variables: Vec<Value>, buffers: &'a [Buffer], width: u32) -> Self {
        Self { variables, buffers, is_wide: width > 1, passes_left: MAX_LOOP_PASSES }
    }

    pub fn run(&mut self, program: &Program) -> Result<(), Unsupported> {
        self.variables.resize(program.slots, Value::unknown(Scalar::Int));
        self.execute(&program.body)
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

    fn convert(&self, value: Value, ty: Type) -> Value {
        value.convert(ty.scalar).vector(ty.follows_width && self.is_wide)
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Value, Unsupported> {
        Ok(match expression {
            Expression::Literal(value) => *value,
            Expression::Variable(slot) => self.variables[*slot],
            Expression::Element(buffer, index) => {
                let index = self.evaluate(index)?.exact_number().filter(|index| *index >= 0.0);
                let buffer = &self.buffers[*buffer];
                let bits = index.and_then(|index| buffer.elements.get(index as usize));
                Value::from_bits(buffer.ty, *bits.ok_or("it reads outside a buffer")?)
            }
            Expression::Assign(slot, value) => {
                let (value, old) = (self.evaluate(value)?, self.variables[*slot]);
                self.variables[*slot] = value.convert(old.ty).vector(old.is_vector);
                self.variables[*slot]
            }
            Expression::Unary(operator, operand) => unary(*operator, self.evaluate(operand)?)?,
            Expression::Binary(operator, operands) => {
                let left = self.evaluate(&operands[0])?;
                let decided = matches!(operator, Binary::Both | Binary::Either)
                    && !left.is_vector
                    && is_true(left) == Some(*operator == Binary::Either);
                binary(*operator, left, if decided { left } else { self.evaluate(&operands[1])? })?
            }
            Expression::Choose(operands) => {
                let [condition, then, otherwise] = &**operands;
                let condition = self.evaluate(condition)?;
                // Both arms give their type, but a scalar condition lets only one have its effect.
                let taken = if condition.is_vector { None } else { is_true(condition) };
                let then = self.evaluate_arm(then, taken != Some(false))?;
                choose(condition, then, self.evaluate_arm(otherwise, taken != Some(true))?)
            }
            Expression::Convert(ty, operand) => {
                let value = self.evaluate(operand)?;
                self.convert(value, *ty)
            }
            Expression::Reinterpret(ty, operand) => match self.evaluate(operand)? {
                value if value.ty.bits() == ty.bits() => value.reinterpret(*ty),
                _ => return Err("it reinterprets between types of different sizes".into()),
            },
            Expression::Call(builtin, arguments) => {
                let mut values = [Value::unknown(Scalar::Int); 3];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = self.evaluate(argument)?;
                }
                builtin.call(&mut values[..arguments.len()])?
            }
        })
    }

    fn evaluate_arm(&mut self, arm: &Expression, has_effect: bool) -> Result<Value, Unsupported> {
        if has_effect {
            return self.evaluate(arm);
        }
        let before = self.variables.clone();
        let value = self.evaluate(arm);
        self.variables = before;
        value
    }
}
