//! One commit: who made it, its message, and each board that it changes.

pub mod board;
mod board_move;
mod context;
mod default_gate;
mod gates;
pub mod item;
mod overrides;
mod passing_duplicates;
pub mod policy;
pub mod respelling;
mod settling;
mod signed_claims;
pub mod unjudged;

use std::collections::HashMap;

use self::board::check_board_change;
use self::board_move::check_board_move;
pub use self::context::{Context, in_context};
use self::overrides::check_overrides;
use self::policy::check_settings;
use self::settling::{check_settling, excuse_restoring};
use super::fence::{fence, fence_lines};
use super::merge::check_merged_board;
use super::plan::{Agenda, Extent, Job};
use super::scope::{Pending, Scope};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::FINDINGS_PER_FILE;
use crate::base::words::clip;
use crate::git::{Commit, Oid};
use crate::model::finding::{CommitLabel, Finding};
use crate::model::remedy::Remedy;
use crate::model::rules::Rule;
use crate::snapshot::Reader;

pub struct Judged {
    pub commit: Oid,
    pub findings: Vec<Finding>,
    /// The rules that a maintainer's override lifts.
    pub lifts: Vec<Rule>,
    /// The commits whose faults a maintainer settles with it, as its lines name them.
    pub settles: Vec<String>,
}

impl Judged {
    pub fn new(commit: &Commit, mut findings: Vec<Finding>, lifts: Vec<Rule>) -> Self {
        if findings.len() > FINDINGS_PER_FILE {
            let mut counts = HashMap::new();
            findings.retain(|finding| {
                let kind = (finding.path.clone(), finding.rule, finding.weight, finding.blames_pusher);
                let count = counts.entry(kind).or_insert(0);
                *count += 1;
                *count <= FINDINGS_PER_FILE
            });
            findings.shrink_to_fit();
        }
        for finding in &mut findings {
            finding.commit = Some(CommitLabel { id: commit.id, subject: clip(commit.subject()) });
        }
        Self { commit: commit.id, findings, lifts, settles: Vec::new() }
    }

    pub fn is_silent(&self) -> bool {
        self.findings.is_empty() && self.lifts.is_empty() && self.settles.is_empty()
    }
}

pub fn judge(scope: &Scope<'_>, plan: &Agenda, reader: &Reader<'_>, job: &Job) -> Result<Judged> {
    let commit = reader.objects.commit(job.commit)?;
    let (mut findings, mut lifts, mut settles) = (Vec::new(), Vec::new(), Vec::new());
    let judge_all = |context: &Context<'_>| {
        judge_rules(context, &mut findings, &mut lifts)?;
        if matches!(job.extent, Extent::Whole | Extent::AllButTheFence) {
            settles = check_settling(context, &mut findings)?;
        }
        excuse_restoring(context, &settles, &mut findings)
    };
    match in_context(scope, plan, reader, job, &commit, judge_all) {
        Err(error) if error.kind == ErrorKind::Limit => findings.push(beyond_limit(error)),
        other => other?,
    }
    Ok(Judged { settles, ..Judged::new(&commit, findings, lifts) })
}

pub fn beyond_limit(error: Error) -> Finding {
    Finding::new(Rule::LimitExceeded, error.cause, "make the commit again without that, or split it into smaller ones.")
        .remedy(Remedy::None)
}

fn judge_rules(context: &Context<'_>, out: &mut Vec<Finding>, lifts: &mut Vec<Rule>) -> Result<()> {
    if context.job.extent == Extent::ClaimLines {
        return fence_lines(context, out);
    }
    check_overrides(context, out, lifts)?;
    if context.job.extent == Extent::Overrides {
        return Ok(());
    }
    if context.scope.pending() != Some(Pending::Files) && context.job.extent == Extent::Whole {
        fence(context, out)?;
    }
    if context.scope.pending() == Some(Pending::Message) {
        return Ok(());
    }
    check_settings(context, out)?;
    if check_board_move(context, out)? {
        return Ok(());
    }
    for after in context.reader.boards(context.commit.tree) {
        let after = after?;
        let mut findings = Vec::new();
        match &context.job.merge {
            Some(merge) => check_merged_board(context, merge, after, &mut findings)?,
            None => check_board_change(context, after, &mut findings)?,
        }
        out.extend(findings.into_iter().map(|finding| after.rooted(finding)));
    }
    Ok(())
}
