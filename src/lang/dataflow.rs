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
            Statement::Guard(_) => true,
            _ => false,
        })
    }

    /// For each slot, whether the text assigns to it or guards it anywhere.
    pub(super) fn assigned_slots(&self) -> Vec<bool> {
        let mut assigned = vec![false; self.slots];
        let (mut statements, mut expressions) = (Vec::from_iter(&self.body), Vec::new());
        while let Some(statement) = statements.pop() {
            match statement {
                Statement::Guard(Expression::Variable(slot)) => assigned[*slot] = true,
                Statement::Evaluate(value) | Statement::Guard(value) => expressions.push(value),
                Statement::Declare(_, _, start) => expressions.extend(start),
                Statement::If(condition, then, otherwise) => {
                    expressions.push(condition);
                    statements.extend(then.iter().chain(otherwise));
                }
                Statement::While(condition, body) => {
                    expressions.push(condition);
                    statements.extend(body);
                }
            }
        }
        while let Some(expression) = expressions.pop() {
            if let Expression::Assign(slot, _) = expression {
                assigned[*slot] = true;
            }
            expressions.extend(expression.operands());
        }
        assigned
    }
}

impl Expression {
    fn reads(&self, wanted: Slot) -> bool {
        matches!(self, Self::Variable(slot) if *slot == wanted)
            || self.operands().iter().any(|operand| operand.reads(wanted))
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Literal(_) | Self::Variable(_) => &[],
            Self::Element(_, operand, _)
            | Self::AssignElement(_, _, operand)
            | Self::Assign(_, operand)
            | Self::Unary(_, operand, _)
            | Self::Convert(_, operand, _)
            | Self::Reinterpret(_, operand) => std::slice::from_ref(operand),
            Self::Binary(_, operands, _) => &**operands,
            Self::Choose(operands, _) => &**operands,
            Self::Call(_, operands, ..) => operands,
        }
    }
}
