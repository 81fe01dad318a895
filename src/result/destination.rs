//! Where results go, and writing them so that the file on disk is always whole.

use super::{ResultFile, to_text};
use crate::render::print;
use anyhow::{Context, Result, bail};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// What `-o` names.
pub enum Destination {
    Stdout { one_per_line: bool },
    File(PathBuf),
    Folder(PathBuf),
}

/// The place of one result.
pub enum Sink {
    Stdout {
        one_per_line: bool,
    },
    File(PathBuf),
    /// A device or a pipe, which cannot be replaced and so is written once.
    Stream(PathBuf),
}

impl Destination {
    pub fn new(option: Option<&Path>, devices: usize) -> Result<Self> {
        let Some(path) = option else { return Ok(Self::Folder("results".into())) };
        let text = path.to_string_lossy();
        if text == "-" {
            Ok(Self::Stdout { one_per_line: devices > 1 })
        } else if path.is_dir() || text.ends_with(std::path::is_separator) {
            Ok(Self::Folder(path.to_owned()))
        } else if devices > 1 {
            bail!(
                "a file holds one device, and there are {devices}; give `-o` a folder, such as {text}/"
            )
        } else {
            Ok(Self::File(path.to_owned()))
        }
    }

    /// Proves that the result can be written, before any work. An existing file is left as it is.
    pub fn open(&self, result: &ResultFile) -> Result<Sink> {
        match self {
            Self::Stdout { one_per_line } => Ok(Sink::Stdout { one_per_line: *one_per_line }),
            Self::File(path) if path.exists() && !path.is_file() => Ok(Sink::Stream(path.clone())),
            Self::File(path) => {
                // Asking about a name is the only way to learn that it is too long, or not allowed.
                path.try_exists()
                    .map_err(Into::into)
                    .and_then(|_| staged(&resolved(path), &to_text(result)?))
                    .with_context(|| format!("cannot write {}", path.display()))?;
                Ok(Sink::File(path.clone()))
            }
            Self::Folder(folder) => create_in(folder, result).map(Sink::File).with_context(|| {
                format!("cannot write a result in {}; choose a place with -o", folder.display())
            }),
        }
    }
}

impl Sink {
    /// Streams get only the finished result.
    pub fn save(&self, result: &ResultFile) -> Result<()> {
        match self {
            Self::File(path) => write_whole(path, &to_text(result)?),
            _ if !result.complete => Ok(()),
            Self::Stream(path) => write_whole(path, &to_text(result)?),
            Self::Stdout { one_per_line: true } => print(&(serde_json::to_string(result)? + "\n")),
            Self::Stdout { .. } => print(&to_text(result)?),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Stream(path) => Some(path),
            Self::Stdout { .. } => None,
        }
    }
}

/// Replaces a file all at once, so that a failure leaves what was there. A stream is just written.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let written = match path.exists() && !path.is_file() {
        true => std::fs::write(path, text).map_err(Into::into),
        false => staged(&resolved(path), text)
            .and_then(|file| Ok(file.persist(resolved(path)).map(drop)?)),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Replacing a link would leave the file that it names stale.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().ok().filter(|_| path.is_symlink()).unwrap_or_else(|| path.to_owned())
}

/// The text in a temporary file beside `path`, ready to be renamed to it.
fn staged(path: &Path, text: &str) -> Result<NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        bail!("there is no folder {}", folder.display());
    }
    if path.metadata().is_ok_and(|existing| existing.permissions().readonly()) {
        bail!("it is read-only");
    }
    // Made by hand so that it gets the usual permissions, not a temporary file's private ones.
    let mut file = tempfile::Builder::new()
        .prefix(".gpubench-")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}

fn create_in(folder: &Path, result: &ResultFile) -> Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    let name = result.device.name.to_lowercase();
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem: String = words.collect::<Vec<_>>().join("-").chars().take(60).collect();
    match &result.time {
        Some(time) => stem += &format!("-{}", time.replace(['-', ':'], "")),
        None => stem += &format!("-{}", result.origin),
    }
    let mut path = folder.join(format!("{stem}.json"));
    let mut file = staged(&path, &to_text(result)?)?;
    for number in 2.. {
        match file.persist_noclobber(&path) {
            Ok(_) => break,
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => file = refused.file,
            Err(refused) => return Err(refused.error.into()),
        }
        path = folder.join(format!("{stem}-{number}.json"));
    }
    Ok(path)
}
