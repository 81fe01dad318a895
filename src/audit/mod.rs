//! Reads a compiled program's timed loops, and judges whether they hold the counted operations.

pub mod amd;
mod kepler;
pub mod listing;
pub mod nvidia;
mod opcodes;
mod timed_loop;
pub mod tools;
pub mod verdict;

pub use listing::Compiled;
pub use timed_loop::{LoopAudit, describe_loop, judge_step};
