# shellcheck shell=bash
# A folder that is removed at exit, a git without the user's configuration, and what an agent does to a board.
# To be sourced, after `cargo build`.
# shellcheck source=.ci/tools.sh
. "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

sandbox=$(mktemp -d /tmp/kanban-guard-check.XXXXXX)
trap 'rm -rf "$sandbox"' EXIT
chmod 755 "$sandbox"
cd "$sandbox" || exit
mkdir bin
cp "${CHECKED_BINARY:-$target/debug/kanban-guard}" bin/

# The job that runs these checks must not be mistaken for one that they imitate.
unset "${!GIT_@}" "${!GITHUB_@}" "${!CI_@}" "${!KANBAN_GUARD_@}" CI HUSKY LEFTHOOK
export PATH=$sandbox/bin:$PATH GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=$sandbox/gitconfig
export GIT_TERMINAL_PROMPT=0 no_proxy=127.0.0.1${no_proxy:+,$no_proxy}
git config --global init.defaultBranch main
git config --global user.name lead
git config --global user.email lead@example.com
git config --global maintenance.auto false

said=''

accepted() {
    said=$("$@" 2>&1) || fail "$* said:"$'\n'"$said"
}

# refused RULE COMMAND...
refused() {
    local rule=$1
    shift
    ! said=$("$@" 2>&1) || fail "$* was accepted:"$'\n'"$said"
    says "error[$rule]"
}

# Whether the last command that was accepted or refused printed these words.
says() {
    [[ $said == *"$1"* ]] || fail "no '$1' in:"$'\n'"$said"
}

passed() {
    echo "ok: $1"
}

# documented PAGE HEADING [NUMBER]: the first code block after that heading, or the one with that number.
documented() {
    awk -v heading="$2" -v wanted="${3:-1}" '
        $0 == heading { found = 1 }
        found && /^```/ { if (++fences == 2 * wanted) exit; next }
        fences == 2 * wanted - 1' "$project/docs/$1"
}

# Makes a repository with the fixture board, and goes there.
new_board() {
    git init -q "$sandbox/$1"
    cd "$sandbox/$1" || exit
    cp -R "$project/fixtures/llm-kanban/kanban" .
    echo 'maintainers: [lead]' >.kanban-guard.yaml
    git add -A
    git commit -qm 'Set up the board'
}

# The same, pushed to a server NAME.git that has no hook.
new_pushed_board() {
    git init -q --bare "$sandbox/$1.git"
    new_board "$1"
    git remote add origin "$sandbox/$1.git"
    git push -qu origin main
}

become() {
    git config user.name "$1"
    git config user.email "$1@example.com"
}

# set_fields ID KEY=VALUE...
set_fields() {
    local story=kanban/stories/$1.md
    shift
    for field in "$@"; do
        sed -i "s/^${field%%=*}: .*/${field%%=*}: ${field#*=}/" "$story"
    done
}

utc() {
    date -u -d "$1" +%FT%TZ
}

# claim ID GENERATION [WHEN [NOTE]]: commits a claim by the clone's author. WHEN is as in "-2 hours".
claim() {
    local who when=${3:-now}
    who=$(git config user.name)
    set_fields "$1" status=in-progress claimed_by="$who" claim_id="$who.$2" claim_generation="$2" \
        claimed_at="$(utc "$when")" heartbeat_at="$(utc "$when")" lease_until="$(utc "$when +50 minutes")"
    echo "- $(utc "$when") $who: ${4:-claimed}" >>"kanban/stories/$1.md"
    accepted git commit -qam "Claim $1"
}

# Moves WB-002 from ready to in-review in the work tree, which is an illegal transition.
jump() {
    set_fields WB-002 status=in-review
}

# Makes sure that the kanban-guard on PATH installs a server's hook, which refuses a bad push and accepts a good one.
guards_a_server() {
    new_pushed_board "$1"
    (cd "../$1.git" && accepted kanban-guard install --server)
    become agent-a
    claim WB-001 1
    accepted git push
    accepted kanban-guard install
    jump
    refused illegal-transition git commit -am Jump
    accepted git commit --no-verify -am Jump
    refused illegal-transition git push --no-verify
}
