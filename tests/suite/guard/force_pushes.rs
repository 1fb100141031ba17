//! Force-pushes to the board branch, and its deletion.

use super::{FIRST_CLAIM, held, take_over};
use crate::support::llm::{HELD, ONE, SETTINGS, TWO};
use crate::support::{Checkout, Forge, Ran};

const REWOUND: [&str; 1] = ["board-rewound"];

fn without_maintainers() -> Forge {
    Forge::llm_with(&HELD, "stamp: true\n")
}

/// Gives the verdict of `check-range --update`, which must be the server's.
#[track_caller]
fn force(from: &Checkout<'_>) -> Ran {
    let ci = from.run("git fetch -q").guard(&["check-range", "--update", "origin/main..HEAD"]);
    assert_eq!(from.push_to("+HEAD:main").verdict(), ci.verdict(), "{}", ci.text());
    ci
}

#[test]
fn what_has_landed_on_the_board_stays() {
    let forge = held();
    let a = forge.checkout("agent-a");
    take_over(&forge);
    force(&a).refused(&REWOUND);
    force(a.heartbeat(ONE).commit("Heartbeat")).refused(&REWOUND).snapshot("board-rewound");
    force(a.run("git switch -q --orphan bare").work("Start again")).refused(&REWOUND);
    forge.git(&["config", "receive.denyDeleteCurrent", "ignore"]).ok();
    a.push_to(":main").refused(&REWOUND).says("deletes main");
}

#[test]
fn so_do_the_settings() {
    let forge = held();
    let a = forge.checkout("agent-a");
    forge.checkout("lead").append(SETTINGS, "squash: true\n").submit("Squash").clean();
    force(&a).refused(&REWOUND);
}

#[test]
fn history_may_be_rewritten_around_an_unchanged_board() {
    let forge = without_maintainers();
    let a = forge.checkout("agent-a");
    a.heartbeat(ONE).commit("Heartbeat").work("Add a secret").land().clean();
    force(a.run("git reset -q --hard HEAD~")).clean();
    force(a.run("git commit -q --amend -m Renew").note(TWO, "a remark").commit("Remark")).clean();
    force(a.run("git checkout -q --orphan flat").commit("Flatten").jump(TWO, "Jump")).refused(&["illegal-transition"]);
    force(a.run("git reset -q --hard HEAD~")).clean();
}

#[test]
fn a_rewrite_keeps_work_that_landed_in_time_and_smuggles_in_none() {
    let forge = without_maintainers();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).land().clean();
    let reclaim = take_over(&forge).head();
    let replay = format!("git fetch -q; git cherry-pick {reclaim}");
    force(a.work_under(FIRST_CLAIM).run(&replay)).refused(&["stale-generation"]);
    force(a.run("git reset -q --hard HEAD~2; git commit -q --amend --no-edit").run(&replay)).clean();
}

#[test]
fn a_maintainer_may_purge_a_secret_from_the_board() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.note(TWO, "the password is swordfish").submit("Remark").clean();
    let purge = "Purge\n\nKanban-Override: board-rewound it held a password";
    force(lead.run("git reset -q --hard HEAD~").by("agent-a").commit(purge)).refused(&[REWOUND[0], "override-denied"]);
    force(lead.run("git reset -q --hard HEAD~").commit(purge).work("Code")).refused(&REWOUND);
    force(lead.run("git reset -q --hard HEAD~")).warned(&REWOUND);
}

#[test]
fn a_commit_that_hid_under_one_stand_in_is_judged_under_the_next() {
    let forge = without_maintainers();
    let a = forge.checkout("agent-a");
    forge.checkout("lead").note(ONE, "a remark").submit("Remark").clean();
    a.jump(TWO, "Jump").run("git branch bad").pull().run("git branch merged; git reset -q --hard bad");
    force(a.take_board("origin/main").commit("Put it all back")).clean();
    force(a.run("git reset -q --hard merged")).refused(&["illegal-transition"]);
}

#[test]
fn work_that_is_merged_again_still_landed_in_time() {
    let forge = without_maintainers();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).shelve();
    let reclaim = take_over(&forge);
    forge.unguarded(|| reclaim.run(&format!("git pull -q --no-rebase --no-edit {:?} topic", a.dir)).push().ok());
    force(reclaim.run("git commit -q --amend -m 'A better message'")).clean();
}

#[test]
fn a_rewritten_branch_may_come_with_the_rewritten_board_branch() {
    let forge = without_maintainers();
    let a = forge.checkout("agent-a");
    a.work_under(FIRST_CLAIM).land().clean();
    let reclaim = take_over(&forge).head();
    a.run(&format!("git fetch -q; git commit -q --amend --no-edit; git cherry-pick {reclaim}; git branch rewritten"));
    a.work("Code").sh("KANBAN_GUARD_PUSHER=agent-a git push -q origin +rewritten:main HEAD:refs/heads/topic").clean();
}

#[test]
fn where_there_are_maintainers_any_force_push_needs_an_override() {
    let forge = held();
    let lead = forge.checkout("lead");
    lead.work("Add a secret").note(TWO, "a remark").commit("Remark").land().clean();
    // The new tip is the first commit to have the old tip's board.
    let purge =
        |message: &str| force(lead.run("git reset -q --hard origin/main~2").take_board("origin/main").commit(message));
    purge("Remark").refused(&REWOUND).says("only moves forward");
    purge("Remark\n\nKanban-Override: board-rewound it held a password").warned(&REWOUND);
}

#[test]
fn so_does_one_to_the_default_branch_beside_the_board_branch() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.push_to("HEAD:refs/heads/board").clean();
    forge.git(&["config", "kanban-guard.branch", "board"]).ok();
    a.work("Code").push().clean();
    a.push_to("HEAD:refs/heads/topic").clean();
    a.run("git reset -q --hard HEAD~").push_to("+HEAD:main").refused(&REWOUND).says("of main");
    a.push_to("+HEAD:topic").clean();
}

#[test]
fn a_rewrite_that_kept_the_board_is_only_a_warning_in_the_audit() {
    let forge = Forge::llm_with(&HELD, "maintainers: [lead]\naudit: true\n");
    let a = forge.checkout("agent-a");
    a.work("Code").push().clean();
    a.guard(&["audit"]).clean();
    forge.unguarded(|| a.run("git reset -q --hard HEAD~").work("Other code").push_to("+HEAD:main").ok());
    a.guard(&["note", ONE, "-m", "Nothing is in doubt"]).clean();
    for _ in 0..2 {
        a.guard(&["audit"]).warned(&REWOUND).says("1 warning");
    }
    forge.checkout("agent-b").guard(&["audit"]).clean();
}
