//! Changes to one task.

use super::{FINISHED, FIXTURE, IN_FLIGHT, OPEN, STUB, Script, forge, forge_at_work};
use crate::formats::{paste, savings, seeded};

#[test]
fn every_verb_passes_alone_and_squashed() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    script.fail().retry().claim().log("progress | one | two").advance("reviewing").advance("done").0.attempt().clean();
    script.put("done").log("cancelled | not needed").0.attempt().clean();
    script.claim().0.submit("Claim").clean();
    script.log("progress pr=7 | a note\nthat runs on\n\n---").log("progress").0.submit("Note").clean();
    script.fail().0.submit("Fail").clean();
    script.retry().edit("thirty", "ten").0.submit("Retry").clean();
    script.claim().put("done").log("cancelled |\nthe reason is on this line").0.submit("Cancel").clean();
    script.log("progress | a late note").0.submit("Note").clean();
}

#[test]
fn the_replay_ends_where_the_file_is() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    let illegal = |words: &str| a.attempt().refused(&["illegal-transition"]).says(words);
    script.advance("todo");
    illegal("cannot advance from doing to todo, only to reviewing");
    script.advance("done");
    illegal("cannot advance from doing to done");
    script.advance("failed");
    illegal("cannot advance from doing to failed");
    script.advance("reviewed");
    illegal("write `reviewing`");
    script.put("reviewing");
    illegal("without a log entry");
    script.put("todo");
    illegal("only move forward");
    script.put("parked");
    illegal("`parked`, which is not a stage");
    script.log("advanced to=reviewing");
    illegal("is in doing, but its log leaves it in reviewing");
    script.retry();
    illegal("cannot be retried while it is in doing");
    script.fail().put("done").log("cancelled | late");
    illegal("cannot be cancelled while it is in failed");
    script.fail().retry().rescue_at(0);
    illegal("cannot be rescued while it is in todo");
}

#[test]
fn an_open_task_is_free() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let (inbox, todo) = ("backlog/inbox/import orders.md", "backlog/todo/import orders.md");
    a.write("backlog/doing/import.md", STUB).attempt().refused(&["illegal-transition"]).says("is new");
    a.write(todo, STUB).attempt().clean();
    a.write(inbox, STUB).submit("Add").clean();
    a.rename(inbox, todo).write(todo, "---\narc: ~\npriority:\n---\nRead CSV files.").submit("Describe").clean();
    a.rename(todo, inbox).attempt().refused(&["illegal-transition"]);
    a.rename(todo, "backlog/todo/import-plan.md").remove(OPEN).attempt().clean();
}

#[test]
fn a_retried_task_may_be_renamed_with_an_older_scripts_log() {
    let log = "- 2026-01-01T09:00:00Z started claimer=x\n---\n- 2026-01-02T09:00:00Z retried | again\n";
    let forge = seeded(&[&FIXTURE, &[(OPEN, &format!("{STUB}{log}"))]]);
    let a = forge.checkout("agent-a");
    a.guard(&["check"]).clean();
    a.rename(OPEN, "backlog/todo/import-plan.md").attempt().clean();
}

#[test]
fn a_task_that_was_not_open_stays() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    a.remove(IN_FLIGHT).attempt().refused(&["item-deleted"]);
    a.remove(FINISHED).attempt().refused(&["item-deleted"]);
    a.rename(FINISHED, "backlog/done/tables-plan.md").attempt().refused(&["item-deleted"]).says("renamed");
    a.rename(FINISHED, "backlog/done/2026/schema-plan.md").attempt().refused(&["item-deleted"]);
    a.run(&format!("ln -sf ../AGENTS.md {FINISHED}")).attempt().refused(&["item-deleted"]);
}

#[test]
fn new_entries_are_well_formed() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    let invalid = |words: &str| a.attempt().refused(&["invalid-entry"]).says(words);
    for (stage, entry, words) in [
        ("doing", "advanced to=doing branch=main", "no `claimer=`"),
        ("doing", "advanced to=doing claimer=agent-a | branch=main", "no `branch=`"),
        ("doing", "advanced claimer=agent-a branch=main", "no `to=`"),
        ("doing", "rescued claimer= branch=main", "no `claimer=`"),
        ("todo", "progres | a note", "write `progress`"),
        ("failed", "failed |  ", "no reason"),
    ] {
        script.put(stage).log(entry);
        invalid(words);
    }
    script.fail().put("todo").log("retried");
    invalid("no reason");
    a.append(OPEN, "- 2026-13-01T09:00:00Z progress | a note\n");
    invalid("has the timestamp");
    script.put("done").log("cancelled");
    a.submit("Cancel export-plan").refused(&["invalid-entry"]).snapshot("invalid-entry");
}

#[test]
fn the_log_starts_at_the_first_entry_wherever_the_dividers_are() {
    let spec = "# Export\n\nOne.\n\n---\n\n- 2026-05-30 a bare date\n  - 2026-05-30T09:00:00Z indented\n\n\
                ```\n- 2026-05-30T09:00:00Z fenced\n```\nNo divider follows.\n";
    let forge = seeded(&[&FIXTURE, &[(OPEN, spec)]]);
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    script.edit("fenced", "quoted").edit("indented", "nested").edit("bare", "plain").claim().0.submit("Claim").clean();
    script.edit("follows.\n", "follows.\n\n---\n\n").0.append(IN_FLIGHT, "\n---\n");
    script.log("progress | on").0.attempt().clean();
    script.edit("plain", "bare").0.attempt().refused(&["spec-frozen"]);
}

#[test]
fn the_log_only_grows() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let (claim, review) = (FIXTURE[2].1.lines().nth(6).unwrap(), FIXTURE[2].1.lines().nth(7).unwrap());
    let swapped = (format!("{claim}\n{review}"), format!("{review}\n{claim}"));
    let hidden = format!("```\n{review}\n```");
    for (old, new) in [("agent-b", "agent-a"), (review, ""), (&swapped.0, &swapped.1), (review, &hidden)] {
        a.replace(FINISHED, old, new).attempt().refused(&["log-rewritten"]);
    }
    a.write(FINISHED, FIXTURE[2].1.replace("\n- ", "  \n\n* ").replace("---", "***")).attempt().clean();
}

#[test]
fn the_spec_is_frozen_from_the_claim_on() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    let script = Script(&a);
    script.edit("4h", "9w").0.attempt().refused(&["spec-frozen"]).says("+ timeout: 9w");
    script.edit("thirty", "ten").fail().0.attempt().refused(&["spec-frozen"]);
    a.replace(FINISHED, "Lines", "Rows").attempt().refused(&["spec-frozen"]);
    script.edit("priority: 2", "priority: '2'").0.attempt().clean();
    script.edit("thirty", "ten").fail().retry().claim().0.attempt().clean();
    script.edit("thirty", "ten").0.submit("Keep fewer").refused(&["spec-frozen"]).snapshot("spec-frozen");
}

#[test]
fn fields_have_their_types_and_a_frozen_one_can_be_mended() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    for field in ["priority: high", "priority: 1.5", "timeout: 4", "timeout: 1.5h", "timeout: 2y", "dependencies: a"] {
        a.write(OPEN, format!("---\n{field}\n---\n{STUB}")).attempt().refused(&["invalid-field"]);
    }
    let valid = "priority: -1\ntimeout: 99999999999999999999w\ndependencies: [schema-plan]";
    Script(a.write(OPEN, format!("---\n{valid}\n---\n{STUB}"))).claim().0.attempt().clean();
    forge.unguarded(|| Script(&a).edit("4h", "soon").claim().0.commit("Claim").push().ok());
    Script(&a).advance("reviewing").0.attempt().warned(&["invalid-field"]);
    Script(&a).edit("soon", "30m").0.attempt().clean();
}

#[test]
fn a_rescue_waits_for_the_timeout_of_the_last_advance() {
    let forge = forge_at_work();
    forge.wait_minutes(180);
    Script(&forge.checkout("agent-a")).advance("reviewing").0.submit("Review").clean();
    forge.wait_minutes(238);
    let b = forge.checkout("agent-b");
    let script = Script(&b);
    script.log("progress | a note restarts nothing").0.submit("Note").clean();
    b.guard(&["check"]).clean();
    script.rescue_at(0).0.attempt().refused(&["claim-held"]).says("held by agent-a for another 2 minutes");
    script.rescue_at(4).0.attempt().refused(&["claim-held"]);
    script.rescue_at(0).edit("4h", "1s").fail().retry().0.attempt().refused(&["claim-held"]);
    forge.wait_minutes(3);
    b.guard(&["check"]).warned(&["lease-expired"]);
    script.rescue_at(-10).0.attempt().refused(&["claim-held"]).says("when it was taken");
    script.rescue_at(6).0.attempt().refused(&["future-timestamp"]);
    script.rescue_at(0).rescue_at(1).0.attempt().refused(&["claim-held"]);
    script.rescue_at(0).0.attempt().clean();
}

#[test]
fn a_claim_is_not_dated_ahead() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let claim = "advanced to=doing claimer=agent-a branch=main";
    Script(&a).put("doing").log_at(6, claim).0.attempt().refused(&["future-timestamp"]);
    Script(&a).put("doing").log_at(5, claim).0.attempt().clean();
}

#[test]
fn the_verdict_does_not_depend_on_how_a_task_is_saved() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a");
    let noted = Script(&a).log("progress | halfway").0.read(IN_FLIGHT);
    for text in savings(&noted) {
        a.write(IN_FLIGHT, &text).attempt().clean();
        a.write(IN_FLIGHT, text.replace("thirty", "ten")).attempt().refused(&["spec-frozen"]);
    }
}

#[test]
fn printed_remedies_work_for_a_moved_file() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let refusal = Script(&a).put("done").0.work("Finish").land().refused(&["illegal-transition"]);
    paste(&a, &refusal);
    a.land().clean();
    assert_eq!(Script(&a).path(), OPEN);
    let refusal = Script(&a).put("failed").log("failed").0.submit("Fail").refused(&["invalid-entry"]);
    paste(Script(&a).edit("Z failed", "Z failed | no room").0, &refusal);
    a.land().clean();
    let refusal = Script(&a).put("todo").0.run("git add -A").guard(&["pre-commit"]).refused(&["illegal-transition"]);
    paste(&a, &refusal);
    assert_eq!(a.git(&["status", "--porcelain"]).text(), "");
}

#[test]
fn only_a_note_may_stand_above_an_old_entry() {
    let forge = forge_at_work();
    forge.wait_minutes(241);
    let b = forge.checkout("agent-b");
    let insert = |entry: &str| Script(&b).edit("\n- 2026", &format!("\n- {} {entry}\n- 2026", forge.time(0)));
    insert("rescued claimer=agent-b branch=main").0.attempt().refused(&["log-rewritten"]).says("to the end");
    insert("failed | no").put("failed").0.attempt().refused(&["log-rewritten"]);
    insert("progress | a rebased note").0.attempt().clean();
}

#[test]
fn where_there_are_maintainers_only_a_known_claimer_gives_its_task_up() {
    let listed = "{'host:one': [agent-a@example.com]}";
    for (actors, claimer, is_known) in [("{}", "agent-a", true), (listed, "host:one", true), ("{}", "host:one", false)]
    {
        let settings = format!("maintainers: [lead]\nactors: {actors}\n");
        let forge = super::seeded(&[&super::FIXTURE, &[(crate::formats::SETTINGS, &settings)]]);
        let a = forge.checkout("agent-a");
        Script(&a).claim().edit("claimer=agent-a", &format!("claimer={claimer}")).0.commit("Claim").push().clean();
        forge.checkout("lead").work("Code").push().clean();
        let b = forge.checkout("agent-b");
        let verdict = Script(&b).fail().0.attempt();
        if is_known {
            verdict.refused(&["not-holder"])
        } else {
            verdict.clean()
        };
        for entitled in ["agent-a", "lead"] {
            Script(&b.by(entitled)).fail().0.attempt().clean();
        }
    }
}

#[test]
fn a_shared_identity_gives_up_its_agents_task_but_another_agent_does_not() {
    let forge = super::seeded(&[&super::FIXTURE, &[(crate::formats::SETTINGS, "maintainers: [lead]")]]);
    forge.checkout("shared-bot").run("kanban-guard claim --as agent-a");
    let bot = forge.checkout("shared-bot");
    Script(&bot).fail().0.attempt().clean();
    Script(&bot).fail().0.commit("Fail\n\nKanban-As: agent-b").land().refused(&["not-holder"]);
}
