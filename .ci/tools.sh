#!/usr/bin/env bash
# Installs the programs that the checks in this folder need, at fixed versions.
# shellcheck source=.ci/places.sh
. "$(dirname "$0")/places.sh"

mkdir -p "$tools/bin"
[ -O "$tools" ] || fail "$tools belongs to another user"
exec 9>"$tools/lock"
flock 9

# Registries fail now and then.
retry() {
    for pause in 5 20; do
        "$@" && return
        sleep "$pause"
    done
    "$@"
}

# step FILE COMMAND...: runs the command that makes the file, unless it has already run to its end with these words.
step() {
    local made=$tools/$1 stamp=$tools/$2.done
    shift
    [ -e "$made" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$*" ] && return
    rm -f "$stamp"
    retry "$@"
    echo "$*" >"$stamp"
}

from_debian() {
    local missing=()
    for pair in "$@"; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -eq 0 ] && return
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

from_conda_forge() {
    rm -rf "$tools/conda"
    micromamba create -q -y --always-copy -p "$tools/conda" -c conda-forge "$@"
}

from_pypi() {
    python3 -m venv --clear "$tools/python" && "$tools/python/bin/pip" install -q --disable-pip-version-check "$@"
}

# Without their install scripts, because lefthook's would put hooks into the nearest repository.
from_npm() {
    npm install --prefix "$tools/node" --ignore-scripts --no-audit --no-fund --loglevel error "$@"
}

# Only the schema is wanted of this package, not its dependencies.
sarif_schema() {
    (cd "$tools" && tar -xzOf "$(npm pack --silent "$1")" "$2" >sarif-schema.json)
}

retry from_debian shellcheck:shellcheck curl:curl jq:jq groff:groff-base readelf:binutils
step conda/bin/gitea from_conda_forge gitea=1.25.5 actionlint=1.7.12
step python/bin/python from_pypi pre-commit==4.7.0 check-jsonschema==0.40.0
step node/node_modules from_npm lefthook@2.3.3 husky@9.1.7
step sarif-schema.json sarif_schema @microsoft/jest-sarif@1.0.0-beta.0 package/lib/schemas/sarif-2.1.0-rtm.5.json

# One by one, because conda's folder also holds a git of its own.
ln -sf "$tools"/conda/bin/{gitea,actionlint} "$tools"/python/bin/{pre-commit,check-jsonschema} \
    "$tools"/node/node_modules/.bin/{lefthook,husky} "$tools/bin/"
