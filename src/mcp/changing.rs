//! The tools that change the board. Each fills in the request of the command with its name.

use schemars::JsonSchema;
use serde::Deserialize;

use super::call::Call;
use super::reading::Narrowing;
use super::reply::ToolReply;
use super::tool::{McpTool, ToolEffect};
use crate::act::review::{VERIFY_VARIABLE, WorkOptions};
use crate::act::{self, Handover, Options, Outcome, Target};
use crate::base::error::{Error, Result};
use crate::boards::Stage;
use crate::model::action::{Action, Proof};
use crate::model::planning::NewItem;

#[derive(Deserialize, JsonSchema)]
struct ItemArguments {
    /// Default: the story you hold
    id: Option<String>,
    /// For the story's log
    message: Option<String>,
}

impl ItemArguments {
    fn target(&self) -> Target {
        Target::named_or_own(self.id.as_ref())
    }

    fn perform(self, action: Action, call: &Call<'_>) -> Result<ToolReply> {
        call.perform(action, self.target(), self.message)
    }
}

#[derive(Deserialize, JsonSchema)]
struct ProofArguments {
    /// Criteria that are met: `all` or `1,3`
    tick: Option<String>,
    /// What shows that it works
    evidence: Option<String>,
}

impl ProofArguments {
    fn proof(self) -> Result<Proof> {
        let ticks = self.tick.as_deref().map(str::parse).transpose();
        let ticks = ticks.map_err(|help| Error::usage("`tick` is invalid").hint(help))?;
        Ok(Proof { ticks, evidence: self.evidence })
    }
}

/// Claim a story before you work on it.
#[derive(Deserialize, JsonSchema)]
pub struct ClaimCall {
    /// Default: the best free story
    id: Option<String>,
    /// Take over a claim whose lease has run out; needs id
    #[serde(default)]
    take_over: bool,
    #[serde(flatten)]
    narrowing: Narrowing,
}

impl McpTool for ClaimCall {
    const NAME: &str = "claim";
    const EFFECT: ToolEffect = ToolEffect::Sets;
    const SETTLES_CLAIM: bool = true;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        match self.id {
            Some(id) if self.take_over => call.perform(Action::Reclaim, Target::Named(id), None),
            Some(id) => call.perform(Action::Claim, Target::Named(id), None),
            None if self.take_over => {
                Err(Error::usage("`take_over` needs `id`").hint("`list` shows whose lease has run out."))
            }
            None => call.perform(Action::Claim, Target::Best(self.narrowing.into()), None),
        }
    }
}

/// Record progress or evidence, or tick criteria.
#[derive(Deserialize, JsonSchema)]
pub struct NoteCall {
    #[serde(flatten)]
    subject: ItemArguments,
    #[serde(flatten)]
    progress: ProofArguments,
}

impl McpTool for NoteCall {
    const NAME: &str = "note";
    const EFFECT: ToolEffect = ToolEffect::Adds;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        let proof = self.progress.proof()?;
        if proof == Proof::default() && self.subject.message.is_none() {
            return Err(Error::usage("the note is empty").hint("give `message`, `evidence` or `tick`."));
        }
        self.subject.perform(Action::Note(proof), call)
    }
}

/// Move a story one status on. Push your work first.
#[derive(Deserialize, JsonSchema)]
pub struct Move {
    /// One of the board's statuses; `show` names the next
    to: String,
    #[serde(flatten)]
    subject: ItemArguments,
    #[serde(flatten)]
    progress: ProofArguments,
}

impl McpTool for Move {
    const NAME: &str = "move";
    const EFFECT: ToolEffect = ToolEffect::Sets;

    /// An agent may run under the git identity of the very person who accepts, and the judge would then let it.
    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        let action = Action::Move { to: self.to, proof: self.progress.proof()?, superseded_by: None };
        let request = call.request(action, self.subject.target(), self.subject.message);
        let trial = act::perform(&call.session, &request, &Options { dry_run: true, ..call.options() });
        if let Some(item) = trial.item()
            && let Some(owner) = &item.card.acceptance_owner
            && item.card.stage == Stage::Done
            && !trial.diff.is_empty()
        {
            return Err(Error::usage(format!("closing {} is an acceptance, which no tool offers", item.view.id))
                .hint(format!("leave it in review for {owner}, and `claim` another story.")));
        }
        if !trial.is_ok() {
            return Ok(ToolReply::of(&Outcome { diff: Vec::new(), items: Vec::new(), ..trial }));
        }
        let verify = call.session.environment.text(VERIFY_VARIABLE).filter(|command| !command.is_empty());
        let work = WorkOptions { verify, ..WorkOptions::default() };
        Ok(ToolReply::of(&act::perform_with(&call.session, &[request], &work, &call.options())))
    }
}

/// Mark a story as waiting for someone, or clear that.
#[derive(Deserialize, JsonSchema)]
pub struct Block {
    /// Who must act
    owner: Option<String>,
    /// The exact decision or input needed
    action: Option<String>,
    /// Unblock it
    #[serde(default)]
    clear: bool,
    #[serde(flatten)]
    subject: ItemArguments,
}

impl McpTool for Block {
    const NAME: &str = "block";
    const EFFECT: ToolEffect = ToolEffect::Sets;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        if self.clear {
            return self.subject.perform(Action::Unblock, call);
        }
        let Some((owner, action_needed)) = self.owner.zip(self.action) else {
            return Err(Error::usage("a blocker says who must do what").hint("give `owner` and `action`, or `clear`."));
        };
        self.subject.perform(Action::Block { owner, action_needed }, call)
    }
}

/// Give a story up.
#[derive(Deserialize, JsonSchema)]
pub struct Release {
    /// After losing the claim: move your work to a salvage branch
    #[serde(default)]
    salvage: bool,
    #[serde(flatten)]
    subject: ItemArguments,
}

impl McpTool for Release {
    const NAME: &str = "release";
    const EFFECT: ToolEffect = ToolEffect::Removes;
    const SETTLES_CLAIM: bool = true;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        if !self.salvage {
            return self.subject.perform(Action::Release, call);
        }
        let ItemArguments { id, message } = self.subject;
        let handover =
            Handover { id, board: call.agent.board.clone(), handle: call.agent.handle.clone(), remark: message };
        Ok(ToolReply::of(&act::salvage(&call.session, &handover, &call.options())))
    }
}

/// Add a story to the backlog, for work that is not part of yours.
#[derive(Deserialize, JsonSchema)]
pub struct New {
    title: String,
    /// Who needs what, and why
    story: Option<String>,
    /// Acceptance criteria
    #[serde(default)]
    criteria: Vec<String>,
    /// Ids
    #[serde(default)]
    depends_on: Vec<String>,
    points: Option<u32>,
    priority: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    epic: Option<String>,
}

impl McpTool for New {
    const NAME: &str = "new";
    const EFFECT: ToolEffect = ToolEffect::Adds;

    fn run(self, call: &Call<'_>) -> Result<ToolReply> {
        let Self { title, story, criteria, depends_on, points, priority, kind, epic } = self;
        let points = points.map(i64::from);
        let item = NewItem { title, kind, points, priority, epic, story, criteria, depends_on, ..NewItem::default() };
        call.perform(Action::New(Box::new(item)), Target::Board, None)
    }
}
