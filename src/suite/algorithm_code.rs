//! The code of a form that runs a built-in algorithm: the algorithm and a file of kernels for it.

use super::algorithms::Algorithm;

use super::kernel_files::KernelFile;
use crate::input::TextFile;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlgorithmCode {
    name: String,
    /// For showing errors at their line. It is empty in code that was deserialised.
    #[serde(skip)]
    pub source: Arc<TextFile>,
    /// The source, with each `#include` replaced by the file that it names.
    pub text: Arc<str>,
    /// The line of the suite that names the source.
    pub line: usize,
}

impl AlgorithmCode {
    pub(super) fn new(algorithm: &Algorithm, file: KernelFile, line: usize) -> Self {
        Self { name: algorithm.name.to_owned(), source: file.source, text: file.text, line }
    }

    pub fn algorithm(&self) -> &'static Algorithm {
        Algorithm::named(&self.name).expect("the name was validated")
    }
}
