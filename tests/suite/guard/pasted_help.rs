//! Help does no harm when it is pasted whole, on another branch, or after a step has failed.

use super::remedies::Depth;
use super::{FIRST_CLAIM, held, take_over};
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge, Ran};

/// Runs every command of every help, as a shell does with pasted text: a failure does not stop it.
fn paste_all(checkout: &Checkout<'_>, refusal: &Ran) {
    let text = refusal.text();
    let commands: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("            ")).collect();
    assert!(!commands.is_empty(), "{text}");
    checkout.sh(&format!("set +e\n{}", commands.join("\n")));
}

#[test]
fn several_bad_commits_are_mended_one_run_at_a_time() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.jump(ONE, "Jump").jump(TWO, "Jump again").write("later", "code").commit("Later");
    for left in [2, 1] {
        let refusal = a.sh("git push -q");
        assert_eq!(refusal.text().matches("error[").count(), left);
        paste_all(&a, &refusal);
    }
    a.finish(Depth::Deeper);
}

#[test]
fn help_is_for_the_refused_branch_and_not_the_one_in_hand() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.remove(&path(TWO)).write("code", "kept").commit("Tidy up").shelve();
    let unpushed = a.note(ONE, "a remark").commit("Remark").head();
    a.push_to("topic").says("for the branch that ends at");
    a.follow(&a.sh("git push -q origin topic"), || ()).sh("git push -q origin topic").clean();
    a.git(&["rev-parse", "main"]).says(&unpushed);
}

#[test]
fn salvage_resets_nothing_that_it_has_not_saved() {
    let forge = held();
    let a = forge.checkout("agent-a");
    let stale = a.work_under(FIRST_CLAIM).head();
    take_over(&forge);
    let refusal = a.land_on("topic");
    paste_all(a.run("git remote set-url --push origin nowhere"), &refusal);
    assert_eq!(a.head(), stale);
    let other = a.run("git config --unset remote.origin.pushurl").shelve().work("Other work").head();
    paste_all(&a, &refusal);
    assert_eq!(a.head(), other);
    forge.git(&["for-each-ref", "refs/heads/salvage"]).says(&stale);
}

#[test]
fn salvage_goes_back_to_the_claim_that_is_still_good() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    a.work_under(FIRST_CLAIM);
    take_over(&forge);
    forge.checkout("agent-a").claim(TWO).submit("Claim WB-002").clean();
    a.follow(&a.pull().sh("git push -q"), || ()).write("other", "code");
    a.sh("git add -A; git commit -qm Other; git log -1").says("Kanban-Claim: WB-002");
}

#[test]
fn a_shared_identity_that_claims_again_is_told_to_adopt_its_work() {
    let forge = held();
    let fleet = forge.checkout("fleet").with_hooks();
    fleet.work_under(FIRST_CLAIM).shelve();
    forge.wait_minutes(60);
    fleet.by("agent-a").claim(ONE);
    fleet.run("git commit -qam Reclaim; git push -q; git switch -q topic");
    fleet.follow(&fleet.sh("git push -q origin topic").says("you hold WB-001"), || ());
    fleet.sh("git push -q origin topic").clean();
}

#[test]
fn text_that_was_never_committed_is_kept_in_the_stash() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    let refusal = a.close(ONE).note(ONE, "a long report").sh("git commit -qam Finish");
    a.follow(&refusal, || ()).sh("git diff --exit-code HEAD; git stash show -p").ok().says("a long report");
}

#[test]
fn an_unrelated_edit_does_not_derail_the_mending_of_a_deeper_commit() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    let refusal = a.remove(&path(TWO)).write("code", "kept").offend(Depth::Deeper, "Tidy up");
    let before = a.write("later", "an edit that stops the switch").head();
    paste_all(&a, &refusal);
    assert_eq!(a.head(), before);
    a.run("git checkout -q later").append("kanban/AGENTS.md", "More.").follow(&refusal, || ());
    a.sh("git push -q; git diff").clean().says("+More.");
}
