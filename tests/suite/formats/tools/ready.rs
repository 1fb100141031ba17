//! What is ready, and in which order.

use super::super::commands::item_after;
use super::super::generic::keys::{self, note};
use super::*;

#[track_caller]
fn ready(format: &str, files: &[File]) -> String {
    listed(&board(format, files).checkout("agent-a"), "--ready")
}

#[test]
fn kanban_md_goes_by_class_then_by_its_own_priorities() {
    let config = format!("{KANBAN_MD}priorities: [later, soon, now]\n");
    let cards = [
        file("kanban/config.yml", &config),
        card(1, "todo", "priority: now; class: intangible"),
        card(2, "todo", "priority: later"),
        card(3, "todo", "priority: now; due: 2026-01-01"),
        card(4, "todo", "priority: now; class: fixed-date; due: 2026-09-01"),
        card(5, "todo", "priority: later; class: fixed-date; due: 2026-08-01"),
        card(6, "todo", "priority: later; class: expedite"),
        card(10, "todo", "priority: later"),
    ];
    assert_eq!(ready("kanban-md", &cards), "6 5 4 3 2 10 1");
}

#[test]
fn kanban_md_waits_for_neither_the_archived_nor_the_missing() {
    let waiting = |id, on: u32| card(id, "todo", &format!("depends_on: [{on}]"));
    let cards = [card(1, "archived", ""), card(2, "review", ""), waiting(3, 1), waiting(4, 2), waiting(5, 77)];
    let forge = board("kanban-md", &cards);
    assert_eq!(listed(&forge.checkout("agent-a"), "--ready"), "3 5");
    forge.checkout("agent-a").guard(&["claim", "3"]).clean();
    forge.checkout("agent-b").guard(&["claim", "4"]).refused(&["dependency-open"]);
    forge.checkout("agent-b").guard(&["claim", "5"]).clean();
}

#[test]
fn beans_goes_by_its_manual_order_then_priority_type_and_title() {
    let beans = [
        bean("a", "todo", "priority: deferred"),
        bean("b", "todo", "priority: low"),
        bean("c", "todo", ""),
        bean("d", "todo", "type: bug"),
        bean("e", "todo", "priority: low; order: V"),
        bean("f", "todo", "priority: normal; blocked_by: [shop-g, shop-gone]"),
        bean("g", "scrapped", ""),
    ];
    assert_eq!(ready("beans", &beans), "shop-e shop-d shop-c shop-f shop-b shop-a");
}

#[test]
fn a_bean_is_closed_and_blocked_with_its_ancestors() {
    let beans = [
        bean("a", "scrapped", ""),
        bean("b", "draft", "parent: shop-a"),
        bean("c", "todo", "parent: shop-b"),
        bean("d", "todo", "blocking: [shop-e]"),
        bean("e", "todo", ""),
        bean("f", "todo", "parent: shop-e"),
        bean("g", "draft", "parent: shop-g"),
        bean("h", "todo", "parent: shop-g"),
    ];
    assert_eq!(ready("beans", &beans), "shop-d shop-h");
}

#[test]
fn taskmd_scores_priority_effort_phase_and_what_waits() {
    let tasks = [
        file(".taskmd.yaml", "dir: tasks\nphases:\n  - {id: one, name: First}\n"),
        md_task("001", "pending", "priority: medium"),
        md_task("002", "pending", "priority: medium; effort: small"),
        md_task("003", "pending", "priority: high"),
        md_task("004", "pending", "priority: low; phase: one"),
        // 15 for the longest chain, and 3 for the one that waits.
        md_task("005", "pending", "priority: low"),
        md_task("006", "pending", "priority: high; dependencies: ['005']"),
        md_task("007", "cancelled", ""),
        md_task("008", "pending", "dependencies: ['007']"),
    ];
    assert_eq!(ready("taskmd", &tasks), "004 003 005 002 001");
}

#[test]
fn taskmd_has_pages_an_archive_and_folders_that_it_skips() {
    let task = md_task("001", "completed", "").1;
    let files = [
        file("tasks/archive/001-task.md", &task),
        md_task("002", "pending", "dependencies: ['001']"),
        file("tasks/overview.md", "# Overview\n"),
        file("tasks/003-no-status.md", "---\ntitle: Idea\n---\n"),
        file("tasks/login.md", "---\nid: login\ntitle: Log in\nstatus: pending\n---\n"),
    ];
    let forge = board("taskmd", &files);
    let a = forge.checkout("agent-a");
    assert_eq!(listed(&a, "--ready"), "002 login");
    assert_eq!(listed(&a, "--all"), "002 login 003");
    a.write("tasks/web/overview.md", "---\nstatus: living\n---\n").write("tasks/build/002-task.md", &files[1].1);
    a.attempt().clean();
    a.write("tasks/web/002-task.md", &files[1].1).attempt().refused(&["duplicate-id"]);
}

#[test]
fn a_ticket_has_priority_2_by_default_and_is_assigned_to_its_author() {
    let tickets =
        [ticket("a", "open", "priority: 3"), ticket("b", "open", "assignee: Lead"), ticket("c", "open", "priority: 2")];
    let forge = board("ticket", &tickets);
    assert_eq!(listed(&forge.checkout("agent-a"), "--ready"), "sh-b sh-c sh-a");
    assert_eq!(item_after(&forge.checkout("agent-a"), &["claim"])["id"], "sh-b");
}

#[test]
fn backlog_md_goes_by_its_own_priorities_and_by_its_folders() {
    let config = "project_name: Shop\nstatuses: [To Do, In Progress, Done, Won't do]\npriorities: [Must, Could]\n";
    let task = |id, more| backlog_task("tasks", id, "To Do", more);
    let tasks = [
        file("backlog/config.yml", config),
        backlog_task("completed", "1", "To Do", ""),
        backlog_task("archive/tasks", "2", "Done", ""),
        backlog_task("tasks", "3", "Done", ""),
        backlog_task("tasks", "4", "Won't do", ""),
        task("5", "dependencies: [TASK-2]"),
        task("10", "dependencies: [TASK-1, TASK-3, TASK-4]"),
        task("9.1", ""),
        task("11", "priority: could"),
        task("12", "priority: must"),
    ];
    assert_eq!(ready("backlog-md", &tasks), "TASK-12 TASK-11 TASK-9.1 TASK-10");
}

#[test]
fn a_number_names_a_task_and_never_a_part_of_a_subtasks() {
    let forge =
        board("backlog-md", &[backlog_task("tasks", "1", "To Do", ""), backlog_task("tasks", "1.3", "Done", "")]);
    let a = forge.checkout("agent-a");
    assert_eq!(item_after(&a, &["show", "1.3"])["id"], "TASK-1.3");
    a.guard(&["show", "3"]).unjudged("there is no item `3`");
    assert_eq!(item_after(&a, &["new", "Next", "--depends-on", "1"])["fields"]["dependencies"][0], "TASK-1");
}

#[test]
fn a_bare_claim_leaves_an_item_to_its_assignee() {
    let assigned = |id, who: &str| backlog_task("tasks", id, "To Do", &format!("assignee: ['@{who}']"));
    let forge = board("backlog-md", &[assigned("1", "lead"), assigned("2", "agent-b"), assigned("3", "night")]);
    let a = forge.checkout("agent-a");
    assert_eq!(a.guard(&["claim"]).says("are assigned to someone else").code, 3);
    assert_eq!(item_after(&forge.checkout("agent-b"), &["claim"])["id"], "TASK-2");
    assert_eq!(item_after(&forge.checkout("lead"), &["claim", "--as", "night"])["id"], "TASK-3");
    a.guard(&["claim", "1"]).clean();
}

#[test]
fn a_status_means_what_its_name_or_the_settings_say() {
    let statuses = ["To Do", "Won't do", "Not started", "Not ready", "Binned"];
    let files: Vec<File> = statuses.iter().zip(1..).map(|(it, n)| (format!("notes/{n}.md"), note(it, ""))).collect();
    let files: Vec<(&str, &str)> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let forge = keys::board("dropped: [Binned]", &files);
    let a = forge.checkout("agent-a");
    assert_eq!(listed(&a, "--ready"), "1 3");
    assert_eq!(listed(&a, "--offline"), "1 3 4");
}
