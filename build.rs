fn main() {
    // `include_dir!` does not tell Cargo which files it embeds.
    for folder in ["cl", "suites", "tables"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
