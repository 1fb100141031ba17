//! Octopus, criss-cross and back-dated merges, merges before they land, and merges in the local hooks.

use super::{SECOND_CLAIM, held, take_over};
use crate::support::llm::{ONE, TWO, path};
use crate::support::{Checkout, Forge};

#[test]
fn an_octopus_is_judged_against_each_parent() {
    let forge = held();
    let a = forge.checkout("agent-a");
    a.run("git switch -qc beat").heartbeat(ONE).commit("Heartbeat");
    a.run("git switch -qc remark main").note(TWO, "a remark").commit("Remark");
    a.run("git switch -qc code main").work("Code");
    forge.checkout("lead").set(TWO, &[("priority", "P0")]).submit("Hurry").clean();
    let octopus = |tree: &str, parents: &str| {
        a.run(&format!(
            "git reset -q --hard $(git commit-tree -m Octopus {tree}^{{tree}} -p {})",
            parents.replace(' ', " -p ")
        ))
    };
    a.sync().run("git merge -q --no-ff --no-edit beat remark code; git branch whole").guard(&["check-range"]).clean();
    for parents in ["origin/main beat remark code", "remark code origin/main beat"] {
        octopus("whole", parents).guard(&["check-range"]).clean();
        octopus("remark", parents).land().refused(&["board-rewound"]);
        octopus("origin/main", parents).guard(&["check-range"]).warned(&["merge-dropped"]);
    }
    take_over(&forge);
    octopus("beat", &format!("code beat {}", a.sync().head())).land().refused(&["board-rewound", "stale-generation"]);
}

#[test]
fn a_criss_cross_has_two_bases() {
    let forge = held();
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.set(TWO, &[("priority", "P0")]).submit("Hurry").clean();
    b.set(TWO, &[("title", "Keep the basket")]).commit("Retitle").land_on("topic").clean();
    b.pull();
    a.merge("origin/topic", |_| ()).set(TWO, &[("priority", "P2")]).submit("Calm down").clean();
    b.note(TWO, "a remark").commit("Remark").run("git branch crossed");
    b.pull_taking("crossed").land().refused(&["board-rewound"]).says("`priority`");
    b.run("git reset -q --hard crossed").pull().land().clean();
}

#[test]
fn commit_dates_do_not_decide_which_side_has_landed() {
    for date in ["2001-01-01T00:00:00Z", "2040-01-01T00:00:00Z"] {
        let forge = Forge::llm(&[]);
        let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
        let dated = |script: &str| format!("export GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date}; {script}");
        a.claim(ONE).run(&dated("git commit -qam Claim")).work("Code").land().clean();
        b.claim(ONE).run(&dated("git commit -qam Claim; git pull -q --no-rebase --no-edit -X ours"));
        b.land().refused(&["claim-race"]);
    }
}

#[test]
fn a_bad_merge_is_found_under_a_clean_one() {
    let forge = held();
    let a = forge.checkout("agent-a");
    forge.checkout("lead").set(TWO, &[("priority", "P0")]).submit("Hurry").clean();
    a.work("Code").pull_taking("HEAD").land_on("topic").refused(&["board-rewound"]);
    a.shelve().merge("topic", |_| ()).land().refused(&["board-rewound"]);
}

#[test]
fn between_two_unlanded_claims_a_merge_keeps_either_whole() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.by("agent-b").claim(ONE).commit("Claim WB-001").shelve();
    a.claim(ONE).commit("Claim WB-001").run("git branch own");
    let merge = |board: &str, fields: &[(&str, &str)]| {
        a.run("git reset -q --hard own")
            .merge("topic", |a| _ = a.take_board(board).set(ONE, fields))
            .guard(&["check-range"])
    };
    merge("own", &[]).warned(&["merge-dropped"]);
    merge("topic", &[]).warned(&["merge-dropped"]);
    merge("own", &[("claimed_by", "agent-b")]).refused(&["claim-race"]);
}

#[test]
fn the_local_hooks_judge_a_merge_with_or_without_a_conflict() {
    let forge = held();
    let [clean, conflicted, honest] = ["agent-a"; 3].map(|who| forge.checkout(who).with_hooks());
    clean.set(ONE, &[("status", "in-review")]).commit("Review WB-001");
    conflicted.heartbeat(ONE).commit("Heartbeat");
    honest.note(TWO, "a remark").commit("Remark");
    take_over(&forge);
    clean.sh("git pull -q --no-rebase --no-edit").refused(&["stale-generation"]);
    let resolve = |side: &str| conflicted.sh(&format!("git checkout -q {side} {}; git commit -q --no-edit", path(ONE)));
    conflicted.sh("git pull -q --no-rebase").says("CONFLICT");
    resolve("HEAD").refused(&["stale-generation"]);
    assert_eq!(resolve("MERGE_HEAD").warned(&["merge-dropped"]).text().matches("warning[").count(), 1);
    honest.sh("git pull -q --no-rebase --no-edit; git commit -q --amend -m Pull; git push -q").clean();
}

#[test]
fn rivals_that_make_up_one_claim_id_are_still_rivals() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    let line = "Kanban-Claim: WB-001 generation=1 claim=first";
    a.claim(ONE).set(ONE, &[("claim_id", "first")]).submit("Claim WB-001").clean();
    b.claim(ONE).set(ONE, &[("claim_id", "first")]).commit("Claim WB-001").run("git branch lost");
    b.pull_taking("lost").land().refused(&["claim-race"]);
    for lines in [line, ""] {
        b.run("git reset -q --hard lost").work_under(lines).pull_taking("origin/main");
        b.land().refused(&["stale-generation"]);
    }
    a.work_under(line).land().clean();
}

#[test]
fn work_under_a_reclaim_that_lost_to_a_late_heartbeat_stays_out() {
    let forge = held();
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    forge.wait_minutes(300);
    b.claim(ONE).commit("Reclaim WB-001").work_under(SECOND_CLAIM);
    a.set(TWO, &[("priority", "P0")]).submit("Hurry").clean();
    b.land_on("topic").warned(&["claim-off-branch"]);
    a.heartbeat(ONE).submit("Heartbeat").clean();
    b.pull_taking("origin/main").land().refused(&["claim-race"]).says("agent-a holds it now");
}

#[test]
fn a_fault_that_has_been_mended_is_no_longer_old() {
    let forge = Forge::llm_with(&[("points", "4")], "");
    let [a, lead] = ["agent-a", "lead"].map(|who| forge.checkout(who));
    lead.set(ONE, &[("points", "5")]).submit("Estimate").clean();
    a.note(ONE, "a remark").commit("Remark").run("git branch noted");
    a.pull_taking("noted").land().refused(&["board-rewound", "invalid-field"]);
    a.run("git reset -q --hard noted").pull().land().warned(&["invalid-field"]);
}

#[test]
fn a_lost_claim_does_not_bind_for_the_landed_commits_beside_it() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    b.work("Code").land_on("early").clean();
    let won = a.claim(ONE).commit("Claim WB-001").head();
    a.merge("origin/early", |_| ()).land().clean();
    b.claim(ONE).commit("Claim WB-001").run("git branch lost; git fetch -q");
    let both_logs = |b: &Checkout<'_>| {
        let winners = a.read(&path(ONE)).lines().last().unwrap().to_owned();
        b.take_board("lost").append(&path(ONE), &winners);
    };
    b.merge(&won, both_logs).pull().land().refused(&["claim-race"]);
    b.run("git reset -q --hard lost").merge(&won, |b| _ = b.take_board(&won)).pull().land().warned(&["merge-dropped"]);
}

#[test]
fn a_third_parent_does_not_make_a_lost_claim_bind() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.claim(ONE).submit("Claim WB-001").clean();
    b.by("agent-c").note(ONE, "a remark").commit("Remark").run("git branch third; git reset -q --hard HEAD~");
    b.claim(ONE).commit("Claim WB-001").run("git branch lost").pull_taking("origin/main").land().ok();
    forge.wait_minutes(61);
    a.pull().heartbeat(ONE).submit("Heartbeat").clean();
    let winners = a.read(&path(ONE)).lines().last().unwrap().to_owned();
    b.run("git fetch -q; git reset -q --hard lost").heartbeat(ONE).commit("Heartbeat").append(&path(ONE), &winners);
    b.run(
        "git add -A; git reset -q --hard $(git commit-tree -m All $(git write-tree) -p origin/main -p third -p HEAD)",
    );
    b.land().refused(&["claim-race"]);
}

#[test]
fn a_parent_that_went_on_from_the_winning_claim_binds_for_it() {
    let forge = Forge::llm(&[]);
    let [a, b] = ["agent-a", "agent-b"].map(|who| forge.checkout(who));
    a.claim(ONE).commit("Claim WB-001").run("git branch claimed").work("Code").land().clean();
    let winners = a.read(&path(ONE)).lines().last().unwrap().to_owned();
    a.run("git switch -q claimed").set(ONE, &[("priority", "P0")]).commit("Hurry").push_to("claimed").clean();
    b.claim(ONE).commit("Claim WB-001").run("git fetch -q; git checkout -q origin/main src");
    b.set(ONE, &[("priority", "P0")]).append(&path(ONE), &winners).run("git add -A");
    b.run("git reset -q --hard $(git commit-tree -m All $(git write-tree) -p HEAD -p origin/main -p origin/claimed)");
    b.land().refused(&["claim-race"]);
}

#[test]
fn an_octopus_combines_a_heartbeat_a_move_and_an_older_note() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("title", "Filter by colour")]).commit("Retitle").run("git branch older").sync();
    a.claim(ONE).submit("Claim WB-001").clean();
    a.set(ONE, &[("status", "in-review")]).commit("Review").shelve().heartbeat(ONE).submit("Heartbeat").clean();
    a.by("agent-b").run("git merge -q --no-edit topic older").land().clean();
}
