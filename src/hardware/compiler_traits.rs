//! What only a driver's compiled code, or a trial of it, can tell about that driver.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompilerTraits {
    /// Set where the chip has two sizes of wavefront, and the compiler chooses.
    pub warp_size: Option<u32>,
    /// The types whose `fma` is a routine of many instructions.
    pub emulated_fma: Vec<String>,
    /// Whether the clock probe's loop is not its chain of adds, so that its length in clocks is unknown.
    pub alters_probe: bool,
    /// Whether a kernel is compiled again at its first launch with each size of work-group.
    pub builds_each_group_size: bool,
    /// The line of the first cache, once a benchmark has measured it.
    pub line_bytes: Option<usize>,
    /// For each operation that has been tried, the name of its fastest right spelling.
    pub spellings: BTreeMap<String, String>,
}

impl CompilerTraits {
    pub fn emulates_float_fma(&self) -> bool {
        self.emulated_fma.iter().any(|ty| ty == "float")
    }
}
