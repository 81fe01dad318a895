//! A struct's members, laid out as OpenCL C lays them out.

use super::quantity::{LineError, Quantity};
use crate::lang::ElementType;
use crate::suite::Defines;
use serde::{Deserialize, Serialize};

pub const MAX_STRUCT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    ty: ElementType,
    /// It is an array if this is more than 1.
    count: usize,
    /// One for each lane of each element, or one for all.
    pub values: Vec<Quantity>,
}

impl Field {
    pub fn new(ty: ElementType, count: usize, values: Vec<Quantity>) -> Result<Self, String> {
        if !(1..=MAX_STRUCT_BYTES).contains(&count) {
            return Err(format!("a field's `count` lies between 1 and {MAX_STRUCT_BYTES}"));
        }
        match (values.len(), count) {
            (given, _) if given == 1 || given == count * ty.lanes => Ok(Self { ty, count, values }),
            (_, 1) => Err(format!("the value of a {ty} is one number, or one for each lane")),
            _ => Err(format!(
                "the value of {count} times {ty} is one number, or {}",
                count * ty.lanes
            )),
        }
    }
}

/// Where each field begins, and the size of the whole. Every type is aligned to its own size.
pub fn struct_layout(fields: &[Field]) -> (Vec<usize>, usize) {
    let (mut offsets, mut end) = (Vec::new(), 0usize);
    for field in fields {
        let start = end.next_multiple_of(field.ty.bytes());
        offsets.push(start);
        end = start + field.count * field.ty.bytes();
    }
    (offsets, end.next_multiple_of(fields.iter().map(|field| field.ty.bytes()).max().unwrap_or(1)))
}

pub fn struct_bytes(fields: &[Field], axes: &Defines) -> Result<Vec<u8>, LineError> {
    let ((offsets, size), mut bytes) = (struct_layout(fields), Vec::new());
    for (Field { ty, count, values }, offset) in fields.iter().zip(offsets) {
        let bits: Vec<u64> =
            values.iter().map(|value| value.bits(ty.scalar, axes)).collect::<Result<_, _>>()?;
        let all = Vec::from_iter(bits.into_iter().cycle().take(count * ty.lanes));
        bytes.resize(offset, 0);
        bytes.extend(all.chunks(ty.lanes).flat_map(|lanes| ty.to_bytes(lanes)));
    }
    bytes.resize(size, 0);
    Ok(bytes)
}
