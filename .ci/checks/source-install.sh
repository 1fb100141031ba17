#!/usr/bin/env bash
# The crate, as `cargo package` makes it, is enough for install.sh to build the binary outside the checkout.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"

accepted cargo package --locked --no-verify --allow-dirty --manifest-path "$project/Cargo.toml" --target-dir packed
# With fresh times, or cargo would take the project's own build for this one.
tar -xzmf packed/package/kanban-guard-*.crate
ls kanban-guard-*/{LICENSE-MIT,LICENSE-APACHE,README.md} >/dev/null

# A debug build in the project's own folder finds its dependencies already compiled.
mkdir debug
printf '#!/bin/sh\nexec "%s" "$@" --debug\n' "$(command -v cargo)" >debug/cargo
chmod +x debug/cargo
accepted env PATH="$sandbox/debug:$PATH" CARGO_TARGET_DIR="$target" kanban-guard-*/install.sh --prefix prefix
ln -sf "$sandbox/prefix/bin/kanban-guard" bin/
guards_a_server board
passed "installed from the crate"
