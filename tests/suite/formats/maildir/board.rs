//! `AGENTS.md`, the backends, and rules that span tasks.

use super::{AGENTS, FINISHED, FIXTURE, IN_FLIGHT, OPEN, STUB, Script, forge, forge_at_work};
use crate::formats::{SETTINGS, seeded};

const IMPORT: &str = "backlog/todo/import-plan.md";

fn depending_on(slug: &str) -> String {
    format!("---\ndependencies:\n  {slug}:\n---\n{STUB}")
}

#[test]
fn a_claim_waits_for_its_dependencies() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    script.edit("schema-plan", "import-plan").0.write(IMPORT, STUB).submit("Depend").clean();
    script.claim().0.attempt().refused(&["dependency-open"]).says("import-plan (todo)");
    let end = |stage: &str, verb: &str| {
        a.remove(IMPORT).write(&IMPORT.replace("todo", stage), format!("{STUB}- {} {verb} | no\n", forge.time(0)));
    };
    end("failed", "failed");
    script.claim().0.attempt().refused(&["dependency-open"]);
    end("done", "cancelled");
    script.claim().0.attempt().clean();
}

#[test]
fn dependencies_name_tasks_and_form_no_cycle() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    a.write(IMPORT, depending_on("export")).attempt().refused(&["dangling-reference"]);
    a.write(IMPORT, depending_on("import-plan")).attempt().refused(&["dependency-cycle"]);
    a.write(IMPORT, depending_on("export-plan")).submit("Depend").clean();
    Script(&a).edit("schema-plan", "import-plan").0.attempt().refused(&["dependency-cycle"]);
    let rename = || a.rename(OPEN, "backlog/todo/dump-plan.md");
    rename().attempt().warned(&["dangling-reference"]).says("a dependency of import-plan");
    rename().write(IMPORT, depending_on("dump-plan")).attempt().clean();
    a.remove(OPEN).submit("Delete").warned(&["dangling-reference"]);
    a.replace(IMPORT, "To be", "Not yet").attempt().clean();
    a.guard(&["check"]).refused(&["dangling-reference"]);
}

#[test]
fn a_slug_is_in_one_stage() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    a.write("backlog/todo/schema-plan.md", STUB).submit("Add").refused(&["duplicate-id"]);
    a.guard(&["check"]).refused(&["duplicate-id"]).says("1 error");
    forge.unguarded(|| a.push().ok());
    a.remove("backlog/todo/schema-plan.md").submit("Mend").clean();
}

#[test]
fn slugs_are_found_among_many_other_files() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    (0..70).for_each(|number| _ = a.write(&format!("backlog/note-{number}.md"), "a note"));
    Script(&a).claim().0.submit("Claim").clean();
    a.write(OPEN, STUB).attempt().refused(&["duplicate-id"]);
}

#[test]
fn other_files_are_no_tasks() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    for other in ["ROADMAP.md", "notes.md", "doing/STATE.md", "doing/.gitkeep", "done/old/a.md", "done/chart.svg"] {
        a.write(&format!("backlog/{other}"), "---\nnever closed");
    }
    a.run("ln -s ../AGENTS.md backlog/doing/link.md").submit("Add").clean();
    a.guard(&["check"]).clean().says("2 items");
}

#[test]
fn only_three_sections_of_agents_md_are_configuration() {
    let forge = seeded(&[&FIXTURE, &[(SETTINGS, "maintainers: [lead]")]]);
    let a = forge.checkout("agent-a");
    a.replace(
        AGENTS,
        "`inbox → todo → doing → reviewing → done`",
        "```text\ninbox->todo -> doing, reviewing done\n```",
    );
    a.replace(AGENTS, "## Backend", "### BACKEND").append(AGENTS, "\n## Tips\n\ntimeout: 1s\n").attempt().clean();
    for (old, new) in
        [("reviewing → ", ""), ("maildir-git", "jira"), ("## Backend", "## Defaults\ntimeout: 1h\n## Backend")]
    {
        a.replace(AGENTS, old, new).attempt().refused(&["policy-change"]);
    }
    a.remove(AGENTS).attempt().refused(&["policy-change"]);
    for (old, new, cause) in [
        ("maildir-git", "maildir-gti", "write `maildir-git`"),
        ("todo → doing", "doing", "does not lead from `todo` to `done`"),
        ("reviewing", "doing", "has `doing` twice"),
        ("reviewing", "failed", "leads through `failed`"),
        ("## Backend", "## Defaults\ntimeout: 3y\n## Backend", "its `timeout` is `3y`"),
    ] {
        a.by("lead").replace(AGENTS, old, new).attempt().refused(&["config-invalid"]).says(cause);
    }
}

#[test]
fn a_commit_may_use_a_stage_it_adds_but_not_skip_one_it_removes() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(AGENTS, "reviewing → ", "");
    Script(&lead).claim().advance("done").0.attempt().refused(&["illegal-transition"]);
    lead.replace(AGENTS, "doing → ", "doing → testing → ");
    Script(&lead).claim().advance("testing").0.submit("Add a stage").warned(&["policy-change"]);
    lead.write(AGENTS, FIXTURE[0].1).submit("Remove it").warned(&["policy-change"]);
    lead.guard(&["check"]).refused(&["illegal-transition"]).says("not a stage of the pipeline");
    Script(&lead).put("done").0.attempt().refused(&["illegal-transition"]);
    Script(&lead).put("doing").0.attempt().clean();
    Script(&lead).advance("reviewing").0.attempt().clean();
}

#[test]
fn a_rescue_is_legal_after_the_shorter_of_the_default_and_a_week() {
    for (default, hours) in [("2d", 48), ("3w", 168)] {
        let agents = format!("## Defaults\n\n- `priority: 9`\n- `timeout: {default}`, unless stated\n");
        let forge = seeded(&[&[(AGENTS, &agents), (OPEN, STUB)]]);
        let a = forge.checkout("agent-a");
        Script(&a).claim().0.submit("Claim").clean();
        forge.wait_minutes(hours * 60 - 1);
        Script(&a).rescue_at(0).0.attempt().refused(&["claim-held"]);
        forge.wait_minutes(1);
        Script(&a).rescue_at(0).0.attempt().clean();
    }
}

#[test]
fn with_the_shared_backend_a_task_leaves_git_while_in_flight() {
    let forge = seeded(&[&FIXTURE, &[(AGENTS, "## Backend\n\nWe use `maildir-shared`, not `maildir-git`.\n")]]);
    let a = forge.checkout("agent-a");
    let claimed = Script(&a).claim().0.read(IN_FLIGHT);
    a.run("rm -r backlog/doing").submit("Claim").clean();
    a.write(IMPORT, depending_on("export-plan")).submit("Depend").warned(&["dangling-reference"]);
    a.work("Export\n\nKanban-Claim: export-plan generation=1").land().clean();
    let back = || Script(a.write(IN_FLIGHT, &claimed));
    back().put("done").0.attempt().refused(&["illegal-transition"]);
    back().rescue_at(0).advance("done").0.attempt().refused(&["claim-held"]);
    forge.wait_minutes(241);
    back().rescue_at(0).fail().0.submit("Fail").clean();
    let retried = Script(&a).retry().edit("4h", "1w").0.read(OPEN);
    a.commit("Retry").remove(OPEN).submit("Claim").clean();
    Script(a.write(OPEN, retried)).claim().advance("done").0.submit("Finish").clean();
    a.remove(FINISHED).attempt().refused(&["item-deleted"]);
}

#[test]
fn the_switch_to_the_shared_backend_takes_tasks_in_flight_out_of_git() {
    let forge = forge_at_work();
    let lead = forge.checkout("lead");
    let switch = || lead.replace(AGENTS, "maildir-git", "maildir-shared");
    switch().remove(FINISHED).attempt().refused(&["item-deleted"]);
    switch().remove(IN_FLIGHT).attempt().warned(&["policy-change"]);
}

#[test]
fn a_shared_task_comes_back_with_an_older_scripts_attempt() {
    let log = ["started claimer=x", "failed | no", "retried | again"]
        .map(|entry| format!("- 2026-01-01T09:00:00Z {entry}\n"));
    let retried = format!("{STUB}{}", log.concat());
    let forge = seeded(&[&FIXTURE, &[(AGENTS, "## Backend\n\n`maildir-shared`\n"), (OPEN, &retried)]]);
    let a = forge.checkout("agent-a");
    a.remove(OPEN).submit("Claim").clean();
    let back = || Script(a.write(OPEN, &retried));
    back().advance("done").0.attempt().refused(&["illegal-transition"]);
    back().log("started claimer=y").claim().advance("done").0.attempt().refused(&["invalid-entry"]);
    back().claim().advance("done").0.attempt().clean();
}

#[test]
fn with_a_remote_backend_nothing_is_judged() {
    for backend in ["github-issues", "jira", "gitea"] {
        let forge = seeded(&[&FIXTURE, &[(AGENTS, &format!("## Backend\n\n`{backend}`\n"))]]);
        let a = forge.checkout("agent-a");
        Script(a.remove(FINISHED)).put("done").0.submit("Tidy").clean();
        a.guard(&["check"]).clean().says("not judged: its tasks are in");
    }
}

#[test]
fn a_board_without_a_backend_section_outlives_its_open_tasks() {
    let forge = seeded(&[&[(AGENTS, "Take work from todo/.\n"), (OPEN, STUB), (SETTINGS, "maintainers: [lead]")]]);
    let a = forge.checkout("agent-a");
    a.remove(OPEN).attempt().clean();
    Script(&a).claim().advance("done").0.submit("Finish").clean();
    Script(&a).edit("To be", "Never").0.attempt().refused(&["spec-frozen"]);
}

#[test]
fn a_broken_task_hides_no_other_and_can_be_mended() {
    let forge = seeded(&[&FIXTURE, &[(FINISHED, "# Split\n\n<<<<<<< HEAD\n"), (IMPORT, "---\npriority: high\n---\n")]]);
    let a = forge.checkout("agent-a");
    a.guard(&["check"]).refused(&["invalid-field", "unreadable"]).says("done/schema-plan.md:3");
    a.remove(FINISHED).attempt().refused(&["item-deleted"]);
    Script(&a).claim().0.attempt().clean();
    a.write(FINISHED, FIXTURE[2].1).attempt().clean();
}
