//! Buffers, and the copies to, from and between them.

use super::{DeviceError, Outcome, Queue};
use ocl::core::{self, Event, MemMap};
use ocl::ffi;

#[derive(Clone)]
pub struct Buffer {
    pub(super) handle: core::Mem,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// A buffer's words in the host's address space, until this is dropped.
pub struct Mapping {
    queue: Queue,
    buffer: Buffer,
    map: MemMap<u32>,
    words: usize,
}

impl Mapping {
    pub fn words(&mut self) -> &mut [u32] {
        // SAFETY: the driver mapped this many words, and they stay mapped while `self` lives.
        unsafe { self.map.as_slice_mut(self.words) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // A failure here shows as wrong output, or in the next call.
        let _ = core::enqueue_unmap_mem_object(
            &self.queue.queue,
            &self.buffer.handle,
            &self.map,
            NO_WAIT,
            None::<&mut Event>,
        );
    }
}

const NO_WAIT: Option<Event> = None;

impl Queue {
    pub fn buffer(&self, bytes: usize) -> Outcome<Buffer> {
        self.allocate(bytes, core::MEM_READ_WRITE)
    }

    /// Host memory from the driver, which every vendor pins.
    pub fn pinned(&self, words: usize) -> Outcome<Mapping> {
        let buffer = self.allocate(4 * words, core::MEM_READ_WRITE | core::MEM_ALLOC_HOST_PTR)?;
        self.map_with(&buffer, words, core::MAP_READ | core::MAP_WRITE)
    }

    pub fn map(&self, buffer: &Buffer, words: usize, access: Access) -> Outcome<Mapping> {
        let flags = match access {
            Access::Read => core::MAP_READ,
            // Before OpenCL 1.2, mapping for a write fetches the old contents first.
            Access::Write if self.can_discard => core::MAP_WRITE_INVALIDATE_REGION,
            Access::Write => core::MAP_WRITE,
        };
        self.map_with(buffer, words, flags)
    }

    fn map_with(&self, buffer: &Buffer, words: usize, flags: core::MapFlags) -> Outcome<Mapping> {
        // SAFETY: the call blocks, the driver checks the length, and `Mapping` owns the pointer.
        let map = unsafe {
            core::enqueue_map_buffer(
                &self.queue,
                &buffer.handle,
                true,
                flags,
                0,
                words,
                NO_WAIT,
                None::<&mut Event>,
            )
        }
        .map_err(DeviceError::during("mapping a buffer"))?;
        Ok(Mapping { queue: self.clone(), buffer: buffer.clone(), map, words })
    }

    /// A read-only image of one row. `ocl` has only the call of OpenCL 1.2, which old drivers lack.
    pub fn image_row(&self, texels: &[[u32; 4]]) -> Outcome<Buffer> {
        let mut format = ffi::cl_image_format {
            image_channel_order: ffi::CL_RGBA,
            image_channel_data_type: ffi::CL_UNSIGNED_INT32,
        };
        let (flags, mut status) = (ffi::CL_MEM_READ_ONLY | ffi::CL_MEM_COPY_HOST_PTR, 0);
        let data = texels.as_ptr().cast_mut().cast();
        // SAFETY: the driver only reads `texels`, which fill the image, before it returns. The
        // handle is new, so `Mem` may own it.
        unsafe {
            let image = ffi::clCreateImage2D(
                self.context.as_ptr(),
                flags,
                &mut format,
                texels.len(),
                1,
                0,
                data,
                &mut status,
            );
            if status != 0 || image.is_null() {
                return Err(DeviceError {
                    text: format!("making an image failed ({status})"),
                    status: None,
                });
            }
            Ok(Buffer { handle: core::Mem::from_raw_create_ptr(image), bytes: size_of_val(texels) })
        }
    }

    fn allocate(&self, bytes: usize, flags: core::MemFlags) -> Outcome<Buffer> {
        // SAFETY: no host memory is passed, so the buffer refers to none.
        unsafe { core::create_buffer::<_, u8>(&self.context, flags, bytes.max(1), None) }
            .map(|handle| Buffer { handle, bytes })
            .map_err(DeviceError::during(&format!("allocating {bytes} bytes")))
    }

    pub fn write(&self, buffer: &Buffer, data: &[u8]) -> Outcome<()> {
        // SAFETY: the call blocks, so `data` outlives it, and the driver checks the length.
        unsafe {
            core::enqueue_write_buffer(
                &self.queue,
                &buffer.handle,
                true,
                0,
                data,
                NO_WAIT,
                None::<&mut Event>,
            )
        }
        .map_err(DeviceError::during("writing a buffer"))
    }

    pub fn read(&self, buffer: &Buffer, bytes: usize) -> Outcome<Vec<u8>> {
        let mut data = vec![0u8; bytes];
        self.read_into(buffer, 0, &mut data).map(|()| data)
    }

    pub fn read_into(&self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> Outcome<()> {
        // SAFETY: the call blocks, so `data` outlives it, and the driver checks the length.
        unsafe {
            core::enqueue_read_buffer(
                &self.queue,
                &buffer.handle,
                true,
                offset,
                data,
                NO_WAIT,
                None::<&mut Event>,
            )
        }
        .map_err(DeviceError::during("reading a buffer"))
    }

    /// Copies all of `from`, and waits for it.
    pub fn copy(&self, from: &Buffer, to: &Buffer) -> Outcome<()> {
        core::enqueue_copy_buffer::<u8, _, _, _>(
            &self.queue,
            &from.handle,
            &to.handle,
            0,
            0,
            from.bytes,
            NO_WAIT,
            None::<&mut Event>,
        )
        .map_err(DeviceError::during("copying a buffer"))?;
        self.finish()
    }
}
