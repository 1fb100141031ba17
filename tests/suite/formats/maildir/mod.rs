//! The maildir fixture, and the verbs of its script.

mod board;
mod merges;
mod tasks;
mod text;

use super::{fixture, seeded};
use crate::support::{Checkout, Forge};

pub const FIXTURE: [(&str, &str); 3] = [
    fixture!("maildir", "backlog/AGENTS.md"),
    fixture!("maildir", "backlog/todo/export-plan.md"),
    fixture!("maildir", "backlog/done/schema-plan.md"),
];
const AGENTS: &str = FIXTURE[0].0;
const OPEN: &str = FIXTURE[1].0;
const FINISHED: &str = FIXTURE[2].0;
const IN_FLIGHT: &str = "backlog/doing/export-plan.md";
const STUB: &str = "# Import orders\n\nTo be described.\n\n---\n";

fn forge() -> Forge {
    seeded(&[&FIXTURE])
}

/// A board on which agent-a has claimed the task.
fn forge_at_work() -> Forge {
    let forge = forge();
    Script(&forge.checkout("agent-a")).claim().0.commit("Claim").push().clean();
    forge
}

/// Does to the fixture's open task what the script would, without the script's checks.
#[derive(Clone, Copy)]
struct Script<'a>(&'a Checkout<'a>);

impl Script<'_> {
    fn path(self) -> String {
        let stages = std::fs::read_dir(self.0.dir.join("backlog")).unwrap().map(|entry| entry.unwrap().file_name());
        let mut paths = stages.map(|stage| format!("backlog/{}/export-plan.md", stage.display()));
        paths.find(|path| self.0.dir.join(path).exists()).unwrap()
    }

    fn put(self, stage: &str) -> Self {
        self.0.rename(&self.path(), &format!("backlog/{stage}/export-plan.md"));
        self
    }

    fn log_at(self, minutes: i64, entry: &str) -> Self {
        self.0.append(&self.path(), &format!("- {} {entry}\n", self.0.forge.time(minutes)));
        self
    }

    fn log(self, entry: &str) -> Self {
        self.log_at(0, entry)
    }

    fn edit(self, old: &str, new: &str) -> Self {
        self.0.replace(&self.path(), old, new);
        self
    }

    fn claim(self) -> Self {
        self.put("doing").log(&format!("advanced to=doing claimer={} branch=main", self.0.who))
    }

    fn advance(self, stage: &str) -> Self {
        self.put(stage).log(&format!("advanced to={stage}"))
    }

    fn rescue_at(self, minutes: i64) -> Self {
        self.log_at(minutes, &format!("rescued claimer={} branch=main", self.0.who))
    }

    fn fail(self) -> Self {
        self.put("failed").log("failed | the disk is full")
    }

    fn retry(self) -> Self {
        self.put("todo").log("retried | there is room now")
    }
}
