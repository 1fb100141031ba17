//! Leases, heartbeats and the clock.

use crate::support::Forge;
use crate::support::llm::{HELD, ONE, TWO};

const RULE: [&str; 1] = ["lease-invalid"];

#[test]
fn a_first_lease_is_short() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    let claim_for = |minutes: i64| a.claim(ONE).set(ONE, &[("lease_until", &forge.time(minutes))]).attempt();
    claim_for(240).refused(&RULE).snapshot("lease-invalid");
    for minutes in [-10, 0, 62] {
        claim_for(minutes).refused(&RULE);
    }
    claim_for(61).clean();
    claim_for(1).clean();
}

#[test]
fn a_heartbeat_moves_forward_and_extends_within_bounds() {
    let forge = Forge::llm_with(&HELD, "");
    let a = forge.checkout("agent-a");
    let beat = |key: &str, minutes: i64| a.heartbeat(ONE).set(ONE, &[(key, &forge.time(minutes))]).attempt();
    beat("lease_until", 242).refused(&RULE).says("at most 4 hours");
    beat("lease_until", 241).clean();
    beat("heartbeat_at", -45).refused(&RULE).says("goes back");
    beat("claimed_at", 0).refused(&RULE).says("under one claim");
    a.set(ONE, &[("lease_until", &forge.time(45))]).attempt().refused(&RULE).says("without a heartbeat");
    a.set(ONE, &[("lease_until", &forge.time(5))]).attempt().clean();
    a.by("guest").set(ONE, &[("lease_until", &forge.time(5))]).attempt().warned(&["not-holder"]);
    forge.wait_minutes(600);
    a.heartbeat(ONE).attempt().clean();
}

#[test]
fn timestamps_are_not_ahead_of_the_judge() {
    let forge = Forge::llm_with(&HELD, "");
    let (a, rule) = (forge.checkout("agent-a"), ["future-timestamp"]);
    a.heartbeat(ONE)
        .set(ONE, &[("heartbeat_at", &forge.time(120))])
        .attempt()
        .refused(&rule)
        .snapshot("future-timestamp");
    a.heartbeat(ONE).set(ONE, &[("heartbeat_at", &forge.time(5))]).attempt().clean();
    for key in ["claimed_at", "heartbeat_at"] {
        a.by("agent-b").claim(TWO).set(TWO, &[(key, &forge.time(6))]).attempt().refused(&rule);
    }
}

#[test]
fn a_lapsed_lease_is_a_warning_of_check_and_commit_msg_only() {
    let forge = Forge::llm_with(&HELD, "");
    let a = forge.checkout("agent-a").with_hooks();
    a.guard(&["check"]).clean();
    a.guard(&["check", "--now", "2026-06-01T10:15:00Z"]).warned(&["lease-expired"]).snapshot("lease-expired");
    forge.wait_minutes(60);
    a.write("code", "code").sh("git add -A; git commit -qm Work").warned(&["lease-expired"]);
    a.sh("git push -q").clean();
}
