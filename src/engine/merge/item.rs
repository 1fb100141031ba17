//! The items that a merge does not simply take from the side that changed them.

use std::sync::Arc;

use super::case::Case;
use super::contest::Side;
use super::expected::Parts;
use super::fork::Fork;
use super::squashes::Squashes;
use super::state::{Settlement, StateSide, States};
use super::versions::Contested;
use crate::boards::{Group, Item, State, Version, View};
use crate::engine::items::{ItemJudge, content_faults, decorate};
use crate::engine::plan::MergePlan;
use crate::error::Result;
use crate::finding::{Finding, Remedy, Weight};
use crate::rules::Rule;
use crate::words::{clip, list};

const KEEP_WHAT_LANDED: &str = "a merge keeps what has landed; never resolve a board's conflict with \"ours\".";

pub struct MergeJudge<'a> {
    items: &'a ItemJudge<'a>,
    merge: &'a MergePlan,
    /// Newcomers that lost their id to another item, and may have been renumbered.
    displaced: Vec<Arc<Item>>,
}

impl<'a> MergeJudge<'a> {
    pub fn new(items: &'a ItemJudge<'a>, merge: &'a MergePlan) -> Self {
        Self { items, merge, displaced: Vec::new() }
    }

    pub fn judge(mut self, mut contested: Vec<Contested>, out: &mut Vec<Finding>) -> Result<()> {
        // Items that no parent has come last, when it is known which newcomers they may be.
        contested.sort_by_key(|item| item.contest.sides.iter().all(|side| side.value.is_none()));
        for item in contested {
            let Some(mut case) = self.squashes().case_of(item)? else { continue };
            self.make_room(&mut case);
            let start = out.len();
            self.case(&case, out)?;
            let leader = case.sole_change().or_else(|| case.leader());
            decorate(&mut out[start..], leader.and_then(|side| side.value.as_ref()), case.merged.as_ref());
            for finding in out[start..].iter_mut().filter(|finding| finding.remedy == Remedy::Undo) {
                finding.remedy =
                    leader.map_or(Remedy::Edit, |side| Remedy::TakeFrom(self.merge.parents[side.parent].commit));
            }
        }
        out.extend(self.displaced.iter().map(|item| dropped(item, &[format!("its own {}", item.id)])));
        Ok(())
    }

    fn squashes(&self) -> Squashes<'a> {
        Squashes { items: self.items, merge: self.merge }
    }

    /// Where a displaced newcomer takes the id of the next newcomer, that one is displaced in turn.
    fn make_room(&mut self, case: &mut Case) {
        let board = self.items.board;
        let Some(merged) = case.merged.as_ref().and_then(Version::readable) else { return };
        let (sides, is_merged) = (case.readable(), |item: &Item| board.identity(item) == board.identity(merged));
        if let [side] = &sides[..]
            && case.is_new
            && !side.binding
            && case.versions().len() == 1
            && !is_merged(&side.value)
            && self.displaced.iter().any(|item| is_merged(item))
        {
            self.displaced.push(Arc::clone(&side.value));
            case.sides.iter_mut().for_each(|side| side.value = None);
            case.changed.clear();
        }
    }

    fn case(&mut self, case: &Case, out: &mut Vec<Finding>) -> Result<()> {
        let mut olds = case.versions();
        // The first is the one whose schema version counts.
        olds.splice(0..0, case.leader().and_then(|side| side.value.as_ref()));
        let renumbered = self.take_renumbered(case);
        olds.extend(&renumbered);
        if !self.content(case, &olds, out) || self.items.law.is_import {
            return Ok(());
        }
        let (sides, merged) = (case.readable(), case.merged.as_ref().and_then(Version::readable));
        let Some(merged) = merged else { return self.removed(case, &sides, out) };
        if case.binding_change().is_some_and(|side| side.value.is_none()) {
            return self.undoing(None, Some(merged), &["the removal".into()], out);
        }
        match sides.len() {
            // An unreadable file may be replaced by any valid one.
            0 if !case.versions().is_empty() => Ok(()),
            0 => self.own_edit(renumbered.as_ref().and_then(Version::readable), None, merged, out),
            2.. if case.is_new => self.added_twice(&sides, merged, out),
            _ => self.combined(case, sides, merged, out),
        }
    }

    /// Reports the content faults that no parent had, and tells whether to go on.
    fn content(&self, case: &Case, olds: &[&Version], out: &mut Vec<Finding>) -> bool {
        let mut faults = Vec::new();
        let goes_on = self.items.content(olds, case.merged.as_ref(), &mut faults);
        faults.retain(|fault| fault.weight != Weight::Capped);
        let was_mended =
            case.binding_change().is_some_and(|side| side.value.as_ref().is_none_or(|theirs| theirs.item.is_ok()));
        if let Some(broken) = case.merged.as_ref().filter(|_| !goes_on && faults.is_empty() && was_mended) {
            faults.push(self.rewound(&broken.path, &broken.path, &["its mending".into()]));
        }
        let revived = if goes_on { self.revived_faults(case) } else { Vec::new() };
        out.extend(faults.into_iter().chain(revived));
        goes_on
    }

    /// The faults of the fork that a binding side has mended, and that the merge has again.
    fn revived_faults(&self, case: &Case) -> Vec<Finding> {
        let mended = case.binding_change().and_then(|side| side.value.as_ref()?.readable());
        let Some((mended, merged)) = mended.zip(case.merged.as_ref().and_then(Version::readable)) else {
            return Vec::new();
        };
        let mut faults = content_faults(self.items.board, [mended].into_iter(), merged);
        faults.retain(Finding::is_grave);
        let mut forked = Vec::new();
        for item in case.fork.values.iter().flatten().filter(|_| !faults.is_empty()) {
            self.items.board.content(item, &mut forked);
        }
        faults.retain(|fault| forked.iter().any(|old| old.is_same_fault(fault)));
        faults
    }

    /// The displaced newcomer that an item which no parent has carries on.
    fn take_renumbered(&mut self, case: &Case) -> Option<Version> {
        let board = self.items.board;
        let merged = case.merged.as_ref().and_then(Version::readable).filter(|_| case.versions().is_empty())?;
        let at = self.displaced.iter().position(|item| board.identity(item) == board.identity(merged))?;
        let mut item = Arc::unwrap_or_clone(self.displaced.remove(at));
        item.fields.copy_from(&merged.fields, "id");
        let renamed = item.path.rsplit_once(&item.id).map(|(start, end)| [start, &merged.id, end].concat());
        let item = Item { id: merged.id.clone(), path: renamed.unwrap_or_else(|| merged.path.clone()), ..item };
        Some(Version { path: item.path.clone(), item: Ok(Arc::new(item)) })
    }

    fn removed(&mut self, case: &Case, sides: &[Side<Arc<Item>>], out: &mut Vec<Finding>) -> Result<()> {
        if let Some(theirs) = case.binding_change().and_then(|side| side.value.as_ref()) {
            return match theirs.readable() {
                Some(item) => self.undoing(Some(item), None, &["the item".into()], out),
                None => {
                    out.extend(self.items.unreadable_deleted(theirs));
                    Ok(())
                }
            };
        }
        match (sides.first(), case.versions().first()) {
            (Some(side), _) if case.is_new => self.displaced.push(Arc::clone(&side.value)),
            (Some(side), _) if case.versions().len() < case.sides.len() => {
                out.push(dropped(&side.value, &["the item".into()]))
            }
            (Some(side), _) => self.items.step(Some(&side.value), None, out)?,
            (None, unreadable) => out
                .extend(unreadable.filter(|_| !case.is_new).and_then(|version| self.items.unreadable_deleted(version))),
        }
        Ok(())
    }

    /// Both sides issued this id. The merge's version is an edit of the one that landed.
    fn added_twice(&mut self, sides: &[Side<Arc<Item>>], merged: &Item, out: &mut Vec<Finding>) -> Result<()> {
        let board = self.items.board;
        let any_binds = sides.iter().any(|side| side.binding);
        let is_same = |side: &&Side<Arc<Item>>| board.identity(&side.value) == board.identity(merged);
        let mut verdicts = Vec::new();
        for side in sides.iter().filter(|side| side.binding || !any_binds).filter(is_same) {
            let mut found = Vec::new();
            self.own_edit(Some(&side.value), None, merged, &mut found)?;
            verdicts.push(found);
        }
        match verdicts.into_iter().min_by_key(|found| found.iter().filter(|fault| fault.is_grave()).count()) {
            Some(found) => {
                out.extend(found);
                self.displaced.extend(sides.iter().filter(|side| !is_same(side)).map(|side| Arc::clone(&side.value)));
            }
            None => {
                let message =
                    format!("both sides added {}, and the merge does not keep the one that landed first", merged.id);
                let help = "keep that one, and give the newcomer the next free id, in this merge.";
                out.push(merged.at("title", Rule::DuplicateId, message, help).remedy(Remedy::Rearrange));
            }
        }
        Ok(())
    }

    fn combined(
        &self,
        case: &Case,
        mut sides: Vec<Side<Arc<Item>>>,
        merged: &Item,
        out: &mut Vec<Finding>,
    ) -> Result<()> {
        let board = self.items.board;
        let states = self.states(case, &mut sides, merged)?;
        let sides = &sides[..];
        let (sources, drops, reverts) = match states.settle(&board.state(merged))? {
            Settlement::From { sources, drops, reverts } => (Some(sources), drops, reverts),
            Settlement::Unmoved { drops } => (None, drops, false),
            Settlement::Lost { winner, loser } => {
                let loss = states.describe_loss(winner, loser, self.items.context.scope.branch_label());
                let key = merged.fields.iter().map(|(key, _)| key).find(|key| board.group(key) == Group::Claim);
                out.push(
                    merged
                        .at(key.unwrap_or_default(), loss.rule, loss.message, loss.help)
                        .remedy(Remedy::TakeFrom(states.sides[winner].commit)),
                );
                return Ok(());
            }
        };
        let mut expected = Parts { board, sides, fork: &case.fork, merged }.expected(sources)?;
        // Where the merge goes on from one side's state, as after a squash, the other side's entries are what takes
        // it there. So they count as new, and a format that replays its log replays them.
        let own = board.state(merged);
        let goes_on = |side: &usize| {
            let theirs = &states.sides[*side].state;
            theirs.status != own.status || theirs.claim.is_some() != own.claim.is_some()
        };
        let mut free = states.sides.iter().filter(|side| !side.binding).peekable();
        let drops = drops && (free.peek().is_none() || free.any(|side| side.state != own));
        if let Some(side) =
            sources.map(|sources| sources.status).filter(|_| board.generation_field().is_none()).filter(goes_on)
        {
            expected.keep_entries_of(&sides[side].value);
        }
        let start = out.len();
        let ours = case.binding_change().is_some();
        out.extend(
            expected.lost_entries.into_iter().map(|fault| if ours { fault.remedy(Remedy::Undo) } else { fault }),
        );
        self.own_edit(Some(&expected.item), sources.map(|sources| &states.sides[sources.claim].state), merged, out)?;
        expected.undone.extend(reverts.then(|| "the status or claim".to_owned()));
        if !expected.undone.is_empty() {
            out[start..].iter_mut().for_each(insist_on_landed);
        }
        if !out[start..].iter().any(Finding::is_grave) {
            expected.dropped.extend(drops.then(|| "the status or claim".to_owned()));
            expected
                .dropped
                .extend((!case.is_new && case.versions().len() < case.sides.len()).then(|| "the removal".to_owned()));
            out.extend((!expected.undone.is_empty()).then(|| self.rewound(&merged.path, &merged.id, &expected.undone)));
            out.extend((!expected.dropped.is_empty()).then(|| dropped(merged, &expected.dropped)));
        }
        Ok(())
    }

    /// The states that the sides contest, which are those of the first of `sides` afterwards.
    fn states<'s>(&'s self, case: &Case, sides: &mut [Side<Arc<Item>>], merged: &'s Item) -> Result<States<'s>> {
        let (board, after) = (self.items.board, self.items.after);
        let state = |item: Option<&Item>| item.map(|item| board.state(item));
        let (mut fork, mut contesting) = (case.fork.try_map(&|item| Ok(state(item.as_deref())))?, sides.len());
        let is_unmoved = |side: &Side<Arc<Item>>| fork.aspect(&|forked| forked) == Some(&state(Some(&side.value)));
        // Where only two sides of an octopus changed the state, it forked where they did.
        if sides.len() > 2 && sides.iter().filter(|side| !is_unmoved(side)).count() == 2 {
            sides.sort_by_key(is_unmoved);
            let state_in = |tree| Ok(state(after.reader.board(after.place, tree)?.item(&merged.id)?.as_deref()));
            (fork, contesting) = (Fork::at(self.merge.base(sides[0].parent, sides[1].parent), &state_in)?, 2);
        }
        if let Some(overtaken) = self.squashes().overtaken_state(sides, merged)? {
            fork = Fork::of(Some(overtaken));
        }
        let state_side = |side: &Side<Arc<Item>>| StateSide {
            commit: self.merge.parents[side.parent].commit,
            binding: side.binding,
            state: board.state(&side.value),
        };
        Ok(States { board: after, id: &merged.id, sides: sides[..contesting].iter().map(state_side).collect(), fork })
    }

    /// Judges what the merge holds beyond `expected`, whose claim is that of `claim_from` if a side's was chosen.
    fn own_edit(
        &self,
        expected: Option<&Item>,
        claim_from: Option<&State>,
        merged: &Item,
        out: &mut Vec<Finding>,
    ) -> Result<()> {
        let board = self.items.board;
        let (before, after) = (
            claim_from.cloned().or_else(|| expected.map(|item| board.state(item))).unwrap_or_default(),
            board.state(merged),
        );
        let is_other_claim = after.claim.is_some() && after.claim_id.is_some() && after.claim_id != before.claim_id;
        if after.generation > before.generation || after.generation == before.generation && is_other_claim {
            let help = "a merge never claims. Finish the merge without the claim, then claim in a commit of its own.";
            let message = format!("the merge gives {} a claim that its parents do not lead to", merged.id);
            out.push(
                merged
                    .at(board.generation_field().unwrap_or_default(), Rule::ClaimNotAlone, message, help)
                    .remedy(Remedy::Undo),
            );
            return Ok(());
        }
        let start = out.len();
        self.items.step(expected, Some(merged), out)?;
        if !out[start..].iter().any(|fault| fault.rule == Rule::StaleGeneration) {
            out.extend(self.items.fallen_generation(before.generation, merged));
        }
        Ok(())
    }

    /// Undoing a binding side's change is what the same change breaks in a plain commit, else `board-rewound`.
    fn undoing(&self, old: Option<&Item>, new: Option<&Item>, what: &[String], out: &mut Vec<Finding>) -> Result<()> {
        let start = out.len();
        self.items.step(old, new, out)?;
        match new.or(old) {
            Some(item) if !out[start..].iter().any(Finding::is_grave) => {
                out.push(self.rewound(&item.path, &item.id, what))
            }
            _ => out[start..].iter_mut().for_each(insist_on_landed),
        }
        Ok(())
    }

    fn rewound(&self, path: &str, id: &str, what: &[String]) -> Finding {
        let branch = self.items.context.scope.branch_label();
        let message = format!("the merge undoes what {branch} has of {}: {}", clip(id), list(what, "and"));
        let field = what.first().and_then(|name| name.strip_prefix('`')?.strip_suffix('`')).map(str::to_owned);
        Finding {
            field,
            ..Finding::new(Rule::BoardRewound, message, KEEP_WHAT_LANDED).path(path).item(id).remedy(Remedy::Undo)
        }
    }
}

/// The advice for a plain commit, such as to write a newer value, would not bring back what a merge has undone.
fn insist_on_landed(fault: &mut Finding) {
    if fault.is_grave() {
        (fault.help, fault.remedy) = (KEEP_WHAT_LANDED.into(), Remedy::Undo);
    }
}

fn dropped(item: &Item, what: &[String]) -> Finding {
    let message = format!("the merge drops one side's change to {}: {}", item.id, list(what, "and"));
    item.finding(Rule::MergeDropped, message, "if that was not meant, make the change again in a new commit.")
}
