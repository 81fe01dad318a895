//! The only code that calls OpenCL. It runs in the worker process alone.
#![allow(unsafe_code)]

mod discover;
mod isolation;
#[cfg(not(target_os = "macos"))]
mod loader;
mod memory;
mod queue;

pub use discover::{Found, discover, prepare_environment};
pub use isolation::{exit_at_once, take_stdout};
pub use memory::{Access, Buffer, Mapping};
pub use queue::{Arg, Kernel, Launch, Program, Queue};

use ocl::core::Status;

type Outcome<T> = Result<T, DeviceError>;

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
    /// `None` when the driver gave no interval, an empty one or a reversed one.
    pub event: Option<f64>,
    pub wall: f64,
}

/// A failed OpenCL call, on one line.
#[derive(Clone, Debug)]
pub struct DeviceError {
    text: String,
    status: Option<Status>,
}

impl DeviceError {
    fn during(action: &str) -> impl Fn(ocl::core::Error) -> Self {
        move |error| {
            let status = error.api_status();
            let text = match status {
                Some(status) => format!("{action} failed with {status:?} ({})", status as i32),
                None => format!(
                    "{action} failed: {}",
                    error.to_string().trim().lines().next().unwrap_or("")
                ),
            };
            Self { text, status }
        }
    }

    pub fn is_out_of_memory(&self) -> bool {
        use Status::{
            CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
        };
        matches!(
            self.status,
            Some(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE)
        )
    }

    pub fn may_be_reset(&self) -> bool {
        self.status == Some(Status::CL_OUT_OF_RESOURCES)
    }
}

impl std::fmt::Display for DeviceError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}
