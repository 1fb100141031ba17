//! One attempt's plan for a request.

use std::rc::Rc;
use std::sync::Arc;

use super::{Performance, Request, Target, choice, holding, work_tree};
use crate::act::own_claim::{claim_in_hand, recover_proposal};
use crate::act::transaction::in_doubt;
use crate::act::{Draft, Landed, OwnClaim, Plan, own_claim};
use crate::base::error::{Error, Result};
use crate::base::words::{clip, list};
use crate::boards::Acting;
use crate::document::Time;
use crate::document::edit::escape;
use crate::git::join;
use crate::model::action::{Action, FileEdit, Proposal};
use crate::model::finding::Finding;
use crate::model::identity::{Identity, same_handle};
use crate::model::item::Item;
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::model::trailers::ClaimLine;
use crate::snapshot::{BoardAt, BoardConfig, claims_named, find_item, may_mean, only_board, removed_items};

/// The item that the last attempt was about, and who acted on it.
#[derive(Debug, Clone)]
pub struct Subject {
    /// The board's folder.
    pub root: String,
    pub id: String,
    /// The item's generation before the change.
    pub generation: u64,
    pub acting_as: ActingAs,
}

#[derive(Debug, Clone)]
pub struct ActingAs {
    pub handle: String,
    /// It comes from `--as`, now or when the claim was made, and not from the git identity.
    pub is_chosen: bool,
}

impl ActingAs {
    pub fn chosen(&self) -> Option<String> {
        self.is_chosen.then(|| self.handle.clone())
    }
}

pub(super) fn plan(performance: &Performance<'_>, landed: &Landed<'_>, subject: &mut Option<Subject>) -> Result<Plan> {
    let request = performance.request;
    *subject = None;
    if !performance.options.dry_run {
        recover_proposal(landed)?;
    }
    let own = match request.target {
        _ if performance.new_work_tree.is_some() => None,
        Target::OwnClaim => claim_in_hand(landed)?,
        _ => own_claim(landed.guard.repo)?,
    };
    // A fault may have deleted the item, or the whole board.
    if let Target::Named(typed) = &request.target
        && let Some(id) = landed.audit.items_in_doubt().find(|id| may_mean(typed, id))
        && claims_named(landed.reader, landed.tip.tree, id)?.is_empty()
    {
        return Ok(Plan::Refused(Vec::from_iter(in_doubt(landed, id))));
    }
    let boards = landed.boards(request.board.as_deref())?;
    let handle = request.handle.as_deref().or(own.as_ref().and_then(|own| own.handle.as_deref()));
    let with_item = |(board, item)| (board, Some(item));
    let (board, item) = match &request.target {
        Target::Named(id) => with_item(find_item(&boards, id)?),
        Target::OwnClaim => with_item(holding::own_item(&boards, own.as_ref(), request.action.command())?),
        Target::Best(filter) => match choice::best(landed, &boards, filter, handle)? {
            Ok(found) => with_item(found),
            Err(why) => return Ok(Plan::NothingToClaim(why)),
        },
        Target::Board => (only_board(&boards)?, None),
    };
    if let Some(refusal) = item.as_ref().and_then(|item| in_doubt(landed, &item.id)) {
        return Ok(Plan::Refused(vec![refusal]));
    }
    let config = usable_config(&board)?;
    landed.with_author(|author| {
        let acting_as = match acting_as(request, own.as_ref(), author, &config) {
            Ok(acting_as) => acting_as,
            Err(unknown) => return Ok(Plan::Refused(vec![*unknown])),
        };
        let turn = Attempt { performance, landed, board, config: &config, item: item.as_ref(), author, acting_as };
        turn.plan(own.as_ref(), subject)
    })
}

struct Attempt<'a> {
    performance: &'a Performance<'a>,
    landed: &'a Landed<'a>,
    board: BoardAt<'a>,
    config: &'a BoardConfig,
    item: Option<&'a Arc<Item>>,
    author: Identity<'a>,
    acting_as: ActingAs,
}

impl Attempt<'_> {
    fn plan(&self, own: Option<&OwnClaim>, subject: &mut Option<Subject>) -> Result<Plan> {
        let (request, root) = (self.performance.request, self.board.format().root());
        let about = |id: &str, generation: u64| {
            Some(Subject { root: root.to_owned(), id: id.to_owned(), generation, acting_as: self.acting_as.clone() })
        };
        // The format is asked first, so that a command that it lacks is reported as such.
        let proposal = self.proposal()?;
        if let Some(item) = self.item {
            let (rules, now) = (self.config.rules(), self.landed.guard.now);
            let state = rules.state(item);
            *subject = about(&item.id, state.generation);
            let hold = holding::Hold { item, state: &state, own, acting_as: &self.acting_as, now };
            match hold.objection(&request.action)? {
                Some(Plan::Refused(findings)) => return Ok(self.refused(findings)),
                Some(plan) => return Ok(plan),
                None if state.worker().is_none() || request.action == Action::Reclaim => {
                    self.record_intent(item, state.generation)?;
                }
                None => {}
            }
        }
        Ok(match proposal {
            Proposal::Edits { edits, subject: title, created } => {
                if let Some(id) = created {
                    *subject = about(&id, 0);
                }
                let edits = edits.into_iter().map(|edit| FileEdit { path: join(root, &edit.path), ..edit }).collect();
                Plan::Commits(vec![Draft::new(escape::subject(&title), edits)])
            }
            Proposal::AlreadySo => Plan::AlreadySo,
            Proposal::Refused(finding) => self.refused(vec![*finding]),
        })
    }

    fn proposal(&self) -> Result<Proposal> {
        let (request, now) = (self.performance.request, self.landed.guard.now);
        self.config.rules().act(&Acting {
            action: &request.action,
            item: self.item.map(Arc::as_ref),
            board: &self.board,
            bytes: &|path| self.landed.bytes(self.board.tree, path),
            whole_id: &|typed| {
                find_item(&[self.board], typed).map_or_else(|_| typed.into(), |(_, item)| item.id.clone())
            },
            former_paths: &|| {
                let removals = removed_items(self.landed.reader, self.board.id, &[self.landed.tip.commit], &|_| false)?;
                Ok(removals.into_iter().map(|removal| removal.file.path).collect())
            },
            handle: &self.acting_as.handle,
            author: self.author,
            branch: self.branch_of_work()?.as_deref(),
            records: &[],
            remark: request.remark.as_deref(),
            now: Time::from_timestamp(now.timestamp(), 0).unwrap_or(now),
            claim_id: &self.performance.claim_id,
        })
    }

    fn branch_of_work(&self) -> Result<Option<String>> {
        let repo = self.landed.guard.repo;
        let Some(item) = self.item.filter(|_| self.performance.new_work_tree.is_some()) else {
            return repo.branch_in_hand();
        };
        let generation = self.config.rules().state(item).generation.saturating_add(1);
        work_tree::branch_for(repo, &item.id, generation).map(Some)
    }

    fn record_intent(&self, item: &Item, generation: u64) -> Result<()> {
        let Performance { request, options, claim_id, new_work_tree, .. } = self.performance;
        let may_claim = matches!(request.action, Action::Claim | Action::Reclaim | Action::Move { .. });
        if !may_claim || options.dry_run || new_work_tree.is_some() {
            return Ok(());
        }
        let line = ClaimLine {
            item: item.id.clone(),
            generation: generation.saturating_add(1),
            claim: Some(claim_id.clone()),
        };
        OwnClaim { line, handle: self.acting_as.chosen() }.propose(self.landed.guard.repo)
    }

    fn refused(&self, findings: Vec<Finding>) -> Plan {
        Plan::Refused(findings.into_iter().map(|finding| self.board.rooted(finding)).collect())
    }
}

fn usable_config(board: &BoardAt<'_>) -> Result<Rc<BoardConfig>> {
    let unusable =
        |why: &str| Error::usage(format!("the board at {}/ takes no commands: {why}", board.format().root()));
    let config = board.config()?.ok_or_else(|| unusable("it is empty"))?;
    config.rules().not_judged().map_or(Ok(config), |why| Err(unusable(&why)))
}

fn acting_as(
    request: &Request,
    own: Option<&OwnClaim>,
    author: Identity<'_>,
    config: &BoardConfig,
) -> Result<ActingAs, Box<Finding>> {
    let chosen = request.handle.as_deref().or(own.and_then(|own| own.handle.as_deref()));
    // An acceptance is always the git identity's own.
    let Some(chosen) = chosen.filter(|_| request.action != Action::Accept) else {
        let label =
            if config.rules().capabilities().has_one_word_handles { author.short_label() } else { author.label() };
        return Ok(ActingAs { handle: escape::one_line(label), is_chosen: false });
    };
    let handles = config.rules().registry().iter().map(|agent| agent.handle.as_str());
    let is_claiming = matches!(request.action, Action::Claim | Action::Reclaim);
    let is_other_agent = !author.is_maintainer && !author.is(chosen) && handles.clone().any(|handle| author.is(handle));
    match handles.clone().find(|handle| same_handle(handle, chosen)) {
        None if handles.len() > 0 => {
            let help = format!(
                "ask a maintainer to register it, with `kanban-guard edit agents.yaml`. The agents so far are {}.",
                list(handles.map(clip), "and")
            );
            Err(Box::new(Finding::new(Rule::UnknownAgent, format!("{} is no registered agent", clip(chosen)), help)))
        }
        // The claim would land, but the judge would refuse every later step under it.
        Some(other) if is_claiming && is_other_agent => {
            let message = format!("{} is a registered agent, so it cannot hold a claim as {other}", author.label());
            let help = "leave out `--as` and `KANBAN_GUARD_AS`, or share a git identity that is no registered agent.";
            Err(Box::new(Finding::new(Rule::NotHolder, message, help).remedy(Remedy::None)))
        }
        registered => Ok(ActingAs { handle: escape::one_line(registered.unwrap_or(chosen)), is_chosen: true }),
    }
}
