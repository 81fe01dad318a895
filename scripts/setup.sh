# shellcheck shell=bash
# Sourced by the other scripts. It names the checkout's `root`, and has functions that install what is missing on Debian
# or Ubuntu, and say so first.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so make sure that you have the like of: $*" >&2
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2
}

has_recent_rust() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    found=$(cargo --version 2>/dev/null | cut -d ' ' -f 2) || return 1
    [ -n "$found" ] && printf '%s\n' "$needed" "$found" | sort -VC
}

install_build_tools() {
    install_packages build-essential ca-certificates
    has_recent_rust && return
    export PATH="$HOME/.cargo/bin:$PATH"
    has_recent_rust && return
    echo "Installing the stable Rust toolchain with rustup, since none here is recent enough." >&2
    if ! command -v rustup >/dev/null; then
        install_packages curl
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
    fi
    rustup toolchain install stable >&2
    export RUSTUP_TOOLCHAIN=stable
}

# Gives target/debug/gpubench. `cargo build` would compile it anew, since the tests turn on more features of its dependencies.
build_as_for_tests() {
    cargo test --locked --quiet --no-run --test cli
}

# What `gpubench inspect --target` needs. NVIDIA's programs go into .tools/, and onto PATH.
install_audit_tools() {
    # Debian's libclc packages exclude each other, so any but that of Mesa's driver would remove the driver.
    local llvm
    llvm=$(apt-cache depends mesa-opencl-icd 2>/dev/null | grep -oE 'libclc-(1[5-9]|2[0-9])' | head -1 || true)
    llvm=${llvm:-libclc-15}
    install_packages "$llvm" "clang-${llvm#libclc-}" "llvm-${llvm#libclc-}"
    # 11.8 has the last ptxas that assembles for Kepler, and lacks some of Hopper's instructions.
    pip_install . --no-deps nvidia-cuda-nvcc-cu11==11.8.89 nvidia-cuda-nvcc==13.2.86 \
        nvidia-cuda-cuobjdump==13.2.86 nvidia-cuda-nvdisasm==13.2.86
    export PATH="$root/.tools/nvidia/cuda_nvcc/bin:$root/.tools/nvidia/cu13/bin:$PATH"
}

# Debian 13 has no Oclgrind, so there Debian 12's is unpacked into .tools/, and put onto PATH.
install_oclgrind() {
    command -v oclgrind >/dev/null && return
    if ! command -v apt-cache >/dev/null; then
        install_packages oclgrind
        return
    fi
    local folder="$root/.tools/oclgrind"
    if [ ! -x "$folder/bin/oclgrind" ]; then
        as_root apt-get update -qq >&2
        if apt-cache pkgnames oclgrind | grep -x oclgrind >/dev/null; then
            install_packages oclgrind
            return
        fi
        install_packages libedit2 libffi8 libreadline8t64 libtinfo6 libxml2 libz3-4
        echo "Unpacking Oclgrind from Debian 12 into .tools/" >&2
        source "$root/scripts/debian-folder.sh"
        use_sources "$folder/apt" "bookworm main"
        (cd "$folder" && own_apt download oclgrind liboclgrind-21.10 libllvm14 libclang-cpp14)
        unpack "$folder" "$folder"/*.deb
        mkdir -p "$folder/bin"
        cat >"$folder/bin/oclgrind" <<'WRAPPER'
#!/bin/sh
usr=$(dirname "$0")/../usr
export LD_LIBRARY_PATH="$usr/lib/x86_64-linux-gnu" OCLGRIND_PCH_DIR="$usr/lib/x86_64-linux-gnu/oclgrind/21.10"
exec "$usr/bin/oclgrind" "$@"
WRAPPER
        chmod +x "$folder/bin/oclgrind"
    fi
    export PATH="$folder/bin:$PATH"
}

# pip_install FOLDER PACKAGE... installs into that folder of .tools/, unless the same packages are there already.
pip_install() {
    local folder="$root/.tools/$1"
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" != "$*" ] || return 0
    python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
    echo "Installing from PyPI into .tools/: $*" >&2
    python3 -m pip install --quiet --upgrade --target "$folder" "$@" >&2
    echo "$*" >"$folder/installed"
}

# Its libraries go into .tools/intel/lib. `pip install --target` would leave them out, so its wheels are unpacked.
install_intel_runtime() {
    local folder="$root/.tools/intel" wheel
    [ ! -e "$folder/lib/libintelocl.so" ] || return 0
    echo "Unpacking Intel's OpenCL runtime from PyPI into .tools/" >&2
    python3 -m pip download --quiet --dest "$folder/wheels" intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1 >&2
    for wheel in "$folder"/wheels/*.whl; do python3 -m zipfile --extract "$wheel" "$folder/wheels"; done
    mkdir -p "$folder/lib"
    cp -rl "$folder"/wheels/*.data/data/lib/. "$folder/lib"
    rm -r "$folder/wheels"
}

# Playwright drives the system's Chromium.
install_test_tools() {
    install_build_tools
    install_packages ocl-icd-libopencl1 pocl-opencl-icd opencl-c-headers procps chromium
    pip_install python playwright==1.66.1 jsonschema==4.26.0 tomli==2.5.0
}

install_lint_tools() {
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
    install_packages shellcheck
    pip_install lint ruff==0.17.8 mypy==2.5.0
    command -v npm >/dev/null || install_packages npm
    [ -x "$root/.tools/node/node_modules/.bin/tsc" ] || npm install --silent --prefix "$root/.tools/node" typescript@5.9.3
    export PATH="$root/.tools/lint/bin:$root/.tools/node/node_modules/.bin:$PATH" PYTHONPATH="$root/.tools/lint"
}

# Zig links against an old glibc, whichever this system has.
install_packaging_tools() {
    pip_install zig cargo-zigbuild==0.24.1 ziglang==0.17.1 wheel
    export PATH="$root/.tools/zig/bin:$PATH" PYTHONPATH="$root/.tools/zig"
}

# assert_verified RESULT ID fails unless the row's output was verified. Load on the machine can make a row suspect, but not wrong.
assert_verified() {
    python3 -c '
import json, sys
row = next(row for row in json.load(open(sys.argv[1]))["benchmarks"] if row["id"] == sys.argv[2])
sys.exit(0 if row["verified"] and row["peak"] else row["reason"])' "$@"
}

# assert_runs COMMAND... fails unless that `gpubench run` verifies int/mad24. It leaves result.json in the current folder.
assert_runs() {
    rm -f result.json
    "$@" --quick -o result.json || [ $? = 1 ]
    assert_verified result.json int/mad24
}
