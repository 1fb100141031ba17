//! llm-kanban, edited by hand as its standard describes.

use super::{Deed, Dice, Format, Item, Phase, field};
use crate::support::Checkout;
use crate::support::llm::{FIXTURE, NO_CLAIM, path, story};

const STATE: [&str; 7] =
    ["status", "claimed_by", "claim_id", "claimed_at", "heartbeat_at", "lease_until", "claim_generation"];

pub struct Llm;

impl Format for Llm {
    fn name(&self) -> &'static str {
        "llm-kanban"
    }

    fn folder(&self) -> &'static str {
        "kanban"
    }

    fn files(&self) -> Vec<(String, String)> {
        let registry = ("kanban/agents.yaml", "agents: [agent-a, agent-b, agent-c, agent-d]\n");
        FIXTURE.into_iter().chain([registry]).map(|(path, text)| (path.into(), text.into())).collect()
    }

    fn read(&self, path: &str, text: &str) -> Option<(String, Item)> {
        let id = path.strip_prefix("kanban/stories/")?.strip_suffix(".md")?;
        let (get, log) = (|key| field(text, key), text.split_once("## Activity\n").unwrap_or_default().1);
        let item = Item {
            path: path.into(),
            text: text.into(),
            phase: match get("status") {
                Some("ready") => Phase::Ready,
                Some("in-progress") => Phase::InProgress,
                Some("in-review") => Phase::InReview,
                Some("done") => Phase::Done,
                _ => Phase::Backlog,
            },
            holder: get("claimed_by").map(Into::into),
            claim_id: get("claim_id").map(Into::into),
            generation: get("claim_generation").and_then(|number| number.parse().ok()).unwrap_or(0),
            lease_until: get("lease_until").unwrap_or_default().into(),
            state: format!("{:?}", STATE.map(get)),
            log: log.lines().filter(|line| !line.is_empty()).map(Into::into).collect(),
        };
        Some((id.into(), item))
    }

    fn id(&self, minute: &str) -> String {
        format!("WB-{minute}")
    }

    fn has(&self, _: Deed) -> bool {
        true
    }

    fn perform(&self, here: &Checkout<'_>, deed: Deed, id: &str, _: &Item) {
        match deed {
            Deed::Capture => here.write(&path(id), story(id, &[("status", "backlog")])),
            Deed::Refine => here.set(id, &[("status", "ready")]),
            Deed::Claim => here.claim(id),
            Deed::Heartbeat => here.heartbeat(id),
            Deed::Review => here.review(id),
            Deed::Reopen => here.set(id, &[("status", "in-progress")]),
            Deed::Release => here.set(id, &NO_CLAIM).set(id, &[("status", "ready")]).note(id, "released"),
            Deed::Close => here.prove(id).close(id),
            Deed::Comment | Deed::Work => here.note(id, "a remark"),
        };
    }

    fn scramble(&self, here: &Checkout<'_>, dice: &mut Dice, id: &str, item: &Item) -> String {
        if dice.percent(35) {
            let date = here.forge.time(dice.pick(&[0, 0, -300, 300]));
            here.claim(id).set(id, &[("claimed_at", &date)]);
            return "grabs it".into();
        }
        let key = dice.pick(&STATE);
        let values: Vec<String> = match key {
            "status" => ["backlog", "ready", "in-progress", "in-review", "done"].map(Into::into).into(),
            "claimed_by" | "claim_id" => vec![here.who.clone(), "null".into()],
            "claim_generation" => [0, item.generation + 1].map(|number| number.to_string()).into(),
            _ => [-90, 0, 90, 900].map(|minutes| here.forge.time(minutes)).into(),
        };
        let value = dice.pick(&values);
        here.set(id, &[(key, &value)]);
        format!("sets {key} to {value}")
    }

    fn objection(&self, old: &Item, new: &Item, pusher: &str, now: &str) -> Option<&'static str> {
        let is_taken = new.generation > old.generation && new.holder.is_some();
        let is_named = |holder: &str| new.added_since(old).any(|line| line.contains(holder));
        if now < old.lease_until.as_str()
            && old.worker().is_some_and(|holder| holder != pusher)
            && old.state != new.state
        {
            Some("has a live lease taken from its holder")
        } else if is_taken && old.worker().is_some_and(|holder| !is_named(holder)) {
            Some("is reclaimed without a record")
        } else {
            None
        }
    }

    fn move_options(&self, deed: Deed) -> &'static [&'static str] {
        match deed {
            Deed::Review => &["in-review", "--tick", "all", "--evidence", "The tests pass."],
            _ => &["done", "--tick", "all", "--evidence", "The tests still pass."],
        }
    }
}
