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

#[test]
fn claimable_stories_come_best_first() {
    let stories: [(&str, &[(&str, &str)]); 8] = [
        ("WB-003", &[]),
        ("WB-004", &[("status", "done"), ("completed", "2026-05-31"), ("superseded_by", "WB-003")]),
        ("WB-005", &[("depends_on", "[WB-004]"), ("priority", "P0")]),
        ("WB-006", &[("sprint", "S2")]),
        ("WB-007", &[("sprint", "S1")]),
        ("WB-008", &[("priority", "P1")]),
        ("WB-009", &[]),
        ("WB-010", &[("points", "13"), ("priority", "P0")]),
    ];
    let stories = stories.map(|(id, fields)| (path(id), story(id, fields)));
    let mut files: Vec<(&str, &str)> = stories.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    files.push(("kanban/sprints/S1.md", "---\nstatus: closed\n---\n"));
    files.push(("kanban/sprints/S2.md", "---\ncommitted: [WB-009]\n---\n"));
    let report = Forge::llm(&files).checkout("lead").guard(&["status", "--format=json"]).ok().json();
    let ids: Vec<_> = report["boards"][0]["claimable"].as_array().unwrap().iter().map(|item| &item["item"]).collect();
    assert_eq!(ids, ["WB-008", "WB-006", "WB-009", "WB-003", ONE, TWO, "WB-007"]);
}

#[test]
fn the_cache_changes_no_result() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for id in (3..150).map(|number| format!("WB-{number:03}")) {
        lead.write(&path(&id), story(&id, &[]));
    }
    let status = || lead.guard(&["status", "--format=json"]).ok().stdout;
    let (cold, warm) = (status(), status());
    let cache = lead.dir.join(".git/kanban-guard-cache").read_dir().unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&cache).unwrap();
    let title = bytes.windows(6).position(|window| window == b"Search").unwrap();
    bytes[title] = b'X';
    std::fs::write(&cache, bytes).unwrap();
    assert_eq!([&warm, &status()], [&cold, &cold]);
    lead.claim("WB-100");
    let changed = status();
    std::fs::remove_file(cache).unwrap();
    assert!(changed != cold && changed == status());
}
