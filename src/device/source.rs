//! What a driver's compiler is given.

use crate::hash::short_hash;
use serde::{Deserialize, Serialize};

/// The text of one program, with its build options.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    pub options: String,
    /// For a file on disk: the folder from which paths in the options start, and the file's own folder from there. They are
    /// kept apart from the options, so that the hash does not depend on where a suite lies.
    pub folder: Option<[String; 2]>,
}

impl Source {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), options: "-w".into(), folder: None }
    }

    /// A result's `kernel_hash`.
    pub fn digest(&self) -> String {
        short_hash([&self.text, &self.options])
    }
}
