//! Whatever looks like part of a board is judged, or the guard says why not.

use crate::support::Forge;
use crate::support::llm::{FIXTURE, ONE, SETTINGS, TWO, path, story};

const UNREADABLE: [&str; 1] = ["unreadable"];
const BACKLOG: (&str, &str) = ("backlog/config.yml", "project_name: Shop\n");
const TASK: &str = "---\nid: task-1\ntitle: Export\nstatus: To Do\n---\n";

#[test]
fn a_file_that_is_almost_named_as_an_item() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    let text = story("WB-003", &[("status", "done")]);
    for name in ["stories/WB-003.MD", "stories/WB-003.markdown", "stories/WB-003.md.txt", "Stories/WB-003.md"] {
        a.write(&format!("kanban/{name}"), &text).guard(&["check"]).warned(&UNREADABLE);
        a.attempt().warned(&UNREADABLE).says("rename it to stories/WB-003.md");
    }
    a.write("kanban/stories/README.MD", "x").write("kanban/NOTES.MD", "x").write("kanban/stories/a.png", "x");
    a.attempt().clean();
}

#[test]
fn a_folder_of_items_that_is_a_link() {
    let forge = Forge::new();
    let lead = forge.seed(&[BACKLOG, ("plan/task-1 - Export.md", TASK)]).checkout("lead");
    lead.run("ln -s ../plan backlog/docs").attempt().clean();
    lead.run("ln -s ../plan backlog/tasks")
        .submit("Link")
        .warned(&UNREADABLE)
        .says("tasks is not judged: it is a symlink");
    lead.guard(&["check"]).warned(&UNREADABLE);
}

#[test]
fn a_board_that_is_a_link() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.run("git checkout -q --orphan linked; mkdir docs; mv kanban docs; ln -s docs/kanban kanban").commit("Start");
    for command in [&["check"][..], &["check-range", "HEAD"]] {
        lead.guard(command).warned(&UNREADABLE).says("list the real folder under `boards`");
    }
    lead.write(SETTINGS, "boards: [{format: llm-kanban, path: docs/kanban}]\n")
        .guard(&["check"])
        .clean()
        .says("2 items");
}

#[test]
fn a_whole_history_covers_boards_that_have_moved_or_gone() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    FIXTURE.iter().for_each(|(path, text)| _ = lead.write(&format!("old/{path}"), text));
    let settings =
        |place: &str| format!("boards: [{{format: llm-kanban, path: {place}}}]\nrules: {{item-deleted: off}}\n");
    lead.write(SETTINGS, settings("old/kanban")).commit("Start");
    lead.write(&format!("old/{}", path(TWO)), story(TWO, &[("status", "in-review")])).commit("Jump");
    lead.rename("old/kanban", "kanban").write(SETTINGS, settings("kanban")).commit("Move");
    let jump = ["illegal-transition"];
    lead.guard(&["check-range", "HEAD"]).refused(&jump).says("llm-kanban at old/kanban/ (in earlier commits)");
    lead.push().refused(&jump);
    lead.remove("kanban").remove(SETTINGS).commit("Delete");
    lead.guard(&["check-range", "HEAD"]).refused(&["illegal-transition", "item-deleted"]);
}

#[test]
fn frontmatter_below_a_blank_line_is_not_taken_for_text() {
    let forge = Forge::new();
    let lead = forge.seed(&[("backlog/AGENTS.md", "## Backend\n\n`maildir-git`\n")]).checkout("lead");
    let add = |text: &str| lead.write("backlog/todo/export-plan.md", text).attempt();
    for margin in ["\n", "  \r\n\r\n", " "] {
        add(&format!("{margin}---\ntimeout: 1h\n---\n# Export\n")).refused(&UNREADABLE).says("before its frontmatter");
    }
    add("\n---\n\nExport the orders.\n\n---\n").clean();
}

#[test]
fn a_year_first_date_may_have_other_marks() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for date in ["2026/05/30", "2026.05.30", "2026-5-30", "2026/5/30 14:00"] {
        lead.set(ONE, &[("created", date)]).attempt().clean();
    }
    lead.set(ONE, &[("created", "2026/05/29")]).attempt().refused(&["immutable-field"]);
    for date in ["05/06/2026", "2026/05-30", "2026-05-300"] {
        lead.set(ONE, &[("updated", date)]).attempt().refused(&["invalid-field"]);
    }
}

#[test]
fn a_final_status_in_the_wrong_case_can_be_mended() {
    let closed = [("completed", "2026-06-01"), ("requires_acceptance", "true"), ("accepted_by", "lead")];
    let mend = |status: &str| {
        let forge = Forge::llm_with(&[&closed[..], &[("status", status)]].concat(), "");
        forge.checkout("agent-a").set(ONE, &[("status", "done")]).attempt()
    };
    mend("Done").clean();
    mend("finished").refused(&["acceptance-required", "illegal-transition"]);
}

#[test]
fn a_false_space_beside_a_key_is_named() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    for key in ["\u{a0}\u{a0}lease_hours", "  lease_hours\u{a0}", "\u{3000}lease_hours", "  \u{200b}lease_hours"] {
        lead.write("kanban/schema.yaml", format!("schema_version: 1\nclaim:\n{key}: 2\n"));
        lead.attempt().refused(&["config-invalid"]).says("schema.yaml:3").says("space (U+");
    }
    let only_field = "schema_version: 1\nclaim:\n  lease_hours:\u{a0}2\n";
    for (file, text) in [("kanban/schema.yaml", only_field), ("kanban/agents.yaml", "- id:\u{a0}agent-a\n")] {
        lead.write(file, text).attempt().refused(&["config-invalid"]).says("no-break space");
    }
    lead.set(ONE, &[("title", "fix:\u{a0}the search\u{a0}")]).attempt().clean();
    lead.write(SETTINGS, "```yaml\nstamp: true\n```\n").attempt().refused(&["config-invalid"]).says("code fence");
    lead.replace(&path(ONE), "\nrequires_", "\n\u{a0}requires_").attempt().refused(&UNREADABLE).says("no-break space");
}

#[test]
fn an_editors_lock_file_is_no_item() {
    let forge = Forge::llm(&[BACKLOG, ("backlog/tasks/task-1 - Export.md", TASK)]);
    let lead = forge.checkout("lead");
    for folder in ["backlog/tasks", "kanban/stories"] {
        lead.run(&format!("cd {folder}; ln -s lead@laptop.100 .#open.md; printf '\\377' | tee '~$open.md' >._open.md"));
    }
    lead.guard(&["check"]).clean().says("Checked 3 items");
}
