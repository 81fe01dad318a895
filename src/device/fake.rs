//! A device for tests. It keeps real buffers and an exact clock, and a `Model` plays its kernels.

use super::interface::BackgroundCopy;
use super::interface::Sampler;
use super::interface::{
    Access, Arg, Buffer, Device, DeviceResult, Event, Geometry, Kernel, KernelLimits, Mapping,
    Program,
};
use super::sensors::{Meters, Reading};
use super::source::Source;
use crate::lang::{ImageFormat, SamplerSettings};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What the host spends on a launch, beyond what its event shows.
const CALL_SECONDS: f64 = 30e-6;
const COPY_BYTES_PER_SECOND: f64 = 1e10;

const CLEARED_BYTES_PER_SECOND: f64 = 1e8;
/// How much longer a kernel takes while freed memory is being cleared.
const SLOWDOWN_BY_CLEARING: f64 = 1.15;

struct FakeMemory {
    /// Counts the device's buffers, and stands for an address.
    number: usize,
    bytes: RefCell<Vec<u8>>,
    device: FakeDevice,
}

impl Drop for FakeMemory {
    fn drop(&mut self) {
        let FakeDevice { clock, cleared_at, model, .. } = &self.device;
        if model.clears_memory() {
            cleared_at.set(
                cleared_at.get().max(clock.get())
                    + self.bytes.borrow().len() as f64 / CLEARED_BYTES_PER_SECOND,
            );
        }
    }
}

pub trait KernelModel {
    /// How many the kernel takes.
    fn arguments(&self, kernel: &str) -> usize;
    /// Writes the kernel's output, and gives how long it took.
    fn run(&self, launch: &FakeLaunch<'_>) -> f64;
    /// What the driver's event makes of the true time.
    fn event(&self, seconds: f64) -> Option<f64>;
    /// For a launch that is made at `now`: how long it waits for the device, and how long it then takes.
    fn share_device(&self, now: f64, seconds: f64) -> [f64; 2];
    fn sensors(&self, now: f64) -> Reading;
    fn meters(&self, now: f64) -> Meters;
    fn loads_binaries(&self) -> bool;
    fn clears_memory(&self) -> bool;
}

pub struct FakeLaunch<'a> {
    pub source: &'a Source,
    pub kernel: &'a str,
    pub geometry: Geometry,
    pub now: f64,
    arguments: &'a BTreeMap<usize, FakeArgument>,
}

enum FakeArgument {
    Buffer(Buffer),
    Value(Vec<u8>),
}

impl FakeLaunch<'_> {
    pub fn word(&self, index: usize) -> u32 {
        let FakeArgument::Value(bytes) = &self.arguments[&index] else {
            panic!("argument {index} is a buffer")
        };
        bytemuck::pod_read_unaligned(bytes)
    }

    /// Writes to the buffer that is argument `index`. It panics past the buffer's end.
    pub fn write<T: bytemuck::Pod>(&self, index: usize, first_element: usize, elements: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        self.memory(index).bytes.borrow_mut()[first_element * size_of::<T>()..][..bytes.len()]
            .copy_from_slice(bytes);
    }

    /// Reads a word of the buffer that is argument `index`.
    pub fn read_word(&self, index: usize, element: u32) -> u32 {
        bytemuck::pod_read_unaligned(
            &self.memory(index).bytes.borrow()[4 * element as usize..][..4],
        )
    }

    pub fn buffer_number(&self, index: usize) -> usize {
        self.memory(index).number
    }

    fn memory(&self, index: usize) -> &FakeMemory {
        let FakeArgument::Buffer(buffer) = &self.arguments[&index] else {
            panic!("argument {index} is a value")
        };
        buffer.handle()
    }
}

#[derive(Clone)]
pub struct FakeDevice {
    model: Rc<dyn KernelModel>,
    clock: Rc<Cell<f64>>,
    cleared_at: Rc<Cell<f64>>,
    buffers: Rc<Cell<usize>>,
    /// How many programs have been built from source.
    pub builds: Rc<Cell<usize>>,
}

impl FakeDevice {
    pub fn new(model: Rc<dyn KernelModel>) -> Self {
        Self {
            model,
            clock: Rc::default(),
            cleared_at: Rc::default(),
            buffers: Rc::default(),
            builds: Rc::default(),
        }
    }

    fn spend(&self, seconds: f64) {
        self.clock.set(self.clock.get() + seconds);
    }
}

impl Device for FakeDevice {
    fn build(&self, source: &Source) -> Result<Rc<dyn Program>, String> {
        self.builds.set(self.builds.get() + 1);
        Ok(Rc::new(FakeProgram { device: self.clone(), source: Rc::new(source.clone()) }))
    }

    fn load(&self, source: &Source, _: &[u8]) -> Result<Rc<dyn Program>, String> {
        if self.model.loads_binaries() {
            Ok(Rc::new(FakeProgram { device: self.clone(), source: Rc::new(source.clone()) }))
        } else {
            Err("the binary is not valid".into())
        }
    }

    fn buffer(&self, bytes: usize) -> DeviceResult<Buffer> {
        let number = self.buffers.replace(self.buffers.get() + 1);
        Ok(Buffer::new(
            FakeMemory { number, bytes: vec![0; bytes].into(), device: self.clone() },
            bytes,
        ))
    }

    fn host_buffer(&self, bytes: usize) -> DeviceResult<Buffer> {
        self.buffer(bytes)
    }

    fn background_copy(
        &self,
        buffer: &Buffer,
        words: usize,
        is_to_device: bool,
    ) -> DeviceResult<Box<dyn BackgroundCopy>> {
        let (device, buffer) = (self.clone(), buffer.clone());
        Ok(Box::new(FakeCopy { device, buffer, host: vec![0; words], is_to_device, ends_at: 0.0 }))
    }

    fn image(&self, format: ImageFormat, size: &[usize]) -> DeviceResult<Buffer> {
        self.buffer(size.iter().product::<usize>() * format.texel.bytes())
    }

    fn sampler(&self, _: SamplerSettings) -> DeviceResult<Sampler> {
        Ok(Sampler(Box::new(())))
    }

    fn pinned(&self, words: usize) -> DeviceResult<Box<dyn Mapping>> {
        Ok(Box::new(FakeMapping { words: vec![0; words], written_to: None }))
    }

    fn map(&self, buffer: &Buffer, words: usize, access: Access) -> DeviceResult<Box<dyn Mapping>> {
        let mut words = vec![0; words];
        self.read(buffer, 0, bytemuck::cast_slice_mut(&mut words))?;
        Ok(Box::new(FakeMapping {
            words,
            written_to: matches!(access, Access::Write).then(|| buffer.clone()),
        }))
    }

    fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> DeviceResult {
        self.spend(data.len() as f64 / COPY_BYTES_PER_SECOND);
        buffer.handle::<FakeMemory>().bytes.borrow_mut()[offset..][..data.len()]
            .copy_from_slice(data);
        Ok(())
    }

    fn read(&self, buffer: &Buffer, offset: usize, data: &mut [u8]) -> DeviceResult {
        self.spend(data.len() as f64 / COPY_BYTES_PER_SECOND);
        data.copy_from_slice(&buffer.handle::<FakeMemory>().bytes.borrow()[offset..][..data.len()]);
        Ok(())
    }

    fn copy(&self, from: &Buffer, to: &Buffer) -> DeviceResult {
        self.write(to, 0, &from.handle::<FakeMemory>().bytes.borrow())
    }

    fn finish(&self) -> DeviceResult {
        Ok(())
    }

    fn wait_for_clearing(&self) {
        self.clock.set(self.clock.get().max(self.cleared_at.get()));
    }

    fn read_sensors(&self) -> Reading {
        self.model.sensors(self.clock.get())
    }

    fn read_meters(&self) -> Meters {
        self.model.meters(self.clock.get())
    }

    fn read_clock_mhz(&self) -> Option<f64> {
        self.read_meters().clock_mhz
    }

    fn pause(&self, seconds: f64) {
        self.spend(seconds);
    }

    fn host_seconds(&self) -> f64 {
        self.clock.get()
    }
}

/// It goes at the full rate, whatever else the device does.
struct FakeCopy {
    device: FakeDevice,
    buffer: Buffer,
    host: Vec<u32>,
    is_to_device: bool,
    ends_at: f64,
}

impl BackgroundCopy for FakeCopy {
    fn start(&mut self) -> DeviceResult {
        let (now, host) = (self.device.clock.get(), bytemuck::cast_slice_mut(&mut self.host));
        if self.is_to_device {
            self.device.write(&self.buffer, 0, host)?;
        } else {
            self.device.read(&self.buffer, 0, host)?;
        }
        self.ends_at = self.ends_at.max(now) + self.device.clock.replace(now) - now;
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.device.clock.get() >= self.ends_at
    }

    fn wait(&mut self) -> DeviceResult {
        self.device.clock.set(self.device.clock.get().max(self.ends_at));
        Ok(())
    }

    fn host_words(&mut self) -> DeviceResult<&mut [u32]> {
        self.wait()?;
        Ok(&mut self.host)
    }
}

struct FakeMapping {
    words: Vec<u32>,
    written_to: Option<Buffer>,
}

impl Mapping for FakeMapping {
    fn words(&mut self) -> &mut [u32] {
        &mut self.words
    }
}

impl Drop for FakeMapping {
    fn drop(&mut self) {
        if let Some(buffer) = &self.written_to {
            let bytes: &[u8] = bytemuck::cast_slice(&self.words);
            buffer.handle::<FakeMemory>().bytes.borrow_mut()[..bytes.len()].copy_from_slice(bytes);
        }
    }
}

struct FakeProgram {
    device: FakeDevice,
    source: Rc<Source>,
}

impl Program for FakeProgram {
    fn kernel(&self, name: &str) -> DeviceResult<Box<dyn Kernel>> {
        Ok(Box::new(FakeKernel {
            device: self.device.clone(),
            source: self.source.clone(),
            name: name.to_owned(),
            arguments: RefCell::default(),
        }))
    }

    fn kernel_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn binary(&self) -> Option<Vec<u8>> {
        Some(self.source.text.clone().into_bytes())
    }
}

struct FakeKernel {
    device: FakeDevice,
    source: Rc<Source>,
    name: String,
    arguments: RefCell<BTreeMap<usize, FakeArgument>>,
}

impl Kernel for FakeKernel {
    fn limits(&self) -> KernelLimits {
        KernelLimits {
            arguments: self.device.model.arguments(&self.name),
            ..KernelLimits::default()
        }
    }

    fn set(&self, index: usize, argument: Arg<'_>) -> DeviceResult {
        let argument = match argument {
            Arg::Buffer(buffer) => FakeArgument::Buffer(buffer.clone()),
            Arg::Bytes(bytes) => FakeArgument::Value(bytes.to_vec()),
            Arg::Word(word) => FakeArgument::Value(word.to_le_bytes().to_vec()),
            Arg::Local(_) | Arg::Sampler(_) => FakeArgument::Value(Vec::new()),
        };
        self.arguments.borrow_mut().insert(index, argument);
        Ok(())
    }

    fn enqueue(&self, geometry: Geometry) -> DeviceResult<Box<dyn Event>> {
        let (model, arguments) = (&self.device.model, &self.arguments.borrow());
        let seconds = model.run(&FakeLaunch {
            source: &self.source,
            kernel: &self.name,
            geometry,
            now: self.device.clock.get(),
            arguments,
        });
        let is_clearing = self.device.clock.get() < self.device.cleared_at.get();
        let seconds = seconds * if is_clearing { SLOWDOWN_BY_CLEARING } else { 1.0 };
        let [wait, seconds] = model.share_device(self.device.clock.get(), seconds);
        self.device.spend(wait + seconds + CALL_SECONDS);
        Ok(Box::new(FakeEvent(model.event(seconds))))
    }

    fn enqueue_grid(
        &self,
        global: &[usize],
        local: Option<&[usize]>,
    ) -> DeviceResult<Box<dyn Event>> {
        let group_size = local.map_or(1, |sizes| sizes.iter().product());
        self.enqueue(Geometry { groups: global.iter().product::<usize>() / group_size, group_size })
    }

    fn enqueue_untimed(&self, geometry: Geometry) -> DeviceResult {
        self.enqueue(geometry).map(drop)
    }
}

struct FakeEvent(Option<f64>);

impl Event for FakeEvent {
    fn wait(&self) -> DeviceResult {
        Ok(())
    }

    fn seconds(&self) -> Option<f64> {
        self.0
    }
}
