#!/bin/sh
# Installs kanban-guard under a prefix, from source or from a package, and, given a repository, sets up its hooks.
set -eu

usage() {
    cat <<'END'
Usage: install.sh [--prefix DIR] [--binary FILE | --package FILE|URL] [--server] [--merge-driver] [REPOSITORY]

  --prefix DIR         Install into DIR/bin and DIR/share [default: ~/.local]
  --binary FILE        Install this build
  --package FILE|URL   Install the build in this .tar.gz
  --sha256 SUM         The package's checksum, which a URL must come with
  --server             Set up REPOSITORY's pre-receive hook, instead of a developer's hooks
  --merge-driver       Also set up the merge driver for llm-kanban stories

With neither --binary nor --package, it takes the binary beside this script, or else builds one with cargo.
END
}

fail() {
    printf 'error: install.sh: %s\n' "$1" >&2
    exit 2
}

set_option() {
    case $1 in
        --prefix) prefix=$2 ;;
        --binary) binary=$2 ;;
        --package) package=$2 ;;
        --sha256) sha256=$2 ;;
    esac
}

# Puts the package's files in $stage/package.
unpack() {
    case $package in
        *://*) curl -fsSL -o "$stage/archive" -- "$package" || fail "cannot download $package" ;;
        *) cp -- "$package" "$stage/archive" || fail "cannot read $package" ;;
    esac
    if [ -n "$sha256" ]; then
        sum=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$stage/archive")
        [ "${sum%% *}" = "$(printf %s "$sha256" | tr A-F a-f)" ] || fail "the SHA-256 of $package is ${sum%% *}, not $sha256"
    fi
    mkdir "$stage/package"
    tar -xzf - --strip-components=1 -C "$stage/package" <"$stage/archive" || fail "$package is not a .tar.gz"
}

program=kanban-guard
[ "${OS-}" != Windows_NT ] || program=$program.exe
here=$(dirname -- "$0")
prefix=${HOME:+$HOME/.local} binary='' package='' sha256='' server='' merge_driver='' repository=''
while [ $# -gt 0 ]; do
    case $1 in
        --prefix=* | --binary=* | --package=* | --sha256=*) set_option "${1%%=*}" "${1#*=}" ;;
        --prefix | --binary | --package | --sha256)
            [ $# -gt 1 ] || fail "$1 needs a value"
            set_option "$1" "$2"
            shift
            ;;
        --server) server=$1 ;;
        --merge-driver) merge_driver=$1 ;;
        -h | --help) usage && exit ;;
        -*) fail "there is no option $1; --help lists them" ;;
        *)
            [ -z "$repository" ] || fail "give one repository at a time"
            repository=$1
            ;;
    esac
    shift
done

# Mistakes are found before the build, which takes minutes.
[ -n "$prefix" ] || fail "say where to install, with --prefix DIR"
[ -z "$server" ] || [ -z "$merge_driver" ] || fail "a server has no use for --merge-driver"
[ -z "$binary" ] || [ -z "$package" ] || fail "give --binary or --package, not both"
[ -z "$sha256" ] || [ -n "$package" ] || fail "--sha256 needs --package"
case $package in
    *://*) [ -n "$sha256" ] || fail "a download needs its checksum; give --sha256 SUM, from the release's SHA256SUMS" ;;
esac
if [ -n "$repository" ]; then
    git -C "$repository" rev-parse --git-dir >/dev/null || fail "$repository is not a git repository that this user can open"
elif [ -n "$server$merge_driver" ]; then
    fail "$server$merge_driver needs a repository"
fi
mkdir -p -- "$prefix/bin" || fail "cannot write to $prefix; choose another --prefix"
prefix=$(CDPATH='' cd -- "$prefix" && pwd)
guard=$prefix/bin/$program

# Staged beside its place and renamed, so that a hook that runs meanwhile never sees half a binary.
stage=$(mktemp -d "$prefix/bin/.kanban-guard.XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' HUP INT TERM
if [ -n "$package" ]; then
    unpack
    binary=$stage/package/$program
    [ -f "$binary" ] || fail "$package holds no $program"
elif [ -z "$binary" ] && [ -f "$here/$program" ] && [ ! -e "$here/Cargo.toml" ]; then
    binary=$here/$program
elif [ -z "$binary" ]; then
    command -v cargo >/dev/null || fail "cargo is not on PATH; install Rust, or give a build with --package or --binary"
    PATH=$PATH:$stage/bin cargo install --locked --path "$here" --root "$stage"
    binary=$stage/bin/$program
fi
new=$stage/$program
cp -- "$binary" "$new" || fail "cannot read $binary"
chmod 755 "$new"
version=$("$new" --version </dev/null) || fail "${package:-$binary} does not run on this machine"
case $version in
    "kanban-guard "*) ;;
    *) fail "${package:-$binary} is not kanban-guard" ;;
esac
mv -f "$new" "$guard"

share() {
    file=$prefix/share/$1
    shift
    mkdir -p "${file%/*}"
    "$guard" "$@" >"$file"
}
share man/man1/kanban-guard.1 man
share bash-completion/completions/kanban-guard completions bash
share zsh/site-functions/_kanban-guard completions zsh
share fish/vendor_completions.d/kanban-guard.fish completions fish

printf 'Installed %s as %s\n' "$version" "$guard"
case :$PATH: in
    *":$prefix/bin:"*) ;;
    *) printf 'To run it by name, add %s to PATH. The hooks do not need that.\n' "$prefix/bin" ;;
esac

if [ -n "$repository" ]; then
    (CDPATH='' cd -- "$repository" && "$guard" install ${server:+"$server"} ${merge_driver:+"$merge_driver"})
else
    echo "Next, in a repository: kanban-guard install"
fi
