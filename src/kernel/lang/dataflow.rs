//! Whether a step is one dependent chain, which is what makes its time a latency.

use super::syntax::{Expression, Program, Slot, Statement};

impl Program {
    /// True when each assignment reads the one before it, and the first reads `fed_back`.
    pub fn is_serial(&self, fed_back: Slot) -> bool {
        let mut previous = fed_back;
        self.body.iter().all(|statement| match statement {
            Statement::Evaluate(Expression::Assign(slot, value)) => {
                value.reads(std::mem::replace(&mut previous, *slot))
            }
            Statement::Declare(slot, _, Some(value)) => {
                value.reads(std::mem::replace(&mut previous, *slot))
            }
            _ => false,
        })
    }
}

impl Expression {
    fn reads(&self, wanted: Slot) -> bool {
        let any = |operands: &[Self]| operands.iter().any(|operand| operand.reads(wanted));
        match self {
            Self::Literal(_) => false,
            Self::Variable(slot) => *slot == wanted,
            Self::Element(_, operand)
            | Self::Assign(_, operand)
            | Self::Unary(_, operand)
            | Self::Convert(_, operand)
            | Self::Reinterpret(_, operand) => operand.reads(wanted),
            Self::Binary(_, operands) => any(&**operands),
            Self::Choose(operands) => any(&**operands),
            Self::Call(_, operands) => any(operands),
        }
    }
}
