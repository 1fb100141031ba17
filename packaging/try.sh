#!/usr/bin/env bash
# packaging/try.sh DIR
#
# Installs each package that build.sh left in DIR, outside the checkout and without Rust or a registry, and uses it.
# A release runs this on Linux, macOS and Windows, so it keeps to bash 3.2 and to POSIX options.
set -euo pipefail

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

packages=$(cd "${1:?name the folder that holds the packages}" && pwd)
trial=$(mktemp -d)
trap 'rm -rf "$trial"' EXIT
cd "$trial"

# Rust leaves PATH, unless it shares a folder with the shell.
IFS=: read -ra folders <<<"$PATH"
bare=''
for folder in "${folders[@]}"; do
    [[ ! -x $folder/sh && (-x $folder/cargo || -x $folder/rustc || -x $folder/kanban-guard) ]] || bare=$bare:$folder
done
export PATH=${bare#:} GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=$trial/gitconfig
unset GITHUB_ACTIONS GITHUB_EVENT_NAME
git config --global init.defaultBranch main
git config --global user.name lead
git config --global user.email lead@example.com

# refused COMMAND...
refused() {
    local said
    ! said=$("$@" 2>&1) || fail "$* was accepted: $said"
    [[ $said == *'error[item-deleted]'* ]] || fail "$* said: $said"
}

# use NAME FOLDER: with that folder on PATH, lands a claim and gets a refusal from a local hook and from a server.
use() (
    PATH=$2:$PATH
    git init -q --bare "$1.git"
    (cd "$1.git" && kanban-guard install --server)
    git init -q "$1-clone"
    cd "$1-clone"
    git remote add origin "../$1.git"
    kanban-guard init --prefix WB
    kanban-guard install
    cmp "$(eval "$(grep '^guard=' .git/hooks/pre-commit)" && echo "${guard-}")" "$binary" ||
        fail "$1: the hooks do not call the binary itself"
    git add -A
    git commit -qm 'Guard the board'
    git push -qu origin main
    sed 's/WB-001/WB-002/g' kanban/stories/WB-001.md >../second-story

    kanban-guard claim
    git -C "../$1.git" grep -q '^claimed_by: lead' main -- kanban/stories || fail "$1: the claim did not land"
    git pull -q
    cp ../second-story kanban/stories/WB-002.md
    git add -A
    git commit -qm 'Add a story'
    git rm -q kanban/stories/WB-002.md
    refused git commit -m Delete
    # Taken for a new commit, this would delete the story too.
    git commit -q --amend --allow-empty -m 'Add no story'
    git rm -q kanban/stories/WB-001.md
    git commit -q --no-verify -m Delete
    refused git push --no-verify
    echo "ok: $1" >&3
) 3>&1 >/dev/null

archive=$(echo "$packages"/kanban-guard-*.tar.gz)
sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$packages" && "${sum[@]}" -c SHA256SUMS >/dev/null)

tar -xzf - <"$archive"
binary=$(echo "$trial"/kanban-guard-*/kanban-guard*)
sh kanban-guard-*/install.sh --prefix archive >/dev/null
use archive "$trial/archive/bin"

"$(command -v python3 || command -v python)" -m venv wheel
scripts=$trial/wheel/bin
[ -d "$scripts" ] || scripts=$trial/wheel/Scripts
"$scripts/pip" install -q --disable-pip-version-check --no-index "$packages"/*.whl
use wheel "$scripts"

mkdir npm
(cd npm && npm install --prefix . --silent --offline --cache ../npm-cache --ignore-scripts --no-audit "$packages"/*.tgz)
use npm "$trial/npm/node_modules/.bin"
