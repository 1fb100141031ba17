//! What a worker takes, and what follows from each way in which an attempt ends.

use super::{board_of, branches, field, landed, night, noted, work_folder};
use crate::support::llm::{ONE, SETTINGS, TWO};
use crate::support::{Forge, write_script};

#[test]
fn rework_goes_on_in_its_work_tree_or_from_its_branch() {
    let forge = board_of(1, &[]);
    let lead = forge.checkout("lead");
    let first = "grep -q 'filter by colour' \"$KANBAN_BRIEF\"; touch ../seen; echo kept >notes; commit first; hand_in";
    night(&lead, "--setup pwd>>~/set-up", first).ok().says("1 handed in: WB-001");
    lead.guard(&["reject", ONE, "-m", "Sunday is missing"]).ok();
    let second = "test -f notes; grep -q Sunday \"$KANBAN_BRIEF\"; commit second; hand_in";
    night(&lead, "--setup pwd>>~/set-up", second).ok().says("reworks").says("1 handed in");
    assert_eq!(noted(&forge, "set-up").lines().count(), 1);

    // Another clone has no work tree, and the first then lacks that round.
    for (clone, script) in
        [(&forge.checkout("lead"), "test -f second; commit third"), (&lead, "test -f third; commit last")]
    {
        lead.guard(&["reject", ONE, "-m", "Once more"]).ok();
        night(clone, "", &format!("{script}; hand_in")).ok().says("1 handed in");
    }
    assert_eq!(
        (field(&forge, ONE, "claim_generation"), branches(&forge).join(" ")),
        ("1".into(), "main wb-001".into())
    );
}

#[test]
fn a_story_that_was_rejected_starts_from_what_was_handed_in_unless_that_conflicts() {
    let forge = board_of(1, &[]);
    let lead = forge.checkout("lead");
    night(&lead, "", "commit code; hand_in").ok();
    lead.guard(&["reject", ONE, "--release", "-m", "Try again"]).ok();
    let script = "test -f code; if grep adopt \"$KANBAN_BRIEF\"; then exit 1; fi; hand_in";
    night(&lead, "", script).ok().says("1 handed in").says("0 failed");

    lead.guard(&["reject", ONE, "--release", "-m", "It conflicts"]).ok();
    lead.sync().write("code", "rival\n").commit("Write it another way").push().ok();
    let script = "grep -q rival code; grep -q 'branch wb-001-2' \"$KANBAN_BRIEF\"; commit more; hand_in";
    night(&lead, "", script).ok().says("1 handed in").says("0 failed");
}

#[test]
fn failures_add_up_across_clones_until_the_story_is_blocked_and_unblock_starts_again() {
    let forge = board_of(1, &[]);
    let (lead, other) = (forge.checkout("lead"), forge.checkout("lead"));
    other.guard(&["run", "--as", "agent-c", "--", "true"]).ok();
    let script =
        "echo SECRET; ls >>~/seen; commit try-$$; test -e ~/released || { touch ~/released; kanban-guard release; }";
    night(&lead, "", script).ok().says("2 failed: WB-001 (2 times)").says("1 blocked: WB-001");
    let story = landed(&forge, ONE);
    assert_eq!(["status", "blocked", "blocked_owner"].map(|key| field(&forge, ONE, key)), ["ready", "true", "lead"]);
    assert!(
        story.contains("logs/wb-001-3.log") && story.contains("handed nothing in") && !story.contains("SECRET"),
        "{story}"
    );
    assert_eq!(std::fs::read_to_string(work_folder(&lead).join("logs/wb-001-3.log")).unwrap(), "SECRET\n");
    assert_eq!(noted(&forge, "seen").matches("try-").count(), 1, "the last attempt had the work of the one before");

    lead.guard(&["unblock", ONE]).ok();
    night(&lead, "--attempts 2", "exit 9").ok().says("2 failed").says("exited with status 9");
}

#[test]
fn a_blocker_frees_the_worker_and_keeps_the_work() {
    let forge = board_of(2, &[]);
    let lead = forge.checkout("lead");
    let script =
        "commit $KANBAN_ITEM; test $KANBAN_ITEM = WB-002 || exec kanban-guard block --owner lead --action Say; hand_in";
    night(&lead, "--agents agent-a", script)
        .ok()
        .says("1 blocked: WB-001")
        .says("1 handed in: WB-002")
        .says("0 failed");
    assert_eq!(["status", "blocked"].map(|key| field(&forge, ONE, key)), ["ready", "true"]);
    lead.guard(&["unblock", ONE]).ok();
    night(&lead, "--agents agent-b", "test -f WB-001; hand_in").ok().says("1 handed in: WB-001");
}

#[test]
fn a_hang_and_a_deleted_work_tree_are_failures_that_lose_no_commit() {
    for (options, script, reason) in [
        ("--max-time 0.2s", "exec sleep 600", "its command was stopped after 0.2s"),
        ("", "commit half; cd ..; rm -rf wb-001", "its work tree was deleted; salvaged unfinished work to salvage/"),
    ] {
        let forge = board_of(1, &[]);
        night(&forge.checkout("lead"), &format!("--attempts 1 {options}"), script).ok().says("1 failed");
        assert!(landed(&forge, ONE).contains(reason), "{}", landed(&forge, ONE));
    }
}

#[test]
fn failures_on_three_stories_are_an_outage_and_a_failed_set_up_blames_no_story() {
    let forge = board_of(4, &[]);
    let lead = forge.checkout("lead");
    let ran = night(&lead, "--agents agent-a --setup false", "true").says("set-up command exited with status 1");
    assert!(ran.code == 2 && !landed(&forge, ONE).contains("[work: failed]"), "{}", ran.text());
    assert_eq!(night(&lead, "--agents agent-a", "exit 1").says("as in an outage").code, 1);
    assert_eq!(["WB-003", "WB-004"].map(|id| field(&forge, id, "claim_generation")), ["1", "0"]);
}

#[test]
fn a_lease_that_ran_out_is_reclaimed_and_reviews_hold_new_stories_back() {
    let forge = board_of(2, &[]);
    let (lead, gone) = (forge.checkout("lead"), forge.checkout("agent-b"));
    gone.run("kanban-guard claim --worktree ../gone; cd ../gone; touch half; git add half; git commit -qm Half; git push -q origin HEAD");
    forge.wait_minutes(61);
    let script = "test -f half; test \"$KANBAN_GUARD_VERIFY\" = true; hand_in";
    night(&lead, "--agents agent-a --max-waiting 1 --verify true", script).ok().says("reclaimed").says("0 failed");
    assert!(landed(&forge, ONE).contains("reclaimed from agent-b") && landed(&forge, ONE).contains("Verified"));
    assert_eq!([ONE, TWO].map(|id| field(&forge, id, "status")), ["in-review", "ready"]);
}

#[test]
fn rework_reaches_a_worker_where_the_hand_in_ends_the_lease() {
    let forge = Forge::new();
    let settings = "boards: [{format: generic, path: tasks, statuses: [todo, doing, review, done], \
                    claims: {from: [todo], to: doing}}]\n";
    forge.seed(&[(SETTINGS, settings), ("tasks/1.md", "---\nid: 1\ntitle: Export\nstatus: todo\n---\n")]);
    let lead = forge.checkout("lead");
    let hand_in = "git push -q; kanban-guard move --to review";
    night(&lead, "--agents ann,bob", &format!("commit first; touch notes; {hand_in}")).ok().says("1 handed in");
    lead.guard(&["reject", "1", "-m", "More"]).ok();
    let script = format!("test $KANBAN_GUARD_AS = ann; test -f notes; commit second; {hand_in}");
    night(&lead, "--agents bob,ann", &script).ok().says("reworks").says("1 handed in").says("0 failed");
    lead.guard(&["accept", "1", "--merge"]).ok();
    forge.git(&["show", "main:first", "main:second"]).ok();
}

#[test]
fn a_set_up_that_cannot_work_claims_nothing() {
    let forge = board_of(1, &[]);
    let (lead, before) = (forge.checkout("lead"), forge.tip("main"));
    lead.write("plain", "true\n");
    write_script(&lead.dir.join("windows"), "true");
    lead.write("windows", "#!/bin/sh\r\ntrue\r\n");
    for (arguments, cause) in [
        ("--agents agent-z -- true", "agent-z is no registered agent"),
        ("--agents agent-a,Agent-A -- true", "named twice"),
        ("--max-time 90 -- true", "with its unit"),
        ("--attempts 0 -- true", "--attempts"),
        ("--sprint nine -- true", "no sprint"),
        ("--dir plain/work -- true", "cannot make the folder"),
        ("-- no-such-agent", "not on the PATH"),
        ("-- ./no-such-agent", "no such file"),
        ("-- ./plain", "not executable"),
        ("-- ./windows", "Unix line ends"),
    ] {
        lead.sh(&format!("kanban-guard fleet --until-idle {arguments}")).unjudged(cause);
    }
    lead.by("agent-a").guard(&["fleet", "--", "true"]).unjudged("cannot act as agent-b");
    assert_eq!(forge.tip("main"), before);
}

#[test]
fn a_board_without_agents_says_how_to_register_them() {
    let forge = Forge::llm(&[("kanban/agents.yaml", "[lead]\n"), (".kanban-guard.yaml", "maintainers: [lead]\n")]);
    forge.checkout("lead").guard(&["fleet", "--", "true"]).unjudged("`kanban-guard edit agents.yaml`");
}
