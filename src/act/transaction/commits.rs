//! From drafts to judged commits.

use std::time::Instant;

use super::{Landed, pages};
use crate::act::outcome::ChangedFile;
use crate::base::error::Result;
use crate::git::{BranchUpdate, Entry, Graph, NewCommit, Oid, Tip};
use crate::judge::{Range, Update, Verdict, check_push, check_range};
use crate::model::action::FileEdit;
use crate::model::finding::Finding;
use crate::model::remedy::Remedy;
use crate::model::trailers;

const NONCE_KEY: &str = "Kanban-Nonce";

/// One commit of a change.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    /// With paths from the top of the repository.
    pub edits: Vec<FileEdit>,
    /// Stored files to put in place, or paths to remove, before the edits are made.
    pub entries: Vec<(String, Option<Entry>)>,
    pub message: String,
    /// Parents after the first, which is the commit before.
    pub more_parents: Vec<Oid>,
    /// For the first draft: commits on top of the board branch's tip that land with it, such as a merge of work.
    pub base: Option<Tip>,
    /// What refuses it already. It is judged all the same, since the judge may have a graver objection.
    pub objections: Vec<Finding>,
}

impl Draft {
    pub fn new(message: impl Into<String>, edits: Vec<FileEdit>) -> Self {
        Self { edits, message: message.into(), ..Self::default() }
    }
}

/// The commits of a change, on top of the board branch's tip.
#[derive(Debug, Clone)]
pub struct Commits {
    /// The one that does what was asked. Any after it only keep other files current.
    pub first: Oid,
    pub subject: String,
    pub head: Tip,
    /// The tips that they merge in.
    merged: Vec<Oid>,
    objections: Vec<Finding>,
}

impl Commits {
    /// `None` if the drafts change nothing. A draft that has no edits at all is a commit for its message's sake.
    pub fn write(landed: &Landed<'_>, drafts: &[Draft], with_pages: bool, deadline: Instant) -> Result<Option<Self>> {
        let agent = landed.agent()?;
        let commit = |parent: Tip, tree: Oid, message: &str, more_parents: &[Oid]| -> Result<Tip> {
            let parents = [&[parent.commit], more_parents].concat();
            let message = &trailers::with_agent(message, agent.as_deref());
            let new = NewCommit { tree, parents: &parents, message, sign: landed.must_sign()? };
            Ok(Tip { commit: landed.guard.repo.write_commit(new, deadline)?, tree })
        };
        let mut head = drafts.first().and_then(|draft| draft.base).unwrap_or(landed.tip);
        let mut first = None;
        for (draft, number) in drafts.iter().zip(1..) {
            let tree = landed.tree_after(head.tree, draft)?;
            let is_plain = !draft.edits.is_empty() && draft.more_parents.is_empty();
            if tree == head.tree && is_plain {
                continue;
            }
            let pages = if with_pages && number == drafts.len() { pages::following(landed, tree)? } else { Vec::new() };
            let rendered = if pages.is_empty() { tree } else { landed.tree_with(tree, &pages)? };
            let is_apart = rendered != tree && (!is_plain || pages::has_claim(landed, head.tree, tree)?);
            let message = if first.is_none() { made_unique(&draft.message) } else { draft.message.clone() };
            head = commit(head, if is_apart { tree } else { rendered }, &message, &draft.more_parents)?;
            first = first.or(Some((head.commit, draft.message.lines().next().unwrap_or_default())));
            if is_apart {
                head = commit(head, rendered, pages::SUBJECT, &[])?;
            }
        }
        let merged = drafts.iter().flat_map(|draft| draft.more_parents.clone()).collect();
        let objections = drafts.iter().flat_map(|draft| draft.objections.clone()).collect();
        Ok(first.map(|(first, subject)| Self { first, subject: subject.to_owned(), head, merged, objections }))
    }

    /// The server's verdict. No branch has these commits, so it does not name them or say how to rewrite them.
    pub fn judge(&self, landed: &Landed<'_>, updates: &[BranchUpdate]) -> Result<Verdict> {
        let mut verdict = if let [BranchUpdate { old, new, .. }] = updates {
            check_range(landed.guard, Range { base: *old, head: *new, is_update: true })?
        } else {
            let as_received = |BranchUpdate { branch, old, new }: &BranchUpdate| Update {
                name: format!("refs/heads/{branch}"),
                old: *old,
                new: Some(*new),
            };
            let updates: Vec<Update> = updates.iter().map(as_received).collect();
            check_push(landed.guard, &landed.branch.place(landed.guard.repo), &updates, None, false)?
        };
        // The commits that a repair brings back had landed before. Their faults are the audit's to list again.
        let returning = Graph::new(landed.reader.objects).exclusive(&self.merged, &[landed.tip.commit])?;
        verdict.findings.retain(|finding| finding.commit.as_ref().is_none_or(|label| !returning.contains(&label.id)));
        for finding in &mut verdict.findings {
            (finding.commit, finding.rewrite, finding.since, finding.remedy) = (None, None, None, Remedy::None);
        }
        verdict.findings.extend(self.objections.iter().cloned());
        Ok(verdict)
    }

    pub fn changed_files(&self, landed: &Landed<'_>) -> Result<Vec<ChangedFile>> {
        let changes = landed.reader.objects.diff(landed.tip.tree, self.head.tree)?;
        let read = |path: String| {
            let (old, new) = (landed.bytes(landed.tip.tree, &path)?, landed.bytes(self.head.tree, &path)?);
            Ok(ChangedFile { path, old, new })
        };
        changes.into_iter().map(|change| read(change.path)).collect()
    }
}

/// Two workers of one identity may make the same edit in the same second. If that gave one commit, both would find
/// it on the branch and take it for their own.
fn made_unique(message: &str) -> String {
    let nonce = format!("{NONCE_KEY}: {:016x}", fastrand::u64(..));
    String::from_utf8_lossy(&trailers::with_trailer(message.as_bytes(), &nonce, "")).into_owned()
}
