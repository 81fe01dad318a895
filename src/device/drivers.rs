//! The installed drivers one by one, for when they cannot be loaded together.

use std::path::PathBuf;
use std::process::Command;

const VENDORS: &str = "OCL_ICD_VENDORS";
const FILENAMES: &str = "OCL_ICD_FILENAMES";

#[derive(Clone)]
pub enum Driver {
    IcdFile(PathBuf),
    /// One of those that `OCL_ICD_FILENAMES` adds.
    Library(PathBuf),
}

impl Driver {
    /// Empty on Windows and macOS, whose loaders cannot be told to leave a driver out.
    pub fn all() -> Vec<Self> {
        if cfg!(any(windows, target_os = "macos")) {
            return Vec::new();
        }
        let folder = [VENDORS, "OPENCL_VENDOR_PATH"].into_iter().find_map(std::env::var_os);
        let entries = std::fs::read_dir(folder.unwrap_or("/etc/OpenCL/vendors".into()))
            .into_iter()
            .flatten()
            .flatten();
        let mut files: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "icd"))
            .collect();
        files.sort();
        let added = std::env::var_os(FILENAMES).unwrap_or_default();
        let libraries = std::env::split_paths(&added)
            .filter(|path| !path.as_os_str().is_empty())
            .map(Self::Library);
        libraries.chain(files.into_iter().map(Self::IcdFile)).collect()
    }

    pub fn name(&self) -> std::path::Display<'_> {
        let (Self::IcdFile(path) | Self::Library(path)) = self;
        path.display()
    }

    /// Makes the worker load this driver alone. ocl-icd takes a file for the vendors' folder, and
    /// Khronos's loader, which finds no folder there, takes the library's name.
    pub fn single_out(&self, worker: &mut Command) {
        let (Self::IcdFile(path) | Self::Library(path)) = self;
        let library = match self {
            Self::IcdFile(file) => std::fs::read_to_string(file).unwrap_or_default().trim().into(),
            Self::Library(library) => library.clone(),
        };
        worker.env(VENDORS, path).env(FILENAMES, library);
    }
}
