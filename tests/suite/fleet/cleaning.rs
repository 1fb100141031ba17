//! What is removed, and what must never be.

use super::{board_of, branches, night, work_folder};
use crate::support::llm::{ONE, TWO};

#[test]
fn only_what_is_closed_merged_and_committed_is_removed() {
    let forge = board_of(5, &[]);
    let lead = forge.checkout("lead");
    lead.run("kanban-guard claim 5 --as agent-c --worktree ../by-hand; cd ../by-hand; kanban-guard move --to in-review --tick all --evidence None");
    night(&lead, "", "commit $KANBAN_ITEM; hand_in").ok().says("4 handed in");
    lead.run("kanban-guard accept 1 --merge; kanban-guard accept 2 --merge; kanban-guard accept 3 --merge-later; kanban-guard accept 5");
    lead.run("git push -q origin origin/wb-001:refs/heads/develop");
    let work = work_folder(&lead);
    std::fs::write(work.join("wb-002/notes"), "mine").unwrap();

    lead.guard(&["clean", "--remote", "--dry-run"]).ok().says("Would remove").says("Would delete wb-001");
    assert!(work.join("wb-001").exists() && branches(&forge).len() == 6);
    let cleaned = lead.guard(&["clean"]).ok().says("wb-002: it has changes that are not committed");
    cleaned.says("wb-003: it has commits that are not merged").says("by-hand and the branch wb-005");
    assert_eq!([1, 2, 3, 4].map(|number| work.join(format!("wb-00{number}")).exists()), [false, true, true, true]);
    assert_eq!(lead.git(&["branch", "--format=%(refname:short)"]).stdout, "main\nwb-002\nwb-003\nwb-004\n");

    let cleaned = lead.guard(&["clean", "--remote", "--format", "json"]).ok().json();
    assert_eq!(cleaned["remote_branches"], serde_json::json!(["wb-001", "wb-002"]));
    assert_eq!(branches(&forge), ["develop", "main", "wb-003", "wb-004"]);
}

#[test]
fn a_fleet_removes_the_work_trees_of_all_attempts_once_the_story_is_done() {
    let forge = board_of(2, &[]);
    let lead = forge.checkout("lead");
    let script = "if [ ! -f $KANBAN_ITEM ]; then
                      commit $KANBAN_ITEM; touch staged-$KANBAN_ITEM; git add .
                      test $KANBAN_ITEM = WB-001 || touch untracked
                      exit 1
                  fi
                  commit whole-$KANBAN_ITEM; hand_in";
    night(&lead, "", script).ok().says("2 handed in");
    for id in [ONE, TWO] {
        lead.guard(&["accept", id, "--merge"]).ok();
    }
    night(&lead, "", "true").ok().says("cleaned");
    assert_eq!(lead.git(&["branch", "--format=%(refname:short)"]).stdout, "main\nwb-002\n");
    assert!(work_folder(&lead).join("wb-002/untracked").exists() && !work_folder(&lead).join("wb-001").exists());
    lead.guard(&["clean", "--remote"]).ok();
    assert_eq!(branches(&forge), ["main"]);
}
