#!/usr/bin/env bash
# The CI jobs that `init --forge` writes: linted, and their scripts run against a local server. What the forges
# themselves do with the rest of each file is not tried.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian jq:jq curl:curl shellcheck:shellcheck
need_conda actionlint=1.7.12
need_pypi check-jsonschema==0.40.0

as_json() {
    "$installed/bin/python" -c 'import json, sys, ruamel.yaml as y; json.dump(y.YAML(typ="safe").load(sys.stdin), sys.stdout)'
}

# The jobs find the guard only by installing it.
mkdir packed
mv bin/kanban-guard packed/
tar -c packed | gzip -1 >guard.tar.gz
download=(--source "file://$sandbox/guard.tar.gz" --pin "$(sha256sum guard.tar.gz | cut -d' ' -f1)")
job_path=$PATH
PATH=$sandbox/packed:$PATH

# Code is on main and the board on kanban, where agent-a's claim has run out.
new_pushed_board board
accepted kanban-guard init --forge github "${download[@]}"
accepted kanban-guard init --forge gitlab "${download[@]}"
accepted actionlint .github/workflows/*.yml "$project/hooks/github-actions.yml"
accepted check-jsonschema --builtin-schema vendor.gitlab-ci .gitlab-ci.yml .gitlab/*.yml "$project/hooks/gitlab-ci.yml"
as_json <.github/workflows/kanban-guard.yml >../github.json
as_json <.gitlab/kanban-guard.yml >../gitlab.json
accepted jq -e '."kanban-guard" | has("rules") or has("only") | not' ../gitlab.json
accepted jq -e '.on | has("pull_request") and (has("pull_request_target") or has("schedule") | not)' ../github.json
passed "the templates are well formed"

git add -A
git commit -qm 'Run the guard in CI'
git push -q
accepted kanban-guard init --branch kanban
git add -A
git commit -qm 'Move the board'
git push -q
accepted git show origin/kanban:{.github/workflows/kanban-guard.yml,.gitlab/kanban-guard.yml,.gitlab-ci.yml}
moved=$(git rev-parse origin/kanban)
become agent-a
echo code >filter.txt
git add -A
git commit -qm Filter -m 'Kanban-Claim: WB-001 generation=1'
fork=$(git rev-parse HEAD~) work=$(git rev-parse HEAD)
git push -q origin HEAD:refs/pull/1/head HEAD~:refs/pull/2/head
git switch -q kanban
claim WB-001 1 '-2 hours'
git push -q
git clone -q --bare ../board.git ../fork.git
git push -q ../fork.git "$work:refs/heads/main" "$work:refs/heads/topic"

# Stands in for GitHub's client. `pulls` has a number, a commit and a target on each line, `statuses` has a commit and
# a state, and `requests` a line for each call.
cat >../bin/gh <<'END'
#!/usr/bin/env bash
cd "${0%/*}/.."
echo "$2" >>requests
if [[ $* =~ statuses/([0-9a-f]+).*state=([a-z]+) ]]; then
    echo "${BASH_REMATCH[*]:1}" >>statuses
    [ ! -e push-meanwhile ] || { rm push-meanwhile && git -C board push -q; }
    exit
fi
while read -r number head target; do
    jq -n --arg head "$head" --arg target "$target" --arg state "$(sed -n "s/$head //p" statuses | tail -n 1)" "{
        number: $number, baseRefName: \$target, headRefOid: \$head, author: {login: \"agent-a\", databaseId: 7},
        commits: {nodes: [{commit: {status: (if \$state == \"\" then null else {context: {state: (\$state | ascii_upcase)}} end)}}]}
    }"
done <pulls | jq -s '{data: {repository: {pullRequests: {nodes: .}}}}'
END
chmod +x ../bin/gh
printf '1 %s main\n2 %s main\n' "$work" "$fork" >../pulls
touch ../statuses

# The variables under this path of a template, as lines of shell. Those that the forge computes are left out.
exports_of() {
    jq -r "$2 // {} | to_entries[] | select(.value | contains(\"\${{\") | not) | @sh \"export \(.key)=\(.value)\"" \
        "$sandbox/$1.json"
}

# in_job BRANCH SCRIPT [VARIABLE=VALUE...]: runs it in $job, a new folder with a checkout of that branch alone.
in_job() {
    rm -rf "$job"
    git clone -q --no-local --single-branch -b "$1" "$sandbox/${repository:-board}.git" "$job/checkout"
    (cd "$job/checkout" && env PATH="$job_path" "${@:3}" bash -eo pipefail -c "$2")
}
job=$sandbox/job

# github_job EVENT PAYLOAD STEP...
github_job() {
    local script id
    jq '.repository.default_branch = "main"' <<<"$2" >"$sandbox/event.json"
    script=$(exports_of github .env)
    for id in install fetch "${@:3}"; do
        local step=".jobs[].steps[] | select(.id == \"$id\")"
        script+=$'\n('$(exports_of github "($step | .env)")
        [ "$id" != install ] || script+=$'\ncd ..'
        script+=$'\n'$(jq -er "$step | .run" "$sandbox/github.json")$'\n)\n'"PATH=\$(cat \"\$GITHUB_PATH\"):\$PATH"
    done
    in_job main "$script" GITHUB_EVENT_NAME="$1" GITHUB_EVENT_PATH="$sandbox/event.json" GITHUB_PATH="$job/path" \
        RUNNER_TEMP="$job" GITHUB_REPOSITORY=team/board WANTED="$(jq -r '.pull_request.head.sha // ""' <<<"$2")"
}

# gitlab_job SOURCE BRANCH [VARIABLE=VALUE...]
gitlab_job() {
    local variables
    variables=$(exports_of gitlab '.[].variables + {KANBAN_GUARD_PROJECT: "board"}')
    in_job "$2" "$variables"$'\n'"$(jq -r '.[] | .before_script[], .script[]' "$sandbox/gitlab.json")" \
        CI_SERVER_URL="file://$sandbox" CI_PROJECT_URL="file://$sandbox/${repository:-board}" \
        CI_PIPELINE_SOURCE="$1" CI_COMMIT_BRANCH="$2" CI_DEFAULT_BRANCH=main CI_COMMIT_BEFORE_SHA="${work//?/0}" "${@:3}"
}

expect_lines() {
    [ "$(cat "$sandbox/$1")" = "$2" ] || fail "$1 has: $(cat "$sandbox/$1")"$'\n'"$said"
}

# pushed BRANCH BEFORE: the event for a push up to that branch's tip.
pushed() {
    jq -n --arg ref "refs/heads/$1" --arg before "$2" --arg after "$(git rev-parse "origin/$1")" '$ARGS.named'
}

accepted github_job push "$(pushed kanban "${work//?/0}")" judge audit
accepted github_job push "$(pushed main "$(git rev-parse "$fork~")")" judge audit
accepted gitlab_job push kanban CI_COMMIT_BEFORE_SHA="$moved"
accepted gitlab_job push main CI_COMMIT_BEFORE_SHA="$(git rev-parse "$fork~")"
repository=fork accepted gitlab_job push topic
passed "the pushes of the recipe pass both jobs"

from_fork="{\"pull_request\": {\"base\": {\"ref\": \"main\"}, \"head\": {\"sha\": \"$work\"}}}"
accepted github_job pull_request "$from_fork" judge
says 'Checked 1 commit'
accepted github_job schedule '{}' again
expect_lines statuses ''
expect_lines requests graphql
passed "GitHub: a fork's pull request is judged, and all open ones are listed in one request"

become agent-b
claim WB-001 2 now 'reclaimed from agent-a'
echo "$work failure" >../statuses
touch ../push-meanwhile
accepted github_job push '{}' again
expect_lines statuses "$(printf '%s %s\n' "$work" failure "$work" success "$work" failure)"
passed "GitHub: a run that a reclaim overtakes leaves no green status behind"

: >../statuses
refused stale-generation github_job pull_request "$from_fork" judge
accepted github_job push '{}' again
accepted github_job push '{}' again
expect_lines statuses "$work failure"
passed "GitHub: a reclaim on the board branch marks the stale pull request, once"

echo "3 $fork gone" >>../pulls
! said=$(github_job schedule '{}' again 2>&1) || fail "the job passed: $said"
says 'Pull request 3 could not be judged'
expect_lines statuses "$work failure"
passed "GitHub: what cannot be judged fails the job, and is not marked as refused"

git push -q origin "$work:refs/heads/salvage/work"
refused stale-generation gitlab_job push salvage/work
accepted jq -e '.[0].check_name == "stale-generation"' "$job/checkout/gl-code-quality-report.json"
refused stale-generation gitlab_job merge_request_event salvage/work CI_COMMIT_BRANCH= \
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_DIFF_BASE_SHA="$fork"
passed "GitLab: stale work fails in a branch's pipeline and in a merge request's, with a report"

repository=fork refused stale-generation gitlab_job push topic
repository=fork refused stale-generation gitlab_job push main CI_COMMIT_BEFORE_SHA="$fork"
repository=fork refused stale-generation gitlab_job merge_request_event topic CI_COMMIT_BRANCH= \
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_PROJECT_URL="file://$sandbox/board"
passed "GitLab: a fork's pipelines are judged by the original's board"

jump
git commit -qam 'Jump [skip ci]'
git push -q
jumped=$(git rev-parse HEAD)
git commit -q --allow-empty -m Later
git push -q
refused illegal-transition github_job push "$(pushed kanban "$jumped")" judge audit
refused illegal-transition github_job schedule '{}' audit
refused illegal-transition gitlab_job push kanban CI_COMMIT_BEFORE_SHA="$jumped"
refused illegal-transition gitlab_job schedule main
accepted jq -e '.[0].check_name == "illegal-transition"' "$job/checkout/gl-code-quality-report.json"
passed "a bad push that skipped its run fails the next push's, and the scheduled one"

echo spoilt >>../guard.tar.gz
! said=$(github_job schedule '{}' 2>&1) || fail "GitHub's job took an archive with another checksum"
says 'did NOT match'
! said=$(gitlab_job push main 2>&1) || fail "GitLab's job took an archive with another checksum"
says 'did NOT match'
passed "neither job runs an archive that does not match its pin"
