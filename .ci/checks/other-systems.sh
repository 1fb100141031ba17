#!/usr/bin/env bash
# The binary type-checks for Windows and macOS. Nothing is linked or run.
# shellcheck source=.ci/tools.sh
. "$(dirname "$0")/../tools.sh"

# A standard library fits only the compiler of its own version, so both come from conda-forge. The system's linker
# does, in place of the C toolchain that they would bring.
rust_from_conda_forge() {
    from_conda_forge --no-deps "$@"
}
systems=(x86_64-pc-windows-msvc aarch64-apple-darwin)
libraries=("$(rustc --print host-tuple)" "${systems[@]}")
libraries=("${libraries[@]/#/rust-std-}")
install_once rust_from_conda_forge bin rust=1.96.0 "${libraries[@]/%/=1.96.0}"

cd "$project"
PATH=$installed/bin:$PATH cargo check --locked "${systems[@]/#/--target=}" --target-dir "$target/other-systems"
