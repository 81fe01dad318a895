//! What a driver's compiler is given.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The text of one program, with its build options.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    pub options: String,
    /// Kept apart from the options, so that the hash does not depend on where a suite lies.
    pub include_folder: Option<String>,
}

impl Source {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), options: "-w".into(), include_folder: None }
    }

    /// A result's `kernel_hash`.
    pub fn digest(&self) -> String {
        let digest = Sha256::new().chain_update(&self.text).chain_update(&self.options).finalize();
        digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
