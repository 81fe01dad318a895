//! gpubench measures how many operations one compute unit completes per clock.
//!
//! This library exists for the executable, the tests and the fuzzers. It promises no API.

// It comes first, so that every other module has its `say!`.
#[macro_use]
mod output;

mod analysis;
mod audit;
mod build;
mod cli;
mod device;
mod embedded;
#[cfg(feature = "fake-device")]
mod fake;
pub mod fuzzing;
mod globs;
mod hardware;
mod hash;
mod import;
mod input;
mod inspect;
mod kernel;
mod lang;
mod measure;
mod model;
mod process;
#[cfg(test)]
mod properties;
mod render;
mod result;
mod run;
mod stats;
mod suite;
mod worker;
mod workload;

pub use cli::main;
