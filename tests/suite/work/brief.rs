//! What an agent is told.

use super::{gated, in_review};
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
