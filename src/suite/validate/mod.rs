//! Turns a suite's file into a `Suite`, or reports the first mistake in it.

mod algorithm;
mod architectures;
mod arguments;
mod benchmark;
mod expression;
mod kernel;
mod key_kinds;
mod keys;
mod launches;
mod step;
mod suite;
mod sweep;
mod text;

pub use expression::first_mistake;
pub use suite::suite;
