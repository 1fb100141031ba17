# shellcheck shell=bash disable=SC2034
# Where the checks find the project, its build and the outside programs. To be sourced.
set -euo pipefail
umask 022

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$project/target}")
# Outside the checkout, so that it outlives a fresh clone and Gitea's user can read it.
tools=/var/tmp/kanban-guard-tools-$UID

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}
