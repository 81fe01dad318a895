//! A piece of OpenCL C that is written in a suite's file.

use serde::{Deserialize, Serialize};

/// OpenCL C from the suite's file, with the line on which it starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snippet {
    pub text: String,
    pub line: usize,
}
