//! The buffers of a user's kernel, which can be put back to their first contents.

use crate::device::Buffer;
use crate::kernel::filled;
use crate::lang;
use crate::result::FindingKind;
use crate::suite::UserKernel;
use crate::suite::kernel::BufferShape;
use crate::suite::kernel::{BufferArgument, Contents};
use crate::workload::context::Context;
use crate::workload::elements::{GUARD_BYTES, POISON};
use crate::workload::fault::{Fault, Outcome};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// Buffers pass through the host's pinned memory in pieces of this size.
const PIECE_BYTES: usize = 32 << 20;

/// They are numbered in the order of the kernel's arguments.
pub struct Buffers {
    context: Rc<Context>,
    pub first_contents: Vec<lang::HostBuffer>,
    pub on_device: Vec<Buffer>,
    pub shapes: Vec<BufferShape>,
    /// For each, a larger buffer that it is the end of, and whose start is watched. OpenCL 1.0 cannot make one.
    surroundings: Vec<Option<Buffer>>,
    /// Copies on the device, from which a buffer is restored faster than from the host.
    spares: Vec<OnceCell<Option<Buffer>>>,
    has_room_for_spares: bool,
    /// Whether each holds anything but its first contents.
    is_changed: Vec<Cell<bool>>,
}

impl Buffers {
    pub fn new(
        context: &Rc<Context>,
        kernel: &UserKernel,
        shapes: Vec<BufferShape>,
    ) -> Outcome<Self> {
        let memory = context.target.memory;
        let declared = || kernel.buffers().zip(&shapes);
        let sizes = Vec::from_iter(
            declared().map(|((_, buffer), shape)| (shape.elements * buffer.ty.bytes()) as u64),
        );
        let total: u64 = sizes.iter().sum();
        if let Some(bytes) = sizes.iter().find(|bytes| **bytes > memory.buffer_bytes) {
            return Err(Fault::unsupported(format!(
                "it needs a buffer of {} MiB, and the device allows {} MiB in one",
                bytes >> 20,
                memory.buffer_bytes >> 20
            )));
        }
        // The host keeps the first contents too.
        let room = if memory.is_shared { memory.device_bytes / 2 } else { memory.device_bytes };
        if total > room {
            return Err(Fault::unsupported(format!(
                "its buffers need {} MiB, and the device has room for {} MiB",
                total >> 20,
                room >> 20
            )));
        }
        let allocate = |(((_, buffer), shape), bytes): (
            ((usize, &BufferArgument), &BufferShape),
            &u64,
        )|
         -> Outcome<(Buffer, Option<Buffer>)> {
            if let Some(format) = buffer.format() {
                let size =
                    Vec::from_iter(shape.image_size.iter().map(usize::to_string)).join(" x ");
                let lacks = |error| {
                    Fault::unsupported(format!(
                        "the device has no image of {format} with {size} texels: {error}"
                    ))
                };
                return Ok((context.device.image(format, &shape.image_size).map_err(lacks)?, None));
            }
            let (device, bytes) =
                (&context.device, (bytes + GUARD_BYTES as u64).min(memory.buffer_bytes) as usize);
            if (bytes + GUARD_BYTES) as u64 <= memory.buffer_bytes {
                let whole = device.buffer(bytes + GUARD_BYTES)?;
                if let Some(own) = device.end_of(&whole, GUARD_BYTES) {
                    context.write(&whole, 0, GUARD_BYTES, |data| data.fill(POISON))?;
                    return Ok((own, Some(whole)));
                }
            }
            Ok((device.buffer(bytes)?, None))
        };
        let (on_device, surroundings) =
            declared().zip(&sizes).map(allocate).collect::<Outcome<_>>()?;
        let contents =
            |((index, buffer), shape): ((usize, &BufferArgument), &BufferShape)| match &buffer
                .contents
            {
                Contents::Filled(fill, _) => {
                    Ok(filled(buffer.ty, shape.elements, *fill, shape.range, index as u64 + 1))
                }
                Contents::File(file) => file
                    .read()
                    .map_err(|error| Fault::mistake(format!("cannot read {}: {error}", file.name))),
            };
        Ok(Self {
            context: context.clone(),
            on_device,
            surroundings,
            first_contents: declared().map(contents).collect::<Outcome<_>>()?,
            spares: vec![OnceCell::new(); sizes.len()],
            has_room_for_spares: 2 * total <= memory.total_bytes,
            is_changed: vec![Cell::new(true); sizes.len()],
            shapes,
        })
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.first_contents.iter().map(lang::HostBuffer::elements).collect()
    }

    pub fn total_bytes(&self) -> u64 {
        self.first_contents.iter().map(|buffer| buffer.bytes.len() as u64).sum()
    }

    pub fn mark(&self, number: usize, is_changed: bool) {
        self.is_changed[number].set(is_changed);
    }

    /// Gives every buffer its first contents, and waits for that. `will_change` says which are worth a spare.
    pub fn restore(&self, will_change: &[bool]) -> Outcome {
        for number in (0..self.on_device.len()).filter(|number| self.is_changed[*number].get()) {
            let own = &self.on_device[number];
            let make_spare = || {
                let spare = self.context.device.buffer(own.bytes).ok()?;
                self.upload(number, &spare).ok().map(|()| spare)
            };
            let is_worth_one = self.has_room_for_spares
                && will_change[number]
                && self.shapes[number].image_size.is_empty();
            match is_worth_one
                .then(|| self.spares[number].get_or_init(make_spare).as_ref())
                .flatten()
            {
                Some(spare) => self.context.device.copy(spare, own)?,
                None => self.upload(number, own)?,
            }
            self.mark(number, false);
        }
        Ok(self.context.device.finish()?)
    }

    /// An image passes as a whole.
    fn piece_bytes(&self, number: usize) -> usize {
        if self.shapes[number].image_size.is_empty() {
            PIECE_BYTES
        } else {
            self.on_device[number].bytes
        }
    }

    fn upload(&self, number: usize, to: &Buffer) -> Outcome {
        let bytes = &self.first_contents[number].bytes;
        let guard = vec![POISON; to.bytes - bytes.len()];
        let pieces =
            (0..).step_by(self.piece_bytes(number)).zip(bytes.chunks(self.piece_bytes(number)));
        let guard = (!guard.is_empty()).then_some((bytes.len(), &guard[..]));
        pieces.chain(guard).try_for_each(|(offset, piece)| {
            self.context.write(to, offset, piece.len(), |data| data.copy_from_slice(piece))
        })
    }

    /// Hands `inspect` each piece of a buffer with its offset, until it finds something.
    pub fn search<T>(
        &self,
        number: usize,
        mut inspect: impl FnMut(usize, &[u8]) -> Option<T>,
    ) -> Outcome<Option<T>> {
        let length = self.first_contents[number].bytes.len();
        let mut pieces = (0..length).step_by(self.piece_bytes(number)).map(|offset| {
            let bytes = self.piece_bytes(number).min(length - offset);
            self.context
                .read(&self.on_device[number], offset, bytes, |piece| Ok(inspect(offset, piece)))
        });
        pieces.find_map(Result::transpose).transpose()
    }

    pub fn download(&self, number: usize) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.first_contents[number].bytes.len());
        self.search(number, |_, piece| {
            bytes.extend_from_slice(piece);
            None::<()>
        })?;
        Ok(bytes)
    }

    pub fn differs_from_first(&self, number: usize) -> Outcome<bool> {
        let first = &self.first_contents[number].bytes;
        let found = self.search(number, |offset, piece| {
            (*piece != first[offset..][..piece.len()]).then_some(())
        });
        found.map(|found| found.is_some())
    }

    /// Fails if anything has been written before a buffer or past these lengths, which may be less than the buffers have room for.
    pub fn check_bounds(&self, kernel: &UserKernel, lengths: &[usize]) -> Outcome {
        for (number, (index, _)) in kernel.buffers().enumerate() {
            let (first, buffer) = (&self.first_contents[number], &self.on_device[number]);
            let name = &kernel.arguments[index].name;
            let last_written =
                |found: &[u8]| Ok(found.iter().rev().position(|byte| *byte != POISON));
            if let Some(whole) = &self.surroundings[number]
                && let Some(byte) = self.context.read(whole, 0, GUARD_BYTES, last_written)?
            {
                let message = format!(
                    "it writes out of bounds: to {name}[-{}], before the buffer's start",
                    byte / first.ty.bytes() + 1
                );
                return Err(Fault::new(FindingKind::OutOfBounds, message));
            }
            let end = lengths[number] * first.ty.bytes();
            if end == buffer.bytes {
                continue;
            }
            let untouched = first.bytes[end..].iter().chain(std::iter::repeat(&POISON));
            let find = |found: &[u8]| {
                Ok(found.iter().zip(untouched).position(|(found, wanted)| found != wanted))
            };
            if let Some(byte) = self.context.read(buffer, end, buffer.bytes - end, find)? {
                let hint = if kernel.timed.main().global.is_some() {
                    "`global` is rounded up to whole groups"
                } else {
                    "`arguments` can declare more"
                };
                let element = (end + byte) / first.ty.bytes();
                let message = format!(
                    "it writes out of bounds: to {name}[{element}], which has {} elements; {hint}",
                    lengths[number]
                );
                return Err(Fault::new(FindingKind::OutOfBounds, message));
            }
        }
        Ok(())
    }
}
