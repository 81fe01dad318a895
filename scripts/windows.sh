# shellcheck shell=bash
# Sourced by the other scripts: gets a Rust that builds for Windows and type-checks for two more systems.

windows_target=x86_64-pc-windows-gnu
checked_targets=(x86_64-pc-windows-msvc aarch64-apple-darwin)

# Sets `build_for_windows` to a command that takes the arguments of `cargo build`. It may change PATH.
use_windows_toolchain() {
    install_packages gcc-mingw-w64-x86-64
    # conda-forge comes first, since it leaves the user's own toolchain as it is.
    if [ ! -d "$root/.tools/rust" ] && ! command -v micromamba >/dev/null; then
        rustup target add "${checked_targets[@]}" "$windows_target"
        build_for_windows=(cargo build --locked --target "$windows_target")
        return
    fi
    if [ ! -d "$root/.tools/rust" ]; then
        echo "Installing Rust from conda-forge into .tools/ with micromamba" >&2
        local packages=(rust rust-src "${checked_targets[@]/#/rust-std-}")
        micromamba create -q -y -p "$root/.tools/rust" -c conda-forge "${packages[@]/%/=1.96}" >&2
    fi
    export PATH="$root/.tools/rust/bin:$PATH" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
    # conda-forge has no standard library for the GNU target, so that one is built from source.
    build_for_windows=(env RUSTC_BOOTSTRAP=1 CARGO_PROFILE_DEV_PANIC=abort CARGO_PROFILE_RELEASE_PANIC=abort
        cargo build '-Zbuild-std=std,panic_abort' --locked --target "$windows_target")
}
