//! clang with libclc, which compiles for a target with no card.

use super::listing::number_after;
use super::tools::{find_all, missing, run, scratch};
use std::path::{Path, PathBuf};

const OLDEST_VERSION: u32 = 15;
const TRIAL: &str = "kernel void k(global int *o) { *o = get_global_id(0); }";

/// How clang is asked for one target's code.
pub struct ClangTarget {
    pub arguments: Vec<String>,
    /// Files of libclc, each with its target triple. The first that exists is used.
    pub libraries: &'static [(&'static str, &'static str)],
    /// OpenCL C for what the library lacks.
    pub additions: &'static str,
}

pub struct Clang {
    program: PathBuf,
    /// Such as "clang 15.0.6".
    pub name: String,
    arguments: Vec<String>,
    additions: &'static str,
}

impl Clang {
    /// Uses `chosen`, or else the first clang on PATH that knows the target and can read libclc.
    pub fn new(target: &ClangTarget, chosen: Option<&Path>) -> Result<Self, String> {
        let mut why = missing("clang");
        for program in chosen.map_or_else(|| find_all("clang"), |path| vec![path.into()]) {
            match Self::try_program(program, target) {
                Ok(clang) => return Ok(clang),
                Err(reason) => why = reason,
            }
        }
        Err(why)
    }

    fn try_program(program: PathBuf, target: &ClangTarget) -> Result<Self, String> {
        let first_line = |log: String| log.trim().lines().next().unwrap_or("").to_owned();
        let folder = scratch("k.cl", b"")?;
        let (version, _) = run(&program, &["-dumpversion"], folder.path()).map_err(first_line)?;
        let name = format!("clang {}", version.trim());
        if number_after(&name, "clang") < Some(OLDEST_VERSION) {
            return Err(format!("{name} is too old; it takes clang {OLDEST_VERSION} or later"));
        }
        let (library, triple) = find_library(&program, target).ok_or_else(|| missing("libclc"))?;
        let common = "-x cl -cl-std=CL1.2 -O3 -D__IMAGE_SUPPORT__=1 -fno-crash-diagnostics -S -o - \
                      -Xclang -mlink-builtin-bitcode -Xclang";
        let arguments = (common.split(' ').map(Into::into))
            .chain([library.display().to_string(), format!("--target={triple}")])
            .chain(target.arguments.iter().cloned());
        let clang =
            Self { program, name, additions: target.additions, arguments: arguments.collect() };
        match clang.compile(TRIAL, &[], None) {
            Ok(_) => Ok(clang),
            Err(log) => Err(format!(
                "{} cannot compile for this target with its libclc, though a later one may: {}",
                clang.name,
                first_line(log)
            )),
        }
    }

    /// Paths in the options start from `home`. The error is the compiler's log.
    pub fn compile(
        &self,
        source: &str,
        options: &[&str],
        home: Option<&Path>,
    ) -> Result<String, String> {
        let folder = scratch("k.cl", format!("{}{source}", self.additions).as_bytes())?;
        let own = self.arguments.iter().map(String::as_str);
        let file = folder.path().join("k.cl").display().to_string();
        let arguments = Vec::from_iter(own.chain(options.iter().copied()).chain([file.as_str()]));
        run(&self.program, &arguments, home.unwrap_or(folder.path())).map(|(assembly, _)| assembly)
    }
}

/// The libclc that was installed with this clang, or else the system's.
fn find_library(program: &Path, target: &ClangTarget) -> Option<(PathBuf, &'static str)> {
    let program = program.canonicalize().ok()?;
    let prefixes = program.ancestors().chain(["/usr", "/usr/local"].map(Path::new));
    let folders =
        prefixes.flat_map(|prefix| ["lib", "lib64", "share"].map(|name| prefix.join(name)));
    let files = |folder: PathBuf| {
        target.libraries.iter().map(move |(file, triple)| (folder.join("clc").join(file), *triple))
    };
    folders.flat_map(files).find(|(path, _)| path.exists())
}
