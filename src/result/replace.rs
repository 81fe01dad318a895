//! Replaces a file in one step, so that the file on disk is always whole.

use super::claim::{HELPER_PREFIX, lock};
use anyhow::{Context, Result, bail};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Replaces a file all at once, so that a failure leaves the old contents. A device or a pipe
/// cannot be replaced, and is written directly.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let written = if path.exists() && !path.is_file() {
        std::fs::write(path, text).map_err(Into::into)
    } else {
        staged(&resolved(path), text).and_then(|file| Ok(file.persist(resolved(path)).map(drop)?))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// The file that a symbolic link points to. Replacing the link itself would leave that file stale.
pub fn resolved(path: &Path) -> PathBuf {
    match path.canonicalize() {
        Ok(target) if path.is_symlink() => target,
        _ => path.to_owned(),
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes the text to a temporary file beside `path`, ready to be renamed to it.
pub fn staged(path: &Path, text: &str) -> Result<NamedTempFile> {
    let folder = folder_of(path);
    if !folder.is_dir() {
        bail!("there is no folder {}", folder.display());
    }
    if path.metadata().is_ok_and(|existing| existing.permissions().readonly()) {
        bail!("it is read-only");
    }
    // `File::create_new` gives the usual permissions, where `tempfile` would make the file private.
    let mut file = tempfile::Builder::new().prefix(HELPER_PREFIX).make_in(folder, |path| {
        // If another run takes the new file for a leftover, this error has another name tried.
        lock(File::create_new(path)?, path).map_err(|_| ErrorKind::AlreadyExists.into())
    })?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}
