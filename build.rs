use flate2::{Compression, write::GzEncoder};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

fn main() -> io::Result<()> {
    // `include_dir!` does not tell Cargo which files it embeds.
    for folder in ["cl", "suites", "tables", "src/render/report/page"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    write_empty_opencl_libraries(&folder)?;
    write_plotly(&folder.join("plotly.js.gz"))
}

/// `cl-sys` always links OpenCL, whose functions src/device/opencl/loader.rs defines. An empty
/// archive satisfies the linker, so that neither building nor starting needs the real library.
fn write_empty_opencl_libraries(folder: &Path) -> io::Result<()> {
    for name in ["libOpenCL.a", "OpenCL.lib"] {
        fs::write(folder.join(name), "!<arch>\n")?;
    }
    // Zig, which links the packaged executable, wants this file. An empty linker script will do.
    fs::write(folder.join("libOpenCL.so"), "/* empty */\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}

/// Compresses Plotly.js, which every report holds.
fn write_plotly(path: &Path) -> io::Result<()> {
    // The crate gives two script elements. The second is MathJax, which the report does not need.
    let elements = plotly::Plot::offline_js_sources();
    let (first, _) = elements.split_once("</script>").expect("the crate embeds Plotly.js");
    let (_, script) = first.split_once('>').expect("the element has a start tag");
    let mut file = GzEncoder::new(File::create(path)?, Compression::best());
    file.write_all(script.as_bytes())?;
    file.try_finish()
}
