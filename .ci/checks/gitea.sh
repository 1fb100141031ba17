#!/usr/bin/env bash
# The guard as the hook of a real Gitea.
# shellcheck source=.ci/gitea.sh
. "$(dirname "$0")/../gitea.sh"

cd "$home/repositories/lead/board.git"
accepted "${on_server[@]}" kanban-guard install --server
says hooks/pre-receive.d/kanban-guard
accepted "${gitea[@]}" admin regenerate hooks

new_board first
printf 'strict_pusher: true\nrules: {claim-required: error}\n' >>.kanban-guard.yaml
set_fields WB-002 status=in-review requires_acceptance=true
sed -i 's/- \[ \]/- [x]/; s/^## Evidence$/&\n\nThe tests pass./' kanban/stories/WB-002.md
git commit -qa --amend --no-edit
accepted git push "$(url_for lead)" main

clone_as agent-a
set_fields WB-001 status=in-review
git commit -qam Jump
refused illegal-transition git push
git reset -q --hard HEAD~
claim WB-001 1 '-2 hours'
accepted git push
passed "a jump is refused, and a claim accepted"

set_fields WB-002 status=done accepted_by=lead completed="$(date -u +%F)"
git commit -qam 'Accept WB-002' --author 'lead <lead@example.com>'
refused acceptance-required git push
says 'agent-a pushed it'
accepted git push "$(url_for lead)" main
passed "an acceptance counts only when its author pushes it"

# push_with KEY
push_with() {
    git -c core.sshCommand="ssh -F none -i $sandbox/$1 -o IdentitiesOnly=yes -o UserKnownHostsFile=$sandbox/hosts" \
        push "ssh://$user@127.0.0.1:$ssh_port/lead/board.git" main
}
echo "[127.0.0.1]:$ssh_port $(cat "$home/host-key.pub")" >"$sandbox/hosts"
for key in own:user/keys deploy:repos/lead/board/keys; do
    ssh-keygen -q -t ed25519 -N '' -f "$sandbox/${key%:*}"
    accepted api lead POST "${key#*:}" "{\"title\": \"Key\", \"key\": \"$(cat "$sandbox/${key%:*}.pub")\"}"
done
echo 'stamp: false' >>.kanban-guard.yaml
git commit -qam 'Change the rules' --author 'lead <lead@example.com>'
refused policy-change push_with deploy
says 'deploy-key-1 pushed it'
accepted push_with own
passed "a deploy key does not count as the repository's owner"

open_pull overtaken 1
clone_as agent-b
claim WB-001 2 now 'reclaimed from agent-a'
accepted git push
eventually merge_ends merge 'error[stale-generation]'
eventually merge_ends rebase 'error[stale-generation]'
eventually merge_ends squash 'error[stale-generation]' 'Kanban-Claim: WB-001 generation=1'
# By default, a squash drops the messages, and the claim lines with them.
eventually merge_ends squash 'error[claim-required]'
[ "$(git ls-remote origin main | cut -f1)" = "$(git rev-parse HEAD)" ] || fail "main has moved"
passed "a pull request that went stale is refused at merge, squash and rebase"

open_pull current 2
eventually merge_ends merge ''
git checkout -q main
git pull -q
[ -e current.txt ] || fail "the merge did not reach main"
passed "the holder's pull request is merged"

# Board commands over HTTP, in a repository of their own.
accepted api lead POST user/repos '{"name": "commands", "default_branch": "main"}'
for login in agent-a agent-b; do
    accepted api lead PUT "repos/lead/commands/collaborators/$login" '{"permission": "write"}'
done
cd "$home/repositories/lead/commands.git"
accepted "${on_server[@]}" kanban-guard install --server
new_board commands
address=127.0.0.1:$port/lead/commands.git
accepted git push "http://lead:$password@$address" main
racers=()
for login in agent-a agent-b; do
    git clone -q "http://$login:$password@$address" "$sandbox/racer-$login"
    cd "$sandbox/racer-$login"
    become "$login"
    kanban-guard claim --format json >"$sandbox/$login.json" &
    racers+=($!)
done
for racer in "${racers[@]}"; do
    wait "$racer" || fail "a claim failed: $(cat "$sandbox"/agent-?.json)"
done
[ "$(jq -r .item.id "$sandbox"/agent-?.json | sort | xargs)" = "WB-001 WB-002" ] || fail "two agents won one story"
passed "two agents race over HTTP, and get a story each"

echo half >draft.txt
git add draft.txt
accepted kanban-guard heartbeat
accepted kanban-guard release
accepted kanban-guard salvage "$(jq -r .item.id "$sandbox/agent-b.json")"
says draft.txt
passed "a story is released, and its work salvaged"

# fails WORDS: a claim cannot be made, and says so.
fails() {
    local code=0
    said=$(env -u GIT_TERMINAL_PROMPT kanban-guard claim 2>&1 </dev/null) || code=$?
    [ "$code" = 2 ] || fail "a claim ended with $code:"$'\n'"$said"
    says "$1"
}
accepted api lead POST repos/lead/commands/branch_protections '{"rule_name": "main"}'
fails 'init --branch'
git remote set-url origin "http://$address"
fails 'could not read Username'
passed "a protected branch and missing credentials are named, without a prompt"
