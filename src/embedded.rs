//! The kernels, suites and tables that ship inside the binary.

use include_dir::{Dir, include_dir};
use std::path::{Component, Path, PathBuf};

static FOLDERS: [(&str, Dir<'static>); 3] = [
    ("cl", include_dir!("$CARGO_MANIFEST_DIR/cl")),
    ("suites", include_dir!("$CARGO_MANIFEST_DIR/suites")),
    ("tables", include_dir!("$CARGO_MANIFEST_DIR/tables")),
];

/// The text of a file such as `suites/int.toml` or `suites/../cl/prelude.cl`.
pub fn file(path: &Path) -> Option<&'static str> {
    let path = normalise(path);
    FOLDERS
        .iter()
        .find_map(|(name, folder)| folder.get_file(path.strip_prefix(name).ok()?)?.contents_utf8())
}

/// The path and text of each TOML file directly in a folder such as `tables/devices`, by name.
pub fn toml_files(folder: &str) -> Vec<(String, &'static str)> {
    let (top, below) = folder.split_once('/').unwrap_or((folder, ""));
    let root = FOLDERS.iter().find(|(name, _)| *name == top).map(|(_, root)| root);
    let found =
        root.and_then(|root| if below.is_empty() { Some(root) } else { root.get_dir(below) });
    let mut files: Vec<_> = found
        .into_iter()
        .flat_map(Dir::files)
        .filter(|file| file.path().extension().is_some_and(|extension| extension == "toml"))
        .filter_map(|file| {
            Some((format!("{top}/{}", file.path().display()), file.contents_utf8()?))
        })
        .collect();
    files.sort();
    files
}

/// Resolves `.` and `..` without asking the file system.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}
