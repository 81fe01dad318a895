//! The device trait over OpenCL. Only child processes call into it.

mod background;
mod discover;
mod images;
#[cfg(not(target_os = "macos"))]
mod loader;
mod memory;
mod program;
mod queue;
mod status;

pub use discover::discover;
