# shellcheck shell=bash
# How a check gets an outside program. To be sourced.
#
#   need_debian jq:jq readelf:binutils    PROGRAM:PACKAGE, for each program that is not on PATH
#   need_conda gitea=1.25.5               from conda-forge
#   need_pypi ruff==0.17.8
#   need_npm husky@9.1.7
#
# The packages of one call share a folder, which is filled once and named in $installed. A program with the name of
# its package is put on PATH, and `expose PATH...` puts any other there.
# shellcheck source=.ci/places.sh
. "$(dirname "${BASH_SOURCE[0]}")/places.sh"

mkdir -p "$tools/bin"
[ -O "$tools" ] || fail "$tools belongs to another user"
export PATH=$tools/bin:$PATH
installed=''

# Registries fail now and then.
retry() {
    local pause
    for pause in 5 20; do
        "$@" && return
        sleep "$pause"
    done
    "$@"
}

# One by one, because conda's folders also hold a git or a compiler of their own.
expose() {
    ln -sf "$@" "$tools/bin/"
}

# install_once INSTALLER BIN-FOLDER PACKAGE...
install_once() {
    local installer=$1 programs=$2 package
    shift 2
    installed=$tools/${1//[^a-zA-Z0-9.]/-}-$(cksum <<<"$installer $*" | cut -d' ' -f1)
    (
        flock 9
        [ -e "$installed/.complete" ] || { retry "$installer" "$@" && touch "$installed/.complete"; }
    ) 9>"$installed.lock" || fail "cannot install $*"
    for package in "$@"; do
        package=$installed/$programs/${package%%[=@]*}
        [ ! -f "$package" ] || expose "$package"
    done
}

from_conda_forge() {
    rm -rf "$installed" && micromamba create -q -y --always-copy -p "$installed" -c conda-forge "$@"
}

from_pypi() {
    python3 -m venv --clear "$installed" && "$installed/bin/pip" install -q --disable-pip-version-check "$@"
}

# Without their install scripts, because lefthook's would put hooks into the nearest repository.
from_npm() {
    npm install --prefix "$installed" --ignore-scripts --no-audit --no-fund --loglevel error "$@"
}

need_conda() {
    install_once from_conda_forge bin "$@"
}

need_pypi() {
    install_once from_pypi bin "$@"
}

need_npm() {
    install_once from_npm node_modules/.bin "$@"
}

need_debian() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} -eq 0 ] && return
    (
        flock 9
        apt-get update -qq || true
        DEBIAN_FRONTEND=noninteractive retry apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
    ) 9>"$tools/apt.lock"
}
