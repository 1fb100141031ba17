//! `block`, `unblock` and `accept`, with what each tool has.

use super::super::commands::{has_all, item_after, landed};
use super::*;

#[test]
fn a_blocked_item_is_listed_with_its_reason_and_is_not_offered() {
    let with_column = file("backlog/config.yml", "project_name: S\nstatuses: [To Do, In Progress, Blocked, Done]\n");
    let task = backlog_task("tasks", "1", "To Do", "labels: [web]");
    for (format, files, id, mark) in [
        ("kanban-md", vec![card(1, "todo", "")], "1", "blocked: true\nblock_reason: "),
        ("taskmd", vec![md_task("001", "pending", "")], "001", "status: blocked\n"),
        ("beans", vec![bean("a", "todo", "")], "shop-a", "tags: [blocked]\n"),
        ("ticket", vec![ticket("a", "open", "")], "sh-a", "tags: [blocked]\n"),
        ("backlog-md", vec![task.clone()], "TASK-1", "labels: [web, blocked]\n"),
        ("backlog-md", vec![task, with_column], "TASK-1", "status: Blocked\n"),
    ] {
        let forge = board(format, &files);
        let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
        a.guard(&["claim"]).clean();
        a.guard(&["block", "--owner", "lead", "--action", "Send <the> key: today"]).clean();
        a.guard(&["release", id]).clean();
        has_all(&landed(&forge, &files[0].0), &[mark]);
        assert_eq!([listed(&lead, "--blocked"), listed(&lead, "--mine"), listed(&lead, "--ready")], [id, id, ""]);
        lead.guard(&["show", id]).ok().says("Send <the> key: today");
        lead.guard(&["unblock", id, "-m", "Sent"]).clean();
        assert_eq!([listed(&lead, "--blocked"), listed(&lead, "--ready")], ["", id], "{format}");
    }
}

#[test]
fn what_a_tool_has_blocked_is_listed() {
    let forge =
        board("kanban-md", &[card(1, "todo", "blocked: true; block_reason: No key"), card(2, "done", "blocked: true")]);
    let a = forge.checkout("agent-a");
    assert_eq!(listed(&a, "--blocked"), "1");
    a.guard(&["show", "1"]).ok().says("No key");
    a.guard(&["block", "2", "--owner", "lead", "--action", "Wait"]).unjudged("is closed");
}

#[test]
fn accepting_finishes_an_item_and_never_drops_it() {
    let config = KANBAN_MD.replace("review, done", "review, shipped, wontfix");
    let forge = board("kanban-md", &[file("kanban/config.yml", &config), card(1, "review", "")]);
    assert_eq!(item_after(&forge.checkout("lead"), &["accept", "1"])["status"], "shipped");
    has_all(&landed(&forge, CARD), &["\ncompleted: 2026"]);
}
