//! The stamp and a command with no id mean the same claim.

use super::{HAND_IN, STALE, at_work, board, overtake};
use crate::support::llm::SETTINGS;
use crate::support::{Checkout, Forge};

impl Checkout<'_> {
    /// The item that both new work and a command mean.
    #[track_caller]
    fn in_hand(&self, name: &str) -> String {
        let shown = self.guard(&["show", "--format", "json"]);
        let meant =
            if shown.code == 0 { shown.json()["item"]["id"].as_str().unwrap().to_owned() } else { String::new() };
        assert_eq!(self.stamp_of(name), meant);
        meant
    }
}

#[test]
fn a_branch_keeps_its_claim_through_pulls_rebases_and_a_new_name() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    assert_eq!(a.hand_in().run("kanban-guard claim 2").start("two").in_hand("y"), "WB-002");
    forge.checkout("lead").run("git merge -q --no-ff --no-edit origin/one; git push -q");
    for (step, name) in
        [("git switch -q one", "a"), ("git pull -q --rebase origin main", "b"), ("git branch -m renamed", "c")]
    {
        assert_eq!(a.run(step).in_hand(name), "WB-001", "{step}");
    }
    for (step, name) in
        [("git switch -q main", "d"), ("git switch -q --detach", "e"), ("git switch -qC renamed origin/main", "f")]
    {
        assert_eq!(a.run(step).in_hand(name), "WB-002", "{step}");
    }
}

#[test]
fn the_next_story_on_the_old_branch_stops_and_asks() {
    for (way_on, meant) in
        [("git switch -qc wb-002", "WB-002"), ("kanban-guard adopt 1", "WB-001"), ("kanban-guard adopt 2", "WB-002")]
    {
        let forge = board();
        let a = at_work(&forge, "agent-a");
        a.add_file("x").ok();
        a.hand_in().run("kanban-guard claim 2; git switch -q one");
        a.sh(HAND_IN).refused(&["claim-unclear"]);
        a.run("kanban-guard heartbeat 2").add_file("y").refused(&["claim-unclear"]).snapshot("claim-unclear");
        assert_eq!(a.run(way_on).in_hand("y"), meant);
        assert_eq!(a.start("next").in_hand("z"), "WB-002");
    }
}

#[test]
fn a_commit_that_cannot_be_refused_carries_both_claims() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    assert_eq!(a.hand_in().run("kanban-guard claim 2").work("Hurry").stamped(), "WB-001 WB-002");
}

#[test]
fn a_hot_fix_beside_a_story_in_review_has_no_stamp() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    assert_eq!(a.start("more").in_hand("y"), "WB-001");
    assert_eq!(a.run("git push -q origin one").hand_in().start("hotfix").in_hand("typo"), "");
    forge.checkout("lead").run("kanban-guard release 1");
    forge.checkout("agent-b").run("kanban-guard claim 1");
    a.arrive().clean();
}

#[test]
fn a_work_tree_that_made_no_claim_goes_by_its_author() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    let beside = |name: &str, who: &str| {
        a.run(&format!("git fetch -q; git worktree add -q -b {name} ../{name} origin/main"));
        Checkout { dir: forge.home().join(name), ..a.by(who) }
    };
    assert_eq!(beside("live", "agent-a").in_hand("x"), "WB-001");
    overtake(&forge, "agent-b");
    beside("lost", "agent-a").add_file("x").refused(STALE);
    assert_eq!(beside("other", "lead").in_hand("x"), "");
}

#[test]
fn stale_work_must_be_salvaged_before_the_next_claim() {
    let leftovers =
        ["echo x >src/x", "echo x >>src/app", "echo x >>src/app; git stash -q", "echo x >>src/app; git commit -qam X"];
    for left in leftovers {
        let forge = board();
        let a = at_work(&forge, "agent-a");
        a.run(left);
        overtake(&forge, "agent-b");
        a.guard(&["claim", "2"]).refused(STALE).says("kanban-guard salvage WB-001");
        a.run("kanban-guard salvage WB-001; kanban-guard claim 2");
    }
    let forge = board();
    let a = forge.checkout("agent-a");
    a.run("touch -d yesterday notes.txt; kanban-guard claim 1");
    overtake(&forge, "agent-b");
    a.guard(&["claim", "2"]).clean();
}

#[test]
fn only_the_holder_adopts_and_a_twin_is_not_told_to() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    a.run("git push -q origin HEAD");
    let twin = overtake(&forge, "agent-a");
    forge.checkout("agent-b").guard(&["adopt", "1"]).unjudged("you do not hold WB-001");
    let refusal = a.arrive().refused(STALE).says("kanban-guard salvage WB-001");
    assert!(!refusal.text().contains("adopt"), "{}", refusal.text());
    twin.run("git merge -q --no-edit origin/one").sh("git push -q").refused(STALE).says("you hold WB-001 now");
}

#[test]
fn a_twins_branch_in_the_same_clone_is_not_this_work_trees() {
    let forge = board();
    let a = at_work(&forge, "agent-a");
    a.add_file("x").ok();
    forge.wait_minutes(300);
    a.run("kanban-guard reclaim 1 --worktree ../twin");
    let twin = Checkout { dir: forge.home().join("twin"), ..a.by("agent-a") };
    twin.add_file("y").ok();
    twin.hand_in().run("kanban-guard claim 2");
    a.guard(&["note", "1", "-m", "Mine"]).refused(STALE);
    a.guard(&["salvage", "1"]).ok();
    twin.guard(&["note", "1", "-m", "Mine"]).clean();
}

#[test]
fn commands_obey_the_levels_and_warn_mode() {
    let forge = Forge::llm(&[(SETTINGS, "rules: {unknown-agent: off}\n")]);
    forge.checkout("lead").guard(&["claim", "1", "--as", "stranger"]).clean();
    for settings in ["mode: warn\n", "rules: {stale-generation: warning}\n"] {
        let forge = Forge::llm(&[(SETTINGS, settings)]);
        let a = at_work(&forge, "agent-a");
        overtake(&forge, "agent-b");
        a.guard(&["note", "-m", "Late"]).warned(STALE);
    }
}

#[test]
fn a_hand_in_looks_into_each_work_tree_that_has_the_claim_in_hand() {
    let forge = board();
    let a = forge.checkout("agent-a");
    a.run("git worktree add -q -b one ../tree; cd ../tree; kanban-guard claim 1; echo x >src/x; git add -A");
    a.run(&format!("cd ../tree; git commit -qm Export; git push -q origin HEAD; {}", super::HAND_IN));
    forge.checkout("lead").run("kanban-guard accept 1 --merge");
    // The branch still names WB-001, but that is closed.
    a.run("cd ../tree; kanban-guard claim 2; echo more >>src/app");
    let hand_in = || a.guard(&["move", "2", "--to", "in-review", "--tick", "all", "--evidence", "Tested"]);
    hand_in().refused(&["work-unpushed"]).says("src/app");
    // Now the other work tree has only a lost claim.
    forge.wait_minutes(300);
    forge.checkout("agent-b").run("kanban-guard reclaim 2; kanban-guard release");
    a.run("kanban-guard claim 2");
    hand_in().ok();
}
