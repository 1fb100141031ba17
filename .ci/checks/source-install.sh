#!/usr/bin/env bash
# The crates, as `cargo package` makes them, are enough for install.sh to build the binary outside the checkout.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"

accepted cargo package --locked --no-verify --allow-dirty --manifest-path "$project/Cargo.toml" --target-dir packed
# With fresh times, or cargo would take the project's own build for this one.
tar -xzmf packed/package/kanban-guard-[0-9]*.crate
mv kanban-guard-* source
ls source/{LICENSE-MIT,LICENSE-APACHE,README.md} >/dev/null
# No registry has the core, so the project's own manifest and lock file join the two again.
tar -xzmf packed/package/kanban-guard-core-*.crate
mv kanban-guard-core-* source/core
for folder in source source/core; do
    mv "$folder/Cargo.toml.orig" "$folder/Cargo.toml"
done
cp "$project/Cargo.lock" source/

# A debug build in the project's own folder finds its dependencies already compiled.
mkdir debug
printf '#!/bin/sh\nexec "%s" "$@" --debug\n' "$(command -v cargo)" >debug/cargo
chmod +x debug/cargo
accepted env PATH="$sandbox/debug:$PATH" CARGO_TARGET_DIR="$target" source/install.sh --prefix prefix
ln -sf "$sandbox/prefix/bin/kanban-guard" bin/
guards_a_server board
passed "installed from the crates"
