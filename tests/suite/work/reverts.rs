//! Work that was merged, and what later commits do to it.

use super::{HAND_IN, at_work, gated, has, in_review, work};
use crate::support::llm::{TWO, path, story};

const MERGE: &str = "git merge -q --no-ff --no-edit topic";
const SQUASH: &str = "git merge -q --squash topic; git commit -qm Title";
const PICK: &str = "echo other >other.txt; git add -A; git commit -qm Other; git cherry-pick topic~ topic";
const REVERT: &str = "git revert --no-edit HEAD";
const BACK_OUT: &str = "git rm -q report.txt; git checkout -q topic~2 -- app.txt";

#[test]
fn a_revert_unmerges_work_and_an_edit_or_a_move_does_not() {
    let lines: String = (1..=20).map(|line| format!("line {line}\n")).collect();
    let forge = gated(&[("app.txt", &lines)]);
    let agent = at_work(&forge);
    agent.run("echo ours >>app.txt; git commit -qam Append; git push -q origin topic").guard(&HAND_IN).clean();
    let lead = forge.checkout("lead");
    let start = lead.run("git branch topic origin/topic; git remote remove origin").head();
    let edit = |script: &str| format!("sed '{script}' app.txt >next; mv next app.txt; git commit -qam Edit");
    let (elsewhere, same_line) = (edit("s/^line 1$/first/"), edit("s/^ours$/better/"));
    let rename = "git mv app.txt main.txt; git mv report.txt export.txt; git commit -qm Rename";
    for (history, is_merged) in [
        (format!("{MERGE}; {REVERT} -m 1"), false),
        (format!("{MERGE}; git revert --no-edit topic"), false),
        (format!("{SQUASH}; {REVERT}"), false),
        (format!("{SQUASH}; {elsewhere}; {REVERT}~"), false),
        (format!("{SQUASH}; {REVERT}; echo more >>app.txt; git commit -qam More"), false),
        (format!("{SQUASH}; {same_line}; {REVERT}~ -X theirs"), false),
        (format!("{SQUASH}; git mv app.txt main.txt; git commit -qm Rename; {REVERT}~"), false),
        (format!("{PICK}; {REVERT} HEAD~"), false),
        (format!("{PICK}; {REVERT} HEAD~; {REVERT}"), false),
        (format!("{MERGE}; {BACK_OUT}; echo why >notes.txt; git add -A; git commit -qm 'Back it out'"), false),
        (
            format!("{SQUASH}; git switch -qC undo; {REVERT}; git switch -q main; git merge -q --no-ff --no-edit undo"),
            false,
        ),
        (format!("{MERGE}; {REVERT} -m 1; {REVERT}"), true),
        (format!("{MERGE}; {REVERT} -m 1; {PICK}; {same_line}"), true),
        (format!("{SQUASH}; {REVERT}; {MERGE}; {same_line}"), true),
        (format!("{SQUASH}; {same_line}; {elsewhere}; {REVERT}"), true),
        (format!("{SQUASH}; {elsewhere}; {same_line}; {REVERT}"), true),
        (format!("{MERGE}; {same_line}; git rm -q report.txt; git commit -qm Tidy"), true),
        (format!("{MERGE}; {rename}"), true),
        (
            format!("{MERGE}; {BACK_OUT}; printf '  ours\\nreport.txt\\n' >all.txt; git add -A; git commit -qm Join"),
            true,
        ),
    ] {
        lead.run(&format!("git reset -q --hard {start}; {history}"));
        assert_eq!(work(&lead)["state"] == "merged", is_merged, "{history}");
    }
}

#[test]
fn reverted_work_is_not_accepted_until_it_is_back() {
    let forge = gated(&[]);
    in_review(&forge);
    let lead = forge.checkout("lead");
    lead.run(&format!("git branch topic origin/topic; {MERGE}; {REVERT} -m 1; git push -q"));
    lead.guard(&["accept", "1"]).refused(&["work-unmerged"]);
    lead.guard(&["accept", "1", "--merge"]).unjudged("git revert");
    lead.run(&format!("{REVERT}; git push -q")).guard(&["accept", "1"]).clean();
    assert!(has(&forge, "main:report.txt"));
}

#[test]
fn a_dependent_waits_again_once_the_code_is_reverted() {
    for is_lost in [false, true] {
        let forge = gated(&[(&path(TWO), &story(TWO, &[("depends_on", "[WB-001]")]))]);
        let b = forge.checkout("agent-b");
        in_review(&forge);
        let lead = forge.checkout("lead");
        lead.run("kanban-guard accept 1 --merge-later; git merge -q --squash origin/topic");
        lead.commit("Export (#1)\n\nKanban-Claim: WB-001 generation=1").push().ok();
        if is_lost {
            lead.run("git push -q origin :topic");
            forge.git(&["gc", "-q", "--prune=now"]).ok();
        }
        b.guard(&["list", "--ready"]).ok().says(TWO);
        lead.run(&format!("{REVERT}; git push -q"));
        b.guard(&["claim", "2"]).refused(&["work-unmerged"]);
        lead.run(&format!("{REVERT}; echo better >report.txt; git commit -qam Edit; git push -q"));
        b.guard(&["claim"]).clean().says(TWO);
    }
}
