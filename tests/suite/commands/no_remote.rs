//! With no remote, the local board branch is the board.

use super::{beside, checkout_state, commit_code};
use crate::support::Forge;
use crate::support::llm::ONE;

#[test]
fn the_work_tree_on_the_board_branch_moves_with_it_or_nothing_does() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("git remote remove origin; git worktree add -q ../topic");
    let agent = beside(&lead, "topic").by("agent-a");
    let before = checkout_state(&agent);
    agent.run("kanban-guard claim; kanban-guard heartbeat");
    assert_eq!(
        (lead.field(ONE, "lease_until"), lead.sh("git status --porcelain").stdout),
        (forge.time(240), "".into())
    );
    assert_eq!(checkout_state(&agent), before);

    for (start, cause, end) in [
        ("echo '- mine' >>kanban/stories/WB-001.md", "WB-001.md has local edits", "git checkout -q ."),
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD~", "is rebasing it", "git rebase --abort"),
        ("git bisect start", "is bisecting it", "git bisect reset"),
        ("git rev-parse topic >.git/MERGE_HEAD", "is merging it", "rm .git/MERGE_HEAD"),
    ] {
        let state = || checkout_state(&lead) + &lead.git(&["rev-parse", "main"]).stdout;
        let before = (lead.run(start), state()).1;
        agent.guard(&["release"]).unjudged(cause);
        assert_eq!(state(), before);
        lead.run(end);
    }
    lead.run("git switch -q --detach");
    agent.run("kanban-guard release; git grep -q 'status: ready' main -- kanban/stories/WB-001.md");
}

#[test]
fn salvage_makes_a_local_branch() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead").with_hooks();
    lead.run("git remote remove origin; kanban-guard claim --as agent-a --worktree ../a");
    let agent = beside(&lead, "a");
    commit_code(&agent, "code");
    forge.wait_minutes(61);
    lead.run("kanban-guard reclaim 1 --as agent-b --worktree ../b");
    agent.run("kanban-guard salvage; test ! -e code");
    beside(&lead, "b").run("kanban-guard adopt 1 --from $(git branch --list 'salvage/*'); test -e code");
}
