//! The only code that calls OpenCL. It runs in the worker process alone.
#![allow(unsafe_code)]

mod discover;
mod queue;

pub use discover::{Found, discover, prepare_environment};
pub use queue::{Arg, Buffer, Kernel, Program, Queue};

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
pub struct DeviceError(pub String);

impl DeviceError {
    fn during(action: &str) -> impl Fn(ocl::core::Error) -> Self {
        move |error| match error.api_status() {
            Some(status) => Self(format!("{action} failed with {status:?} ({})", status as i32)),
            None => {
                let text = error.to_string();
                Self(format!("{action} failed: {}", text.trim().lines().next().unwrap_or("")))
            }
        }
    }
}

impl std::fmt::Display for DeviceError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
