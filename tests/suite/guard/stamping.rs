//! `commit-msg`, the claim that a work tree remembers, and `adopt`.

use super::{FIRST_CLAIM, SECOND_CLAIM, held, take_over};
use crate::support::llm::{HELD, NO_CLAIM, ONE, TWO};
use crate::support::{Checkout, Forge, Ran};

const SHARED: &str = "shared-bot";

impl Checkout<'_> {
    /// Commits everything through the hooks.
    fn save(&self, message: &str) -> Ran {
        self.run("git add -A").git(&["commit", "-q", "-m", message])
    }

    fn save_work(&self) -> Ran {
        self.run(&format!("echo more >>code-of-{}", self.dir.file_name().unwrap().display())).save("Code")
    }

    fn trailers(&self) -> String {
        self.git(&["log", "-1", "--format=%(trailers)"]).ok().stdout.trim().to_owned()
    }

    /// What work committed here now is stamped with.
    #[track_caller]
    fn stamp(&self) -> String {
        self.save_work().ok();
        self.trailers()
    }
}

#[test]
fn only_work_is_stamped_and_no_line_is_altered() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    assert_eq!(a.stamp(), FIRST_CLAIM);
    assert_eq!(a.run("git commit -q --amend --no-edit").trailers(), FIRST_CLAIM);
    a.heartbeat(ONE).save("Heartbeat").clean();
    assert_eq!(a.trailers(), "");
    a.write("code", "code").save("Code\n\nkanban-claim: WB-001 generation=1").clean();
    assert_eq!(a.trailers(), "kanban-claim: WB-001 generation=1");
    forge.checkout("lead").work("Other code").land().clean();
    assert_eq!(a.pull().trailers(), "");
    assert_eq!(forge.checkout("agent-b").with_hooks().stamp(), "");
    a.write("code", "more").save("Code\n\nKanban-Claim: mine").refused(&["unknown-claim"]);
}

#[test]
fn stamping_can_be_switched_off() {
    let forge = Forge::llm_with(&HELD, "stamp: false");
    assert_eq!(forge.checkout("agent-a").with_hooks().stamp(), "");
}

#[test]
fn an_agent_that_wakes_pulls_and_carries_on_is_refused() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.claim(ONE).sh("git commit -qam Claim; git push -q").clean();
    take_over(&forge);
    a.pull().save_work().refused(&["stale-generation"]).says("agent-b holds it");
    a.save_work().refused(&["stale-generation"]);
    a.run("git reset -q --hard").claim(TWO).save("Claim WB-002").clean();
    assert_eq!(a.stamp(), "Kanban-Claim: WB-002 generation=1 claim=agent-a.1");
}

#[test]
fn work_trees_that_share_an_identity_each_remember_their_own_claim() {
    let forge = Forge::llm(&[]);
    let first = forge.checkout(SHARED).with_hooks();
    first.run("git worktree add -q -b second ../second origin/main");
    let second = Checkout { dir: forge.home().join("second"), ..first.by(SHARED) };
    first.by("agent-a").claim(ONE);
    first.sh("git commit -qam Claim; git push -q").clean();
    second.pull().by("agent-b").claim(TWO);
    second.sh("git commit -qam Claim; git push -q origin HEAD:main").clean();
    assert_eq!(first.pull().stamp(), FIRST_CLAIM);
    assert_eq!(second.stamp(), "Kanban-Claim: WB-002 generation=1 claim=agent-b.1");
    first.land().clean();
    forge.wait_minutes(90);
    second.run("git fetch -q; git reset -q --hard origin/main").by("agent-b").claim(ONE);
    second.sh("git commit -qam Reclaim; git push -q origin HEAD:main").clean();
    first.pull().save_work().refused(&["stale-generation"]);
    assert_eq!(second.stamp(), SECOND_CLAIM);
}

#[test]
fn a_claim_is_forgotten_when_the_story_leaves_progress() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    assert_eq!(a.review(ONE).stamp(), FIRST_CLAIM);
    assert_eq!(a.stamp(), "");
    a.land().clean();
    a.set(ONE, &[("status", "in-progress")]).save("Reopen").clean();
    assert_eq!(a.stamp(), FIRST_CLAIM);
    a.guard(&["adopt", ONE]).ok().says(FIRST_CLAIM);
    a.land().clean();
    forge.checkout("lead").set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).submit("Release").clean();
    assert_eq!(a.pull().stamp(), "");
}

#[test]
fn a_claim_that_was_reset_is_forgotten_but_one_that_lost_the_race_is_not() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.claim(ONE).save("Claim WB-001").clean();
    assert_eq!(a.sync().stamp(), "");
    a.claim(ONE).save("Claim WB-001").clean();
    forge.checkout("agent-b").claim(ONE).submit("Claim WB-001").clean();
    a.sync().save_work().refused(&["stale-generation"]);
}

#[test]
fn a_branch_from_before_the_claim_is_stamped_too() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.claim(ONE).sh("git branch topic; git commit -qam Claim; git push -q; git switch -q topic").clean();
    assert_eq!(a.stamp(), FIRST_CLAIM);
}

#[test]
fn adopt_sets_the_claim_by_hand() {
    let forge = held();
    let bot = forge.checkout(SHARED).with_hooks();
    assert_eq!(bot.stamp(), "");
    bot.guard(&["adopt", ONE]).ok().says(FIRST_CLAIM);
    assert_eq!(bot.stamp(), FIRST_CLAIM);
    bot.guard(&["adopt", "--none"]).ok();
    assert_eq!(bot.by("agent-a").stamp(), "");
    bot.guard(&["adopt", TWO]).unjudged("no claim in progress");
    bot.guard(&["adopt", "WB-020"]).unjudged("no item");
}

#[test]
fn a_subject_that_looks_like_a_comment_is_stamped_if_git_keeps_it() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.write("code", "code").sh("git add -A; git commit -qm '#12 Filter by colour'; git log -1").says(FIRST_CLAIM);
    assert_eq!(a.write("code", "more").sh("git commit -qas").code, 1);
}

#[test]
fn work_that_the_board_branch_sent_back_is_stamped_once_adopted() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.review(ONE).submit("Review WB-001").clean();
    forge.checkout("lead").set(ONE, &[("status", "in-progress")]).submit("Rework WB-001").clean();
    a.run("git fetch -q; kanban-guard adopt WB-001");
    for text in ["one", "two"] {
        a.write("code", text).sh("git add -A; git commit -qm Fix; git log -1").says(FIRST_CLAIM);
    }
}

#[test]
fn an_amend_does_not_make_the_last_storys_work_the_next_storys() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    let stamps = |script: &str| a.sh(&format!("{script}; git log -1 --format=%B | grep -o 'WB-...'")).ok().stdout;
    let fix = "echo fix >>code; git add -A; git commit -qm Fix";
    assert_eq!(stamps(&format!("git switch -qc first; {fix}")), "WB-001\n");
    a.run("git switch -q main").review(ONE).run("git commit -qam Review").claim(TWO).run("git commit -qam Claim");
    assert_eq!(stamps("git push -q; git switch -q first; git commit -q --amend --no-edit"), "WB-001\n");
    assert_eq!(stamps(&format!("git switch -qc second; {fix}")), "WB-002\n");
}
