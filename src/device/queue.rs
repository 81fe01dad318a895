//! Programs and timed launches on one device.

use super::{Buffer, DeviceError, Found, Geometry, Outcome, Timing};
use crate::hardware::version_in_tenths;
use crate::kernel::ProgramText;
use ocl::core::{
    self, ArgVal, ContextProperties, DeviceId, Event, KernelInfo, KernelInfoResult,
    KernelWorkGroupInfo, KernelWorkGroupInfoResult, ProfilingInfo, ProgramBuildInfo,
    ProgramBuildInfoResult, ProgramBuildStatus, ProgramInfo, ProgramInfoResult,
};
use std::ffi::CString;
use std::time::Instant;

#[derive(Clone)]
pub struct Queue {
    device: DeviceId,
    pub(super) context: core::Context,
    pub(super) queue: core::CommandQueue,
    /// Whether a buffer can be mapped without its contents.
    pub(super) can_discard: bool,
}

#[derive(Clone)]
pub struct Program(core::Program);

pub struct Kernel {
    handle: core::Kernel,
    pub arguments: usize,
    pub max_group_size: Option<u32>,
    /// From `reqd_work_group_size`.
    pub required_group_size: Option<u32>,
    pub local_bytes: u64,
}

/// A launch that is in the queue, or has ended.
pub struct Launch(Event);

#[derive(Clone, Copy)]
pub enum Arg<'a> {
    Buffer(&'a Buffer),
    Bytes(&'a [u8]),
    Word(u32),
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

impl Queue {
    pub fn open(found: &Found) -> Outcome<Self> {
        let failed = DeviceError::during("opening the device");
        let properties = ContextProperties::new().platform(found.platform);
        let context = core::create_context(Some(&properties), &[found.device], None, None)
            .map_err(&failed)?;
        let queue =
            core::create_command_queue(&context, found.device, Some(core::QUEUE_PROFILING_ENABLE))
                .or_else(|_| core::create_command_queue(&context, found.device, None))
                .map_err(&failed)?;
        let version = found.reported.device_version.as_deref().and_then(version_in_tenths);
        Ok(Self { device: found.device, context, queue, can_discard: version >= Some(12) })
    }

    /// The error is the compiler's log.
    pub fn build(&self, text: &ProgramText) -> Result<Program, String> {
        let include = text.include_folder.iter().map(|folder| match folder.contains(' ') {
            true => format!(" -I \"{folder}\""),
            false => format!(" -I {folder}"),
        });
        let c_string =
            |text: String| CString::new(text).map_err(|_| "error: the text holds a NUL".to_owned());
        let options = c_string(text.options.clone() + &include.collect::<String>())?;
        let failed = |error| DeviceError::during("the build")(error).to_string();
        let program =
            core::create_program_with_source(&self.context, &[c_string(text.source.clone())?])
                .map_err(failed)?;
        let built = core::build_program(&program, Some(&[self.device]), &options, None, None);
        let ask = |query| core::get_program_build_info(&program, self.device, query).ok();
        // `ocl` calls a failed build a success when its log is empty.
        match (built, ask(ProgramBuildInfo::BuildStatus)) {
            (Ok(()), Some(ProgramBuildInfoResult::BuildStatus(ProgramBuildStatus::Success))) => {
                Ok(Program(program))
            }
            (built, _) => Err(match ask(ProgramBuildInfo::BuildLog) {
                Some(ProgramBuildInfoResult::BuildLog(log)) if !log.trim().is_empty() => log,
                _ => built.map_or_else(failed, |()| "the compiler gave no reason".into()),
            }),
        }
    }

    pub fn kernel(&self, program: &Program, name: &str) -> Outcome<Kernel> {
        use KernelWorkGroupInfoResult::{CompileWorkGroupSize, LocalMemSize, WorkGroupSize};
        let handle = core::create_kernel(&program.0, name)
            .map_err(DeviceError::during("finding the kernel"))?;
        let ask = |query| core::get_kernel_work_group_info(&handle, self.device, query).ok();
        Ok(Kernel {
            arguments: match core::get_kernel_info(&handle, KernelInfo::NumArgs) {
                Ok(KernelInfoResult::NumArgs(count)) => count as usize,
                _ => 0,
            },
            max_group_size: match ask(KernelWorkGroupInfo::WorkGroupSize) {
                Some(WorkGroupSize(size @ 1..)) => u32::try_from(size).ok(),
                _ => None,
            },
            required_group_size: match ask(KernelWorkGroupInfo::CompileWorkGroupSize) {
                Some(CompileWorkGroupSize([size @ (1..), ..])) => u32::try_from(size).ok(),
                _ => None,
            },
            local_bytes: match ask(KernelWorkGroupInfo::LocalMemSize) {
                Some(LocalMemSize(bytes)) => bytes,
                _ => 0,
            },
            handle,
        })
    }

    fn submit(
        &self,
        kernel: &Kernel,
        geometry: Geometry,
        event: Option<&mut Event>,
    ) -> Outcome<()> {
        let (global, local) = ([geometry.work_items(), 1, 1], [geometry.group_size, 1, 1]);
        // SAFETY: none for a user's kernel, which may write anywhere on a CPU device. That is why
        // this runs in a worker process.
        unsafe {
            core::enqueue_kernel(
                &self.queue,
                &kernel.handle,
                1,
                None,
                &global,
                Some(local),
                None::<Event>,
                event,
            )
        }
        .map_err(DeviceError::during("the launch"))
    }

    pub fn enqueue(&self, kernel: &Kernel, geometry: Geometry) -> Outcome<Launch> {
        let mut event = Event::null();
        self.submit(kernel, geometry, Some(&mut event))?;
        Ok(Launch(event))
    }

    pub fn enqueue_untimed(&self, kernel: &Kernel, geometry: Geometry) -> Outcome<()> {
        self.submit(kernel, geometry, None)
    }

    pub fn finish(&self) -> Outcome<()> {
        core::finish(&self.queue).map_err(DeviceError::during("the launch"))
    }

    /// Runs a kernel to its end.
    pub fn launch(&self, kernel: &Kernel, geometry: Geometry) -> Outcome<Timing> {
        let start = Instant::now();
        let launch = self.enqueue(kernel, geometry)?;
        core::wait_for_event(&launch.0).map_err(DeviceError::during("the launch"))?;
        let wall = start.elapsed().as_secs_f64();
        Ok(Timing { event: launch.seconds(), wall })
    }
}

impl Launch {
    /// Once it has ended. `None` when the driver gives no interval, an empty one or a reversed one.
    pub fn seconds(&self) -> Option<f64> {
        let stamp = |query| core::get_event_profiling_info(&self.0, query).ok()?.time().ok();
        let nanoseconds = stamp(ProfilingInfo::End)?.checked_sub(stamp(ProfilingInfo::Start)?)?;
        (nanoseconds > 0).then_some(nanoseconds as f64 * 1e-9)
    }
}

impl Program {
    /// What the driver compiled: PTX on NVIDIA, an ELF file on AMD.
    pub fn binary(&self) -> Option<Vec<u8>> {
        match core::get_program_info(&self.0, ProgramInfo::Binaries) {
            Ok(ProgramInfoResult::Binaries(binaries)) => binaries.into_iter().next(),
            _ => None,
        }
    }
}

impl Kernel {
    pub fn set(&self, index: usize, argument: Arg<'_>) -> Outcome<()> {
        let value = match &argument {
            Arg::Buffer(buffer) => ArgVal::mem(&buffer.handle),
            Arg::Word(word) => ArgVal::scalar(word),
            Arg::Local(bytes) => ArgVal::local::<u8>(bytes),
            // SAFETY: the driver copies the bytes before the call below returns.
            Arg::Bytes(bytes) => unsafe {
                ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
            },
        };
        core::set_kernel_arg(&self.handle, index as u32, value)
            .map_err(DeviceError::during(&format!("setting argument {}", index + 1)))
    }
}
