//! Temporary folders for child processes. They can be removed at Ctrl-C, when no destructor runs.

use parking_lot::Mutex;
use std::sync::{Arc, Weak};
use tempfile::TempDir;

/// It is removed when it is dropped.
pub type ScratchFolder = Arc<TempDir>;

static FOLDERS: Mutex<Vec<Weak<TempDir>>> = Mutex::new(Vec::new());

pub fn scratch_folder() -> std::io::Result<ScratchFolder> {
    let mut folders = FOLDERS.lock();
    let folder = Arc::new(tempfile::Builder::new().prefix("gpubench-").tempdir()?);
    folders.retain(|known| known.strong_count() > 0);
    folders.push(Arc::downgrade(&folder));
    Ok(folder)
}

/// The lock stays held, so that no other thread makes a new folder meanwhile.
pub fn exit_without_scratch_folders(code: i32) -> ! {
    let folders = FOLDERS.lock();
    for folder in folders.iter().filter_map(Weak::upgrade) {
        let _ = std::fs::remove_dir_all(folder.path());
    }
    std::process::exit(code)
}
