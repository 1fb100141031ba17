//! No claim without a stamp, however the commit is made.

use super::{at_work, board};
use crate::support::Forge;
use crate::support::llm::SETTINGS;

#[test]
fn reverts_cherry_picks_and_unverified_commits_are_stamped() {
    let forge = board();
    forge.checkout("lead").run("git switch -qc side").work("Side").run("git push -q origin side");
    let a = at_work(&forge, "agent-a");
    for commit in
        ["git cherry-pick origin/side", "git revert --no-edit HEAD", "echo x >>src/app; git commit -qanm Hurry"]
    {
        assert_eq!(a.run(commit).stamped(), "WB-001", "{commit}");
    }
    assert_eq!(a.sh("echo y >>src/app; git commit -qan").code, 1, "an empty message must still abort");
}

#[test]
fn a_replayed_commit_keeps_the_line_that_it_has() {
    let forge = board();
    let b = forge.checkout("agent-b");
    b.run("kanban-guard claim 2").start("two").add_file("theirs").ok();
    b.run("git push -q origin HEAD");
    assert_eq!(at_work(&forge, "agent-a").run("git cherry-pick origin/two").stamped(), "WB-002");
}

#[test]
fn a_rebase_stamps_only_a_commit_that_sweeps_other_files_in() {
    for (resolution, stamp) in [("echo both >src/app", ""), ("echo both >src/app; echo x >src/swept", "WB-001")] {
        let forge = board();
        let a = forge.checkout("agent-a");
        a.run("git switch -qc fix").work("Clean").write("src/app", "ours\n").commit("Fix");
        forge.checkout("lead").write("src/app", "theirs\n").commit("Other").push().ok();
        a.run("kanban-guard claim 1; ! git pull -q --rebase origin main");
        assert_eq!(a.stamped(), "");
        assert_eq!(a.run(&format!("{resolution}; git add -A; git rebase --continue")).stamped(), stamp);
    }
}

#[test]
fn a_claim_installs_the_hooks_that_are_missing() {
    let forge = board();
    let a = forge.checkout("agent-a");
    a.guard(&["claim", "1", "--dry-run"]).ok();
    a.run("! test -e .git/hooks/commit-msg").guard(&["claim", "1"]).ok().says("Installed the guard's hooks");
    assert_eq!(a.stamp_of("x"), "WB-001");
    let again = a.run("kanban-guard release").guard(&["claim", "2"]).ok();
    assert!(!again.text().contains("Installed"), "{}", again.text());
}

#[test]
fn a_new_work_tree_gets_the_hooks_that_a_manager_keeps_in_an_ignored_folder() {
    let forge = board();
    let a = forge.checkout("agent-a");
    a.write(".husky/_/.gitignore", "*\n").run("git config core.hooksPath .husky/_; kanban-guard install");
    a.run("kanban-guard claim 1 --worktree ../tree; cd ../tree; echo x >src/x; git add -A; git commit -qm Export");
    a.sh("cd ../tree; git show --name-only").says("Kanban-Claim: WB-001");
    a.run("cd ../tree; ! git ls-files | grep husky");
}

#[test]
fn nothing_is_claimed_where_hooks_would_change_a_tracked_or_shared_folder() {
    let set_ups = [
        ("git config core.hooksPath hooks", "kanban-guard install"),
        ("git config --global core.hooksPath ~/shared-hooks", "git config core.hooksPath"),
    ];
    for (set_up, mend) in set_ups {
        for (settings, code) in [("", 2), ("stamp: false\n", 0)] {
            let forge = Forge::llm(&[(SETTINGS, settings), ("hooks/pre-commit", "#!/bin/sh\n")]);
            let (a, before) = (forge.checkout("agent-a"), forge.tip("main"));
            let claimed = a.run(set_up).guard(&["claim", "1"]);
            assert_eq!((claimed.code, forge.tip("main") == before), (code, code == 2), "{}", claimed.text());
            assert_eq!(claimed.text().contains(mend), code == 2, "{}", claimed.text());
            a.run("test -z \"$(git status --porcelain)\"; ! test -e ~/shared-hooks");
        }
    }
}

#[test]
fn stale_work_that_no_hook_could_stamp_is_known_by_the_claim_in_its_tree() {
    let by_mail = "git commit -qm Mail; git format-patch -1 --stdout | grep -v ^Kanban >../patch; \
                   git reset -q --hard HEAD~; git am -q ../patch";
    for commit in [by_mail, "GIT_EDITOR='sed -i 1s/^/Hurry/' git commit -qn"] {
        let forge = board();
        let a = at_work(&forge, "agent-a");
        assert_eq!(a.write("src/x", "x\n").run(&format!("git add -A; {commit}")).stamped(), "");
        a.land_on("in-time").clean();
        super::overtake(&forge, "agent-b");
        forge.checkout("lead").run("git merge -q --no-edit origin/in-time").push().refused(super::STALE);
    }
}
