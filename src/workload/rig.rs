//! The memory of one problem: its buffers, their contents, and a limit on them all.

use super::pattern::Pattern;
use super::{Outcome, SIZE, Workload};
use crate::device::{Arg, Buffer, Geometry, Kernel, Queue};
use crate::hardware::Target;
use crate::kernel::ProgramText;
use crate::measure::Fault;
use crate::result::Params;

/// Long operations on a buffer go in pieces of this many words.
const PIECE_WORDS: usize = 1 << 23;
const POISON: Pattern = Pattern::constant(0xa5a5_a5a5);

/// The kernel of `cl/fill.cl`.
pub struct Filler(Kernel);

impl Filler {
    pub fn new(queue: &Queue) -> Outcome<Self> {
        let text = ProgramText::plain(include_str!("../../cl/fill.cl"));
        let program = queue.build(&text).map_err(|_| {
            Fault::failed("the driver cannot compile the kernel that makes the input")
        })?;
        Ok(Self(queue.kernel(&program, "fill")?))
    }
}

pub struct Rig<'a> {
    pub queue: &'a Queue,
    pub target: &'a Target,
    pub workload: &'static Workload,
    /// The most that any launch of a loop will have.
    pub work_items: usize,
    problem: &'a Params,
    filler: &'a Filler,
    used_bytes: u64,
    outputs: Vec<Buffer>,
}

impl<'a> Rig<'a> {
    pub fn new(
        queue: &'a Queue,
        target: &'a Target,
        filler: &'a Filler,
        workload: &'static Workload,
        problem: &'a Params,
        work_items: usize,
    ) -> Self {
        Self {
            queue,
            target,
            workload,
            work_items,
            problem,
            filler,
            used_bytes: 0,
            outputs: Vec::new(),
        }
    }

    /// Validation has given each of the workload's parameters a value.
    pub fn parameter(&self, name: &str) -> usize {
        self.problem[name] as usize
    }

    pub fn size(&self) -> usize {
        self.parameter(SIZE)
    }

    fn claim(&mut self, bytes: usize) -> Outcome {
        self.used_bytes += bytes as u64;
        let limit = self.target.memory.total_bytes;
        if self.used_bytes <= limit {
            return Ok(());
        }
        Err(Fault::skipped(format!(
            "it needs more than the {} MiB of memory that a benchmark may use on this device",
            limit >> 20
        )))
    }

    /// Counts a copy on the host, where that takes the device's memory too.
    pub fn claim_on_host(&mut self, words: usize) -> Outcome {
        if self.target.memory.is_shared { self.claim(4 * words) } else { Ok(()) }
    }

    /// It is rounded up to whole vectors of four words.
    pub fn buffer(&mut self, words: usize) -> Outcome<Buffer> {
        let bytes = 4 * words.max(1).next_multiple_of(4);
        let limit = self.target.memory.buffer_bytes;
        if bytes as u64 > limit {
            return Err(Fault::skipped(format!(
                "it needs a buffer of {} MiB, and the device's memory allows {} MiB in one",
                bytes >> 20,
                limit >> 20
            )));
        }
        self.claim(bytes)?;
        Ok(self.queue.buffer(bytes)?)
    }

    /// A buffer that `poison_outputs` spoils, so that no kernel gets credit for another's work.
    pub fn output(&mut self, words: usize) -> Outcome<Buffer> {
        let buffer = self.buffer(words)?;
        self.outputs.push(buffer.clone());
        Ok(buffer)
    }

    pub fn input(&mut self, words: usize, pattern: Pattern) -> Outcome<Buffer> {
        let buffer = self.buffer(words)?;
        self.fill(&buffer, pattern)?;
        Ok(buffer)
    }

    pub fn poison_outputs(&self) -> Outcome {
        self.outputs.iter().try_for_each(|buffer| self.fill(buffer, POISON))
    }

    pub fn fill(&self, buffer: &Buffer, pattern: Pattern) -> Outcome {
        let kernel = &self.filler.0;
        let group_size = match self.target.is_cpu {
            true => 1,
            false => self.target.max_group_size.min(kernel.max_group_size.unwrap_or(256)).min(256),
        } as usize;
        let (words, tile) = (buffer.bytes / 4, 4096);
        kernel.set(0, Arg::Buffer(buffer))?;
        for first in (0..words).step_by(PIECE_WORDS) {
            let end = words.min(first + PIECE_WORDS);
            let Pattern { base, mask, seed, ramp_shift } = pattern;
            let values = [first as u32, end as u32, tile as u32, base, mask, seed, ramp_shift];
            for (index, value) in values.into_iter().enumerate() {
                kernel.set(index + 1, Arg::Word(value))?;
            }
            self.queue
                .launch(kernel, Geometry { groups: (end - first).div_ceil(tile), group_size })?;
        }
        Ok(())
    }

    pub fn write(&self, buffer: &Buffer, words: &[u32]) -> Outcome {
        Ok(self.queue.write(buffer, bytemuck::cast_slice(words))?)
    }

    pub fn read(&self, buffer: &Buffer, count: usize) -> Outcome<Vec<u32>> {
        let mut words = vec![0; count];
        self.queue.read_into(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }

    /// Hands `check` each piece of a large buffer, with the index of its first word.
    pub fn read_pieces(
        &self,
        buffer: &Buffer,
        count: usize,
        mut check: impl FnMut(usize, &[u32]) -> Outcome,
    ) -> Outcome {
        let mut piece = vec![0; count.min(PIECE_WORDS)];
        for first in (0..count).step_by(PIECE_WORDS) {
            let piece = &mut piece[..PIECE_WORDS.min(count - first)];
            self.queue.read_into(buffer, 4 * first, bytemuck::cast_slice_mut(piece))?;
            check(first, piece)?;
        }
        Ok(())
    }
}
