//! OpenCL C to a binary. A pool of processes compiles, and the measuring process only loads.

mod binary;
mod compiler;
mod cubin;
mod listings;
mod loader;
mod log;
mod pool;
pub mod special_target;

pub use binary::{Binary, BuildError, Built};
pub use compiler::{ROLE, serve};
pub use loader::Loader;
pub use log::Diagnostic;
pub use pool::{Pool, PoolSettings};
