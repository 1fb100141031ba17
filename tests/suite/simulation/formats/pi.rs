//! pi-kanban, changed as its tool does. A claim lasts a day.

use super::{Deed, Dice, Format, Item, Phase, field, hours_after, word_after};
use crate::support::Checkout;

const COUNTER: &str = ".pi/kanban/counter.json";
const WORKFLOW: &str = "statuses: [new, {id: working, active: true}, review, {id: done, terminal: true}]\n\
                        transitions: {new: [working], working: [new, review], review: [working, done]}\n";

pub struct Pi;

fn path(id: &str) -> String {
    format!(".pi/kanban/tasks/{id}.md")
}

fn task(id: &str, time: &str) -> String {
    let history = format!("history:\n  - at: {time}\n    action: create\n    by: lead\n    to: new\n");
    format!("---\nid: {id}\ntitle: Task {id}\nstatus: new\ncreated: {time}\nupdated: {time}\nrev: 1\n{history}---\n")
}

/// One call of the tool on a task's text.
struct Call<'a> {
    text: String,
    here: &'a Checkout<'a>,
}

impl Call<'_> {
    fn set(mut self, key: &str, value: Option<&str>) -> Self {
        let line = |value: Option<&str>| value.map(|value| format!("\n{key}: {value}")).unwrap_or_default();
        self.text = match field(&self.text, key) {
            None => self.text.replacen("\ncreated:", &(line(value) + "\ncreated:"), 1),
            old => self.text.replacen(&line(old), &line(value), 1),
        };
        self
    }

    fn log(mut self, action: &str, keys: &[(&str, &str)]) -> Self {
        let keys: String = keys.iter().map(|(key, value)| format!("    {key}: {value}\n")).collect();
        let entry =
            format!("  - at: {}\n    action: {action}\n    by: {}\n{keys}", self.here.forge.time(0), self.here.who);
        self.text = self.text.replacen("\n---\n", &format!("\n{entry}---\n"), 1);
        self
    }

    fn move_to(self, status: &str) -> Self {
        let from = field(&self.text, "status").unwrap_or_default().to_owned();
        self.log("move", &[("from", &from), ("to", status)]).set("status", Some(status))
    }

    fn take(self, action: &str, more: &[(&str, &str)]) -> Self {
        let who = self.here.who.clone();
        self.log(action, &[&[("assignee", who.as_str())], more].concat()).set("assignee", Some(&who))
    }

    fn release(self) -> Self {
        match field(&self.text, "assignee").map(str::to_owned) {
            Some(holder) => self.log("unassign", &[("assignee", &holder)]).set("assignee", None),
            None => self,
        }
    }

    fn save(self, id: &str) {
        let rev = field(&self.text, "rev").and_then(|rev| rev.parse::<u32>().ok()).unwrap_or(0) + 1;
        self.here.write(&path(id), self.set("rev", Some(&rev.to_string())).text);
    }
}

impl Format for Pi {
    fn name(&self) -> &'static str {
        "pi-kanban"
    }

    fn folder(&self) -> &'static str {
        ".pi/kanban"
    }

    fn files(&self) -> Vec<(String, String)> {
        let tasks = ["T-0001", "T-0002"].map(|id| (path(id), task(id, "2026-06-01T08:00:00Z")));
        [[(".pi/kanban/workflow.yaml".into(), WORKFLOW.into()), (COUNTER.into(), "{\"next\": 3}\n".into())], tasks]
            .concat()
    }

    fn read(&self, path: &str, text: &str) -> Option<(String, Item)> {
        let id = path.strip_prefix(".pi/kanban/tasks/")?.strip_suffix(".md")?;
        let (front, body) = text.split_once("\n---\n").unwrap_or((text, ""));
        let one_line = |entry: &str| entry.split_whitespace().collect::<Vec<_>>().join(" ");
        let history: Vec<String> = front.split("\n  - ").skip(1).map(one_line).collect();
        let is_claim = |entry: &&String| matches!(word_after(entry, "action: "), Some("assign" | "force-assign"));
        let claims: Vec<&String> = history.iter().filter(is_claim).collect();
        let (status, holder) = (field(front, "status"), field(front, "assignee"));
        let item = Item {
            path: path.into(),
            text: text.into(),
            phase: match status {
                Some("working") if holder.is_some() => Phase::InProgress,
                Some("review") => Phase::InReview,
                Some("done") => Phase::Done,
                _ => Phase::Ready,
            },
            holder: holder.map(Into::into),
            claim_id: claims.last().and_then(|entry| word_after(entry, "assignee: ")).map(Into::into),
            generation: claims.len() as u64,
            lease_until: claims
                .last()
                .and_then(|entry| word_after(entry, "at: "))
                .map(|time| hours_after(self.lease_hours(), time))
                .unwrap_or_default(),
            state: format!("{status:?} {holder:?} {}", claims.len()),
            log: history
                .iter()
                .cloned()
                .chain(body.lines().filter(|line| line.starts_with("<!--")).map(Into::into))
                .collect(),
        };
        Some((id.into(), item))
    }

    fn id(&self, minute: &str) -> String {
        format!("T-1{minute}")
    }

    fn has(&self, deed: Deed) -> bool {
        deed != Deed::Heartbeat
    }

    fn perform(&self, here: &Checkout<'_>, deed: Deed, id: &str, item: &Item) {
        let (call, now) = (Call { text: item.text.clone(), here }, here.forge.time(0));
        let call = match deed {
            Deed::Capture => {
                here.write(COUNTER, format!("{{\"next\": {}}}\n", id[2..].parse::<u64>().unwrap() + 1));
                Call { text: task(id, &now), here }
            }
            Deed::Claim if item.holder.is_some() => {
                call.take("force-assign", &[("forced", "true"), ("reason", "away")])
            }
            Deed::Claim if field(&item.text, "status") == Some("working") => call.take("assign", &[]),
            Deed::Claim => call.move_to("working").take("assign", &[]),
            Deed::Review => call.move_to("review"),
            Deed::Reopen => call.move_to("working"),
            Deed::Release => call.move_to("new").release(),
            Deed::Close => call.move_to("done").release(),
            _ => Call {
                text: format!("{}\n<!-- kanban:comment at={now} by={} -->\nA remark.\n", item.text, here.who),
                here,
            },
        };
        call.save(id);
    }

    fn scramble(&self, here: &Checkout<'_>, dice: &mut Dice, id: &str, item: &Item) -> String {
        let (call, status) = (Call { text: item.text.clone(), here }, dice.pick(&["new", "working", "review", "done"]));
        let (call, what) = match dice.below(4) {
            0 => (call.set("status", Some(status)), "sets its status"),
            1 => (call.set("assignee", Some(&here.who)), "sets its assignee"),
            2 => (call.take("assign", &[]), "grabs it"),
            _ => (call.move_to(status), "moves it"),
        };
        call.save(id);
        what.into()
    }

    fn objection(&self, _: &Item, new: &Item, _: &str, _: &str) -> Option<&'static str> {
        let status = field(&new.text, "status");
        let is_logged = new.log.iter().any(|entry| word_after(entry, " to: ") == status);
        (!is_logged).then_some("is in a status that its history never reaches")
    }

    /// Both sides raise `rev`.
    fn merges_by_union(&self) -> bool {
        false
    }

    fn lease_hours(&self) -> i64 {
        24
    }

    fn move_options(&self, deed: Deed) -> &'static [&'static str] {
        if deed == Deed::Review { &["review"] } else { &["done"] }
    }
}
