//! `schema.yaml` and `agents.yaml`.

use crate::support::Forge;
use crate::support::llm::{HELD, ONE, SETTINGS, TWO, path, story};

const SCHEMA: &str = "kanban/schema.yaml";
const AGENTS: &str = "kanban/agents.yaml";
const LEAD: (&str, &str) = (SETTINGS, "maintainers: [lead]");

#[test]
fn a_board_is_recognised_by_its_content() {
    for (file, text, is_board) in [
        (SCHEMA, "schema_version: 1\n".to_owned(), true),
        (SCHEMA, "statuses: [backlog, ready, in-progress, in-review, done]\n".to_owned(), true),
        (&path(ONE), story(ONE, &[]), true),
        (SCHEMA, "columns: 3\n".to_owned(), false),
        (&path("the-fox"), "Once upon a time.\n".to_owned(), false),
    ] {
        let forge = Forge::new();
        let ran = forge.checkout("lead").write(file, text).guard(&["check"]).ok();
        ran.says(if is_board { "llm-kanban at kanban/" } else { "No board found" });
    }
}

#[test]
fn lease_lengths_and_the_limit_are_read_wherever_they_stand() {
    let values = "first_lease_hours: 0.5, lease_hours: 8, max_active_claims: 2";
    let nested =
        ["claim", "claims", "claim_defaults", "defaults"].map(|key| format!("{key}: {{{values}}}\ntheme: dark"));
    for schema in nested.into_iter().chain([values.replace(", ", "\n")]) {
        let forge = Forge::llm(&[(SCHEMA, &schema), (&path(ONE), &story(ONE, &HELD))]);
        let a = forge.checkout("agent-a");
        a.claim(TWO).attempt().refused(&["lease-invalid"]);
        a.claim(TWO).set(TWO, &[("lease_until", &forge.time(30))]).commit("Claim a second story");
        a.heartbeat(ONE).set(ONE, &[("lease_until", &forge.time(480))]).submit("Heartbeat").clean();
    }
}

#[test]
fn the_registry_is_a_list_or_a_map() {
    for registry in [
        "- agent-a\n- {id: agent-b, email: bot@example.com}",
        "agents: [agent-a, {name: agent-b, emails: [bot@example.com]}]",
        "agent-a:\nagent-b: {aliases: [bot]}",
        "agents: {agent-a: {}, agent-b: {email: bot@example.com}}",
    ] {
        let forge = Forge::llm(&[(AGENTS, registry), (&path(ONE), &story(ONE, &HELD))]);
        forge.checkout("bot").heartbeat(ONE).submit("Heartbeat").refused(&["not-holder"]).says("agent-b changes");
    }
}

#[test]
fn transitions_replace_the_table() {
    let forge = Forge::llm(&[(SCHEMA, "transitions: {ready: [in-review]}")]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("status", "in-review")]).attempt().clean();
    a.set(ONE, &[("status", "backlog")]).attempt().refused(&["illegal-transition"]);
}

#[test]
fn a_commit_cannot_permit_itself_but_may_use_what_it_adds() {
    let forge = Forge::llm(&[LEAD]);
    let lead = forge.checkout("lead");
    lead.append(SCHEMA, "transitions: {ready: [in-review]}\n").set(ONE, &[("status", "in-review")]);
    lead.attempt().refused(&["illegal-transition"]);
    let parked = "statuses: [backlog, ready, parked, in-progress, in-review, done]\ntransitions: {ready: [parked]}\n";
    lead.append(SCHEMA, parked).set(ONE, &[("status", "parked")]);
    lead.attempt().warned(&["nonstandard-board"]).snapshot("nonstandard-board");
    lead.append(SCHEMA, "types: [story, chore]\n")
        .set(ONE, &[("type", "chore")])
        .submit("Add chores")
        .warned(&["nonstandard-board"]);
    lead.set(TWO, &[("type", "chore")]).attempt().clean();
    lead.guard(&["check"]).warned(&["nonstandard-board"]).says("types are");
    lead.remove("kanban/AGENTS.md").guard(&["check"]).says("no AGENTS.md");
}

#[test]
fn a_broken_configuration_is_refused_and_an_old_one_must_be_mended_first() {
    let forge = Forge::llm(&[LEAD]);
    let lead = forge.checkout("lead");
    for (file, text) in [
        (SCHEMA, "statuses: ["),
        (SCHEMA, "transitions: {ready: [finished]}"),
        (SCHEMA, "lease_hours: 2\nclaim: {lease_hours: 3}"),
        (SCHEMA, "max_active_claims: 0"),
        (AGENTS, "- {email: bot@example.com}"),
    ] {
        lead.write(file, text).attempt().refused(&["config-invalid"]);
    }
    forge.unguarded(|| lead.write(SCHEMA, "statuses: [").commit("Break the schema").push().ok());
    lead.note(ONE, "a remark").attempt().refused(&["config-invalid"]);
    lead.write("code", "code").attempt().clean();
    lead.write(SCHEMA, "schema_version: 1").note(ONE, "a remark").attempt().clean();
}

#[test]
fn a_schema_from_the_future_stops_the_board() {
    let forge = Forge::llm(&[LEAD]);
    let (lead, rule) = (forge.checkout("lead"), ["unknown-schema-version"]);
    lead.write(SCHEMA, "schema_version: 2").attempt().refused(&rule);
    forge.unguarded(|| lead.write(SCHEMA, "schema_version: 2").commit("Upgrade").push().ok());
    lead.note(ONE, "a remark").attempt().refused(&rule);
    lead.by("agent-a").write(SCHEMA, "schema_version: 1").attempt().refused(&rule);
    lead.write("code", "code").attempt().clean();
}
