use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    // `include_dir!` does not tell Cargo which files it embeds.
    for folder in ["cl", "suites", "tables"] {
        println!("cargo::rerun-if-changed={folder}");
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
