//! A maildir backlog, changed as its script does.

use super::{Deed, Dice, Format, Item, Phase, hours_after, word_after};
use crate::support::Checkout;

const AGENTS: &str = "## Backend\n\n`maildir-git`\n\n## Pipeline\n\n`todo → doing → reviewing → done`\n";

pub struct Maildir;

/// Long enough, and unlike enough to the others, that git follows it from folder to folder.
fn task(id: &str) -> String {
    let steps: String = (1..80).map(|step| format!("Step {step} of the plan {id}, which is {id}.\n")).collect();
    format!("---\ntimeout: 1h\n---\n\n# {id}\n\n{steps}\n---\n")
}

/// Moves the task to `stage`, or leaves it where it is, and logs the `entries`.
fn put(here: &Checkout<'_>, id: &str, item: &Item, stage: Option<&str>, entries: &[&str]) {
    let lines: String = entries.iter().map(|entry| format!("- {} {entry}\n", here.forge.time(0))).collect();
    let path = stage.map_or_else(|| item.path.clone(), |stage| format!("backlog/{stage}/{id}.md"));
    here.rename(&item.path, &path).append(&path, &lines);
}

impl Format for Maildir {
    fn name(&self) -> &'static str {
        "maildir"
    }

    fn folder(&self) -> &'static str {
        "backlog"
    }

    fn files(&self) -> Vec<(String, String)> {
        let tasks = ["export-plan", "import-plan"].map(|id| (format!("backlog/todo/{id}.md"), task(id)));
        tasks.into_iter().chain([("backlog/AGENTS.md".into(), AGENTS.into())]).collect()
    }

    fn read(&self, path: &str, text: &str) -> Option<(String, Item)> {
        let (stage, id) = path.strip_prefix("backlog/")?.strip_suffix(".md")?.split_once('/')?;
        let log: Vec<String> = text.lines().filter(|line| line.starts_with("- 20")).map(Into::into).collect();
        let claims: Vec<&String> =
            log.iter().filter(|line| line.contains("to=doing ") || line.contains(" rescued ")).collect();
        let claimer = claims.last().and_then(|line| word_after(line, "claimer=")).map(str::to_owned);
        let since = log.iter().rfind(|line| line.contains(" advanced ") || line.contains(" rescued "));
        let item = Item {
            path: path.into(),
            text: text.into(),
            phase: match stage {
                "todo" => Phase::Ready,
                "doing" => Phase::InProgress,
                "reviewing" => Phase::InReview,
                "done" => Phase::Done,
                _ => Phase::Backlog,
            },
            holder: claimer.clone().filter(|_| ["doing", "reviewing"].contains(&stage)),
            generation: claims.len() as u64,
            lease_until: since
                .and_then(|line| word_after(line, "- "))
                .map(|time| hours_after(self.lease_hours(), time))
                .unwrap_or_default(),
            state: format!("{stage} {claimer:?} {}", claims.len()),
            claim_id: claimer,
            log,
        };
        Some((id.into(), item))
    }

    fn id(&self, minute: &str) -> String {
        format!("task-{minute}-plan")
    }

    fn has(&self, deed: Deed) -> bool {
        !matches!(deed, Deed::Heartbeat | Deed::Reopen)
    }

    fn perform(&self, here: &Checkout<'_>, deed: Deed, id: &str, item: &Item) {
        let (claimer, put) = (format!("claimer={} branch=main", here.who), |stage, entries: &[&str]| {
            put(here, id, item, stage, entries)
        });
        match deed {
            Deed::Capture => _ = here.write(&format!("backlog/todo/{id}.md"), task(id)),
            Deed::Refine => put(Some("todo"), &["retried | worth another try"]),
            Deed::Claim if item.holder.is_some() => put(None, &[&format!("rescued {claimer}")]),
            Deed::Claim => put(Some("doing"), &[&format!("advanced to=doing {claimer}")]),
            Deed::Review => put(Some("reviewing"), &["advanced to=reviewing"]),
            Deed::Release => put(Some("failed"), &["failed | out of time"]),
            Deed::Close => put(Some("done"), &["advanced to=done"]),
            _ => put(None, &[&format!("progress | a remark by {}", here.who)]),
        }
    }

    fn scramble(&self, here: &Checkout<'_>, dice: &mut Dice, id: &str, item: &Item) -> String {
        let stage = dice.pick(&["todo", "doing", "reviewing", "done", "failed"]);
        let advance = format!("advanced to={stage} claimer={} branch=main", here.who);
        let rescue = format!("rescued claimer={} branch=main", here.who);
        let (advance, rescue) = (Some(advance.as_str()), Some(rescue.as_str()));
        let (stage, entry) = dice.pick(&[(Some(stage), None), (Some(stage), advance), (None, advance), (None, rescue)]);
        put(here, id, item, stage, entry.as_slice());
        format!("puts it in {stage:?} with {entry:?}")
    }

    fn objection(&self, old: &Item, new: &Item, _: &str, now: &str) -> Option<&'static str> {
        let is_logged = match new.path.split('/').nth(1)? {
            "todo" => new.generation == 0 || new.log.iter().any(|line| line.contains(" retried ")),
            "failed" => new.log.iter().any(|line| line.contains(" failed ")),
            stage => new.log.iter().any(|line| word_after(line, " to=") == Some(stage)),
        };
        let is_retried = new.added_since(old).any(|line| line.contains(" retried "));
        if !is_logged {
            Some("is in a stage that its log never reaches")
        } else if old.worker().is_some()
            && now < old.lease_until.as_str()
            && new.generation > old.generation
            && !is_retried
        {
            Some("is rescued within its timeout")
        } else {
            None
        }
    }

    fn move_options(&self, deed: Deed) -> &'static [&'static str] {
        if deed == Deed::Review { &["reviewing"] } else { &["done"] }
    }
}
