//! Claims in a `Claims` section, written by hand as the commands would write them.

use super::keys::{board, note};
use crate::support::{Checkout, Forge};

const ONE: &str = "notes/1.md";
const TWO: &str = "notes/2.md";

fn forge() -> Forge {
    let (free, waiting) = (note("todo", "by: nobody\n"), note("todo", "by: nobody\nneeds: 1\n"));
    let keys = "depends_on: needs, finished: [done], allow_delete: true, claims: {from: [todo], to: doing, holder: by}";
    board(keys, &[(ONE, &free), (TWO, &free), ("notes/3.md", &waiting)])
}

/// Claims for an hour from now.
fn claim<'a, 'f>(forge: &Forge, checkout: &'a Checkout<'f>, path: &str, who: &str) -> &'a Checkout<'f> {
    let entry = format!("\n## Claims\n\n- {} claimed by={who} claim=c-{who} until={}\n", forge.time(0), forge.time(60));
    checkout.replace(path, "todo", "doing").replace(path, "nobody", who).append(path, &entry)
}

fn entry(forge: &Forge, words: &str, minutes: i64) -> String {
    format!("- {} {words} until={}\n", forge.time(0), forge.time(minutes))
}

fn claimed() -> Forge {
    let forge = forge();
    claim(&forge, &forge.checkout("agent-a"), ONE, "agent-a").submit("Claim").clean();
    forge
}

#[test]
fn a_claim_is_whole_timely_and_on_a_free_item() {
    let forge = forge();
    let a = forge.checkout("agent-a");
    let take = |path: &str| claim(&forge, &a, path, "agent-a");
    take(ONE).replace(ONE, "doing", "todo").attempt().refused(&["claim-incomplete"]);
    take(ONE).replace(ONE, "by: agent-a", "by: lead").attempt().refused(&["claim-incomplete"]);
    take(ONE).replace(ONE, &forge.time(60), &forge.time(600)).attempt().refused(&["lease-invalid"]);
    take(ONE).replace(ONE, &forge.time(0), &forge.time(30)).attempt().refused(&["future-timestamp"]);
    take(ONE).replace(ONE, "claimed", "claimd").attempt().refused(&["invalid-entry"]).says("write `claimed`");
    take("notes/3.md").attempt().refused(&["dependency-open"]);
    take(ONE).submit("Claim").clean();
    take(TWO).attempt().refused(&["claim-limit"]);
    a.replace(TWO, "todo", "done").submit("Finish").clean();
    let b = forge.checkout("agent-b");
    claim(&forge, b.replace(TWO, "done", "todo"), TWO, "agent-b").attempt().refused(&["illegal-transition"]);
}

#[test]
fn a_live_lease_keeps_others_off_the_item() {
    let forge = claimed();
    let b = forge.checkout("agent-b");
    b.replace(ONE, "doing", "done").attempt().refused(&["not-holder"]);
    b.replace(ONE, "by: agent-a", "by: [agent-a, agent-b]").attempt().refused(&["not-holder"]);
    b.rename(ONE, "notes/archive/1.md").attempt().refused(&["not-holder"]);
    b.remove(ONE).remove("notes/3.md").attempt().refused(&["not-holder"]);
    b.append(ONE, &entry(&forge, "heartbeat", 0)).attempt().refused(&["not-holder"]);
    b.append(ONE, &format!("- {} released\n", forge.time(0))).attempt().refused(&["not-holder"]);
    b.replace(ONE, "until=2026", "until=2025").attempt().refused(&["log-rewritten"]);
    b.replace(ONE, "Text.", "Better text.").append(ONE, "\nA tool's note.\n").submit("Edit").clean();
    b.replace(ONE, "A tool's note.", "").attempt().clean();
    forge.checkout("lead").replace(ONE, "doing", "todo").attempt().clean();
    forge.wait_minutes(61);
    b.replace(ONE, "doing", "todo").attempt().clean();
}

#[test]
fn the_holder_renews_a_claim_and_may_end_it_without_an_entry() {
    let forge = claimed();
    let a = forge.checkout("agent-a");
    forge.wait_minutes(40);
    a.append(ONE, &entry(&forge, "heartbeat", 600)).attempt().refused(&["lease-invalid"]);
    a.append(ONE, &entry(&forge, "heartbeat", 240)).submit("Heartbeat").clean();
    a.replace(ONE, "doing", "todo").replace(ONE, "by: agent-a", "by: nobody").submit("Put back").clean();
    a.append(ONE, &entry(&forge, "heartbeat", 240)).attempt().refused(&["invalid-entry"]);
    claim(&forge, &forge.checkout("agent-b"), ONE, "agent-b").submit("Claim").clean();
}

#[test]
fn a_takeover_waits_for_the_lease_and_fences_the_old_holder() {
    let forge = claimed();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    let take = |words: &str| b.replace(ONE, "by: agent-a", "by: agent-b").append(ONE, &entry(&forge, words, 60));
    let reclaim = "reclaimed by=agent-b from=agent-a claim=c-2";
    take(reclaim).attempt().refused(&["claim-held"]);
    forge.wait_minutes(61);
    take("claimed by=agent-b claim=c-2").attempt().refused(&["reclaim-unrecorded"]);
    take(&reclaim.replace("c-2", "c-agent-a")).attempt().refused(&["bad-generation"]);
    take(reclaim).submit("Reclaim").clean();
    a.work("Work\n\nKanban-Claim: 1 generation=1 claim=c-agent-a")
        .run("git pull -q --rebase")
        .push()
        .refused(&["stale-generation"]);
    b.work("Work\n\nKanban-Claim: 1 generation=2 claim=c-2").land().clean();
}

#[test]
fn a_merge_keeps_the_claim_that_landed_first() {
    let forge = forge();
    let (a, b) = (forge.checkout("agent-a"), forge.checkout("agent-b"));
    claim(&forge, &a, ONE, "agent-a").submit("Claim").clean();
    let ours = claim(&forge, &b, ONE, "agent-b").commit("Claim").read(ONE);
    b.merge("origin/main", |b| _ = b.write(ONE, ours)).land().refused(&["claim-race"]);
}

#[test]
fn a_move_on_a_branch_merges_with_a_heartbeat() {
    let forge = claimed();
    let (timer, a) = (forge.checkout("agent-a"), forge.checkout("agent-a"));
    forge.wait_minutes(40);
    timer.append(ONE, &entry(&forge, "heartbeat", 240)).submit("Heartbeat").clean();
    a.replace(ONE, "doing", "done").commit("Finish").merge("origin/main", |_| {}).land().clean();
}

#[test]
fn a_claim_that_is_handed_in_is_released_only_by_its_holder_or_a_maintainer() {
    let keys = "statuses: [todo, doing, staging, done], claims: {from: [todo], to: doing, holder: by}";
    let forge = board(keys, &[(ONE, &note("todo", "by: nobody\n"))]);
    let a = forge.checkout("agent-a");
    claim(&forge, &a, ONE, "agent-a").submit("Claim").clean();
    a.replace(ONE, "doing", "staging").submit("Hand in").clean();
    assert_eq!(a.guard(&["status", "--format", "json"]).json()["boards"][0]["in_review"][0]["item"], "1");
    forge.wait_minutes(300);
    let b = forge.checkout("agent-b");
    b.replace(ONE, "staging", "todo").attempt().refused(&["not-holder"]);
    b.replace(ONE, "staging", "doing").replace(ONE, "by: agent-a", "by: agent-b").attempt().refused(&["not-holder"]);
    for (who, status) in [("agent-b", "doing"), ("agent-b", "done"), ("agent-a", "todo"), ("lead", "todo")] {
        b.by(who).replace(ONE, "staging", status).attempt().clean();
    }
}

#[test]
fn an_item_in_review_is_dropped_only_by_its_holder_or_a_maintainer() {
    let keys = "statuses: [todo, doing, review, done, cancelled], allow_delete: true, \
                claims: {from: [todo], to: doing, holder: by}";
    let forge = board(keys, &[(ONE, &note("todo", "by: nobody\n")), (TWO, &note("review", "by: agent-a\n"))]);
    let a = forge.checkout("agent-a");
    claim(&forge, &a, ONE, "agent-a").submit("Claim").clean();
    a.replace(ONE, "doing", "review").submit("Hand in").clean();
    let b = forge.checkout("agent-b");
    b.replace(ONE, "review", "cancelled").attempt().refused(&["not-holder"]).says("agent-b drops 1");
    b.remove(ONE).attempt().refused(&["not-holder"]);
    b.replace(ONE, "by: agent-a", "by: agent-b").attempt().clean();
    b.replace(TWO, "review", "cancelled").attempt().clean();
    for entitled in ["agent-a", "lead"] {
        b.by(entitled).replace(ONE, "review", "cancelled").attempt().clean();
        b.by(entitled).remove(ONE).attempt().clean();
    }
}
