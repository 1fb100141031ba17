//! `list`, `show` and the morning view of `status`.

use serde_json::json;

use super::{ask, board, column};
use crate::support::Forge;
use crate::support::llm::{BLOCKED, DONE, HELD, ONE, TWO, path};

fn busy_board() -> Forge {
    let superseded = [DONE[0], DONE[1], ("superseded_by", TWO)];
    let gated = [&HELD[..], &[("status", "in-review"), ("requires_acceptance", "true"), ("sprint", "S1")]].concat();
    board(
        &[
            ("WB-003", &BLOCKED),
            ("WB-004", &superseded),
            ("WB-005", &[("depends_on", "[WB-004]"), ("priority", "P0"), ("title", "Print the basket")]),
            ("WB-006", &gated),
            ("WB-007", &[("type", "epic"), ("status", "backlog"), ("points", "null"), ("priority", "P3")]),
            ("WB-008", &[("epic", "WB-007"), ("type", "bug"), ("sprint", "S1")]),
        ],
        &[(
            "kanban/sprints/S1.md",
            "---\ngoal: Find things\nend: 2026-06-05\ncapacity_points: 5\ncapacity_actions: 2\n---\n",
        )],
    )
}

#[test]
fn each_option_narrows_the_list() {
    let forge = busy_board();
    let lead = forge.checkout("lead");
    insta::assert_snapshot!("list", lead.guard(&["list"]).ok().stdout);
    for (options, ids) in [
        ("--ready", "WB-008 WB-002 WB-001"),
        ("--blocked", "WB-003"),
        ("--mine", "WB-006 WB-003"),
        ("--mine --as agent-a", "WB-006"),
        ("--status done,BACKLOG", "WB-004 WB-007"),
        ("--epic 7", "WB-008"),
        ("--sprint s1 --type story", "WB-006"),
        ("BASKET print", "WB-005"),
        ("wb-004", ""),
        ("wb-004 --all", "WB-004"),
    ] {
        assert_eq!(column(&ask(&lead, &format!("list {options}"))["items"], "id"), ids, "{options}");
    }
    lead.guard(&["list", "--status", "redy"]).unjudged("no status `redy`").says("write `ready`");
    lead.guard(&["list", "nothing-like-it"]).ok().says("no item matches");
}

#[test]
fn the_landed_board_is_shown_whatever_is_checked_out() {
    let forge = Forge::llm(&[]);
    let reader = forge.checkout("agent-b");
    reader.run("git checkout -qb topic").remove("kanban");
    forge.checkout("agent-a").claim(ONE).submit("Claim").clean();
    let before =
        reader.guard(&["list", "--ready", "--offline", "--format=json"]).ok().says("as it was last fetched").json();
    assert_eq!((column(&before["items"], "id"), &before["offline"]), ("WB-001 WB-002".to_owned(), &json!(true)));
    let held = ask(&reader, "list --status in-progress");
    assert_eq!((&held["offline"], &held["items"][0]["path"]), (&json!(false), &json!(path(ONE))));
    assert_eq!((&held["items"][0]["holder"], &held["items"][0]["fields"]["points"]), (&json!("agent-a"), &json!(3)));
    reader.run("git remote set-url origin ../nowhere");
    reader.guard(&["list"]).ok().says("as it was last fetched: ").says("agent-a");
}

#[test]
fn show_tells_what_is_in_the_way_and_what_may_come_next() {
    let forge = busy_board();
    let lead = forge.checkout("lead");
    insta::assert_snapshot!("show", lead.guard(&["show", "5"]).ok().stdout);
    let replacement = ask(&lead, "show wb-2");
    assert_eq!(
        (column(&replacement["dependents"], "id"), &replacement["obstacle"]),
        ("WB-005".to_owned(), &json!(null))
    );
    assert_eq!(replacement["next"][0], "kanban-guard claim WB-002");
    assert!(replacement["item"]["body"].as_str().unwrap().contains("## Acceptance criteria"));
    assert_eq!(ask(&lead, "show 6")["next"][0], "kanban-guard accept WB-006");
    assert_eq!(ask(&lead, "show 3")["obstacle"], "it is blocked on lead: Pick a palette");
    lead.guard(&["show"]).unjudged("this work tree holds no claim");
    let failure = lead.guard(&["show", "99", "--format=json"]).unjudged("no item `99`").json();
    assert!(failure["error"]["help"].as_str().unwrap().contains("list --all"));
    let agent = forge.checkout("agent-b");
    agent.guard(&["claim", ONE]).ok();
    assert_eq!(ask(&agent, "show")["item"]["id"], ONE);
}

#[test]
fn text_from_the_board_cannot_drive_the_terminal() {
    let forge = board(&[(ONE, &[("title", r#""\e]0;x\a\e[2J\nWB-999 ##[error]""#)])], &[(&path("WB-003"), "broken")]);
    let lead = forge.checkout("lead");
    for command in [&["list"][..], &["show", ONE], &["status"]] {
        let shown = lead.guard(command).ok().says(r"\u{1b}]0;x").stdout;
        assert!(!shown.contains(['\x1b', '\x07']) && !shown.contains("\nWB-999") && !shown.contains("##["), "{shown}");
    }
    lead.guard(&["list"]).says("leaves out 1 unreadable file");
}

#[test]
fn status_says_how_long_things_have_waited_and_when_it_is_behind() {
    let forge = busy_board();
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-b"));
    agent.work("Unrelated").push().ok();
    assert_eq!(ask(lead.run("git fetch -q"), "status")["behind"], json!(null));
    agent.claim(ONE).submit("Claim").clean();
    forge.wait_minutes(30);
    agent.review(ONE).submit("Review").clean();
    forge.wait_minutes(20);
    agent.note(ONE, "still here").set(TWO, &BLOCKED).submit("Block").clean();
    forge.wait_minutes(10);
    let landed = &ask(&lead, "status --landed")["boards"][0];
    assert_eq!([&landed["in_review"][0]["seconds_waited"], &landed["blocked"][0]["seconds_waited"]], [1801, 600]);
    assert_eq!(landed["waiting"][0]["waits_for"], json!([TWO]));
    insta::assert_snapshot!("status", lead.guard(&["status", "--landed"]).ok().stdout);
    lead.guard(&["status"]).ok().says("origin/main is ahead of this work tree");
    assert_eq!(ask(lead.sync().set(TWO, &[("points", "1")]), "status")["behind"], json!(null));
}
