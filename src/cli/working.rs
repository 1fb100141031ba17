//! The commands for working on an item, from `claim` to `accept`.

use std::path::PathBuf;

use super::ExitOutcome;
use super::change::{ChangeArgs, Layout, text};
use super::review::{ExpectArgs, WorkArgs};
use crate::act::review::WorkOptions;
use crate::act::{self, Ending, Target};
use crate::base::error::{Error, Result};
use crate::model::action::{Action, Proof, Ticks};
use crate::query::cards::Filter;

// No doc comment: clap would show it in place of the summary of each command that has these arguments.
#[derive(clap::Args)]
pub struct ChoiceArgs {
    /// The item [default: the best one that can be claimed]
    #[arg(conflicts_with_all = ["kind", "epic", "sprint"])]
    pub id: Option<String>,
    #[command(flatten)]
    pub filter: FilterArgs,
    /// Make a work tree here, on a new branch, and remember the claim in that one
    #[arg(long, value_name = "DIR")]
    pub worktree: Option<PathBuf>,
}

impl ChoiceArgs {
    pub fn target(&self) -> Target {
        self.id.clone().map_or_else(|| Target::Best(self.filter.filter()), Target::Named)
    }
}

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Choose among items of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Choose among the items of this epic
    #[arg(long, value_name = "ID")]
    epic: Option<String>,
    /// Choose among the items of this sprint
    #[arg(long, value_name = "NAME")]
    sprint: Option<String>,
}

impl FilterArgs {
    pub fn filter(&self) -> Filter {
        Filter { kind: self.kind.clone(), epic: self.epic.clone(), sprint: self.sprint.clone() }
    }
}

#[derive(clap::Args)]
pub struct ClaimArgs {
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct ReclaimArgs {
    /// The item whose lease has run out
    id: String,
    /// Make a work tree here, on a new branch, and remember the claim in that one
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct AcceptArgs {
    /// The item in review, or several as in 3,4,7
    id: String,
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct RejectArgs {
    /// The item in review, or several as in 3,4,7
    id: String,
    /// Send it back to ready, and not to its holder
    #[arg(long)]
    release: bool,
    #[command(flatten)]
    expect: ExpectArgs,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(clap::Args)]
pub struct ItemArgs {
    /// The item [default: that of the claim in hand]
    id: Option<String>,
    #[command(flatten)]
    pub change: ChangeArgs,
}

impl ItemArgs {
    pub fn target(&self) -> Target {
        Target::named_or_own(self.id.as_ref())
    }

    pub fn perform(&self, action: Action) -> Result<ExitOutcome> {
        self.change.perform(action, self.target())
    }
}

#[derive(clap::Args)]
pub struct HeartbeatArgs {
    /// Do nothing, silently and offline, until half the lease has passed, or if there is no claim
    #[arg(long)]
    if_due: bool,
    #[command(flatten)]
    item: ItemArgs,
}

#[derive(clap::Args)]
pub struct ProofArgs {
    /// Tick these acceptance criteria: `1,3` or `all`
    #[arg(long, value_name = "NUMBERS")]
    tick: Option<Ticks>,
    /// Add this to the evidence
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    evidence: Option<String>,
}

impl ProofArgs {
    fn proof(&self) -> Proof {
        Proof { ticks: self.tick.clone(), evidence: self.evidence.clone() }
    }
}

#[derive(clap::Args)]
pub struct NoteArgs {
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    item: ItemArgs,
}

#[derive(clap::Args)]
pub struct MoveArgs {
    /// The new status
    #[arg(long, value_name = "STATUS", value_parser = text)]
    to: String,
    #[command(flatten)]
    proof: ProofArgs,
    /// Close it unfinished, because this item replaces it
    #[arg(long, value_name = "ID", value_parser = text)]
    superseded_by: Option<String>,
    #[command(flatten)]
    work: WorkArgs,
    #[command(flatten)]
    item: ItemArgs,
}

#[derive(clap::Args)]
pub struct BlockArgs {
    /// Who must act
    #[arg(long, value_name = "HANDLE", value_parser = text)]
    owner: String,
    /// What they must do
    #[arg(long, value_name = "TEXT", value_parser = text, allow_hyphen_values = true)]
    action: String,
    #[command(flatten)]
    item: ItemArgs,
}

pub fn claim(args: &ClaimArgs) -> Result<ExitOutcome> {
    take(&args.change, Action::Claim, args.choice.target(), args.choice.worktree.clone())
}

pub fn reclaim(args: &ReclaimArgs) -> Result<ExitOutcome> {
    take(&args.change, Action::Reclaim, Target::Named(args.id.clone()), args.worktree.clone())
}

fn take(change: &ChangeArgs, action: Action, target: Target, work_tree: Option<PathBuf>) -> Result<ExitOutcome> {
    let Some(folder) = work_tree else { return change.perform(action, target) };
    let request = change.request(action, target);
    change.run(|session| Ok(act::claim_in_new_work_tree(session, &request, &change.options(), folder)))
}

pub fn heartbeat(args: &HeartbeatArgs) -> Result<ExitOutcome> {
    let ItemArgs { id, change } = &args.item;
    let due = || act::due_heartbeat(&change.session()?, id.as_deref());
    match args.if_due.then(due) {
        None => args.item.perform(Action::Heartbeat),
        Some(Ok(Some(target))) => change.perform(Action::Heartbeat, target),
        Some(Ok(None)) if change.format == Layout::Human => Ok(ExitOutcome::Accepted),
        Some(Ok(None)) => change.report(&act::Outcome::of(Ending::AlreadySo)),
        Some(Err(error)) => change.report(&act::Outcome::failed(error)),
    }
}

pub fn note(args: &NoteArgs) -> Result<ExitOutcome> {
    let (proof, change) = (args.proof.proof(), &args.item.change);
    if proof == Proof::default() && change.message.is_none() {
        let error = Error::usage("the note is empty").hint("give `-m TEXT`, `--evidence TEXT` or `--tick NUMBERS`.");
        return change.report(&act::Outcome::failed(error));
    }
    args.item.perform(Action::Note(proof))
}

pub fn move_to(args: &MoveArgs) -> Result<ExitOutcome> {
    let (to, superseded_by) = (args.to.clone(), args.superseded_by.clone());
    let action = Action::Move { to, proof: args.proof.proof(), superseded_by };
    decide(&args.item.change, action, args.item.target(), args.work.options())
}

pub fn accept(args: &AcceptArgs) -> Result<ExitOutcome> {
    decide(&args.change, Action::Accept, Target::Named(args.id.clone()), args.work.options())
}

pub fn reject(args: &RejectArgs) -> Result<ExitOutcome> {
    if args.change.message.is_none() {
        let error = Error::usage("whoever goes on needs a reason").hint("give it with `-m WHY`.");
        return args.change.report(&act::Outcome::failed(error));
    }
    let action = Action::Reject { release: args.release };
    decide(&args.change, action, Target::Named(args.id.clone()), args.expect.options())
}

fn decide(change: &ChangeArgs, action: Action, target: Target, work: WorkOptions) -> Result<ExitOutcome> {
    change.run(|session| Ok(act::perform_with(session, &[change.request(action, target)], &work, &change.options())))
}

pub fn block(args: &BlockArgs) -> Result<ExitOutcome> {
    args.item.perform(Action::Block { owner: args.owner.clone(), action_needed: args.action.clone() })
}

#[derive(clap::Args)]
pub struct SalvageArgs {
    /// Publish unstaged edits and untracked files too, unless they are ignored, hidden or over 1 MiB
    #[arg(long)]
    uncommitted: bool,
    #[command(flatten)]
    item: ItemArgs,
}

pub fn salvage(SalvageArgs { uncommitted, item: ItemArgs { id, change } }: &SalvageArgs) -> Result<ExitOutcome> {
    let salvage = if *uncommitted { act::salvage_uncommitted } else { act::salvage };
    change.run(|session| Ok(salvage(session, &change.handover(id.clone()), &change.options())))
}
