//! All that the rules know about the commit being judged: its parent, its author and who pushed it.

use std::collections::HashSet;
use std::rc::Rc;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::MESSAGE_DIRECTIVES;
use crate::document::Time;
use crate::git::{Commit, Oid};
use crate::judge::plan::{Agenda, Job};
use crate::judge::scope::{Occasion, Scope};
use crate::model::identity::{Actor, Member, Roster, same_handle};
use crate::model::rules::{Level, Rule};
use crate::model::signing::{Attestation, Signing};
use crate::model::trailers;
use crate::settings::Settings;
use crate::snapshot::{BoardAt, BoardConfig, BoardId, ClaimHistory, Reader};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub scope: &'a Scope<'a>,
    pub plan: &'a Agenda,
    pub reader: &'a Reader<'a>,
    pub job: &'a Job,
    pub commit: &'a Commit,
    /// The tree that the commit is measured against: its parent's, or that of a merge's leading parent.
    pub parent: Oid,
    pub roster: &'a Roster<'a>,
    pub actor: Actor<'a>,
}

impl<'a> Context<'a> {
    pub fn landed_board(&self, id: BoardId) -> Result<Option<BoardAt<'a>>> {
        self.scope.landed.map(|landed| self.reader.board(id, landed.tree)).transpose()
    }

    /// The commit whose history is that of the boards in `commit`. A code branch has none of its own.
    pub fn board_commit(&self, commit: Oid) -> Oid {
        match (self.scope.board_tree, &self.scope.destination) {
            (Some(_), Some(board_branch)) => board_branch.tip.unwrap_or(commit),
            _ => commit,
        }
    }

    pub fn claim_history(&self) -> ClaimHistory<'a> {
        ClaimHistory { reader: self.reader, roster: self.roster }
    }

    /// The audit comes late, and a fault against a live lease must not pass once that lease has run out.
    pub fn arrived(&self) -> Time {
        match Time::from_timestamp(self.commit.date, 0) {
            Some(date) if self.scope.occasion == Occasion::Audit => date.min(self.scope.now),
            _ => self.scope.now,
        }
    }

    /// The values of the message's lines that start with `key`.
    pub fn directives(&self, key: &'a str) -> Result<Vec<&'a str>> {
        let values: Vec<&str> = trailers::values(&self.commit.message, key).take(MESSAGE_DIRECTIVES + 1).collect();
        match values.len() {
            ..=MESSAGE_DIRECTIVES => Ok(values),
            _ => Err(Error::new(ErrorKind::Limit, format!("the message has over {MESSAGE_DIRECTIVES} {key} lines"))),
        }
    }
}

pub fn in_context<T>(
    scope: &Scope<'_>,
    plan: &Agenda,
    reader: &Reader<'_>,
    job: &Job,
    commit: &Commit,
    act: impl FnOnce(&Context<'_>) -> Result<T>,
) -> Result<T> {
    let parent = match &job.merge {
        Some(merge) => crate::judge::merge::leading_parent(reader, merge, commit.tree)?,
        None => job.parents.first().copied().unwrap_or_else(|| reader.objects.empty_tree()),
    };
    let parental = scope.authority_from_parents.then(|| reader.settings(parent)).transpose()?;
    let parental = parental.as_deref().map(|read| Settings::in_force(read, scope.overlay));
    let settings = parental.as_deref().unwrap_or(&scope.settings);
    let configs = |trees: &[Oid]| -> Result<Vec<Rc<BoardConfig>>> {
        let boards = trees.iter().flat_map(|tree| reader.boards(*tree));
        boards.filter_map(|board| board.and_then(|board| board.config()).transpose()).collect()
    };
    let landed = scope.landed.filter(|_| scope.pusher.is_some() || job.forks.is_some()).map(|tip| tip.tree);
    let (own, landed) = (configs(&[parent])?, configs(landed.as_slice())?);
    let forked = configs(job.forks.as_deref().unwrap_or_default())?;
    let (mut registry, landed, forked) = (members(&own), members(&landed), members(&forked));
    if job.forks.is_some() && landed != forked {
        bring_up_to_date(&mut registry, forked, &landed, settings);
    }
    let roster = settings.roster(registry);
    // A pusher stays known even if its own commits take it out of the registry.
    let everyone = settings.roster([&landed[..], &roster.registry].concat());
    let pusher = scope.pusher.map(|login| everyone.pusher(login));
    // Local hooks read the settings in the index, but a commit cannot bring its own key.
    let is_indexed = scope.pending().is_some() && !settings.signers.is_empty();
    let committed = is_indexed.then(|| reader.settings(scope.landed_board().unwrap_or(parent))).transpose()?;
    let committed = committed.as_deref().map(|read| Settings::in_force(read, scope.overlay));
    let signing = match scope.occasion {
        Occasion::Commit { git_signs, .. } => Signing::ToCome { git_signs },
        _ => Signing::Done(reader.objects, commit.id),
    };
    let is_enforced = scope.settings.level(Rule::SignatureRequired) == Level::Error;
    let proof = &Attestation::new(&committed.as_deref().unwrap_or(settings).signers, signing, is_enforced);
    let strict_pusher = scope.settings.strict_pusher;
    let actor = Actor { author: roster.actor_of(commit), pusher, strict_pusher, proof };
    act(&Context { scope, plan, reader, job, commit, parent, roster: &roster, actor })
}

/// Applies to an old fork's registry what the board branch has changed since: new agents, and withdrawn aliases.
fn bring_up_to_date<'a>(
    registry: &mut Vec<&'a Member>,
    forked: Vec<&'a Member>,
    landed: &[&'a Member],
    settings: &Settings,
) {
    let withdrawn: HashSet<&Member> = &HashSet::from_iter(forked) - &landed.iter().copied().collect();
    let listed: HashSet<&String> = landed.iter().map(|member| &member.handle).collect();
    // An agent that has been removed stays registered here, so that the rules for agents still apply to its commits.
    let is_retired = |member: &Member| {
        !listed.contains(&member.handle) && !settings.maintainers.iter().any(|lead| same_handle(lead, &member.handle))
    };
    registry.retain(|member| !withdrawn.contains(member) || is_retired(member));
    registry.extend(landed);
}

fn members(configs: &[Rc<BoardConfig>]) -> Vec<&Member> {
    configs.iter().flat_map(|board_config| board_config.rules().registry()).collect()
}
