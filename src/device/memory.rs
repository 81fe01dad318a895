//! Buffers, and the copies to, from and between them.

use super::{DeviceError, Outcome, Queue};
use ocl::core::{self, Event};

#[derive(Clone)]
pub struct Buffer {
    pub(super) handle: core::Mem,
    pub bytes: usize,
}

const NO_WAIT: Option<Event> = None;

impl Queue {
    pub fn buffer(&self, bytes: usize) -> Outcome<Buffer> {
        // SAFETY: no host memory is passed, so the buffer refers to none.
        unsafe {
            core::create_buffer::<_, u8>(&self.context, core::MEM_READ_WRITE, bytes.max(1), None)
        }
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
