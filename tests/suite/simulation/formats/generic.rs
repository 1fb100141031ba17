//! Boards that the settings describe, with claims kept in a `Claims` section.

use super::{Deed, Dice, Format, Item, Phase, field, word_after};
use crate::support::Checkout;
use crate::support::llm::with_fields;

const STATUSES: [&str; 4] = ["To Do", "In Progress", "Review", "Done"];
const TRANSITIONS: &str = "transitions: {To Do: [In Progress], In Progress: [To Do, Review], Review: [Done]}";

pub enum Generic {
    Described,
    BacklogMd,
}

impl Generic {
    fn path(&self, id: &str) -> String {
        let title = if let Self::BacklogMd = self { " - Export" } else { "" };
        format!("{}/tasks/{id}{title}.md", self.folder())
    }
}

fn task(id: &str) -> String {
    format!("---\nid: {id}\ntitle: Export\nstatus: To Do\nassignee: []\n---\n\n## Notes\n\nOne a day.\n\n## Claims\n\n")
}

fn put(here: &Checkout<'_>, item: &Item, fields: &[(&str, &str)], entry: Option<&str>) {
    let entry = entry.map(|entry| format!("- {} {entry}\n", here.forge.time(0))).unwrap_or_default();
    here.write(&item.path, with_fields(&item.text, fields) + &entry);
}

impl Format for Generic {
    fn name(&self) -> &'static str {
        if let Self::BacklogMd = self { "backlog-md" } else { "generic" }
    }

    fn folder(&self) -> &'static str {
        if let Self::BacklogMd = self { "backlog" } else { "plan" }
    }

    fn settings(&self) -> String {
        let keys = match self {
            Self::BacklogMd => "path: backlog, claims: true".to_owned(),
            Self::Described => format!(
                "path: plan/tasks, statuses: {STATUSES:?}, finished: [Done], \
                 claims: {{from: [To Do], to: In Progress, holder: assignee}}"
            ),
        };
        format!("boards: [{{format: {}, {keys}, {TRANSITIONS}}}]\n", self.name())
    }

    fn files(&self) -> Vec<(String, String)> {
        let config = ("backlog/config.yml".to_owned(), format!("project_name: Shop\nstatuses: {STATUSES:?}\n"));
        let tasks = ["task-1", "task-2"].map(|id| (self.path(id), task(id)));
        tasks.into_iter().chain(matches!(self, Self::BacklogMd).then_some(config)).collect()
    }

    fn read(&self, path: &str, text: &str) -> Option<(String, Item)> {
        let id = path.split_once("/tasks/")?.1.split([' ', '.']).next()?;
        let log: Vec<String> =
            text.lines().filter(|line| line.starts_with("- 20") && !line.contains("remark")).map(Into::into).collect();
        let kind = |line: &str| line.split(' ').nth(2).unwrap_or_default().to_owned();
        let claims: Vec<&String> = log.iter().filter(|line| kind(line).ends_with("claimed")).collect();
        let last =
            log.iter().rfind(|line| ["claimed", "reclaimed", "released", "finished"].contains(&kind(line).as_str()));
        let (status, assignee) =
            (field(text, "status").map(|status| status.trim_matches(['"', '\''])), field(text, "assignee"));
        // The holder is named in the field, or in the list below it.
        let shows = |holder: &&str| {
            status == Some(STATUSES[1]) && text.split("\n---\n").next().is_some_and(|front| front.contains(holder))
        };
        let item = Item {
            path: path.into(),
            text: text.into(),
            phase: match STATUSES.iter().position(|known| Some(*known) == status) {
                Some(1) => Phase::InProgress,
                Some(2) => Phase::InReview,
                Some(3) => Phase::Done,
                _ => Phase::Ready,
            },
            holder: last
                .filter(|line| claims.contains(line))
                .and_then(|line| word_after(line, "by="))
                .filter(shows)
                .map(Into::into),
            claim_id: claims.last().and_then(|line| word_after(line, "claim=")).map(Into::into),
            generation: claims.len() as u64,
            lease_until: log.iter().rev().find_map(|line| word_after(line, "until=")).unwrap_or_default().into(),
            state: format!("{status:?} {assignee:?} {:?}", log.iter().rfind(|line| !line.contains("salvage"))),
            log,
        };
        Some((id.into(), item))
    }

    fn id(&self, minute: &str) -> String {
        format!("task-1{minute}")
    }

    fn has(&self, deed: Deed) -> bool {
        deed != Deed::Reopen
    }

    fn perform(&self, here: &Checkout<'_>, deed: Deed, id: &str, item: &Item) {
        let (who, time) = (&here.who, |minutes| here.forge.time(minutes));
        match deed {
            Deed::Capture => _ = here.write(&self.path(id), task(id)),
            Deed::Claim => {
                let kind =
                    item.holder.as_ref().map_or_else(|| "claimed".into(), |holder| format!("reclaimed from={holder}"));
                let entry = format!("{kind} by={who} claim={who}.{} until={}", item.generation + 1, time(60));
                put(here, item, &[("status", STATUSES[1]), ("assignee", &format!("[{who}]"))], Some(&entry));
            }
            Deed::Heartbeat => put(here, item, &[], Some(&format!("heartbeat until={}", time(240)))),
            Deed::Review => put(here, item, &[("status", STATUSES[2])], Some("finished")),
            Deed::Release => put(here, item, &[("status", STATUSES[0]), ("assignee", "[]")], Some("released")),
            Deed::Close => put(here, item, &[("status", STATUSES[3])], None),
            _ => _ = here.replace(&item.path, "One a day.\n", &format!("One a day.\nA remark at {}.\n", time(0))),
        }
    }

    fn scramble(&self, here: &Checkout<'_>, dice: &mut Dice, id: &str, item: &Item) -> String {
        let deed = dice.pick(&[Deed::Claim, Deed::Claim, Deed::Heartbeat, Deed::Review, Deed::Release, Deed::Close]);
        self.perform(here, deed, id, item);
        format!("{deed:?} out of turn")
    }

    fn objection(&self, old: &Item, new: &Item, pusher: &str, now: &str) -> Option<&'static str> {
        let is_anothers = now < old.lease_until.as_str() && old.worker().is_some_and(|holder| holder != pusher);
        (is_anothers && (old.phase, &old.holder, old.generation) != (new.phase, &new.holder, new.generation))
            .then_some("has a live lease taken from its holder")
    }

    /// A comment is prose here, and may stand right beside another change.
    fn merges_by_union(&self) -> bool {
        false
    }

    fn move_options(&self, deed: Deed) -> &'static [&'static str] {
        if deed == Deed::Review { &STATUSES[2..3] } else { &STATUSES[3..] }
    }
}
