//! Audits the machine code of each benchmark's timed loop.

mod amd;
mod audit;
mod listing;
mod nvidia;
mod toolchain;
mod tools;
mod verdict;

pub use audit::{Audit, Row};
pub use toolchain::Toolchain;

use listing::Listing;

/// One program, as far as the tools at hand could take it.
#[derive(Default)]
struct Compiled {
    /// Each kernel's instructions, by name.
    listings: std::collections::HashMap<String, Listing>,
    /// Set when the listings are PTX, which `ptxas` may still change: why there is nothing better.
    only_ptx: Option<String>,
}
