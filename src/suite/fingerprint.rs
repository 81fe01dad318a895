//! A hash of all that decides a benchmark's row, by which `--resume` tells that it has changed.

use super::benchmark::{Benchmark, Code};
use super::kernel::{Contents, DataFile, ExpectedOutput};
use crate::hash::short_hash;
use serde::Serialize;
use serde_json::Value;

/// These change when other benchmarks are edited or the files are moved.
const IGNORED_KEYS: [&str; 6] =
    ["line", "arguments_line", "description", "folder", "path", "is_built_in"];

impl Benchmark {
    /// `flags` are those of the run that change what is measured.
    pub fn fingerprint(&self, flags: &impl Serialize) -> String {
        let mut tree = serde_json::to_value((self, flags)).expect("a benchmark is plain data");
        remove_ignored(&mut tree, "");
        let contents =
            self.data_files().map(|file| file.read().map(|read| read.bytes).unwrap_or_default());
        short_hash(std::iter::once(tree.to_string().into_bytes()).chain(contents))
    }

    /// The files that hold its buffers' first and expected contents.
    fn data_files(&self) -> impl Iterator<Item = &DataFile> {
        let mut files = Vec::new();
        for form in &self.forms {
            let Code::Kernel(kernel) = &form.code else { continue };
            for (_, buffer) in kernel.buffers() {
                if let Contents::File(file) = &buffer.contents {
                    files.push(file);
                }
                if let Some(ExpectedOutput::File(file)) = &buffer.expected {
                    files.push(file);
                }
            }
        }
        files.into_iter()
    }
}

/// `name` is the key that holds `tree`. The keys under `defines` are the user's own, whatever they are called.
fn remove_ignored(tree: &mut Value, name: &str) {
    match tree {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_ignored(item, name)),
        Value::Object(keys) if !matches!(name, "defines" | "headline" | "texts") => {
            keys.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()));
            keys.iter_mut().for_each(|(key, value)| remove_ignored(value, key));
        }
        _ => {}
    }
}
