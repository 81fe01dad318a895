//! Turns a benchmark's code into OpenCL C for the device, and computes on the host what that code
//! must produce.

mod expected;
mod inputs;
mod layout;
mod overcount;
mod reference;
mod source;

pub use crate::suite::SOURCE_FILE;
pub use expected::{Expected, fill_buffers, filled};
pub use inputs::{Inputs, ROWS, SEED, random};
pub use layout::{Layout, Variant};
pub use overcount::{overcount, step_work};
pub use reference::{Output, Reference};
pub use source::{
    Frame, SUITE_FILE, algorithm_program, diagnostic_program, kernel_name, launched_program,
    step_program, whole_program,
};
