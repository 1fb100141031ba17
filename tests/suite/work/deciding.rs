//! `review`, `accept` and `reject`.

use super::{HAND_IN, add, at_work, gated, has, in_review, landed, work};
use crate::support::llm::{ONE, TWO, path, story};
use crate::support::{Checkout, Forge, Ran, write_script};

fn with_dependent() -> Forge {
    gated(&[(&path(TWO), &story(TWO, &[("depends_on", "[WB-001]")]))])
}

/// Runs a command that must fail with `code`, and leave every branch as it was.
#[track_caller]
fn lands_nothing(clone: &Checkout<'_>, args: &[&str], code: i32, words: &str) {
    let branches = || clone.forge.git(&["for-each-ref"]).stdout;
    let before = branches();
    let ran = clone.guard(args).says(words);
    assert_eq!((ran.code, branches()), (code, before), "{}", ran.text());
}

#[test]
fn the_reviewer_sees_the_work_and_nobody_elses() {
    let forge = gated(&[]);
    let lead = forge.checkout("lead");
    lead.guard(&["review"]).says("nothing waits");
    let agent = at_work(&forge);
    agent
        .run("printf '\\033[2J\\n' >>report.txt; git commit -qam Escape; git push -q origin topic")
        .guard(&HAND_IN)
        .clean();
    lead.sync().work("Other work").push().ok();
    let text = lead.guard(&["review"]).ok().says("- [x]").says("It works").says("+report.txt").stdout;
    assert!(!text.contains("Other work") && !text.contains('\u{1b}'), "{text}");
    assert!(!lead.guard(&["review", "1", "--stat"]).ok().says("+2 -0").stdout.contains("+report.txt"));
    assert_eq!(agent.guard(&["review"]).code, 3);
}

#[test]
fn the_work_comes_in_the_boards_fetch_and_no_ref_of_it_does() {
    let forge = gated(&[]);
    let lead = forge.checkout("lead");
    let agent = in_review(&forge);
    let pack = forge.home().join("upload-pack");
    write_script(&pack, "echo >>~/fetches; exec git-upload-pack \"$@\"");
    lead.run("kanban-guard list; git config remote.origin.uploadpack ~/upload-pack");
    let fetches_of = |command: &str, words: &str| {
        lead.sh(&format!(": >~/fetches; {command}")).ok().says(words);
        std::fs::read(forge.home().join("fetches")).unwrap().len()
    };
    agent.run("git switch -qc aside main; git commit -q --allow-empty -m Aside; git push -q --no-verify origin aside");
    let aside = agent.head();
    assert_eq!(fetches_of("kanban-guard review", "+report.txt"), 1);
    lead.guard(&["reject", "1", "-m", "Sunday is missing"]).clean();
    add(agent.run("git switch -q topic"), "sunday.txt");
    agent.run("git push -q").guard(&HAND_IN).clean();
    assert_eq!(fetches_of("kanban-guard review 1", "+sunday.txt"), 1);
    assert!(!lead.git(&["for-each-ref"]).stdout.contains("topic") && lead.git(&["cat-file", "-e", &aside]).code != 0);

    agent.run("git push -q origin :topic; kanban-guard note --evidence 'Its branch is gone'");
    assert_eq!(fetches_of("kanban-guard review 1", "Its branch is gone"), 2);
}

#[test]
fn unmerged_work_is_not_accepted_and_merge_lands_both() {
    let forge = gated(&[]);
    in_review(&forge);
    let lead = forge.checkout("lead");
    let refusal = lead.guard(&["accept", "1"]).refused(&["work-unmerged"]);
    let stderr = refusal.stderr.replace(&forge.tip("topic")[..10], "3f9c2ab410");
    Ran { stderr, ..refusal }.snapshot("work-unmerged");
    assert_eq!(lead.guard(&["move", "1", "--to", "done", "--verify", "true"]).refused(&["work-unmerged"]).stdout, "");
    forge.checkout("agent-b").guard(&["accept", "1", "--merge"]).refused(&["acceptance-required"]);
    let head = lead.head();
    lead.guard(&["accept", "1", "--merge"]).clean().says("Merged topic into main, and accepted WB-001.");
    assert!(has(&forge, "main:report.txt") && landed(&forge).contains("status: done") && lead.head() == head);
    let merged = work(&lead);
    assert_eq!((&merged["state"], &merged["files"]), (&"merged".into(), &1.into()));
}

#[test]
fn a_conflict_or_a_moved_branch_lands_nothing() {
    let forge = gated(&[]);
    let agent = in_review(&forge);
    let lead = forge.checkout("lead");
    lead.write("report.txt", "another\n").commit("Clash").push().ok();
    assert_eq!(work(&lead)["conflicts"][0], "report.txt");
    lands_nothing(&lead, &["accept", "1", "--merge"], 2, "they conflict in report.txt");
    agent.run("git fetch -q; git merge -q -X ours --no-edit origin/main; git push -q");
    lands_nothing(&lead, &["accept", "1", "--merge"], 2, "it has moved");
    lead.guard(&["move", "1", "--to", "in-review"]).clean();
    lead.guard(&["accept", "1", "--merge"]).clean();
}

#[test]
fn the_merged_code_must_pass_and_is_verified_again_if_it_changes() {
    let forge = gated(&[]);
    in_review(&forge);
    let (lead, other) = (forge.checkout("lead"), forge.checkout("lead"));
    let refusal =
        lead.guard(&["accept", "1", "--merge", "--verify", "echo '1 test fails'; false"]).refused(&["verify-failed"]);
    let stderr = refusal.stderr.replace(&forge.tip("topic")[..10], "3f9c2ab410");
    Ran { stderr, ..refusal }.snapshot("verify-failed");
    other.write("breaks.txt", "x").commit("Break it");
    let race = format!("test ! -f breaks.txt && git -C '{}' push -q", other.dir.display());
    lead.guard(&["accept", "1", "--merge", "--verify", &race]).refused(&["verify-failed"]);
    assert!(!has(&forge, "main:report.txt"));
    lead.guard(&["accept", "1", "--merge", "--verify", "test -f report.txt -a -f breaks.txt"]).clean();
    assert!(landed(&forge).contains("merged into main."));
}

#[test]
fn a_kill_during_the_verify_command_lands_nothing_and_leaves_nothing_for_long() {
    let forge = gated(&[]);
    in_review(&forge);
    let lead = forge.checkout("lead");
    lands_nothing(&lead, &["accept", "1", "--merge", "--verify", "kill -9 $PPID"], -1, "");
    lead.guard(&["accept", "1", "--merge", "--verify", "true"]).clean();
    assert_eq!(lead.git(&["worktree", "list"]).stdout.lines().count(), 1);
}

#[test]
fn a_kill_during_the_push_lands_both_or_neither_and_the_same_command_goes_on() {
    for (has_own_branch, arrives) in [(false, false), (false, true), (true, false), (true, true)] {
        let forge = gated(&[]);
        let lead = forge.checkout("lead");
        if has_own_branch {
            lead.run("kanban-guard init --branch kanban; git add -A; git commit -qm Move; git push -q");
        }
        in_review(&forge);
        // The server has the push when the command is killed. Git outlives it, unless the connection breaks as well.
        let (hook, pack) = (forge.server.join("hooks/update"), forge.home().join("receive-pack"));
        write_script(&hook, &format!("kill -9 $(cat ~/pid) 2>/dev/null; rm -f ~/pid; {arrives}"));
        write_script(&pack, "git-receive-pack \"$@\"; echo >~/ended");
        lead.git(&["config", "remote.origin.receivepack", pack.to_str().unwrap()]).ok();
        assert_eq!(lead.sh("mkfifo ~/ended; echo $$ >~/pid; exec kanban-guard accept 1 --merge").code, -1);
        lead.run("cat ~/ended; git config --unset remote.origin.receivepack");
        std::fs::remove_file(hook).unwrap();

        let story = format!("{}:{}", if has_own_branch { "kanban" } else { "main" }, path(ONE));
        let is_done = || forge.git(&["show", &story]).ok().stdout.contains("status: done");
        assert_eq!((has(&forge, "main:report.txt"), is_done()), (arrives, arrives));
        lead.guard(&["accept", "1", "--merge"]).ok();
        assert!(has(&forge, "main:report.txt") && is_done());
        assert_eq!(forge.git(&["rev-list", "--merges", "--count", "main"]).ok().stdout.trim(), "1");
    }
}

#[test]
fn a_merge_is_judged_where_the_server_has_no_hook() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    std::fs::remove_file(forge.hook()).unwrap();
    agent.remove(&path(TWO)).commit("Tidy up").push_to("topic").ok();
    agent.guard(&HAND_IN).clean();
    lands_nothing(&forge.checkout("lead"), &["accept", "1", "--merge"], 1, "item-deleted");
}

#[test]
fn a_merge_keeps_what_the_branch_wrote_in_the_story() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.replace(&path(ONE), "\n---\n\n", "\n---\n\nIt streams.\n\n");
    agent.run("git commit -qam Notes; git push -q origin topic; kanban-guard note --tick all");
    agent.guard(&["move", "--to", "in-review"]).clean();
    let lead = forge.checkout("lead");
    lead.guard(&["accept", "1", "--merge"]).refused(&["not-done"]).says("kanban-guard reject");
    lead.guard(&["move", "1", "--to", "done", "--merge", "--evidence", "Seen"]).clean();
    assert!(landed(&forge).contains("It streams.") && landed(&forge).contains("status: done"));
}

#[test]
fn a_dependent_waits_until_the_code_arrives() {
    let forge = with_dependent();
    let (lead, b) = (forge.checkout("lead"), forge.checkout("agent-b"));
    in_review(&forge);
    lead.guard(&["accept", "1", "--merge-later"]).clean().says("done, not merged");
    assert_eq!(b.guard(&["claim"]).code, 3);
    b.guard(&["claim", "2"]).refused(&["work-unmerged"]);
    b.guard(&["move", "2", "--to", "in-progress"]).refused(&["work-unmerged"]);
    lead.guard(&["accept", "1", "--merge"]).clean();
    b.guard(&["claim"]).clean().says(TWO);
}

#[test]
fn a_commit_that_is_gone_is_merged_only_by_its_stamp_or_on_someones_word() {
    for message in ["Export (#1)", "Export (#1)\n\nKanban-Claim: WB-001 generation=1"] {
        let forge = with_dependent();
        let early = forge.checkout("lead");
        in_review(&forge);
        let lead = forge.checkout("lead");
        lead.run("kanban-guard accept 1 --merge-later; git merge -q --squash origin/topic").commit(message).push().ok();
        lead.run("git push -q origin :topic");
        forge.git(&["gc", "-q", "--prune=now"]).ok();
        if !message.contains("Kanban-Claim") {
            assert_eq!(work(&early)["state"], "missing");
            early.guard(&["status", "--landed"]).ok().says("Done, not merged");
            early.guard(&["accept", "1", "--merged-as", "no-such"]).unjudged("names no commit");
            early.guard(&["accept", "1", "--merged-as", &forge.tip("main")]).clean();
        }
        assert_eq!(work(&early)["state"], "merged");
        early.guard(&["list", "--ready"]).ok().says(TWO);
    }
}

#[test]
fn a_story_handed_in_by_hand_is_found_by_its_stamps() {
    let forge = gated(&[]);
    let agent = at_work(&forge);
    agent.run("git push -q origin topic").sync().review(ONE).commit("Review").push().ok();
    let lead = forge.checkout("lead");
    assert_eq!(work(&lead)["branch"], "topic");
    lead.guard(&["accept", "1"]).refused(&["work-unmerged"]);
    lead.guard(&["accept", "1", "--merged-as", "origin/topic"]).unjudged("no commit of main");
    lead.guard(&["accept", "1", "--merge-later"]).clean();
    lead.guard(&["list"]).ok().says("not merged");
}

#[test]
fn the_settings_give_these_rules_their_levels() {
    let forge = gated(&[(".kanban-guard.yaml", "rules: {work-unpushed: off, work-unmerged: warning}\n")]);
    at_work(&forge).guard(&HAND_IN).clean();
    forge.checkout("lead").guard(&["accept", "1"]).warned(&["work-unmerged"]).says("done, not merged");
}

#[test]
fn sending_back_clears_the_ticks_and_the_next_review_shows_only_what_is_new() {
    let forge = gated(&[]);
    let agent = in_review(&forge);
    let lead = forge.checkout("lead");
    lead.guard(&["reject", "1"]).unjudged("-m");
    lead.guard(&["reject", "1", "-m", "Sunday is missing"]).clean().says("agent-a holds it");
    assert!(!landed(&forge).contains("[x]"));
    lead.guard(&["reject", "1", "-m", "Again"]).unjudged("not in review");
    lead.sync().work("Other work").push().ok();
    add(&agent, "sunday.txt");
    agent.run("git pull -q --rebase origin main; git push -qf").guard(&HAND_IN).clean();
    let text = lead.guard(&["review", "--since-review"]).ok().says("Sunday is missing").says("+sunday.txt").stdout;
    assert!(!text.contains("+report.txt") && !text.contains("Other work"), "{text}");
    lead.guard(&["move", "1", "--to", "in-progress"]).clean();
    assert!(!landed(&forge).contains("[x]"));
}

#[test]
fn nobody_decides_on_what_they_have_not_seen() {
    let forge = gated(&[]);
    let (agent, lead) = (in_review(&forge), forge.checkout("lead"));
    let seen = forge.tip("main");
    agent.guard(&["note", "-m", "One test is flaky"]).clean();
    lands_nothing(&lead, &["accept", "1", "--merge", "--expect", &seen], 2, "has changed since");
    lands_nothing(&lead, &["reject", "1", "-m", "No", "--expect", &seen], 2, "has changed since");
    let review = lead.guard(&["review"]).ok().stdout;
    agent.guard(&["note", "2", "-m", "Another story"]).clean();
    lead.run(review.lines().find(|line| line.contains("kanban-guard accept")).unwrap());
    assert!(has(&forge, "main:report.txt"));
}

#[test]
fn with_the_board_on_its_own_branch_both_branches_move_or_neither() {
    let forge = gated(&[]);
    let lead = forge.checkout("lead");
    lead.run("kanban-guard init --branch kanban; git add -A; git commit -qm Move; git push -q");
    in_review(&forge);
    let protection = forge.server.join("hooks/update");
    write_script(&protection, "[ \"$1\" != refs/heads/main ] || { echo 'main is protected'; exit 1; }");
    lands_nothing(&lead, &["accept", "1", "--merge"], 2, "pull request");
    std::fs::remove_file(protection).unwrap();
    lead.guard(&["accept", "1", "--merge"]).clean();
    assert!(has(&forge, "main:report.txt") && !has(&forge, "kanban:report.txt"));
}

#[test]
fn with_no_remote_the_clones_own_branches_serve() {
    let forge = gated(&[]);
    let agent = forge.checkout("agent-a");
    agent.run("git remote remove origin; kanban-guard install; kanban-guard claim 1; git switch -qc topic");
    add(&agent, "report.txt");
    agent.guard(&HAND_IN).clean().says("topic at");
    let lead = agent.by("lead");
    lead.guard(&["accept", "1"]).refused(&["work-unmerged"]);
    lead.guard(&["accept", "1", "--merge"]).clean();
    lead.git(&["cat-file", "-e", "main:report.txt"]).ok();
}

#[test]
fn a_refused_command_names_one_cause_and_claims_no_deed() {
    let forge = with_dependent();
    let lead = forge.checkout("lead");
    let text = lead.guard(&["move", "1", "--to", "done"]).refused(&["illegal-transition"]).text();
    assert_eq!(text.matches("error[").count(), 1, "{text}");
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard claim 1");
    let text = lead.guard(&["accept", "1"]).refused(&["illegal-transition"]).says("`kanban-guard wait`").text();
    assert!(!text.contains("--to STATUS"), "{text}");
    agent.run("kanban-guard move --to in-review");
    for refused in [agent.guard(&["accept", "1"]), lead.guard(&["accept", "1"])] {
        let text = refused.text();
        assert!(refused.code == 1 && !["is closed", "is done", "--tick"].iter().any(|it| text.contains(it)), "{text}");
    }
}

/// WB-002 is in review too, on the branch `two`, which starts at `base`.
fn second_in_review(agent: &Checkout<'_>, base: &str) {
    agent.run(&format!("git switch -qc two {base}; kanban-guard claim 2"));
    add(agent, "two.txt");
    agent.run("git push -q origin two").guard(&HAND_IN).clean().says("two at");
}

#[test]
fn several_stories_are_merged_in_one_push_or_none_is() {
    let forge = gated(&[]);
    second_in_review(&in_review(&forge), "main");
    let lead = forge.checkout("lead");
    lands_nothing(&lead, &["accept", "1,2", "--merge", "--verify", "test ! -f two.txt"], 1, "verify-failed");
    assert_eq!(lead.guard(&["accept", "1,2", "--merge", "--format", "json"]).ok().json()["attempts"], 1);
    assert!(has(&forge, "main:report.txt") && has(&forge, "main:two.txt"));
}

#[test]
fn a_merge_names_the_open_story_that_it_is_stacked_on() {
    let forge = gated(&[]);
    second_in_review(&in_review(&forge), "topic");
    let lead = forge.checkout("lead");
    lead.guard(&["accept", "2", "--merge"]).ok().says("also brought in work on WB-001");
    lead.guard(&["accept", "1"]).clean();
}

#[test]
fn a_merge_that_loses_the_race_is_made_again_on_the_new_tip() {
    for (file, lands) in [("other.txt", true), ("report.txt", false)] {
        let forge = gated(&[]);
        in_review(&forge);
        let (lead, rival) = (forge.checkout("lead"), forge.checkout("lead"));
        rival.write(file, "first\n").commit("Get there first");
        // The rival pushes just before the lead's first push is received.
        let pack = forge.home().join("receive-pack");
        write_script(
            &pack,
            &format!(
                "(unset GIT_DIR GIT_WORK_TREE; cd '{}'; git push -q) >&2\nexec git-receive-pack \"$@\"",
                rival.dir.display()
            ),
        );
        lead.git(&["config", "remote.origin.receivepack", pack.to_str().unwrap()]).ok();
        let ran = lead.guard(&["accept", "1", "--merge"]);
        assert_eq!((ran.code == 0, landed(&forge).contains("status: done")), (lands, lands), "{}", ran.text());
        assert!(has(&forge, &format!("main:{file}")) && (lands || ran.text().contains("conflict")));
    }
}

#[test]
fn a_story_that_is_sent_back_by_hand_shows_its_branch_as_it_is_now() {
    let forge = gated(&[]);
    let agent = in_review(&forge);
    let lead = forge.checkout("lead");
    lead.set(ONE, &[("status", "in-progress")]).note(ONE, "not yet").commit("Send it back").push().ok();
    add(&agent, "more.txt");
    agent.run("git push -q");
    assert_eq!(work(&lead)["commit"], agent.head());
}
