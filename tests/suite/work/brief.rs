//! What an agent is told.

use super::{at_work, gated, in_review, landed};
use crate::support::llm::{TWO, path, story};

#[test]
fn the_brief_has_the_reason_the_branch_and_the_rules_also_from_a_board_branch() {
    let forge = gated(&[("kanban/AGENTS.md", "Keep commits small.\n")]);
    let lead = forge.checkout("lead");
    lead.run("kanban-guard init --branch kanban; git add -A; git commit -qm Move; git push -q");
    let agent = in_review(&forge);
    lead.guard(&["reject", "1", "-m", "Sunday is missing"]).clean();
    let brief = agent.guard(&["show", "--brief"]).ok().says("Sunday is missing").says("- [ ] ");
    brief.says("on the branch topic. Go on there.").says("Keep commits small.");
}

#[test]
fn the_next_holder_is_told_of_the_earlier_branch() {
    let forge = gated(&[]);
    in_review(&forge);
    forge.checkout("lead").guard(&["reject", "1", "--release", "-m", "Start again"]).clean().says("ready");
    let claimed = forge.checkout("agent-b").guard(&["claim", "1", "--format", "json"]).ok().json();
    let adopt = "kanban-guard adopt WB-001 --from topic";
    assert!(claimed["notes"].to_string().contains(adopt), "{claimed}");
    assert!([adopt, "Start again"].iter().all(|text| claimed["brief"].as_str().unwrap().contains(text)), "{claimed}");
}

#[test]
fn a_long_brief_is_cut_and_still_has_every_part() {
    let long = story(TWO, &[("depends_on", "[WB-001]")])
        .replace("\n---\n\n", &format!("\n---\n\n{}\n", "😀 and so on\n".repeat(3000)));
    let forge = gated(&[(&path(TWO), &long), ("kanban/AGENTS.md", &"Keep commits small.\n".repeat(2000))]);
    in_review(&forge);
    let lead = forge.checkout("lead");
    lead.guard(&["accept", "1", "--merge"]).clean();
    let brief =
        lead.guard(&["show", "2", "--brief"]).ok().says("- [ ] ").says("It changed report.txt. Evidence: It works");
    let length = brief.says("`git show origin/main:kanban/AGENTS.md` has all").stdout.encode_utf16().count();
    assert!((9_000..10_000).contains(&length), "{length}");
}

#[test]
fn a_release_records_the_branch_for_a_clone_that_has_never_seen_it() {
    for who in ["agent-a", "lead"] {
        let forge = gated(&[]);
        let (lead, heir) = (forge.checkout("lead"), forge.checkout("agent-b"));
        let agent = at_work(&forge);
        agent.run("git push -q origin topic");
        let releaser = if who == "lead" { &lead } else { &agent };
        releaser.guard(&["release", "1"]).ok();
        heir.guard(&["claim", "1"]).ok().says("adopt WB-001 --from topic");
    }
}

#[test]
fn a_reclaim_clears_the_ticks_and_whoever_merges_the_old_branch_is_told_to_leave_it() {
    let forge = gated(&[]);
    at_work(&forge).run("git push -q origin topic; kanban-guard note --tick all");
    forge.wait_minutes(61);
    forge.checkout("agent-b").guard(&["reclaim", "1"]).ok().says("--from topic");
    assert!(!landed(&forge).contains("[x]"));
    let lead = forge.checkout("lead");
    let text = lead.merge("origin/topic", |_| {}).push().refused(&["stale-generation"]).says("undo the merge").text();
    assert!(!text.contains("salvage"), "{text}");
}
