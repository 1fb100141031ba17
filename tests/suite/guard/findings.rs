//! How findings are reported.

use serde_json::json;

use crate::support::Forge;
use crate::support::llm::{ONE, TWO, path, story};

#[test]
fn json_has_every_key_and_null_where_one_does_not_apply() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    let report = a.jump(ONE, "Jump\n\nKanban-Claim: mine").guard(&["check-range", "--format", "json"]).json();
    assert_eq!([&report["version"], &report["ok"]], [&json!(1), &json!(false)]);
    let keys = |at: usize| {
        json!(["rule", "level", "commit", "path", "line", "item"].map(|key| report["findings"][at].get(key).unwrap()))
    };
    assert_eq!(keys(0), json!(["unknown-claim", "error", a.head(), null, null, null]));
    assert_eq!(keys(1), json!(["illegal-transition", "error", a.head(), path(ONE), 6, ONE]));
    let clean = a.guard(&["check", "--format", "json"]).ok().json();
    assert_eq!([&clean["ok"], &clean["findings"]], [&json!(true), &json!([])]);
}

#[test]
fn all_findings_come_in_one_run_oldest_first_and_once_a_push() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.set(TWO, &[("points", "4")]).commit("Estimate").jump(ONE, "Jump");
    let said = a.sh("git push -q origin main main:topic").text();
    let headings: Vec<&str> =
        said.lines().filter_map(|line| Some(line.strip_prefix("error[")?.split_once(']')?.0)).collect();
    assert_eq!(headings, ["invalid-field", "illegal-transition"]);
}

#[test]
fn human_output_stops_after_fifty() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    for id in (100..153).map(|number| format!("WB-{number}")) {
        a.write(&path(&id), story(&id, &[("points", "4")]));
    }
    assert_eq!(a.guard(&["check"]).says("3 more findings").stdout.matches("error[").count(), 50);
    assert_eq!(a.guard(&["check", "--format", "json"]).json()["findings"].as_array().unwrap().len(), 53);
}

#[test]
fn text_from_the_repository_cannot_steer_a_terminal_or_a_runner() {
    let forge = Forge::llm(&[]);
    let a = forge.checkout("agent-a");
    a.set(ONE, &[("priority", r#""\e[2J\n::error::x\n    touch run""#)]).commit("\u{1b}[31m ##[group]");
    a.set(TWO, &[("sprint", r#""x\n    touch run""#)]).commit("Plan");
    a.claim(TWO).set(TWO, &[("claimed_by", r#""x\n    touch run""#)]).commit("Claim");
    a.set(
        TWO,
        &[("status", "in-review"), ("requires_acceptance", "true"), ("acceptance_owner", r#""x\n    touch run""#)],
    );
    a.commit("Review").prove(TWO).close(TWO).commit("Close");
    let said = a.guard(&["check-range"]).says("acceptance-required").says("not-holder").stdout;
    assert!(!said.contains('\u{1b}') && !said.contains("##["), "{said}");
    assert!(said.lines().map(str::trim).all(|line| !line.starts_with("::") && !line.starts_with("touch")), "{said}");
}
