//! Claims, reclaims and releases.

use crate::support::Forge;
use crate::support::llm::{HELD, NO_CLAIM, ONE, TWO, path};

const READY: [(&str, &str); 1] = [("status", "ready")];

#[test]
fn a_claim_is_whole_and_fits_the_status() {
    let forge = Forge::llm_with(&HELD, "");
    let (b, rule) = (forge.checkout("agent-b"), ["claim-incomplete"]);
    b.set(TWO, &[("status", "in-progress")]).attempt().refused(&rule).snapshot("claim-incomplete");
    for field in NO_CLAIM {
        b.claim(TWO).set(TWO, &[field]).attempt().refused(&rule);
    }
    b.claim(TWO).set(TWO, &READY).attempt().refused(&rule);
    let a = b.by("agent-a");
    a.set(ONE, &READY).attempt().refused(&rule);
    a.set(ONE, &NO_CLAIM).attempt().refused(&rule);
    a.set(ONE, &[("status", "in-review")]).attempt().clean();
    a.set(ONE, &[("status", "in-review")]).set(ONE, &NO_CLAIM).attempt().clean();
    forge.wait_minutes(60);
    b.claim(ONE).set(ONE, &[("status", "in-review")]).attempt().refused(&rule);
}

#[test]
fn a_claim_is_a_commit_of_its_own() {
    let forge = Forge::llm_with(&HELD, "");
    let (b, rule) = (forge.checkout("agent-b"), ["claim-not-alone"]);
    b.claim(TWO).write("src/basket.rs", "code").attempt().refused(&rule).snapshot("claim-not-alone");
    b.claim(TWO).write("kanban/board.md", "# Board\n").attempt().refused(&rule).says("kanban/board.md");
    b.claim(TWO).note(ONE, "a remark").attempt().refused(&rule);
    b.claim(TWO).set(TWO, &[("priority", "P1")]).attempt().clean();
    b.by("agent-a").heartbeat(ONE).write("src/filter.rs", "code").attempt().clean();
    forge.wait_minutes(60);
    b.claim(ONE).write("src/filter.rs", "code").attempt().refused(&rule);
}

#[test]
fn a_change_of_mode_is_a_change() {
    let forge = Forge::llm(&[("run.sh", "true\n")]);
    let a = forge.checkout("agent-a");
    a.claim(ONE).run("chmod +x run.sh").attempt().refused(&["claim-not-alone"]).says("run.sh");
    a.claim(ONE).run(&format!("chmod +x {}", path(ONE))).attempt().clean();

    // A story's own mode says nothing about it, so a merge may take the mode from one side and the claim from the other.
    a.run(&format!("chmod +x {}", path(ONE))).commit("Make it executable");
    forge.checkout("agent-b").claim(ONE).submit("Claim").clean();
    a.merge("origin/main", |_| {}).land().clean();
}

#[test]
fn the_generation_rises_by_one_with_each_claim() {
    let forge = Forge::llm_with(&HELD, "");
    let (b, rule) = (forge.checkout("agent-b"), ["bad-generation"]);
    b.claim(TWO).set(TWO, &[("claim_generation", "0")]).attempt().refused(&rule).snapshot("bad-generation");
    b.claim(TWO).set(TWO, &[("claim_generation", "2")]).attempt().refused(&rule);
    b.set(TWO, &[("claim_generation", "1")]).attempt().refused(&rule);
    b.set(TWO, &[("claim_generation", "null")]).attempt().clean();
    let a = b.by("agent-a");
    a.heartbeat(ONE).set(ONE, &[("claim_generation", "2")]).attempt().refused(&rule);
    a.set(ONE, &NO_CLAIM).set(ONE, &[READY[0], ("claim_generation", "0")]).attempt().refused(&["stale-generation"]);
    forge.wait_minutes(60);
    b.claim(ONE).set(ONE, &[("claim_generation", "1")]).attempt().refused(&rule);
    b.claim(ONE).set(ONE, &[("claim_id", "agent-a.1")]).attempt().refused(&rule);
    a.claim(ONE).attempt().clean();
}

#[test]
fn a_live_lease_cannot_be_taken() {
    let forge = Forge::llm_with(&HELD, "");
    let (b, rule) = (forge.checkout("agent-b"), ["claim-held"]);
    b.claim(ONE).attempt().refused(&rule).snapshot("claim-held");
    forge.wait_minutes(28);
    b.claim(ONE).set(ONE, &[("claimed_at", &forge.time(3))]).attempt().refused(&rule);
    forge.wait_minutes(3);
    b.claim(ONE)
        .set(ONE, &[("claimed_at", &forge.time(-5)), ("lease_until", &forge.time(30))])
        .attempt()
        .refused(&rule);
    b.claim(ONE).attempt().clean();
}

#[test]
fn a_reclaim_names_the_previous_holder() {
    let forge = Forge::llm_with(&HELD, "");
    let (b, rule) = (forge.checkout("agent-b"), ["reclaim-unrecorded"]);
    forge.wait_minutes(60);
    let reclaim = |words: &str| b.claim(ONE).replace(&path(ONE), "reclaimed from agent-a", words).attempt();
    reclaim("claimed").refused(&rule).snapshot("reclaim-unrecorded");
    reclaim("reclaimed from agent-ab").refused(&rule);
    reclaim("the lease of @Agent-A ran out.").clean();
}

#[test]
fn other_agents_keep_their_hands_off_a_held_story() {
    let forge = Forge::llm_with(&[&HELD[..], &[("acceptance_owner", "agent-c")]].concat(), "maintainers: [lead]");
    let (b, rule) = (forge.checkout("agent-b"), ["not-holder"]);
    let release = [&NO_CLAIM[..], &READY].concat();
    b.set(ONE, &release).attempt().refused(&rule).snapshot("not-holder");
    b.heartbeat(ONE).attempt().refused(&rule);
    b.set(ONE, &[("lease_until", &forge.time(0))]).attempt().refused(&rule);
    b.set(ONE, &[("acceptance_owner", "agent-b")]).attempt().refused(&rule);
    b.note(ONE, "a remark").set(ONE, &[("priority", "P0")]).attempt().clean();
    forge.wait_minutes(60);
    b.set(ONE, &[("status", "in-review")]).attempt().refused(&rule);
    for entitled in ["agent-a", "agent-c", "lead"] {
        b.by(entitled).set(ONE, &release).attempt().clean();
    }
    b.by("stranger").set(ONE, &release).attempt().warned(&rule);
    b.by("stranger").heartbeat(ONE).attempt().clean();
}

#[test]
fn an_agent_has_one_active_claim() {
    let forge = Forge::llm_with(&HELD, "");
    let (a, rule) = (forge.checkout("agent-a"), ["claim-limit"]);
    a.claim(TWO).attempt().refused(&rule).snapshot("claim-limit");
    a.by("agent-b").claim(TWO).attempt().clean();
    forge.wait_minutes(45);
    a.claim(TWO).submit("Claim WB-002 once the other lease has run out").clean();
    a.heartbeat(ONE).attempt().refused(&rule);
    a.heartbeat(ONE)
        .set(ONE, &[("heartbeat_at", &forge.time(-20)), ("lease_until", &forge.time(60))])
        .attempt()
        .refused(&rule);
    a.review(TWO).submit("Review WB-002").clean();
    a.heartbeat(ONE).submit("Go on with WB-001").clean();
    a.set(TWO, &[("status", "in-progress")]).attempt().clean();
}

#[test]
fn only_registered_agents_claim() {
    let forge = Forge::llm(&[]);
    let (d, rule) = (forge.checkout("agent-d"), ["unknown-agent"]);
    d.claim(ONE).attempt().refused(&rule).snapshot("unknown-agent");
    d.by("Agent-A").claim(ONE).attempt().clean();
    d.remove("kanban/agents.yaml").submit("Let anyone claim").warned(&["policy-change"]);
    d.claim(ONE).attempt().clean();
}
