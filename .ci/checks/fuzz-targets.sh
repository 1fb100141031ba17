#!/usr/bin/env bash
# The fuzz targets still compile.
# shellcheck source=.ci/places.sh
. "$(dirname "$0")/../places.sh"
cd "$project"

# With the same versions and profile as the project's own checks, and `--cfg fuzzing` for our crate alone, the dependencies are
# not compiled again.
cp Cargo.lock fuzz/
mkdir -p "$target"
cat >"$target/rustc-fuzzing" <<'WRAPPER'
#!/bin/sh
[ "${CARGO_PKG_NAME-}" != kanban-guard-core ] || set -- "$@" --cfg fuzzing
exec "$@"
WRAPPER
chmod +x "$target/rustc-fuzzing"

# Nothing is linked, so naming a libFuzzer saves compiling one.
RUSTC_WRAPPER=$target/rustc-fuzzing CUSTOM_LIBFUZZER_PATH=$target/libfuzzer.a \
    cargo check --manifest-path fuzz/Cargo.toml --target-dir "$target" --bins \
    --config profile.dev.debug=false --config 'profile.dev.package."*".debug-assertions=false' \
    --config=profile.dev.package.{memchr,sha1dc,zlib-rs}.opt-level=1
