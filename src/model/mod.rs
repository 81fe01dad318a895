//! A model of each architecture's pipes, which predicts a loop's rate from its opcodes.

pub mod limiter;
pub mod pipes;

pub use pipes::Pipes;
