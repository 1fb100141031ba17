//! A push that has landed already, as the audit asks about it.

use super::range::judge_update;
use crate::base::error::{ErrorKind, Result};
use crate::git::{Graph, Oid, Tip};
use crate::judge::Guard;
use crate::judge::commit::beyond_limit;
use crate::judge::scope::Scope;
use crate::judge::verdict::{AlreadyPushed, conclude};
use crate::model::finding::{Finding, Leniency};
use crate::model::rules::Level;

pub struct PastPush {
    /// What a server hook would have refused it for.
    pub errors: Vec<Finding>,
    /// The refusals that earlier releases did not make. In hindsight they are warnings.
    pub tolerated: Vec<Finding>,
    /// The commits that were judged.
    pub commits: Vec<Oid>,
    /// The commits that its maintainers' lines settle, as those name them.
    pub settles: Vec<String>,
}

/// Judges the push that took the board branch from where `scope` has it to `head`.
pub fn check_past_push(guard: &Guard<'_>, scope: &Scope<'_>, graph: &mut Graph<'_>, head: Tip) -> Result<PastPush> {
    let mut push =
        PastPush { errors: Vec::new(), tolerated: Vec::new(), commits: vec![head.commit], settles: Vec::new() };
    let verdict = judge_update(guard, scope, graph, head).and_then(|raw| {
        push.commits = raw.plan.jobs.iter().map(|job| job.commit).collect();
        push.settles.extend(raw.judged.iter().flat_map(|judged| judged.settles.clone()));
        conclude(guard, scope, graph, raw, &AlreadyPushed::Unknown)
    });
    let findings = match verdict {
        Err(error) if error.kind == ErrorKind::Limit => vec![beyond_limit(error)],
        verdict => verdict?.findings,
    };
    for finding in findings {
        if finding.level == Level::Error {
            push.errors.push(finding);
        } else if finding.leniency == Some(Leniency::Landed) {
            push.tolerated.push(finding);
        }
    }
    Ok(push)
}
