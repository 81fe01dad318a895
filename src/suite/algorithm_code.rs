//! The code of a form that runs a built-in algorithm: the algorithm and a file of kernels for it.

use super::algorithms::Algorithm;

use super::kernel_files::KernelFile;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlgorithmCode {
    name: String,
    pub file: KernelFile,
    /// The line of the suite that names the source.
    pub line: usize,
}

impl AlgorithmCode {
    pub(super) fn new(algorithm: &Algorithm, file: KernelFile, line: usize) -> Self {
        Self { name: algorithm.name.to_owned(), file, line }
    }

    pub fn algorithm(&self) -> &'static Algorithm {
        Algorithm::named(&self.name).expect("the name was validated")
    }
}
