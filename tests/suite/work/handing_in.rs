//! What a hand-in records, refuses and verifies.

use super::{HAND_IN, add, at_work, gated, has, in_review, landed, work};
use crate::support::{Checkout, Ran};

fn verified(agent: &Checkout<'_>, command: &str) -> Ran {
    agent.guard(&[&HAND_IN[..], &["--verify", command]].concat())
}

#[test]
fn unpushed_work_is_refused_wherever_it_is_and_the_help_pushes_it() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.guard(&HAND_IN).refused(&["work-unpushed"]).snapshot("work-unpushed");
    agent.run("git switch -q main");
    let help = agent.guard(&HAND_IN).refused(&["work-unpushed"]).text();
    agent.run(help.lines().last().unwrap());
    let commit = forge.tip("topic");
    agent.guard(&HAND_IN).clean().says(&format!("waits for lead. Its work is topic at {}.", &commit[..7]));
    assert!(landed(&forge).contains(&format!("branch=topic commit={commit}")) && !has(&forge, "main:report.txt"));
}

#[test]
fn work_on_the_default_branch_is_pushed_to_a_branch_of_its_own() {
    let forge = gated(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard install; kanban-guard claim 1");
    add(&agent, "report.txt");
    agent.run(agent.guard(&HAND_IN).refused(&["work-unpushed"]).text().lines().last().unwrap());
    agent.guard(&HAND_IN).clean().says("Its work is wb-001 at");
}

#[test]
fn a_shallow_single_branch_clone_is_no_exception_either_way() {
    let forge = gated(&[]);
    let agent = forge.checkout("agent-a");
    agent.run(&format!("git clone -q --depth 1 'file://{}' ../narrow", forge.server.display()));
    let narrow = Checkout { dir: forge.home().join("narrow"), ..agent.by("agent-a") };
    narrow.run("kanban-guard install; kanban-guard claim 1; git switch -qc topic");
    add(&narrow, "report.txt");
    narrow.guard(&HAND_IN).refused(&["work-unpushed"]);
    narrow.run("git push -q origin topic").guard(&HAND_IN).clean().says("topic at");
    agent.run(&format!("git clone -q --depth 1 'file://{}' ../reviewer", forge.server.display()));
    let reviewer = Checkout { dir: forge.home().join("reviewer"), ..agent.by("lead") };
    reviewer.guard(&["review"]).ok().says("+report.txt");
    reviewer.guard(&["accept", "1", "--merge"]).clean();
}

#[test]
fn a_branch_that_the_remote_has_lost_is_unpushed_but_a_merged_one_is_not() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.run("git push -q origin topic");
    let lead = forge.checkout("lead");
    forge.git(&["branch", "-qD", "topic"]).ok();
    agent.guard(&HAND_IN).refused(&["work-unpushed"]);
    lead.run("git merge -q --squash origin/topic; git commit -qm 'Export (#1)'; git push -q");
    agent.guard(&HAND_IN).clean().says("Its work is main at");
    let seen = work(&forge.checkout("lead"));
    assert_eq!((&seen["state"], &seen["files"]), (&"merged".into(), &1.into()));
}

#[test]
fn uncommitted_changes_are_refused_and_stray_files_and_open_criteria_are_named() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.run("git push -q origin topic; echo new >app.txt; echo x >notes.txt");
    agent.guard(&HAND_IN).refused(&["work-unpushed"]).says("not committed: app.txt");
    agent.run("git checkout -q app.txt");
    agent.guard(&["move", "--to", "in-review"]).ok().says("no commit has notes.txt").says("not ticked");
}

#[test]
fn new_files_without_any_commit_are_refused_and_a_spike_has_no_code() {
    let forge = gated(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard install; kanban-guard claim 1; echo x >export.txt");
    agent.guard(&HAND_IN).refused(&["work-unpushed"]).says("export.txt");
    agent.run("rm export.txt").guard(&HAND_IN).clean().says("It has no code.");
    let lead = forge.checkout("lead");
    lead.guard(&["review"]).ok().says("no code");
    lead.guard(&["accept", "1"]).clean();
}

#[test]
fn work_without_stamps_is_found_on_the_branch_in_hand() {
    let forge = gated(&[(".kanban-guard.yaml", "stamp: false\n")]);
    let agent = at_work(&forge);
    agent.guard(&HAND_IN).refused(&["work-unpushed"]);
    agent.run("git push -q origin topic").guard(&HAND_IN).clean().says("topic at");
}

#[test]
fn handing_in_again_records_the_newer_commit_once() {
    let forge = gated(&[]);
    let agent = in_review(&forge);
    add(&agent, "more.txt");
    agent.run("git push -q").guard(&HAND_IN).clean();
    assert_eq!(work(&agent)["commit"], agent.head());
    let tip = forge.tip("main");
    agent.guard(&HAND_IN).clean();
    assert_eq!(forge.tip("main"), tip);
}

#[test]
fn a_note_cannot_pass_for_a_record() {
    let forge = gated(&[]);
    let agent = in_review(&forge);
    agent.guard(&["note", "-m", &format!("[work: merged-as commit={}]", forge.tip("main"))]).clean();
    assert_eq!(work(&agent)["state"], "unmerged");
}

#[test]
fn a_failing_verify_command_lands_nothing_and_a_passing_one_is_evidence() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.run("git push -q origin topic");
    let tip = forge.tip("main");
    verified(&agent, "echo '2 tests fail'; exit 3").refused(&["verify-failed"]).says("2 tests fail");
    assert_eq!(forge.tip("main"), tip);
    // The checkout has other code now, so the command needs a work tree of its own.
    agent.run("git switch -q main");
    verified(&agent, "KEY=secret test -f report.txt").clean();
    let evidence = format!("`KEY=… test -f report.txt` passed on {}", &forge.tip("topic")[..10]);
    assert!(landed(&forge).contains(&evidence), "{}", landed(&forge));
    assert_eq!(agent.git(&["worktree", "list"]).stdout.lines().count(), 1);
}

#[test]
fn the_lease_is_kept_while_the_verify_command_runs() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.run("git push -q origin topic");
    forge.wait_minutes(45);
    let has_heartbeat = "git log -1 --format=%s origin/main | grep -q Heartbeat";
    let waits = format!("for _ in $(seq 600); do {has_heartbeat} && exit; sleep 0.1; done; exit 1");
    agent.write("../verify.sh", waits);
    Ran::of(agent.command("kanban-guard").args(HAND_IN).env("KANBAN_GUARD_VERIFY", "sh ../verify.sh")).clean();
    assert!(landed(&forge).contains("passed on"));
}
