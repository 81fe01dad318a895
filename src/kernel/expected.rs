//! The host's side of a whole kernel: what its buffers start with, and what it must write to `out`.

use super::inputs::{SEED, random, within};
use super::layout::Variant;
use crate::lang::{Buffer, Machine, Scalar, SyntaxTree, Unsupported, Value};
use crate::suite::{ArgumentKind, Fill, Number, WholeKernel};

/// The contents of a kernel's buffers before a launch, in the order of its arguments.
pub fn fill_buffers(kernel: &WholeKernel, work_items: usize) -> Vec<Buffer> {
    let buffers = kernel.arguments.iter().zip(1u64..).filter_map(|(argument, position)| {
        let ArgumentKind::Buffer { ty, elements, fill } = argument.kind else { return None };
        let unit_range = ty.is_float().then_some([Number::Float(0.5), Number::Float(1.0)]);
        let element = |index: usize| match fill {
            Fill::Zero => 0,
            Fill::Index => Number::Integer(index as i64).bits(ty),
            Fill::Random if ty.is_float() => {
                within(unit_range, ty, random(position << 32 | index as u64))
            }
            Fill::Random => random(position << 32 | index as u64),
        };
        let length = elements.map_or(work_items, |elements| elements as usize);
        Some(Buffer { ty, elements: (0..length).map(element).collect() })
    });
    buffers.collect()
}

/// What one work-item of a whole kernel must leave in `out`.
pub struct Expected {
    tree: SyntaxTree,
    /// The starting value of each variable, as `WholeKernel::parse_expected` orders them.
    start: Vec<Value>,
}

impl Expected {
    pub fn new(kernel: &WholeKernel, text: &str, variant: &Variant) -> Result<Self, Unsupported> {
        let (tree, start) = kernel.parse_expected(text, &variant.defines, variant.width)?;
        Ok(Self { tree, start })
    }

    pub fn run(
        &self,
        buffers: &[Buffer],
        id: usize,
        [group_size, global_size]: [usize; 2],
        iterations: u32,
    ) -> Result<Value, Unsupported> {
        let mut machine = Machine::new(self.start.clone(), buffers, 1);
        let launch: [usize; WholeKernel::LAUNCH_NAMES.len()] =
            [id, id % group_size, group_size, global_size, iterations as usize, SEED as usize];
        for (variable, number) in machine.variables[1..].iter_mut().zip(launch) {
            *variable = Value::integer(Scalar::Uint, number as i128);
        }
        machine.run(&self.tree)?;
        Ok(machine.variables[0])
    }
}
