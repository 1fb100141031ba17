#!/usr/bin/env bash
# A real Gitea used as a hosted forge: no hook, a protected main, and the board on a branch of its own.
# Gitea's runner is not started. This script runs the job's command, and reports the result as the job would.
# shellcheck source=.ci/gitea.sh
. "$(dirname "$0")/../gitea.sh"

# Runs the required check on the open pull request, in a clone of its own.
run_check() {
    local head state=success
    head=$(api lead GET "$pull" | jq -er .head.sha)
    clone_as lead
    verdict=$(kanban-guard check-range "origin/main..$head" 2>&1) || state=failure
    accepted api lead POST "repos/lead/board/statuses/$head" "{\"context\": \"kanban-guard\", \"state\": \"$state\"}"
    said=$verdict
}

# Whether git's push is turned away by Gitea itself.
is_turned_away() {
    ! said=$(git push --no-verify "$@" 2>&1) || fail "git push $* was accepted"
    says protected
}

ssh-keygen -q -t ed25519 -N '' -f "$sandbox/lead-key"
sign_as_lead() {
    git config gpg.format ssh
    git config user.signingKey "$sandbox/lead-key"
}

new_board first
echo "signers: {lead: [\"$(cat "$sandbox/lead-key.pub")\"]}" >>.kanban-guard.yaml
set_fields WB-001 requires_acceptance=true
echo 'echo hello' >app.sh
git add -A
git commit -q --amend --no-edit
accepted git push "$(url_for lead)" main

clone_as lead
sign_as_lead
accepted kanban-guard init --branch kanban
git commit -S -qam 'Move the board to kanban'
accepted kanban-guard check-range
accepted git push
accepted api lead POST repos/lead/board/branch_protections \
    '{"rule_name": "main", "enable_status_check": true, "status_check_contexts": ["kanban-guard"],
      "block_admin_merge_override": true}'
accepted api lead POST repos/lead/board/branch_protections '{"rule_name": "kanban", "enable_push": true}'
[ "$(ls "$home/repositories/lead/board.git/hooks/pre-receive.d")" = gitea ] || fail "the server has a hook"

clone_as agent-a
KANBAN_GUARD_NOW=$(utc '-2 hours') accepted kanban-guard claim WB-001
git commit -q --allow-empty -m 'Straight to main'
is_turned_away origin main
is_turned_away --force origin origin/kanban~:refs/heads/kanban
git reset -q HEAD~
passed "a claim lands on the board branch, while main takes no push and the board branch no force-push"

open_pull overtaken 1
clone_as agent-b
heir=$PWD
accepted kanban-guard reclaim WB-001
run_check
says 'error[stale-generation]'
eventually merge_ends merge 'status checks'
passed "a pull request that went stale fails its check, and cannot be merged"

cd "$heir"
open_pull current 2
run_check
says 'no findings'
eventually merge_ends merge ''
cd "$heir"
accepted kanban-guard move --to in-review --tick all --evidence 'The tests pass'
passed "the holder's pull request is merged"

clone_as agent-a
git checkout -q kanban
set_fields WB-001 status=done accepted_by=lead completed="$(date -u +%F)"
git commit -qam 'Accept WB-001 [skip ci]' --author 'lead <lead@example.com>'
accepted git push
forged=$(git rev-parse HEAD)
clone_as lead
refused signature-required kanban-guard audit
says "${forged:0:7}"
cd "$heir"
refused unsettled-fault kanban-guard note WB-001 -m 'Thank you'
accepted kanban-guard claim WB-002
passed "a forged acceptance lands, is caught by the audit and is shunned by another clone"

clone_as lead
refused signature-required kanban-guard repair "$forged"
sign_as_lead
accepted kanban-guard repair "$forged"
accepted git show origin/kanban:kanban/stories/WB-001.md
says 'status: in-review'
accepted kanban-guard accept WB-001
clone_as agent-a
accepted kanban-guard audit
passed "the maintainer repairs it, and then accepts the story with a signature"

cd "$heir"
git fetch -q
git switch -qc basket origin/main
for file in basket.txt basket-test.txt; do
    echo basket >$file
    git add $file
    git commit -qm "Add $file"
done
refused work-unpushed kanban-guard move WB-002 --to in-review --tick all --evidence 'The tests pass'
accepted git push origin basket
accepted kanban-guard move WB-002 --to in-review --tick all --evidence 'The tests pass' --verify 'test -s basket.txt'
says 'Its work is basket'
eventually accepted_by_api agent-b POST repos/lead/board/pulls '{"head": "basket", "base": "main", "title": "Basket"}'
pull=repos/lead/board/pulls/$(jq -e .number <<<"$said")
clone_as lead
accepted kanban-guard review WB-002
says '+basket'
refused work-unmerged kanban-guard accept WB-002
board=$(git ls-remote origin kanban)
! said=$(kanban-guard accept WB-002 --merge 2>&1) || fail "the merge went past the protection"
says 'pull request'
[ "$(git ls-remote origin kanban)" = "$board" ] || fail "the story was closed, though main refused its code"
passed "a story is not accepted while its code is unmerged, and a protected main lands neither"

run_check
eventually merge_ends squash '' 'Keep the basket'
accepted api lead DELETE repos/lead/board/branches/basket
clone_as lead
accepted kanban-guard show WB-002
says ', merged (2 files'
accepted kanban-guard accept WB-002
passed "its squashed pull request counts as merged, though the branch is gone and the stamps are lost"
