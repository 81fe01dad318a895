use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    // `include_dir!` does not tell Cargo which files it embeds.
    for folder in ["cl", "suites", "tables"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // Some tests read other people's data from a folder beside the checkout, and are reported as
    // ignored where it is absent. Cargo would rebuild on every run if it watched a missing path, so
    // a folder that appears later is noticed only when this script next runs.
    println!("cargo::rustc-check-cfg=cfg(has_shared_data)");
    let shared = ["../shared/clpeak-logs", "../shared/reference/devices.json"];
    if shared.iter().all(|path| Path::new(path).exists()) {
        println!("cargo::rustc-cfg=has_shared_data");
        shared.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    }
    // `cl-sys` always links OpenCL, whose functions src/device/opencl/loader.rs defines. An empty
    // archive satisfies the linker, so that neither building nor starting needs the real library.
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    for name in ["libOpenCL.a", "OpenCL.lib"] {
        std::fs::write(folder.join(name), "!<arch>\n")?;
    }
    // Zig, which links the packaged executable, wants this file. An empty linker script will do.
    std::fs::write(folder.join("libOpenCL.so"), "/* empty */\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}
