//! What a lead is told.

use super::{gated, in_review};
use crate::support::llm::{HELD, ONE, TWO, path, story};

#[test]
fn the_leads_views_list_what_is_not_merged_what_ran_out_and_what_failed() {
    let failed = story("WB-003", &[]) + "- 2026-06-01T08:00:00Z agent-b: released [work: failed]: it crashed\n";
    let held = story(TWO, &[&HELD[..], &[("claimed_by", "agent-b")]].concat());
    let forge = gated(&[(&path(TWO), &held), (&path("WB-003"), &failed)]);
    let lead = forge.checkout("lead");
    lead.guard(&["render"]).ok();
    let agent = in_review(&forge);
    forge.wait_minutes(40);
    lead.guard(&["accept", "1", "--merge-later"]).ok();
    lead.guard(&["list", "--mine"]).ok().says("not merged").says("lease ran out").says("failed 1 time");
    assert_eq!(agent.guard(&["list", "--mine"]).ok().stdout, "");
    lead.guard(&["status", "--landed"]).ok().says("Done, not merged").says("Expired claims").says("Failed before");
    lead.guard(&["show", "1"]).ok().says("done, not merged");
    let page = || forge.git(&["show", "main:kanban/status.md"]).ok();
    page().says("## Done, not merged").says("## Failed before");
    lead.sync().run("git merge -q --no-edit origin/topic; git push -q; kanban-guard render");
    assert!(!page().stdout.contains("not merged") && !lead.guard(&["list"]).stdout.contains(ONE));
}

#[test]
fn status_says_which_board_it_shows_and_fetches_one_that_has_its_own_branch() {
    let forge = gated(&[]);
    let lead = forge.checkout("lead");
    forge.wait_minutes(5);
    lead.guard(&["status"]).ok().says("This is the board in this work tree. Its last change is 5 minutes old.");
    lead.run("kanban-guard init --branch kanban; git add -A; git commit -qm Move; git push -q");
    in_review(&forge);
    lead.guard(&["status", "--offline"]).ok().says("on origin/kanban, as it was last fetched");
    lead.guard(&["status"]).ok().says("on origin/kanban, as it is now").says("awaits lead");
}

#[test]
fn neither_an_epic_nor_a_child_of_one_that_waits_is_claimed_by_its_name() {
    let epic = story("WB-003", &[("type", "epic"), ("depends_on", "[WB-002]")]);
    let forge = gated(&[(&path("WB-003"), &epic), (&path(ONE), &story(ONE, &[("epic", "WB-003")]))]);
    let (lead, agent) = (forge.checkout("lead"), forge.checkout("agent-a"));
    agent.guard(&["claim", "1"]).refused(&["dependency-open"]).says("its epic waits for WB-002");
    lead.run("kanban-guard set 3 depends_on=");
    for command in [&["claim", "3"][..], &["move", "3", "--to", "in-progress"]] {
        agent.guard(command).refused(&["dependency-open"]).says("whose work is in WB-001").says("claim --epic WB-003");
    }
    // An epic often depends on its own children.
    lead.run("kanban-guard set 3 depends_on=1");
    agent.guard(&["claim", "1"]).clean();
    lead.run("kanban-guard set 3 depends_on=; kanban-guard set 1 epic=");
    forge.checkout("agent-b").guard(&["claim", "3"]).clean();
}

#[test]
fn show_gives_an_epics_progress_and_tells_no_holder_that_it_cannot_claim() {
    let epic = story("WB-003", &[("type", "epic"), ("status", "backlog")]);
    let forge = gated(&[(&path("WB-003"), &epic)]);
    let lead = forge.checkout("lead");
    lead.run("kanban-guard set 1 epic=3; kanban-guard set 2 epic=3");
    assert!(!in_review(&forge).guard(&["show"]).ok().stdout.contains("Cannot be claimed"));
    lead.guard(&["accept", "1", "--merge"]).clean();
    lead.guard(&["show", "3"]).ok().says("1 of 2 done").says(ONE).says(TWO);
}
