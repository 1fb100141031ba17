//! Values that are well formed but unlikely to be true. These are warnings, and only for the commit that sets the value.

use chrono::{NaiveDate, TimeDelta};

use super::story::{ACTIVITY, CRITERIA, DONE, EVIDENCE, Story};
use super::{LlmBoard, config};
use crate::base::error::Result;
use crate::base::words::{clip, list, nearest};
use crate::boards::Values;
use crate::document::{markdown, time};
use crate::model::SETTINGS_FILE;
use crate::model::finding::Finding;
use crate::model::identity::{Identity, same_handle};
use crate::model::item::{LogEntry, Prose};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;

const OWNERS: [&str; 3] = ["owner", "acceptance_owner", "blocked_owner"];
const DATES: [&str; 3] = ["updated", "completed", "blocked_since"];
/// A date is written in its author's time zone, and none is further ahead of UTC.
const EARLIEST_ZONE: TimeDelta = TimeDelta::hours(14);

pub fn check(board: &LlmBoard, values: &Values<'_>, out: &mut Vec<Finding>) -> Result<()> {
    let change = FieldChange { board, values, old: values.old.map(Story), new: Story(values.new) };
    let mut found = Vec::new();
    for key in OWNERS.into_iter().filter(|key| change.sets(key)) {
        found.extend(change.unknown_handle(key)?);
    }
    found.extend(DATES.into_iter().filter(|key| change.sets(key)).filter_map(|key| change.odd_date(key)));
    if let Some(old) = change.old {
        found.extend(done_changed(old, change.new));
        if let Some(agent) = values.author.filter(|author| author.is_only_an_agent()) {
            found.extend(change.line_of_another(old, agent));
            found.extend(change.needless_acceptance(old, agent));
        }
    }
    out.extend(found.into_iter().map(|finding| finding.remedy(Remedy::None)));
    Ok(())
}

struct FieldChange<'a> {
    board: &'a LlmBoard,
    values: &'a Values<'a>,
    old: Option<Story<'a>>,
    new: Story<'a>,
}

impl FieldChange<'_> {
    fn sets(&self, key: &str) -> bool {
        self.new.text(key).is_some_and(|new| self.old.and_then(|old| old.text(key)) != Some(new))
    }

    fn handles(&self) -> impl Iterator<Item = &str> {
        let roster = self.values.roster;
        let members =
            roster.actors.iter().chain(roster.registry.iter().copied()).chain(self.board.agents.iter().flatten());
        members.map(|member| &member.handle).chain(roster.maintainers).map(String::as_str)
    }

    fn unknown_handle(&self, key: &str) -> Result<Option<Finding>> {
        let Some(handle) = self.new.text(key).filter(|own| !self.handles().any(|known| same_handle(known, own))) else {
            return Ok(None);
        };
        let meant = nearest(handle, self.handles());
        // Where no people are listed, a name that is not an agent's is most likely a person's.
        let roster = self.values.roster;
        if meant.is_none() && roster.actors.is_empty() && roster.maintainers.is_empty() {
            return Ok(None);
        }
        // The same commit may register the agent.
        let registered = self.values.board.text(config::AGENTS)?.and_then(|text| config::read_agents(&text.ok()?).ok());
        if registered.iter().flatten().any(|agent| same_handle(&agent.handle, handle)) {
            return Ok(None);
        }
        let message = format!("`{key}` of {} is `{}`, who is on no list", self.new.id, clip(handle));
        let mend = meant.map_or_else(|| "correct it".to_owned(), |meant| format!("write `{meant}`"));
        let help = format!("{mend}, or add that handle to {} or to `actors` in {SETTINGS_FILE}.", config::AGENTS);
        Ok(Some(self.new.at(key, Rule::UnknownHandle, message, help)))
    }

    fn odd_date(&self, key: &str) -> Option<Finding> {
        let (node, now) = (self.new.fields.get(key)?, self.values.now);
        let day = |key: &str| -> Option<NaiveDate> { Some(time::leading_date(self.new.text(key)?.trim())?.0) };
        let flaw = match day("created") {
            _ if node.date()? - now > EARLIEST_ZONE => "lies in the future".to_owned(),
            Some(created) if day(key)? < created => format!("lies before its creation on {created}"),
            _ => return None,
        };
        let message = format!("`{key}` of {} is {}, which {flaw}", self.new.id, node.describe());
        Some(self.new.at(key, Rule::ImplausibleDate, message, format!("correct it; today is {}.", now.date_naive())))
    }

    fn line_of_another(&self, old: Story<'_>, agent: Identity<'_>) -> Option<Finding> {
        let is_another = |name: &&str| {
            !agent.is(name) && self.handles().chain(self.new.handles()).any(|known| same_handle(known, name))
        };
        let added = LogEntry::surplus(self.new.log(ACTIVITY), old.log(ACTIVITY));
        let (line, name) =
            added.iter().find_map(|entry| Some((entry.line, signer(&entry.text).filter(is_another)?)))?;
        // An edited line is reported as such.
        LogEntry::first_lost(old.log(ACTIVITY), self.new.log(ACTIVITY)).is_none().then(|| {
            let message =
                format!("{} adds an Activity line to {} in the name of {}", agent.label(), self.new.id, clip(name));
            let help = format!("sign it `{}:`, and say in the text what {} told you.", agent.label(), clip(name));
            self.new.finding(Rule::Misattributed, message, help).line(line)
        })
    }

    fn needless_acceptance(&self, old: Story<'_>, agent: Identity<'_>) -> Option<Finding> {
        let by = self
            .new
            .text("accepted_by")
            .filter(|_| self.sets("accepted_by") && !old.is_gated() && !self.new.is_gated())?;
        let is_its_own = agent.is(by) && old.text("acceptance_owner").is_some_and(|owner| agent.is(owner));
        (!is_its_own).then(|| {
            let message = format!("{} marks {} as accepted by {}", agent.label(), self.new.id, clip(by));
            let help = "leave `accepted_by` to the acceptance owner. This story needs no acceptance to be done.";
            self.new.at("accepted_by", Rule::Misattributed, message, help)
        })
    }
}

/// The name in `- TIME name: text` or `- name TIME: text`.
fn signer(entry: &str) -> Option<&str> {
    let words = entry.strip_prefix("- ")?.split_whitespace().take(4);
    let mut bare = words.map(|word| (word, word.trim_matches(|c: char| !c.is_alphanumeric())));
    let is_dated = bare.clone().take(2).any(|(_, word)| time::leading_date(word).is_some());
    let (written, name) = bare.find(|(_, word)| word.starts_with(char::is_alphabetic) && *word != "UTC")?;
    // In `- TIME lead asked for more`, the name is only the start of a sentence.
    let is_set_apart = written != name || entry[2..].starts_with(name);
    (is_dated && is_set_apart).then_some(name)
}

/// Supplying what a done story lacked is a mend, and no change to the record.
fn done_changed(old: Story<'_>, new: Story<'_>) -> Option<Finding> {
    if old.status() != DONE || new.status() != DONE {
        return None;
    }
    let section_changes = |title: &str| {
        let is_whole = |section: &&Prose| {
            !markdown::is_placeholder(&section.text) && section.checklist.iter().all(|(_, ticked)| *ticked)
        };
        old.section(title).filter(is_whole).is_some_and(|old| new.section(title).is_none_or(|new| new.text != old.text))
    };
    let parts = [
        ("points", old.points().is_some() && old.differs(new, "points")),
        ("sprint", old.differs(new, "sprint")),
        (CRITERIA, section_changes(CRITERIA)),
        (EVIDENCE, section_changes(EVIDENCE)),
    ];
    let changed: Vec<&str> = parts.into_iter().filter(|(_, changes)| *changes).map(|(part, _)| part).collect();
    let first = *changed.first()?;
    let message = format!("{} is done, but this changes its {}", new.id, list(&changed, "and"));
    let help = "a done story is the record of what was accepted. Say under Activity why it changes, or put it back.";
    Some(match first {
        CRITERIA | EVIDENCE => {
            new.finding(Rule::DoneChanged, message, help).line(new.section(first).map_or(1, |section| section.line))
        }
        key => new.at(key, Rule::DoneChanged, message, help),
    })
}
