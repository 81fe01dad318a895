//! What the engine asks of a device.

use super::error::DeviceError;
use super::sensors::{Meters, Reading};
use super::signature::KernelParameter;
use super::source::Source;
use crate::lang::{ImageFormat, SamplerSettings};
use std::any::Any;
use std::rc::Rc;

pub type DeviceResult<T = ()> = Result<T, DeviceError>;

/// An open device with one queue, which runs its commands in order.
pub trait Device {
    /// The error is the compiler's log.
    fn build(&self, source: &Source) -> Result<Rc<dyn Program>, String>;
    /// `binary` is what a build of `source` gave, in this process or in another.
    fn load(&self, source: &Source, binary: &[u8]) -> Result<Rc<dyn Program>, String>;

    fn buffer(&self, bytes: usize) -> DeviceResult<Buffer>;
    /// A buffer that stays in the host's memory while kernels use it, if the driver allows that.
    fn host_buffer(&self, bytes: usize) -> DeviceResult<Buffer>;
    /// The part of a buffer from `offset` on, where the driver can make one. It must not outlive `whole`.
    fn end_of(&self, _whole: &Buffer, _offset: usize) -> Option<Buffer> {
        None
    }
    /// An image with one to three sizes. It is read and written only as a whole, and not copied.
    fn image(&self, format: ImageFormat, size: &[usize]) -> DeviceResult<Buffer>;
    fn sampler(&self, settings: SamplerSettings) -> DeviceResult<Sampler>;
    /// Host memory from the driver, which every vendor pins.
    fn pinned(&self, words: usize) -> DeviceResult<Box<dyn Mapping>>;
    fn map(&self, buffer: &Buffer, words: usize, access: Access) -> DeviceResult<Box<dyn Mapping>>;
    fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> DeviceResult;
    fn read(&self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> DeviceResult;
    /// Copies all of `from`, and waits for the end of that.
    fn copy(&self, from: &Buffer, to: &Buffer) -> DeviceResult;

    /// Prepares copies between a buffer's first `words` and as many in pinned memory.
    fn background_copy(
        &self,
        buffer: &Buffer,
        words: usize,
        is_to_device: bool,
    ) -> DeviceResult<Box<dyn BackgroundCopy>>;

    /// Waits until the queue is empty.
    fn finish(&self) -> DeviceResult;
    /// Waits until the driver has cleared the memory of the buffers that were dropped. It does that
    /// in the background, and takes an eighth of an H100's bandwidth meanwhile.
    fn wait_for_clearing(&self);
    /// Empty unless the device was opened with its sensors, and has some.
    fn read_sensors(&self) -> Reading;
    fn read_meters(&self) -> Meters;
    fn read_clock_mhz(&self) -> Option<f64>;
    /// Leaves the device idle.
    fn pause(&self, seconds: f64);
    /// The host's clock, in seconds. It is read through the device so that a fake can set it.
    fn host_seconds(&self) -> f64;

    /// Runs a kernel to its end.
    fn launch(&self, kernel: &dyn Kernel, geometry: Geometry) -> DeviceResult<Timing> {
        let start = self.host_seconds();
        let event = kernel.enqueue(geometry)?;
        event.wait()?;
        let wall = self.host_seconds() - start;
        Ok(Timing { event: event.seconds(), wall })
    }
}

pub trait Program {
    fn kernel(&self, name: &str) -> DeviceResult<Box<dyn Kernel>>;
    /// Empty before OpenCL 1.2.
    fn kernel_names(&self) -> Vec<String>;
    /// What the driver compiled: PTX on NVIDIA, an ELF file on AMD.
    fn binary(&self) -> Option<Vec<u8>>;
}

pub trait Kernel {
    fn limits(&self) -> KernelLimits;
    /// Known only if its program was built from source with `ARGUMENT_INFO`.
    fn parameters(&self) -> Option<Vec<KernelParameter>> {
        None
    }
    fn set(&self, index: usize, argument: Arg<'_>) -> DeviceResult;
    fn enqueue(&self, geometry: Geometry) -> DeviceResult<Box<dyn Event>>;
    /// In one to three dimensions. With no `local` size, the driver chooses.
    fn enqueue_grid(
        &self,
        global: &[usize],
        local: Option<&[usize]>,
    ) -> DeviceResult<Box<dyn Event>>;
    /// An event has a cost of its own, which this leaves out.
    fn enqueue_untimed(&self, geometry: Geometry) -> DeviceResult;
}

/// A launch that is in the queue, or has ended.
pub trait Event {
    fn wait(&self) -> DeviceResult;
    /// Once it has ended. `None` when the driver gives no interval, an empty one or a reversed one.
    fn seconds(&self) -> Option<f64>;
}

/// A copy on a queue of its own, which can be made again and again.
pub trait BackgroundCopy {
    /// Adds one copy to its queue, and returns at once.
    fn start(&mut self) -> DeviceResult;
    fn has_ended(&self) -> bool;
    fn wait(&mut self) -> DeviceResult;
    /// Waits for the copies first.
    fn host_words(&mut self) -> DeviceResult<&mut [u32]>;
}

/// A buffer's words in the host's address space, until this is dropped.
pub trait Mapping {
    fn words(&mut self) -> &mut [u32];
}

#[derive(Clone)]
pub struct Buffer {
    handle: Rc<dyn Any>,
    pub bytes: usize,
}

pub struct Sampler(pub(super) Box<dyn Any>);

impl Buffer {
    pub(super) fn new(handle: impl Any, bytes: usize) -> Self {
        Self { handle: Rc::new(handle), bytes }
    }

    pub(super) fn handle<T: Any>(&self) -> &T {
        self.handle.downcast_ref().expect("a buffer is used only on the device that made it")
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// What the driver says of a compiled kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelLimits {
    pub arguments: usize,
    pub max_group_size: Option<u32>,
    /// From `reqd_work_group_size`.
    pub required_group: Option<[usize; 3]>,
    pub local_bytes: u64,
    /// On a GPU, the size of warp for which the kernel was compiled.
    pub preferred_multiple: Option<u32>,
}

impl KernelLimits {
    /// For a launch in one dimension.
    pub fn required_group_size(&self) -> Option<u32> {
        u32::try_from(self.required_group?[0]).ok()
    }
}

#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Buffer(&'a Buffer),
    Bytes(&'a [u8]),
    Word(u32),
    Sampler(&'a Sampler),
    /// This many bytes of local memory.
    Local(usize),
}

impl<'a> From<&'a Buffer> for Arg<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl From<u32> for Arg<'_> {
    fn from(word: u32) -> Self {
        Self::Word(word)
    }
}

/// The limits on sizes keep every count within a `uint`.
impl From<usize> for Arg<'_> {
    fn from(count: usize) -> Self {
        Self::Word(count as u32)
    }
}

/// The shape of a one-dimensional launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub groups: usize,
    pub group_size: usize,
}

impl Geometry {
    pub fn work_items(self) -> usize {
        self.groups * self.group_size
    }
}

/// Both timers' readings for one launch, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// By the driver's event, if it gave a usable one.
    pub event: Option<f64>,
    pub wall: f64,
}
