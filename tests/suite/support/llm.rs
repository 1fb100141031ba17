//! The llm-kanban fixture, and what an honest agent does to its stories.

use super::{Checkout, Forge};

pub const ONE: &str = "WB-001";
pub const TWO: &str = "WB-002";
pub const SETTINGS: &str = ".kanban-guard.yaml";
pub const NO_CLAIM: [(&str, &str); 5] = [
    ("claimed_by", "null"),
    ("claim_id", "null"),
    ("claimed_at", "null"),
    ("heartbeat_at", "null"),
    ("lease_until", "null"),
];

/// A claim of agent-a that has half an hour left when a test begins.
pub const HELD: [(&str, &str); 7] = [
    ("status", "in-progress"),
    ("claimed_by", "agent-a"),
    ("claim_id", "agent-a.1"),
    ("claimed_at", "2026-06-01T08:30:00Z"),
    ("heartbeat_at", "2026-06-01T08:30:00Z"),
    ("lease_until", "2026-06-01T09:30:00Z"),
    ("claim_generation", "1"),
];
pub const DONE: [(&str, &str); 2] = [("status", "done"), ("completed", "2026-06-01")];
pub const BLOCKED: [(&str, &str); 4] = [
    ("blocked", "true"),
    ("blocked_owner", "lead"),
    ("blocked_since", "2026-06-01"),
    ("action_needed", "Pick a palette"),
];

pub const FIXTURE: [(&str, &str); 5] = [
    ("kanban/schema.yaml", include_str!("../../../fixtures/llm-kanban/kanban/schema.yaml")),
    ("kanban/agents.yaml", include_str!("../../../fixtures/llm-kanban/kanban/agents.yaml")),
    ("kanban/AGENTS.md", include_str!("../../../fixtures/llm-kanban/kanban/AGENTS.md")),
    ("kanban/stories/WB-001.md", include_str!("../../../fixtures/llm-kanban/kanban/stories/WB-001.md")),
    ("kanban/stories/WB-002.md", include_str!("../../../fixtures/llm-kanban/kanban/stories/WB-002.md")),
];

pub fn path(id: &str) -> String {
    format!("kanban/stories/{id}.md")
}

/// A ready story with these fields changed.
pub fn story(id: &str, fields: &[(&str, &str)]) -> String {
    with_fields(&FIXTURE[3].1.replace(ONE, id), fields)
}

/// The same with its criteria met and its evidence recorded.
pub fn proven(id: &str, fields: &[(&str, &str)]) -> String {
    with_proof(&story(id, fields))
}

fn with_proof(text: &str) -> String {
    text.replace("- [ ]", "- [x]").replace("## Evidence\n\n#", "## Evidence\n\nThe browser tests pass.\n\n#")
}

#[track_caller]
pub fn with_fields(text: &str, fields: &[(&str, &str)]) -> String {
    fields.iter().fold(text.to_owned(), |text, (key, value)| {
        let mut lines = text.lines().skip_while(|line| !line.starts_with(&format!("{key}:")));
        let first = lines.next().expect(key);
        let entries: String =
            lines.take_while(|line| line.starts_with("  - ")).map(|line| [line, "\n"].concat()).collect();
        text.replacen(&format!("\n{first}\n{entries}"), &format!("\n{key}: {value}\n"), 1)
    })
}

impl Forge {
    /// A server with the ready stories WB-001 and WB-002, overlaid with `files`.
    pub fn llm(files: &[(&str, &str)]) -> Self {
        let forge = Self::new();
        forge.seed(&[&FIXTURE[..], files].concat());
        forge
    }

    /// The same with these fields of WB-001 changed, and its criteria met.
    pub fn llm_with(fields: &[(&str, &str)], settings: &str) -> Self {
        Self::llm(&[(&path(ONE), &proven(ONE, fields)), (SETTINGS, settings)])
    }
}

impl Checkout<'_> {
    pub fn field(&self, id: &str, key: &str) -> String {
        self.read(&path(id)).lines().find_map(|line| line.strip_prefix(&format!("{key}: "))).expect(key).to_owned()
    }

    pub fn set(&self, id: &str, fields: &[(&str, &str)]) -> &Self {
        self.write(&path(id), with_fields(&self.read(&path(id)), fields))
    }

    pub fn note(&self, id: &str, text: &str) -> &Self {
        self.append(&path(id), &format!("- {} {}: {text}\n", self.forge.time(0), self.who))
    }

    /// Claims the story, or reclaims it if it is held. The claim's id is the agent's handle and the generation: `agent-a.1`.
    pub fn claim(&self, id: &str) -> &Self {
        let (previous, now) = (self.field(id, "claimed_by"), self.forge.time(0));
        let generation = (self.field(id, "claim_generation").parse::<u32>().unwrap() + 1).to_string();
        self.set(
            id,
            &[
                ("status", "in-progress"),
                ("claimed_by", &self.who),
                ("claim_id", &format!("{}.{generation}", self.who)),
            ],
        )
        .set(id, &[("claimed_at", &now), ("heartbeat_at", &now), ("lease_until", &self.forge.time(60))])
        .set(id, &[("claim_generation", &generation)])
        .note(id, &if previous == "null" { "claimed".to_owned() } else { format!("reclaimed from {previous}") })
    }

    pub fn heartbeat(&self, id: &str) -> &Self {
        self.set(id, &[("heartbeat_at", &self.forge.time(0)), ("lease_until", &self.forge.time(240))])
    }

    /// Meets the criteria and records the evidence.
    pub fn prove(&self, id: &str) -> &Self {
        self.write(&path(id), with_proof(&self.read(&path(id))))
    }

    pub fn review(&self, id: &str) -> &Self {
        self.prove(id).set(id, &[("status", "in-review")]).note(id, "ready for review")
    }

    pub fn close(&self, id: &str) -> &Self {
        self.set(id, &[("status", "done"), ("completed", "2026-06-01")]).set(id, &NO_CLAIM).note(id, "closed")
    }
}
