//! A story and its code: handing in, review, merging, and what waits for it.

mod brief;
mod deciding;
mod formats;
mod handing_in;
mod histories;
mod reverts;
mod views;

use serde_json::Value;

use crate::support::llm::{ONE, path, story};
use crate::support::{Checkout, Forge};

const HAND_IN: [&str; 7] = ["move", "--to", "in-review", "--tick", "all", "--evidence", "It works"];

/// WB-001 is for lead to accept.
fn gated(files: &[(&str, &str)]) -> Forge {
    let one = story(ONE, &[("requires_acceptance", "true")]);
    Forge::llm(&[&[(&*path(ONE), &*one), ("app.txt", "old\n")], files].concat())
}

/// agent-a holds WB-001, and has one commit for it on the branch `topic`.
fn at_work(forge: &Forge) -> Checkout<'_> {
    let agent = forge.checkout("agent-a");
    agent.run("kanban-guard install; kanban-guard claim 1; git switch -qc topic");
    add(&agent, "report.txt");
    agent
}

/// The same, pushed and handed in.
fn in_review(forge: &Forge) -> Checkout<'_> {
    let agent = at_work(forge);
    agent.run("git push -qu origin topic").guard(&HAND_IN).clean();
    agent
}

/// Commits a new file through the hooks.
fn add(clone: &Checkout<'_>, name: &str) {
    clone.forge.wait(chrono::TimeDelta::seconds(1));
    clone.run(&format!("echo '{name}' >{name}; git add {name}; git commit -qm 'Add {name}'"));
}

fn work(clone: &Checkout<'_>) -> Value {
    clone.guard(&["show", "1", "--format", "json"]).ok().json()["work"].clone()
}

fn landed(forge: &Forge) -> String {
    forge.git(&["show", &format!("main:{}", path(ONE))]).ok().stdout
}

fn has(forge: &Forge, revision: &str) -> bool {
    forge.git(&["cat-file", "-e", revision]).code == 0
}
