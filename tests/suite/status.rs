//! `status`.

use serde_json::json;

use crate::support::Forge;
use crate::support::llm::{ONE, TWO, path, story};

fn busy_board() -> Forge {
    let done = |id, more: &[(&str, &str)]| {
        story(id, &[&[("status", "done"), ("completed", "2026-05-31"), ("sprint", "2026-S01")], more].concat())
    };
    let blocked = [
        ("blocked", "true"),
        ("blocked_owner", "lead"),
        ("blocked_since", "2026-05-31"),
        ("action_needed", "Pick a palette"),
    ];
    let forge = Forge::llm(&[
        (&path("WB-003"), &story("WB-003", &blocked)),
        (&path("WB-004"), &story("WB-004", &[("depends_on", "[WB-001]")])),
        (&path("WB-005"), &done("WB-005", &[("points", "5")])),
        (&path("WB-006"), &done("WB-006", &[("superseded_by", "WB-005")])),
        (&path("WB-007"), "no frontmatter"),
        (&path("WB-999"), &story("WB-999", &[("depends_on", "[WB-005]"), ("title", "色で検索")])),
        (&path("WB-1000"), &story("WB-1000", &[])),
    ]);
    forge.checkout("agent-a").claim(ONE).submit("Claim").clean();
    forge.wait_minutes(80);
    forge.checkout("agent-b").claim(TWO).submit("Claim").clean();
    forge.wait_minutes(22);
    forge
}

#[test]
fn the_table_and_the_json_tell_one_story() {
    let forge = busy_board();
    let lead = forge.checkout("lead");
    insta::assert_snapshot!(lead.guard(&["status"]).ok().stdout);
    let report = lead.guard(&["status", "--format", "json"]).ok().json();
    let board = &report["boards"][0];
    assert_eq!(board["columns"][1], json!({"status": "ready", "count": 4}));
    assert_eq!((&board["claims"][0]["expired"], &board["claims"][1]["seconds_left"]), (&json!(true), &json!(2279)));
    assert_eq!(board["blocked"][0]["action_needed"], "Pick a palette");
    assert_eq!(
        board["claimable"].as_array().unwrap().iter().map(|item| &item["item"]).collect::<Vec<_>>(),
        ["WB-999", "WB-1000"]
    );
    assert_eq!(board["sprints"], json!([{"sprint": "2026-S01", "accepted_points": 5}]));
    assert_eq!(board["unreadable"], json!(["kanban/stories/WB-007.md"]));
}

#[test]
fn it_reads_the_work_tree_or_a_commit() {
    let forge = Forge::llm(&[]);
    let agent = forge.checkout("agent-a");
    agent.claim(ONE).guard(&["status"]).ok().says("WB-001  agent-a  1 hour left");
    assert!(!agent.guard(&["status", "--rev", "HEAD"]).ok().stdout.contains("agent-a"));
    agent.remove("kanban").guard(&["status"]).ok().says("No board found.");
}

#[test]
fn what_is_in_review_is_listed_with_whom_it_awaits() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for (id, is_gated) in [(ONE, "true"), (TWO, "false")] {
        lead.set(id, &[("status", "in-review"), ("requires_acceptance", is_gated), ("acceptance_owner", "lead")]);
    }
    lead.guard(&["status"]).ok().says("In review\n  WB-001  awaits lead").says("WB-002  needs no acceptance");
    let listed = &lead.guard(&["status", "--format", "json"]).ok().json()["boards"][0]["in_review"];
    assert_eq!([&listed[0]["acceptance_owner"], &listed[1]["acceptance_owner"]], [&json!("lead"), &json!(null)]);
}

#[test]
fn a_failure_is_json_too() {
    let forge = Forge::llm(&[]);
    let report = forge.checkout("lead").guard(&["status", "--format=json", "--rev=mian"]).unjudged("`mian`").json();
    assert_eq!(report["boards"], json!([]));
    assert!(report["error"]["message"].as_str().unwrap().contains("`mian` names no commit"));
}
