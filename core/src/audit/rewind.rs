//! A branch that no longer has a tip which it once had. Only a clone that saw that tip can tell.

use super::trail::{Trail, blame_changes, obeying, rule_files};
use crate::base::error::Result;
use crate::base::words::{clip, count};
use crate::git::{Graph, Oid, short};
use crate::judge::{Guard, Scope, check_past_push, scope_between, scope_under};
use crate::model::fault::{Breach, Fault};
use crate::model::finding::Weight;
use crate::model::rules::Rule;
use crate::model::trailers::{self, OVERRIDE_KEY};

pub enum Rewind {
    Allowed,
    /// It kept the board as it was, which was enough for earlier releases.
    Tolerated(Fault),
    Refused(Fault),
}

/// What a server hook would have said to a move of `branch` from the end of the trail `lost` to `tip`.
pub fn rewind_from(guard: &Guard<'_>, branch: &str, lost: &Trail, tip: Oid) -> Result<Rewind> {
    let (objects, mut graph) = (&guard.repo.objects, Graph::new(&guard.repo.objects));
    let (old, split) = (guard.tip(lost.checked)?, graph.split(&[tip], &[lost.checked])?);
    let guard = &obeying(guard, &lost.faults, old.tree)?.0;
    let ruling = scope_under(guard, old.tree, &[])?;
    // An override counts on the tip of the force-push, and other commits may have followed that.
    let mut heads = vec![tip];
    for commit in &split.ours {
        if trailers::values(&objects.commit(*commit)?.message, OVERRIDE_KEY).next().is_some() {
            heads.push(*commit);
        }
    }
    let mut is_tolerated = false;
    for head in heads {
        let head = guard.tip(head)?;
        let scope = Scope { branch: Some(branch.to_owned()), ..scope_between(guard, Some(old), head)? };
        let mut errors = check_past_push(guard, &scope, &mut graph, head)?.errors;
        // A push that ran into a limit was not judged to its end, so it may be a rewind as well.
        errors.retain(|it| {
            it.path.is_none()
                && (it.rule == Rule::BoardRewound || it.rule == Rule::LimitExceeded && it.commit.is_none())
        });
        if errors.is_empty() {
            return Ok(Rewind::Allowed);
        }
        is_tolerated |= errors.iter().all(|it| it.weight == Weight::OnArrival);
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
    if is_tolerated {
        return Ok(Rewind::Tolerated(fault));
    }
    let fork = split.bases.first().map_or(Ok(objects.empty_tree()), |base| graph.tree(*base))?;
    blame_changes(&ruling.reader(objects, guard.threads), fork, old.tree, &mut fault)?;
    Ok(Rewind::Refused(fault))
}
