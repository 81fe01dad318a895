//! Turns a suite's file into a `Suite`, or reports the first mistake in it.

mod algorithm;
mod architectures;
mod arguments;
mod benchmark;
mod keys;
mod launched;
mod launched_arguments;
mod step;
mod suite;
mod sweep;
mod text;
mod whole;

pub use suite::suite;
