//! `Kanban-Override`.

use super::held;
use crate::support::Forge;
use crate::support::llm::{ONE, SETTINGS, TWO};

const ILLEGAL: &str = "illegal-transition";
const DENIED: &str = "override-denied";
const LIFTING: &str = "Skip ahead\n\nKanban-Override: illegal-transition it was built before the board";

#[test]
fn an_override_is_a_maintainers_with_a_rule_and_a_reason() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.by("agent-a").jump(TWO, LIFTING).land().refused(&[ILLEGAL, DENIED]).snapshot("override-denied");
    for flawed in [ILLEGAL, "everything because", ""] {
        lead.sync().jump(TWO, &format!("Skip\n\nKanban-Override: {flawed}")).land().refused(&[ILLEGAL, DENIED]);
    }
    lead.sync().set(TWO, &[("points", "4")]).jump(TWO, LIFTING).land().refused(&["invalid-field"]);
    lead.sync().jump(TWO, "Skip").commit(LIFTING).land().refused(&[ILLEGAL]);
    lead.sync().jump(TWO, &LIFTING.replace("Kanban-Override", "    kanban-override")).land().warned(&[ILLEGAL]);
    lead.guard(&["check-range", "HEAD"]).warned(&[ILLEGAL]);
}

#[test]
fn nobody_overrides_without_maintainers_or_appoints_themselves() {
    let forge = Forge::llm(&[]);
    let lead = forge.checkout("lead");
    lead.jump(ONE, LIFTING).land().refused(&[ILLEGAL, DENIED]).says("no maintainers");
    lead.sync()
        .write(SETTINGS, "maintainers: [lead]")
        .commit("Take charge")
        .jump(ONE, LIFTING)
        .land()
        .refused(&[ILLEGAL, DENIED]);
}

#[test]
fn on_a_merge_it_covers_the_commits_brought_in_and_no_others() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.by("agent-a").jump(TWO, "Skip").shelve();
    lead.set(ONE, &[("status", "done"), ("completed", "2026-06-01")]).commit("Skip too");
    lead.git(&["merge", "-q", "--no-ff", "-m", LIFTING, "topic"]).ok();
    lead.land().refused(&[ILLEGAL]).says("WB-001 cannot move");
    lead.sync().git(&["merge", "-q", "--no-ff", "-m", LIFTING, "topic"]).ok();
    lead.land().warned(&[ILLEGAL]);
}

#[test]
fn the_variable_gets_it_past_the_local_hooks_and_into_history() {
    let forge = held();
    let lead = forge.checkout("lead").with_hooks();
    let commit =
        "KANBAN_GUARD_OVERRIDE='illegal-transition it was built before the board' git commit -qam 'Skip ahead'";
    lead.set(TWO, &[("status", "in-review")]).by("agent-a").sh(commit).refused(&[ILLEGAL, DENIED]);
    lead.sh(commit).warned(&[ILLEGAL]);
    lead.git(&["log", "-1", "--format=%B"]).says(LIFTING);
    lead.sh("git push -q").warned(&[ILLEGAL]);
}
