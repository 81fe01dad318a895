//! Defines the OpenCL functions that `ocl` links to, and finds the real ones at their first call.
//! macOS needs none of this, since it always has its framework.

use libloading::Library;
use std::ffi::c_void;
use std::sync::{LazyLock, OnceLock};

const NAMES: &[&str] =
    if cfg!(windows) { &["OpenCL.dll"] } else { &["libOpenCL.so.1", "libOpenCL.so"] };

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // Oclgrind and tracers put their own OpenCL into the process before it starts.
    #[cfg(unix)]
    let preloaded = Some(libloading::os::unix::Library::this().into());
    #[cfg(not(unix))]
    let preloaded = None;
    // SAFETY: the system's OpenCL loader runs its initialisers, as it would if it were linked.
    let installed = NAMES.iter().filter_map(|name| unsafe { Library::new(*name) }.ok());
    // SAFETY: the symbol is looked for, and not used.
    let is_opencl = |library: &Library| {
        unsafe { library.get::<Pointer>(b"clGetPlatformIDs\0".as_slice()) }.is_ok()
    };
    preloaded.into_iter().chain(installed).find(is_opencl)
});

pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

type Pointer = *mut c_void;

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $ty),*) -> $output {
            type Function = unsafe extern "system" fn($($ty),*) -> $output;
            static REAL: OnceLock<Function> = OnceLock::new();
            // SAFETY: the signature is that of `cl.h`, and the library is never unloaded.
            let find = || unsafe { LIBRARY.as_ref()?.get::<Function>(concat!(stringify!($name), "\0").as_bytes()) }.ok().map(|symbol| *symbol);
            let real = REAL.get_or_init(|| find().expect(concat!("the OpenCL library lacks ", stringify!($name))));
            // SAFETY: the caller keeps to the real function's contract.
            unsafe { real($($argument),*) }
        }
    )+};
}

macro_rules! forward_queries {
    ($($name:ident($($handle:ident),+);)+) => {
        forward! { $($name($($handle: Pointer,)+ query: u32, room: usize, value: Pointer, size: Pointer) -> i32;)+ }
    };
}

macro_rules! forward_counts {
    ($($name:ident)+) => { forward! { $($name(handle: Pointer) -> i32;)+ } };
}

forward_counts! {
    clRetainCommandQueue clRetainContext clRetainEvent clRetainKernel clRetainMemObject clRetainProgram
    clReleaseCommandQueue clReleaseContext clReleaseEvent clReleaseKernel clReleaseMemObject clReleaseProgram
    clReleaseSampler clRetainSampler
}

forward_queries! {
    clGetContextInfo(context);
    clGetDeviceInfo(device);
    clGetEventInfo(event);
    clGetEventProfilingInfo(event);
    clGetKernelInfo(kernel);
    clGetKernelWorkGroupInfo(kernel, device);
    clGetPlatformInfo(platform);
    clGetProgramBuildInfo(program, device);
    clGetProgramInfo(program);
}

forward! {
    clGetPlatformIDs(room: u32, platforms: Pointer, count: Pointer) -> i32;
    clGetDeviceIDs(platform: Pointer, kind: u64, room: u32, devices: Pointer, count: Pointer) -> i32;
    clCreateContext(properties: Pointer, count: u32, devices: Pointer, notify: Pointer, data: Pointer, status: Pointer) -> Pointer;
    clCreateCommandQueue(context: Pointer, device: Pointer, properties: u64, status: Pointer) -> Pointer;
    clCreateBuffer(context: Pointer, flags: u64, bytes: usize, host: Pointer, status: Pointer) -> Pointer;
    clCreateSubBuffer(buffer: Pointer, flags: u64, kind: u32, region: Pointer, status: Pointer) -> Pointer;
    clCreateImage2D(context: Pointer, flags: u64, format: Pointer, width: usize, height: usize, pitch: usize,
        host: Pointer, status: Pointer) -> Pointer;
    clCreateImage3D(context: Pointer, flags: u64, format: Pointer, width: usize, height: usize, depth: usize, pitch: usize, slice: usize, host: Pointer, status: Pointer) -> Pointer;
    clCreateImage(context: Pointer, flags: u64, format: Pointer, description: Pointer, host: Pointer, status: Pointer) -> Pointer;
    clCreateSampler(context: Pointer, normalized: u32, addressing: u32, filter: u32, status: Pointer) -> Pointer;
    clGetKernelArgInfo(kernel: Pointer, index: u32, query: u32, room: usize, value: Pointer, size: Pointer) -> i32;
    clEnqueueReadImage(queue: Pointer, image: Pointer, blocks: u32, origin: Pointer, region: Pointer, pitch: usize, slice: usize, host: Pointer, waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clEnqueueWriteImage(queue: Pointer, image: Pointer, blocks: u32, origin: Pointer, region: Pointer, pitch: usize, slice: usize, host: Pointer, waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clCreateProgramWithSource(context: Pointer, count: u32, texts: Pointer, lengths: Pointer, status: Pointer) -> Pointer;
    clCreateProgramWithBinary(context: Pointer, count: u32, devices: Pointer, lengths: Pointer, binaries: Pointer,
        statuses: Pointer, status: Pointer) -> Pointer;
    clBuildProgram(program: Pointer, count: u32, devices: Pointer, options: Pointer, notify: Pointer, data: Pointer) -> i32;
    clCreateKernel(program: Pointer, name: Pointer, status: Pointer) -> Pointer;
    clSetKernelArg(kernel: Pointer, index: u32, bytes: usize, value: Pointer) -> i32;
    clEnqueueNDRangeKernel(queue: Pointer, kernel: Pointer, dimensions: u32, offset: Pointer, global: Pointer,
        local: Pointer, waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clEnqueueReadBuffer(queue: Pointer, buffer: Pointer, blocks: u32, offset: usize, bytes: usize, host: Pointer,
        waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clEnqueueWriteBuffer(queue: Pointer, buffer: Pointer, blocks: u32, offset: usize, bytes: usize, host: Pointer,
        waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clEnqueueCopyBuffer(queue: Pointer, from: Pointer, to: Pointer, from_offset: usize, to_offset: usize, bytes: usize,
        waits: u32, wait_list: Pointer, event: Pointer) -> i32;
    clEnqueueMapBuffer(queue: Pointer, buffer: Pointer, blocks: u32, flags: u64, offset: usize, bytes: usize,
        waits: u32, wait_list: Pointer, event: Pointer, status: Pointer) -> Pointer;
    clEnqueueUnmapMemObject(queue: Pointer, buffer: Pointer, host: Pointer, waits: u32, wait_list: Pointer,
        event: Pointer) -> i32;
    clWaitForEvents(count: u32, events: Pointer) -> i32;
    clFlush(queue: Pointer) -> i32;
    clFinish(queue: Pointer) -> i32;
    clGetExtensionFunctionAddressForPlatform(platform: Pointer, name: Pointer) -> Pointer;
}

/// Functions that `ocl` names and gpubench never calls. Windows's linkers want them defined even so.
macro_rules! unused {
    ($($name:ident)+) => {$(
        #[unsafe(no_mangle)]
        extern "system" fn $name() {
            unreachable!(concat!(stringify!($name), " has no forwarder in loader.rs"))
        }
    )+};
}

unused! {
    clEnqueueMarkerWithWaitList
    clGetCommandQueueInfo clGetImageInfo
    clGetMemObjectInfo clGetSamplerInfo clReleaseDevice
    clRetainDevice clSetEventCallback clSetUserEventStatus
}
