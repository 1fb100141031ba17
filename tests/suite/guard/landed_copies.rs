//! Copies of work that landed in time, and commits that landed while their change did not.

use super::{FIRST_CLAIM, held, take_over};
use crate::support::llm::{NO_CLAIM, ONE, TWO, path, story};
use crate::support::{Checkout, Forge};

const STALE: [&str; 1] = ["stale-generation"];

impl Checkout<'_> {
    /// Commits these lines as the file `code`, under the first claim.
    fn code(&self, lines: &[&str]) -> &Self {
        self.write("code", lines.join("\n") + "\n").commit(&format!("Code\n\n{FIRST_CLAIM}"))
    }
}

#[test]
fn a_backport_passes_and_so_does_its_merge_back() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.code(&["1", "2", "3", "4"]).run("git branch stable").code(&["one", "2", "3", "4"]);
    let fix = a.code(&["one", "2", "3", "4", "fix"]).head();
    a.land().clean();
    take_over(&forge);
    a.run(&format!("git switch -q stable; git cherry-pick {fix}; git branch backport")).land_on("stable").clean();
    a.run("echo more >>code; git commit -qa --amend --no-edit").land_on("more").refused(&STALE);
    a.run("git reset -q --hard backport").code(&["2", "1", "3", "4", "fix"]).land_on("more").refused(&STALE);
    a.sync().merge("backport", |_| ()).land().clean();
    a.guard(&["check-range", "HEAD"]).clean();
}

#[test]
fn a_backport_that_had_a_conflict_passes_if_it_names_its_original() {
    let forge = held();
    let a = forge.checkout("agent-a");
    let fix = a.code(&["old"]).run("git branch stable").code(&["new"]).code(&["new, fixed"]).head();
    a.land().clean();
    take_over(&forge);
    let backport = |option: &str, more: &str| {
        a.run(&format!("git checkout -q --detach stable; git cherry-pick {option} {fix} || true"));
        a.write("code", "old, fixed\n").run(&format!("{more}; git add -A; git commit -q --no-edit")).land_on("stable")
    };
    backport("", "true").refused(&STALE);
    backport("-x", "touch other").refused(&STALE);
    backport("-x", "true").clean();
}

#[test]
fn a_branch_may_be_stacked_on_the_originals_of_a_squash() {
    for message in [FIRST_CLAIM, "A forge that keeps no messages"] {
        let forge = held();
        let a = forge.checkout("agent-a");
        a.code(&["draft"]).code(&["final"]).shelve();
        a.run("git merge -q --squash topic").commit(message).land().clean();
        take_over(&forge);
        let stacked = || a.run("git reset -q --hard topic").by("lead");
        stacked().code(&["final", "late"]).pull_taking("origin/main").land().refused(&STALE);
        stacked().work("Upper").shelve().merge("topic", |_| ()).land().clean();
        a.guard(&["check-range", "HEAD"]).clean();
    }
}

#[test]
fn doing_the_same_again_is_no_copy() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.code(&["more"]).land().clean();
    take_over(&forge);
    a.code(&["more", "more"]).pull().land().refused(&STALE);
}

#[test]
fn a_change_that_the_board_branch_dropped_binds_nobody() {
    type Change = for<'a> fn(&'a Checkout<'a>) -> &'a Checkout<'a>;
    let changes: [Change; 3] =
        [|a| a.review(ONE), |a| a.set(TWO, &[("priority", "P0")]), |a| a.write(&path("WB-003"), story("WB-003", &[]))];
    for change in changes {
        let forge = held();
        let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
        change(&a).commit("Change the board").run("git branch lower");
        lead.set(ONE, &NO_CLAIM).set(ONE, &[("status", "ready")]).note(ONE, "released").submit("Release").clean();
        a.by("lead").work("Upper").pull_taking("origin/main").run("git branch upper; git reset -q --hard lower");
        a.pull_taking("origin/main").land().ok();
        take_over(&forge);
        a.run("git reset -q --hard upper").land_on("upper").ok();
        a.pull_taking("origin/main").land().ok();
        a.guard(&["check-range", "HEAD"]).ok();
    }
}

#[test]
fn a_dropped_change_binds_once_the_board_branch_has_made_it_again() {
    let forge = held();
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    a.set(TWO, &[("priority", "P0")]).commit("Hurry").run("git branch lower");
    lead.note(TWO, "a remark").submit("Remark").clean();
    a.by("lead").work("Upper").pull_taking("origin/main").run("git branch upper; git reset -q --hard lower");
    a.pull_taking("origin/main").set(TWO, &[("priority", "P0")]).commit("Hurry after all").land().ok();
    a.merge("upper", |_| ()).land().refused(&["board-rewound"]);
    a.sync().merge("upper", |a| _ = a.take_board("HEAD")).land().ok();
    a.guard(&["check-range", "HEAD"]).ok();
}

#[test]
fn work_that_landed_without_its_claim_may_be_backported() {
    let forge = Forge::llm(&[]);
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.note(TWO, "a remark").submit("Remark").clean();
    let work = a.run("git branch stable").claim(ONE).commit("Claim").code(&["1"]).head();
    a.pull_taking("origin/main").land().ok();
    a.run(&format!("git switch -q stable; git cherry-pick {work}")).land_on("stable").clean();
    a.code(&["1", "2"]).land_on("stable").refused(&["unknown-claim"]);
}

#[test]
fn a_merge_keeps_the_line_that_records_a_reclaim() {
    let forge = held();
    let [b, lead] = ["agent-b", "lead"].map(|who| forge.checkout(who));
    forge.wait_minutes(60);
    let remark = lead.note(ONE, "a remark").read(&path(ONE)).lines().last().unwrap().to_owned();
    lead.submit("Remark").clean();
    let record = b.claim(ONE).commit("Reclaim").read(&path(ONE)).lines().last().unwrap().to_owned();
    b.merge("origin/main", |b| _ = b.take_board("HEAD").replace(&path(ONE), &record, &remark));
    b.land().refused(&["reclaim-unrecorded"]).says("half of one side's step");
    b.append(&path(ONE), &record).run("git commit -qa --amend --no-edit").land().clean();
}
