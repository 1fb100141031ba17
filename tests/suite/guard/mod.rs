//! What the judge does for every format, shown on an llm-kanban board.

mod branches;
mod catalogue;
mod commands;
mod copies;
mod fence;
mod findings;
mod force_pushes;
mod landed_copies;
mod merge_shapes;
mod merges;
mod overrides;
mod pasted_help;
mod pushers;
mod remedies;
mod settings;
mod stamping;

use crate::support::llm::{HELD, ONE};
use crate::support::{Checkout, Forge};

const MAINTAINED: &str = "maintainers: [lead]\n";
const SCHEMA: &str = "kanban/schema.yaml";
/// The claim line of [`HELD`], and of the reclaim by [`take_over`].
const FIRST_CLAIM: &str = "Kanban-Claim: WB-001 generation=1 claim=agent-a.1";
const SECOND_CLAIM: &str = "Kanban-Claim: WB-001 generation=2 claim=agent-b.2";

/// A server on which agent-a holds WB-001 and lead is the maintainer.
fn held() -> Forge {
    Forge::llm_with(&HELD, MAINTAINED)
}

/// Lets the lease on WB-001 run out, and lands the reclaim of agent-b, whose clone it gives.
fn take_over(forge: &Forge) -> Checkout<'_> {
    forge.wait_minutes(300);
    let heir = forge.checkout("agent-b");
    heir.claim(ONE).commit("Reclaim WB-001").push().clean();
    heir
}

impl Checkout<'_> {
    /// Commits work with these lines in its message.
    fn work_under(&self, lines: &str) -> &Self {
        self.work(&format!("Filter by colour\n\n{lines}"))
    }

    /// Commits an `illegal-transition`.
    fn jump(&self, id: &str, message: &str) -> &Self {
        self.set(id, &[("status", "in-review")]).commit(message)
    }

    /// Gives the whole board as `revision` has it.
    fn take_board(&self, revision: &str) -> &Self {
        self.run(&format!("git checkout -q --no-overlay {revision} -- kanban"))
    }

    /// Merges the server's `main` into this branch, as `git pull` does, with the board of `revision`.
    fn pull_taking(&self, revision: &str) -> &Self {
        self.merge("origin/main", |here| _ = here.take_board(revision))
    }

    fn pull(&self) -> &Self {
        self.run("git pull -q --no-rebase --no-edit")
    }

    /// Leaves the commits made so far on the branch `topic`, and stands on the server's `main`.
    fn shelve(&self) -> &Self {
        self.run("git branch -f topic").sync()
    }

    /// Stages the net change of `revision`, and commits it with the message that git proposes.
    fn squash(&self, revision: &str) -> &Self {
        self.run(&format!("git merge -q --squash {revision}; git commit -q --no-edit"))
    }
}
