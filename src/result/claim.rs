//! Keeps two runs from writing one result, and clears away what a run that was killed has left.
//!
//! Each helper file beside a result is locked for as long as its process needs it. The system frees
//! the lock when that process ends, so a helper file that can be locked is left over.

use super::replace::{folder_of, resolved};
use crate::hash::short_hash;
use anyhow::{Result, bail};
use parking_lot::Mutex;
use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub const HELPER_PREFIX: &str = ".gpubench-";

/// The lock files of this process.
static HELD: Mutex<Vec<(PathBuf, File)>> = Mutex::new(Vec::new());

/// Locks a helper file that has just been opened at `path`. The error is `WouldBlock` if another process has
/// it, and `AlreadyExists` if one has cleared it away meanwhile. A file system that has no locks gives none.
pub fn lock(file: File, path: &Path) -> std::io::Result<File> {
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Err(ErrorKind::WouldBlock.into());
    }
    let own = Handle::from_file(file.try_clone()?)?;
    if Handle::from_path(path).is_ok_and(|present| present == own) {
        Ok(file)
    } else {
        Err(ErrorKind::AlreadyExists.into())
    }
}

/// Fails if another run is writing this result. The claim lasts until `release_claims`.
pub fn claim(result: &Path) -> Result<()> {
    let target = resolved(result);
    let name = short_hash([target.file_name().unwrap_or_default().as_encoded_bytes()]);
    let path = folder_of(&target).join(format!("{HELPER_PREFIX}{name}.lock"));
    let mut held = HELD.lock();
    if held.iter().any(|(own, _)| *own == path) {
        return Ok(());
    }
    clear_leftovers(folder_of(&target));
    loop {
        let opened = File::options().append(true).read(true).create(true).open(&path);
        match opened.and_then(|file| lock(file, &path)).map_err(|error| error.kind()) {
            Ok(file) => held.push((path, file)),
            Err(ErrorKind::AlreadyExists) => continue,
            Err(ErrorKind::WouldBlock) => bail!(
                "another run is writing {}; wait for it to end, or choose another file",
                result.display()
            ),
            // The folder cannot be written, and saving the result will say so.
            Err(_) => {}
        }
        return Ok(());
    }
}

pub fn release_claims() {
    for (path, _locked) in HELD.lock().drain(..) {
        let _ = std::fs::remove_file(path);
    }
}

fn clear_leftovers(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(HELPER_PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
