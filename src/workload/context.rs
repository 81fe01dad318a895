//! The open device as workloads use it, and the host memory through which they fill and check buffers.

use super::fault::Outcome;
use crate::build::Loader;
use crate::device::{Buffer, Device, Mapping};
use crate::hardware::Target;
use std::cell::RefCell;
use std::rc::Rc;

/// Pinning is slow, so the first block is large enough for most uses.
const LEAST_PINNED_WORDS: usize = 1 << 22;
/// A shorter copy saves less time than pinning takes.
const LEAST_STAGED_BYTES: usize = 1 << 20;
/// A copy is some percent slower from memory that begins within a cache line, as `malloc`'s does.
const PAGEABLE_ALIGNMENT: usize = 64;
const PAGE_BYTES: usize = 4096;

type Spare = Rc<RefCell<Option<Box<dyn Mapping>>>>;

pub struct Context {
    pub device: Rc<dyn Device>,
    pub target: Target,
    pub loader: Rc<Loader>,
    /// Pinned memory that is not in use. Fresh memory costs more in page faults than most checks do.
    spare: Spare,
}

/// Words on the host, whose first contents are arbitrary.
pub struct HostMemory {
    words: usize,
    block: Block,
}

enum Block {
    Pageable {
        room: Vec<u32>,
        start: usize,
    },
    /// With the place to which it returns when it is dropped, if there is one.
    Pinned(Option<Box<dyn Mapping>>, Option<Spare>),
}

impl HostMemory {
    pub fn pageable(words: usize) -> Self {
        Self::placed(words, 0, PAGEABLE_ALIGNMENT)
    }

    /// For a CPU's copy from or to `other`. Its loads stall behind stores that lie a little further on in
    /// their page (4K aliasing), which costs a Zen 3 three quarters of its rate. Half a page is safe both ways.
    pub fn pageable_apart_from(words: usize, other: &[u32]) -> Self {
        Self::placed(words, other.as_ptr().addr() + PAGE_BYTES / 2, PAGE_BYTES)
    }

    /// Begins at `address` modulo `period`, which is a power of two.
    fn placed(words: usize, address: usize, period: usize) -> Self {
        let room = vec![0; words + period / 4];
        let start = address.wrapping_sub(room.as_ptr().addr()) % period / 4;
        Self { words, block: Block::Pageable { room, start } }
    }

    pub fn words(&mut self) -> &mut [u32] {
        match &mut self.block {
            Block::Pageable { room, start } => &mut room[*start..][..self.words],
            Block::Pinned(mapping, _) => {
                &mut mapping.as_mut().expect("only `drop` takes it").words()[..self.words]
            }
        }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        let Block::Pinned(mapping, Some(spare)) = &mut self.block else { return };
        let length = |mapping: &mut Option<Box<dyn Mapping>>| {
            mapping.as_mut().map(|mapping| mapping.words().len())
        };
        let mut spare = spare.borrow_mut();
        if length(mapping) > length(&mut spare) {
            *spare = mapping.take();
        }
    }
}

impl Context {
    pub fn new(device: Rc<dyn Device>, target: Target, loader: Rc<Loader>) -> Rc<Self> {
        Rc::new(Self { device, target, loader, spare: Spare::default() })
    }

    pub fn pinned(&self, words: usize) -> Outcome<HostMemory> {
        // Where the device shares the host's memory, a spare block would take from the next benchmark's.
        // A short block is quick to pin, and so not worth a large spare one.
        if self.target.memory.is_shared || 4 * words < LEAST_STAGED_BYTES {
            return Ok(HostMemory {
                words,
                block: Block::Pinned(Some(self.device.pinned(words)?), None),
            });
        }
        if let Some(spare) = self.lend_spare(words) {
            return Ok(spare);
        }
        // A spare block that is too short is freed first, since little memory can be pinned.
        self.spare.take();
        Ok(self.lent(words, self.device.pinned(words.max(LEAST_PINNED_WORDS))?))
    }

    fn lend_spare(&self, words: usize) -> Option<HostMemory> {
        let spare = self.spare.borrow_mut().take_if(|spare| spare.words().len() >= words)?;
        Some(self.lent(words, spare))
    }

    fn lent(&self, words: usize, mapping: Box<dyn Mapping>) -> HostMemory {
        HostMemory { words, block: Block::Pinned(Some(mapping), Some(self.spare.clone())) }
    }

    /// The memory that the device reaches fastest.
    fn staging(&self, bytes: usize) -> HostMemory {
        let words = bytes.div_ceil(4);
        let gains = !self.target.memory.is_shared && bytes >= LEAST_STAGED_BYTES;
        let pinned = if gains { self.pinned(words).ok() } else { self.lend_spare(words) };
        pinned.unwrap_or_else(|| HostMemory::pageable(words))
    }

    /// Reads `bytes` from `offset` on, and hands them to `inspect`. They are aligned as words are.
    pub fn read<T>(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
        inspect: impl FnOnce(&[u8]) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut staging = self.staging(bytes);
        let data = &mut bytemuck::cast_slice_mut(staging.words())[..bytes];
        self.device.read(buffer, offset, data)?;
        inspect(data)
    }

    /// Writes the `bytes` that `make` sets, from `offset` on. They are aligned as words are.
    pub fn write(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
        make: impl FnOnce(&mut [u8]),
    ) -> Outcome {
        let mut staging = self.staging(bytes);
        let data = &mut bytemuck::cast_slice_mut(staging.words())[..bytes];
        make(data);
        Ok(self.device.write(buffer, offset, data)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pageable_memory_begins_at_a_cache_line() {
        for count in [0, 1, 17, 1 << 20] {
            let mut memory = HostMemory::pageable(count);
            let words = memory.words();
            assert_eq!((words.as_ptr().addr() % 64, words.len()), (0, count));
        }
    }

    #[test]
    fn a_cpus_pageable_memory_lies_half_a_page_from_the_buffer() {
        let buffers = vec![0; 1024];
        for other in buffers.chunks(16) {
            let mut memory = HostMemory::pageable_apart_from(5000, other);
            let words = memory.words();
            let distance = words.as_ptr().addr().wrapping_sub(other.as_ptr().addr());
            assert_eq!((distance % 4096, words.len()), (2048, 5000));
        }
    }
}
