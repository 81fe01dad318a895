fn main() {
    // src/embedded.rs looks for the tables beside the manifest.
    println!("cargo::rustc-env=CARGO_MANIFEST_DIR={}/..", env!("CARGO_MANIFEST_DIR"));
}
