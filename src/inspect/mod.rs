//! Builds and audits each benchmark's programs, with no timing.

mod audit;
mod starter;
mod toolchain;

pub use audit::InspectedRow;
pub use starter::starter_suite;
pub use toolchain::Toolchain;
