//! `repair` deletes no item, even one that a fault created.

use crate::support::llm::{DONE, FIXTURE, HELD, SETTINGS, path, story};
use crate::support::{Checkout, Forge};

const THREE: &str = "WB-003";

/// The lead, who has repaired the commit that added `file` to a board of `files`, and pulled.
fn repaired<'a>(forge: &'a Forge, files: &[(&str, &str)], file: &str, text: &str) -> Checkout<'a> {
    forge.seed(&[files, &[(SETTINGS, "maintainers: [lead]\naudit: true\n")]].concat());
    let agent = forge.checkout("agent-a");
    forge.unguarded(|| agent.write(file, text).commit("Add").push().ok());
    let lead = forge.checkout("lead");
    lead.guard(&["repair", &agent.head()]).ok().says("its text stays");
    lead.sync().guard(&["audit"]).ok();
    lead
}

#[test]
fn a_story_that_was_created_under_way_or_done_is_set_back() {
    for fields in [&HELD[..], &DONE] {
        let forge = Forge::new();
        let lead = repaired(&forge, &FIXTURE, &path(THREE), &story(THREE, fields));
        let state = ["status", "claimed_by", "completed"].map(|key| lead.field(THREE, key));
        assert_eq!(state, ["backlog", "null", "null"]);
        lead.run("kanban-guard move 3 --to ready").by("agent-b").guard(&["claim", THREE]).ok();
    }
}

#[test]
fn a_story_that_cannot_be_read_stays_for_its_author_to_mend() {
    let forge = Forge::new();
    let text = "---\ntitle: [a page of analysis\n---\n";
    assert_eq!(repaired(&forge, &FIXTURE, &path(THREE), text).read(&path(THREE)), text);
}

#[test]
fn an_item_of_another_format_is_set_back_too() {
    let maildir = [("backlog/AGENTS.md", "## Backend\n"), ("backlog/todo/first.md", "# First\n")];
    let pi = [(
        ".pi/kanban/workflow.yaml",
        "statuses:\n  - todo\n  - {id: doing, active: true}\n  - {id: done, terminal: true}\n",
    )];
    let task = "---\nid: T-0001\ntitle: Export\nstatus: doing\nassignee: agent-a\ncreated: 2026-06-01T09:00:00Z\n\
                updated: 2026-06-01T09:00:00Z\nrev: 1\n---\n";
    for (files, file, text, id) in [
        (&maildir[..], "backlog/doing/export.md", "# Export\n", "export"),
        (&pi, ".pi/kanban/tasks/T-0001.md", task, "T-0001"),
    ] {
        let forge = Forge::new();
        let lead = repaired(&forge, files, file, text);
        assert_eq!(lead.guard(&["show", id, "--format", "json"]).ok().json()["item"]["status"], "todo");
        lead.by("agent-b").guard(&["claim", id]).ok();
    }
}

#[test]
fn the_line_that_settles_a_new_story_excuses_no_step_forward() {
    let forge = Forge::llm(&[(SETTINGS, "maintainers: [lead]\n")]);
    let lead = forge.checkout("lead");
    forge.unguarded(|| lead.write(&path(THREE), story(THREE, &HELD)).commit("Add").push().ok());
    let message = format!("Settle\n\nKanban-Settles: {}", lead.head());
    assert_eq!(lead.close(THREE).commit(&message).push().code, 1);
}
