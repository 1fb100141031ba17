//! What an epic does to the choice of work.

use super::ask;
use crate::support::llm::{path, story};
use crate::support::{Checkout, Forge};

const EPIC: (&str, &str) = ("type", "epic");

fn board(stories: &[(&str, &[(&str, &str)])]) -> Forge {
    let files: Vec<(String, String)> = stories.iter().map(|(id, fields)| (path(id), story(id, fields))).collect();
    Forge::llm(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

fn listed(who: &Checkout<'_>, flags: &str) -> Vec<String> {
    let answer = ask(who, &format!("list {flags} --format json")).ok().json();
    answer["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_epic_is_no_work_and_its_stories_wait_with_it() {
    let forge = board(&[
        ("WB-002", &[EPIC, ("depends_on", "[WB-001]")]),
        ("WB-003", &[EPIC, ("epic", "WB-002")]),
        ("WB-004", &[("epic", "WB-003"), ("priority", "P0")]),
    ]);
    let a = forge.checkout("agent-a");
    assert_eq!(listed(&a, "--ready"), ["WB-001"]);
    assert_eq!(listed(&a, "--epic 2"), ["WB-004", "WB-003"]);
    ask(&a, "claim --epic 2").says("WB-004 is waiting for WB-001").says("WB-003 is split into other items");
    ask(&a, "set 2 depends_on=").ok();
    assert_eq!(listed(&a, "--ready"), ["WB-004", "WB-001"]);
}

#[test]
fn an_epic_that_depends_on_its_stories_does_not_hold_them_up() {
    let forge = board(&[
        ("WB-001", &[("epic", "WB-003")]),
        ("WB-002", &[("epic", "WB-003")]),
        ("WB-003", &[EPIC, ("depends_on", "[WB-001, WB-002]")]),
        ("WB-004", &[EPIC]),
    ]);
    assert_eq!(listed(&forge.checkout("agent-a"), "--ready"), ["WB-001", "WB-002", "WB-004"]);
}
