//! A model of each architecture's pipes, which predicts a loop's rate from its opcodes.

pub mod limiter;
mod opcodes;
pub mod pipes;

pub use opcodes::Opcodes;
pub use pipes::Pipes;
