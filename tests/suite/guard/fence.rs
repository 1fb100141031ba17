//! Work must come from the claim that is current.

use super::{FIRST_CLAIM, MAINTAINED, SECOND_CLAIM, held, take_over};
use crate::support::Forge;
use crate::support::llm::{HELD, NO_CLAIM, ONE, TWO};

const STALE: [&str; 1] = ["stale-generation"];

#[test]
fn stale_work_lands_by_no_route() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).run("git branch topic");
    take_over(&forge);
    a.land_on("topic").refused(&STALE);
    a.run("git pull -q --rebase").land().refused(&STALE).snapshot("stale-generation");
    a.run("git reset -q --hard topic").pull().land().refused(&STALE);
    a.sync().merge("topic", |_| ()).land().refused(&STALE);
    a.sync().run("git cherry-pick topic").land().refused(&STALE);
    a.sync().squash("topic").land().refused(&STALE);
    a.sync().by("agent-b").merge("topic", |_| ()).land().refused(&STALE);
    a.sync().work_under(FIRST_CLAIM).land().refused(&STALE);
}

#[test]
fn work_that_landed_in_time_stays_valid() {
    let forge = held();
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.work_under(FIRST_CLAIM).land().clean();
    forge.wait_minutes(60);
    // The pull puts the landed work on the second side of a merge whose first has the reclaim.
    b.claim(ONE).commit("Reclaim WB-001").pull().land().clean();
    b.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn an_audit_finds_stale_work_that_was_merged_past_the_guard() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM);
    take_over(&forge);
    forge.unguarded(|| a.shelve().merge("topic", |_| ()).push().ok());
    a.guard(&["check-range", "HEAD"]).refused(&STALE);
}

#[test]
fn a_claim_line_counts_however_it_is_written() {
    let forge = held();
    let a = forge.checkout("agent-a");
    take_over(&forge);
    let judge = |lines: &str| a.sync().work_under(lines).guard(&["check-range"]);
    for lines in [
        "Kanban-Claim: WB-001 generation=1",
        "* Filter\n\n    kanban-claim: WB-001 generation=1\n\nMore text.",
        "Kanban-Claim: WB-001 generation=2 claim=agent-c.2",
        &format!("{FIRST_CLAIM}\n{SECOND_CLAIM}"),
    ] {
        judge(lines).refused(&STALE);
    }
    judge("Kanban-Claim: WB-001 generation=2").clean();
    judge(&format!("# {FIRST_CLAIM}\nSee the {FIRST_CLAIM} line.")).clean();
    judge(&format!("# ------------------------ >8 ------------------------\n{FIRST_CLAIM}")).clean();
}

#[test]
fn a_claim_line_names_a_claim_that_exists() {
    let forge = held();
    let (a, rule) = (forge.checkout("agent-a"), ["unknown-claim"]);
    a.work_under("Kanban-Claim: WB-001 generation=2").land().refused(&rule).snapshot("unknown-claim");
    for value in
        ["WB-001", "WB-001 generation=one", "WB-020 generation=1", "WB-002 generation=0", "WB-002 generation=1"]
    {
        a.sync().work_under(&format!("Kanban-Claim: {value}")).land().refused(&rule);
    }
}

#[test]
fn a_branch_older_than_its_claim_may_name_it() {
    let forge = held();
    let b = forge.checkout("agent-b");
    take_over(&forge);
    b.work_under(SECOND_CLAIM).land_on("topic").clean();
    b.shelve().merge("topic", |_| ()).land().clean();
    b.guard(&["check-range", "HEAD"]).clean();
    b.run("git reset -q --hard topic").work_under(SECOND_CLAIM).pull().land().clean();
    b.guard(&["check-range", "HEAD"]).clean();
    // A claim that is made only after the work does not count.
    b.work_under("Kanban-Claim: WB-002 generation=1").by("agent-c").claim(TWO).commit("Claim WB-002").shelve();
    b.merge("topic", |_| ()).land().refused(&["unknown-claim"]);
}

#[test]
fn only_the_holder_or_an_unmapped_author_adopts_older_work() {
    let forge = held();
    let b = take_over(&forge);
    let adopt = |who: &str| b.sync().by(who).work_under(&format!("{FIRST_CLAIM}\n{SECOND_CLAIM}")).land();
    adopt("agent-a").refused(&STALE);
    adopt("agent-b").clean();
    adopt("shared-bot").clean();
    // The holder's adoption stays valid when a squash takes it to review and ends the claim.
    b.review(ONE).set(ONE, &NO_CLAIM).work_under(&format!("{FIRST_CLAIM}\n{SECOND_CLAIM}")).land().clean();
    b.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn work_under_a_claim_that_lost_the_race_is_stale() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.claim(ONE).commit("Claim WB-001").run("git branch claimed");
    a.claim(ONE).submit("Claim WB-001").clean();
    for lines in ["Kanban-Claim: WB-001 generation=1 claim=agent-b.1", "Kanban-Claim: WB-001 generation=1", ""] {
        b.run("git reset -q --hard claimed").work_under(lines).pull_taking("origin/main").land().refused(&STALE);
    }
}

#[test]
fn unstamped_work_is_stale_if_its_tree_shows_the_old_claim() {
    let forge = held();
    let [a, c] = ["agent-a", "agent-c"].map(|who| forge.checkout(who));
    a.note(TWO, "a remark").commit("Remark").run("git branch remark").work("Code");
    c.work("Other code");
    take_over(&forge);
    a.pull().land().refused(&STALE);
    a.run("git reset -q --hard remark").pull().land().clean();
    c.pull().land().clean();
}

#[test]
fn claim_required_holds_agents_to_a_line() {
    let forge = Forge::llm_with(&HELD, "rules: {claim-required: error}");
    let (a, rule) = (forge.checkout("agent-a"), ["claim-required"]);
    a.work("Filter by colour").land().refused(&rule).snapshot("claim-required");
    a.sync().by("agent-b").work("Code").land().refused(&rule).says("claim an item first");
    a.sync().heartbeat(ONE).commit("Heartbeat").write("shared", "ours").work_under(FIRST_CLAIM).run("git branch topic");
    forge.checkout("lead").write("shared", "theirs").work("Code").land().clean();
    a.merge("origin/main", |a| _ = a.write("shared", "both").write("smuggled", "code")).land().refused(&rule);
    a.run("git reset -q --hard topic").merge("origin/main", |a| _ = a.write("shared", "both")).land().clean();
}

#[test]
fn a_proposal_is_also_judged_as_squashed() {
    for (settings, rules) in [("squash: true", &["claim-not-alone"][..]), (MAINTAINED, &[])] {
        let forge = Forge::llm_with(&[], settings);
        let a = forge.checkout("agent-a");
        let ran = a.claim(ONE).commit("Claim WB-001").work_under(FIRST_CLAIM).guard(&["check-range"]);
        if rules.is_empty() {
            ran.clean()
        } else {
            ran.refused(rules).says("once squashed")
        };
        a.guard(&["check-range", "--update", "origin/main", "HEAD"]).clean();
        a.push().clean();
        a.work_under(FIRST_CLAIM).heartbeat(ONE).commit("Heartbeat").review(ONE).commit("Review WB-001");
        forge.checkout("lead").note(TWO, "a remark").submit("Remark").clean();
        a.pull().guard(&["check-range"]).clean();
        a.shelve().squash("topic").land().clean();
    }
}

#[test]
fn a_stacked_pull_request_is_fenced_against_the_board_branch() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).run("git branch lower").work_under(FIRST_CLAIM);
    a.guard(&["check-range", "lower..HEAD"]).clean();
    take_over(&forge);
    a.run("git fetch -q").guard(&["check-range", "lower..HEAD"]).refused(&STALE);
    a.run("git reset -q --hard lower").work("Unstamped").guard(&["check-range", "lower..HEAD"]).refused(&STALE);
}

#[test]
fn a_reclaim_earlier_in_the_same_push_fences_what_a_later_merge_brings() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).shelve();
    forge.wait_minutes(60);
    a.by("agent-b").claim(ONE).commit("Reclaim WB-001");
    a.merge("topic", |_| ()).land().refused(&STALE);
}

#[test]
fn a_claimant_who_shares_an_identity_may_pull_work_that_landed_in_time() {
    let forge = held();
    let [a, bot] = ["agent-a", "shared-bot"].map(|who| forge.checkout(who));
    a.work_under(FIRST_CLAIM).land().clean();
    forge.wait_minutes(60);
    bot.by("agent-b").claim(ONE);
    bot.commit("Reclaim WB-001").pull().land().clean();
    bot.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn a_rival_stays_stale_once_a_release_has_erased_the_claim_id() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).submit("Release WB-001").clean();
    a.work_under("Kanban-Claim: WB-001 generation=1 claim=another").land().refused(&STALE);
    a.sync().work_under(FIRST_CLAIM).land().clean();
    a.by("agent-b").claim(ONE).submit("Claim WB-001").clean();
    a.work_under(FIRST_CLAIM).land().refused(&STALE);
}
