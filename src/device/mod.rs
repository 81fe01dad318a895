//! A device behind a trait, with OpenCL and a fake to implement it. This is the only `unsafe` code.
#![allow(unsafe_code)]

mod address;
mod amdgpu;
mod console;
mod drivers;
mod error;
#[cfg(feature = "fake-device")]
#[cfg_attr(not(test), allow(dead_code, reason = "only unit tests ask about addresses"))]
pub mod fake;
mod host_clock;
mod interface;
mod isolation;
mod opencl;
mod sensors;
mod signature;
mod source;

pub use address::{Address, child_command};
pub use console::has_own_console;
pub use drivers::Driver;
pub use error::{DeviceError, ErrorKind, without_paths};
pub use interface::Sampler;
pub use interface::{
    Access, Arg, BackgroundCopy, Buffer, Device, Event, Geometry, Kernel, Mapping, Program, Timing,
};
pub use isolation::become_child;
pub use opencl::discover;
#[cfg(feature = "fake-device")]
pub use sensors::Meters;
pub use sensors::{Reading, Throttling};
pub use signature::{ARGUMENT_INFO, KernelParameter, Passing, Signature, TypeMeaning, signatures};
pub use source::Source;
