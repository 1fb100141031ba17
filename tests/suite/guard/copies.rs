//! Stacked branches, and merges in which one side has a copy of the other's steps, as after a squash.

use super::{FIRST_CLAIM, held};
use crate::support::llm::{BLOCKED, NO_CLAIM, ONE, SETTINGS, TWO, path, story};
use crate::support::{Checkout, Forge};

#[test]
fn dropping_an_unlanded_copy_does_not_undo_the_original() {
    type Change = for<'a> fn(&'a Checkout<'a>) -> &'a Checkout<'a>;
    let changes: [(Change, &str); 4] = [
        (|lead| lead.note(TWO, "a remark"), "log-rewritten"),
        (|lead| lead.set(TWO, &[("priority", "P0")]), "board-rewound"),
        (|lead| lead.write(&path("WB-003"), story("WB-003", &[])), "item-deleted"),
        (|lead| lead.append(SETTINGS, "squash: true\n"), "policy-change"),
    ];
    for (change, rule) in changes {
        let forge = held();
        let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
        change(&lead).commit("Change the board").land_on("copy").clean();
        lead.run("git commit -q --amend -m Squashed").push().clean();
        a.work("Code").run("git fetch -q; git merge -q --no-edit -s ours origin/copy").shelve();
        a.merge("origin/copy", |_| ()).merge("topic", |_| ()).land().refused(&[rule]);
    }
}

#[test]
fn stacked_branches_may_land_in_one_push() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.set(ONE, &[("priority", "P0")]).submit("Hurry").clean();
    a.heartbeat(ONE).commit("Heartbeat").run("git branch lower");
    a.review(ONE).commit("Review").close(ONE).commit("Close").shelve();
    a.by("agent-b").merge("lower", |_| ()).merge("topic", |_| ()).land().clean();
}

#[test]
fn a_twin_of_a_gated_story_does_not_close_it() {
    let forge = Forge::llm(&[]);
    let (a, id) = (forge.checkout("agent-a"), "WB-003");
    let to_review = |fields: &[(&str, &str)]| {
        a.write(&path(id), story(id, fields)).commit("Capture").claim(id).commit("Claim").review(id).commit("Review");
    };
    to_review(&[("title", "A twin")]);
    a.run("git branch twin").close(id).commit("Close").shelve();
    to_review(&[("requires_acceptance", "true")]);
    a.land().clean();
    a.run("git merge -q --no-edit -s ours twin");
    let accept = |a: &Checkout<'_>| _ = a.take_board("HEAD").close(id).set(id, &[("accepted_by", "lead")]);
    a.merge("topic", accept).land().refused(&["acceptance-required"]);
}

#[test]
fn a_copy_of_a_claim_may_extend_its_lease_but_not_shorten_it() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.claim(ONE).submit("Claim WB-001").clean();
    let copy = |lease: i64| {
        b.run("git fetch -q; git reset -q --hard origin/main~").take_board("origin/main");
        b.set(ONE, &[("heartbeat_at", &forge.time(0)), ("lease_until", &forge.time(lease))]);
        b.commit("Copy the claim").pull_taking("HEAD").land()
    };
    copy(1).refused(&["not-holder"]);
    // The copy brings the Activity line of agent-a with it.
    copy(60).warned(&["misattributed"]);
}

#[test]
fn a_branch_goes_on_from_its_own_squashed_step_but_not_from_a_dropped_one() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    a.heartbeat(ONE).commit("Heartbeat").land_on("topic").ok();
    lead.run("git fetch -q").squash("origin/topic").land().clean();
    a.review(ONE).commit("Review").close(ONE).commit("Close").run("git branch closed");
    a.by("agent-b").pull_taking("closed").guard(&["check-range"]).clean();
    a.run("git reset -q --hard origin/topic~").note(ONE, "a remark").commit("Remark").run("git branch other");
    a.merge("origin/topic", |a| _ = a.take_board("other")).pull_taking("other").land().refused(&["lease-invalid"]);
}

#[test]
fn a_stacked_branch_may_take_back_a_step_that_was_squashed() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    a.set(ONE, &[("status", "in-review"), ("priority", "P0")]).commit("Review").land_on("lower").clean();
    a.run("git revert --no-edit HEAD; git switch -qc upper; git switch -q lower");
    lead.run("git fetch -q").squash("origin/lower").note(ONE, "a remark").submit("Remark").clean();
    a.merge("origin/main", |a| _ = a.take_board("origin/main"));
    a.run("git switch -q upper; git merge -q --no-edit lower").land().clean();
}

#[test]
fn a_branch_goes_on_from_its_squashed_state_beside_a_later_note() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    a.heartbeat(ONE).commit("Heartbeat").land_on("topic").ok();
    lead.run("git fetch -q").squash("origin/topic").note(ONE, "a remark").submit("Remark").clean();
    let remark = lead.read(&path(ONE)).lines().last().unwrap().to_owned();
    a.review(ONE).commit("Review").close(ONE).commit("Close");
    let unite = |b: &Checkout<'_>| _ = b.take_board("HEAD").append(&path(ONE), &remark);
    a.by("agent-b").merge("origin/main", unite).land().clean();
}

#[test]
fn a_claim_that_a_merge_has_dropped_does_not_move_the_winners_story() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.claim(ONE).submit("Claim WB-001").clean();
    b.claim(ONE).commit("Claim WB-001").run("git branch lost").review(ONE).commit("Review").close(ONE).commit("Close");
    b.shelve().run("git merge -q --no-edit -s ours lost");
    b.merge("topic", |b| _ = b.take_board("HEAD").prove(ONE).close(ONE)).land().refused(&["claim-race"]);
}

#[test]
fn a_block_and_a_claim_that_have_both_landed_are_no_rivals() {
    let forge = Forge::llm(&[]);
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.set(ONE, &BLOCKED).commit("Block WB-001").run("git branch lower").work("Code");
    a.claim(ONE).submit("Claim WB-001").clean();
    let unite = |lead: &Checkout<'_>| _ = lead.take_board("origin/main").set(ONE, &BLOCKED);
    lead.merge("origin/main", unite).run("git branch upper; git reset -q --hard lower");
    lead.merge("origin/main", unite).land().clean();
    lead.merge("upper", |_| ()).land().clean();
}

#[test]
fn a_copy_that_was_given_another_title_still_fences_its_work() {
    let forge = Forge::new();
    forge.seed(&[(&path(TWO), &story(TWO, &[]))]);
    let a = forge.checkout("agent-a");
    a.write(&path(ONE), story(ONE, &[])).commit("Capture").claim(ONE).commit("Claim WB-001").shelve();
    forge.wait_minutes(1);
    a.run("git cherry-pick ..topic").land().clean();
    super::take_over(&forge).set(ONE, &[("title", "Filter by colour")]).submit("Retitle").clean();
    a.run("git switch -q topic").work_under(FIRST_CLAIM).pull_taking("origin/main");
    a.land().refused(&["stale-generation"]);
}

#[test]
fn a_version_from_before_the_fork_is_no_copy() {
    let forge = Forge::llm(&[]);
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    let gate = |lead_says: &str| lead.set(ONE, &[("requires_acceptance", lead_says)]).commit("Change the gate").head();
    let (_, lifted) = (gate("true"), gate("false"));
    let fork = lead.set(ONE, &[("priority", "P0")]).commit("Hurry").head();
    lead.set(ONE, &[("priority", &a.field(ONE, "priority"))]).commit("Calm down");
    gate("true");
    lead.land().clean();
    a.run(&format!("git fetch -q; git reset -q --hard {lifted}")).set(ONE, &[("priority", "P3")]).commit("Postpone");
    a.merge(&fork, |a| _ = a.take_board("HEAD")).pull_taking("HEAD").land().refused(&["acceptance-required"]);
}

#[test]
fn a_lost_claim_that_has_landed_as_history_gives_no_rights() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.claim(ONE).submit("Claim WB-001").clean();
    b.claim(ONE).commit("Claim WB-001").run("git branch lost").pull_taking("origin/main").land().ok();
    let from_lost_claim = |fields: &[(&str, &str)]| {
        b.run("git reset -q --hard lost").set(ONE, fields).commit("Go on");
        b.merge("origin/main", |b| _ = b.take_board("origin/main").set(ONE, fields)).land()
    };
    from_lost_claim(&[&NO_CLAIM[..], &[("status", "ready")]].concat()).refused(&["claim-race"]);
    from_lost_claim(&[("acceptance_owner", "agent-b")]).refused(&["not-holder"]);
}

#[test]
fn an_octopus_of_copies_does_not_undo_the_original() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    let start = lead.head();
    lead.append(SETTINGS, "squash: true\n").commit("Squash").land_on("copy").clean();
    lead.run("git commit -q --amend -m Squashed").push().clean();
    a.run("git fetch -q; git reset -q --hard origin/copy").work("Code");
    a.run(&format!("git reset -q --hard $(git commit-tree -m All {start}: -p origin/copy -p origin/main -p HEAD)"));
    a.land().refused(&["policy-change"]);
}
