//! Whose work is this? Where a claim stands, which one is in hand, and that work always carries it.

mod agents;
mod in_hand;
mod stamps;
mod standing;

use crate::support::llm::{ONE, SETTINGS, path, story};
use crate::support::{Checkout, Forge, Ran};

const HAND_IN: &str = "kanban-guard move --to in-review --tick all --evidence Tested";
const LAND: &str = "git pull -q --rebase origin main; git push -q origin HEAD:main";
const STALE: &[&str] = &["stale-generation"];

/// WB-001 waits for lead's acceptance, and WB-002 for nobody's.
fn board() -> Forge {
    let gated = story(ONE, &[("requires_acceptance", "true"), ("acceptance_owner", "lead")]);
    Forge::llm(&[(SETTINGS, "maintainers: [lead]\n"), (&path(ONE), &gated), ("src/app", "app\n")])
}

/// A fresh clone that has claimed WB-001, on the new branch `one`.
fn at_work<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    let agent = forge.checkout(who);
    agent.run("kanban-guard claim 1").start("one");
    agent
}

/// Lets the lease on WB-001 run out, and has `who` reclaim it in a fresh clone.
fn overtake<'a>(forge: &'a Forge, who: &str) -> Checkout<'a> {
    forge.wait_minutes(300);
    let heir = forge.checkout(who);
    heir.run("kanban-guard reclaim 1");
    heir
}

impl Checkout<'_> {
    fn start(&self, branch: &str) -> &Self {
        self.run(&format!("git fetch -q; git switch -q --no-track -c {branch} origin/main"))
    }

    /// Commits a new file through the hooks.
    fn add_file(&self, name: &str) -> Ran {
        self.forge.wait(chrono::TimeDelta::seconds(1));
        self.write(&format!("src/{name}"), format!("{name}\n")).sh(&format!("git add -A; git commit -qm 'Add {name}'"))
    }

    /// The items that the last commit is stamped with.
    fn stamped(&self) -> String {
        self.sh("git log -1 --format=%B | sed -n 's/^Kanban-Claim: \\([^ ]*\\).*/\\1/p' | xargs")
            .ok()
            .stdout
            .trim()
            .to_owned()
    }

    /// The items that new work is stamped with.
    #[track_caller]
    fn stamp_of(&self, name: &str) -> String {
        self.add_file(name).ok();
        self.stamped()
    }

    /// What the server says to this branch on top of `main`.
    fn arrive(&self) -> Ran {
        self.run("git pull -q --rebase origin main").land()
    }

    fn hand_in(&self) -> &Self {
        self.run("git push -q origin HEAD").run(HAND_IN)
    }
}
