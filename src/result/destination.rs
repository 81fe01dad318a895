//! Where results go: what `-o` means, and the names of new files in a folder.

use super::file::ResultFile;
use super::json::to_text;
use super::replace::{resolved, staged};
use super::sink::Sink;
use crate::input::refuse_if_input;
use anyhow::{Context, Result, bail};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// What `-o` names.
pub enum Destination {
    Stdout {
        one_per_line: bool,
    },
    File(PathBuf),
    Folder(PathBuf),
    /// The result is only shown.
    Nowhere,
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
            refuse_if_input(path)?;
            Ok(Self::File(path.to_owned()))
        }
    }

    /// Checks that the result can be written, so that no run is wasted. An existing file is left as
    /// it is.
    pub fn open(&self, result: &ResultFile) -> Result<Sink> {
        match self {
            Self::Nowhere => Ok(Sink::Nowhere),
            Self::Stdout { one_per_line } => Ok(Sink::Stdout { one_per_line: *one_per_line }),
            Self::File(path) if path.exists() && !path.is_file() => Ok(Sink::Stream(path.clone())),
            Self::File(path) => {
                // Only the file system can tell whether a name is too long or not allowed.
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
