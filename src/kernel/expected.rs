//! The host's side of a whole kernel: what its buffers start with, and what it must write to `out`.

use super::inputs::{SEED, random, within};
use super::layout::Variant;
use crate::lang::{Buffer, ElementType, Machine, Place, Scalar, SyntaxTree, Unsupported, Value};
use crate::suite::{ArgumentKind, Fill, Number, WholeKernel};
use rayon::prelude::*;

/// The contents of a kernel's buffers before a launch, in the order of its arguments.
pub fn fill_buffers(kernel: &WholeKernel, work_items: usize) -> Vec<Buffer> {
    let buffers = kernel.arguments.iter().zip(1u64..).filter_map(|(argument, position)| {
        let ArgumentKind::Buffer { ty, elements, fill } = argument.kind else { return None };
        let length = elements.map_or(work_items, |elements| elements as usize);
        Some(filled(ty.into(), length, fill, None, position))
    });
    buffers.collect()
}

/// `position` is that of the argument, so that no two buffers hold the same random values.
pub fn filled(
    ty: ElementType,
    elements: usize,
    fill: Fill,
    range: Option<[Number; 2]>,
    position: u64,
) -> Buffer {
    let scalar = ty.scalar;
    let range = range.or(scalar.is_float().then_some([Number::Float(0.5), Number::Float(1.0)]));
    let bits = |index: usize| {
        let drawn = random((position << 32) + index as u64);
        match (fill, range) {
            (Fill::Zero, _) => 0,
            (Fill::Index, _) => Number::Integer(index as i64).bits(scalar),
            (Fill::Random, None) => drawn,
            (Fill::Random, Some([Number::Integer(low), Number::Integer(high)]))
                if !scalar.is_float() =>
            {
                (i128::from(low) + i128::from(drawn) % (i128::from(high) - i128::from(low) + 1))
                    as u64
            }
            (Fill::Random, Some(_)) => within(range, scalar, drawn),
        }
    };
    let mut bytes = vec![0; elements * ty.bytes()];
    let each = bytes.par_chunks_mut(scalar.bytes()).with_min_len(1 << 16).enumerate();
    each.for_each(|(index, own)| own.copy_from_slice(&bits(index).to_le_bytes()[..own.len()]));
    Buffer { ty, bytes }
}

/// What one work-item of a whole kernel must leave in `out`.
pub struct Expected {
    tree: SyntaxTree,
    /// The starting value of each variable, as `WholeKernel::parse_expected` orders them.
    start: Vec<Value>,
    /// The index of `out` among the buffers.
    out: usize,
}

impl Expected {
    pub fn new(kernel: &WholeKernel, text: &str, variant: &Variant) -> Result<Self, Unsupported> {
        let (tree, start) = kernel.parse_expected(text, &variant.defines, variant.width)?;
        let buffers = kernel
            .arguments
            .iter()
            .filter(|argument| matches!(argument.kind, ArgumentKind::Buffer { .. }));
        Ok(Self { tree, start, out: buffers.take_while(|buffer| buffer.name != "out").count() })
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
        let out = &buffers[self.out];
        machine.variables[0] = Value::from_bits(
            out.ty.scalar,
            out.bits(id, 0).expect("each work-item has an element"),
        );
        machine.run_at(&self.tree, Place { element: id, lane: 0 })?;
        Ok(machine.variables[0])
    }
}
