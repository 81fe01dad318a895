//! How values flow from one statement of a step to the next.

use super::syntax::{Expression, Slot, Statement, SyntaxTree};

impl SyntaxTree {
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

    /// Finds one of the first `variables` slots whose value is overwritten before it is read when
    /// the step repeats. A compiler drops the work that computed such a value. A step with anything
    /// but assignments and declarations in it is not analysed.
    pub fn dead_variable(&self, variables: Slot) -> Option<Slot> {
        let assignments: Vec<(Slot, &Expression)> = (self.body.iter())
            .map(|statement| match statement {
                Statement::Evaluate(Expression::Assign(slot, value)) => Some((*slot, &**value)),
                Statement::Declare(slot, _, Some(value)) => Some((*slot, value)),
                _ => None,
            })
            .collect::<Option<_>>()?;
        let is_dead = |index: &usize| {
            let slot = assignments[*index].0;
            let mut later = assignments.iter().cycle().skip(index + 1);
            let next_use = later.find(|(assigned, value)| *assigned == slot || value.reads(slot));
            next_use.is_some_and(|(_, value)| !value.reads(slot))
        };
        // A search ends at the variable's next assignment, so all the searches for one variable
        // together pass over the step once.
        let mut candidates =
            (0..assignments.len()).filter(|index| assignments[*index].0 < variables);
        candidates.find(is_dead).map(|index| assignments[index].0)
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
