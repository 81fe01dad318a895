//! Builds and audits each benchmark's programs, with no timing.

mod audit;
mod toolchain;

pub use audit::InspectedRow;
pub use toolchain::Toolchain;
