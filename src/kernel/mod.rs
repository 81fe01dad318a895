//! A benchmark's code: as OpenCL C for the device, and evaluated on the host.

mod expected;
mod inputs;
mod layout;
mod reference;
mod source;

pub use expected::{Expected, count, fill_buffers, out_type};
pub use inputs::{Inputs, ROWS, SEED, random};
pub use layout::{
    Layout, Variant, chain_variables, implied_requirements, unlinked_chains, variable_type,
};
pub use reference::{Output, Reference};
pub use source::{
    Frame, ProgramText, SOURCE_FILE, SUITE_FILE, diagnostic_program, kernel_name, step_program,
    whole_program, workload_program,
};

pub const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];
pub const MAX_CHAINS: u32 = 64;
