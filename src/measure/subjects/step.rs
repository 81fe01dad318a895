//! A step's generated kernel on a device.

use super::candidate::Built;
use super::step_check::StepCheck;
use super::{Check, Facts, POISON, Run, Subject, element, to_bytes};
use crate::device::{Arg, Buffer, Geometry, Kernel, Queue};
use crate::hardware::Dialect;
use crate::kernel::{Frame, Layout, ROWS};
use crate::measure::Fault;
use crate::measure::geometry::Demands;
use crate::measure::stamps::{self, STAMP_BYTES};
use crate::suite::Step;

// The places of the kernel's arguments.
const OUT: usize = 0;
const COUNTS: usize = 1;
const STAMPS: usize = 2;
const INPUTS: usize = 3;
const ITERATIONS: usize = 4;
const STRIDE: usize = 5;
const CONSTANTS: usize = 6;

/// A shorter loop spends too much of one chain's time on the loop itself.
const LATENCY_UNROLL: u32 = 4;

pub struct StepSubject {
    queue: Queue,
    kernel: Kernel,
    facts: Facts,
    check: StepCheck,
    warp_size: usize,
    outputs: Outputs,
    _inputs: Buffer,
}

struct Outputs {
    work_items: usize,
    out: Buffer,
    counts: Buffer,
    stamps: Buffer,
}

impl Outputs {
    fn new(
        queue: &Queue,
        kernel: &Kernel,
        work_items: usize,
        item_bytes: usize,
        warp_size: usize,
    ) -> Result<Self, Fault> {
        let outputs = Self {
            work_items,
            out: queue.buffer(work_items * item_bytes)?,
            counts: queue.buffer(work_items * 4)?,
            stamps: queue.buffer(work_items.div_ceil(warp_size) * STAMP_BYTES)?,
        };
        for (index, buffer) in
            [(OUT, &outputs.out), (COUNTS, &outputs.counts), (STAMPS, &outputs.stamps)]
        {
            kernel.set(index, Arg::Buffer(buffer))?;
        }
        Ok(outputs)
    }
}

impl StepSubject {
    pub fn new(
        built: Built<'_>,
        name: &str,
        step: &Step,
        layout: &Layout,
        frame: Frame,
    ) -> Result<Self, Fault> {
        let Built { queue, program, hash, ops, benchmark, launch_limit } = built;
        let kernel = queue.kernel(&program, name)?;
        let check = StepCheck::new(step, layout, benchmark.tolerance);
        let size = step.ty.bytes();
        let start = to_bytes(&check.inputs.values, size);
        let inputs = queue.buffer(start.len())?;
        queue.write(&inputs, &start)?;
        kernel.set(INPUTS, Arg::Buffer(&inputs))?;
        kernel.set(STRIDE, Arg::Bytes(&1u32.to_le_bytes()))?;
        for (index, bits) in check.inputs.constants.iter().enumerate() {
            kernel.set(CONSTANTS + index, Arg::Bytes(&bits.to_le_bytes()[..size]))?;
        }
        let facts = Facts {
            ops_per_iteration: ops * f64::from(layout.steps() * layout.variant.width),
            operand_bytes: size,
            demands: Demands { max_group_size: kernel.max_group_size, ..Demands::default() },
            counts_cycles: frame.reads_counter,
            shows_latency: check.is_serial() && layout.unroll >= LATENCY_UNROLL,
            retries: false,
            launch_limit,
            hash,
        };
        let warp_size = frame.warp_size as usize;
        let outputs = Outputs::new(&queue, &kernel, 1 << 12, check.item_bytes(), warp_size)?;
        let mut subject = Self { queue, kernel, facts, check, warp_size, outputs, _inputs: inputs };
        if frame.dialect == Some(Dialect::Ptx) && step.reqd_work_group_size.is_none() {
            subject.find_largest_group();
        }
        Ok(subject)
    }

    /// NVIDIA's driver gives 256 as the limit of any kernel, but takes what the registers allow
    /// and refuses the rest cleanly.
    fn find_largest_group(&mut self) {
        let fits =
            |size: &u32| self.launch(Geometry { groups: 1, group_size: *size as usize }, 1).is_ok();
        let found = [1024, 768, 512, 384].into_iter().find(fits);
        self.facts.demands.max_group_size = self.facts.demands.max_group_size.max(found);
    }

    fn reserve(&mut self, work_items: usize) -> Result<(), Fault> {
        if work_items > self.outputs.work_items {
            let (room, bytes) = (work_items.next_power_of_two(), self.check.item_bytes());
            self.outputs = Outputs::new(&self.queue, &self.kernel, room, bytes, self.warp_size)?;
        }
        Ok(())
    }

    fn output_of(&mut self, geometry: Geometry, iterations: u32) -> Result<Vec<u8>, Fault> {
        let bytes = geometry.work_items() * self.check.item_bytes();
        self.reserve(geometry.work_items())?;
        self.queue.write(&self.outputs.out, &vec![POISON; bytes])?;
        self.launch(geometry, iterations)?;
        self.confirm_iterations(geometry, iterations)?;
        Ok(self.queue.read(&self.outputs.out, bytes)?)
    }
}

impl Subject for StepSubject {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn launch(&mut self, geometry: Geometry, iterations: u32) -> Result<Run, Fault> {
        self.reserve(geometry.work_items())?;
        self.kernel.set(ITERATIONS, Arg::Bytes(&iterations.to_le_bytes()))?;
        let timing = self.queue.launch(&self.kernel, geometry)?;
        let mut counted = None;
        if self.facts.counts_cycles {
            let warps = geometry.work_items().div_ceil(self.warp_size);
            counted = stamps::read(&self.queue, &self.outputs.stamps, warps)?;
        }
        Ok(Run { timing, counted })
    }

    fn confirm_iterations(&mut self, geometry: Geometry, iterations: u32) -> Result<(), Fault> {
        let counts = self.queue.read(&self.outputs.counts, geometry.work_items() * 4)?;
        let mut counts = (0..geometry.work_items()).map(|id| element(&counts, 4, id));
        match counts.find(|count| *count != u64::from(iterations)) {
            None => Ok(()),
            Some(count) => Err(Fault::failed(format!(
                "the loop stopped early: a work-item counted {count} iterations of {iterations}; \
                 the step must not leave the loop, and some drivers cut long loops short"
            ))),
        }
    }

    fn check_output(&mut self, geometry: Geometry) -> Result<Check, Fault> {
        let groups = geometry.groups.max(ROWS.div_ceil(geometry.group_size));
        let geometry = Geometry { groups, ..geometry };
        let outputs = [self.output_of(geometry, 1)?, self.output_of(geometry, 2)?];
        self.check.short_launches(&outputs)
    }

    fn check_long_launch(
        &mut self,
        geometry: Geometry,
        iterations: u32,
    ) -> Result<Option<String>, Fault> {
        let output = self.output_of(geometry, iterations)?;
        self.check.long_launch(&output).map(|()| None)
    }
}
