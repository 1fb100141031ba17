//! Help does no harm when it is pasted whole, on another branch, or after a step has failed.

use super::remedies::Depth;
use super::{FIRST_CLAIM, held, take_over};
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge, Ran};

/// Runs every command of every help, as a shell does with pasted text: a failure does not stop it.
fn paste_all(checkout: &Checkout<'_>, refusal: &Ran) -> Ran {
    let text = refusal.text();
    let commands: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("            ")).collect();
    assert!(!commands.is_empty(), "{text}");
    checkout.sh(&format!("set +e\n{}", commands.join("\n")))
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
fn stale_work_on_a_release_branch_is_salvaged_without_moving_that_branch() {
    let forge = held();
    let a = forge.checkout("agent-a").with_hooks();
    let stable = a.run("git push -q origin HEAD:stable; git switch -q stable").head();
    a.work_under(FIRST_CLAIM).run("git switch -q main");
    take_over(&forge);
    paste_all(&a, &a.sh("git fetch -q; git push -q origin stable").says("kanban-guard salvage WB-001"));
    a.run("git push -q origin stable");
    assert_eq!(forge.tip("stable"), stable);
    forge.git(&["for-each-ref", "refs/heads/salvage"]).says("WB-001");
}

/// All that a failed remedy must leave as it was.
fn checkout_state(checkout: &Checkout<'_>) -> String {
    checkout.sh("git status; git rev-parse HEAD; git diff HEAD").ok().stdout
}

#[test]
fn a_commit_is_not_dropped_from_under_an_uncommitted_edit_to_its_file() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    let before = checkout_state(a.jump(ONE, "Jump").set(ONE, &[("status", "done")]));
    paste_all(&a, &a.sh("git push -q").says("To drop this commit"));
    assert_eq!(checkout_state(&a), before);
}

#[test]
fn a_remedy_that_meets_a_conflict_leaves_the_checkout_as_it_was() {
    type Offence = for<'a> fn(&'a Checkout<'a>) -> &'a Checkout<'a>;
    let offences: [Offence; 4] = [
        |a| a.jump(TWO, "Jump").set(TWO, &[("status", "backlog")]).commit("Go on"),
        |a| a.write("code", "kept").jump(TWO, "Jump").set(TWO, &[("status", "backlog")]).commit("Go on"),
        |a| a.set(TWO, &[("points", "4")]).commit("Estimate").work("Later"),
        |a| {
            a.run("git reset -q --hard HEAD~2").by("lead").heartbeat(ONE).write("shared", "ours").commit("Old fork");
            a
        },
    ];
    for (offence, target) in offences.into_iter().flat_map(|offence| [(offence, "main"), (offence, "topic")]) {
        let forge = held();
        take_over(&forge).write("shared", "theirs").commit("Code").push().ok();
        let a = forge.checkout("agent-c").with_hooks();
        let refusal = offence(&a).write("notes", "mine").sh(&format!("git push -qf origin HEAD:refs/heads/{target}"));
        let before = checkout_state(&a);
        let pasted = paste_all(&a, &refusal);
        assert_eq!(checkout_state(&a), before, "{}", refusal.text());
        assert_ne!(pasted.code, 0, "{}{}", refusal.text(), pasted.text());
    }
}

#[test]
fn a_remedy_spares_uncommitted_edits_and_other_branches() {
    let forge = held();
    let a = forge.checkout("agent-a");
    let refusal = a.write("code", "kept").jump(TWO, "Jump").push();
    for elsewhere in ["echo mine >>kanban/stories/WB-002.md", "git commit -qam Later"] {
        let before = checkout_state(a.run(elsewhere));
        paste_all(&a, &refusal);
        assert_eq!(checkout_state(&a), before);
    }
    paste_all(a.run("git reset -q --hard HEAD~; echo half >staged; git add staged"), &refusal);
    a.sh("git push -q; git diff --cached").clean().says("+half");
}

#[test]
fn a_warning_is_shown_once_for_a_push() {
    let forge = Forge::llm_with(&[("points", "4")], "");
    let a = forge.checkout("agent-a").with_hooks();
    for remark in ["one", "two", "three"] {
        a.note(ONE, remark).sh("git commit -qam Remark").warned(&["invalid-field"]);
    }
    let pushed = a.sh("git push -q").ok().says("and 2 later commits").text();
    assert_eq!(pushed.matches("warning[").count(), 1, "{pushed}");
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
