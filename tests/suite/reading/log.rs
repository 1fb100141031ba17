//! `log`.

use super::{ask, column};
use crate::support::Forge;
use crate::support::llm::{NO_CLAIM, ONE, TWO};

const STAMPED: &str = "Add the filter\n\nKanban-Claim: WB-001 generation=1";

#[test]
fn every_kind_of_step_is_told_from_the_commits() {
    let forge = Forge::llm(&[]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.claim(ONE).commit("Claim").work(STAMPED).work("Unstamped");
    a.heartbeat(ONE).commit("Beat").note(ONE, "lead: accepted").commit("Tell a tale").push().ok();
    forge.wait_minutes(300);
    b.sync().claim(ONE).commit("Reclaim").set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).commit("Release");
    b.set(ONE, &[("status", "backlog")]).set(TWO, &[("points", "5")]).commit("Postpone").push().ok();
    let events = &ask(&a, "log 1")["events"];
    assert_eq!(column(events, "kind"), "create claim work heartbeat edit reclaim release move");
    assert_eq!(column(events, "actor"), "lead agent-a agent-a agent-a agent-a agent-b agent-b agent-b");
    assert_eq!(column(events, "to"), "ready in-progress - in-progress in-progress in-progress ready backlog");
    assert_eq!([&events[7]["commit"], &events[7]["time"], &events[7]["from"]], [&b.head(), &forge.time(0), "ready"]);
    assert_eq!(ask(&a, "log")["events"].as_array().unwrap().len(), 10);
    a.guard(&["log", ONE]).ok().says("agent-b  WB-001  reclaim    from agent-a for agent-b, generation 2");
}

/// ```text
/// o---C---E-------M---N    main: C claims, E edits the other story
///      \         /   /
///       W---R---'   /      topic: work, then R sends it to review
///        \         /
///         R'------'        a copy of R
/// ```
#[test]
fn merges_and_copies_tell_nothing_twice() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.claim(ONE).commit("C").run("git checkout -qb topic").work(STAMPED).review(ONE).commit("R");
    a.run("git checkout -qb copy HEAD~; git checkout topic -- kanban").commit("R'");
    a.run("git checkout -q main").note(TWO, "later").commit("E").merge("topic", |_| {}).merge("copy", |_| {});
    a.run("git remote remove origin");
    assert_eq!(column(&ask(&a, "log")["events"], "kind"), "create create claim work move edit");
}

#[test]
fn a_shallow_clone_says_that_its_history_is_cut() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.claim(ONE).submit("Claim").clean();
    let script =
        format!("git clone -q --depth 1 'file://{}' short; cd short; kanban-guard log 1", forge.server.display());
    a.sh(&script).ok().says("in in-progress").says("git fetch --unshallow");
}

#[test]
fn other_formats_have_lists_and_logs_too() {
    let forge = Forge::new();
    forge.seed(&[
        ("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n"),
        ("backlog/todo/login-plan.md", "# Fix it\n\n---\n"),
    ]);
    let a = forge.checkout("agent-a");
    assert_eq!(column(&ask(&a, "list --ready")["items"], "title"), "Fix it");
    a.rename("backlog/todo/login-plan.md", "backlog/doing/login-plan.md").commit("Take it");
    forge.wait_minutes(60);
    a.rename("backlog/doing/login-plan.md", "backlog/done/login-plan.md")
        .commit("Finish it")
        .run("git remote remove origin");
    assert_eq!(column(&ask(&a, "log login-plan")["events"], "kind"), "create claim move");
    assert_eq!(ask(&a, "report")["boards"][0]["cycle_time"]["median_seconds"], 3601);
    assert_eq!(ask(&a, "list")["items"], serde_json::json!([]));
}
