//! The pi-kanban fixture, and the calls of its tool.

mod board;
mod merges;
mod tasks;

use super::{fixture, seeded};
use crate::support::{Checkout, Forge};

pub const FIXTURE: [(&str, &str); 3] = [
    fixture!("pi-kanban", ".pi/kanban/workflow.yaml"),
    fixture!("pi-kanban", ".pi/kanban/counter.json"),
    fixture!("pi-kanban", ".pi/kanban/tasks/T-0001.md"),
];
const WORKFLOW: &str = FIXTURE[0].0;
const COUNTER: &str = FIXTURE[1].0;
const TASK: &str = FIXTURE[2].0;

fn forge() -> Forge {
    seeded(&[&FIXTURE])
}

/// A board on which agent-a is working on the task.
fn forge_at_work() -> Forge {
    let forge = forge();
    Tool(&forge.checkout("agent-a")).start().0.commit("Start").push().clean();
    forge
}

fn path(number: u32) -> String {
    format!(".pi/kanban/tasks/T-{number:04}.md")
}

/// Writes to the fixture's task what the tool would, without the tool's checks.
#[derive(Clone, Copy)]
struct Tool<'a>(&'a Checkout<'a>);

impl Tool<'_> {
    fn get(self, key: &str) -> Option<String> {
        self.0.read(TASK).lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(": ")?.to_owned()))
    }

    /// An empty value removes the field.
    fn set(self, key: &str, value: &str) -> Self {
        let line = if value.is_empty() { String::new() } else { format!("\n{key}: {value}") };
        match self.get(key) {
            Some(old) => self.0.replace(TASK, &format!("\n{key}: {old}"), &line),
            None => self.0.replace(TASK, "\ncreated:", &format!("{line}\ncreated:")),
        };
        self
    }

    fn entry(self, keys: &str) -> Self {
        self.0.replace(
            TASK,
            "\n---\n",
            &format!("\n  - {{at: '{}', by: {}, {keys}}}\n---\n", self.0.forge.time(0), self.0.who),
        );
        self
    }

    fn count_call(self) -> Self {
        self.set("rev", &(self.get("rev").unwrap().parse::<u32>().unwrap() + 1).to_string())
    }

    fn move_to(self, status: &str) -> Self {
        let from = self.get("status").unwrap();
        self.entry(&format!("action: move, from: {from}, to: {status}")).set("status", status).count_call()
    }

    /// `action` is `assign` or `force-assign`, perhaps with more keys.
    fn take(self, action: &str) -> Self {
        self.entry(&format!("action: {action}, assignee: {}", self.0.who)).set("assignee", &self.0.who).count_call()
    }

    fn take_over(self) -> Self {
        self.take("force-assign, forced: true, reason: the holder is away")
    }

    fn release(self, more_keys: &str) -> Self {
        let holder = self.get("assignee").unwrap();
        self.entry(&format!("action: unassign, assignee: {holder}{more_keys}")).set("assignee", "").count_call()
    }

    fn start(self) -> Self {
        self.move_to("working").take("assign")
    }

    fn finish(self) -> Self {
        self.move_to("done").release("")
    }

    fn comment(self, text: &str) -> Self {
        self.0.append(
            TASK,
            &format!("\n<!-- kanban:comment at={} by={} -->\n{text}\n", self.0.forge.time(0), self.0.who),
        );
        self.count_call()
    }

    fn create(self, number: u32, title: &str) -> Self {
        let text = FIXTURE[2].1.replace("T-0001", &format!("T-{number:04}")).replace("Page the order list", title);
        self.0.write(&path(number), text.replace("2026-06-01T08:00:00.000Z", &self.0.forge.time(0)));
        self.0.write(COUNTER, format!("{{\"next\": {}}}\n", number + 1));
        self
    }
}
