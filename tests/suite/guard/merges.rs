//! What a merge of two parents may keep, drop and add.

use super::{MAINTAINED, SCHEMA, held, take_over};
use crate::support::llm::{BLOCKED, HELD, NO_CLAIM, ONE, SETTINGS, TWO, path, story};
use crate::support::{Checkout, Forge};

const DROPPED: [&str; 1] = ["merge-dropped"];
const NEW: &str = "WB-003";

type Change = for<'a> fn(&'a Checkout<'a>) -> &'a Checkout<'a>;

#[test]
fn nothing_that_has_landed_is_undone_in_either_order_of_parents() {
    let cases: [(Change, &str); 8] = [
        (|lead| lead.note(TWO, "a remark"), "log-rewritten"),
        (|lead| lead.set(TWO, &[("priority", "P0")]), "board-rewound"),
        (|lead| lead.prove(TWO), "board-rewound"),
        (|lead| lead.set(TWO, &[("status", "backlog")]), "board-rewound"),
        (|lead| lead.set(TWO, &[("requires_acceptance", "true")]), "acceptance-required"),
        (|lead| lead.heartbeat(ONE), "lease-invalid"),
        (|lead| lead.write(&path(NEW), story(NEW, &[])), "item-deleted"),
        (|lead| lead.replace(SCHEMA, "lease_hours: 4", "lease_hours: 2"), "policy-change"),
    ];
    let forge = held();
    let lead = forge.checkout("lead");
    for (change, rule) in cases {
        let a = forge.checkout("agent-a");
        change(&lead).commit("Change the board").push().clean();
        a.work("Code").run("git branch topic").pull_taking("topic").land().refused(&[rule]);
        a.sync().merge("topic", |a| _ = a.take_board("topic")).land().refused(&[rule]);
        a.sync().merge("topic", |_| ()).guard(&["check-range"]).clean();
    }
}

#[test]
fn a_side_that_has_not_landed_may_be_dropped() {
    let forge = held();
    let a = forge.checkout("agent-a");
    forge.checkout("lead").work("Code").land().clean();
    a.set(TWO, &[("priority", "P0")]).note(TWO, "urgent").commit("Hurry");
    a.pull_taking("origin/main").land().warned(&DROPPED).snapshot("merge-dropped");
    a.write(&path(NEW), story(NEW, &[])).heartbeat(ONE).commit("Capture").shelve();
    a.merge("topic", |a| _ = a.take_board("HEAD")).land().warned(&DROPPED);
}

#[test]
fn the_first_claim_to_land_wins() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.claim(ONE).commit("Claim WB-001").run("git branch topic");
    a.claim(ONE).submit("Claim WB-001").clean();
    b.pull_taking("topic").land().refused(&["claim-race"]).snapshot("claim-race");
    b.sync().merge("topic", |b| _ = b.take_board("topic")).land().refused(&["claim-race"]);
    b.sync()
        .merge("topic", |b| _ = b.take_board("HEAD").set(ONE, &[("status", "in-review")]))
        .land()
        .refused(&["claim-race"]);
    b.sync().merge("topic", |b| _ = b.take_board("HEAD")).land().warned(&DROPPED);
}

#[test]
fn a_release_does_not_hide_that_a_generation_was_issued_twice() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.claim(ONE).commit("Claim WB-001").run("git branch topic");
    a.claim(ONE).commit("Claim WB-001").set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).submit("Release").clean();
    b.pull_taking("topic").land().refused(&["claim-race"]);
}

#[test]
fn a_move_under_a_replaced_claim_is_stale() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("status", "in-review")]).commit("Review WB-001").run("git branch topic");
    take_over(&forge);
    // Git merges these without a conflict, into agent-b's claim at agent-a's status.
    a.pull().land().refused(&["stale-generation"]);
    a.run("git reset -q --hard topic").pull_taking("topic").land().refused(&["stale-generation"]);
    a.run("git reset -q --hard topic").pull_taking("origin/main").land().warned(&DROPPED);
}

#[test]
fn a_reclaim_loses_to_a_heartbeat_or_a_blocker_that_landed_first() {
    let changes: [Change; 2] = [|a| a.heartbeat(ONE), |a| a.set(ONE, &BLOCKED)];
    for change in changes {
        let forge = held();
        forge.wait_minutes(60);
        let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
        b.claim(ONE).commit("Reclaim WB-001");
        change(&a).submit("Still here").clean();
        b.run("git pull -q --no-rebase --no-edit -X ours").land().refused(&["claim-race"]);
    }
}

#[test]
fn a_blocker_that_has_not_landed_contests_no_claim() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.set(ONE, &BLOCKED).commit("Block WB-001");
    take_over(&forge);
    lead.pull().land().clean();
}

#[test]
fn moves_under_one_claim_combine() {
    let forge = held();
    let [feature, beating, late] = ["agent-a"; 3].map(|who| forge.checkout(who));
    feature.review(ONE).commit("Review WB-001");
    beating.heartbeat(ONE).submit("Heartbeat").clean();
    forge.wait_minutes(5);
    late.heartbeat(ONE).commit("Heartbeat").run("git pull -q --no-rebase --no-edit -X ours").land().clean();
    feature.pull().land().clean();
}

#[test]
fn a_close_on_a_branch_wins_over_heartbeats_under_its_claim() {
    let forge = held();
    let [feature, beating] = ["agent-a"; 2].map(|who| forge.checkout(who));
    feature.review(ONE).commit("Review WB-001").close(ONE).commit("Close WB-001");
    beating.heartbeat(ONE).submit("Heartbeat").clean();
    feature.pull_taking("HEAD").land().clean();
}

#[test]
fn a_release_from_an_old_fork_does_not_take_a_reopened_story_from_its_holder() {
    let forge = Forge::llm_with(&[&HELD[..], &[("status", "in-review")]].concat(), "");
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).commit("Release WB-001").run("git branch topic");
    a.set(ONE, &[("status", "in-progress")]).submit("Reopen WB-001").clean();
    b.pull_taking("topic").land().refused(&["not-holder"]);
    b.run("git reset -q --hard topic").pull_taking("origin/main").land().warned(&DROPPED);
}

#[test]
fn anyone_may_merge_what_the_owner_accepted() {
    let forge = Forge::llm_with(&[("status", "in-review"), ("requires_acceptance", "true")], "");
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.close(ONE).set(ONE, &[("accepted_by", "lead")]).commit("Accept WB-001").land_on("topic").clean();
    a.set(ONE, &[("title", "Filter by colour")]).commit("Retitle").merge("origin/topic", |_| ()).land().clean();
}

#[test]
fn log_lines_of_both_sides_stand_in_any_order() {
    let forge = held();
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.note(TWO, "first").submit("Remark").clean();
    b.note(TWO, "second").commit("Remark").run("git branch topic");
    b.merge("origin/main", |_| ()).land().refused(&["unreadable"]);
    let resolve = format!("sed '/^[<=>]\\{{7\\}}/d' {0} >both; mv both {0}", path(TWO));
    b.sync().merge("topic", |b| _ = b.run(&resolve)).guard(&["check-range"]).clean();
    b.run("git reset -q --hard topic").merge("origin/main", |b| _ = b.run(&resolve)).land().clean();
}

#[test]
fn what_comes_from_no_parent_is_the_mergers_own_edit() {
    let cases: [(Change, &[&str]); 9] = [
        (|b| b.set(TWO, &[("status", "in-review")]), &["illegal-transition"]),
        (|b| b.claim(TWO), &["claim-not-alone"]),
        (|b| b.heartbeat(ONE), &["not-holder"]),
        (|b| b.set(TWO, &[("points", "4")]), &["invalid-field"]),
        (|b| b.set(TWO, &[("depends_on", "[WB-020]")]), &["dangling-reference"]),
        (|b| b.remove(&path(TWO)), &["item-deleted"]),
        (|b| b.write(&path(NEW), story(NEW, &[("status", "in-review")])), &["illegal-transition"]),
        (|b| b.append(SETTINGS, "mode: warn\n"), &["policy-change"]),
        (|b| b.set(TWO, &[("status", "backlog")]).note(ONE, "a remark"), &[]),
    ];
    let forge = held();
    let b = forge.checkout("agent-b");
    b.work("Code").shelve();
    for (change, rules) in cases {
        let ran = b.sync().merge("topic", |b| _ = change(b)).land();
        if rules.is_empty() {
            ran.clean()
        } else {
            ran.refused(rules)
        };
    }
}

#[test]
fn two_sound_sides_may_add_up_to_a_fault() {
    let cases: [(Change, Change, &str); 4] = [
        (|a| a.claim(ONE), |a| a.claim(TWO), "claim-limit"),
        (
            |a| a.set(ONE, &[("depends_on", "[WB-002]")]),
            |a| a.set(TWO, &[("depends_on", "[WB-001]")]),
            "dependency-cycle",
        ),
        (|a| a.set(NEW, &[("type", "story")]), |a| a.set(ONE, &[("epic", NEW)]), "dangling-reference"),
        (|a| a.set(NEW, &[("points", "13")]), |a| a.set(NEW, &[("status", "ready")]), "not-ready"),
    ];
    for (landed, ours, rule) in cases {
        let forge = Forge::llm(&[(&path(NEW), &story(NEW, &[("type", "epic"), ("status", "backlog")]))]);
        let [first, second] = ["agent-a"; 2].map(|who| forge.checkout(who));
        landed(&first).submit("One side").clean();
        ours(&second).commit("The other").pull().land().refused(&[rule]);
    }
}

#[test]
fn of_two_stories_with_one_id_the_newcomer_is_renumbered() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    let newcomer = |id: &str| story(id, &[("title", "Print the invoice")]);
    a.write(&path(NEW), story(NEW, &[])).submit("Capture").clean();
    b.write(&path(NEW), newcomer(NEW)).commit("Capture").run("git branch topic");
    b.pull_taking("topic").land().refused(&["duplicate-id"]).snapshot("duplicate-id");
    b.sync()
        .merge("topic", |b| _ = b.take_board("HEAD").set(NEW, &[("status", "in-review")]))
        .land()
        .refused(&["illegal-transition"]);
    b.sync().merge("topic", |b| _ = b.take_board("HEAD")).guard(&["check-range"]).warned(&DROPPED);
    b.sync().merge("topic", |b| _ = b.take_board("HEAD").write(&path("WB-004"), newcomer("WB-004"))).land().clean();
}

#[test]
fn an_agent_may_merge_a_maintainers_rules_but_not_undo_them() {
    let forge = held();
    let [a, branch, lead] = ["agent-a", "lead", "lead"].map(|who| forge.checkout(who));
    branch
        .append(SETTINGS, "squash: true\n")
        .append(SCHEMA, "types: [epic, story, task, bug, spike]\n")
        .commit("Squash");
    branch.land_on("rules").clean();
    lead.write(SETTINGS, format!("stamp: false\n{MAINTAINED}")).submit("Stop stamping").clean();
    a.work("Code").merge("origin/main", |a| _ = a.write(SETTINGS, MAINTAINED)).land().refused(&["policy-change"]);
    let keeping = |side: &'static str| move |a: &Checkout<'_>| _ = a.run(&format!("git checkout {side} {SETTINGS}"));
    a.sync().merge("origin/rules", keeping("origin/rules")).land().refused(&["policy-change"]);
    a.sync().merge("origin/rules", keeping("HEAD")).guard(&["check-range"]).warned(&DROPPED);
    a.sync().merge("origin/rules", |_| ()).land().clean();
}

#[test]
fn a_story_that_is_done_is_not_superseded_by_an_old_fork() {
    let forge = Forge::llm_with(&[("status", "in-review")], MAINTAINED);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.close(ONE).set(ONE, &[("superseded_by", TWO), ("completed", "2026-06-02")]).commit("Drop WB-001");
    a.set(ONE, &[("status", "done"), ("completed", "2026-06-01")]).submit("Close WB-001").clean();
    b.pull_taking("HEAD").land().refused(&["immutable-field"]);
}

#[test]
fn an_old_fork_does_not_hand_the_acceptance_of_a_held_story_to_a_rival() {
    let forge = Forge::llm(&[]);
    let [a, b, lead] = ["agent-a", "agent-b", "lead"].map(|who| forge.checkout(who));
    b.set(ONE, &[("acceptance_owner", "agent-b")]).commit("Take over the acceptance");
    lead.set(ONE, &[("acceptance_owner", "product")]).commit("Hand over the acceptance");
    a.claim(ONE).submit("Claim WB-001").clean();
    // As the acceptance owner, agent-b could release the claim.
    b.pull().land().refused(&["not-holder"]);
    lead.by("agent-b").pull().land().clean();
}
