//! The memory of one problem: its buffers, their contents, and a limit on them all.

use super::launcher::arguments;
use super::pattern::{Pattern, compute_into};
use crate::device::{Arg, Buffer, Device, Geometry, Kernel, Program, Source};
use crate::hardware::Target;
use crate::lang::ImageFormat;
use crate::result::FindingKind;
use crate::result::Params;
use crate::suite::SIZE;
use crate::workload::context::Context;
use crate::workload::fault::{Fault, Outcome};
use std::rc::Rc;
use std::sync::Arc;

/// Long operations on a buffer go in pieces of this many words.
const PIECE_WORDS: usize = 1 << 23;
/// What one work-group of a kernel that makes input takes.
const TILE_WORDS: usize = 4096;
const POISON: Pattern = Pattern::constant(0xa5a5_a5a5);
const UNFILLED: u32 = 0x5a5a_5a5a;

pub fn fill_source() -> Source {
    Source::plain(include_str!("../../../cl/fill.cl"))
}

pub struct Workspace {
    pub context: Rc<Context>,
    /// The most that any launch of a loop will have.
    pub work_items: usize,
    /// The line of the first cache: as measured, or else as the driver reports it.
    pub line_bytes: usize,
    problem: Params,
    support: Rc<dyn Program>,
    fill_kernel: Box<dyn Kernel>,
    used_bytes: u64,
    outputs: Vec<Buffer>,
}

impl Workspace {
    pub fn new(
        context: Rc<Context>,
        problem: Params,
        work_items: usize,
        line_bytes: usize,
    ) -> Outcome<Self> {
        let support = (context.loader.program(&Arc::new(fill_source()))).map_err(|_| {
            Fault::new(
                FindingKind::BuildFailed,
                "the driver cannot compile the kernel that makes the input",
            )
        })?;
        let fill_kernel = support.kernel("fill")?;
        Ok(Self {
            context,
            work_items,
            line_bytes,
            problem,
            support,
            fill_kernel,
            used_bytes: 0,
            outputs: Vec::new(),
        })
    }

    pub fn device(&self) -> &dyn Device {
        &*self.context.device
    }

    pub fn target(&self) -> &Target {
        &self.context.target
    }

    /// Validation has given each of the workload's parameters a value.
    pub fn parameter(&self, name: &str) -> usize {
        self.problem[name] as usize
    }

    /// The value of a macro under `defines`, if it has just one.
    pub fn fixed_define(&self, name: &str) -> Option<usize> {
        self.problem.get(name).and_then(|value| usize::try_from(*value).ok())
    }

    pub fn size(&self) -> usize {
        self.parameter(SIZE)
    }

    fn claim(&mut self, bytes: usize) -> Outcome {
        self.used_bytes += bytes as u64;
        let limit = self.target().memory.total_bytes;
        if self.used_bytes <= limit {
            return Ok(());
        }
        Err(Fault::unsupported(format!(
            "it needs more than the {} MiB of memory that a benchmark may use on this device",
            limit >> 20
        )))
    }

    /// Counts a copy on the host, where that takes the device's memory too.
    pub fn claim_on_host(&mut self, words: usize) -> Outcome {
        if self.target().memory.is_shared { self.claim(4 * words) } else { Ok(()) }
    }

    /// It is rounded up to whole vectors of four words.
    pub fn buffer(&mut self, words: usize) -> Outcome<Buffer> {
        let bytes = 4 * words.max(1).next_multiple_of(4);
        let limit = self.target().memory.buffer_bytes;
        if bytes as u64 > limit {
            return Err(Fault::unsupported(format!(
                "it needs a buffer of {} MiB, and the device's memory allows {} MiB in one",
                bytes >> 20,
                limit >> 20
            )));
        }
        self.claim(bytes)?;
        Ok(self.device().buffer(bytes)?)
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

    pub fn image(
        &mut self,
        format: ImageFormat,
        size: [usize; 2],
        contents: &[u8],
    ) -> Outcome<Buffer> {
        self.claim(contents.len())?;
        let image = self.device().image(format, &size)?;
        self.device().write(&image, 0, contents)?;
        Ok(image)
    }

    /// The launch in which one of the kernels of `cl/fill.cl` covers `count` words.
    fn tiled(&self, kernel: &dyn Kernel, count: usize) -> Geometry {
        let target = self.target();
        let largest =
            kernel.limits().max_group_size.unwrap_or(256).min(target.max_group_size).min(256);
        let group_size = if target.profile.prefers_lone_items { 1 } else { largest as usize };
        Geometry { groups: count.div_ceil(TILE_WORDS), group_size }
    }

    /// Sets the word at each of `places` to the next of them, and leaves the other words as they are.
    pub fn link(&mut self, buffer: &Buffer, places: &[u32]) -> Outcome {
        let (kernel, list) = (self.support.kernel("link_places")?, self.buffer(places.len())?);
        self.write(&list, places)?;
        for (index, argument) in
            arguments![buffer, &list, places.len(), TILE_WORDS].iter().enumerate()
        {
            kernel.set(index, *argument)?;
        }
        kernel.enqueue_untimed(self.tiled(&*kernel, places.len()))?;
        Ok(self.device().finish()?)
    }

    pub fn fill(&self, buffer: &Buffer, pattern: Pattern) -> Outcome {
        let (kernel, words) = (&*self.fill_kernel, buffer.bytes / 4);
        // If the device runs no kernels, this word stays, and so what an earlier run has left cannot pass a check.
        self.write(buffer, &[UNFILLED])?;
        kernel.set(0, Arg::Buffer(buffer))?;
        for first in (0..words).step_by(PIECE_WORDS) {
            let end = words.min(first + PIECE_WORDS);
            let Pattern { base, mask, seed, ramp_shift } = pattern;
            let values =
                [first as u32, end as u32, TILE_WORDS as u32, base, mask, seed, ramp_shift];
            for (index, value) in values.into_iter().enumerate() {
                kernel.set(index + 1, Arg::Word(value))?;
            }
            kernel.enqueue_untimed(self.tiled(kernel, end - first))?;
            self.device().finish()?;
        }
        Ok(())
    }

    pub fn write(&self, buffer: &Buffer, words: &[u32]) -> Outcome {
        Ok(self.device().write(buffer, 0, bytemuck::cast_slice(words))?)
    }

    /// Sets a buffer's first `count` words by their indices, with no copy of them all on the host.
    pub fn write_each(
        &self,
        buffer: &Buffer,
        count: usize,
        word: impl Fn(usize) -> u32 + Sync,
    ) -> Outcome {
        (0..count).step_by(PIECE_WORDS).try_for_each(|first| {
            let bytes = 4 * PIECE_WORDS.min(count - first);
            self.context.write(buffer, 4 * first, bytes, |piece| {
                compute_into(first, bytemuck::cast_slice_mut(piece), &word)
            })
        })
    }

    /// For a few words.
    pub fn read(&self, buffer: &Buffer, count: usize) -> Outcome<Vec<u32>> {
        self.context.read(buffer, 0, 4 * count, |bytes| Ok(bytemuck::cast_slice(bytes).to_vec()))
    }

    /// Hands `check` a buffer's first `count` words.
    pub fn check(
        &self,
        buffer: &Buffer,
        count: usize,
        check: impl FnOnce(&[u32]) -> Outcome,
    ) -> Outcome {
        self.context.read(buffer, 0, 4 * count, |bytes| check(bytemuck::cast_slice(bytes)))
    }

    /// Hands `check` each piece of a large buffer, with the index of its first word.
    pub fn check_pieces(
        &self,
        buffer: &Buffer,
        count: usize,
        mut check: impl FnMut(usize, &[u32]) -> Outcome,
    ) -> Outcome {
        (0..count).step_by(PIECE_WORDS).try_for_each(|first| {
            let bytes = 4 * PIECE_WORDS.min(count - first);
            self.context
                .read(buffer, 4 * first, bytes, |piece| check(first, bytemuck::cast_slice(piece)))
        })
    }
}
