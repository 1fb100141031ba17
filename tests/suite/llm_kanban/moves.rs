//! Transitions, and what never changes.

use crate::support::Forge;
use crate::support::llm::{DONE, HELD, NO_CLAIM, ONE, TWO, path, proven, story};

const STATUSES: [&str; 5] = ["backlog", "ready", "in-progress", "in-review", "done"];

#[test]
fn every_move_is_judged_by_the_table() {
    let table: [(&str, &[&str]); 5] = [
        ("backlog", &["ready"]),
        ("ready", &["backlog", "in-progress"]),
        ("in-progress", &["in-review", "ready"]),
        ("in-review", &["done", "in-progress", "ready"]),
        ("done", &[]),
    ];
    for (from, legal) in table {
        let claim: &[_] = if from.starts_with("in-") { &HELD } else { &[] };
        let forge = Forge::llm_with(&[claim, &[("status", from), DONE[1]]].concat(), "");
        let a = forge.checkout("agent-a");
        for to in STATUSES.into_iter().filter(|to| *to != from) {
            match to {
                "in-progress" if claim.is_empty() => a.claim(ONE),
                "backlog" | "ready" => a.set(ONE, &NO_CLAIM),
                _ => &a,
            };
            let ran = a.set(ONE, &[("status", to)]).attempt();
            if legal.contains(&to) {
                ran.clean()
            } else {
                ran.refused(&["illegal-transition"])
            };
        }
        if from != "done" {
            a.close(ONE).set(ONE, &[("superseded_by", TWO)]).attempt().clean();
        }
    }
}

#[test]
fn a_story_starts_at_backlog_or_ready() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    let create = |fields: &[(&str, &str)]| a.write(&path("WB-003"), proven("WB-003", fields)).attempt();
    for fields in [&HELD[..], &[("status", "in-review")], &DONE, &[DONE[0], DONE[1], ("superseded_by", ONE)]] {
        create(fields).refused(&["illegal-transition"]).says("starts at backlog or ready");
    }
    create(&[("claim_generation", "3")]).refused(&["bad-generation"]);
    create(&[("status", "backlog")]).clean();
    create(&[]).clean();
}

#[test]
fn an_epic_closes_directly_once_it_has_children_that_are_all_done() {
    let forge = Forge::llm_with(&[("type", "epic"), ("status", "backlog")], "");
    let a = forge.checkout("agent-a");
    a.close(ONE).attempt().refused(&["illegal-transition"]).says("only if it has children");
    a.write(&path("WB-003"), story("WB-003", &[("epic", ONE)])).submit("Plan the epic").clean();
    a.close(ONE).attempt().refused(&["illegal-transition"]).says("WB-003 is not");
    a.close("WB-003").set("WB-003", &[("superseded_by", TWO)]).submit("Drop WB-003").clean();
    a.close(ONE).attempt().clean();
    a.close(TWO)
        .set(TWO, &[("type", "epic")])
        .set("WB-003", &[("epic", TWO)])
        .attempt()
        .refused(&["illegal-transition"]);
}

#[test]
fn a_story_keeps_its_file() {
    let forge = Forge::llm(&[]);
    let (a, rule) = (forge.checkout("agent-a"), ["item-deleted"]);
    a.remove(&path(ONE)).attempt().refused(&rule).snapshot("item-deleted");
    a.set(ONE, &[("id", "WB-003")]).rename(&path(ONE), &path("WB-003")).attempt().refused(&rule);
    for place in ["kanban/archive/WB-001.md", "kanban/stories/_WB-001.md", "kanban/stories/WB-001.txt"] {
        a.rename(&path(ONE), place).attempt().refused(&rule);
    }
    a.remove("kanban").attempt().refused(&rule);
    a.run(&format!("chmod +x {}", path(ONE))).attempt().clean();
}

#[test]
fn creation_and_completion_are_history() {
    let forge = Forge::llm_with(&DONE, "");
    let (a, rule) = (forge.checkout("agent-a"), ["immutable-field"]);
    a.set(TWO, &[("created", "2026-06-01")]).attempt().refused(&rule).snapshot("immutable-field");
    for field in [("created", "null"), ("completed", "2026-06-02"), ("accepted_by", "lead"), ("superseded_by", TWO)] {
        a.set(ONE, &[field]).attempt().refused(&rule);
    }
    a.set(ONE, &[("created", "2026-05-30T14:00:00Z"), ("title", "Filter by colour")]).attempt().clean();
    a.set(TWO, &[("completed", "2026-06-02")]).attempt().warned(&["implausible-date"]);
}

#[test]
fn activity_only_grows() {
    let (first, second) = ("- 2026-05-30T14:00:00Z lead: created\n", "- 2026-05-31T10:00:00Z lead: refined\n");
    let forge = Forge::llm(&[(&path(ONE), &(story(ONE, &[]) + second))]);
    let (a, file, rule) = (forge.checkout("agent-a"), path(ONE), ["log-rewritten"]);
    a.replace(&file, "lead: refined", "agent-a: refined").attempt().refused(&rule).snapshot("log-rewritten");
    a.replace(&file, first, "").attempt().refused(&rule);
    a.replace(&file, first, "").append(&file, first).attempt().refused(&rule).says("reordered");
    a.replace(&file, "## Activity", "## History").attempt().refused(&rule);
    a.replace(&file, second, &format!("- 2026-05-31T08:00:00Z agent-a: asked\n{second}")).attempt().clean();
    a.replace(&file, second, &second.replacen("- ", "\n* ", 1)).attempt().clean();
}
