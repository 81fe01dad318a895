//! What only a driver's compiled code can tell about that driver.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompilerTraits {
    /// Set where the chip has two sizes of wavefront, and the compiler chooses.
    pub warp_size: Option<u32>,
    /// The types whose `fma` is a routine of many instructions.
    pub emulated_fma: Vec<String>,
    /// Whether the clock probe's loop is not its chain of adds, so that its length in clocks is unknown.
    pub alters_probe: bool,
}
