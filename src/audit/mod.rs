//! Reads a compiled program's timed loops, and judges whether they hold the counted operations.

pub mod amd;
pub mod listing;
pub mod nvidia;
pub mod tools;
pub mod verdict;

use listing::Listing;

/// One program, as far as the tools at hand could take it.
#[derive(Default)]
pub struct Compiled {
    /// Each kernel's instructions, by name.
    pub listings: std::collections::HashMap<String, Listing>,
    /// Set when the listings are PTX, which `ptxas` may still change: why there is nothing better.
    pub only_ptx: Option<String>,
}
