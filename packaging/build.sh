#!/usr/bin/env bash
# Builds the binary once, and packs it as an archive, a wheel and npm packages. It publishes nothing.
set -euo pipefail

usage() {
    cat <<'USAGE'
Usage: packaging/build.sh [--profile NAME] [--target TRIPLE] [--out DIR]

  --profile NAME    Cargo's profile: dist, or dev for a quick trial [default: dist]
  --target TRIPLE   The system to build for [default: this one]
  --out DIR         Where the packages and SHA256SUMS go [default: target/packages]

It needs cargo, maturin, node and npm.
USAGE
}

fail() {
    printf 'error: build.sh: %s\n' "$1" >&2
    exit 2
}

project=$(cd "$(dirname "$0")/.." && pwd)
builds=${CARGO_TARGET_DIR:-$project/target}
profile=dist triple='' out=$builds/packages
while [ $# -gt 0 ]; do
    case $1 in
        -h | --help) usage && exit ;;
        --profile) profile=${2-} ;;
        --target) triple=${2-} ;;
        --out) out=${2-} ;;
        *) fail "there is no option $1; --help lists them" ;;
    esac
    [ -n "${2-}" ] || fail "$1 needs a value"
    shift 2
done
for program in cargo maturin node npm; do
    command -v "$program" >/dev/null || fail "$program is not on PATH"
done
# Without --target, cargo shares what it compiles with a plain `cargo build`.
options=(--locked --profile "$profile" --strip ${triple:+--target "$triple"})
folder=${triple:+$triple/}${profile/#dev/debug}
triple=${triple:-$(rustc --print host-tuple)}

case $triple in
    x86_64-*) cpu=x64 ;;
    aarch64-*) cpu=arm64 ;;
    *) fail "there is no package for $triple" ;;
esac
file=kanban-guard
case $triple in
    # A static binary runs with any C library, so it gets the oldest tag that maturin gives.
    *-linux-gnu) system=linux options+=(--auditwheel skip --compatibility manylinux_2_17) ;;
    *-apple-darwin) system=darwin ;;
    *-windows-*) system=win32 file=$file.exe ;;
    *) fail "there is no package for $triple" ;;
esac
# No dependency holds C, so only the last link needs this. macOS has no static C library.
[ "$system" = darwin ] || options+=(-- -C target-feature=+crt-static)

mkdir -p -- "$out" "$builds"
out=$(cd -- "$out" && pwd) builds=$(cd -- "$builds" && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cd "$project"
version=$(cargo pkgid | sed 's/.*[#@]//')

mkdir "$stage/packages"
maturin build --target-dir "$builds" --out "$stage/packages" "${options[@]}"
binary=$builds/$folder/$file

name=kanban-guard-$version-$triple
mkdir "$stage/$name"
cp "$binary" install.sh README.md LICENSE-APACHE LICENSE-MIT "$stage/$name/"
(cd "$stage" && tar -czf "packages/$name.tar.gz" "$name")

node packaging/npm/stage.js "$version" "$system-$cpu" "$binary" "$stage/npm"
cd "$stage/packages"
npm pack --silent ../npm/*/ >/dev/null

# The sums cover what earlier runs left for other systems too.
mv -f -- * "$out/"
cd "$out"
sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
"${sum[@]}" kanban[-_]guard-* | tee SHA256SUMS
