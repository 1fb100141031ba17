//! A branch that no longer has a tip which it once had. Only a clone that saw that tip can tell.

use super::{Trail, blame_changes, obey, rule_files};
use crate::base::error::Result;
use crate::base::words::{clip, count};
use crate::git::{Graph, Oid, short};
use crate::judge::Guard;
use crate::judge::entry::range::judge_update;
use crate::judge::scope::{Scope, scope_between};
use crate::judge::verdict::{AlreadyPushed, conclude};
use crate::model::fault::{Breach, Fault};
use crate::model::finding::Weight;
use crate::model::rules::{Level, Rule};
use crate::model::trailers::{self, OVERRIDE_KEY};

/// The fault, if a server hook would have refused to move `branch` from the end of the trail `lost` to `tip`.
pub fn rewind_from(guard: &Guard<'_>, branch: &str, lost: &Trail, tip: Oid) -> Result<Option<Fault>> {
    let (objects, mut graph) = (&guard.repo.objects, Graph::new(&guard.repo.objects));
    let (old, split) = (guard.tip(lost.checked)?, graph.split(&[tip], &[lost.checked])?);
    let ruling = obey(guard, &lost.faults, old.tree)?;
    // An override counts on the tip of the force-push, and other commits may have followed that.
    let mut heads = vec![tip];
    for commit in &split.ours {
        let overrides = trailers::values(&objects.commit(*commit)?.message, OVERRIDE_KEY).next().is_some();
        heads.extend(overrides.then_some(*commit));
    }
    for head in heads {
        let head = guard.tip(head)?;
        let scope = Scope { branch: Some(branch.to_owned()), ..scope_between(guard, Some(old), head)? };
        let raw = judge_update(guard, &scope, &mut graph, head)?;
        let findings = conclude(guard, &scope, &mut graph, raw, &AlreadyPushed::Unknown)?.findings;
        let mut errors = findings.iter().filter(|it| it.level == Level::Error && it.weight != Weight::OnArrival);
        if !errors.any(|it| it.rule == Rule::BoardRewound && it.path.is_none()) {
            return Ok(None);
        }
    }

    let (commit, files) = (objects.commit(tip)?, rule_files(&ruling.settings));
    let message = format!(
        "{} was rewound: it has lost {}, up to {}",
        clip(branch),
        count(split.theirs.len(), "commit"),
        short(old.commit)
    );
    let unobeyed = lost.faults.iter().find(|fault| fault.paths.iter().any(|path| files.contains(path)));
    let mut fault = Fault {
        commit: tip,
        subject: clip(commit.subject()),
        author: clip(&commit.author.name),
        good: old.commit,
        obeyed: unobeyed.map_or(old.commit, |fault| fault.obeyed),
        is_rewind: true,
        breaches: vec![Breach { rule: Rule::BoardRewound, message, path: None, line: None, item: None }],
        paths: Vec::new(),
        items: Vec::new(),
    };
    let fork = split.bases.first().map_or(Ok(objects.empty_tree()), |base| graph.tree(*base))?;
    blame_changes(&ruling.reader(objects, guard.threads), fork, old.tree, &mut fault)?;
    Ok(Some(fault))
}
