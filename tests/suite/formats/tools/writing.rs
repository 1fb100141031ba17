//! Values as each tool takes them.

use super::super::commands::{has_all, item_after, landed};
use super::*;

#[test]
fn a_priority_or_a_type_is_one_of_the_tools_in_its_spelling() {
    for (format, typed, written) in [
        ("backlog-md", "High", "high"),
        ("kanban-md", "CRITICAL", "critical"),
        ("beans", "Deferred", "deferred"),
        ("taskmd", "Low", "low"),
        ("ticket", "0", "0"),
    ] {
        let forge = board(format, &[]);
        let a = forge.checkout("agent-a");
        a.guard(&["new", "Export", "--priority", "P1"]).unjudged("no priority `P1`");
        let typed_story = a.guard(&["new", "Export", "--type", "story", "--dry-run"]);
        assert_eq!(typed_story.code, if format == "ticket" { 0 } else { 2 }, "{format}");
        let new = item_after(&a, &["new", "Export", "--priority", typed]);
        has_all(&landed(&forge, new["path"].as_str().unwrap()), &[&format!("\npriority: {written}\n")]);
    }
}

#[test]
fn a_new_item_gets_the_configured_defaults() {
    let config = format!("{KANBAN_MD}defaults: {{status: todo, priority: low, class: standard}}\n");
    let forge = board("kanban-md", &[file("kanban/config.yml", &config)]);
    forge.checkout("agent-a").guard(&["new", "Export"]).clean();
    has_all(&landed(&forge, "kanban/tasks/009-export.md"), &["status: todo\npriority: low\n", "class: standard\n"]);

    let config = "beans: {path: .beans, prefix: ../x-, id_length: 6, default_status: draft, default_type: bug}\n";
    let forge = board("beans", &[file(".beans.yml", config)]);
    let new = item_after(&forge.checkout("agent-a"), &["new", "Export"]);
    let id = new["id"].as_str().unwrap();
    assert!(id.starts_with("x-") && id.len() == 8, "{id}");
    assert_eq!([&new["status"], &new["fields"]["type"]], ["draft", "bug"]);
}

#[test]
fn taskmd_ids_follow_its_strategy() {
    for (strategy, start, length) in [
        ("sequential", "008", 3),
        ("prefixed, prefix: dr-, padding: 2", "dr-01", 5),
        ("random, length: 9", "", 9),
        ("ulid, length: 26", "01kt", 26),
    ] {
        let config = format!("dir: tasks\nid: {{strategy: {strategy}}}\n");
        let forge = board("taskmd", &[file(".taskmd.yaml", &config), md_task("007", "pending", "")]);
        let new = item_after(&forge.checkout("agent-a"), &["new", "Export"]);
        let id = new["id"].as_str().unwrap();
        assert!(id.starts_with(start) && id.len() == length, "{strategy}: {id}");
        has_all(&landed(&forge, &format!("tasks/{id}-export.md")), &["created_at: 2026-06-01\n"]);
    }
}

#[test]
fn an_id_that_is_all_time_grows_until_it_is_free() {
    let forge = board("taskmd", &[file(".taskmd.yaml", "dir: tasks\nid: {strategy: ulid}\n")]);
    let a = forge.checkout("agent-a");
    assert_ne!(item_after(&a, &["new", "One"])["id"], item_after(&a, &["new", "Two"])["id"]);
}

#[test]
fn taskmd_dates_follow_the_status() {
    let forge = board("taskmd", &[md_task("001", "pending", "")]);
    let a = forge.checkout("agent-a");
    for (status, dates) in [("completed", [true, false]), ("cancelled", [false, true]), ("pending", [false, false])] {
        let fields = &item_after(&a, &["move", "1", "--to", status])["fields"];
        assert_eq!(["completed_at", "cancelled_at"].map(|key| fields[key] == "2026-06-01"), dates, "{status}");
    }
}

#[test]
fn commands_keep_to_kanban_mds_limits_and_the_judge_leaves_them_to_the_tool() {
    let config = format!(
        "{KANBAN_MD}wip_limits: {{in-progress: 1, todo: 0}}\nclasses: [{{name: expedite, bypass_column_wip: true}}]\n"
    );
    let cards = [card(1, "todo", ""), card(2, "todo", ""), card(3, "todo", "class: expedite")];
    let forge = board("kanban-md", &[&cards[..], &[file("kanban/config.yml", &config)]].concat());
    forge.checkout("agent-a").guard(&["claim", "1"]).clean();
    let b = forge.checkout("agent-b");
    b.guard(&["claim", "2"]).refused(&["wip-limit"]);
    b.guard(&["move", "2", "--to", "in-progress"]).refused(&["wip-limit"]);
    b.guard(&["new", "Rush", "--status", "in-progress"]).refused(&["wip-limit"]);
    b.replace(&cards[1].0, "todo", "in-progress").attempt().clean();
    b.guard(&["new", "Calm", "--status", "todo"]).clean();
    b.guard(&["claim", "3"]).clean();
}

#[test]
fn values_without_quotes_are_read_and_stay_as_they_are() {
    let lines = "external-ref: Desk: 41\nreviewer: @lead\nsource: *mail* 'in\n";
    let (path, text) = ticket("a", "open", lines.trim_end());
    let forge = board("ticket", &[]);
    let a = forge.checkout("agent-a");
    a.write(&path, text.replace('\n', "\r\n")).submit("Create").clean();
    assert_eq!(item_after(&a, &["claim"])["fields"]["external-ref"], "Desk: 41");
    has_all(&landed(&forge, &path), &["status: in_progress\r\n", &lines.replace('\n', "\r\n")]);
    a.sync().replace(&path, "reviewer", "<<<<<<< HEAD\nreviewer").attempt().refused(&["unreadable"]);
}
