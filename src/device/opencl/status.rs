//! OpenCL's status codes as errors.

use crate::device::error::{DeviceError, ErrorKind};
use ocl::core::Status;

/// `ocl`'s own messages are banners of many lines.
pub fn failure(action: &str) -> impl Fn(ocl::core::Error) -> DeviceError {
    move |error| {
        let status = error.api_status();
        let text = match status {
            Some(status) => format!("{action} failed with {status:?} ({})", status as i32),
            None => format!(
                "{action} failed: {}",
                error.to_string().trim().lines().next().unwrap_or("")
            ),
        };
        let kind = match status {
            Some(
                Status::CL_MEM_OBJECT_ALLOCATION_FAILURE
                | Status::CL_OUT_OF_HOST_MEMORY
                | Status::CL_INVALID_BUFFER_SIZE,
            ) => ErrorKind::OutOfMemory,
            Some(Status::CL_OUT_OF_RESOURCES) => ErrorKind::OutOfResources,
            _ => ErrorKind::Other,
        };
        DeviceError { kind, text }
    }
}
