# Sourced by the other scripts: installs what is missing on Debian or Ubuntu, and says so first.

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
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

has_recent_rust() {
    local needed found
    needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    found=$(cargo --version 2>/dev/null | cut -d ' ' -f 2) || return 1
    [ -n "$found" ] && printf '%s\n' "$needed" "$found" | sort -VC
}

install_build_tools() {
    install_packages build-essential ocl-icd-opencl-dev
    has_recent_rust && return
    export PATH="$HOME/.cargo/bin:$PATH"
    has_recent_rust && return
    echo "Installing the stable Rust toolchain with rustup, since none here is recent enough." >&2
    if ! command -v rustup >/dev/null; then
        install_packages ca-certificates curl
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
    fi
    rustup toolchain install stable >&2
    export RUSTUP_TOOLCHAIN=stable
}
