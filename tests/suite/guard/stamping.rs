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
    second.save_work().refused(&["claim-unclear"]);
    assert_eq!(second.run("kanban-guard adopt 1").stamp(), SECOND_CLAIM);
}

#[test]
fn a_claim_lasts_through_review_until_the_board_branch_shows_it_ended() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    assert_eq!(a.review(ONE).stamp(), FIRST_CLAIM);
    a.land().clean();
    assert_eq!(a.stamp(), FIRST_CLAIM);
    forge.checkout("agent-a").guard(&["adopt", ONE]).ok().says(FIRST_CLAIM);
    a.close(ONE).save("Close").clean();
    assert_eq!(a.stamp(), FIRST_CLAIM);
    a.land().clean();
    assert_eq!(a.stamp(), "");
}

#[test]
fn a_review_that_never_lands_does_not_lift_the_fence() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.review(ONE).save("Review").clean();
    take_over(&forge);
    a.sync().save_work().refused(&["stale-generation"]);
}

#[test]
fn only_whoever_released_a_story_is_free_of_its_next_claim() {
    for (releaser, rules) in [("agent-a", &[][..]), ("lead", &["stale-generation"])] {
        let forge = held();
        let a = forge.checkout("agent-a").with_hooks();
        a.run("kanban-guard adopt WB-001");
        forge.checkout(releaser).set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).commit("Release").push().ok();
        take_over(&forge);
        assert_eq!(a.pull().save_work().rules("error"), rules);
    }
}

#[test]
fn a_merge_is_stamped_only_if_it_has_work_of_its_own() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.write("shared", "ours").save("Code").clean();
    forge.checkout("lead").write("shared", "theirs").commit("Other code").push().clean();
    a.run("git pull -q --no-rebase || true").write("shared", "both").save("Merge").clean();
    assert_eq!(a.trailers(), "");
    assert_eq!(a.write("swept", "in").run("git add -A; git commit -q --amend --no-edit").trailers(), FIRST_CLAIM);
    a.land().clean();
    take_over(&forge);
    a.run("git pull -q --no-rebase --no-ff --no-commit").save_work().refused(&["stale-generation"]);
}

#[test]
fn a_branch_keeps_its_claim_while_that_is_current() {
    let next = "Kanban-Claim: WB-002 generation=1 claim=agent-a.1";
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    for branch in ["one", "reused", "adopted"] {
        assert_eq!(a.run(&format!("git switch -qc {branch} main")).stamp(), FIRST_CLAIM);
    }
    a.run("git switch -q main").review(ONE).run("git commit -qam Review").claim(TWO).run("git commit -qam Claim");
    a.run("git push -q; git switch -q one").save_work().clean();
    assert_eq!(a.trailers(), FIRST_CLAIM);
    for start in
        ["git switch -qc two", "git switch -qC reused main", "git switch -q adopted; kanban-guard adopt WB-002"]
    {
        assert_eq!(a.run(start).stamp(), next, "{start}");
    }
    forge.checkout("lead").close(ONE).commit("Close").push().ok();
    assert_eq!(a.run("git fetch -q; git switch -q one").stamp(), next);
}

#[test]
fn an_untouched_template_still_aborts_the_commit() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.write(".git/template", "area: what\n\n\n# Say why.\n").write("src/code", "one").run("git add -A");
    a.sh("cd src; git commit -t ../.git/template").says("did not edit the message");
    a.run("git config commit.template .git/template").sh("git commit -s -v").says("did not edit the message");
    for commit in ["GIT_EDITOR='sed -i s/what/filter/' git commit", "git commit -em 'area: what'"] {
        assert_eq!(a.run(&format!("echo more >>src/code; {commit} -qa")).trailers(), FIRST_CLAIM, "{commit}");
    }
    a.sh("echo more >>src/code; git commit -qam '' --allow-empty-message; git log -1").says(FIRST_CLAIM);
}

#[test]
fn a_claim_remembered_by_the_first_release_is_still_stamped() {
    let forge = held();
    let bot = forge.checkout(SHARED).with_hooks();
    assert_eq!(bot.write(".git/kanban-guard-claim", format!("{FIRST_CLAIM}\n")).stamp(), FIRST_CLAIM);
    assert_eq!(bot.write(".git/kanban-guard-claim", "none\n").by("agent-a").stamp(), "");
}

#[test]
fn a_rival_claim_that_is_fetched_stops_the_commit() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    forge.checkout("agent-b").claim(ONE).submit("Claim WB-001").clean();
    let refusal = a.run("git fetch -q").claim(ONE).save("Claim WB-001").refused(&["claim-race"]);
    assert_eq!(a.follow(&refusal, || ()).field(ONE, "status"), "ready");
    a.note(ONE, "a remark").save("Remark").clean();
    // Once the lost claim is committed, it is for the push to refuse.
    a.claim(ONE).commit("Claim WB-001").note(ONE, "another remark").save("Remark").clean();
}

#[test]
fn a_heartbeat_on_a_side_branch_renews_nothing() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.note(ONE, "a remark").commit("Remark").land_on("topic").clean();
    a.heartbeat(ONE).commit("Heartbeat").land_on("topic").warned(&["claim-off-branch"]).says("renews nothing");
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
    bot.guard(&["adopt", ONE]).unjudged("say so with `--as`");
    bot.guard(&["adopt", ONE, "--as", "agent-a"]).ok().says(FIRST_CLAIM);
    assert_eq!(bot.stamp(), format!("{FIRST_CLAIM}\nKanban-As: agent-a"));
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
