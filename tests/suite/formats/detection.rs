//! Which folders are boards.

use super::{SETTINGS, backlog_md, generic, maildir, pi, seeded};
use crate::support::llm;

#[test]
fn folders_that_are_no_board_are_left_alone() {
    let forge = seeded(&[&[("README.md", "A shop.")]]);
    let a = forge.checkout("agent-a");
    for (path, text) in [
        ("backlog/todo/idea.md", "---\nnever closed"),
        ("backlog/tasks/task-1.md", "no frontmatter"),
        ("backlog/config.yml", "theme: dark"),
        ("kanban/app.md", "an app"),
        (".pi/kanban/workflow.yaml", "jobs: [build]"),
        (".pi/kanban/tasks/notes.md", "a note"),
    ] {
        a.write(path, text);
    }
    a.submit("Add notes").clean();
    a.remove("backlog/todo").write("backlog/AGENTS.md", "```\n## Backend\n```\n").write("backlog/done/a.md", "a note");
    a.submit("Add more").clean();
    assert_eq!(a.guard(&["check", "--format", "json"]).ok().json()["findings"], serde_json::json!([]));
}

#[test]
fn boards_at_their_usual_paths_are_judged_together() {
    let forge = seeded(&[&llm::FIXTURE, &pi::FIXTURE, &maildir::FIXTURE]);
    let a = forge.checkout("agent-a");
    a.guard(&["check"])
        .clean()
        .says("llm-kanban at kanban/")
        .says("pi-kanban at .pi/kanban/")
        .says("maildir at backlog/");
    a.replace(pi::FIXTURE[2].0, "rev: 1", "rev: 0").replace(maildir::FIXTURE[2].0, "Lines", "Rows");
    a.set(llm::ONE, &[("created", "2020-01-01")]).attempt().refused(&["bad-rev", "immutable-field", "spec-frozen"]);
}

#[test]
fn a_backlog_folder_is_told_by_its_content() {
    let forge = seeded(&[&backlog_md::FIXTURE, &[("backlog/AGENTS.md", "Use the command line.")]]);
    let said = forge.checkout("agent-a").guard(&["check"]).clean().says("backlog-md at backlog/");
    assert!(!said.text().contains("maildir"));
}

#[test]
fn listed_boards_live_in_any_folder() {
    let settings = format!(
        "{}  - {{format: pi-kanban, path: api/.pi/kanban}}\n  - {{format: maildir, path: web/backlog}}\n  \
         - {{format: backlog-md, path: app/backlog}}\n",
        generic::FIXTURE[0].1
    );
    let forge = seeded(&[&generic::FIXTURE, &[(SETTINGS, &settings)]]);
    let a = forge.checkout("agent-a");
    for (folder, files) in [("api", &pi::FIXTURE[..]), ("web", &maildir::FIXTURE), ("app", &backlog_md::FIXTURE)] {
        files.iter().for_each(|(path, text)| _ = a.write(&format!("{folder}/{path}"), text));
    }
    a.write("backlog/AGENTS.md", "## Backend\n`unlisted`").submit("Import three boards").clean();
    a.write("api/.pi/kanban/.lock/owner.json", "{}").remove("web/backlog/done").remove(generic::FIXTURE[1].0);
    a.replace(&format!("app/{}", backlog_md::FIXTURE[1].0), "To Do", "Later");
    let refusal = a.attempt().refused(&["invalid-field", "item-deleted", "lock-committed"]);
    refusal.says("--> web/backlog/done/schema-plan.md").says("--> docs/decisions/0001-one-database.md");
}
