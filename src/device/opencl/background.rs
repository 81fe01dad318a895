//! Copies on a queue of their own, which go on while the host and the main queue do other things.

use super::memory::{self, NO_WAIT};
use super::queue::LazyQueue;
use super::status::failure;
use crate::device::interface::{BackgroundCopy, Buffer, DeviceResult, Mapping};
use ocl::core::{self, Event};

pub struct QueuedCopy {
    pub queue: LazyQueue,
    pub host: Box<dyn Mapping>,
    pub device: Buffer,
    pub is_to_device: bool,
    /// That of the last copy, until it has been waited for.
    pub pending: Option<Event>,
}

impl BackgroundCopy for QueuedCopy {
    fn start(&mut self) -> DeviceResult {
        let (queue, buffer) = (self.queue.get()?, memory::handle(&self.device));
        let (host, mut event) = (self.host.words(), Event::null());
        // SAFETY: the host's words are neither lent out nor freed before `wait` has returned.
        unsafe {
            if self.is_to_device {
                core::enqueue_write_buffer(queue, buffer, false, 0, host, NO_WAIT, Some(&mut event))
            } else {
                core::enqueue_read_buffer(queue, buffer, false, 0, host, NO_WAIT, Some(&mut event))
            }
        }
        .map_err(failure("starting a copy"))?;
        self.pending = Some(event);
        core::flush(queue).map_err(failure("starting a copy"))
    }

    fn has_ended(&self) -> bool {
        self.pending.as_ref().is_none_or(|event| event.is_complete().unwrap_or(true))
    }

    fn wait(&mut self) -> DeviceResult {
        let ended = self.pending.take().map(|event| core::wait_for_event(&event));
        ended.unwrap_or(Ok(())).map_err(failure("a copy"))
    }

    fn host_words(&mut self) -> DeviceResult<&mut [u32]> {
        self.wait()?;
        Ok(self.host.words())
    }
}

impl Drop for QueuedCopy {
    fn drop(&mut self) {
        // A copy that has failed no longer uses the memory either.
        let _ = self.wait();
    }
}
