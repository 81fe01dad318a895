//! The machine code that NVIDIA's driver assembles from a program's PTX.
//!
//! OpenCL gives only the PTX, which is slow to load. But the driver also writes its machine code to
//! its cache, so each compiler process has a cache of its own, and the code is taken from there.
//! `cuLinkComplete` would give other code than OpenCL runs. It assembles for linking, and then an
//! atomic add whose result is unused stays an `ATOMG`, a quarter slower than the usual `REDG`.

use object::Object;
use std::path::Path;
use std::process::Command;
use walkdir::WalkDir;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Makes a compiler process keep its cache in `folder`.
pub fn use_private_cache(compiler: &mut Command, folder: &Path) {
    compiler
        .env("CUDA_CACHE_PATH", folder)
        .env_remove("CUDA_CACHE_DISABLE")
        .env_remove("CUDA_CACHE_MAXSIZE");
}

/// Empties the cache, and gives the cubin in it that was made of `ptx`. An entry holds its key and
/// then the cubin. If a driver lays them out otherwise, none is found, and the PTX has to do.
pub fn take_from_cache(folder: &Path, ptx: &[u8]) -> Option<Vec<u8>> {
    let mut cubins = Vec::new();
    // The cache's index lies at the top, and its entries in folders.
    for entry in WalkDir::new(folder)
        .min_depth(2)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let _ = std::fs::remove_file(entry.path());
        let start = bytes.windows(ELF_MAGIC.len()).position(|window| window == ELF_MAGIC);
        cubins.extend(
            start.map(|start| bytes[start..].to_vec()).filter(|elf| has_kernels_of(elf, ptx)),
        );
    }
    if cubins.len() == 1 { cubins.pop() } else { None }
}

/// The driver also compiles kernels of its own.
fn has_kernels_of(elf: &[u8], ptx: &[u8]) -> bool {
    let (Ok(file), ptx) = (object::File::parse(elf), String::from_utf8_lossy(ptx)) else {
        return false;
    };
    let mut names =
        ptx.split(".entry ").skip(1).filter_map(|rest| rest.split('(').next()).peekable();
    names.peek().is_some()
        && names.all(|name| file.section_by_name(&format!(".text.{}", name.trim())).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "it needs ptxas, and `scripts/test-tools` runs it"]
    fn the_one_cubin_in_a_cache_is_taken() {
        let ptx = ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n";
        let cache = tempfile::tempdir().unwrap();
        std::fs::write(cache.path().join("k.ptx"), ptx).unwrap();
        let assembled = Command::new("ptxas")
            .args(["-arch=sm_80", "-o", "k.cubin", "k.ptx"])
            .current_dir(&cache)
            .status();
        assert!(assembled.unwrap().success());
        let cubin = std::fs::read(cache.path().join("k.cubin")).unwrap();
        std::fs::create_dir(cache.path().join("a")).unwrap();
        let store = |name: &str, value: &[u8]| {
            std::fs::write(cache.path().join("a").join(name), [ptx.as_bytes(), value].concat())
                .unwrap()
        };

        store("1", &cubin);
        store("2", b"\x7fELF, but no more");
        assert_eq!(take_from_cache(cache.path(), ptx.as_bytes()).as_ref(), Some(&cubin));
        assert_eq!(take_from_cache(cache.path(), ptx.as_bytes()), None);
        store("1", &cubin);
        assert_eq!(take_from_cache(cache.path(), b".entry other()"), None);
        store("1", &cubin);
        store("2", &cubin);
        assert_eq!(take_from_cache(cache.path(), ptx.as_bytes()), None);
    }
}
