//! Finding a board, and following its tool's configuration.

use super::super::commands::item_after;
use super::super::seeded;
use super::*;

#[test]
fn a_board_without_items_is_found_by_every_command() {
    for config in [
        (".beans.yml", "beans:\n  path: work\n"),
        (".taskmd.yaml", "dir: ./plan\n"),
        (".tickets/.gitkeep", ""),
        ("backlog.config.yml", "project_name: Shop\n"),
    ] {
        let forge = seeded(&[&[config]]);
        let lead = forge.checkout("lead");
        lead.guard(&["init"]).ok().says("Found");
        lead.guard(&["check"]).clean();
        lead.commit("Guard").push().ok();
        assert_eq!(listed(&lead, "--all"), "");
        assert_eq!(item_after(&lead, &["new", "First"])["id"], listed(&lead, "--all"));
    }
}

#[test]
fn a_misspelt_path_is_still_a_warning() {
    let forge =
        seeded(&[&[(".beans.yml", "beans:\n  path: work\n"), (SETTINGS, "boards: [{format: beans, path: wrok}]")]]);
    forge.checkout("lead").guard(&["check"]).warned(&["config-invalid"]);
}

#[test]
fn the_history_is_checked_under_settings_that_are_not_committed_yet() {
    let (path, text) = ticket("a", "open", "");
    let forge = seeded(&[&[(&path, &text)]]);
    let lead = forge.checkout("lead");
    lead.replace(&path, "open", "ajar").commit("Mistype").guard(&["init"]).ok();
    lead.guard(&["check-range", "HEAD"]).clean().says("ticket at .tickets/");
    lead.write(SETTINGS, "boards: [{format: ticket}]").guard(&["check-range", "HEAD"]).refused(&["invalid-field"]);
}

#[test]
fn settings_that_cannot_be_read_are_named() {
    for format in ["kanban-md", "backlog-md"] {
        let forge = board(format, &[file(SETTINGS, &format!("boards: [{{format: {format}, clams: true}}]"))]);
        for command in ["list", "claim"] {
            forge.checkout("agent-a").guard(&[command]).unjudged(".kanban-guard.yaml:1");
        }
    }
}

#[test]
fn claims_find_their_statuses_on_a_board_that_has_its_own() {
    let config = KANBAN_MD.replace("backlog, todo, in-progress, review, done", "icebox, next, doing, closed");
    let forge = board("kanban-md", &[file("kanban/config.yml", &config), card(1, "icebox", ""), card(2, "next", "")]);
    let claimed = item_after(&forge.checkout("agent-a"), &["claim"]);
    assert_eq!([&claimed["id"], &claimed["status"]], ["2", "doing"]);
}

#[test]
fn kanban_mds_statuses_are_followed_and_are_rules() {
    let settings = file(SETTINGS, "maintainers: [lead]\nboards: [{format: kanban-md}]");
    let forge = board("kanban-md", &[settings, card(1, "todo", "")]);
    let add = |who: &Checkout<'_>| {
        who.replace("kanban/config.yml", "todo,", "todo, next,").replace(CARD, "todo", "next").attempt()
    };
    let a = forge.checkout("agent-a");
    a.replace(CARD, "todo", "next").attempt().refused(&["invalid-field"]);
    a.replace("kanban/config.yml", "next_id: 9", "next_id: 10").attempt().clean();
    add(&a).refused(&["policy-change"]);
    add(&forge.checkout("lead")).clean();
}

#[test]
fn a_configuration_that_no_rule_needs_may_be_broken() {
    let forge = board("beans", &[bean("a", "todo", "")]);
    forge.checkout("agent-a").write(".beans.yml", "beans: [").replace(BEAN, "todo", "draft").attempt().clean();
}

#[test]
fn init_leaves_out_the_folders_that_taskmd_ignores() {
    let (path, text) = md_task("001", "pending", "");
    let forge = seeded(&[&[(".taskmd.yaml", "dir: tasks\nignore: [drafts]\n"), (&path, &text)]]);
    let lead = forge.checkout("lead");
    lead.guard(&["init"]).ok();
    lead.commit("Guard").push().ok();
    lead.write("tasks/web/drafts/001-task.md", &text).attempt().clean();
}
