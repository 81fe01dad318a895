//! Finds and runs the optional programs that an audit needs.

use crate::process::{ScratchFolder, run_within, scratch_folder};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

/// Some steps take clang for ever.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Every `name` and `name-15` on PATH: the plain ones first, and then the newest.
pub fn find_all(name: &str) -> Vec<PathBuf> {
    static FOUND: Mutex<BTreeMap<String, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());
    FOUND.lock().entry(name.to_owned()).or_insert_with(|| search_path(name)).clone()
}

fn search_path(name: &str) -> Vec<PathBuf> {
    let version = |path: &Path| -> Option<u32> {
        match path.file_name()?.to_str()?.trim_end_matches(".exe").strip_prefix(name)? {
            "" => Some(u32::MAX),
            suffix => suffix.strip_prefix('-')?.split('.').next()?.parse().ok(),
        }
    };
    let search = std::env::var_os("PATH").unwrap_or_default();
    let mut found: Vec<(u32, PathBuf)> = std::env::split_paths(&search)
        .flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten())
        .filter_map(|entry| Some((version(&entry.path())?, entry.path())))
        .collect();
    found.sort_by_key(|(version, _)| std::cmp::Reverse(*version));
    let mut seen = std::collections::HashSet::new();
    let paths = found.into_iter().map(|(_, path)| path);
    paths.filter(|path| path.canonicalize().is_ok_and(|real| seen.insert(real))).collect()
}

pub fn missing(name: &str) -> String {
    let package = match name {
        "clang" => "the Debian package clang-15, or a later one",
        "libclc" => "the Debian package libclc-15, or a later one",
        "ptxas" => "the CUDA toolkit, or the PyPI package nvidia-cuda-nvcc-cu11",
        "nvdisasm" => {
            "cuobjdump in the CUDA toolkit, or with the PyPI package nvidia-cuda-nvdisasm"
        }
        _ => "the Debian package llvm-15",
    };
    format!("{name} was not found; it comes with {package}")
}

/// Its standard output and its standard error. The error is what it printed on failing.
pub fn run(
    program: &Path,
    arguments: &[impl AsRef<OsStr>],
    folder: &Path,
) -> Result<(String, String), String> {
    // `folder` may be the user's own, and other threads may be running programs in it.
    let outputs = scratch("stdout", b"")?;
    let [out, err] = ["stdout", "stderr"].map(|name| outputs.path().join(name));
    let attempt = || -> std::io::Result<Option<ExitStatus>> {
        let mut command = Command::new(std::path::absolute(program)?);
        command
            .args(arguments)
            .current_dir(folder)
            .stdout(File::create(&out)?)
            .stderr(File::create(&err)?);
        run_within(&mut command, TIME_LIMIT)
    };
    let text = |path: &Path| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    match attempt().map_err(|error| format!("error: cannot run {}: {error}", program.display()))? {
        Some(status) if status.success() => Ok((text(&out), text(&err))),
        Some(_) => Err(text(&err)),
        None => Err(format!(
            "error: {} did not end within {} s",
            program.display(),
            TIME_LIMIT.as_secs()
        )),
    }
}

/// Runs the first program of this name that succeeds. The error is one line.
pub fn run_any(name: &str, arguments: &[&str], folder: &Path) -> Result<(String, String), String> {
    let mut why = missing(name);
    for program in find_all(name) {
        match run(&program, arguments, folder) {
            Ok(output) => return Ok(output),
            Err(log) => why = format!("{name} failed: {}", log.trim().lines().next().unwrap_or("")),
        }
    }
    Err(why)
}

/// A folder that holds `contents` under `name`, and goes when it is dropped.
pub fn scratch(name: &str, contents: &[u8]) -> Result<ScratchFolder, String> {
    let write = || -> std::io::Result<ScratchFolder> {
        let folder = scratch_folder()?;
        std::fs::write(folder.path().join(name), contents)?;
        Ok(folder)
    };
    write().map_err(|error| format!("cannot write a temporary file: {error}"))
}
