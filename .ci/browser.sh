# shellcheck shell=bash disable=SC2034
# A sandbox with Debian's Chromium, a $python that can drive it, and pages to show it. To be sourced.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"
need_debian chromium:chromium
need_pypi playwright==1.66.1
python=$installed/bin/python

# write_page NAME STORIES [--hostile]: NAME.html, the report of a generated board.
write_page() {
    python3 "$project/fixtures/flow_board.py" "$@"
    (cd "$1" && accepted kanban-guard report --now 2026-06-25T09:00:00Z --html "../$1.html")
}
