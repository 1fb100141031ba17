//! One story, while a command edits it.

use crate::base::error::{Error, Result};
use crate::base::words::{count, list};
use crate::boards::Acting;
use crate::boards::llm::story::{ACTIVITY, SECTIONS, Story};
use crate::document::edit::{Editor, Yaml, escape};
use crate::document::time;
use crate::model::action::{FileEdit, Proof, Proposal, Ticks};

/// In the order of the standard.
pub const FIELDS: [&str; 28] = [
    "schema_version",
    "id",
    "title",
    "type",
    "status",
    "blocked",
    "blocked_owner",
    "blocked_since",
    "action_needed",
    "sprint",
    "points",
    "priority",
    "owner",
    "acceptance_owner",
    "requires_acceptance",
    "accepted_by",
    "superseded_by",
    "epic",
    "depends_on",
    "created",
    "updated",
    "completed",
    "claimed_by",
    "claim_id",
    "claimed_at",
    "heartbeat_at",
    "lease_until",
    "claim_generation",
];
pub const HEADINGS: [&str; 4] = [SECTIONS[0].1, SECTIONS[1].1, SECTIONS[2].1, SECTIONS[3].1];
const CRITERIA: &str = HEADINGS[0];
const EVIDENCE: &str = HEADINGS[2];

pub struct StoryEdit<'a> {
    pub acting: &'a Acting<'a>,
    /// The story as it has landed.
    pub old: Story<'a>,
    editor: Editor<'static>,
}

impl<'a> StoryEdit<'a> {
    pub fn open(acting: &'a Acting<'a>) -> Result<Self> {
        let old = Story(acting.subject()?);
        Self::over(acting, old, &acting.file(&old.path)?)
    }

    /// Any story of the board, starting from `bytes`.
    pub fn over(acting: &'a Acting<'a>, old: Story<'a>, bytes: &[u8]) -> Result<Self> {
        let editor = Editor::open(bytes).map_err(|why| why.in_file(&old.path))?;
        Ok(Self { acting, old, editor: editor.with_keys(&FIELDS).with_headings(&HEADINGS) })
    }

    pub fn set(&mut self, key: &str, value: impl Into<Yaml>) -> Result<()> {
        self.editor.set(key, value).map_err(|why| why.in_file(&self.old.path))
    }

    pub fn clear(&mut self, keys: &[&str]) -> Result<()> {
        keys.iter().try_for_each(|key| self.editor.clear(key)).map_err(|why| why.in_file(&self.old.path))
    }

    pub fn is_unchanged(&self) -> bool {
        self.editor.text() == self.old.0.text
    }

    /// Ticks criteria and adds evidence, unless the story has it already. Gives what was done, for Activity.
    pub fn prove(&mut self, proof: &Proof) -> Result<Vec<String>> {
        let mut deeds = Vec::from_iter(proof.ticks.as_ref().map(|ticks| self.tick(ticks)).transpose()?.flatten());
        for evidence in proof.evidence.as_deref().into_iter().chain(self.acting.verified).map(escape::paragraphs) {
            let written = self.editor.section(EVIDENCE).map_or("", |range| &self.editor.text()[range]);
            if !format!("\n{written}\n").contains(&format!("\n{evidence}\n")) {
                self.append(EVIDENCE, &evidence)?;
                deeds.push("added evidence".into());
            }
        }
        deeds.dedup();
        Ok(deeds)
    }

    /// Adds those of `criteria` that the story lacks, and tells how many that were.
    pub fn add_criteria(&mut self, criteria: &[String]) -> Result<usize> {
        let before = self.editor.checklist(CRITERIA).len();
        for criterion in criteria.iter().map(|criterion| escape::line(criterion)) {
            let written = self.editor.section(CRITERIA).map_or("", |range| &self.editor.text()[range]);
            if !written.lines().any(|line| line.split_once("] ").is_some_and(|(_, text)| text.trim() == criterion)) {
                self.append(CRITERIA, &format!("- [ ] {criterion}"))?;
            }
        }
        Ok(self.editor.checklist(CRITERIA).len().saturating_sub(before))
    }

    /// Replaces the text before the first heading, and tells whether it was another.
    pub fn retell(&mut self, user_story: &str) -> Result<bool> {
        if let [opening, next, ..] = &self.old.prose[..]
            && opening.text.is_empty()
            && SECTIONS.iter().all(|(title, _)| *title != next.title)
        {
            let id = &self.old.id;
            return Err(Error::usage(format!(
                "{id} opens with a heading, so its user story cannot be told from the rest"
            ))
            .hint(format!("change it with `kanban-guard edit {id}`.")));
        }
        let (text, written) = (escape::paragraphs(user_story), self.editor.section(""));
        if written.is_some_and(|range| self.editor.text()[range].trim() == text) {
            return Ok(false);
        }
        self.editor.replace("", &text).map(|()| true).map_err(|why| why.in_file(&self.old.path))
    }

    pub fn clear_ticks(&mut self) {
        self.editor.clear_ticks(CRITERIA);
    }

    fn tick(&mut self, ticks: &Ticks) -> Result<Option<String>> {
        let before = self.editor.checklist(CRITERIA);
        let chosen = match ticks {
            Ticks::All => (1..=before.len()).collect(),
            Ticks::Numbered(numbers) => numbers.clone(),
        };
        if let Some(beyond) = chosen.iter().find(|number| **number > before.len()) {
            let (id, boxes) = (&self.old.id, count(before.len(), "checklist item"));
            return Err(Error::usage(format!("{id} has no criterion {beyond}: there are {boxes} under {CRITERIA}"))
                .hint(format!("`kanban-guard show {id}` shows them. They count from 1.")));
        }
        self.editor.tick(CRITERIA, |number| chosen.contains(&number));
        let ticked: Vec<usize> = (1..=before.len()).filter(|at| !before[at - 1] && chosen.contains(at)).collect();
        let noun = if ticked.len() == 1 { "criterion" } else { "criteria" };
        Ok((!ticked.is_empty()).then(|| format!("ticked {noun} {}", list(ticked, "and"))))
    }

    fn append(&mut self, heading: &str, markdown: &str) -> Result<()> {
        self.editor.append(heading, markdown).map_err(|why| why.in_file(&self.old.path))
    }

    /// Ends the edit with a line under Activity, which tells of `deed` and quotes the user's remark. The commit's
    /// subject is `verb` and the story's id.
    pub fn propose(self, verb: &str, deed: &str) -> Result<Proposal> {
        let subject = format!("{verb} {}", self.old.id);
        self.propose_as(&subject, Some(deed))
    }

    /// The same for a story that stays where it is, unless there is nothing to tell.
    pub fn propose_note(self, deeds: Vec<String>) -> Result<Proposal> {
        if deeds.is_empty() && self.acting.records.is_empty() {
            return Ok(Proposal::AlreadySo);
        }
        self.propose("Note on", &if deeds.is_empty() { String::new() } else { list(deeds, "and") })
    }

    /// The same with any subject. With no `deed`, Activity stays as it is.
    pub fn propose_as(self, subject: &str, deed: Option<&str>) -> Result<Proposal> {
        Ok(Proposal::edits(subject, vec![self.finish(deed)?]))
    }

    /// The same for a commit that changes more than this story.
    pub fn finish(mut self, deed: Option<&str>) -> Result<FileEdit> {
        self.set("updated", Yaml::date(self.acting.now))?;
        if let Some(deed) = deed {
            self.append(ACTIVITY, &log_entry(self.acting, deed))?;
        }
        Ok(FileEdit::write(&self.old.path, self.editor.bytes()))
    }
}

/// A list item with the time, the handle, `deed`, any records and the user's remark.
pub fn log_entry(acting: &Acting<'_>, deed: &str) -> String {
    let start = format!("{} {}:", time::show(acting.now), acting.handle);
    let Some(records) = acting.recorded(None) else {
        let said: Vec<&str> = [deed].into_iter().chain(acting.remark).filter(|text| !text.is_empty()).collect();
        return format!("- {}", escape::line(&format!("{start} {}", said.join(": "))));
    };
    let remark = acting.remark.map(|remark| format!(": {}", escape::line(remark))).unwrap_or_default();
    format!("- {} {records}{remark}", escape::line(&format!("{start} {deed}")))
}
