//! OpenCL's programs, their kernels, and the events of their launches.

use super::memory::{self, NO_WAIT};
use super::queue::LazyQueue;
use super::status::failure;
use crate::device::interface::{Arg, DeviceResult, Event, Geometry, Kernel, KernelLimits, Program};
use crate::device::source::Source;
use crate::device::{KernelParameter, Passing, TypeMeaning};
use ocl::core::{
    self, ArgVal, DeviceId, KernelInfo, KernelInfoResult, KernelWorkGroupInfo,
    KernelWorkGroupInfoResult, ProfilingInfo, ProgramBuildInfo, ProgramBuildInfoResult,
    ProgramBuildStatus, ProgramInfo, ProgramInfoResult,
};
use ocl::ffi;
use std::ffi::CString;
use std::rc::Rc;

pub struct ClProgram {
    pub device: DeviceId,
    pub queue: Rc<LazyQueue>,
    pub handle: core::Program,
}

struct ClKernel {
    queue: Rc<LazyQueue>,
    handle: core::Kernel,
    limits: KernelLimits,
}

pub fn c_string(text: String) -> Result<CString, String> {
    CString::new(text).map_err(|_| "error: the text holds a NUL".to_owned())
}

pub fn build_failure(error: core::Error) -> String {
    failure("the build")(error).to_string()
}

impl ClProgram {
    /// The error is the compiler's log.
    pub fn build(self, source: &Source) -> Result<Rc<dyn Program>, String> {
        let include = source.folder.iter().map(|[_, own]| {
            if own.contains(' ') { format!(" -I \"{own}\"") } else { format!(" -I {own}") }
        });
        let options = c_string(source.options.clone() + &include.collect::<String>())?;
        // Many drivers cannot take a space in a path, so the build starts from the suite's folder and never names it.
        let home = source.folder.as_ref().and_then(|[suite, _]| {
            std::env::current_dir().ok().filter(|_| std::env::set_current_dir(suite).is_ok())
        });
        let built = core::build_program(&self.handle, Some(&[self.device]), &options, None, None);
        home.map_or(Ok(()), std::env::set_current_dir).map_err(|error| error.to_string())?;
        let ask = |query| core::get_program_build_info(&self.handle, self.device, query).ok();
        // `ocl` calls a failed build a success when its log is empty.
        match (built, ask(ProgramBuildInfo::BuildStatus)) {
            (Ok(()), Some(ProgramBuildInfoResult::BuildStatus(ProgramBuildStatus::Success))) => {
                Ok(Rc::new(self))
            }
            (built, _) => Err(match ask(ProgramBuildInfo::BuildLog) {
                Some(ProgramBuildInfoResult::BuildLog(log)) if !log.trim().is_empty() => log,
                _ => built.map_or_else(build_failure, |()| "the compiler gave no reason".into()),
            }),
        }
    }
}

impl Program for ClProgram {
    fn kernel(&self, name: &str) -> DeviceResult<Box<dyn Kernel>> {
        use KernelWorkGroupInfoResult::{
            CompileWorkGroupSize, LocalMemSize, PreferredWorkGroupSizeMultiple, WorkGroupSize,
        };
        let handle =
            core::create_kernel(&self.handle, name).map_err(failure("finding the kernel"))?;
        let ask = |query| core::get_kernel_work_group_info(&handle, self.device, query).ok();
        let limits = KernelLimits {
            arguments: match core::get_kernel_info(&handle, KernelInfo::NumArgs) {
                Ok(KernelInfoResult::NumArgs(count)) => count as usize,
                _ => 0,
            },
            max_group_size: match ask(KernelWorkGroupInfo::WorkGroupSize) {
                Some(WorkGroupSize(size @ 1..)) => u32::try_from(size).ok(),
                _ => None,
            },
            required_group: match ask(KernelWorkGroupInfo::CompileWorkGroupSize) {
                Some(CompileWorkGroupSize(sizes @ [(1..), ..])) => Some(sizes),
                _ => None,
            },
            local_bytes: match ask(KernelWorkGroupInfo::LocalMemSize) {
                Some(LocalMemSize(bytes)) => bytes,
                _ => 0,
            },
            preferred_multiple: match ask(KernelWorkGroupInfo::PreferredWorkGroupSizeMultiple) {
                Some(PreferredWorkGroupSizeMultiple(size)) => u32::try_from(size).ok(),
                _ => None,
            },
        };
        Ok(Box::new(ClKernel { queue: self.queue.clone(), handle, limits }))
    }

    fn kernel_names(&self) -> Vec<String> {
        match core::get_program_info(&self.handle, ProgramInfo::KernelNames) {
            Ok(ProgramInfoResult::KernelNames(names)) => {
                names.split_terminator(';').map(Into::into).collect()
            }
            _ => Vec::new(),
        }
    }

    fn binary(&self) -> Option<Vec<u8>> {
        match core::get_program_info(&self.handle, ProgramInfo::Binaries) {
            Ok(ProgramInfoResult::Binaries(binaries)) => {
                binaries.into_iter().find(|binary| !binary.is_empty())
            }
            _ => None,
        }
    }
}

impl ClKernel {
    /// `ocl` refuses answers that it does not know, such as a qualifier from OpenCL 2.0.
    fn argument_info(&self, index: u32, query: u32) -> Option<Vec<u8>> {
        let (mut answer, mut length) = (vec![0u8; 1024], 0);
        // SAFETY: the driver writes no more than the room that it is told of.
        let status = unsafe {
            ffi::clGetKernelArgInfo(
                self.handle.as_ptr(),
                index,
                query,
                answer.len(),
                answer.as_mut_ptr().cast(),
                &mut length,
            )
        };
        answer.truncate(length);
        (status == 0).then_some(answer)
    }

    fn parameter(&self, index: u32) -> Option<KernelParameter> {
        let text = |query| {
            self.argument_info(index, query)
                .map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', ""))
        };
        let number =
            |query| Some(u32::from_le_bytes(*self.argument_info(index, query)?.first_chunk()?));
        let (space, written) = (
            number(ffi::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
            text(ffi::CL_KERNEL_ARG_TYPE_NAME)?.replace('*', " "),
        );
        let is_qualifier = |word: &&str| {
            [
                "const",
                "volatile",
                "restrict",
                "global",
                "constant",
                "local",
                "private",
                "read_only",
                "write_only",
                "read_write",
            ]
            .contains(&word.trim_start_matches('_'))
        };
        let type_name =
            Vec::from_iter(written.split_whitespace().filter(|word| !is_qualifier(word))).join(" ");
        let (meaning, qualifiers) =
            (TypeMeaning::of(&type_name), number(ffi::CL_KERNEL_ARG_TYPE_QUALIFIER)?);
        let is_constant = match meaning {
            TypeMeaning::Image { .. } => {
                number(ffi::CL_KERNEL_ARG_ACCESS_QUALIFIER)? == ffi::CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            _ => {
                space == ffi::CL_KERNEL_ARG_ADDRESS_CONSTANT
                    || qualifiers & ffi::CL_KERNEL_ARG_TYPE_CONST as u32 != 0
            }
        };
        let passing = match space {
            ffi::CL_KERNEL_ARG_ADDRESS_PRIVATE => Passing::Value,
            ffi::CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
            _ => Passing::Buffer,
        };
        let is_pipe = qualifiers & ffi::CL_KERNEL_ARG_TYPE_PIPE as u32 != 0;
        Some(KernelParameter {
            name: text(ffi::CL_KERNEL_ARG_NAME)?,
            passing,
            type_name,
            meaning: if is_pipe { TypeMeaning::Opaque } else { meaning },
            is_constant,
        })
    }

    fn submit(
        &self,
        global: &[usize],
        local: Option<&[usize]>,
        event: Option<&mut core::Event>,
    ) -> DeviceResult {
        let in_three =
            |sizes: &[usize]| std::array::from_fn(|index| *sizes.get(index).unwrap_or(&1));
        // SAFETY: none for a user's kernel, which may write anywhere on a CPU device. That is why
        // this runs in a child process.
        unsafe {
            core::enqueue_kernel(
                self.queue.get()?,
                &self.handle,
                global.len() as u32,
                None,
                &in_three(global),
                local.map(in_three),
                NO_WAIT,
                event,
            )
        }
        .map_err(failure("the launch"))
    }
}

impl Kernel for ClKernel {
    fn limits(&self) -> KernelLimits {
        self.limits
    }

    fn parameters(&self) -> Option<Vec<KernelParameter>> {
        (0..self.limits.arguments as u32).map(|index| self.parameter(index)).collect()
    }

    fn set(&self, index: usize, argument: Arg<'_>) -> DeviceResult {
        let value = match &argument {
            Arg::Buffer(buffer) => ArgVal::mem(memory::handle(buffer)),
            Arg::Word(word) => ArgVal::scalar(word),
            Arg::Sampler(sampler) => {
                ArgVal::sampler(sampler.0.downcast_ref().expect("this device has made it"))
            }
            Arg::Local(bytes) => ArgVal::local::<u8>(bytes),
            // SAFETY: the driver copies the bytes before the call below returns.
            Arg::Bytes(bytes) => unsafe {
                ArgVal::from_raw(bytes.len(), bytes.as_ptr().cast(), false)
            },
        };
        core::set_kernel_arg(&self.handle, index as u32, value)
            .map_err(|error| failure(&format!("setting argument {}", index + 1))(error))
    }

    fn enqueue(&self, geometry: Geometry) -> DeviceResult<Box<dyn Event>> {
        self.enqueue_grid(&[geometry.work_items()], Some(&[geometry.group_size]))
    }

    fn enqueue_grid(
        &self,
        global: &[usize],
        local: Option<&[usize]>,
    ) -> DeviceResult<Box<dyn Event>> {
        let mut event = core::Event::null();
        self.submit(global, local, Some(&mut event))?;
        Ok(Box::new(event))
    }

    fn enqueue_untimed(&self, geometry: Geometry) -> DeviceResult {
        self.submit(&[geometry.work_items()], Some(&[geometry.group_size]), None)
    }
}

impl Event for core::Event {
    fn wait(&self) -> DeviceResult {
        core::wait_for_event(self).map_err(failure("the launch"))
    }

    fn seconds(&self) -> Option<f64> {
        let stamp = |query| core::get_event_profiling_info(self, query).ok()?.time().ok();
        let nanoseconds = stamp(ProfilingInfo::End)?.checked_sub(stamp(ProfilingInfo::Start)?)?;
        (nanoseconds > 0).then_some(nanoseconds as f64 * 1e-9)
    }
}
