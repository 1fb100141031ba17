//! The commands for working on an item, and the transaction that lands them.

mod checkout;
mod clones;
mod failures;
mod forks;
mod networks;
mod no_remote;
mod odd_checkouts;
mod run;
mod salvage;
mod shelves;
mod working;

use crate::support::llm::path;
use crate::support::{Checkout, Forge};

/// The story as the server has it.
fn landed(forge: &Forge, id: &str) -> String {
    forge.git(&["show", &format!("main:{}", path(id))]).ok().stdout
}

fn landed_field(forge: &Forge, id: &str, key: &str) -> String {
    landed(forge, id).lines().find_map(|line| line.strip_prefix(&format!("{key}: "))).expect(key).to_owned()
}

/// All that a command must leave alone.
fn checkout_state(clone: &Checkout<'_>) -> String {
    let views = "git rev-parse HEAD; git status --porcelain; git diff; git diff --cached; git stash list
                 cat \"$(git rev-parse --git-path ORIG_HEAD)\" \"$(git rev-parse --git-path FETCH_HEAD)\" || true";
    clone.sh(views).ok().stdout
}

/// Commits a file through the hooks, and gives the message.
fn commit_code(clone: &Checkout<'_>, name: &str) -> String {
    clone.forge.wait(chrono::TimeDelta::seconds(1));
    clone
        .write(name, name)
        .sh(&format!("git add {name}; git commit -qm 'Add {name}'; git log -1 --format=%B"))
        .ok()
        .stdout
}

/// Another work tree or clone in the same hands.
fn beside<'a>(clone: &Checkout<'a>, name: &str) -> Checkout<'a> {
    Checkout { forge: clone.forge, dir: clone.forge.home().join(name), who: clone.who.clone() }
}

/// The names of the server's salvage branches, one a line.
fn salvage_branches(forge: &Forge) -> String {
    forge.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads/salvage"]).ok().stdout.trim().to_owned()
}
