//! Merges and the fence.

use super::{FIXTURE, IN_FLIGHT, OPEN, STUB, Script, forge, forge_at_work};
use crate::formats::paste;
use crate::support::Checkout;

#[test]
fn a_merge_brings_in_an_edit_made_while_the_task_was_open() {
    let forge = forge();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    Script(&a).claim().0.submit("Claim").clean();
    Script(&lead).edit("a day", "an hour").0.commit("Export more often").merge("origin/main", |_| {});
    assert!(lead.read(IN_FLIGHT).contains("an hour"));
    lead.guard(&["check-range", "origin/main..HEAD"]).clean();
    lead.run("git reset -q --hard HEAD~").merge("origin/main", |lead| _ = Script(lead).edit("thirty", "ten"));
    lead.land().refused(&["spec-frozen"]);
}

#[test]
fn a_note_and_an_advance_merge() {
    let forge = forge_at_work();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    let noted = Script(&lead).log("progress | mind the time zone").0.read(IN_FLIGHT);
    lead.submit("Note").clean();
    Script(&a).advance("reviewing").0.commit("Review");
    let (path, ours) = (Script(&a).path(), a.read(&Script(&a).path()));
    a.merge("origin/main", |a| _ = a.write(&path, &ours)).land().refused(&["log-rewritten"]);
    a.write(&path, format!("{noted}{}\n", ours.lines().last().unwrap())).run("git commit -qa --amend --no-edit");
    a.land().clean();
}

#[test]
fn a_merge_moves_a_task_only_with_its_entry() {
    let forge = forge_at_work();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    lead.work("Elsewhere").land().clean();
    a.work("Beside").run("git branch own");
    for stage in ["failed", "done", "todo"] {
        a.run("git reset -q --hard own").merge("origin/main", |a| _ = Script(a).put(stage));
        a.land().refused(&["illegal-transition"]);
    }
    a.run("git reset -q --hard own").merge("origin/main", |a| _ = Script(a).advance("reviewing")).land().clean();
}

#[test]
fn a_branch_goes_on_after_its_first_steps_were_squashed() {
    let forge = forge();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    let squashed = Script(&a).claim().0.commit("Claim").read(IN_FLIGHT);
    lead.remove(OPEN).write(IN_FLIGHT, squashed).submit("Squash").clean();
    let (path, ours) = ("backlog/reviewing/export-plan.md", Script(&a).advance("reviewing").0.commit("Review"));
    let ours = ours.read(path);
    a.merge("origin/main", |a| _ = a.run("rm -rf backlog/doing").write(path, &ours));
    a.guard(&["check-range", "origin/main..HEAD"]).clean();
    Script(&a).put("done").0.run("git add -A; git commit -q --amend --no-edit").land().refused(&["illegal-transition"]);
}

#[test]
fn the_first_claim_to_land_wins() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Script(&a).claim().0.submit("Claim").clean();
    Script(&b).claim().advance("reviewing").0.commit("Claim too");
    let ours = b.read(&Script(&b).path());
    b.merge("origin/main", |b| _ = b.run("rm -r backlog/doing").write("backlog/reviewing/export-plan.md", ours));
    let refusal = b.land().refused(&["claim-race"]);
    paste(&b, &refusal);
    b.land().warned(&["merge-dropped"]);
    assert_eq!(b.read(&Script(&b).path()), a.read(IN_FLIGHT));
}

#[test]
fn a_branch_that_lost_the_race_is_told_how_to_go_on() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Script(&a).claim().0.submit("Claim").clean();
    Script(&b).claim().advance("reviewing").0.commit("Claim too");
    let refusal = b.land_on("topic").refused(&["claim-race"]);
    paste(&b, &refusal);
    b.land().warned(&["merge-dropped"]);
}

#[test]
fn two_claims_on_a_short_file_merge_into_a_duplicate() {
    let forge = forge();
    forge.checkout("lead").write(OPEN, "# X\n").submit("Shorten").clean();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    Script(&a).claim().0.submit("Claim").clean();
    Script(&b).claim().fail().0.commit("Claim too").run("git pull -q --no-rebase --no-edit");
    b.land().says("error[duplicate-id]: export-plan is in more than one file");
    b.remove("backlog/failed").run("git commit -q --amend --no-edit").land().warned(&["merge-dropped"]);
}

#[test]
fn a_slug_added_twice_is_renamed_in_the_merge() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let (path, ours) = ("backlog/todo/do.md", "# Something else\n");
    a.write(path, STUB).submit("Add").clean();
    b.write(path, ours).commit("Add too").merge("origin/main", |b| _ = b.write(path, ours));
    b.land().refused(&["duplicate-id"]);
    b.write(path, STUB).write("backlog/todo/else.md", ours).run("git add -A; git commit -q --amend --no-edit");
    b.land().clean();
}

#[test]
fn two_sides_do_not_close_a_cycle() {
    let forge = forge();
    let import = "backlog/todo/import-plan.md";
    forge.checkout("lead").write(import, STUB).submit("Add").clean();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    a.write(import, FIXTURE[1].1.replace("schema-plan", "export-plan")).submit("Depend").clean();
    Script(&b).edit("schema-plan", "import-plan").0.commit("Depend too").merge("origin/main", |_| {});
    b.land().refused(&["dependency-cycle"]);
}

#[test]
fn work_is_stamped_and_goes_stale_with_a_rescue() {
    let forge = forge_at_work();
    let a = forge.checkout("agent-a").with_hooks();
    a.write("src/export.txt", "one").run("git add -A; git commit -qm Export; git push -q");
    a.git(&["log", "-1"]).says("Kanban-Claim: export-plan generation=1 claim=agent-a");
    forge.wait_minutes(241);
    let b = forge.checkout("agent-b");
    Script(&b).rescue_at(0).0.submit("Rescue").clean();
    a.run("git pull -q").write("src/export.txt", "two").sh("git commit -qam More").refused(&["stale-generation"]);
    Script(&b).put("reviewing").log("advanced to=reviewing claimer=agent-b branch=main");
    b.work("Export\n\nKanban-Claim: export-plan generation=2 claim=agent-b").land().clean();
}

#[test]
fn a_worker_whose_task_was_rescued_cannot_finish_it() {
    let forge = forge_at_work();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    forge.wait_minutes(241);
    Script(&b).rescue_at(0).0.submit("Rescue").clean();
    let ours = Script(&a).fail().0.commit("Fail").read("backlog/failed/export-plan.md");
    a.merge("origin/main", |a| _ = a.run("rm -rf backlog/doing").write("backlog/failed/export-plan.md", ours));
    a.land().refused(&["stale-generation"]);
}

#[test]
fn a_shared_task_returns_after_its_claim_was_squashed() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(FIXTURE[0].0, "`maildir-git`", "`maildir-shared`").submit("Share").ok();
    let a = forge.checkout("agent-a");
    let claimed = Script(&a).claim().0.read(IN_FLIGHT);
    a.run("rm -r backlog/doing").commit("Claim");
    lead.remove(OPEN).submit("Squash").clean();
    Script(a.write(IN_FLIGHT, claimed)).fail().0.commit("Fail").merge("origin/main", |_| {}).land().clean();
}

#[test]
fn a_fork_from_before_the_tasks_came_to_git_is_judged() {
    let forge = forge();
    let lead = forge.checkout("lead");
    lead.replace(FIXTURE[0].0, "`maildir-git`", "`jira`").submit("Move out").ok();
    let a = forge.checkout("agent-a");
    lead.replace(FIXTURE[0].0, "`jira`", "`maildir-git`").submit("Move in").ok();
    a.write("backlog/done/new.md", STUB)
        .commit("Add")
        .merge("origin/main", |_| {})
        .land()
        .refused(&["illegal-transition"]);
}

#[test]
fn a_merge_keeps_a_move_and_its_entry_together() {
    let forge = forge_at_work();
    let (a, lead) = (forge.checkout("agent-a"), forge.checkout("lead"));
    let noted = Script(&lead).log("progress | any news?").0.read(IN_FLIGHT);
    lead.submit("Note").clean();
    let failed = Script(&a).fail().0.commit("Fail").run("git branch failed").read(&Script(&a).path());
    let both = format!("{noted}{}\n", failed.lines().last().unwrap());
    let resolve = |stage: &str, text: &str| {
        let put = |a: &Checkout<'_>| {
            _ = a.run("rm -rf backlog/doing backlog/failed").write(&IN_FLIGHT.replace("doing", stage), text)
        };
        a.run("git reset -q --hard failed").merge("origin/main", put).guard(&["check-range"])
    };
    resolve("failed", &noted).refused(&["illegal-transition"]).says("half of one side's step");
    resolve("doing", &both).refused(&["illegal-transition"]);
    resolve("doing", &noted).warned(&["merge-dropped"]);
    resolve("failed", &both).clean();
}
