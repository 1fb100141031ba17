#!/usr/bin/env bash
# The real Prettier, over each format's fixtures with untidy text added, changes no verdict and hides no edit.
# shellcheck source=.ci/sandbox.sh
. "$(dirname "$0")/../sandbox.sh"

need_npm prettier@3.10.3

# Text that Prettier respells in every way it knows, as the end of a log entry.
untidy() {
    cat <<'TEXT'
ran tests/*.py, src/*.rs and __init__.py:  *all* 12 pass, in_time and _just_ in a_b_ too, see [the run](https://example.com/a_b 'its title') for 2 * 3 <b>more</b> & `a*b`, 全部のテストが通りました。次は索引を作り直して、それから文書を直します。
and runs on C:\temp\_x #1 + [x]
    * a detail
    * [X] another

  1) first
  1) second

  name|time
  -|-:
  a|1

  > quoted
  lazily

  ~~~json
  {"a":[1,
  2]}
  ~~~

  ```js
  const f = x => ({'a':x})
  ```

  ```sh
  make   all
  ```
TEXT
}

llm-kanban() {
    echo "* 2026-05-31T09:00:00Z lead: $(untidy)" >>kanban/stories/WB-001.md
    sed -i 's/^status: .*/status:   done/; s/^completed: .*/completed: 2026-05-31/; s/\[ \]/[X]/' kanban/stories/WB-002.md
    sed -i '/^## Evidence/r /dev/stdin' kanban/stories/WB-002.md <<<"- $(untidy)"
}

maildir() {
    mkdir backlog/doing
    cat >backlog/doing/import-plan.md <<TASK
Import orders
=============
+ $(untidy)

The last words
---
- 2026-05-31T09:00:00Z advanced to=doing branch=feature/import-all-the-orders_at_once claimer=agent-a
- 2026-05-31T10:00:00Z progress | $(untidy)
TASK
}

pi-kanban() {
    printf '<!-- kanban:comment at=2026-06-01T08:00:00.000Z by=lead -->\n* %s\n' "$(untidy)" >>.pi/kanban/tasks/T-0001.md
}

generic() {
    echo "+ 2026-05-12 $(untidy)" >>docs/decisions/0001-one-database.md
}

backlog-md() {
    echo 'boards: [{format: backlog-md, append_only: [Notes]}]' >.kanban-guard.yaml
    printf '\nNotes\n-----\n* %s\n' "$(untidy)" >>'backlog/tasks/task-1 - Export-orders.md'
}

for format in llm-kanban maildir pi-kanban generic backlog-md; do
    git init -q "$sandbox/$format"
    cd "$sandbox/$format"
    cp -R "$project/fixtures/$format/." .
    "$format"
    git add -A
    git commit -qm 'Set up the board'
    git tag start
    for wrap in preserve always never; do
        git reset -q --hard start
        accepted prettier --write --no-config --prose-wrap "$wrap" .
        git commit -qam Format
        accepted kanban-guard check-range start..HEAD
        says 'no findings'
    done
    git grep -lz '12 pass' | xargs -0 sed -i 's/12 pass/13 pass/'
    git commit -qa --amend --no-edit
    refused log-rewritten kanban-guard check-range start..HEAD
    passed "Prettier changes no verdict on a $format board"
done
