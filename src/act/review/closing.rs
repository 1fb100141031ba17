//! Closing an item: its work is merged, or is merged now, or someone answers for it.

use std::collections::BTreeSet;

use super::verify::Verification;
use super::{Case, Closing, Ruling};
use crate::act::notes::WorkNote;
use crate::base::error::{Error, Result};
use crate::base::words::{clip, list, shell};
use crate::boards::Stage;
use crate::document::edit::escape;
use crate::git::{Graph, Merged, NewCommit, Oid, deadline_after, short};
use crate::model::finding::Finding;
use crate::model::journal::{HandIn, Journal, Record};
use crate::model::rules::{Level, Rule};
use crate::model::trailers;
use crate::query::work::{Stamps, WorkState};
use crate::snapshot::claims_named;

impl Case<'_> {
    /// `handed_in` is there if this very step hands the item in, and has its work if there is any.
    pub(super) fn close(&self, from: Stage, handed_in: Option<Option<HandIn>>, ruling: &mut Ruling) -> Result<()> {
        let (closing, journal) = (self.options.closing.as_ref(), Journal::of(self.before));
        let was_done = from == Stage::Done;
        let is_off = self.landed.settings.level(Rule::WorkUnmerged) == Level::Off;
        if closing.is_none() && (was_done || is_off) {
            return Ok(());
        }
        let is_recorded = handed_in.is_some() || journal.hand_in(self.rules.state(self.before).generation).is_some();
        let work = handed_in.map_or_else(|| self.code.locate(self.rules, self.before), Ok)?;
        let state = match &work {
            _ if was_done && journal.merged_as().is_some() => WorkState::Merged,
            Some(work) => self.code.state_of(&self.before.id, work)?,
            None => WorkState::None,
        };
        if let Some(work) = &work
            && !is_recorded
            && !(was_done && state.is_in())
        {
            ruling.records.push(Record::HandedIn(work.clone()));
        }
        if let Some(Closing::MergedAs(typed)) = closing {
            let commit = self.commit_of_default_branch(typed)?;
            if journal.merged_as() != Some(commit) {
                ruling.records.push(Record::MergedAs(commit));
            }
            ruling.notes.push(WorkNote::MergedAs(commit));
            return Ok(());
        }
        let (Some(work), false) = (work, state.is_in()) else {
            if closing.is_some() {
                ruling.notes.push(WorkNote::NothingToMerge { has_code: state == WorkState::Merged });
            }
            return Ok(());
        };
        if closing == Some(&Closing::Merge) {
            self.merge(&work, state, ruling)?;
            // The board must change with the default branch, and no list need ask about this work again.
            if was_done {
                ruling.records.push(Record::MergedAs(work.commit));
            }
            return Ok(());
        }
        if closing.is_none() {
            ruling.findings.push(self.unmerged(&work, state));
        }
        if !(was_done && journal.marks().awaits_merge) {
            ruling.records.push(Record::MergeLater);
        }
        ruling.notes.push(WorkNote::MergeLater { branch: work.branch, into: self.code.branch.to_owned() });
        Ok(())
    }

    fn unmerged(&self, work: &HandIn, state: WorkState) -> Finding {
        let (id, into) = (&self.before.id, clip(self.code.branch));
        let place = format!("{} at {}", clip(&work.branch), short(work.commit));
        let (message, merging) = if state == WorkState::Missing {
            let message =
                format!("the work of {id}, {place}, cannot be had any more, and is not known to be in {into}");
            (message, "merges it now, if its branch is pushed again")
        } else {
            (format!("the work of {id}, {place}, is not merged into {into}"), "merges it now")
        };
        let help = format!(
            "merge it first, or run this again with one of these:\n\
             `--merge` {merging}.\n\
             `--merged-as COMMIT` says that this commit of {into} is the work.\n\
             `--merge-later` closes it now, and what depends on it waits for the code."
        );
        self.finding(Rule::WorkUnmerged, message, help)
    }

    fn commit_of_default_branch(&self, typed: &str) -> Result<Oid> {
        let into = clip(self.code.branch);
        let hint =
            format!("name the commit of {into} that has the work, as `git log {}` shows it.", self.code.revision());
        let commit = self.landed.guard.repo.resolve(typed).map_err(|error| error.hint(&hint))?;
        if self.code.deeply(&[], || Graph::new(self.landed.reader.objects).reaches(&[self.code.tip], commit))? {
            return Ok(commit);
        }
        Err(Error::usage(format!("`{}` is no commit of {into}", clip(typed))).hint(hint))
    }

    /// No level in the settings lets a merge go on that cannot be made, so these are errors and not findings.
    fn merge(&self, work: &HandIn, state: WorkState, ruling: &mut Ruling) -> Result<()> {
        let (repo, id) = (self.landed.guard.repo, shell(&self.before.id));
        let (branch, into) = (clip(&work.branch), clip(self.code.branch));
        let cannot = |why: String| Error::usage(format!("cannot merge {branch} into {into}: {why}"));
        if state == WorkState::Missing {
            return Err(cannot(format!("its commit {} cannot be had any more", short(work.commit)))
                .hint("have its holder push it again. If it was merged, say where with `--merged-as COMMIT`."));
        }
        if let Some(tip) = self.moved_tip(work)? {
            let status = shell(&self.rules.state(self.before).status);
            let hint = if self.rules.card(self.before).stage == Stage::Done {
                format!("merge it yourself, then say where with `kanban-guard accept {id} --merged-as COMMIT`.")
            } else {
                format!(
                    "`kanban-guard move {id} --to {status}` hands in the newer commit. \
                     Then look at it with `kanban-guard review {id}`."
                )
            };
            let why = format!("it has moved to {} since {} was handed in", short(tip), short(work.commit));
            return Err(cannot(why).hint(hint));
        }
        if Graph::new(&repo.objects).reaches(&[self.code.tip], work.commit)? {
            return Err(cannot(format!("{into} has its commits already, but their changes were reverted or dropped"))
                .hint(
                    "bring them back, with `git revert` of the revert or with `git cherry-pick`, \
                 or say where they are with `--merged-as COMMIT`.",
                ));
        }
        let tree = match repo.merge_commits(self.code.tip, work.commit)? {
            Merged::Clean(tree) => tree,
            Merged::Conflicts(paths) => {
                let hint = format!(
                    "nothing has landed. Send it back with `kanban-guard reject {id} -m 'Merge {into} and resolve the \
                     conflict'`,\nor merge it yourself and run this again."
                );
                return Err(
                    cannot(format!("they conflict in {}", list(paths.iter().map(|it| clip(it)), "and"))).hint(hint)
                );
            }
        };
        let title = self.rules.card(self.before).title;
        let message = escape::subject(&format!("Merge {} from {}: {title}", self.before.id, work.branch));
        let message = &trailers::with_agent(&message, self.agent);
        let merge = NewCommit { tree, parents: &[self.code.tip, work.commit], message, sign: self.landed.must_sign()? };
        let commit = repo.write_commit(merge, deadline_after(self.code.timeout))?;
        self.verify(Verification { item: self.before.id.clone(), commit, merges: Some(work.commit) }, ruling)?;
        ruling.merge = Some(commit);
        let others = self.open_items_under(work)?;
        if !others.is_empty() {
            ruling.warnings.push(WorkNote::BroughtAlong(others));
        }
        ruling.notes.push(WorkNote::Merged { branch: work.branch.clone(), into: self.code.branch.to_owned() });
        Ok(())
    }

    /// The other items that are still open, and on whose commits the work is stacked.
    fn open_items_under(&self, work: &HandIn) -> Result<Vec<String>> {
        let reader = self.landed.reader;
        let mut stamped = BTreeSet::new();
        for commit in Graph::new(reader.objects).exclusive(&[work.commit], &[self.code.tip])? {
            stamped.extend(trailers::claim_lines(&reader.objects.commit(commit)?.message).map(|line| line.item));
        }
        let mut open = Vec::new();
        for id in stamped.into_iter().filter(|id| !id.eq_ignore_ascii_case(&self.before.id)) {
            if claims_named(reader, self.landed.tip.tree, &id)?.iter().any(|item| item.stage().is_open()) {
                open.push(id);
            }
        }
        Ok(open)
    }

    /// Where the branch stands, if that is not where it was handed in. Its worker may have gone on to other items there.
    fn moved_tip(&self, work: &HandIn) -> Result<Option<Oid>> {
        let listed = self.code.shared_branches()?.iter().find(|(name, _)| *name == work.branch);
        let Some(tip) = listed.map(|(_, tip)| *tip).filter(|tip| *tip != work.commit) else { return Ok(None) };
        self.code.fetch([tip])?;
        let objects = self.landed.reader.objects;
        let split = self.code.deeply(&[tip], || Graph::new(objects).split(&[tip], &[work.commit]))?;
        let stamps = Stamps::of(self.rules, self.before);
        let mut has_moved = !split.theirs.is_empty();
        for commit in Graph::new(objects).exclusive(&[tip], &[work.commit, self.code.tip])? {
            has_moved |= !stamps.is_foreign(&objects.commit(commit)?);
        }
        Ok(has_moved.then_some(tip))
    }
}
