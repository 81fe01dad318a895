//! Reads a compiled program's timed loops, and judges whether they hold the counted operations.

pub mod amd;
mod clang;
mod cubin;
mod disassembler;
mod kepler;

mod listing;
mod lone_warp;
pub mod nvidia;
mod opcodes;

mod ptx;
mod reader;
mod rusticl;
mod sass;
mod timed_loop;
pub mod tools;
mod verdict;

pub use clang::Clang;
pub use disassembler::Disassembler;
pub use listing::Compiled;

pub use reader::Reader;
pub use timed_loop::{KernelShape, Level, LoopAudit, audit_kernel, tags_of};
