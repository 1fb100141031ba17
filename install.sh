#!/bin/sh
# Builds kanban-guard, installs it under a prefix and, given a repository, sets up its hooks.
set -eu

usage() {
    cat <<'END'
Usage: install.sh [--prefix DIR] [--binary FILE] [--server] [--merge-driver] [REPOSITORY]

  --prefix DIR     Install into DIR/bin and DIR/share [default: ~/.local]
  --binary FILE    Install this build, instead of building one with cargo
  --server         Set up REPOSITORY's pre-receive hook, instead of a developer's hooks
  --merge-driver   Also set up the merge driver for llm-kanban stories
END
}

fail() {
    printf 'error: install.sh: %s\n' "$1" >&2
    exit 2
}

prefix=${HOME:+$HOME/.local} binary='' server='' merge_driver='' repository=''
while [ $# -gt 0 ]; do
    case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --binary=*) binary=${1#*=} ;;
        --prefix | --binary)
            [ $# -gt 1 ] || fail "$1 needs a value"
            if [ "$1" = --prefix ]; then prefix=$2; else binary=$2; fi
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
if [ -n "$repository" ]; then
    git -C "$repository" rev-parse --git-dir >/dev/null || fail "$repository is not a git repository that this user can open"
elif [ -n "$server$merge_driver" ]; then
    fail "$server$merge_driver needs a repository"
fi
mkdir -p -- "$prefix/bin" || fail "cannot write to $prefix; choose another --prefix"
prefix=$(CDPATH='' cd -- "$prefix" && pwd)
guard=$prefix/bin/kanban-guard

# Staged beside its place and renamed, so that a hook that runs meanwhile never sees half a binary.
stage=$(mktemp -d "$prefix/bin/.kanban-guard.XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' HUP INT TERM
if [ -z "$binary" ]; then
    command -v cargo >/dev/null || fail "cargo is not on PATH; install Rust, or give a build with --binary FILE"
    PATH=$PATH:$stage/bin cargo install --locked --path "$(dirname -- "$0")" --root "$stage"
    binary=$stage/bin/kanban-guard
fi
cp -- "$binary" "$stage/new" || fail "cannot read $binary"
chmod 755 "$stage/new"
version=$("$stage/new" --version </dev/null) || fail "$binary does not run on this machine"
case $version in
    "kanban-guard "*) ;;
    *) fail "$binary is not kanban-guard" ;;
esac
mv -f "$stage/new" "$guard"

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
