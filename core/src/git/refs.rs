//! Refs and revisions. gix opens a reftable repository but sees no refs in it, so there `git` is asked.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Oid, Repo, name_to_text, parse_id};
use crate::base::error::{Error, Result};

/// Each ref is read once, so that a run sees one value of it while other pushes land.
#[derive(Default)]
pub(super) struct KnownRefs(RefCell<HashMap<String, RefTarget>>);

#[derive(Clone)]
enum RefTarget {
    Absent,
    Object(Oid),
    Ref(String),
}

impl Repo {
    /// Where the ref with this full name points, if it exists.
    pub fn find_ref(&self, name: &str) -> Result<Option<Oid>> {
        Ok(match self.target(&self.follow(name)?)? {
            RefTarget::Object(id) => Some(id),
            RefTarget::Absent | RefTarget::Ref(_) => None,
        })
    }

    /// The ref that `name` leads to: itself, unless it is symbolic. That ref need not exist.
    pub fn follow(&self, name: &str) -> Result<String> {
        let mut name = name.to_owned();
        // Git gives up at this depth too.
        for _ in 0..5 {
            let RefTarget::Ref(target) = self.target(&name)? else { break };
            name = target;
        }
        Ok(name)
    }

    /// The branch that HEAD is on.
    pub fn current_branch(&self) -> Result<Option<String>> {
        Ok(self.follow("HEAD")?.strip_prefix("refs/heads/").map(str::to_owned))
    }

    /// The branch that a commit made now is for: HEAD's, or the one being rebased.
    pub fn branch_in_hand(&self) -> Result<Option<String>> {
        let rebased = |folder: &str| std::fs::read_to_string(self.git_dir().join(folder).join("head-name")).ok();
        let rebased = || ["rebase-merge", "rebase-apply"].into_iter().find_map(rebased);
        Ok(self.current_branch()?.or_else(|| Some(rebased()?.trim_end().strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The direct refs under `prefix`, which ends in a slash, by the rest of their names.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        let named = |name: &str, id: Oid| Some((name.strip_prefix(prefix)?.to_owned(), id));
        if self.uses_reftable() {
            let listing = self.ask_git(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)", prefix])?;
            let direct =
                |line: &str| line.strip_suffix(' ')?.split_once(' ').and_then(|(id, name)| named(name, parse_id(id)?));
            return Ok(listing.unwrap_or_default().lines().filter_map(direct).collect());
        }
        let failed = |error: &dyn std::fmt::Display| Error::io(format_args!("list {prefix}"), error);
        let platform = self.gix.references().map_err(|error| failed(&error))?;
        let mut refs = Vec::new();
        for found in platform.prefixed(prefix).map_err(|error| failed(&error))? {
            let found = found.map_err(|error| failed(&error))?.detach();
            refs.extend(found.target.try_id().and_then(|id| named(&name_to_text(found.name.as_bstr()), id.to_owned())));
        }
        Ok(refs)
    }

    /// The values that forced fetches took from the ref `name`, oldest first, as far as its log tells.
    pub fn overwritten_values(&self, name: &str) -> Vec<Oid> {
        let log = std::fs::read(self.common_dir().join("logs").join(name)).unwrap_or_default();
        let old_value = |at: usize| {
            let start = memchr::memrchr(b'\n', &log[..at]).map_or(0, |end| end + 1);
            Oid::from_hex(log[start..].split(|byte| *byte == b' ').next()?).ok()
        };
        memchr::memmem::find_iter(&log, b": forced-update\n").filter_map(old_value).collect()
    }

    /// The commit that a revision such as `main~2` or `v1.0` names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let id = match parse_id(revision) {
            Some(id) => Some(id).filter(|id| self.objects.contains(*id)),
            None => match self.ancestor_of_ref(revision).filter(|_| !self.uses_reftable()) {
                None => self.rev_parse(revision)?,
                found => found,
            },
        };
        let Some(id) = id else {
            // If not even HEAD can be read, the fault is not in the name.
            self.find_ref("HEAD")?.map(|head| self.objects.peel_to_commit(head)).transpose()?;
            let hint = self.fetch_advice()?;
            return Err(Error::usage(format!("`{revision}` names no commit in this repository")).hint(hint));
        };
        self.objects.peel_to_commit(id)?.ok_or_else(|| Error::usage(format!("`{revision}` is not a commit")))
    }

    /// The usual `NAME` or `NAME~N`, which is not worth starting `git` for.
    fn ancestor_of_ref(&self, revision: &str) -> Option<Oid> {
        let (name, steps) = revision.split_once('~').unwrap_or((revision, "0"));
        let steps: usize = if steps.is_empty() { 1 } else { steps.parse().ok()? };
        let found = self.gix.refs.try_find(name).ok()??;
        let tip = self.find_ref(&name_to_text(found.name.as_bstr())).ok()??;
        let tip = self.objects.peel_to_commit(tip).ok()??;
        (0..steps)
            .try_fold(tip, |commit, _| self.objects.commit(commit).ok()?.parents.first().copied())
            .filter(|commit| self.objects.contains(*commit))
    }

    fn target(&self, name: &str) -> Result<RefTarget> {
        if let Some(known) = self.refs.0.borrow().get(name) {
            return Ok(known.clone());
        }
        let target = if self.uses_reftable() { self.target_in_reftable(name)? } else { self.target_in_files(name)? };
        self.refs.0.borrow_mut().insert(name.to_owned(), target.clone());
        Ok(target)
    }

    fn target_in_files(&self, name: &str) -> Result<RefTarget> {
        let Ok(full) = <&gix::refs::FullNameRef>::try_from(name) else { return Ok(RefTarget::Absent) };
        let found = self.gix.refs.try_find(full).map_err(|error| Error::io(format_args!("read {name}"), error))?;
        // gix also tries the name as an abbreviation, which a pushed `refs/tags/refs/heads/main` would satisfy.
        Ok(match found.filter(|found| found.name.as_ref() == full).map(|found| found.target) {
            Some(gix::refs::Target::Object(id)) => RefTarget::Object(id),
            Some(gix::refs::Target::Symbolic(target)) => RefTarget::Ref(name_to_text(target.as_bstr())),
            None => RefTarget::Absent,
        })
    }

    fn target_in_reftable(&self, name: &str) -> Result<RefTarget> {
        if let Some(target) = self.ask_git(&["symbolic-ref", "-q", name])? {
            return Ok(RefTarget::Ref(target));
        }
        // Unlike `rev-parse`, this takes the name as it stands, never as an abbreviation.
        let shown = self.ask_git(&["show-ref", "--verify", "--quiet", name])?;
        Ok(shown.map(|_| self.rev_parse(name)).transpose()?.flatten().map_or(RefTarget::Absent, RefTarget::Object))
    }

    fn rev_parse(&self, revision: &str) -> Result<Option<Oid>> {
        Ok(self.ask_git(&["rev-parse", "-q", "--verify", "--end-of-options", revision])?.and_then(|id| parse_id(&id)))
    }

    pub(super) fn uses_reftable(&self) -> bool {
        self.config("extensions.refStorage").is_some_and(|storage| storage.starts_with("reftable"))
    }
}
