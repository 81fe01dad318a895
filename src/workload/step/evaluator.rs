//! Evaluates an expression on the device, once for each input and outside any timed loop.

use crate::device::{Arg, Buffer, Geometry, Kernel, Program};
use crate::kernel::{EVALUATING_KERNEL, Input};
use crate::lang::{Scalar, scalar_bits};
use crate::workload::context::Context;
use crate::workload::elements::{POISON, to_bytes};
use crate::workload::fault::Outcome;

const GROUP_SIZE: usize = 128;

pub struct Evaluator<'a> {
    pub context: &'a Context,
    kernel: Box<dyn Kernel>,
    ty: Scalar,
}

/// Enough groups for this many work-items.
pub fn covering(kernel: &dyn Kernel, work_items: usize) -> Geometry {
    let group_size =
        kernel.limits().max_group_size.map_or(GROUP_SIZE, |most| GROUP_SIZE.min(1 << most.ilog2()));
    Geometry { groups: work_items.div_ceil(group_size), group_size }
}

impl<'a> Evaluator<'a> {
    /// `program` is one of the expression's linked form.
    pub fn new(context: &'a Context, program: &dyn Program, ty: Scalar) -> Outcome<Self> {
        Ok(Self { context, kernel: program.kernel(EVALUATING_KERNEL)?, ty })
    }

    /// The bits of the result for each input.
    pub fn results(&self, inputs: &[Input]) -> Outcome<Vec<u64>> {
        let (device, size) = (&self.context.device, self.ty.bytes());
        let operands = to_bytes(inputs.as_flattened(), size);
        let (from, to) = (device.buffer(operands.len())?, device.buffer(inputs.len() * size)?);
        device.write(&from, 0, &operands)?;
        device.write(&to, 0, &vec![POISON; to.bytes])?;
        self.enqueue(&to, Some(&from), 0, inputs.len())?;
        self.context.read(&to, 0, to.bytes, |bytes| {
            Ok((0..inputs.len()).map(|index| scalar_bits(bytes, size, index)).collect())
        })
    }

    /// With no buffer of `operands`, the inputs are the floats from the bits `first` on.
    pub fn enqueue(
        &self,
        results: &Buffer,
        operands: Option<&Buffer>,
        first: u32,
        count: usize,
    ) -> Outcome {
        let arguments: [Arg<'_>; 5] = [
            results.into(),
            operands.unwrap_or(results).into(),
            u32::from(operands.is_some()).into(),
            first.into(),
            count.into(),
        ];
        for (index, argument) in arguments.into_iter().enumerate() {
            self.kernel.set(index, argument)?;
        }
        Ok(self.kernel.enqueue_untimed(covering(&*self.kernel, count))?)
    }
}
