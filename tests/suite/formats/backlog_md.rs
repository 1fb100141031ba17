//! The Backlog.md preset.

use super::{SETTINGS, fixture, savings, seeded};

pub const FIXTURE: [(&str, &str); 2] =
    [fixture!("backlog-md", "backlog/config.yml"), fixture!("backlog-md", "backlog/tasks/task-1 - Export-orders.md")];
const CONFIG: &str = FIXTURE[0].0;
const TASK: &str = FIXTURE[1].0;
const SECOND: &str = "backlog/tasks/task-2 - Import.md";

fn task(id: &str, title: &str) -> String {
    FIXTURE[1].1.replace("task-1", id).replace("Export orders", title)
}

#[test]
fn any_move_rename_and_deletion_is_allowed() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    let completed = "backlog/completed/task-1 - Export-all.md";
    a.replace(TASK, "To Do", "done").replace(TASK, "Export orders", "Export all").rename(TASK, completed);
    a.write("backlog/tasks/readme.md", "no task").write("backlog/docs/guide.md", "no task").submit("Finish").clean();
    a.replace(completed, "done", "To Do").write(SECOND, task("task-2", "Import").replace("To Do", "Done"));
    a.submit("Reopen").clean();
    a.remove(completed).submit("Delete").clean();
}

#[test]
fn it_catches_broken_files_unknown_statuses_and_duplicates() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    a.replace(TASK, "Export orders", "Export: orders").attempt().refused(&["unreadable"]).says("Export-orders.md:3");
    a.replace(TASK, "To Do", "Review").attempt().refused(&["invalid-field"]);
    a.replace(TASK, "title: Export orders\n", "").attempt().refused(&["invalid-field"]);
    a.write("backlog/completed/task-1 - Old.md", task("TASK-1", "Old")).attempt().refused(&["duplicate-id"]);
    a.replace(TASK, "[]", "[task-9]").attempt().warned(&["dangling-reference"]);
    a.replace(CONFIG, "\"Done\"]", "\"Done\"").attempt().refused(&["config-invalid"]);
    a.replace(CONFIG, "\"Done\"", "Review, Done").replace(TASK, "To Do", "Review").attempt().warned(&["policy-change"]);
    a.append(CONFIG, "default_assignee: @lead\nauto_commit: true\n").attempt().clean();
}

#[test]
fn handles_need_no_quotes() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    for handles in ["@agent-a", "@o'neil # on loan", "[@agent-a, \"@agent-b\", @agent-c]", "\n- '@a'\n- @b"] {
        a.replace(TASK, "assignee:\n  - @agent-a", &format!("reporter: @lead\nassignee: {handles}")).attempt().clean();
    }
    for text in savings(FIXTURE[1].1) {
        a.write(TASK, text.replace("To Do", "Done")).attempt().clean();
    }
}

#[test]
fn drafts_and_the_archive_are_referred_to_but_not_judged() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    a.write("backlog/drafts/draft-1 - Idea.md", task("draft-1", "Idea").replace("To Do", "Draft"));
    a.write("backlog/archive/tasks/broken.md", "---\nnever closed");
    a.write(SECOND, task("task-2", "Import").replace("[]", "[task-1, DRAFT-1]")).submit("Add").clean();
    a.remove(TASK).attempt().warned(&["dangling-reference"]);
    a.rename(TASK, "backlog/archive/tasks/task-1 - Export-orders.md").submit("Archive").clean();
    a.write("backlog/tasks/task-1 - Again.md", task("task-1", "Again")).submit("Issue the id again").clean();
    a.guard(&["check"]).clean().says("2 items");
}

#[test]
fn the_settings_tighten_it() {
    let settings = "boards:\n  - {format: backlog-md, allow_delete: false, references: [dependencies], \
                    required: [assignee], transitions: {To Do: [In Progress], In Progress: [Done]}}";
    let forge = seeded(&[&FIXTURE, &[(SETTINGS, settings)]]);
    let a = forge.checkout("agent-a");
    a.replace(TASK, "To Do", "Done").attempt().refused(&["illegal-transition"]);
    a.remove(TASK).attempt().refused(&["item-deleted"]);
    a.replace(TASK, "[]", "[task-9]").attempt().refused(&["dangling-reference"]);
    a.replace(TASK, "  - @agent-a\n", "").attempt().refused(&["invalid-field"]);
    a.replace(TASK, "To Do", "In Progress").attempt().clean();
}

#[test]
fn an_id_issued_in_two_clones_is_renumbered_in_the_merge() {
    let forge = seeded(&[&FIXTURE]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let ours = "backlog/tasks/task-2 - Sort.md";
    a.write(SECOND, task("task-2", "Import")).replace(TASK, "To Do", "Done").submit("Add").clean();
    b.write(ours, task("task-2", "Sort")).append(TASK, "Zip it.\n").commit("Add too").merge("origin/main", |_| {});
    b.land().refused(&["duplicate-id"]).says("1 error");
    b.remove(ours).write("backlog/tasks/task-3 - Sort.md", task("task-3", "Sort"));
    b.run("git add -A; git commit -q --amend --no-edit").land().clean();
}

#[test]
fn a_merge_does_not_take_a_landed_move_back() {
    let forge = seeded(&[&FIXTURE]);
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.replace(TASK, "To Do", "Done").submit("Finish").clean();
    b.work("Work").merge("origin/main", |b| _ = b.write(TASK, FIXTURE[1].1)).land().refused(&["board-rewound"]);
}

#[test]
fn it_is_found_in_a_hidden_folder_and_with_unescaped_values() {
    let config =
        "project_name: \"My \"big\" app\"\nstatuses: [\"To Do\", \"Later\"]\ndefault_editor: \"C:\\Windows\\x\"\n";
    let task = format!(".{TASK}");
    let forge = seeded(&[&[(".backlog/config.yml", config), (&task, FIXTURE[1].1)]]);
    let a = forge.checkout("agent-a");
    a.guard(&["check"]).clean().says("backlog-md at .backlog/");
    a.replace(&task, "To Do", "Later").attempt().clean();
    a.replace(&task, "To Do", "Done").attempt().refused(&["invalid-field"]);
    a.replace(".backlog/config.yml", "\"Later\"]", "\"Later\"").attempt().refused(&["config-invalid"]);
}

#[test]
fn with_its_configuration_at_the_root_the_settings_give_the_statuses() {
    let settings = "boards: [{format: backlog-md, path: backlog, statuses: [To Do, Review]}]";
    let forge = seeded(&[&[("backlog.config.yml", FIXTURE[0].1), FIXTURE[1], (SETTINGS, settings)]]);
    let a = forge.checkout("agent-a");
    a.replace(TASK, "To Do", "Review").attempt().clean();
    a.replace(TASK, "To Do", "Done").attempt().refused(&["invalid-field"]);
}

#[test]
fn padding_does_not_make_another_id() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    a.write(SECOND, task("TASK-001", "Import")).attempt().refused(&["duplicate-id"]);
    a.write(SECOND, task("task-100", "Import").replace("[]", "[TASK-01]")).submit("Add").clean();
    a.write("backlog/tasks/task-10.md", task("task-010", "Sort")).attempt().clean();
    a.replace(TASK, "task-1", "task-001").attempt().clean();
    a.remove(TASK).attempt().warned(&["dangling-reference"]);
}

#[test]
fn a_status_that_only_the_settings_have_is_pointed_out() {
    let settings = "boards: [{format: backlog-md, transitions: {Todo: [In Progress]}}]";
    let forge = seeded(&[&FIXTURE, &[(SETTINGS, settings)]]);
    let a = forge.checkout("agent-a");
    a.guard(&["check"]).warned(&["config-invalid"]).says("write `To Do`");
    a.replace(TASK, "To Do", "In Progress").attempt().refused(&["illegal-transition"]).says("write `To Do`");
    a.replace(SETTINGS, "Todo", "to do").guard(&["check"]).clean();
}

#[test]
fn its_configuration_may_be_at_the_top_and_may_move_there() {
    const AT_TOP: &str = "backlog.config.yml";
    let forge = seeded(&[&FIXTURE, &[(SETTINGS, "maintainers: [lead]")]]);
    let (lead, a) = (forge.checkout("lead"), forge.checkout("agent-a"));
    lead.rename(CONFIG, AT_TOP).append(AT_TOP, "backlog_directory: \"backlog\"\n").submit("Move").clean();
    a.sync().guard(&["check"]).clean().says("backlog-md at backlog/");
    a.write(SECOND, task("task-1", "Twin")).attempt().refused(&["duplicate-id"]);
    a.replace(AT_TOP, "\"Done\"", "Review, Done").attempt().refused(&["policy-change"]).says("backlog.config.yml");
    a.replace(AT_TOP, "directory: \"backlog", "directory: \"other").attempt().refused(&["policy-change"]);
    a.replace(TASK, "To Do", "Review").attempt().refused(&["invalid-field"]);
    lead.replace(AT_TOP, "\"Done\"", "Review, Done").submit("Add a status").clean();
    a.sync().replace(TASK, "To Do", "Review").attempt().clean();
}

#[test]
fn what_the_tool_reads_or_ignores_passes() {
    let forge = seeded(&[&FIXTURE]);
    let a = forge.checkout("agent-a");
    a.write("backlog/tasks/order.md", "First the export.")
        .write("backlog/tasks/sprint-1.md", "# Plan")
        .attempt()
        .clean();
    a.write(SECOND, task("task-2", "Import").replace("To Do", "Draft")).attempt().clean();
    a.write(SECOND, "---\nid: task-2\ntitle: Import\nstatus: Done\n---## Description\n\n---\n").attempt().clean();
    a.write("backlog/tasks/shop-2 - Import.md", "No frontmatter").attempt().refused(&["unreadable"]);
}

#[test]
fn a_dependency_cycle_is_refused() {
    let forge = seeded(&[&FIXTURE, &[(SECOND, &task("TASK-2", "Import").replace("[]", "[TASK-01]"))]]);
    forge.checkout("agent-a").replace(TASK, "[]", "[task-2]").attempt().refused(&["dependency-cycle"]);
}

#[test]
fn after_a_rebase_either_of_two_clashing_tasks_may_be_renumbered() {
    const OURS: &str = "backlog/tasks/task-2 - Sort.md";
    for (path, title) in [(OURS, "Sort"), (SECOND, "Import")] {
        let forge = seeded(&[&FIXTURE]);
        let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
        a.write(SECOND, task("task-2", "Import")).submit("Add").clean();
        b.write(OURS, task("task-2", "Sort"))
            .commit("Add too")
            .run("git pull -q --rebase")
            .push()
            .refused(&["duplicate-id"]);
        b.remove(path).write(&path.replace('2', "3"), task("task-3", title)).commit("Renumber").push().clean();
    }
}
