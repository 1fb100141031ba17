//! What each tool does: it fills in a request or a query, as the command of the same name would.

use std::time::Duration;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

use super::tools::{Arguments, Tool};
use crate::act::reading::{Freshness, Reading};
use crate::act::{self, Handover, Options, Outcome, Request, Session, Target};
use crate::base::error::{Error, Result};
use crate::boards::Stage;
use crate::model::action::{Action, Proof};
use crate::model::planning::NewItem;
use crate::query::cards::{Filter, Listed};
use crate::query::list::Query;
use crate::report::{outcome, reading};

const USUAL_LIMIT: u32 = 20;
const HIGHEST_LIMIT: u32 = 200;

/// Whom the server acts for, and where.
pub struct Agent {
    /// Asked for each call, so that a folder that is no repository gets an answer that says so.
    pub session: Box<dyn Fn() -> Result<Session> + Send + Sync>,
    pub handle: Option<String>,
    pub board: Option<String>,
    pub timeout: Duration,
}

/// Some clients show a model only the text and others only the data, so each is complete.
pub struct Reply {
    is_ok: bool,
    text: String,
    data: Value,
}

impl Reply {
    fn of(ended: &Outcome) -> Self {
        let text = plain(&(outcome::result(ended) + &outcome::complaints(ended)));
        let mut data = json!(outcome::Report::of(ended));
        // `show` has the frontmatter, for whoever needs it.
        data["item"].as_object_mut().map(|item| item.remove("fields"));
        Self { is_ok: ended.is_ok(), text, data }
    }

    /// Adds a remark that the model must not miss.
    fn remark(&mut self, key: &str, text: Option<String>) {
        if let Some(text) = text {
            self.text = format!("{}\n{text}", self.text).trim().to_owned();
            self.data[key] = text.into();
        }
    }
}

fn plain(coloured: &str) -> String {
    anstream::adapter::strip_str(coloured).to_string().trim_end().to_owned()
}

impl Agent {
    pub fn call(&self, tool: &Tool, arguments: JsonObject) -> CallToolResult {
        let lease = self.renew_lease();
        let reply = tool.read(arguments).and_then(|arguments| (tool.run)(self, arguments));
        let mut reply = reply.unwrap_or_else(|error| Reply::of(&Outcome::failed(error)));
        // Once the claim has been given up or exchanged, its lease is of no interest.
        let is_settled = reply.is_ok && matches!(tool.name, "release" | "claim");
        reply.remark("lease", lease.filter(|_| !is_settled));
        let result = if reply.is_ok { CallToolResult::structured } else { CallToolResult::structured_error };
        let mut result = result(reply.data);
        result.content = vec![ContentBlock::text(reply.text)];
        result
    }

    /// Gives the reason if the lease could not be renewed. A claim that was replaced is tried too, for its refusal.
    fn renew_lease(&self) -> Option<String> {
        let session = (self.session)().ok()?;
        let target = act::due_heartbeat(&session, None).ok()??;
        let ended = act::perform(&session, &self.request(Action::Heartbeat, target, None), &self.options());
        (!ended.is_ok()).then(|| format!("Your lease was not renewed.\n{}", plain(&outcome::complaints(&ended))))
    }

    fn options(&self) -> Options {
        Options { timeout: self.timeout, ..Options::default() }
    }

    fn request(&self, action: Action, target: Target, remark: Option<String>) -> Request {
        Request { action, target, board: self.board.clone(), handle: self.handle.clone(), remark }
    }

    fn perform(&self, action: Action, target: Target, remark: Option<String>) -> Result<Reply> {
        Ok(Reply::of(&act::perform(&(self.session)()?, &self.request(action, target, remark), &self.options())))
    }

    fn act_on(&self, arguments: Arguments, action: Action) -> Result<Reply> {
        self.perform(action, Target::named_or_own(arguments.id.as_ref()), arguments.message)
    }

    fn read(&self, answer: impl FnOnce(&Reading<'_>) -> Result<Reply>) -> Result<Reply> {
        let session = (self.session)()?;
        let freshness = Freshness::after_fetch(&session, self.timeout);
        let mut reply = Reading::with(&session, self.board.as_deref(), answer)?;
        reply.remark("offline", reading::staleness(&freshness).map(|text| format!("Note: {text}")));
        Ok(reply)
    }
}

impl Arguments {
    fn filter(&self) -> Filter {
        Filter { kind: self.kind.clone(), epic: self.epic.clone(), sprint: self.sprint.clone() }
    }

    fn proof(&self) -> Result<Proof> {
        let ticks = self.tick.as_deref().map(str::parse).transpose();
        Ok(Proof {
            ticks: ticks.map_err(|help| Error::usage("`tick` is invalid").hint(help))?,
            evidence: self.evidence.clone(),
        })
    }
}

pub fn list(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    let (filter, limit) = (arguments.filter(), arguments.limit.unwrap_or(USUAL_LIMIT).min(HIGHEST_LIMIT) as usize);
    let Arguments { text, status, ready, blocked, mine, .. } = arguments;
    let query = Query { text, statuses: Vec::from_iter(status), ready, blocked, mine, all: false, filter };
    agent.read(|reading| {
        let (boards, now) = (reading.open_all()?, reading.landed.guard.now);
        let mut matches = reading.list(&boards, &query, agent.handle.as_deref())?;
        let total: usize = matches.iter().map(|found| found.items.len()).sum();
        let mut items = Vec::new();
        for found in &mut matches {
            found.items.truncate(limit - items.len());
            let brief = |item: &&Listed| {
                let (summary, card) = (&item.summary, &item.summary.card);
                let (priority, remark) = (
                    card.priority.as_ref().map(|priority| &priority.name),
                    reading::remark(&found.board.cards, item, now),
                );
                json!({
                    "id": summary.id, "title": card.title, "status": summary.status,
                    "priority": priority, "points": card.points, "remark": remark,
                })
            };
            items.extend(found.items.iter().map(brief));
        }
        let cut = (items.len() < total)
            .then(|| format!("These are {} of {total}. Narrow the list, or raise `limit`.", items.len()));
        let text = if total == 0 { "No story matches.".to_owned() } else { plain(&reading::items(&matches, now)) };
        let mut reply = Reply { is_ok: true, text, data: json!({"items": items, "total": total}) };
        reply.remark("cut", cut);
        Ok(reply)
    })
}

pub fn show(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    agent.read(|reading| {
        let (mut details, now) = (reading.details(arguments.id.as_deref())?, reading.landed.guard.now);
        details.next.retain(|command| !matches!(command.split(' ').nth(1), Some("accept" | "heartbeat")));
        Ok(Reply { is_ok: true, text: plain(&reading::details(&details, now)), data: json!(details) })
    })
}

pub fn claim(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    match (arguments.id.clone(), arguments.take_over) {
        (Some(id), true) => agent.perform(Action::Reclaim, Target::Named(id), None),
        (Some(id), false) => agent.perform(Action::Claim, Target::Named(id), None),
        (None, false) => agent.perform(Action::Claim, Target::Best(arguments.filter()), None),
        (None, true) => Err(Error::usage("`take_over` needs `id`").hint("`list` shows whose lease has run out.")),
    }
}

pub fn note(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    let proof = arguments.proof()?;
    if proof == Proof::default() && arguments.message.is_none() {
        return Err(Error::usage("the note is empty").hint("give `message`, `evidence` or `tick`."));
    }
    agent.act_on(arguments, Action::Note(proof))
}

/// An agent may run under the git identity of the very person who accepts, and the judge would then let it.
pub fn move_to(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    let action = Action::Move { to: arguments.to.clone(), proof: arguments.proof()?, superseded_by: None };
    let request = agent.request(action, Target::named_or_own(arguments.id.as_ref()), arguments.message);
    let session = (agent.session)()?;
    let trial = act::perform(&session, &request, &Options { dry_run: true, ..agent.options() });
    let closed = trial.item().filter(|item| item.card.stage == Stage::Done && !trial.diff.is_empty());
    if let Some((item, owner)) = closed.and_then(|item| Some((&item.view.id, item.card.acceptance_owner.as_ref()?))) {
        return Err(Error::usage(format!("closing {item} is an acceptance, which no tool offers"))
            .hint(format!("leave it in review for {owner}, and `claim` another story.")));
    }
    match trial.is_ok() {
        true => Ok(Reply::of(&act::perform(&session, &request, &agent.options()))),
        false => Ok(Reply::of(&Outcome { diff: Vec::new(), items: Vec::new(), ..trial })),
    }
}

pub fn block(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    let action = match (arguments.clear, arguments.owner.clone(), arguments.action.clone()) {
        (true, ..) => Action::Unblock,
        (false, Some(owner), Some(action_needed)) => Action::Block { owner, action_needed },
        _ => return Err(Error::usage("a blocker says who must do what").hint("give `owner` and `action`, or `clear`.")),
    };
    agent.act_on(arguments, action)
}

pub fn release(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    if !arguments.salvage {
        return agent.act_on(arguments, Action::Release);
    }
    let (board, handle) = (agent.board.clone(), agent.handle.clone());
    let handover = Handover { id: arguments.id, board, handle, remark: arguments.message };
    Ok(Reply::of(&act::salvage(&(agent.session)()?, &handover, &agent.options())))
}

pub fn new(agent: &Agent, arguments: Arguments) -> Result<Reply> {
    let Arguments { title, kind, points, priority, epic, story, criteria, depends_on, .. } = arguments;
    let points = points.map(i64::from);
    let item = NewItem { title, kind, points, priority, epic, story, criteria, depends_on, ..NewItem::default() };
    agent.perform(Action::New(Box::new(item)), Target::Board, None)
}
