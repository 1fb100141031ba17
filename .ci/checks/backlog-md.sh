#!/usr/bin/env bash
# The real Backlog.md on a guarded board with claims: it reads what we write, and a claim survives its edits.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"
need_npm backlog.md@1.52.0
expose "$installed/node_modules/.bin/backlog"

# The tool asks nothing when it has no terminal.
exec </dev/null

commit() {
    git add -A
    accepted git commit -qm "$1"
}

land() {
    commit "$1"
    accepted git push -q
}

# work_as NAME: goes to an up-to-date clone that belongs to NAME.
work_as() {
    [ -d "$sandbox/$1" ] || git clone -q "$sandbox/shop.git" "$sandbox/$1"
    cd "$sandbox/$1" || exit
    become "$1"
    git fetch -q
    git reset -q --hard origin/main
    # Git keeps no empty folder, and the tool cannot archive without this one.
    mkdir -p backlog/archive/tasks
}

# shows TASK WORDS...: the tool's own view of the task has these words.
shows() {
    local words
    accepted backlog task view "$1" --plain
    shift
    for words in "$@"; do says "$words"; done
}

git init -q --bare shop.git
git clone -q shop.git lead 2>/dev/null
cd lead || exit
accepted backlog init Shop --defaults --integration-mode none --check-branches false --include-remote false
accepted backlog config set remoteOperations false
accepted backlog task create 'Export: the (weekly) report' -d 'As CSV.' --ac 'It has a header' --ac 'It is sorted'
land 'Set up the board'
accepted bash -ec "$(documented boards.md '### Guard the board as it is')"
[ ! -e kanban ] || fail 'init wrote a second board'
documented boards.md '### Turn on claims' >>.kanban-guard.yaml
land 'Turn on claims'
cd "$sandbox/shop.git" || exit
accepted kanban-guard install --server
passed 'the page adopts the board'

work_as agent-a
accepted kanban-guard new 'Import: "all" of #7' --story 'From the old shop.' --criterion 'Totals match' \
    --priority high --depends-on 1
shows 2 'Import: "all" of #7' 'To Do' 'From the old shop.' '[ ] #1 Totals match' 'TASK-1'
accepted kanban-guard claim
accepted kanban-guard note -m 'The header is done' --tick 1
accepted kanban-guard note -m 'Sorting is next'
accepted kanban-guard heartbeat
work_as agent-b
shows 1 'In Progress' '@agent-a' '[x] #1' '[ ] #2' 'The header is done' 'Sorting is next'
passed 'the tool reads what we write'

accepted backlog task edit 1 -t 'Export the report' -d 'As CSV, weekly.' -l reports --priority low --ac 'It is zipped' \
    --check-ac 2 --plan 'Query, then write.' --append-notes 'Mind the time zone.' --final-summary 'Nearly there.'
land 'Edit the task'
refused claim-held kanban-guard claim 1
says 'held by agent-a'
for change in 'edit 1 -s Done' 'edit 1 -a @agent-b' 'archive 1'; do
    work_as agent-b
    read -ra arguments <<<"$change"
    accepted backlog task "${arguments[@]}"
    commit 'Take it away'
    refused not-holder git push -q
done
passed 'a claim survives the edits of the tool, and keeps others off the task'

work_as agent-a
accepted backlog task edit 1 -s Done
land 'Finish the export'
work_as agent-b
accepted kanban-guard claim
accepted backlog task edit 2 -s 'To Do' --append-notes 'Put back.'
land 'Put the import back'
accepted kanban-guard claim
accepted kanban-guard release
shows 2 'To Do' 'Put back.'
passed 'the holder ends a claim with the tool'

work_as agent-a
work_as agent-b
accepted backlog task create 'Sort the orders'
land 'Add a task'
cd "$sandbox/agent-a" || exit
accepted backlog task create 'Zip the orders'
commit 'Add a task too'
git pull -q --rebase
refused duplicate-id git push -q
accepted backlog doctor --fix --yes
land 'Renumber'
passed 'the tool mends an id clash'
