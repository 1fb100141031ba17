#!/usr/bin/env bash
# The pre-commit framework, lefthook, husky and git's configured hooks, each set up as docs/install.md says.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_pypi pre-commit==4.7.0
need_npm lefthook@2.3.3 husky@9.1.7
export PRE_COMMIT_HOME=$sandbox/pre-commit-cache

# Commits the manager's files, then tries each of the hooks.
try_hooks() {
    git add -A
    accepted git commit -qm "Set up $1" --allow-empty
    accepted kanban-guard doctor
    become agent-a
    claim WB-001 1
    echo code >filter.txt
    git add -A
    accepted git commit -m Filter
    accepted git log -1 --format='%(trailers)'
    says 'Kanban-Claim: WB-001 generation=1'
    accepted git revert --no-edit HEAD
    accepted git log -1 --format='%(trailers)'
    says 'Kanban-Claim: WB-001 generation=1'
    accepted git push
    echo "- $(utc now) agent-a: fuond it" >>kanban/stories/WB-001.md
    accepted git commit -am Note
    sed -i s/fuond/found/ kanban/stories/WB-001.md
    accepted git commit -a --amend --no-edit
    refused unknown-claim git commit --amend -m 'Kanban-Claim: WB-404 generation=1'
    # Managers skip a hook when they see no file for it.
    git rm -q kanban/stories/WB-002.md
    refused item-deleted git commit -m Delete
    accepted git commit --no-verify -m Delete
    refused item-deleted git push
    git reset -q --hard HEAD~
    jump
    refused illegal-transition git commit -am Jump
    accepted git commit --no-verify -am Jump
    refused illegal-transition git push
    refused illegal-transition git push origin HEAD:side
    # The branch in hand has nothing to push.
    git branch jumped
    git reset -q --hard HEAD~
    refused illegal-transition git push origin jumped:main
    accepted git push origin jumped:salvage/jump
    passed "$1"
}

git init -q source
cp "$project/.pre-commit-hooks.yaml" source/
git -C source add -A
git -C source commit -qm Manifest
new_pushed_board with-pre-commit
documented install.md '### pre-commit' | sed "s|URL|$sandbox/source|; s|COMMIT|$(git -C ../source rev-parse HEAD)|" >.pre-commit-config.yaml
accepted pre-commit install
try_hooks pre-commit

# Each of the two takes the other's hook for an earlier one.
new_pushed_board around-pre-commit
echo 'repos: []' >.pre-commit-config.yaml
mkdir -p .git/hooks
printf '#!/bin/sh\necho the first hook\n' | tee ../first >.git/hooks/pre-commit
chmod +x .git/hooks/pre-commit
accepted kanban-guard install
accepted pre-commit install
accepted kanban-guard install
try_hooks "install, before and after pre-commit's own"
accepted kanban-guard uninstall
accepted git commit --allow-empty -m Unguarded
says 'the first hook'
accepted pre-commit uninstall
cmp ../first .git/hooks/pre-commit

new_pushed_board within-pre-commit
printf 'default_install_hook_types: [pre-commit, prepare-commit-msg, commit-msg, pre-push]\nrepos: []\n' >.pre-commit-config.yaml
accepted pre-commit install
accepted kanban-guard install
accepted pre-commit install
try_hooks "install, between two of pre-commit's own"
accepted pre-commit uninstall
accepted kanban-guard doctor

new_pushed_board with-lefthook
documented install.md '### lefthook' >lefthook.yml
accepted sh -ec "$(documented install.md '### lefthook' 2)"
try_hooks lefthook

new_pushed_board with-husky
accepted husky
accepted sh -ec "$(documented install.md '### husky')"
try_hooks husky

new_pushed_board over-husky
accepted husky
echo 'echo from husky' >.husky/pre-commit
accepted kanban-guard install
says 'husky and lefthook write their hooks anew'
try_hooks "install, over husky's hooks"
accepted git commit --allow-empty -m Nothing
says 'from husky'
[ "$(git ls-files .husky)" = .husky/pre-commit ] || fail "husky's own files were committed"

# Last, because it puts another git on PATH.
new_git() {
    from_conda_forge "$@" && mkdir "$installed/alone" && ln -s ../bin/git "$installed/alone/"
}
install_once new_git . git=2.56
export PATH=$installed/alone:$PATH
new_pushed_board with-configuration
accepted sh -ec "$(documented install.md "### Git's configuration")"
try_hooks "hooks in the configuration of $(git version)"
