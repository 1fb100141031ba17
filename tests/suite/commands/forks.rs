//! Clones of a fork, with the original as `upstream`.

use super::{beside, commit_code, landed, landed_field};
use crate::support::llm::{ONE, TWO};
use crate::support::{Checkout, Forge};

/// `upstream` has not been fetched yet.
fn forked<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let lead = forge.checkout("lead");
    lead.run(&format!("cd; git clone -q --bare server.git {who}.git; git clone -q {who}.git {who}"));
    let clone = beside(&lead, who).by(who).with_hooks();
    clone.run("git remote add upstream ~/server.git");
    clone
}

#[test]
fn two_forks_never_hand_out_one_story() {
    let forge = Forge::llm(&[]);
    let first = forked(&forge, "agent-a");
    let second = forked(&forge, "agent-b");
    first.work("The fork's own").push().ok();
    first.run("git switch -qc topic; kanban-guard claim 1");
    second.run("git fetch -q upstream").guard(&["claim", ONE]).refused(&["claim-held"]);
    assert_eq!(landed_field(&forge, ONE, "claimed_by"), "agent-a");

    assert!(commit_code(&first, "code").contains("Kanban-Claim: WB-001 generation=1"));
    first.git(&["push", "-q", "origin", "topic"]).clean();

    second.run("git config kanban-guard.remote origin; kanban-guard claim 2");
    assert_eq!(landed_field(&forge, TWO, "status"), "ready");
}

#[test]
fn an_upstream_with_another_board_or_none_is_left_alone() {
    let forge = Forge::llm(&[]);
    let upstreams = [
        ("empty", "git init -q --bare ~/empty"),
        (
            "template",
            "git init -q ~/template; cp -R kanban ~/template; cd ~/template; git add -A; git commit -qm Start",
        ),
        ("boardless", "git clone -q . ~/boardless; cd ~/boardless; git rm -qr kanban; git commit -qm 'No board'"),
    ];
    let agent = forge.checkout("agent-a");
    agent.run("git remote add upstream nowhere");
    for (name, set_up) in upstreams {
        agent.run(set_up).run(&format!("git remote set-url upstream ~/{name}; kanban-guard note 1 -m {name}"));
        assert!(landed(&forge, ONE).contains(name));
    }
    // Once that is known, upstream is not needed any more.
    agent.run("rm -rf ~/boardless; kanban-guard claim");
}

#[test]
fn an_upstream_that_cannot_be_reached_may_have_the_board() {
    let forge = Forge::llm(&[]);
    let agent = forked(&forge, "agent-a");
    agent.run("git remote set-url upstream ~/nowhere").guard(&["claim"]).unjudged("kanban-guard.remote");
}
