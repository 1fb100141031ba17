//! `init --branch`.

use super::LEAD;
use crate::support::llm::{ONE, SETTINGS, TWO};
use crate::support::{Checkout, Forge, Ran};

const INIT: &[&str] = &["init", "--branch", "kanban"];
const WORKFLOW: &str = ".github/workflows/kanban-guard.yml";

fn with_code() -> Forge {
    Forge::llm(&[
        (SETTINGS, LEAD),
        ("src/app.txt", "app\n"),
        (WORKFLOW, "on: push\n"),
        (".github/workflows/tests.yml", ""),
    ])
}

fn follow(checkout: &Checkout<'_>, said: &Ran) {
    checkout.run(&said.stdout.lines().filter(|line| line.starts_with("    ")).collect::<Vec<_>>().join("\n"));
}

fn files_on(forge: &Forge, branch: &str) -> String {
    forge.git(&["ls-tree", "-r", "--name-only", branch]).ok().stdout
}

#[test]
fn a_board_moves_with_its_claims_and_its_history() {
    let forge = with_code();
    let (agent, lead) = (forge.checkout("agent-a").with_hooks(), forge.checkout("lead").with_hooks());
    agent.guard(&["claim", ONE]).clean();
    follow(&lead, &lead.run("git pull -q").guard(INIT).ok());
    lead.sh("git push -q").clean();
    let (board, code) = (files_on(&forge, "kanban"), files_on(&forge, "main"));
    assert!(board.contains(WORKFLOW) && !board.contains("tests.yml") && !board.contains("src/"), "{board}");
    assert!(code.contains("src/app.txt") && !code.contains("kanban/"), "{code}");
    assert!(forge.git(&["show", "kanban:.kanban-guard.yaml"]).stdout.contains("audit: true"));

    // This clone has not heard of the move.
    forge.wait_minutes(5);
    agent.guard(&["heartbeat"]).clean();
    assert!(forge.git(&["log", "-1", "--format=%an", "kanban"]).stdout.contains("agent-a"));
    agent.write("a.txt", "a").run("git add -A; git commit -qm Work; git pull -q --rebase; git push -q");
    assert!(agent.git(&["log", "-1"]).stdout.contains("Kanban-Claim: WB-001 generation=1"));
    lead.guard(&["log", ONE]).ok().says("claim");
    lead.guard(&["audit"]).clean();
    lead.guard(INIT).ok().says("already");
    lead.guard(&["init"]).ok().says("on the branch kanban");
    assert!(!lead.dir.join("kanban").exists());
}

#[test]
fn a_second_run_carries_over_what_landed_meanwhile() {
    let forge = with_code();
    let lead = forge.checkout("lead");
    follow(&lead, &lead.guard(INIT).ok());
    let agent = forge.checkout("agent-a");
    agent.guard(&["claim", TWO]).clean();
    agent.work("Work").push().ok();
    lead.run("git pull -q --rebase || { git rm -qr kanban; git rebase --continue; }")
        .push()
        .refused(&["board-rewound"]);
    lead.guard(INIT).ok().says("Brought kanban up to date");
    lead.land().clean();
    assert!(forge.git(&["show", "kanban:kanban/stories/WB-002.md"]).stdout.contains("claimed_by: agent-a"));
    assert!(!files_on(&forge, "kanban").contains("src/"));
    forge.checkout("agent-b").guard(&["audit"]).clean();
}

#[test]
fn a_new_board_starts_on_its_own_branch() {
    let forge = Forge::new();
    let lead = forge.seed(&[("src/app.txt", "app\n")]).checkout("lead");
    follow(&lead, &lead.guard(&["init", "--branch", "kanban", "--prefix", "WB"]).ok());
    lead.land().ok();
    let other = forge.checkout("lead");
    other.guard(&["note", ONE, "-m", "hello"]).clean();
    other.guard(&["audit"]).clean();
    assert!(!files_on(&forge, "main").contains("kanban/"));
}

#[test]
fn it_works_with_no_remote() {
    let forge = with_code();
    let lead = forge.checkout("lead");
    follow(&lead, &lead.run("git remote remove origin").guard(INIT).ok());
    lead.by("agent-a").guard(&["claim", ONE]).clean();
    assert!(lead.git(&["show", "kanban:kanban/stories/WB-001.md"]).stdout.contains("claimed_by: agent-a"));
}

#[test]
fn a_move_that_cannot_be_made_changes_nothing() {
    let forge = with_code();
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a"));
    agent.guard(INIT).refused(&["policy-change"]);
    assert_eq!(agent.git(&["status", "--porcelain"]).stdout, "");
    lead.run("git push -q origin HEAD:refs/heads/develop");
    for (name, words) in [("main", "the default branch"), ("a..b", "cannot name"), ("develop", "is not the board's")] {
        lead.guard(&["init", "--branch", name]).unjudged(words);
    }
    lead.note(ONE, "mine").guard(INIT).unjudged("not committed");
    lead.commit("Note").guard(INIT).unjudged("have not landed");
    assert_eq!(forge.tip("refs/heads/kanban"), crate::support::ZERO);
}
