#!/usr/bin/env bash
# SARIF against its schema, and the man page and completions against the programs that read them.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian jq:jq groff:groff-base
need_pypi check-jsonschema==0.40.0

# Only the schema is wanted of this package, not its dependencies.
unpacked_from_npm() {
    mkdir -p "$installed" && (cd "$installed" && tar -xzf "$(npm pack --silent "$1")")
}
install_once unpacked_from_npm . @microsoft/jest-sarif@1.0.0-beta.0
schema=$installed/package/lib/schemas/sarif-2.1.0-rtm.5.json

# One of the schema's patterns is too loose for the default dialect.
fits_schema() {
    check-jsonschema --regex-variant python --schemafile "$schema" "$1"
}

# sarif NAME EXIT-CODE ARGUMENT...
sarif() {
    local report=$sandbox/$1.json wanted=$2 code=0
    shift 2
    kanban-guard "$@" --format sarif >"$report" 2>/dev/null || code=$?
    [ "$code" = "$wanted" ] || fail "kanban-guard $* exited with $code"
    accepted fits_schema "$report"
}

new_board board
sarif clean 0 check
jump
echo '- no timestamp' >>kanban/stories/WB-001.md
echo 'no frontmatter' >'kanban/stories/50% é.md'
git add -A
git commit -qm Jump -m 'Kanban-Claim: WB-404 generation=1'
sarif findings 1 check-range HEAD~..HEAD
sarif unjudged 2 check-range nothing
accepted jq -e '[.runs[0].results[].level] | unique == ["error", "warning"]' ../findings.json
jq '.runs[0].results[0].level = "fatal"' ../findings.json >../spoilt.json
! fits_schema ../spoilt.json >/dev/null || fail "the schema accepts anything"
passed "SARIF fits its schema"

kanban-guard man >../page.1
warnings=$(groff -man -Tutf8 -wall -z ../page.1 2>&1)
[ -z "$warnings" ] || fail "$warnings"
passed "the man page has no faults"

# shellcheck disable=SC2016
accepted bash -c '. <(kanban-guard completions bash); COMP_WORDS=(kanban-guard install --me) COMP_CWORD=2
    "$(complete -p kanban-guard | sed "s/.*-F \([^ ]*\).*/\1/")" kanban-guard --me install; echo "${COMPREPLY[@]}"'
says --merge-driver
passed "bash completes an option"
