//! What each command looks at, and how it ends.

use super::{MAINTAINED, held};
use crate::support::llm::{ONE, SETTINGS, TWO, path};
use crate::support::{Forge, ZERO};

const ILLEGAL: [&str; 1] = ["illegal-transition"];

#[test]
fn pre_commit_judges_the_index_and_never_the_work_tree() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.set(ONE, &[("status", "in-review")]).write("code", "code").sh("git add code; git commit -qm Code").clean();
    a.sh("git commit -qam Jump").refused(&ILLEGAL);
    a.sh("git commit -qm Jump kanban").refused(&ILLEGAL);
    a.run("git add -A").set(ONE, &[("status", "ready")]).sh("git commit -qm Jump").refused(&ILLEGAL);
}

#[test]
fn an_amend_is_judged_against_the_parent_of_head() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    a.claim(ONE).sh("git commit -qam Claim").clean();
    a.write("code", "code").sh("git add -A; git commit -q --amend --no-edit").refused(&["claim-not-alone"]);
    a.run("git reset -q --hard").set(ONE, &[("claim_id", "another")]).sh("git commit -qa --amend --no-edit").clean();
    a.set(ONE, &[("status", "in-review")])
        .sh("git commit -qa --amend --no-edit")
        .refused(&["claim-incomplete", ILLEGAL[0]]);
    a.sh("git commit -qam Review; git push -q").clean();
}

#[test]
fn pre_push_refuses_before_the_server_is_asked() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a").with_hooks();
    let ran = a.jump(ONE, "Jump").sh("git push -q").refused(&ILLEGAL);
    assert!(!ran.stderr.contains("remote:") && ran.stdout.is_empty(), "{ran:?}");
    a.sh("git push -q origin HEAD:topic").refused(&ILLEGAL);
    a.sh("git push -q origin HEAD:salvage/jump").clean();
}

#[test]
fn one_error_refuses_every_ref_of_a_push() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.work("Code").run("git branch good").jump(ONE, "Jump").sh("git push -q origin good main").refused(&ILLEGAL);
    assert_eq!(forge.tip("refs/heads/good"), ZERO);
}

#[test]
fn a_range_has_many_spellings() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.jump(ONE, "Jump").work("Code");
    let whole = format!("{ZERO}..HEAD");
    for (range, commits) in [
        (&["origin/main..HEAD"][..], 2),
        (&["origin/main...HEAD"], 2),
        (&["origin/main", "HEAD"], 2),
        (&[], 2),
        (&["HEAD"], 3),
        (&[&whole], 3),
    ] {
        a.guard(&[&["check-range"], range].concat()).refused(&ILLEGAL).says(&format!("Checked {commits} commits"));
    }
    a.guard(&["check-range", "HEAD~..HEAD"]).clean().says("Checked 1 commit of llm-kanban at kanban/");
    a.guard(&["check-range", "nowhere..HEAD"]).unjudged("nowhere");
}

#[test]
fn check_looks_at_the_work_tree_a_revision_or_some_paths() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.jump(TWO, "Jump").set(ONE, &[("points", "4")]);
    let ran = a.guard(&["check"]).refused(&["invalid-field"]).says("Checked 2 items");
    assert_eq!(ran.stderr, "");
    a.guard(&["check", &path(TWO)]).clean().says("Checked 1 item ");
    a.guard(&["check", "--rev", "HEAD"]).clean();
    a.guard(&["check", "kanban/story"]).unjudged("not in the repository");
}

#[test]
fn a_repository_without_a_board_passes_and_says_so() {
    let forge = Forge::new();
    let a = forge.checkout("agent-a").with_hooks();
    let ran = a
        .write("kanban/notes.md", "Notes")
        .sh("git add -A; git commit -qm 'Kanban-Claim: no'; git push -q origin main");
    assert_eq!(ran.ok().text(), "");
    a.guard(&["check-range", "HEAD"]).clean().says("No board found");
}

#[test]
fn the_clock_is_the_judges_and_never_the_commits() {
    let forge = held();
    let b = forge.checkout("agent-b");
    let before = forge.time(0);
    forge.wait_minutes(60);
    b.claim(ONE).commit("Reclaim WB-001").guard(&["check-range"]).clean();
    b.guard(&["check-range", "--now", &before]).refused(&["claim-held", "future-timestamp"]);
    b.guard(&["check-range", "--now", "soon"]).unjudged("is not a time");
}

#[test]
fn opt_in_spares_repositories_without_settings() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    forge.git(&["config", "kanban-guard.optIn", "true"]).ok();
    lead.jump(ONE, "Jump").push().clean();
    lead.write(SETTINGS, MAINTAINED).commit("Opt in").push().ok();
    lead.jump(TWO, "Jump").push().refused(&ILLEGAL);
    lead.remove(SETTINGS).commit("Opt out").push().refused(&ILLEGAL);
}

#[test]
fn judging_changes_nothing() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.jump(ONE, "Jump").set(TWO, &[("points", "4")]).run("git add -A");
    let files = || a.sh("find . -type f -exec cksum {} + | sort").ok().stdout;
    let before = files();
    for command in ["pre-commit", "check", "check-range"] {
        assert_eq!(a.guard(&[command]).code, 1);
    }
    assert_eq!(files(), before);
}
