//! The workflow, the counter and the files beside the tasks.

use super::{COUNTER, FIXTURE, TASK, Tool, WORKFLOW, forge, forge_at_work, path};
use crate::formats::{SETTINGS, paste, seeded};
use crate::support::Forge;

#[test]
fn a_contradictory_workflow_is_refused_with_its_cause() {
    let forge = forge();
    let lead = forge.checkout("lead");
    for (text, cause) in [
        ("statuses: [new, new, done]", "lists `new` twice"),
        ("statuses: [new, {id: done}]", "no status is terminal"),
        ("statuses: [new, {id: done, active: true, terminal: true}]", "both active and terminal"),
        ("statuses: [new, {label: Done}]", "has no `id`"),
        ("statuses: []", "`statuses` is a list"),
        ("name: shop", "has no `statuses`"),
        ("statuses: [new, done]\ninitial: done", "is terminal"),
        ("statuses: [new, done]\ninitial: nwe", "write `new`"),
        ("statuses: [new, done]\ntransitions: {new: [gone]}", "names `gone`"),
        ("statuses: [new, done]\ntransitions: {new: [new, done]}", "moves to itself"),
        ("statuses: [new, done]\ntransitions: {done: [new]}", "nothing leads out of `new`"),
        ("statuses: [new", "workflow.yaml:"),
    ] {
        lead.write(WORKFLOW, text).attempt().refused(&["config-invalid"]).says(cause);
    }
    lead.write(".pi/kanban/workflow.yml", FIXTURE[0].1)
        .attempt()
        .refused(&["config-invalid"])
        .says("several workflows");
    lead.remove(WORKFLOW).attempt().refused(&["config-invalid"]).says("no workflow");
    lead.replace(WORKFLOW, "On hold", "Waiting").append(WORKFLOW, "# reviewed\n").attempt().clean();
}

#[test]
fn a_broken_workflow_hides_no_task_and_can_be_mended() {
    let forge = seeded(&[&FIXTURE, &[(WORKFLOW, "statuses: [new")]]);
    let a = forge.checkout("agent-a");
    Tool(&a).set("rev", "x").0.guard(&["check"]).refused(&["config-invalid", "invalid-field"]);
    Tool(&a).set("rev", "1").start().0.attempt().refused(&["config-invalid"]);
    Tool(&a).start().0.write(WORKFLOW, FIXTURE[0].1).attempt().warned(&["policy-change"]);
}

#[test]
fn without_transitions_neighbours_are_joined_both_ways() {
    let workflow = (".pi/kanban/workflow.json", "{\n\t\"statuses\": [\"new\", \"build\", \"check\", \"done\"]\n}");
    let forge = seeded(&[&FIXTURE[1..], &[workflow]]);
    let a = forge.checkout("agent-a");
    Tool(&a).move_to("check").0.attempt().refused(&["illegal-transition"]);
    Tool(&a)
        .move_to("build")
        .move_to("check")
        .move_to("done")
        .take("assign")
        .0
        .attempt()
        .refused(&["terminal-assigned"]);
    Tool(&a).move_to("build").move_to("check").move_to("done").move_to("check").0.attempt().clean();
}

#[test]
fn a_commit_that_changes_the_workflow_may_follow_either_version() {
    let forge = seeded(&[&FIXTURE, &[(SETTINGS, "maintainers: [lead]")]]);
    let lead = forge.checkout("lead");
    let rework = || {
        lead.replace(WORKFLOW, "working, blocked, dropped", "working").replace(
            WORKFLOW,
            "blocked: [new]",
            "blocked: [done]",
        );
        Tool(&lead).move_to("blocked").move_to("done");
    };
    rework();
    lead.by("agent-a").attempt().refused(&["policy-change"]);
    rework();
    lead.attempt().clean();
}

#[test]
fn the_counter_stays_above_every_id() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    a.write(COUNTER, "{\"next\": 1}").attempt().refused(&["counter-low"]).says("falls from 2 to 1");
    a.remove(COUNTER).attempt().refused(&["counter-low"]).says("is removed");
    a.write(COUNTER, "{\"next\": \"soon\"}").attempt().refused(&["unreadable"]);
    Tool(&a).create(12_345, "Skip some ids").0.attempt().clean();
    Tool(&a).create(2, "Sort").0.write(COUNTER, FIXTURE[1].1);
    let refusal = a.submit("Add T-0002").refused(&["counter-low"]).snapshot("counter-low");
    paste(a.write(COUNTER, "{\"next\": 3}"), &refusal);
    a.land().clean();
}

#[test]
fn the_counter_may_be_absent_but_not_start_low() {
    let forge = seeded(&[&[FIXTURE[0], FIXTURE[2]]]);
    let a = forge.checkout("agent-a");
    Tool(&a).create(2, "Sort").0.run("rm .pi/kanban/counter.json").submit("Add").clean();
    a.write(COUNTER, FIXTURE[1].1).guard(&["check"]).refused(&["counter-low"]);
    a.attempt().refused(&["counter-low"]);
    a.write(COUNTER, "{\"next\": 3}").attempt().clean();
}

#[test]
fn an_id_is_issued_once() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    a.remove(TASK).submit("Delete").clean();
    let refusal = a.write(TASK, FIXTURE[2].1).submit("Add T-0001").refused(&["id-reused"]).snapshot("id-reused");
    a.rename(TASK, &path(2)).replace(&path(2), "T-0001", "T-0002").write(COUNTER, "{\"next\": 3}");
    paste(&a, &refusal);
    a.land().clean();
}

#[test]
fn a_task_may_be_renumbered_whatever_workflow_it_lived_under() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    a.replace(WORKFLOW, "working, blocked", "blocked").submit("Close a road").warned(&["policy-change"]);
    a.rename(TASK, &path(7)).replace(&path(7), "T-0001", "T-0007").write(COUNTER, "{\"next\": 8}").attempt().clean();
}

#[test]
fn a_misnamed_task_may_be_renamed_to_its_id() {
    let forge = seeded(&[&[FIXTURE[0], (COUNTER, "{\"next\": 9}"), (&path(5), FIXTURE[2].1)]]);
    forge.checkout("agent-a").rename(&path(5), TASK).submit("Mend").clean();
}

#[test]
fn locks_and_temporary_files_stay_out_of_git() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    for debris in [".lock.steal.4f/owner.json", "tasks/T-0001.md.7.tmp", "tasks/.repair.T-0001.md"] {
        a.write(&format!(".pi/kanban/{debris}"), "{}").attempt().refused(&["lock-committed"]);
    }
    for other in ["tasks/T-12.md", "tasks/notes.md", "tasks/old/T-0009.md", "unlock.md"] {
        a.write(&format!(".pi/kanban/{other}"), "no task");
    }
    a.write("src/.lock", "").attempt().clean();
    Tool(&a).start().0.write(".pi/kanban/.lock/owner.json", "{}");
    let refusal = a.submit("Start T-0001").refused(&["lock-committed"]).snapshot("lock-committed");
    paste(&a, &refusal);
    a.land().clean();
}

#[test]
fn an_import_is_judged_by_its_content() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.write(WORKFLOW, FIXTURE[0].1).write(TASK, FIXTURE[2].1.replace("status: new", "status: done"));
    lead.write(COUNTER, "{\"next\": 1}").commit("Import").land().refused(&["counter-low"]);
    lead.write(COUNTER, FIXTURE[1].1).run("git commit -qa --amend --no-edit").land().clean();
}
