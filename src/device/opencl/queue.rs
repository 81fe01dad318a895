//! An open OpenCL device: its context and its one command queue.

use super::background::QueuedCopy;
use super::discover::Found;
use super::images;
use super::memory::{self, Clearing, NO_WAIT};
use super::program::{ClProgram, build_failure, c_string};
use super::status::failure;
use crate::device::interface::{
    Access, BackgroundCopy, Buffer, Device, DeviceResult, Mapping, Program,
};
use crate::device::sensors::{Meters, Reading, Sensors};
use crate::device::source::Source;
use crate::device::{DeviceError, ErrorKind, Sampler};
use crate::hardware::version_in_tenths;
use crate::lang::{ImageFormat, SamplerSettings};
use ocl::core::{self, ContextProperties, DeviceId, Event};
use std::cell::OnceCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

struct Queue {
    device: DeviceId,
    context: core::Context,
    queue: Rc<LazyQueue>,
    /// Whether a buffer can be mapped without its contents, as it can from OpenCL 1.2 on.
    can_discard: bool,
    has_sub_buffers: bool,
    /// Set where NVIDIA's extension for placing buffers can be looked up.
    placing_platform: Option<core::PlatformId>,
    opened: Instant,
    clearing: Clearing,
    sensors: Option<Sensors>,
}

/// A command queue that is made at its first use. A process that only compiles then never has one. Under ROCm each
/// queue takes one of the card's few hardware slots, and idle ones beyond those are given turns on it.
pub struct LazyQueue {
    context: core::Context,
    device: DeviceId,
    made: OnceCell<core::CommandQueue>,
}

impl LazyQueue {
    pub fn get(&self) -> DeviceResult<&core::CommandQueue> {
        if let Some(queue) = self.made.get() {
            return Ok(queue);
        }
        let create =
            |properties| core::create_command_queue(&self.context, self.device, properties);
        let queue = create(Some(core::QUEUE_PROFILING_ENABLE))
            .or_else(|_| create(None))
            .map_err(failure("opening the device"))?;
        Ok(self.made.get_or_init(|| queue))
    }
}

impl Found {
    pub fn open(&self) -> DeviceResult<Rc<dyn Device>> {
        Ok(Rc::new(self.queue()?))
    }

    pub fn open_with_sensors(&self) -> DeviceResult<Rc<dyn Device>> {
        let place = self.place_for_sensors();
        // Each of the two takes the driver a while.
        let sensors = std::thread::spawn(move || Sensors::open(place?));
        let queue = self.queue()?;
        queue.queue.get()?;
        Ok(Rc::new(Queue { sensors: sensors.join().ok().flatten(), ..queue }))
    }

    fn queue(&self) -> DeviceResult<Queue> {
        let (device, failed) = (self.device, failure("opening the device"));
        let properties = ContextProperties::new().platform(self.platform);
        let context =
            core::create_context(Some(&properties), &[device], None, None).map_err(&failed)?;
        let queue = Rc::new(LazyQueue { context: context.clone(), device, made: OnceCell::new() });
        let version = self.reported.device_version.as_deref().and_then(version_in_tenths);
        let can_place =
            self.reported.extensions.iter().flatten().any(|name| name == "cl_nv_create_buffer");
        Ok(Queue {
            device,
            context,
            queue,
            can_discard: version >= Some(12),
            has_sub_buffers: version >= Some(11),
            placing_platform: can_place.then_some(self.platform),
            opened: Instant::now(),
            clearing: Rc::new(Instant::now().into()),
            sensors: None,
        })
    }
}

impl Queue {
    fn program(&self, created: core::Result<core::Program>) -> Result<ClProgram, String> {
        Ok(ClProgram {
            device: self.device,
            queue: self.queue.clone(),
            handle: created.map_err(build_failure)?,
        })
    }
}

impl Device for Queue {
    fn build(&self, source: &Source) -> Result<Rc<dyn Program>, String> {
        let text = c_string(source.text.clone())?;
        self.program(core::create_program_with_source(&self.context, &[text]))?.build(source)
    }

    fn load(&self, source: &Source, binary: &[u8]) -> Result<Rc<dyn Program>, String> {
        self.program(core::create_program_with_binary(&self.context, &[self.device], &[binary]))?
            .build(source)
    }

    fn buffer(&self, bytes: usize) -> DeviceResult<Buffer> {
        memory::allocate(&self.context, bytes, core::MEM_READ_WRITE, Some(self.clearing.clone()))
    }

    fn host_buffer(&self, bytes: usize) -> DeviceResult<Buffer> {
        match self.placing_platform {
            Some(platform) => memory::allocate_on_nvidias_host(platform, &self.context, bytes),
            None => memory::allocate(
                &self.context,
                bytes,
                core::MEM_READ_WRITE | core::MEM_ALLOC_HOST_PTR,
                None,
            ),
        }
    }

    fn background_copy(
        &self,
        buffer: &Buffer,
        words: usize,
        is_to_device: bool,
    ) -> DeviceResult<Box<dyn BackgroundCopy>> {
        let queue =
            LazyQueue { context: self.context.clone(), device: self.device, made: OnceCell::new() };
        queue.get()?;
        let (host, device) = (self.pinned(words)?, buffer.clone());
        Ok(Box::new(QueuedCopy { queue, host, device, is_to_device, pending: None }))
    }

    fn end_of(&self, whole: &Buffer, offset: usize) -> Option<Buffer> {
        if self.has_sub_buffers { memory::end_of(whole, offset) } else { None }
    }

    fn image(&self, format: ImageFormat, size: &[usize]) -> DeviceResult<Buffer> {
        // Only OpenCL 1.2 and later have images of one dimension, and the call that makes them.
        if size.len() == 1 && !self.can_discard {
            return Err(DeviceError {
                kind: ErrorKind::Other,
                text: "its driver is older than OpenCL 1.2".into(),
            });
        }
        images::create(&self.context, format, size)
    }

    fn sampler(&self, settings: SamplerSettings) -> DeviceResult<Sampler> {
        images::sampler(&self.context, settings).map(|sampler| Sampler(Box::new(sampler)))
    }

    fn pinned(&self, words: usize) -> DeviceResult<Box<dyn Mapping>> {
        let flags = core::MEM_READ_WRITE | core::MEM_ALLOC_HOST_PTR;
        let buffer = memory::allocate(&self.context, 4 * words, flags, None)?;
        memory::map(self.queue.get()?, &buffer, words, core::MAP_READ | core::MAP_WRITE)
    }

    fn map(&self, buffer: &Buffer, words: usize, access: Access) -> DeviceResult<Box<dyn Mapping>> {
        let flags = match access {
            Access::Read => core::MAP_READ,
            Access::Write if self.can_discard => core::MAP_WRITE_INVALIDATE_REGION,
            Access::Write => core::MAP_WRITE,
        };
        memory::map(self.queue.get()?, buffer, words, flags)
    }

    fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> DeviceResult {
        if let Some(region) = images::region(buffer) {
            return images::write(self.queue.get()?, buffer, region, data);
        }
        // SAFETY: the call blocks, so `data` outlives it, and the driver checks the length.
        unsafe {
            core::enqueue_write_buffer(
                self.queue.get()?,
                memory::handle(buffer),
                true,
                offset,
                data,
                NO_WAIT,
                None::<&mut Event>,
            )
        }
        .map_err(failure("writing a buffer"))
    }

    fn read(&self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> DeviceResult {
        if let Some(region) = images::region(buffer) {
            return images::read(self.queue.get()?, buffer, region, data);
        }
        // SAFETY: the call blocks, so `data` outlives it, and the driver checks the length.
        unsafe {
            core::enqueue_read_buffer(
                self.queue.get()?,
                memory::handle(buffer),
                true,
                offset,
                data,
                NO_WAIT,
                None::<&mut Event>,
            )
        }
        .map_err(failure("reading a buffer"))
    }

    fn copy(&self, from: &Buffer, to: &Buffer) -> DeviceResult {
        let (source, target) = (memory::handle(from), memory::handle(to));
        core::enqueue_copy_buffer::<u8, _, _, _>(
            self.queue.get()?,
            source,
            target,
            0,
            0,
            from.bytes,
            NO_WAIT,
            None::<&mut Event>,
        )
        .map_err(failure("copying a buffer"))?;
        self.finish()
    }

    fn finish(&self) -> DeviceResult {
        core::finish(self.queue.get()?).map_err(failure("the launch"))
    }

    fn wait_for_clearing(&self) {
        std::thread::sleep(self.clearing.get().saturating_duration_since(Instant::now()));
    }

    fn read_meters(&self) -> Meters {
        self.sensors.as_ref().map(Sensors::read_meters).unwrap_or_default()
    }

    fn read_clock_mhz(&self) -> Option<f64> {
        self.sensors.as_ref()?.read_clock_mhz()
    }

    fn read_sensors(&self) -> Reading {
        self.sensors.as_ref().map(Sensors::read).unwrap_or_default()
    }

    fn pause(&self, seconds: f64) {
        std::thread::sleep(Duration::from_secs_f64(seconds));
    }

    fn host_seconds(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }
}
