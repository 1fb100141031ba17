#!/usr/bin/env bash
# The static build of docs/servers.md, unoptimised to save time.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian readelf:binutils

host=$(rustc --print host-tuple)
accepted env RUSTFLAGS='-C target-feature=+crt-static' cargo build --locked --target "$host" \
    --manifest-path "$project/Cargo.toml" --target-dir "$target/static" --config 'profile.dev.package."*".opt-level=0'
cp "$target/static/$host/debug/kanban-guard" bin/
accepted readelf --program-headers --dynamic bin/kanban-guard
[[ $said != *INTERP* && $said != *NEEDED* ]] || fail "it needs shared libraries:"$'\n'"$said"
guards_a_server board
passed "the static binary needs no library, and guards a server"
