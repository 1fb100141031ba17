//! What every tool has at hand: whom it acts for, and the actions and queries that the commands use.

use std::time::Duration;

use rmcp::model::JsonObject;

use super::reply::ToolReply;
use super::tool::Offered;
use crate::act::reading::{Freshness, Reading};
use crate::act::{self, Options, Outcome, Request, Session, Target};
use crate::base::environment::Cancellation;
use crate::base::error::Result;
use crate::model::action::Action;
use crate::report::{brief, outcome, reading};

/// Whom the server acts for, and where.
pub struct Agent {
    /// Asked for each call, so that a folder that is no repository gets an answer that says so.
    pub session: Box<dyn Fn() -> Result<Session> + Send + Sync>,
    pub handle: Option<String>,
    pub board: Option<String>,
    pub timeout: Duration,
}

pub struct Call<'a> {
    pub agent: &'a Agent,
    pub session: Session,
}

impl Agent {
    pub fn call(&self, tool: &Offered, arguments: JsonObject, cancellation: Cancellation) -> Result<ToolReply> {
        cancellation.check()?;
        let mut session = (self.session)()?.within(self.timeout);
        session.agent.clone_from(&self.handle);
        session.environment.cancellation = cancellation;
        (tool.run)(&Call { agent: self, session }, arguments)
    }
}

impl Call<'_> {
    pub fn options(&self) -> Options {
        Options { timeout: self.agent.timeout, ..Options::default() }
    }

    pub fn request(&self, action: Action, target: Target, remark: Option<String>) -> Request {
        Request { action, target, board: self.agent.board.clone(), handle: self.agent.handle.clone(), remark }
    }

    pub fn perform(&self, action: Action, target: Target, remark: Option<String>) -> Result<ToolReply> {
        Ok(ToolReply::of(&act::perform(&self.session, &self.request(action, target, remark), &self.options())))
    }

    pub fn read(&self, answer: impl FnOnce(&Reading<'_>) -> Result<ToolReply>) -> Result<ToolReply> {
        let mut session = self.session.clone();
        let freshness = Freshness::after_fetch(&mut session, self.agent.timeout);
        let reply = Reading::with(&session, self.agent.board.as_deref(), answer)?;
        Ok(reply.remark("offline", reading::staleness(&freshness).map(|text| format!("Note: {text}"))))
    }

    /// Gives the reason if a lease was due and could not be renewed.
    pub fn renew_lease(&self) -> Option<String> {
        let ended = self.heartbeat_if_due(&self.options())?;
        (!ended.is_ok()).then(|| format!("Your lease was not renewed.\n{}", outcome::complaints(&ended)))
    }

    /// Tells of a claim that is lost, or whose lease is due. It pushes nothing.
    pub fn word_on_lease(&self) -> Option<String> {
        let trial = self.heartbeat_if_due(&Options { dry_run: true, ..self.options() })?;
        Some(if trial.is_ok() {
            "Your lease is more than half spent. `note` your progress, which renews it.".to_owned()
        } else {
            format!("Your lease cannot be renewed.\n{}", outcome::complaints(&trial))
        })
    }

    /// It goes by the last fetch, which every tool has just made.
    pub fn word_on_rework(&self) -> Option<String> {
        let mut session = self.session.clone();
        session.environment.is_offline = true;
        let stories = Reading::with(&session, self.agent.board.as_deref(), |reading| reading.sent_back()).ok()?;
        let lines: Vec<String> = stories.iter().map(|(id, why)| brief::sent_back(id, why)).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn heartbeat_if_due(&self, options: &Options) -> Option<Outcome> {
        let target = act::due_heartbeat(&self.session, None).ok()??;
        Some(act::perform(&self.session, &self.request(Action::Heartbeat, target, None), options))
    }
}
