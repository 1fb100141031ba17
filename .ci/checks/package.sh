#!/usr/bin/env bash
# The three ways to install from source, each tried outside the checkout.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
# Debug builds in the project's own folder find their dependencies already compiled.
export CARGO_TARGET_DIR=$target

try_install() {
    [ -x "$sandbox/$1/bin/kanban-guard" ] || fail "$1 installed no binary"
    ln -sf "$sandbox/$1/bin/kanban-guard" "$sandbox/bin/"
    (guards_a_server "board-$1")
    passed "installed from $1"
}

git init -q source
(cd "$project" && git ls-files -z | tar -c --null -T -) | tar -x -C source
git -C source add -A
git -C source commit -qm Source

accepted cargo package --locked --no-verify --manifest-path source/Cargo.toml --target-dir packed
# With fresh times, or cargo would take the project's own build for this one.
tar -xzmf packed/package/kanban-guard-*.crate
ls kanban-guard-*/{LICENSE-MIT,LICENSE-APACHE,README.md} >/dev/null
accepted cargo install --debug --locked --path kanban-guard-*/ --root crate
try_install crate

accepted cargo install --debug --locked --git "file://$sandbox/source" kanban-guard --root git
try_install git

mkdir debug
printf '#!/bin/sh\nexec "%s" "$@" --debug\n' "$(command -v cargo)" >debug/cargo
chmod +x debug/cargo
accepted env PATH="$sandbox/debug:$PATH" source/install.sh --prefix script
try_install script
