//! What the buffers of a user's kernel hold before a launch.

use super::inputs::{random, within};
use crate::lang::{ElementType, HostBuffer};
use crate::suite::{Fill, Number};
use rayon::prelude::*;

/// `position` is that of the argument, so that no two buffers hold the same random values.
pub fn filled(
    ty: ElementType,
    elements: usize,
    fill: Fill,
    range: Option<[Number; 2]>,
    position: u64,
) -> HostBuffer {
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
    HostBuffer { ty, bytes }
}
