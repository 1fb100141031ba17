//! What users stored in format version 2 keeps working. That binary wrote the fixtures, so they must never be updated.
//!
//! Its history has steps that were accepted then and are refused now, and one fault, on WB-006. The clone has WB-004 in
//! review on the branch `search`, and WB-005 in progress on `print`, both as agent-a.

use crate::support::{Checkout, Forge, write_script};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/format-2");

fn old_clone(forge: &Forge) -> Checkout<'_> {
    forge.checkout("lead").run(&format!("git -C ../server.git fast-import --quiet <'{FIXTURES}/history.fi'"));
    let fleet = forge.checkout("fleet");
    fleet.run(&format!(
        "git branch -q search origin/search; git switch -q print; mkdir .git/hooks
         cp '{FIXTURES}'/hooks/* .git/hooks; cp '{FIXTURES}'/state/* .git
         mv .git/hooks/pre-receive ../server.git/hooks; chmod +x .git/hooks/* ../server.git/hooks/*"
    ));
    fleet
}

#[test]
fn remembered_claims_and_hooks_go_on_working() {
    let forge = Forge::new();
    let fleet = old_clone(&forge);
    let commit = "echo more >>src/app; git commit -qam More; git log -1";
    fleet.sh(commit).ok().says("Kanban-Claim: WB-005 generation=1").says("Kanban-As: agent-a");
    fleet.run("git push -q; git switch -q search").sh(commit).ok().says("Kanban-Claim: WB-004 generation=1");
    fleet.run("git switch -q main; ! ls .git/kanban-guard-claim .git/kanban-guard-branches");
    fleet.guard(&["heartbeat"]).clean().says("agent-a holds WB-005");
    // The next claim adds the hook that they lack.
    fleet.run("kanban-guard release; kanban-guard claim 3 --as agent-b; git switch -qc three");
    fleet
        .sh("git revert --no-edit $(git log -1 --format=%H -- src/export); git log -1")
        .ok()
        .says("Kanban-Claim: WB-003");
}

#[test]
fn its_history_puts_nothing_more_in_doubt() {
    let forge = Forge::new();
    for clone in [old_clone(&forge), forge.checkout("lead")] {
        let audit = clone.guard(&["audit", "--format", "json"]).json();
        let findings = audit["findings"].as_array().unwrap();
        assert!(
            !findings.is_empty() && findings.iter().all(|it| it["item"] == "WB-006" || it["level"] == "warning"),
            "{audit}"
        );
        clone.run("kanban-guard note 2 -m Seen; kanban-guard note 3 -m Seen");
    }
    let history = forge.checkout("lead").guard(&["check-range", "HEAD"]);
    assert_eq!(history.rules("warning"), ["acceptance-required", "not-holder", "policy-change", "stale-generation"]);
    assert_eq!(history.rules("error"), ["acceptance-required", "illegal-transition", "not-done"]);
}

#[test]
fn the_added_hook_keeps_one_that_the_user_had() {
    let forge = Forge::new();
    let fleet = old_clone(&forge);
    write_script(&fleet.dir.join(".git/hooks.before-kanban-guard/pre-commit"), "true");
    write_script(&fleet.dir.join(".git/hooks/prepare-commit-msg"), "echo mine ran >&2");
    fleet.run("echo more >>src/app; git commit -qam More; git push -q");
    fleet.run("kanban-guard release; kanban-guard claim 3 --as agent-b; git switch -qc three");
    let reverted = fleet.sh("git revert --no-edit HEAD; git log -1").ok().says("Kanban-Claim: WB-003");
    assert_eq!(reverted.text().matches("mine ran").count(), 1);
    fleet.run("kanban-guard uninstall; grep -q 'mine ran' .git/hooks/prepare-commit-msg");
}
