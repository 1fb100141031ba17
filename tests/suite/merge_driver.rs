//! `merge-file`, as git runs it.

use crate::support::llm::{NO_CLAIM, ONE, path};
use crate::support::{Checkout, Forge};

fn with_driver<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let checkout = forge.checkout(who);
    checkout.write(".git/info/attributes", "kanban/stories/*.md merge=story\n");
    checkout.run("git config merge.story.driver 'kanban-guard merge-file %O %A %B %P'");
    checkout
}

fn held() -> Forge {
    let forge = Forge::llm(&[]);
    forge.checkout("agent-a").claim(ONE).submit("Claim").clean();
    forge.wait_minutes(10);
    forge
}

#[test]
fn a_heartbeat_and_a_note_never_conflict() {
    for pull in ["git pull -q --rebase", "git pull -q --no-rebase"] {
        let forge = held();
        let lead = with_driver(&forge, "lead");
        lead.note(ONE, "mind the dark theme").set(ONE, &[("updated", "2026-06-02"), ("priority", "P1")]).commit("Note");
        let agent = forge.checkout("agent-a");
        agent
            .heartbeat(ONE)
            .note(ONE, "halfway")
            .set(ONE, &[("updated", "2026-06-01"), ("points", "5")])
            .submit("Heartbeat")
            .clean();
        lead.run(pull).land().warned(&["implausible-date"]);
        let fields = ["updated", "priority", "points", "heartbeat_at"].map(|key| lead.field(ONE, key));
        assert_eq!(fields, ["2026-06-02", "P1", "5", &agent.field(ONE, "heartbeat_at")]);
        let text = lead.read(&path(ONE));
        assert_eq!(
            ["halfway", "dark theme", ": claimed", ": created"].map(|words| text.matches(words).count()),
            [1; 4],
            "{text}"
        );
    }
}

#[test]
fn entries_of_several_lines_stay_whole() {
    for pull in ["git pull -q --rebase", "git pull -q --no-rebase"] {
        let forge = Forge::llm(&[]);
        let (lead, agent) = (with_driver(&forge, "lead"), forge.checkout("agent-a"));
        let report = |what: &str| format!("ran {what}\n  - result: FAILED\n\n  ```\n  {what}\n  ```\n```\nraw\n```");
        lead.note(ONE, &report("the tests")).commit("Note");
        agent.note(ONE, &report("the linter"));
        let later = format!("- {} agent-a: {}\n", forge.time(0), report("the linter"));
        agent.submit("Note").clean();
        let expected = lead.read(&path(ONE)) + &later;
        lead.run(pull).land().clean();
        assert_eq!(lead.read(&path(ONE)), expected);
    }
}

#[test]
fn criss_cross_merges_repeat_no_entry() {
    let forge = Forge::llm(&[]);
    let agents = ["agent-a", "agent-b"].map(|who| with_driver(&forge, who));
    for _ in 0..4 {
        for agent in &agents {
            agent.note(ONE, "seen").commit("Note").push_to(&format!("HEAD:refs/heads/{}", agent.who)).clean();
        }
        for (agent, other) in agents.iter().zip(["agent-b", "agent-a"]) {
            agent.run(&format!("git pull -q --no-rebase origin {other}"));
        }
    }
    assert_eq!(agents[0].read(&path(ONE)).matches(": seen").count(), 8);
    agents[0].land().clean();
    agents[1].run("git pull -q --no-rebase").land().clean();
}

#[test]
fn the_later_heartbeat_wins_and_a_release_outlasts_both() {
    let forge = held();
    let (late, leaving) = (with_driver(&forge, "agent-a"), with_driver(&forge, "agent-a"));
    forge.checkout("agent-a").heartbeat(ONE).submit("Heartbeat").clean();
    forge.wait_minutes(10);
    let beat = forge.time(0);
    late.heartbeat(ONE).commit("Heartbeat").run("git pull -q --no-rebase").land().clean();
    assert_eq!(late.field(ONE, "heartbeat_at"), beat);
    leaving
        .set(ONE, &[("status", "ready")])
        .set(ONE, &NO_CLAIM)
        .commit("Release")
        .run("git pull -q --no-rebase")
        .land()
        .clean();
    assert_eq!(leaving.field(ONE, "lease_until"), "null");
}

#[test]
fn rival_claims_stay_one_conflict() {
    let forge = Forge::llm(&[]);
    let loser = with_driver(&forge, "agent-b");
    loser.claim(ONE).commit("Claim");
    forge.checkout("agent-a").claim(ONE).submit("Claim").clean();
    loser.sh("git pull -q --no-rebase").says("CONFLICT");
    let text = loser.read(&path(ONE));
    assert_eq!(text.matches("<<<<<<<").count(), 1, "{text}");
    assert!(
        text.contains("<<<<<<< ours\nclaimed_by: agent-b\n") && text.contains("=======\nclaimed_by: agent-a\n"),
        "{text}"
    );
}

#[test]
fn a_review_under_a_replaced_claim_conflicts() {
    let forge = held();
    let sleeper = with_driver(&forge, "agent-a");
    sleeper.review(ONE).commit("Review");
    forge.wait_minutes(90);
    forge.checkout("agent-b").claim(ONE).submit("Reclaim").clean();
    sleeper.sh("git pull -q --rebase").says("CONFLICT");
}

#[test]
fn two_titles_conflict_and_windows_line_ends_survive() {
    let forge = Forge::llm(&[]);
    let lead = with_driver(&forge, "lead");
    lead.set(ONE, &[("title", "Ours")])
        .write(&path(ONE), lead.read(&path(ONE)).replace('\n', "\r\n"))
        .commit("Retitle");
    forge.checkout("agent-a").set(ONE, &[("title", "Theirs")]).submit("Retitle").clean();
    lead.sh("git pull -q --no-rebase").says("CONFLICT");
    assert!(
        lead.read(&path(ONE))
            .contains("<<<<<<< ours\r\ntitle: Ours\r\n=======\r\ntitle: Theirs\r\n>>>>>>> theirs\r\ntype:")
    );
}

#[test]
fn other_files_merge_line_by_line() {
    let forge = Forge::new();
    let lead = forge.checkout("lead");
    lead.write("base", "a\nb\nc\nd\n").write("ours", "A\nb\nc\nd\n").write("theirs", "a\nb\nc\nD\n");
    lead.guard(&["merge-file", "base", "ours", "theirs"]).ok();
    assert_eq!(lead.read("ours"), "A\nb\nc\nD\n");
    lead.guard(&["merge-file", "base", "ours", "missing"]).unjudged("cannot read the file missing");
}
