//! The decision-record fixture.

mod claims;
mod items;
pub mod keys;
mod merges;
mod renumbering;

use super::{fixture, seeded};
use crate::support::Forge;

pub const FIXTURE: [(&str, &str); 3] = [
    fixture!("generic", ".kanban-guard.yaml"),
    fixture!("generic", "docs/decisions/0001-one-database.md"),
    fixture!("generic", "docs/decisions/0002-nightly-export.md"),
];
const ACCEPTED: &str = FIXTURE[1].0;
const PROPOSED: &str = FIXTURE[2].0;
const THIRD: &str = "docs/decisions/0003-queue.md";

fn forge() -> Forge {
    forge_with("")
}

/// With one more key in the board's entry.
fn forge_with(key: &str) -> Forge {
    seeded(&[&FIXTURE, &[(FIXTURE[0].0, &format!("{}    {key}\n", FIXTURE[0].1))]])
}

fn record(id: &str, title: &str) -> String {
    format!("---\nid: {id}\ntitle: {title}\nstatus: proposed\n---\n")
}
