#!/usr/bin/env bash
# The CI templates: linted, and their scripts run against a local server.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_debian jq:jq
need_conda actionlint=1.7.12
need_pypi check-jsonschema==0.40.0
python=$installed/bin/python

accepted actionlint "$project/hooks/github-actions.yml"
accepted check-jsonschema --builtin-schema vendor.gitlab-ci "$project/hooks/gitlab-ci.yml"
passed "the templates are well formed"

# script_of TEMPLATE JQ-FILTER
script_of() {
    "$python" -c 'import json, sys, ruamel.yaml as y; json.dump(y.YAML(typ="safe").load(sys.stdin), sys.stdout)' \
        <"$project/hooks/$1" | jq -er "$2"
}
recheck=$(script_of github-actions.yml '.jobs[].steps[-1].run')
gitlab_job=$(script_of gitlab-ci.yml '.[].script[]')

# Stands in for GitHub's client: pull requests 1 and 2 are open, and statuses are lines in a file.
cat >bin/gh <<'END'
#!/usr/bin/env bash
case $* in
    'pr list '*) printf '1\n2\n' ;;
    *state=*) [[ $* =~ statuses/([0-9a-f]+).*state=([a-z]+) ]] && echo "${BASH_REMATCH[*]:1}" >>"$STATUSES" ;;
    *) [[ $* =~ commits/([0-9a-f]+) ]] && sed -n "s/${BASH_REMATCH[1]} //p" "$STATUSES" | tail -n 1 ;;
esac
END
chmod +x bin/gh
touch statuses

# expect_statuses LINES: runs the step in a fresh checkout.
expect_statuses() (
    cd "$(mktemp -d "$sandbox/job.XXXX")"
    git clone -q "$sandbox/board.git" .
    accepted env STATUSES="$sandbox/statuses" GITHUB_REF=refs/heads/main GITHUB_REF_NAME=main GITHUB_REPOSITORY=team/board \
        bash -ec "$recheck"
    [ "$(cat "$sandbox/statuses")" = "$1" ] || fail "the statuses are: $(cat "$sandbox/statuses")"$'\n'"$said"
)

new_pushed_board board
become agent-a
claim WB-001 1 '-2 hours'
fork=$(git rev-parse HEAD)
echo code >filter.txt
git add -A
git commit -qm Filter -m 'Kanban-Claim: WB-001 generation=1'
work=$(git rev-parse HEAD)
git push -q origin HEAD~:main HEAD:refs/heads/work HEAD:refs/pull/1/head HEAD~:refs/pull/2/head
expect_statuses ''
git reset -q --hard HEAD~
become agent-b
claim WB-001 2 now 'reclaimed from agent-a'
git push -q
expect_statuses "$work failure"
expect_statuses "$work failure"
passed "GitHub: a pull request that went stale is marked, once"

git clone -q --single-branch -b work "$sandbox/board.git" "$sandbox/runner"
cd "$sandbox/runner"
refused stale-generation env CI_DEFAULT_BRANCH=main CI_COMMIT_SHA="$work" CI_COMMIT_BEFORE_SHA="${work//?/0}" \
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_DIFF_BASE_SHA="$fork" bash -ec "$gitlab_job"
accepted jq -e '.[0].check_name == "stale-generation"' gl-code-quality-report.json
passed "GitLab: a stale merge request fails, with a report"
